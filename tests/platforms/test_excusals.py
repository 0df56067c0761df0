"""Excusals, extensions and adjustments, from the policy sheets to each export and push."""

import json
import shutil
import zipfile
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from class_results import exercise_result, result, write_results
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from export_support import export, rows
from mock_canvas import Canvas, Storage
from mock_lti import CLIENT, ITEM, KEY_ID, Platform
from mock_moodle import Moodle
from msgspec.structs import replace
from package_support import RIGHT, small_course
from support import REPOSITORY, write_files
from warm_grader import grader

from grader.results.model import Adjustment, Identity, ManualResult

COURSE = """
title = "Small"
timezone = "UTC"
[[assignments]]
name = "lab"
exercises = ["first"]
due = 2026-03-01
late_percent_per_day = 10
"""
USERS = range(4, 10)
NEXT_YEAR = datetime.now(UTC).year + 1
LATER = datetime(NEXT_YEAR, 6, 1, tzinfo=UTC)
# Excused: s4, who is absent, and s5. Extended: s6, and s7, who still has time. s8 is just absent.
SHEETS = {
    "roster.csv": "username,email\n" + "".join(f"s{n},s{n}@example.edu\n" for n in USERS),
    "excused.csv": "student,assignment\ns4,lab\ns5,lab\n",
    "extensions.csv": f"student,assignment,due\ns6,lab,2026-03-05\ns7,lab,{NEXT_YEAR}-06-01\n",
    "submitted.csv": "student,submitted_at\ns6,2026-03-04 10:00\n",
    "overrides.csv": "student,assignment,adjust,reason\ns9,lab,1,Found a typo\n",
}
BY_HAND = "excuse them in the LMS by hand"
NOT_DUE = "s7 left alone: nothing handed in, and not due yet"
LATE_POLICY = "already in the score of s6. If the LMS takes points off"
EXCUSED = {"excused": ["lab"], "excused_exercises": ["knn"]}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("excusals")
    write_files(small_course(root / "course"), {"course.toml": COURSE, **SHEETS})
    write_files(root / "class", {f"s{n}/first.py": RIGHT for n in (5, 6, 9)})
    options = ("--course", "course", "--assignment", "lab", "--jobs", 1)
    grader("grade", "class", "--out", "results", *options, cwd=root)
    return root / "results"


@pytest.fixture
def folder(graded, tmp_path):
    shutil.copytree(graded, tmp_path / "results")
    return tmp_path


@pytest.fixture
def canvas():
    with Storage() as storage, Canvas(storage) as server:
        for user in USERS:
            server.enrol(user)
        yield server


def push(kind, env, results, *options, expect=0):
    arguments = ("push", kind, "--results", results, "--yes", *options)
    return grader(*arguments, env=env, expect=expect).stdout


def knn(student, letters="pppp", **changes):
    return result(student, exercise_result("knn", letters), **changes)


def shown(canvas):
    """The cells of Canvas's gradebook that are not empty."""
    cells = {
        n: "EX" if one.get("excused") else one["score"] for n, one in canvas.submissions.items()
    }
    return {user: cell for user, cell in cells.items() if cell is not None}


def sheet(heading, row, **cells):
    return heading + "".join("\n" + row.format(n, cells.get(f"s{n}", "")) for n in USERS)


def test_canvas_file(folder):
    template = sheet("Student,ID,SIS Login ID,Section,Lab (5)", "x,{0},s{0},A,{1}", s4=0, s7=0)
    for given in (None, template):
        said = export(folder, "canvas", [], template=given)
        cells = {row[3]: row[-1] for row in rows(folder)[1:]}
        assert cells == {"s4": "EX", "s5": "EX", "s6": "3", "s8": "0", "s9": "4"}
        assert NOT_DUE in said and LATE_POLICY in said and "provisional" not in said
    assert "s4 changes from 0 to excused" in said and "the LMS still shows 0" in said


