"""Marks by hand, rubrics, and the sheets that came with them."""

from datetime import UTC, datetime

import pytest
from class_results import exercise_result, result
from policy_support import COURSE, automatic, finals, policy_for, scores_of, work
from support import write_files

from grader.classroom.term.people import Person, excused_from
from grader.errors import GraderError
from grader.results.model import Identity, RubricItem

ITEM = 'title = "A"\n[[manual]]\nname = "why"\npoints = 4\nanswer = "answers.md"\n'
MARKS = "student,exercise,item,points,comment\n"
WORKED = "student,exercise,item,points,rubric\n"
RUBRIC = "exercise,item,id,points,text,revision,deleted\n"
LATE = "2027-03-15T11:00:00"


def marked(root, files=None, **sheets):
    sheets = {name.replace("__", "/"): text for name, text in sheets.items()}
    return policy_for(root, files={"exercises/a/exercise.toml": ITEM, **(files or {})}, **sheets)


def final(policy, at=None):
    return finals(policy, [work("s1", at)])["s1"]


def test_unmarked_is_null_and_a_mark_comes_before_the_late_penalty(tmp_path):
    policy = marked(tmp_path, marks__ann=MARKS + "s1,a,why,3,Good\ns3,a,why,,Not yet")
    found = finals(policy, [work("s1", LATE), work("s2"), work("s3")])
    assert scores_of(found) == {"s1": 18.4, "s2": None, "s3": None}
    assert {one.max_score for one in found.values()} == {24}
    a, b = found["s1"].exercises
    assert (a.score, a.max_score, b.manual) == (13, 14, [])
    assert [remark.text for remark in a.manual[0].comments] == ["Good"]
    assert found["s2"].exercises[0].score is found["s2"].exercises[0].manual[0].score is None


def test_an_absent_student_needs_no_mark_and_an_override_settles_an_unmarked_one(tmp_path):
    overrides = "student,exercise,score,reason\ns1,a,50%,Agreed"
    found = finals(marked(tmp_path, roster="student\ns1\ns2", overrides=overrides), [work("s1")])
    assert scores_of(found) == {"s1": 17, "s2": 0}
    assert (found["s1"].absent, found["s2"].absent) == (False, True)


@pytest.mark.parametrize(
    ("ann", "bob", "score", "flag"),
    [
        ("s1,a,why,3,", "s1,a,why,2,", None, "3 in marks/ann.csv, row 2 and 2 in marks/bob.csv"),
        ("s1,a,why,3,\ns1,a,why,2,", "", None, "conflicting marks"),
        ("s1,a,why,3,", "s1,a,why,3.0,", 23, ""),
        ("s1,a,why,40,", "", None, "40 out of 4"),
        ("S1,A,Why,0,", "", 20, ""),
    ],
)
def test_marks_that_cannot_all_be_right_give_no_score(tmp_path, ann, bob, score, flag):
    found = final(marked(tmp_path, marks__ann=MARKS + ann, marks__bob=MARKS + bob))
    assert found.score == score
    assert flag in "".join(found.flags) and bool(flag) == bool(found.flags)


def test_a_mark_counts_for_the_whole_group(tmp_path):
    roster = "student,name,group\ns1,One,red\ns2,Two,red"
    found = finals(marked(tmp_path, roster=roster, marks__ann=MARKS + "s2,a,why,1,"), [work("s1")])
    assert scores_of(found) == {"s1": 21, "s2": 21}
    assert found["s2"].group == ["One", "Two"]


