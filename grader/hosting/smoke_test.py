"""Grading the reference solutions as a package will, to prove it and to learn what it needs."""

import contextlib
import math
from pathlib import Path

from grader.course import load_course
from grader.errors import GraderError
from grader.grading import Confinement
from grader.hosting.session import Cost, Session
from grader.hosting.settings import Settings
from grader.results.model import Status


def smoke_test(package: Path, settings: Settings) -> dict[str, Cost]:
    course = load_course(package / "course")
    with contextlib.closing(Session(course, settings, Confinement.IF_POSSIBLE)) as session:
        *_, result = session.grade(session.grader.reference_work(), math.inf)
    for exercise in result.exercises:
        for check in exercise.checks:
            if check.status is not Status.PASSED:
                cause = exercise.flags[-1] if exercise.flags else check.message
                raise GraderError(
                    f"In the package, the reference does not pass {check.id} of {exercise.name} "
                    f"({cause}). Run `grader validate`."
                )
    return session.costs