@pytest.mark.parametrize(
    ("kind", "heading"),
    [("blackboard", "Lab [Total Pts: 3] |5"), ("brightspace", "Lab Points Grade")],
)
def test_a_file_that_cannot_excuse(folder, kind, heading):
    for zero, status, advice in (
        (None, 1, "s4 left out: excused; remove any grade"),
        ("0", 1, "s4 left out: excused; remove their 0"),
        ("", 0, "s4 left alone: excused"),
    ):
        template = zero is not None and sheet(f"Username,{heading}", "s{},{}", s4=zero)
        said = export(folder, kind, [], template=template, expect=status)
        header, *body = rows(folder)
        name = header.index("Username")
        assert {row[name]: row[name + 1] for row in body} == {"s6": "3", "s8": "0", "s9": "4"}
        assert advice in said and said.count(BY_HAND) == 2
        assert NOT_DUE in said and LATE_POLICY in said
        assert ("s9 has 4, which Brightspace caps" in said) == (kind == "brightspace")


def test_moodle_files(folder):
    heading = (
        "Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade)"
    )
    row = "Participant {0},Student {0},s{0}@example.edu,{1},,3.00,Yes,-,-"
    later = datetime(NEXT_YEAR, 6, 15)
    more_time = f'"No submission - Extension granted until: {later:%A, %d %B %Y}, 9:00 AM"'
    said = export(folder, "moodle", [], template=sheet(heading, row, s8=more_time))
    assert [row[4] for row in rows(folder)[1:]] == ["", "", "3.00", "", "", "3.00"]
    assert said.count(BY_HAND) == 2 and NOT_DUE in said and LATE_POLICY in said
    assert "s8 left alone" in said and "s9 has 4, and gets the maximum" in said

    assert NOT_DUE in export(folder, "moodle-feedback", [], template=sheet(heading, row))
    with zipfile.ZipFile(folder / "out") as archive:
        assert [name.split("_")[1] for name in archive.namelist()] == list("45689")


def test_test_reports(folder):
    export(folder, "junit", [])
    suites = {one.get("name")[:2]: one for one in ElementTree.parse(folder / "out").getroot()}
    assert [one.get("skipped") for one in suites.values()] == list("330300")
    assert suites["s4"].find(".//skipped").get("message") == "Excused from lab."
    assert suites["s9"].find("system-out").text == "+1 point on lab: Found a typo"

    export(folder, "pytest-json", [])
    report = json.loads((folder / "out").read_bytes())
    students = report["students"]
    assert [one["points"] for one in students.values()] == [None, None, 3, None, 0, 4]
    assert students["s4"]["excused"] == ["lab"] and report["summary"]["skipped"] == 9
    assert students["s9"]["adjustments"] == ["+1 point on lab: Found a typo"]


def test_push_canvas(folder, canvas):
    canvas.assignment["points_possible"] = 3
    canvas.late_policy = {"late_submission_deduction_enabled": True}
    canvas.submissions[6] |= {"late": True, "seconds_late": 200_000}
    canvas.submissions[6]["submitted_at"] = "2026-03-04T10:00:00Z"
    assert NOT_DUE in push("canvas", canvas.env, folder / "results")
    assert shown(canvas) == {4: "EX", 5: "EX", 6: 3, 8: 0, 9: 4}
    assert "+1 point on lab: Found a typo" in canvas.comments(9)[0]["comment"]
    assert "5 up to date" in push("canvas", canvas.env, folder / "results")


def test_push_moodle(folder):
    with Moodle() as moodle:
        moodle.attempts.clear()
        for one in moodle.participants:
            one |= {"email": f"s{one['id']}@example.edu", "username": f"s{one['id']}"}
        moodle.settings["duedate"] = 1772409599
        moodle.mark(4, 0)
        said = push("moodle", moodle.env, folder / "results", "--overwrite", expect=1)
        assert sorted(moodle.saves) == [6, 8, 9]
        assert moodle.scores() == {4: 0, 6: 100, 8: 0, 9: 100}
        assert "s4 held back: excused; remove their 0" in said and said.count(BY_HAND) == 2
        assert NOT_DUE in said and LATE_POLICY in said and "133.33 is capped" in said
        moodle.mark(4, -1)
        assert "s4 left alone: excused" in push("moodle", moodle.env, folder / "results")


