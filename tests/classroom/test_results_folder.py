"""A results folder keeps what was handed in, survives damage, and follows what staff decide."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from classroom_support import WRONG, append, grade
from msgspec.structs import replace
from submissions_support import tarred
from support import TOY_COURSE, result_of, toy_answers, write_files
from warm_grader import grader

from grader.classroom.reapplying import bring_up_to_date, reapply
from grader.classroom.saving import Saver
from grader.course import load_course
from grader.errors import GraderError
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.folder import Damaged, Record, ResultsFolder
from grader.results.model import CheckResult, ExerciseResult, Panel, Picture, Status, summed

DEADLINE = "due = 2020-03-01T12:00:00Z\nlate_percent_per_day = 50\n"


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    school = tmp_path_factory.mktemp("school")
    shutil.copytree(TOY_COURSE, school / "course")
    append(school / "course/course.toml", DEADLINE)
    right, wrong = toy_answers(), toy_answers(WRONG)
    write_files(school / "class/late", wrong)
    write_files(school / "class/rivals", {"a/toy.py": right["toy.py"], "b/toy.py": wrong["toy.py"]})
    files = {
        "class/packed/hw.tgz": tarred({**right, "notes/why.pdf": "%PDF"}),
        "class/Student Four.pdf": "%PDF",
        "class/submitted.csv": "student,submitted_at\nlate,2020-03-01T13:00:00Z\n",
        "course/roster.csv": "id,name\nlate,\nrivals,\npacked,\ns4,Student Four\n",
    }
    write_files(school, files)
    grade(school, expect=1)
    return school


@pytest.fixture
def school(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "school")


def score(school, student):
    return result_of(school / "out", student)["score"]


def test_every_file_is_kept_once(graded_once):
    folder = ResultsFolder(graded_once / "out")
    packed = folder.stored_files(folder.record("packed"))
    assert packed.keys() == {"hw.tgz/toy.py", "hw.tgz/later.py", "hw.tgz/notes/why.pdf"}
    assert packed["hw.tgz/notes/why.pdf"].read_bytes() == b"%PDF"
    assert packed["hw.tgz/toy.py"] == folder.stored_files(folder.record("rivals"))["a/toy.py"]
    assert len(list(folder.staff.glob("files/*"))) == 4


def test_a_loose_pdf_under_a_name_on_the_roster_is_no_absence(graded_once):
    assert score(graded_once, "Student Four") is None
    assert not (graded_once / "out/students/s4").exists()


def test_decisions_apply_from_the_results_folder_alone(school):
    shutil.rmtree(school / "class")
    course, folder = load_course(school / "course"), ResultsFolder(school / "out")
    assert folder.record("rivals").rivals == {"toy": ["a/toy.py", "b/toy.py"]}
    write_files(
        school, {"course/overrides.csv": "student,exercise,score,reason\nlate,toy,5,Appeal"}
    )
    reapply(course, folder, LMS_KNOWLEDGE)
    assert score(school, "late") == 3
    write_files(school, {"course/choices.csv": "student,exercise,file\nrivals,toy,b/toy.py"})
    reapply(course, folder, LMS_KNOWLEDGE)
    assert score(school, "rivals") == 3
    assert "rivals,3,6" in (school / "out/grades.csv").read_text(encoding="utf-8")


def test_applying_again_skips_only_what_has_not_changed(school, monkeypatch):
    folder, saved, save = ResultsFolder(school / "out"), [], Saver.save
    monkeypatch.setattr(Saver, "save", lambda *given: saved.append(given[1].id) or save(*given))

    def applied_to():
        saved.clear()
        reapply(load_course(school / "course"), folder, LMS_KNOWLEDGE)
        return saved, [(folder.root / name).read_bytes() for name in ("grades.csv", "index.html")]

    write_files(folder.staff, {"submitted.csv": "student,time\nlate,2020-03-01T14:00+01:00"})
    everyone, pages = map(list, applied_to())
    assert applied_to() == ([], pages)
    folder.report_path("packed").unlink()
    write_files(school, {"course/extensions.csv": "student,days\nlate,1"})
    assert applied_to()[0] == ["late", "packed"] and score(school, "late") == 4
    write_files(school, {"course/solutions/toy/staff_hints.toml": "format = 1"})
    assert applied_to()[0] == everyone
    write_files(folder.staff, {"applied-1.bin": "damaged"})
    assert applied_to()[0] == everyone


def test_a_read_only_folder_is_exported_only_while_its_scores_hold(school, monkeypatch):
    folder = ResultsFolder(school / "out")
    folder.save_contents(replace(folder.contents(), course=str(school / "course")))
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    assert bring_up_to_date(folder, LMS_KNOWLEDGE) == []
    write_files(school, {"course/extensions.csv": "student,days\nlate,1"})
    with pytest.raises(GraderError, match=r"score of late .* is read-only"):
        bring_up_to_date(folder, LMS_KNOWLEDGE)


def test_damage_is_mended_and_drops_nobody(school):
    shutil.rmtree(school / "class/late")
    (school / "class/submitted.csv").unlink()
    for path in (
        "staff/records/late.json",
        "staff/records/rivals.json",
        "students/packed/result.json",
    ):
        (school / "out" / path).write_bytes(b'{"schema": 1, "auto')
    said = grade(school, "--student", "packed", expect=1).stdout
    assert [score(school, name) for name in ("late", "packed", "rivals")] == [2, 6, None]
    assert "was damaged, and was restored" in said

    for path in ("staff/records/late.json", "students/late/result.json"):
        (school / "out" / path).write_bytes(b"")
    assert "late.json is damaged" in grade(school, expect=2).stderr
    assert (school / "out/students/late/report.html").exists()


def test_a_kept_result_keeps_its_penalty_and_is_marked_when_the_course_changes(school):
    write_files(school / "second/newcomer", toy_answers())
    append(
        school / "course/exercises/later/test_public.py",
        "def test_more(student):\n    student.echo(2)\n",
    )
    options = ("--out", "out", "--course", "course", "-j1")
    assert "Outdated" in grader("grade", "second", *options, cwd=school, expect=1).stdout
    late = result_of(school / "out", "late")
    assert (late["score"], [one["outdated"] for one in late["exercises"]]) == (2, [False, True])
    assert "Outdated" not in grader("grade", *options, cwd=school, expect=1).stdout
    assert (score(school, "late"), score(school, "packed")) == (2.5, 7)


def test_hidden_checks_wait_for_the_last_extension(school):
    tomorrow = f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%dT%H:%MZ}"
    for due, published in ((tomorrow, False), ("2020-03-05T00:00:00Z", True)):
        write_files(school, {"course/extensions.csv": f"student,due\nrivals,{due}\n"})
        said = grade(school, "--publish-hidden", "--student", "late", expect=1).stdout
        assert ("still open for rivals" not in said) == published
        assert ("543656" in json.dumps(result_of(school / "out", "late"))) == published


def test_pictures_are_stored_once_and_a_lost_one_is_noticed(tmp_path):
    folder = ResultsFolder(tmp_path)
    picture = Picture("Neighbours", [Panel("Yours", "<svg/>")])
    check = CheckResult(
        id="",
        title="",
        task="",
        hidden=False,
        status=Status.PASSED,
        score=1,
        max_score=1,
        pictures=[picture],
    )
    exercise = ExerciseResult(name="toy", title="", score=1, max_score=1, checks=[check])
    record = Record(automatic=summed("s1", "", [exercise]))
    for student in ("s1", "s2"):
        folder.save_record(student, record)
    assert folder.record("s2") == record
    (stored,) = folder.staff.glob("pictures/*")
    stored.write_bytes(bytes(stored.stat().st_size))
    with pytest.raises(Damaged):
        folder.record("s1")
    folder.save_record("s2", record)
    assert folder.record("s1") == record


def test_editing_a_data_file_that_a_check_reads_grades_again(school):
    check = (
        "from pathlib import Path\n"
        "def test_holdout(student):\n"
        "    x = int((Path(__file__).parents[2] / 'data/holdout.csv').read_text())\n"
        "    assert student.echo(x) == x\n"
    )
    write_files(
        school / "course", {"solutions/later/test_hidden.py": check, "data/holdout.csv": "1"}
    )
    append(school / "class/late/later.py", "def echo(x):\n    return abs(x)")
    grade(school, expect=1)
    write_files(school / "course", {"data/holdout.csv": "-1"})
    assert "late: 2.5 -> " in grade(school, expect=1).stdout
