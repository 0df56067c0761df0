"""nbgrader's `submitted/STUDENT/ASSIGNMENT/timestamp.txt`."""

import shutil
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from source_notebooks import Copy, answer, code, graded, notebook
from support import result_of, write_files
from warm_grader import grader

from grader.classroom.policy.times import read_timestamp

COURSE = """
title = "Course"
timezone = "America/New_York"
[[assignments]]
name = "ps1"
exercises = ["one"]
due = 2026-10-01T23:59:00
late_percent_per_day = 10
[[assignments]]
name = "second"
exercises = ["two"]
due = 2026-10-08T23:59:00
late_percent_per_day = 10
"""
EARLY = "2026-09-01 12:00:00.000000 UTC"


def source(name):
    solution = f"### BEGIN SOLUTION\n{name} = 4\n### END SOLUTION"
    return notebook(answer(name, solution), graded(f"t_{name}", f"assert {name} == 4", points=10))


def work(name):
    return Copy(source(name)).write(**{name: f"{name} = 4"}).saved()


def folder(path, content, stamp):
    return {f"{path}/problem1.ipynb": content} | ({f"{path}/timestamp.txt": stamp} if stamp else {})


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("times")
    grader("init", root / "course", "--empty")
    for name in ("one", "two"):
        write_files(root, {f"{name}/problem1.ipynb": source(name)})
        grader("import", root / name / "problem1.ipynb", "--name", name, cwd=root / "course")
    return write_files(root / "course", {"course.toml": COURSE})


def grade(course, root, *arguments):
    options = ("--course", course, "--out", "out", "--jobs", 1)
    said = grader("grade", *arguments, *options, cwd=root).stdout
    names = sorted(path.name for path in (root / "out/students").iterdir())
    return said, {name: result_of(root / "out", name)["score"] for name in names}


def test_each_assignment_has_its_own_time(course, tmp_path):
    files = {
        **folder("a/ps1", work("one"), "2026-10-04 15:00:00.123456 UTC"),
        **folder("a/ps2", work("two"), "2026-10-09 02:30:00.123456 UTC"),
        **folder("b/ps1", work("one"), "2026-10-02 02:30:00.123456 UTC"),
        **folder("b/ps2", work("two"), "2026-10-09 12:00:00.123456 UTC\r\n"),
        **folder("c/ps1/mine", work("one"), EARLY),
        "c/ps1/timestamp.txt": "2026-10-02 15:00:00",
        **folder("d/ps1", work("one"), "yesterday"),
    }
    write_files(tmp_path / "submitted", files)
    said, scores = grade(course, tmp_path, "submitted")
    assert scores == {"a": 17, "b": 19, "c": 9, "d": 10}
    assert 'd: ps1/timestamp.txt: "yesterday" is not a date' in said and "No time" not in said

    shutil.rmtree(tmp_path / "submitted")
    times = "student,assignment,submitted_at\nb,second,2026-10-08 12:00\nd,ps1,2026-10-02 12:00\n"
    write_files(tmp_path, {"policy/submitted.csv": times})
    said, scores = grade(course, tmp_path, "--policy", "policy")
    assert scores == {"a": 17, "b": 20, "c": 9, "d": 9} and "yesterday" not in said


def test_work_on_other_assignments_alone_is_a_plain_zero(course, tmp_path):
    late = "2026-10-09 12:00:00.123456 UTC"
    files = {
        **folder("both/ps1", work("one"), EARLY),
        **folder("both/ps2", work("two"), late),
        **folder("later/ps2", work("two"), late),
        **folder("unstamped/second", work("two"), None),
        "unknown/ps9/lab.ipynb": notebook(code("print(1)")),
        "unknown/ps9/timestamp.txt": late,
        **folder("mistaken/ps1", work("two"), EARLY),
    }
    write_files(tmp_path / "submitted", files)
    said, scores = grade(course, tmp_path, "submitted", "--assignment", "ps1")
    assert scores == {"both": 10, "later": 0, "unstamped": 0, "unknown": 0, "mistaken": 0}
    assert not result_of(tmp_path / "out", "later")["adjustments"]
    assert said.count("Needs a person") == 1 and "mistaken: one: Only work on two" in said


@pytest.mark.parametrize(
    "others",
    [{}, {"b/one.ipynb": work("one"), "c/one.ipynb": work("one")}],
    ids=["in a download", "in a plain folder"],
)
def test_a_students_own_timestamp_gives_no_time(course, tmp_path, others):
    student = "a" if others else "Student One_7_assignsubmission_file"
    write_files(tmp_path / "class", folder(f"{student}/ps1", work("one"), EARLY) | others)
    said, scores = grade(course, tmp_path, "class", "--assignment", "ps1")
    assert f"No time of submission is known for {min(scores)}" in said
    assert result_of(tmp_path / "out", min(scores))["submitted_at"] is None


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-04 15:00:00.000000 UTC",
        "2026-10-04 11:00:00.000000 EDT",
        "2026-10-04 08:00:00.000000 America/Los_Angeles",
        "2026-10-04 18:00:00.000000 +03",
        "2026-10-04 07:00:00.000000 -0800",
        "2026-10-04 15:00:00",
        "2026-10-04T15:00:00.000000",
    ],
)
def test_the_forms_that_nbgrader_writes(text):
    at = read_timestamp(text, ZoneInfo("America/New_York")).at
    assert at == datetime(2026, 10, 4, 15, tzinfo=UTC)