def test_push_lti(folder):
    key = rsa.generate_private_key(65537, 2048)
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8)
    with Platform(key.public_key()) as platform:
        for user in USERS:
            platform.enrol(user, email=f"s{user}@example.edu")
        platform.grades["4"], platform.keeps_bonus = 0, True
        env = {
            "LTI_PRIVATE_KEY": key.private_bytes(*form, serialization.NoEncryption()).decode(),
            "LTI_CLIENT_ID": CLIENT,
            "LTI_KEY_ID": KEY_ID,
            "LTI_TOKEN_URL": f"{platform.url}/token",
            "LTI_LINE_ITEM_URL": f"{platform.url}{ITEM}?type_id=4",
            "LTI_ROSTER_URL": f"{platform.url}/members",
        }
        said = push("lti", env, folder / "results", expect=1)
    assert platform.grades == {"4": 0, "6": 100, "8": 0, "9": 133.33}
    assert "s4 held back: excused; remove their 0" in said and said.count(BY_HAND) == 2
    assert NOT_DUE in said and LATE_POLICY in said


def test_an_excusal_in_canvas_is_given_and_taken_back(canvas, tmp_path):
    def pushed(*results, expect=0):
        shutil.rmtree(tmp_path / "staff", ignore_errors=True)
        return push("canvas", canvas.env, write_results(tmp_path, results), expect=expect)

    canvas.late_policy = {"late_submission_deduction_enabled": True}
    canvas.submissions[7] |= {
        "late": True,
        "seconds_late": 9,
        "submitted_at": "2026-03-04T10:00:00Z",
    }
    pushed(knn("4", "nnnn"))
    canvas.grade(6, 2)
    letters = {"4": "nnnn", "5": "ppp?", "6": "pppp", "7": "pppp", "8": "pppp"}
    said = pushed(*(knn(*one, **EXCUSED) for one in letters.items()), expect=1)
    assert "4 to send: 0 -> excused" in said and "6 held back: a person set 2" in said
    assert shown(canvas) == {4: "EX", 5: "EX", 6: 2, 7: "EX", 8: "EX"}

    canvas.submissions[8]["excused"] = False
    said = pushed(knn("4", "nnnn"), knn("5", "ppp?"), knn("7", has_late_penalty=True), expect=1)
    assert "4 to send: excused -> 0" in said and "5 held back: no longer excused" in said
    assert "8 held back: a person set no grade" in said
    push("canvas", canvas.env, tmp_path, "--overwrite", "--student", 6)
    assert shown(canvas) == {4: 0, 5: "EX", 6: "EX", 7: 4}


def test_canvas_gives_a_groups_grade_to_all_but_its_excused_member(canvas, tmp_path):
    canvas.assignment["group_category_id"] = 5
    canvas.groups = {4: 1, 5: 1, 6: 2, 7: 2}
    canvas.late_policy = {"late_submission_deduction_enabled": True}
    canvas.hand_in(4, "2026-03-04T10:00:00Z", [], late=True, seconds_late=9)
    members = [knn("4", has_late_penalty=True), knn("5", **EXCUSED), knn("6"), knn("7", **EXCUSED)]
    write_results(tmp_path, members)
    waits = "6 held back: the LMS would give this grade to a teammate"
    assert waits in push("canvas", canvas.env, tmp_path, "--student", 6, expect=1)
    canvas.fail("PUT", "/7", 403)
    assert waits in push("canvas", canvas.env, tmp_path, expect=1)
    assert shown(canvas) == {4: 4, 5: "EX"}
    push("canvas", canvas.env, tmp_path)
    assert shown(canvas) == {4: 4, 5: "EX", 6: 4, 7: "EX"}


def test_files_keep_a_groups_excused_member_apart(tmp_path):
    group = {"group": ["A", "B"], "identity": Identity(ids={"moodle_group": "3", "sis": "1"})}
    results = [knn("s1", **group, **EXCUSED), knn("s2", **group)]
    export(tmp_path, "canvas", results)
    assert [row[-1] for row in rows(tmp_path)[1:]] == ["EX", "4"]
    export(tmp_path, "moodle-feedback", results)
    with zipfile.ZipFile(tmp_path / "out") as archive:
        assert list(map(archive.read, archive.namelist())) == [b"<p>s2"]


