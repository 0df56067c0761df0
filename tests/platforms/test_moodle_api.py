"""`grader pull moodle` and `grader push moodle`, over HTTP."""

import re
import shutil
import time

import pytest
from class_results import exercise_result, result, write_results
from mock_moodle import DUE, TOKEN, Moodle
from mock_server import MockServer
from msgspec.structs import replace
from support import TOY_COURSE, result_of, toy_answers, write_files
from warm_grader import grader

from grader.results.model import Identity, ManualResult, Remark

RIGHT = {"later.py": toy_answers()["later.py"]}
COURSE = """
timezone = "Europe/Berlin"
title = "Course"
[[assignments]]
name = "lab"
exercises = ["later"]
due = 2026-12-20T17:00:00
late_percent_per_day = 10
"""


@pytest.fixture
def moodle(request):
    with Moodle(getattr(request, "param", "")) as server:
        yield server
        assert not any(TOKEN in f"{one.query}{one.headers}" for one in server.requests)


def run(moodle, *arguments, env=None, **how):
    done = grader(*arguments, env=moodle.env | (env or {}), **how)
    assert TOKEN not in done.stdout + done.stderr
    return done.stdout + done.stderr


def graded(root, **letters):
    results = [
        result(name, exercise_result("knn", row), identity=Identity(ids={"moodle_user": name[1:]}))
        for name, row in letters.items()
    ]
    return write_results(root, results)


def push(moodle, out, *options, **how):
    return run(moodle, "push", "moodle", "--results", out, "--yes", *options, **how)


def pull_and_grade(moodle, folder):
    if not (folder / "course").exists():
        shutil.copytree(TOY_COURSE, folder / "course")
        write_files(folder, {"course/course.toml": COURSE})
    said = run(moodle, "pull", "moodle", "--out", "class", cwd=folder)
    options = ("--course", "course", "--assignment", "lab", "--jobs", 1)
    return said + run(moodle, "grade", "class", "--out", "out", *options, cwd=folder, expect=None)


def test_pull_grade_and_push_with_nothing_typed_twice(moodle, tmp_path):
    for user in (4, 8, 12):
        moodle.hand_in(user, RIGHT)
    moodle.hand_in(5, RIGHT, status="draft")
    moodle.hand_in(6, {"src/later.py": RIGHT["later.py"], "Übung 1.txt": "x"})
    moodle.hand_in(9, RIGHT, at=DUE + 100_000)
    moodle.overrides[9] = DUE + 200_000
    moodle.hand_in(10, RIGHT)
    moodle.hand_in(10, {}, status="reopened", new_attempt=True)
    moodle.hand_in(11, {})
    moodle.attempts[11, 0][0]["plugins"] = [
        {"type": "onlinetext", "editorfields": [{"text": "hi"}]}
    ]
    moodle.fail("POST", "server.php", 503)

    said = pull_and_grade(moodle, tmp_path)
    assert "8 fetched, 1 not handed in" in said
    assert "5: Moodle holds this as a draft" in said
    assert result_of(tmp_path / "out", "5")["identity"]["email"] == "s2@example.edu"
    said = push(moodle, tmp_path / "out", expect=1)
    assert "11 held back: not graded" in said and "10 held back: a new attempt is open" in said
    assert moodle.scores() == {4: 100, 5: 100, 6: 100, 7: 0, 8: 80, 9: 100, 12: 100}

    moodle.hand_in(10, RIGHT, at=DUE - 60)
    assert "10 held back: handed in again" in push(moodle, tmp_path / "out", expect=1)
    assert "1 fetched, 7 up to date" in pull_and_grade(moodle, tmp_path)
    push(moodle, tmp_path / "out", expect=1)
    assert moodle.grades[10, 1]["grade"] == "100.00000" and len(moodle.saves) == 8
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("moodle", ["group"], indirect=True)
def test_every_member_gets_the_groups_grade_and_a_report_that_names_them(moodle, tmp_path):
    for group in (1, 2, 3):
        moodle.hand_in(0, RIGHT, group=group)
    pull_and_grade(moodle, tmp_path)
    moodle.mark(5, comment="<p>Only for Alex</p>")
    push(moodle, tmp_path / "out")
    assert moodle.scores() == {4: 100, 5: 100, 6: 80, 7: 100, 8: 80, 9: 100, 10: 100, 11: 0, 12: 0}
    report = moodle.feedback_files(7)["report.html"].decode()
    assert all(name in report for name in ("Zoë Müller-Ñandú", "Alex Kim", "Abe Absent"))
    assert [user for user in (4, 5, 7) if "Only for" in moodle.comment(user)] == [5]


