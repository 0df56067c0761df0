"""`grader pull canvas` and `grader push canvas`, over HTTP."""

import shutil
from datetime import UTC, datetime

import pytest
from class_results import exercise_result, result, write_results
from mock_canvas import TEACHER, TOKEN, Canvas, Storage, as_text
from msgspec.structs import replace
from package_support import RIGHT, small_course
from submissions_support import zipped
from support import TOY_COURSE, toy_answers, write_files
from warm_grader import grader

from grader.results.model import Adjustment, Comment, Identity, ManualResult, Remark, RubricItem

MONDAY, TUESDAY = "2026-03-02T10:00:00Z", "2026-03-03T10:00:00Z"


@pytest.fixture
def canvas():
    with Storage() as storage, Canvas(storage) as server:
        yield server
        assert not any("Authorization" in request.headers for request in storage.requests)


def graded(root, **letters):
    results = [result(name[1:], exercise_result("knn", row)) for name, row in letters.items()]
    return write_results(root, results)


def push(canvas, out, *options, **how):
    done = grader("push", "canvas", "--results", out, *options, env=canvas.env, **how)
    assert TOKEN not in done.stdout + done.stderr
    return done.stdout


def test_push_asks_scales_attaches_and_is_safe_to_repeat(canvas, tmp_path):
    canvas.assignment["points_possible"] = 10
    for user in range(1, 6):
        canvas.enrol(user)
    canvas.submissions[2]["points_deducted"] = 1
    graded(tmp_path, u1="pppp", u2="ppff", u3="ffff", u4="pfff")
    by_login = Identity(ids={"username": "s5"})
    write_results(tmp_path, [result("five", exercise_result("knn", "pppf"), identity=by_login)])

    assert "2 to send: no grade -> 5" in push(canvas, tmp_path, "--dry-run")
    assert "Nothing was sent" in push(canvas, tmp_path, expect=1)
    assert {request.method for request in canvas.requests} == {"GET"}

    assert "5 sent" in push(canvas, tmp_path, input="y\n")
    assert canvas.scores() == {1: 10, 2: 5, 3: 0, 4: 2.5, 5: 7.5}
    assert canvas.comments(5)[0]["file"] == "<p>five scored 3.0</p>"
    assert all(TOKEN not in path.read_text("utf-8") for path in tmp_path.rglob("*.*"))

    shutil.rmtree(tmp_path / "staff")  # as in a fresh CI job
    graded(tmp_path, u2="pppf")
    assert "4 up to date, 1 sent" in push(canvas, tmp_path, "--yes")
    assert canvas.scores()[2] == 7.5
    assert [len(canvas.comments(user)) for user in range(1, 6)] == [1, 2, 1, 1, 1]


def test_push_keeps_what_people_decided(canvas, tmp_path):
    for user in range(1, 10):
        canvas.enrol(user)
    graded(tmp_path, u1="ppff", u2="ppff", u3="ppff")
    push(canvas, tmp_path, "--yes")
    shutil.rmtree(tmp_path / "staff")

    canvas.grade(1, 3.5)
    canvas.grade(2, None)
    canvas.grade(3, 0.5)
    canvas.comment(3, "[numgrade v1 0.5 0123456789ab]", author=3)  # a student's own "receipt"
    canvas.submissions[4]["excused"] = True
    canvas.submissions[6]["cached_due_date"] = "2999-01-01T00:00:00Z"
    canvas.hand_in(7, TUESDAY, [])
    canvas.before_single_read = lambda user: user == 8 and canvas.grade(8, 1.5)
    graded(tmp_path, u1="pppp", u2="pppp", u3="pppp", u4="pppp", u5="ppp?", u6="nnnn", u8="pppp")
    graded(tmp_path, u9="pp", u77="pppp")
    monday = datetime(2026, 3, 2, tzinfo=UTC)
    write_results(tmp_path, [result("7", exercise_result("knn", "pppp"), submitted_at=monday)])

    said = push(canvas, tmp_path, "--yes", expect=1)
    assert {user: score for user, score in canvas.scores().items() if score is not None} == {
        1: 3.5,
        3: 0.5,
        8: 1.5,
    }
    for line in (
        "1 held back: a person set 3.5",
        "2 held back: a person set no grade",
        "3 held back: a person set 0.5",
        "4 left alone: excused in the LMS",
        "5 held back: not graded",
        "6 left alone: nothing handed in",
        "7 held back: handed in again",
        "8 held back: changed in the LMS just now",
        "9 held back: graded out of 2",
        "77 held back: matches nobody",
    ):
        assert line in said

    push(canvas, tmp_path, "--yes", "--overwrite", "--student", "1")
    assert (canvas.scores()[1], canvas.scores()[3]) == (4, 0.5)


