"""Grading the class in the `school` fixture."""

from support import result_of
from warm_grader import grader

WRONG = "def double(x):\n    return -2 * x"


def grade(school, *more, **options):
    return grader(
        "grade", "class", "--out", "out", "--course", "course", "-j1", *more, cwd=school, **options
    )


def checks_of(school, student):
    exercises = result_of(school / "out", student)["exercises"]
    return {check["id"]: check for exercise in exercises for check in exercise["checks"]}


def append(path, text):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")