def test_a_total_that_is_partly_excused_waits_for_an_override(canvas, tmp_path):
    parts = exercise_result("knn", "nn"), exercise_result("svm", "pp")
    decided = {"score": 4, "adjustments": [Adjustment("override", "Excused from half", 2, 4)]}
    results = [result("s4", *parts, **EXCUSED), result("s5", *parts, **EXCUSED, **decided)]
    why = "excused from lab, which is only a part of this total"
    assert f"s4 left out: {why}" in export(tmp_path, "canvas", results, expect=1)
    assert [row[-1] for row in rows(tmp_path)[1:]] == ["4"]
    assert f"s4 held back: {why}" in push("canvas", canvas.env, tmp_path / "results", expect=1)
    assert shown(canvas) == {5: 4}


def test_an_excusal_in_the_last_releases_results_is_no_zero(tmp_path):
    shutil.copytree(REPOSITORY / "tests/samples/released/0.2.0/results", tmp_path / "results")
    said = export(tmp_path, "blackboard", [], expect=1)
    assert "s4 left out: excused from first, but an older numgrade" in said
    assert "s4" not in [row[0] for row in rows(tmp_path)]


def test_an_extension_of_a_deadline_that_only_canvas_has(canvas, tmp_path):
    canvas.late_policy = {"late_submission_deduction_enabled": True}
    for user in (4, 5):
        canvas.hand_in(user, "2026-03-02T00:00:00Z", [], late=True, seconds_late=86_400)
        canvas.submissions[user]["cached_due_date"] = "2026-03-01T00:00:00Z"
    dues = {"4": datetime(2026, 3, 3, tzinfo=UTC), "5": datetime(2026, 3, 1, 0, 0, 59, tzinfo=UTC)}
    write_results(tmp_path, [knn(user, due=due) for user, due in dues.items()])
    push("canvas", canvas.env, tmp_path)
    assert shown(canvas) == {4: 4, 5: 3}


def test_added_points_do_not_pass_for_work(tmp_path):
    added = {"score": 1, "adjustments": [Adjustment("adjust", "For all", 0, 1, points=1)]}
    template = "Username,Lab [Total Pts: 4] |5\ns1,Needs Grading\n"
    said = export(tmp_path, "blackboard", [knn("s1", "nnnn", **added)], template=template, expect=1)
    assert "s1 left out: the LMS has work" in said


def test_extra_credit_and_a_deduction_are_stated_once_with_their_points(tmp_path):
    extra = ManualResult(name="more", title="More", score=2, max_score=0)
    parts = replace(exercise_result("knn", "p"), manual=[extra], score=3), exercise_result("b", "f")
    taken = Adjustment("adjust", "Copied", 3, 0, covers=["knn", "b"], points=-5)
    export(tmp_path, "junit", [result("s1", *parts, score=0, adjustments=[taken])])
    text = (tmp_path / "out").read_text(encoding="utf-8")
    assert text.count("-5 points (only 3 could be taken off): Copied") == 1
    assert ">+2 points\n" in text


def test_a_provisional_score_is_a_grade_only_before_its_deadline(canvas, tmp_path):
    ids = [Identity(ids={"moodle": number}) for number in "45"]
    results = [knn(f"s{n}", provisional=True, identity=one) for n, one in enumerate(ids, 4)]
    said = [export(tmp_path, "junit", results), export(tmp_path, "moodle-feedback", [])]
    dues = {"s4": LATER, "s5": datetime(2026, 3, 1, tzinfo=UTC), "s6": None}
    results = [knn(student, provisional=True, due=due) for student, due in dues.items()]
    said += [
        export(tmp_path, "blackboard", results, expect=1),
        push("canvas", canvas.env, tmp_path / "results", expect=1),
    ]
    assert [text.count("are provisional") for text in said] == [1] * 4
    assert rows(tmp_path)[1:] == [["s4", "4"]] and shown(canvas) == {4: 4}
    assert "s5 held back: a provisional score" in said[-1] and "hidden" not in said[-1]


def test_an_export_before_the_deadline_gives_no_zero(tmp_path):
    results = [knn("s1", due=LATER), knn("s2", "nnnn", due=LATER)]
    said = export(tmp_path, "blackboard", results)
    assert "how the hidden checks went" in said and "s2 left alone" in said
    assert rows(tmp_path)[1:] == [["s1", "4"]]
    export(tmp_path, "junit", [])
    assert [one.get("skipped") for one in ElementTree.parse(tmp_path / "out").getroot()] == [
        "0",
        "4",
    ]