def test_push_backs_off_and_carries_on(canvas, tmp_path):
    for user in range(1, 6):
        canvas.enrol(user)
    graded(tmp_path, u1="pppp", u2="pppp", u3="pppp", u4="pppp", u5="pppp")
    canvas.fail("GET", "/submissions", 429)
    canvas.fail("GET", "/users/self", 503)
    canvas.fail("PUT", "/1", 403, b"403 Forbidden (Rate Limit Exceeded)")
    canvas.fail("PUT", "/2", None, applied=True)
    canvas.fail("PUT", "/3", 403, b"the grading period is closed")
    canvas.fail("PUT", "/4", 502)

    assert "3 failed: 127.0.0.1 answered 403" in push(canvas, tmp_path, "--yes", expect=1)
    assert canvas.scores() == {1: 4, 2: 4, 3: None, 4: 4, 5: 4}
    push(canvas, tmp_path, "--yes")
    assert [len(canvas.comments(user)) for user in range(1, 6)] == [1] * 5


def test_a_group_gets_a_grade_only_if_it_is_right_for_every_member(canvas, tmp_path):
    canvas.assignment["group_category_id"] = 5
    canvas.groups = {1: 1, 2: 1, 3: 2, 4: 2, 5: 3, 6: 3, 7: 4, 8: 4}
    for user in canvas.groups:
        canvas.enrol(user)
    graded(tmp_path, u1="pppf", u2="pppf", u3="pppp", u4="ppp?", u5="pfff", u7="pppp", u8="nnnn")
    assert "3 held back: the LMS gives this group" in push(canvas, tmp_path, "--yes", expect=1)
    push(canvas, graded(tmp_path, u5="ppff"), "--yes", expect=1)
    assert canvas.scores() == {1: 3, 2: 3, 3: None, 4: None, 5: 2, 6: 2, 7: None, 8: None}
    assert len(canvas.comments(2)) == 1

    canvas.fail("GET", "/groups", 403)
    assert "8 held back: Canvas would give" in push(canvas, tmp_path, "--yes", expect=1)


def test_one_late_penalty_at_most(canvas, tmp_path):
    canvas.late_policy = {"late_submission_deduction_enabled": True}
    for user in range(1, 6):
        canvas.enrol(user, late=True, seconds_late=2 * 86_400, submitted_at=TUESDAY)
    monday = datetime.fromisoformat(MONDAY)
    ours = [
        {"adjustments": [Adjustment("late", "25% off.", 4, 3)], "score": 3},
        {"has_late_penalty": True},
        {"extended": True, "due": datetime.fromisoformat(TUESDAY)},
        {"extended": True, "due": monday},
        {},
    ]
    full = exercise_result("knn", "pppp")
    write_results(tmp_path, [result(str(n + 1), full, **how) for n, how in enumerate(ours)])
    assert "replace the LMS's late deduction" in push(canvas, tmp_path, "--yes")
    assert [each["score"] for each in canvas.submissions.values()] == [3, 4, 4, 3, 2]

    canvas.submissions[1] |= {"seconds_late": 5, "late_policy_status": None}  # deducted twice
    canvas.submissions[2]["seconds_late"] = 3600
    canvas.grade(1, 3)
    said = push(canvas, tmp_path, "--yes", expect=1)
    assert "3 up to date, 1 sent" in said and "2 held back: a person set how late" in said
    assert canvas.submissions[1]["score"] == 3


def test_marks_by_hand_are_sent_and_unmarked_work_is_not(canvas, tmp_path):
    def marked(student, score, remark="Say why."):
        rubric, comments = [RubricItem("No example", -1)], [Remark(remark)]
        item = ManualResult(
            name="why", title="Why?", score=score, max_score=3, rubric=rubric, comments=comments
        )
        whole = score and score + 2
        exercise = replace(exercise_result("knn", "pp"), manual=[item], score=whole, max_score=5)
        return result(student, exercise)

    canvas.assignment |= {"points_possible": 5, "anonymize_students": True}
    canvas.enrol(1)
    canvas.enrol(2)
    write_results(tmp_path, [marked("1", 2), marked("2", None)])
    said = push(canvas, tmp_path, "--yes", expect=1)
    assert "2 held back: not marked yet (“Why?”)" in said and "until you post the grades" in said
    assert canvas.scores() == {1: 4, 2: None}
    assert "Why?: 2 of 3\n    -1 No example\n    Say why." in canvas.comments(1)[0]["comment"]
    write_results(tmp_path, [marked("1", 2, "Better.")])
    assert "1 to send: stays 4, with new feedback" in push(canvas, tmp_path, "--dry-run", expect=1)


