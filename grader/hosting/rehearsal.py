"""Grading the reference solutions as a package will, to prove it and to learn what it needs."""

import contextlib
import math
from pathlib import Path

from grader.course import load_course
from grader.errors import GraderError
from grader.grading import Confinement
from grader.grading.answer_key import load_references
from grader.hosting.plan import Plan
from grader.hosting.session import Cost, Session
from grader.results.model import Status
from grader.source import SourceFile, Work


def rehearse(package: Path, plan: Plan) -> dict[str, Cost]:
    course = load_course(package / "course")
    references = load_references(course)
    work = Work({name: SourceFile(f"{name}.py", text) for name, text in references.items()})
    with contextlib.closing(Session(course, plan, Confinement.IF_POSSIBLE)) as session:
        *_, result = session.grade(work, math.inf)
    for exercise in result.exercises:
        for check in exercise.checks:
            if check.status is not Status.PASSED:
                cause = exercise.flags[-1] if exercise.flags else check.message
                raise GraderError(
                    f"In the package, the reference does not pass {check.id} of {exercise.name} "
                    f"({cause}). Run `grader validate`."
                )
    return session.costs
