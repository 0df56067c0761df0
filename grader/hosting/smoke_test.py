"""Grading the reference solutions as a package will, to prove it and to learn what it needs."""

from pathlib import Path

from grader.course import load_course
from grader.errors import GraderError
from grader.grading import Confinement, Grader, Options
from grader.hosting.grading_process import Cost, GradingProcess, Job
from grader.hosting.settings import Settings
from grader.results.model import ExerciseResult, Status
from grader.text import one_line


def smoke_test(package: Path, settings: Settings) -> dict[str, Cost]:
    course, costs = load_course(package / "course"), {}
    options = Options(confinement=Confinement.IF_POSSIBLE, stand_in_data=settings.stand_in_data)
    with Grader(course, course.select(settings.exercises), options) as grader:
        grader.prepare()
        work = grader.reference_work()
        for name in settings.exercises:
            process = GradingProcess(grader, work)
            process.start(Job(name))
            outcome, cost = process.outcome(), process.close()
            failure = _failure(outcome)
            if failure or not cost:
                raise GraderError(
                    f"In the package, the reference does not pass {name} "
                    f"({one_line(failure or 'it hangs', 500)}). Run `grader validate`."
                )
            costs[name] = cost
    return costs


def _failure(outcome: ExerciseResult | str) -> str | None:
    if isinstance(outcome, str):
        return outcome
    for check in outcome.checks:
        if check.status is not Status.PASSED:
            return f"{check.id}: {outcome.flags[-1] if outcome.flags else check.message}"
    return None