def test_a_comment_is_text_and_goes_with_the_current_attempt(canvas, tmp_path):
    for user in (1, 2):
        canvas.enrol(user)
    for when in (MONDAY, TUESDAY):
        canvas.hand_in(1, when, [("knn.py", b"")])
    # Version 0.2.0 sent such a comment as it was, so its receipt shows only in the stored text.
    canvas.grade(2, 2)
    canvas.comment(2, "Loop while i<n.\n[numgrade v1 2 0123456789ab]", TEACHER)
    remark = Comment("Loop while i<n &amp; j>0, not <b>", None)
    results = [result(user, exercise_result("knn", "pppf"), comments=[remark]) for user in "12"]
    assert "2 sent" in push(canvas, write_results(tmp_path, results), "--yes")
    sent = canvas.comments(1)[0]
    assert sent["attempt"] == 2 and f"\n{remark.text}\n[numgrade v1 3 " in as_text(sent["comment"])
    shutil.rmtree(tmp_path / "staff")
    assert "2 up to date" in push(canvas, tmp_path, "--yes")


def test_a_moderated_assignment_is_refused_before_any_upload(canvas, tmp_path):
    canvas.assignment |= {"moderated_grading": True, "grades_published": False}
    canvas.enrol(1)
    command = ("push", "canvas", "--results", graded(tmp_path, u1="pppp"), "--yes")
    assert "is moderated" in grader(*command, env=canvas.env, expect=2).stderr
    assert {request.method for request in canvas.requests} == {"GET"}


@pytest.mark.parametrize(
    ("env", "complaint"),
    [
        ({"CANVAS_TOKEN": ""}, "CANVAS_TOKEN is not set"),
        ({"CANVAS_TOKEN": "expired-secret"}, "a current token"),
        ({"CANVAS_TOKEN": "expired-secret\nmore"}, "odd characters"),
        ({"CANVAS_ASSIGNMENT_ID": "35"}, "Check the ids"),
    ],
)
def test_bad_settings_are_named_without_the_token(canvas, tmp_path, env, complaint):
    done = grader("pull", "canvas", "--out", tmp_path, env={**canvas.env, **env}, expect=2)
    assert complaint in done.stderr
    assert "expired-secret" not in done.stderr


def test_plain_http_is_only_for_this_machine():
    from grader.platforms.common.http import LmsError, require_tls

    require_tls("https://canvas.example.edu")
    for address in ("http://canvas.example.edu", "ftp://127.0.0.1", "https://", "https://a:b"):
        with pytest.raises(LmsError, match="https://"):
            require_tls(address)


def test_results_from_stand_in_data_are_refused(canvas, tmp_path):
    write_results(tmp_path, [result("1", exercise_result("knn", "p"), stand_in_data=True)])
    done = grader("push", "canvas", "--results", tmp_path, "-y", env=canvas.env, expect=2)
    assert "stand-in" in done.stderr
    assert not canvas.requests


def test_pull_keeps_each_students_latest_whole_attempt(canvas, tmp_path):
    out = tmp_path / "class"
    for user in range(1, 6):
        canvas.enrol(user)
    canvas.hand_in(1, MONDAY, [("knn.py", b"first"), ("extra.py", b"")])
    canvas.hand_in(2, MONDAY, [("../../up.py", b"a"), ("k.py", b"b"), ("k.py", b"c")])
    canvas.hand_in(3, MONDAY, [("knn.py", b"kept")])
    canvas.hand_in(4, MONDAY, [])
    said = grader("pull", "canvas", "--out", out, env=canvas.env).stdout
    assert "4 fetched, 1 not handed in" in said
    assert "no file" in said
    assert sorted(path.read_bytes() for path in (out / "2").rglob("*.py")) == [b"a", b"b", b"c"]

    canvas.hand_in(1, TUESDAY, [("knn-1.py", b"second")])
    canvas.hand_in(3, TUESDAY, [("knn.py", b"never arrives")])
    canvas.storage.fail("GET", "/8", 200, b"never", headers={"Content-Length": 13})
    canvas.hand_in(5, TUESDAY, [("knn.py", b"theirs")])
    (out / "5").mkdir()
    said = grader("pull", "canvas", "--out", out, env=canvas.env, expect=1).stdout
    assert "1 fetched, 2 up to date, 2 failed" in said
    assert [path.name for path in (out / "1").glob("*.py")] == ["knn-1.py"]
    assert (out / "3" / "knn.py").read_bytes() == b"kept"
    assert (out / "submitted.csv").read_text(encoding="utf-8").splitlines() == [
        "student,submitted_at",
        "1,2026-03-03T10:00:00+00:00",
        *(f"{user},2026-03-02T10:00:00+00:00" for user in (2, 3, 4)),
    ]
    assert list(tmp_path.iterdir()) == [out]

    write_files(out, {"extensions.csv": "student,days\n1,2\n"})
    assert (
        "would be lost" in grader("pull", "canvas", "--out", out, env=canvas.env, expect=2).stderr
    )


