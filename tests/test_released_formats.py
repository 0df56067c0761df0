"""A course, a results folder and a handout that version 0.1.0 wrote still work.

`samples/released` is never regenerated. The handout is without its copy of the grader.
"""

import shutil

import numpy as np
import pytest
from support import REPOSITORY, grader, result_of

from grader.classroom import reapply
from grader.course import load_course
from grader.results.folder import ResultsFolder

# Version 0.1.0 gave s2 no point, charging the bug in `mean` to the class that calls it too.
SCORES = {"s1": 4.5, "s2": 2, "s3": 4.5, "s4": 0}


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(REPOSITORY / "tests/samples/released", tmp_path / "released")


def test_results_export_and_regrade(released):
    def exported():
        grader("export", "canvas", "--results", "results", "--out", "canvas.csv", cwd=released)
        return (released / "canvas.csv").read_text(encoding="utf-8-sig")

    before = exported()
    assert before.count(",4.5") == 2
    # Applying policy again must not lose the time, which came from the class folder.
    reapply(load_course(released / "course"), ResultsFolder(released / "results"))
    assert exported() == before
    (released / "class/submitted.csv").unlink()
    # The late student is gone from the class, so only the old record holds that result.
    shutil.rmtree(released / "class/s1")
    said = grader("grade", "class", "--out", "results", "--course", "course", cwd=released).stdout
    assert "Graded 2 submissions" in said and "earlier results are kept: s1" in said
    results = {student: result_of(released / "results", student) for student in SCORES}
    assert {student: result["score"] for student, result in results.items()} == SCORES
    assert results["s2"]["exercises"][0]["checks"][0]["mistake"] == "one_too_few"
    assert results["s3"]["adjustments"][0]["reason"] == "Appeal upheld"
    assert exported().count(",4.5") == 2 and exported() != before


def test_a_handout_checks_answers(released):
    handout = released / "handout"
    shutil.copy(released / "class/s1/tally.py", handout / "exercises/tally")
    grader("check", cwd=handout)
    shutil.copy(released / "class/s2/tally.py", handout / "exercises/tally")
    assert "one less than the number" in grader("check", cwd=handout, expect=1).stdout


@pytest.mark.slow
def test_a_course_validates(released):
    grader("validate", "--seeds", "1", cwd=released / "course")


def test_what_copies_of_the_released_built_in_course_import_is_there():
    from grader.checks.display import kind_of
    from grader.datasets.images import frozen

    assert not frozen(np.ones(2)).flags.writeable and kind_of(None) == "`None`"
