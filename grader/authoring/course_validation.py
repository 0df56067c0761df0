"""Validates a course's exercises side by side, each with every seed."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.authoring.validation import Validation
from grader.course import Course, Exercise
from grader.datasets.cifar import MissingData
from grader.errors import GraderError
from grader.grading import Confinement
from grader.grading.engine import Engine
from grader.grading.sandboxes import Sandboxes, secrets_of
from grader.parallel import forked_map, usable_jobs
from grader.text import count


class Findings(NamedTuple):
    summary: str
    problems: list[str]


def validate_course(
    course: Course, exercises: Sequence[Exercise], seeds: int, jobs: int | None, stand_in_data: bool
) -> Iterator[Findings]:
    secret = course.secret_seed()
    sandboxes = Sandboxes(Confinement.IF_POSSIBLE, secrets_of(course))

    def validate(exercise: Exercise) -> Findings:
        problems: dict[str, int] = {}
        summary = exercise.name
        for number in range(1, seeds + 1):
            seed = secret if number == 1 else f"{secret} {number}"
            try:
                engine = Engine(course, [exercise], stand_in_data=stand_in_data, seed=seed)
                with contextlib.closing(engine):
                    engine.require_all_it_needs()
                    summary = _summary(engine, exercise)
                    validation = Validation(engine, exercise.name, sandboxes)
                    for problem in validation.problems(first_seed=number == 1):
                        problems.setdefault(problem, number)
            except MissingData:
                raise
            except GraderError as error:
                return Findings(summary, [str(error)])
        listed = [
            text if first == 1 else f"seed {first}: {text}" for text, first in problems.items()
        ]
        return Findings(summary, listed)

    with contextlib.closing(sandboxes):
        yield from forked_map(
            validate, exercises, usable_jobs(jobs, len(exercises)), sandboxes.close
        )


def _summary(engine: Engine, exercise: Exercise) -> str:
    examiner = engine.examiners[exercise.name]
    hidden = [check for check in examiner.checks if check.hidden]
    parts = (
        count(sum(check.points for check in examiner.checks), "point"),
        f"{len(examiner.checks) - len(hidden)} public and {count(len(hidden), 'hidden check')}",
        count(len(exercise.right_answers), "other right answer"),
        count(len({mistake.id for mistake in examiner.key.mistakes}), "known mistake"),
    )
    return f"{exercise.name}: {', '.join(parts)}"
