"""The built-in course is sound."""

import os

import pytest
from support import REPOSITORY, grader

from grader.course import load_course
from grader.course.mistakes import read_variants

COURSE = load_course(REPOSITORY)


@pytest.mark.parametrize("assignment", [assignment.name for assignment in COURSE.assignments])
def test_assignment_validates(assignment):
    data = [] if os.environ.get("GRADER_CIFAR10") else ["--stand-in-data"]
    done = grader("validate", "--assignment", assignment, "--seeds", 2, *data, timeout=560)
    assert "Sound" in done.stdout


def test_it_is_whole():
    assert len(COURSE.exercises) == 17
    mistakes = {
        (name, variant.mistake.id)
        for name, exercise in COURSE.exercises.items()
        for variant in read_variants(exercise)
    }
    assert len(mistakes) >= 120
