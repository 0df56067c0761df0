"""The one way to grade: `with Grader(course, exercises, options) as grader: grader.grade(...)`."""

from grader.grading.grader import Grader
from grader.grading.options import Confinement, Options

__all__ = ["Confinement", "Grader", "Options"]