@pytest.mark.slow
@pytest.mark.parametrize("moodle", ["blind"], indirect=True)
def test_blind_marking_brings_no_name(moodle, tmp_path):
    moodle.attempts.clear()
    moodle.hand_in(4, RIGHT)
    next(one for one in moodle.participants if one["id"] == 4)["fullname"] += " (Zoë Müller)"
    pull_and_grade(moodle, tmp_path)
    assert result_of(tmp_path / "out", "4")["identity"]["name"] == "Participant 67"
    push(moodle, tmp_path / "out")
    assert moodle.scores()[4] == 100


def test_a_regrade_keeps_what_a_teacher_wrote_attached_and_set(moodle, tmp_path):
    graded(tmp_path, u4="pppp", u5="ppff", u6="ppff", u8="ppff", u9="pp?p")
    assert "u5 to send: no grade -> 50" in push(moodle, tmp_path, "--dry-run", expect=1)
    assert not moodle.saves
    moodle.fail("POST", "upload.php", None, applied=True)
    push(moodle, tmp_path, expect=1)
    assert moodle.scores() == {4: 100, 5: 50, 6: 50, 8: 50}

    remark = '<ul><li><a href="https://example.edu">3 &lt; 4</a></li></ul>'
    moodle.mark(5, comment=moodle.comment(5) + remark, files={"a/notes.pdf": b"\r\n\xff"})
    moodle.mark(6, 60)
    moodle.locked.add(8)
    shutil.rmtree(tmp_path / "staff")  # as in a fresh CI job
    said = push(moodle, graded(tmp_path, u5="pppf", u6="pppf", u8="pppf"), expect=1)
    assert "u6 held back: a person set 60" in said and "u8 held back: the grade is locked" in said
    assert moodle.scores() == {4: 100, 5: 75, 6: 60, 8: 50} and len(moodle.saves) == 5
    assert moodle.comment(5).startswith(remark) and "2 of 4" not in moodle.comment(5)
    files = moodle.feedback_files(5)
    assert files["notes.pdf"] == b"\r\n\xff" and b"scored 3" in files["report.html"]


def test_a_grade_that_moodle_refuses_in_silence_is_noticed(moodle, tmp_path):
    moodle.shows_gradebook = False
    moodle.mark(4, comment="<p>Mine</p>")
    moodle.locked.add(4)
    said = push(moodle, graded(tmp_path, u4="p", u5="p"), expect=1)
    assert "u4 failed: Moodle took the report, but not the grade" in said
    assert (moodle.scores(), moodle.comment(4)) == ({4: -1, 5: 100}, "<p>Mine</p>")


def test_marks_by_hand_arrive_and_a_bonus_is_capped(moodle, tmp_path):
    def marked(user, points):
        item = ManualResult(
            name="why", title="Why", score=points, max_score=1, comments=[Remark("<b> is no proof")]
        )
        total = None if points is None else 1 + points
        exercise = replace(exercise_result("knn", "p"), manual=[item], score=total, max_score=2)
        return result(user, exercise, identity=Identity(ids={"moodle_user": user}))

    write_results(tmp_path, [marked("4", 0.5), marked("5", None), marked("6", 2)])
    said = push(moodle, tmp_path, expect=1)
    assert "5 held back: not marked yet" in said and "150 is capped" in said
    assert moodle.scores() == {4: 75, 6: 100}
    assert "Why: 0.5 of 1" in moodle.comment(4) and "&lt;b&gt; is no proof" in moodle.comment(4)


