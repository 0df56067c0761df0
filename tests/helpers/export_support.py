"""Running `grader export` in this process, on results of one check each."""

import contextlib
import csv

import msgspec
from click.testing import CliRunner
from msgspec.structs import replace
from support import write_files

from grader.apps.cli import platforms
from grader.errors import GraderError
from grader.results.model import (
    CheckResult,
    ExerciseResult,
    Identity,
    Status,
    summed,
)


def result(student, score, name=None, email=None, status=None, **ids):
    usual = {None: Status.NOT_GRADED, 0: Status.NOT_STARTED, 10: Status.PASSED}
    check = CheckResult(
        id="c",
        title="It works",
        task="f",
        hidden=False,
        status=status or usual.get(score, Status.FAILED),
        score=score,
        max_score=10,
        message="got <b>\x1b & ]]>",
    )
    exercise = ExerciseResult(name="lab", title="Lab", score=score, max_score=10, checks=[check])
    return replace(summed(student, "Course", [exercise]), identity=Identity(name, email, ids))


def export(folder, kind, results, *options, template=None, expect=0):
    for one in results:
        files = {"result.json": msgspec.json.encode(one), "report.html": f"<p>{one.student}"}
        write_files(folder / "results" / "students" / one.student, files)
    if template:
        write_files(folder, {"template.csv": template})
        options += ("--template", "template.csv")
    arguments = [kind, "--out", "out", *map(str, options)]
    try:
        with contextlib.chdir(folder):
            done = CliRunner().invoke(platforms.export, arguments, catch_exceptions=False)
        status, said = done.exit_code, done.output
    except GraderError as error:
        status, said = 2, str(error)
    assert status == expect, said
    return said


def rows(folder):
    with (folder / "out").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