@pytest.mark.parametrize(
    ("row", "score"),
    [
        ("3,start=4 r1=-1", 2.5),  # r1 has changed since.
        ("0,start=4 r1=-3 r2=-3", 0.5),  # The sum was below zero.
        ("3.5,start=4 r1=-1", 3),  # The points were raised in a spreadsheet.
        ("3.5,start=4 r1=-1 adjust=0.5", 3),
        (",r1; r2", 0.5),
        ("3,start=4 r3=-1", None),
        ("2,start=4 r3=-1 r2=-1", 2),
        (",r9", None),
        ("3,start=4 r9=-1", 3),
        ("1,start=0 r9=1", 1),  # Its sheet is missing, and started from zero.
        (",r9=-1", None),
        ("2,start=4 r3=-1 r2=-2", 2),  # As version 0.2.0 left it when r3 was deleted.
        ("2.5,start=4 r3=-1 adjust=-0.5", 3.5),  # Version 0.2.0 scored the adjustment alone.
    ],
)
def test_marks_follow_the_rubric(tmp_path, row, score):
    rubric = RUBRIC + "a,why,r1,-1,Vague,1,\na,why,r2,-2,Wrong,1,\na,why,r3,-1,Gone,2,yes"
    edit = RUBRIC + "a,why,r1,−1.5,Too vague,2,"
    policy = marked(
        tmp_path, marks__ann=f"{WORKED}s1,a,why,{row}", rubric__ann=rubric, rubric__bob=edit
    )
    found = final(policy)
    item = found.exercises[0].manual[0]
    assert item.score == score
    assert (RubricItem("Too vague", -1.5) in item.rubric) == ("r1" in row)
    assert bool(found.flags) == ("r9" in row)


def test_an_adjustment_goes_with_the_last_item(tmp_path):
    rubric = RUBRIC.replace("\n", ",replaces\n") + "a,why,r1,-1,Gone,2,yes,r0123abcd"
    row = "s1,a,why,2.5,start=4 r1=-1 adjust=-0.5"
    assert final(marked(tmp_path, marks__ann=WORKED + row, rubric__ann=rubric)).score is None


@pytest.mark.parametrize("rubric", ["", "a,why,r2,0.5,Bonus,1,"])
def test_a_mark_keeps_its_points_without_the_sheet_that_has_the_start(tmp_path, rubric):
    row = "s1,a,why,3,start=4 r1=-1.5 r2=0.5"
    found = final(marked(tmp_path, marks__ann=WORKED + row, rubric__bob=RUBRIC + rubric))
    assert found.score == 23 and "keeps its old points" in found.flags[0]


def test_two_edits_of_one_rubric_item_hold_its_marks_back(tmp_path):
    rubrics = {f"rubric__{n}": f"{RUBRIC}a,why,r1,-{n},Vague,2," for n in (1, 2)}
    found = final(marked(tmp_path, marks__ann=WORKED + "s1,a,why,,r1", **rubrics))
    assert found.score is None and "two sheets" in found.flags[0]


def test_a_typed_mark_is_flagged_when_its_answer_changes_until_the_row_is_edited(tmp_path):
    basis = {}

    def flags(answer, row="s1,a,why,3,"):
        policy, one = marked(tmp_path, marks__ann=MARKS + row), work("s1")
        files = {"answers.md": write_files(tmp_path, {"kept": answer}) / "kept"}
        recipient = policy.assign([one]).recipients["s1"][0]
        found = policy.apply(automatic({"a": 10}), recipient, one, basis, files)
        assert found.score == 13
        return found.flags

    assert not flags("It overfits.") and not flags("It  overfits.\r\n")
    assert "has changed since" in flags("It underfits.")[0]
    assert not flags("It underfits.", "s1,a,why,3,Looked again")


@pytest.mark.parametrize(("letters", "score"), [("pff", 2.5), ("ppf", 3), ("ppp", 3)])
def test_partial_credit_never_passes_what_the_task_lost(tmp_path, letters, score):
    policy, one = marked(tmp_path, marks__ann=MARKS + "s1,b,task:solve,1.5,"), work("s1")
    recipient = policy.assign([one]).recipients["s1"][0]
    found = policy.apply(result("s1", exercise_result("b", letters)), recipient, one, {})
    assert (found.score, found.max_score) == (score, 3)