def test_a_marking_workflow_releases_nothing_and_loses_no_hidden_comment(moodle, tmp_path):
    moodle.settings["markingworkflow"] = 1
    moodle.mark(8, comment="<p>First</p>", later=0)
    said = push(moodle, graded(tmp_path, u4="pf", u5="pf", u6="pf", u8="pf"), expect=1)
    assert "u8 held back: someone has marked this" in said
    assert moodle.states == dict.fromkeys((4, 5, 6), "readyforreview")

    for user in (5, 6):
        moodle.mark(user, comment=moodle.comment(user) + "<p>Hidden</p>")
    moodle.states[6] = "released"
    shutil.rmtree(tmp_path / "staff")
    said = push(moodle, graded(tmp_path, u4="pp", u5="pp", u6="pp"), expect=1)
    assert "u5 held back: someone has marked this" in said
    assert moodle.scores() == {4: 100, 5: 50, 6: 100, 8: -1}
    assert moodle.states[6] == "released" and "Hidden" in moodle.comment(6)
    push(moodle, tmp_path, "--overwrite", "--student", "u5")
    assert moodle.scores()[5] == 100


@pytest.mark.parametrize("moodle", ["blind"], indirect=True)
def test_blind_marking_loses_no_grade_that_has_no_comment(moodle, tmp_path):
    moodle.mark(4, 77)
    moodle.mark(5, files={"report.html": "By hand"})
    assert "u4 held back: a person set 77" in push(
        moodle, graded(tmp_path, u4="pff", u5="pff"), expect=1
    )
    push(moodle, graded(tmp_path, u5="ppf"), expect=1)
    assert moodle.scores() == {4: 77, 5: 66.67}
    files = moodle.feedback_files(5)
    assert len(files) == 2 and b"By hand" in files.values() and b"scored 2" in files["report.html"]


@pytest.mark.parametrize("moodle", ["group"], indirect=True)
@pytest.mark.parametrize(
    ("setting", "state", "feedback"),
    [
        ("markingworkflow", "inmarking", ("<p>Mine</p>", {"notes.pdf": "x"})),
        ("markingworkflow", "notmarked", ()),
        ("blindmarking", "", ()),
    ],
)
def test_a_member_whose_grade_cannot_be_read_is_held_back(
    moodle, tmp_path, setting, state, feedback
):
    moodle.settings[setting] = 1
    moodle.attempts.pop((11, 0), None)
    moodle.mark(11, 88, *feedback)
    moodle.states[11] = state
    said = push(moodle, graded(tmp_path, u4="p", u11="n"), expect=1)
    assert "u11 held back: Moodle hides from us any grade" in said
    assert (moodle.scores(), moodle.saves) == ({4: 100, 11: 88}, [4])
    push(moodle, tmp_path, "--overwrite", "--student", "u11")
    assert moodle.scores()[11] == 0


def test_files_sent_in_bulk_outlast_a_marking_workflow(moodle, tmp_path):
    moodle.settings["markingworkflow"] = 1
    push(moodle, graded(tmp_path, u4="pf"))
    for user in (4, 5):
        moodle.send_file(user, {"notes.pdf": "x"})
    assert "2 held back" in push(moodle, graded(tmp_path, u4="pp", u5="pp"), expect=1)
    assert all("notes.pdf" in moodle.feedback_files(user) for user in (4, 5))


def test_students_are_notified_only_if_the_assignment_says_so(moodle, tmp_path):
    push(moodle, graded(tmp_path, u4="p"))
    moodle.settings["sendstudentnotifications"] = 0
    moodle.mailed |= {6: 0, 8: 1}
    push(moodle, graded(tmp_path, u5="p", u6="p", u8="p"))
    assert moodle.mailed == {4: 0, 5: 2, 6: 0, 8: 1}