def test_work_that_was_not_graded_is_never_pushed_as_a_zero(canvas, tmp_path):
    for user in range(1, 6):
        canvas.enrol(user)
    right = [("toy.py", toy_answers()["toy.py"].encode())]
    canvas.hand_in(1, TUESDAY, right)
    canvas.hand_in(2, MONDAY, right)
    canvas.storage.fail("GET", "/2", 404)
    canvas.hand_in(3, MONDAY, [])
    grader("pull", "canvas", "--out", tmp_path / "class", env=canvas.env, expect=1)
    canvas.hand_in(4, TUESDAY, right)
    sheets = {
        "roster.csv": "canvas id\n1\n2\n3\n4\n5\n",
        "submitted.csv": f"student,submitted_at\n1,{MONDAY}\n",
    }
    grade = ("grade", "class", "--out", "out", "--course", TOY_COURSE, "--exercise", "toy")
    grade += ("--policy", write_files(tmp_path / "policy", sheets))
    grader(*grade, cwd=tmp_path, expect=1)
    assert "4 held back: the LMS has work" in push(canvas, tmp_path / "out", "--yes", expect=1)
    assert [canvas.submissions[user]["score"] for user in range(1, 6)] == [4, None, None, None, 0]

    assert (
        "2 fetched" in grader("pull", "canvas", "--out", tmp_path / "class", env=canvas.env).stdout
    )
    write_files(tmp_path, {"class/.pulled-from": f"{canvas.url}/courses/12/assignments/35"})
    grader(*grade, cwd=tmp_path, expect=1)
    elsewhere = grader("push", "canvas", "--results", tmp_path / "out", env=canvas.env, expect=2)
    assert "assignments/35" in elsewhere.stderr


def test_what_only_canvas_knows_reaches_the_grade(canvas, tmp_path):
    """A late joiner, a link, an extension, a waiver, a later write-up; and no roster."""
    course = small_course(tmp_path / "course")
    late, later = "2027-03-02T10:00:00Z", "2027-03-05T10:00:00Z"
    canvas.assignment |= {"group_category_id": 5, "points_possible": 3}
    for user in range(1, 10):
        canvas.enrol(user, cached_due_date="2026-03-01T00:00:00Z")
    canvas.enrol(10)
    canvas.submissions[10]["user"] = {"name": "Test Student"}
    right = [("first.py", RIGHT.encode())]
    canvas.groups = {1: 7, 2: 7}
    canvas.hand_in(1, MONDAY, right)
    canvas.groups[3] = 7
    screenshot = [("websnappr.png", b"")]
    canvas.hand_in(4, MONDAY, screenshot, submission_type="online_url", url="https://example.edu")
    for user in (5, 6, 7):
        canvas.hand_in(user, late, right)
    canvas.submissions[5]["cached_due_date"] = later
    canvas.submissions[6]["late_policy_status"] = "none"
    canvas.hand_in(8, MONDAY, right)
    canvas.hand_in(8, later, [("report.pdf", b"%PDF"), ("figures.zip", zipped({"a.png": "x"}))])
    canvas.submissions[9]["cached_due_date"] = "2999-01-01T00:00:00Z"

    grader("pull", "canvas", "--out", "class", cwd=tmp_path, env=canvas.env)
    grade = ("grade", "class", "--out", "out", "--course", course, "--exercise", "first")
    grader(*grade, cwd=tmp_path, expect=1)
    said = push(canvas, tmp_path / "out", "--yes", expect=1)
    assert list(canvas.scores().values()) == [3, 3, 3, None, 3, 3, 2.7, 3, None, None]
    assert "4 held back: not graded" in said and "9 left alone" in said


def test_a_resubmission_after_the_zip_was_downloaded_is_noticed(canvas, tmp_path):
    for user in (1, 2):
        canvas.enrol(user)
        canvas.hand_in(user, MONDAY, [("first.py", b"")])
    write_files(tmp_path / "class", {f"student{n}_{n}_{n}_first.py": RIGHT for n in (1, 2)})
    canvas.hand_in(2, TUESDAY, [("first-1.py", b"")])
    course = small_course(tmp_path / "course")
    grader(
        "grade", "class", "--out", "out", "--course", course, "--exercise", "first", cwd=tmp_path
    )
    assert "2 held back: handed in again" in push(canvas, tmp_path / "out", "--yes", expect=1)
    assert canvas.scores() == {1: 4, 2: None}