def test_marks_as_a_spreadsheet_saves_them(tmp_path):
    text = "\ufeffStudent;Question;Mark;Comments\r\n00123;why;2,5;'- schön\r\n"
    found = finals(marked(tmp_path, marks__ann=text), [work("123")])["123"]
    assert found.score == 22.5
    assert found.exercises[0].manual[0].comments[0].text == "- schön"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"marks/ann.csv": MARKS + "s1,a,how,1,"}, 'row 2: a has no item named "how". Choose'),
        ({"marks/ann.csv": MARKS + "s1,a,why,two,"}, "not a plain number"),
        ({"marks/ann.csv": MARKS + "s1,a,why,2,5"}, "decimal comma"),
        ({"marks/ann.xlsx": "PK"}, "is a workbook"),
        ({"rubric/ann.csv": RUBRIC + "a,why,r 1,1,Text,,"}, "cannot be an id"),
        ({"excused.csv": "student,assignment\ns1,"}, "names no assignment"),
        ({"choices.csv": "student,exercise,file\ns1,a,"}, "both an `exercise` and its `file`"),
    ],
)
def test_mistakes_are_refused_with_their_cause(tmp_path, files, cause):
    with pytest.raises(GraderError, match=cause):
        marked(tmp_path, {f"policy/{name}": text for name, text in files.items()})


def test_the_later_of_the_staffs_and_the_lmss_deadline_counts(tmp_path):
    pulled = (
        "student,due\ns1,2027-03-14T12:00:00-04:00\ns2,2027-03-14T12:00:00-04:00\ns9,2027-04-01"
    )
    policy = policy_for(
        tmp_path, files={"class/extensions.csv": pulled}, extensions="student,days\ns2,5"
    )
    handed_in = [work(name, LATE) for name in ("s1", "s2", "s3")]
    handed_in.append(work("s4", LATE, due=datetime(2027, 3, 16)))
    found = finals(policy, handed_in)
    assert scores_of(found) == {"s1": 18, "s2": 20, "s3": 16, "s4": 20}
    assert [(one.due.day, one.extended) for one in found.values()] == [
        *((14, True), (18, True), (13, False), (16, True))
    ]
    assert [(one.days, one.percent_off) for one in found["s3"].lateness] == [(2, 20)]
    assert not policy.assign(handed_in).notes
    still_open = policy.open_extensions(["a"], datetime(2027, 3, 17, tzinfo=UTC))
    assert sorted(who for who, _ in still_open) == ["s2", "s9"]


def test_the_lms_may_give_the_only_deadline(tmp_path):
    settings = COURSE.replace("due = 2027-03-13T12:00:00", "")
    files = {"class/extensions.csv": "student,due\ns1,2027-03-14T12:00:00"}
    found = finals(
        policy_for(tmp_path, settings, files=files), [work("s1", LATE), work("s2", LATE)]
    )
    assert scores_of(found) == {"s1": 18, "s2": 20}
    assert "No deadline is known" in found["s2"].flags[0]


def test_excused_work_keeps_its_score(tmp_path):
    policy = policy_for(tmp_path, excused="student,assignment,reason\ns1,first,Ill\ns1,second,")
    assert (final(policy).score, final(policy).excused) == (20, ["first"])
    # Another student's id differs only in its domain.
    people = [Person(name, Identity()) for name in ("s1", "s1@elsewhere.org")]
    excused = excused_from(people, policy.excusals, policy.rules.lms)
    assert excused == {(people[0], "first"), (people[0], "second")}


def test_a_submission_is_chosen_for_one_assignment(tmp_path):
    choices = "student,assignment,file\ns1,first,\ns2,second,"
    policy = policy_for(tmp_path, roster="student,group\ns1,red\ns2,red", choices=choices)
    set_aside = [
        policy.covering([name]).assign([work("s1"), work("s2")]).set_aside for name in "ac"
    ]
    assert set_aside == [{"s2"}, {"s1"}]


def test_the_chosen_submission_counts_for_the_group_at_its_own_time(tmp_path):
    policy = policy_for(
        tmp_path,
        roster="student,group\ns1,red\ns2,red\ns3,red",
        choices="student,exercise,file\ns1,,",
        submitted=f"student,submitted_at\ns1,2027-03-01 10:00\ns2,{LATE}",
    )
    handed_in = [work("s1"), work("s2")]
    assert policy.assign(handed_in).set_aside == {"s2"}
    found = finals(policy, handed_in)
    assert scores_of(found) == {"s1": 20, "s2": 20, "s3": 20}
    assert not any(one.flags for one in found.values())
