"""One run of a hosted autograder. What it prints is for staff only."""

import contextlib
import json
import time
from pathlib import Path

import click

from grader.course import load_course
from grader.files import write_whole
from grader.grading import Confinement
from grader.hosting.session import Session
from grader.hosting.settings import Settings
from grader.platforms.common.check_text import check_name, check_text
from grader.platforms.common.packages import Autograder
from grader.results.model import Result, Status
from grader.submissions import Submission
from grader.submissions.entries import disk_folder
from grader.text import for_log

# The entry script ends the run at 95% of the platform's limit, with whatever has been written.
_SHARE_OF_LIMIT = 0.85


def run(platform: Autograder, package: Path, root: Path, started: float, limit: float) -> None:
    handed_in, private = platform.submission_folder, platform.private_paths
    settings, course = Settings.read(package), load_course(package / "course")
    wanted = {name: exercise.tasks for name, exercise in course.exercises.items()}
    work = Submission("", disk_folder(handed_in, str(root / handed_in))).read(wanted)
    results = root / "results" / "results.json"
    secrets = [package, results, *(root / name for name in private)]
    confinement = Confinement.REQUIRED if settings.sandbox else Confinement.OFF
    with contextlib.closing(Session(course, settings, confinement, secrets)) as session:
        for result in session.grade(work, started + _SHARE_OF_LIMIT * limit):
            seconds = time.monotonic() - started
            content = platform.results_json(result, settings.hidden_visibility, seconds)
            write_whole(results, json.dumps(content, ensure_ascii=False, allow_nan=False))
    _tell_staff(result, session)


def _tell_staff(result: Result, session: Session) -> None:
    for exercise in result.exercises:
        cost = session.costs.get(exercise.name)
        used = f"{cost.cpu_seconds:.1f} s of CPU, {cost.megabytes:.0f} MB" if cost else "cut short"
        lines = [
            f"{exercise.name}: {used}",
            *(f"Needs a person: {flag}" for flag in exercise.flags),
        ]
        lines += [
            f"\n{check_name(exercise, check)}\n{check_text(exercise, check, 2000)}"
            for check in exercise.checks
            if check.hidden and check.status not in (Status.PASSED, Status.NOT_STARTED)
        ]
        click.echo(for_log("\n".join(lines)) + "\n")
