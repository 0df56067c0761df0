"""One run of a hosted autograder. What it prints is for staff only."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from grader.classroom.submissions import Submission, wanted_by
from grader.classroom.submissions.entries import disk_folder
from grader.course import Exercise, load_course
from grader.files import write_whole
from grader.grading import Confinement, Grader, Options
from grader.platforms.common.packages import Autograder, HostedRun
from grader.platforms.hosting.resources import usable_jobs
from grader.platforms.hosting.scheduling import Scheduler
from grader.platforms.hosting.settings import PackageSettings
from grader.results.model import Result, Status, summed
from grader.results.report.plain_text import check_name, check_text
from grader.text import count, for_log

# The entry script ends the run at 95% of the platform's limit, with whatever has been written.
_SHARE_OF_LIMIT = 0.85


def run(platform: Autograder, package: Path, root: Path, started: float, limit: float) -> None:
    settings, results = PackageSettings.read(package), root / "results" / "results.json"
    this_run = HostedRun(
        hidden_visibility=settings.hidden_visibility,
        attempts_per_day=settings.attempts_per_day,
        root=root,
        started=started,
    )
    course = load_course(package / "course")
    exercises = course.select(settings.exercises)
    handed_in = disk_folder(platform.submission_folder, str(root / platform.submission_folder))
    reading = Submission("", handed_in).inspect(wanted_by(course))
    work, has_code = reading.work, not reading.started.isdisjoint(settings.exercises)
    if earlier := platform.earlier_results(this_run, has_code):
        _write(results, earlier)
        click.echo("This submission was not graded, and the student's last result stands.")
        return
    options = Options(
        confinement=Confinement.REQUIRED if settings.sandbox else Confinement.OFF,
        stand_in_data=settings.stand_in_data,
        secrets=(str(package), *(str(root / name) for name in platform.private_paths)),
    )
    notes = [*work.notes_on(settings.exercises), *_marked_by_hand(exercises)]
    with Grader(course, exercises, options) as grader:
        grader.warm_up([exercise for exercise in exercises if exercise.name in reading.answered])
        scheduler = Scheduler(grader, work, settings.cpu_seconds, started + _SHARE_OF_LIMIT * limit)
        for so_far in scheduler.grade(usable_jobs(settings.megabytes or platform.megabytes)):
            result = replace(summed("", course.title, so_far), notes=notes)
            _write(results, platform.results_json(result, this_run))
    _log_for_staff(result)


def _write(path: Path, content: dict[str, Any]) -> None:
    write_whole(path, json.dumps(content, ensure_ascii=False, allow_nan=False))


def _marked_by_hand(exercises: Sequence[Exercise]) -> Iterator[str]:
    for exercise in exercises:
        for item in exercise.settings.manual:
            worth = ("extra credit, up to " if item.bonus else "") + count(item.points, "point")
            about = f"{exercise.name}: “{item.title or item.name}” ({worth})"
            yield f"{about} is marked by the staff, and is not in this score."


def _log_for_staff(result: Result) -> None:
    for exercise in result.exercises:
        lines = [f"{exercise.name} needs a person: {flag}" for flag in exercise.flags]
        lines += [
            f"\n{check_name(exercise, check)}\n{check_text(exercise, check, 2000)}"
            for check in exercise.checks
            if check.hidden and check.status not in (Status.PASSED, Status.NOT_STARTED)
        ]
        if lines:
            click.echo(for_log("\n".join(lines)) + "\n")
