"""Rosters, deadlines and overrides, applied to made-up automatic results."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from policy_support import COURSE, finals, policy_for, scores_of, work
from support import write_files

from grader.errors import GraderError
from grader.results.model import Identity


def ids_of(allocation):
    return {key: [one.id for one in group] for key, group in allocation.recipients.items()}


@pytest.mark.parametrize(
    ("exercise", "at", "score"),
    [
        ("a", "2027-03-13T12:00:00.900", 10),
        ("a", "2027-03-13T17:00:01+00:00", 9),
        # The clocks go forward that night, so the first day late has 23 hours.
        ("a", "2027-03-14T12:00:00", 9),
        ("a", "2027-03-14T16:00:01+00:00", 8),
        ("a", "2028-03-14T12:00:00", 0),
        ("c", "2027-11-07T00:14:59", 10),
        ("c", "2027-11-07T00:15:00", 7.5),
        # The clocks go back, so this one has 25.
        ("c", "2027-11-08T00:14:59", 7.5),
        ("c", "2027-11-08T00:15:00", 5),
    ],
)
def test_late_days_follow_the_course_clock(tmp_path, exercise, at, score):
    result = finals(policy_for(tmp_path), [work("s01", at)], {exercise: 10})["s01"]
    assert (result.score, result.exercises[0].score, result.flags) == (score, 10, [])
    assert [(a.kind, a.before, a.after) for a in result.adjustments] == (
        [("late", 10, score)] if score < 10 else []
    )


def test_later_never_scores_more(tmp_path):
    policy = policy_for(tmp_path)

    @given(st.integers(-50_000, 500_000), st.integers(0, 100_000))
    def check(seconds, more):
        first = datetime(2027, 11, 7, tzinfo=UTC) + timedelta(seconds=seconds)
        pair = [work("early", first), work("late", first + timedelta(seconds=more))]
        scores = scores_of(finals(policy, pair, {"c": 10}))
        assert 10 >= scores["early"] >= scores["late"] >= 0

    check()


def test_each_assignment_has_its_own_deadline(tmp_path):
    submission = [work("s01", "2027-03-14T09:00")]
    policy = policy_for(tmp_path)
    assert finals(policy, submission, {"a": 10, "b": 5, "c": 8})["s01"].score == 13.5 + 8
    assert finals(policy, submission, {"a": None, "b": 5})["s01"].score is None


def test_extensions(tmp_path):
    policy = policy_for(
        tmp_path,
        extensions="Student;Assignment;New due date;Days;Hours;Reason\n"
        "S01;First;15.03.2027;;;private\ns02;;;1;;\ns03;first;;1;0,5;\n"
        "s04;second;;9;;\ns05;first;2027-03-01;;;\nghost;first;;1;;\n",
    )
    submissions = [work(f"s0{n}", "2027-03-14T12:20") for n in range(1, 6)]
    results = finals(policy, submissions)
    assert scores_of(results) == {"s01": 20, "s02": 18, "s03": 20, "s04": 16, "s05": 16}
    assert "extended deadline: 2027-03-14 12:00 EDT" in results["s02"].adjustments[0].reason
    assert "private" not in repr(results)
    notes = "\n".join(policy.assign(submissions).notes)
    assert "row 6: the extension does nothing" in notes
    assert 'row 7: "ghost" matches no student' in notes


def test_where_times_come_from(tmp_path):
    pulled = "student,submitted_at\ns01,2027-03-15T15:00:00+00:00\ns02,2027-03-15T15:00:00+00:00\n"
    write_files(tmp_path, {"class/submitted.csv": pulled})
    policy = policy_for(
        tmp_path,
        submitted="student,date,time\ns01,3/13/2027,11:00 AM\ns05,3/13/2027,\n"
        "s06,3/14/2027,9:00\ns06,3/12/2027,9:00\n",
    )
    lms_time = "2027-03-14T01:00"
    submissions = [
        *(work(name, lms_time) for name in ("s01", "s02", "s03")),
        *(work(name, late=True) for name in ("s04", "s05", "s06")),
    ]
    results = finals(policy, submissions)
    assert list(scores_of(results).values()) == [20, 16, 18, 20, 20, 18]
    assert [name for name, result in results.items() if result.flags] == ["s04", "s05", "s06"]
    assert "marks this as late" in results["s04"].flags[0]
    assert results["s01"].submitted_at == datetime(2027, 3, 13, 11)
    assert "No time of submission is known for s04," in policy.assign(submissions).notes[0]
    assert len(policy.paths) == 2


def test_overrides_and_comments(tmp_path):
    policy = policy_for(
        tmp_path,
        overrides="student,assignment,exercise,score,reason,comment\n"
        "s01,,A,8,regrade,Well argued\ns02,first,,50%,agreed,\ns03,,total,0,copied,\n"
        "s04,,Part a,75,typo,\ns05,,c,1,other work,Not for this result\ns05,,,,,See me\n",
    )
    submissions = [work(f"s0{n}", "2027-03-14T09:00") for n in range(1, 6)]
    results = finals(policy, submissions, {"a": None, "b": 2})
    assert scores_of(results) == {"s01": 9, "s02": 10, "s03": 0, "s04": 69.3, "s05": None}
    assert [(a.kind, a.exercise, a.before, a.after) for a in results["s01"].adjustments] == [
        ("override", "a", None, 8),
        ("late", None, 10, 9),
    ]
    assert results["s01"].exercises[0].score == 8
    assert [(c.text, c.exercise) for c in results["s01"].comments] == [("Well argued", "a")]
    assert [comment.text for comment in results["s05"].comments] == ["See me"]
    assert "gives 75 out of 10" in results["s04"].flags[0]
    part = finals(policy, submissions, {"b": 2})["s02"]
    assert part.score == 1.8 and "only a part was graded" in part.flags[0]


def test_an_override_is_flagged_until_it_is_confirmed(tmp_path):
    def run(score, rows):
        sheet = f"student,exercise,score,reason\n{rows}"
        policy = policy_for(tmp_path, roster="student,group\ns01,g\ns02,g\n", overrides=sheet)
        return finals(policy, [work("s01")], {"a": score}, basis)["s01"]

    basis = {}
    assert run(4, "s01,a,7,regrade").flags == []
    for _ in range(2):
        moved = run(9, "s01,a,7,regrade")
        assert moved.score == 7 and "moved from 4 to 9" in moved.flags[0]
    assert run(9, "s01,a,7,regrade confirmed").flags == []
    assert list(basis.values()) == [9]
    assert run(9, "").score == 9 and basis == {}


def test_a_total_override_in_the_course_root_must_say_which_assignment(tmp_path):
    policy = policy_for(tmp_path, folder=".", overrides="student,score,reason\ns01,3,why\n")
    assert "names no assignment" in finals(policy, [work("s01")])["s01"].flags[0]


ROSTERS = {
    "plain": "Class list\n\nStudent;Name;E-mail\n"
    "s01;Student One;s01@example.edu\ns02;Student Two;\n",
    "canvas": "Student,ID,SIS User ID,SIS Login ID,Section,Lab (55)\n,,,,,Manual Posting\n"
    '    Points Possible,,,,,20.00\n"One, Student",4021,0041,s01,A,\n'
    '"Two, Student",4022,0042,s02,A,\n"Student, Test",4099,,abc,A,\n',
    "moodle": "\ufeffIdentifier,Full name,Email address,Group,Grade,Grade can be changed\n"
    "Participant 731,Student One,s01@example.edu,Default group,,Yes\n"
    "Participant 732,Student Two,s02@example.edu,Default group,,Yes\n",
    "blackboard": "Last Name\tFirst Name\tUsername\tStudent ID\n"
    "One\tStudent\ts01\t\nTwo\tStudent\ts02\t\n".encode("utf-16"),
    "brightspace": "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
    "#41,#s01,One,Student,#\n#42,#s02,Two,Student,#\n",
    "gradescope": "Name,SID,Email,Role\nStudent One,41,s01@example.edu,Student\n"
    "Student Two,42,s02@example.edu,Student\nStaff One,,staff@example.edu,TA\n",
}


@pytest.mark.parametrize("roster", ROSTERS.values(), ids=ROSTERS)
def test_any_gradebook_is_a_roster_for_any_download(tmp_path, roster):
    overrides = "name,exercise,score,reason\nstudent two,a,3,on paper\n"
    policy = policy_for(tmp_path, roster=roster, overrides=overrides)
    for submission in (
        work("S01"),
        work("student_one"),
        work("4021", name="onestudent", canvas="4021"),
        work("990", name="Student One", moodle="990"),
        work("40211", name="Student One", brightspace="40211"),
        work("s01", username="s01"),
        work("41", name="Student One", email="S01@example.edu", sis="41"),
    ):
        results = finals(policy, [submission])
        assert list(scores_of(results).values()) == [20, 3], submission
        assert "One" in results[submission.id].identity.name
        assert results[submission.id].flags == []


@pytest.mark.parametrize(
    ("handed_in", "absent"), [("s01", "s02"), ("4021", "4022"), ("0041", "0042")]
)
def test_absent_students_get_the_kind_of_id_that_the_class_uses(tmp_path, handed_in, absent):
    policy = policy_for(tmp_path, roster=ROSTERS["canvas"])
    assert [one.id for one in policy.assign([work(handed_in)]).absent] == [absent]


def test_a_roster_never_guesses(tmp_path):
    roster = "student,name\n12,Student One\n13,Student One\n14,Student Two\n15,Student Three\n"
    policy = policy_for(tmp_path, roster=roster)
    submissions = [
        work("Student One"),
        work("stranger"),
        work("14", name="threestudent", canvas="14"),
        work("15", name="Student Four", moodle="15"),
    ]
    allocation = policy.assign(submissions)
    assert [one.id for one in allocation.absent] == ["12", "13", "14-2", "15-2"]
    assert all(group[0].flags for group in allocation.recipients.values())
    assert "Student One fits several students on the roster (12, 13)" in "".join(allocation.notes)
    assert "stranger matches nobody" in "".join(allocation.notes)
    assert set(policy.known_ids) == {"12", "13", "14", "15"}


def test_groups(tmp_path):
    policy = policy_for(
        tmp_path,
        roster="student,team\ns01,Red\ns02,red\ns03,Red\ns04,Blue\ns05,Blue\ns06,-\ns07,-\n",
        overrides="student,exercise,score,reason\ns05,a,1,own\nblue,a,5,shared\n",
        submitted="student,submitted\ns05,2027-03-14 09:00\n",
    )
    submissions = [
        work("s01", "2027-03-01T10:00"),
        work("s02", "2027-03-02T10:00"),
        work("58", name="Blue", moodle="58"),
        work("s06"),
    ]
    assert ids_of(policy.assign(submissions)) == {
        "s01": ["s01"],
        "s02": ["s02", "s03"],
        "58": ["s04", "s05"],
        "s06": ["s06"],
    }
    results = finals(policy, submissions)
    assert [name for name, result in results.items() if result.flags] == ["s01", "s02", "s03"]
    assert [results[name].score for name in ("s04", "s05", "s07")] == [13.5, 9.9, 0]
    assert results["s04"].identity.ids == {"roster": "s04", "moodle_group": "58"}


def test_older_moodle_lists_a_group_once_for_each_member(tmp_path):
    policy = policy_for(tmp_path, roster="name,group\nStudent One,A-1\nStudent Two,A-1\n")
    names = {"731": "A-1-Student One", "732": "A-1-Student Two"}
    results = finals(policy, [work(id, name=name, moodle=id) for id, name in names.items()])
    assert [(one.identity.name, one.flags) for one in results.values()] == [
        ("Student One", []),
        ("Student Two", []),
    ]


def test_members_named_by_the_lms_get_safe_distinct_ids(tmp_path):
    odd = ["../../up", "S01", "NUL", "é" * 300, "s02"]
    members = tuple(Identity(ids={"sis": id}) for id in odd)
    ids = ids_of(
        policy_for(tmp_path).assign([work("s01", members=members), work("s02", sis="s02")])
    )
    assert ids["s01"][:4] == ["s01", "_._.._up", "S01-2", "_NUL"]
    assert len(ids["s01"]) == 5 and len(ids["s01"][4].encode()) <= 120
    assert ids["s02"] == ["s02"]


def test_every_student_and_submission_is_placed_once(tmp_path):
    rows = "".join(f"s{n},g{n % 3 if n < 5 else n}\n" for n in range(7))
    policy = policy_for(tmp_path, roster="student,group\n" + rows)

    @given(st.sets(st.sampled_from([*(f"s{n}" for n in range(9)), "g0", "g1", "G1"])))
    def check(names):
        allocation = policy.assign([work(name) for name in sorted(names)])
        groups = [*allocation.recipients.values(), allocation.absent]
        ids = [one.id for group in groups for one in group]
        assert len(ids) == len(set(ids)) and {f"s{n}" for n in range(7)} <= set(ids)
        assert all(allocation.recipients[name] for name in names)

    check()


OVERRIDES = "student,exercise,score,reason,comment\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"overrides": OVERRIDES + "s01,a,7,,"},
            "overrides.csv, row 2: the override has no reason",
        ),
        ({"overrides": OVERRIDES + "s01,a,7,5,regrade"}, "decimal comma"),
        ({"overrides": OVERRIDES + "s01,aa,7,why,"}, 'no exercise named "aa". Did you mean a'),
        ({"overrides": OVERRIDES + ",a,7,why,"}, "names no student"),
        ({"overrides": OVERRIDES + "s01,a,7,x,\ns01,A,8,y,"}, "row 3: row 2 already covers"),
        ({"overrides": "student,excercise,score,reason\n"}, "Did you mean `exercise`"),
        ({"overrides": "student,question,score,reason\n"}, "not a known column"),
        ({"extensions": "student,due\ns01,2027-04-01"}, "several assignments have a deadline"),
        ({"extensions": "student,assignment,due\ns01,first,4/5/2027"}, "day or the month"),
        ({"extensions": "student,assignment,due\ns01,first,2027-03-14 02:30"}, "clocks change"),
        ({"extensions": "student,due,days\ns01,2027-04-01,2"}, "either a new `due`"),
        ({"extensions": "student,days\ns01,46471"}, "over ten years"),
        ({"extensions": "student,exercise,days\ns01,a,1"}, "about whole assignments"),
        ({"roster": "student,group\ns01,x\nS01,y"}, "row 3: .* also in row 2"),
        ({"roster": "name\nStudent One\nStudent One"}, "also in row 2"),
        ({"roster": "student\n2.02701E+11"}, "rounded the id"),
        ({"roster (1)": "student\n", "roster - Sheet1": "student\n"}, "Keep one, as roster.csv"),
        ({"roster (1)": "student\n", "Copy of roster": "student\n"}, "Keep one, as roster.csv"),
        ({"settings": COURSE.replace("New_York", "Nowhere")}, "not a time zone"),
        ({"settings": COURSE.replace('timezone = "America/New_York"', "")}, "has no time zone"),
        ({"settings": COURSE.replace("due = 2027-11-06", "")}, "late penalty but no `due`"),
        ({"settings": COURSE.replace('["c"]', '["c", "a"]')}, "two deadlines"),
    ],
)
def test_mistakes_are_refused_with_their_place_and_cause(tmp_path, files, cause):
    with pytest.raises(GraderError, match=cause):
        policy_for(tmp_path, **files)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Student One,a,1,why,", "fits several students. Name one of them by id: s01, s02"),
        ("s01,a,1,why,\none@example.edu,a,2,why,", "row 2 already covers"),
    ],
)
def test_rows_that_could_mean_two_things_stop_the_run(tmp_path, rows, cause):
    roster = "student,name,email\ns01,Student One,one@example.edu\ns02,Student One,\n"
    with pytest.raises(GraderError, match=cause):
        policy_for(tmp_path, roster=roster, overrides=OVERRIDES + rows).assign([work("s01")])


def test_a_renamed_sheet_is_read_and_a_workbook_is_not_passed_over(tmp_path):
    policy = policy_for(tmp_path, **{"Overrides - Sheet1": OVERRIDES + "s01,a,1,why,"})
    assert finals(policy, [work("s01")])["s01"].score == 11
    write_files(tmp_path, {"policy/extensions.xlsx": b"PK\x03\x04"})
    with pytest.raises(GraderError, match=r"extensions\.xlsx is a workbook"):
        policy_for(tmp_path)