@pytest.mark.parametrize(("method", "reopened"), [("automatic", [4, 5]), ("untilpass", [4])])
def test_the_plan_says_who_gets_a_new_attempt(moodle, tmp_path, method, reopened):
    moodle.settings |= {"attemptreopenmethod": method, "maxattempts": 2}
    moodle.module["cm"]["gradepass"] = "50,00"
    moodle.hand_in(6, RIGHT, new_attempt=True)
    said = push(moodle, graded(tmp_path, u4="pfff", u5="ppff", u6="pfff"))
    assert [int(user) for user in re.findall(r"u(\d) to send.*new attempt", said)] == reopened
    assert [
        user for user in (4, 5, 6) if moodle.attempts[user, 0][-1]["status"] == "reopened"
    ] == reopened


@pytest.mark.parametrize("moodle", ["group"], indirect=True)
def test_no_member_opens_an_attempt_that_would_cost_the_others_their_grade(moodle, tmp_path):
    moodle.settings |= {"attemptreopenmethod": "automatic", "maxattempts": -1}
    assert "grant attempts manually" in push(moodle, graded(tmp_path, u4="p", u5="p"), expect=1)
    assert not moodle.saves


def test_nothing_is_sent_before_it_is_due(moodle, tmp_path):
    moodle.hand_in(4, RIGHT, status="draft")
    moodle.overrides = dict.fromkeys((4, 7), int(time.time()) + 3600)
    assert "2 left alone" in push(moodle, graded(tmp_path, u4="p", u7="n"))
    assert not moodle.saves


def test_results_from_moodles_zip_match_by_participant_number(moodle, tmp_path):
    namesake = Identity("Alex Kim", ids={"moodle": "38"})
    push(
        moodle,
        write_results(tmp_path, [result("38", exercise_result("a", "p"), identity=namesake)]),
    )
    assert moodle.scores() == {6: 100}


class Elsewhere(MockServer):
    def answer(self, request):
        return 200, b"stored", {}


def test_one_failed_download_stops_no_other_and_the_token_stays_with_moodle(moodle, tmp_path):
    moodle.attempts.clear()
    for user in (4, 5, 6, 8):
        moodle.hand_in(user, {f"{user}.py": "stored"})
    with Elsewhere() as elsewhere:
        moodle.fail("POST", "4.py", 307, headers={"Location": f"{elsewhere.url}/signed"})
        moodle.attempts[5, 0][0]["plugins"][0]["fileareas"][0]["files"][0]["fileurl"] = (
            elsewhere.url
        )
        moodle.fail("POST", "6.py", 200, {"errorcode": "odd", "error": f"about {TOKEN}"})
        said = run(moodle, "pull", "moodle", "--out", tmp_path, expect=1)
        assert [(one.path, one.body) for one in elsewhere.requests] == [("/signed", b"")]
    assert "2 fetched" in said and "gets no token" in said and "about [secret]" in said


@pytest.mark.slow
def test_wrong_set_up_is_named(moodle, tmp_path):
    def refusal(**env):
        return push(moodle, tmp_path / "out", env=env, expect=2)

    graded(tmp_path / "out", u4="p")
    assert "Put a current token" in refusal(MOODLE_TOKEN="abc")
    assert "Which assignment?" in refusal(MOODLE_URL=f"{moodle.url}/course/view.php?id=2")
    moodle.module["cm"]["advancedgrading"][0]["method"] = "rubric"
    assert "Simple direct grading" in refusal()
    moodle.settings["grade"] = -2
    assert "grade type to Point" in refusal()
    moodle.filtered_out.add(8)
    assert "Clear the filters" in run(moodle, "pull", "moodle", "--out", tmp_path / "in", expect=2)
    assert not moodle.saves
