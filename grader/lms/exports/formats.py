"""The formats that `grader export` writes."""

import contextlib
import math
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_whole
from grader.lms.exports import blackboard, brightspace, canvas, moodle, moodle_feedback
from grader.lms.exports.gradebook import Outcome, Request
from grader.lms.exports.junit import junit_xml
from grader.policy.policy import SHEETS
from grader.results.model import Result

_POLICY_SHEETS = [f"{name}.csv" for name in SHEETS]


def _junit(request: Request) -> Outcome:
    if request.template or request.column or request.points:
        raise GraderError("JUnit XML is no gradebook. Leave out --template, --column and --points.")
    outcome = Outcome()

    def counted() -> Iterator[Result]:
        for result in request.results.final_results():
            outcome.exported += 1
            yield result

    write_whole(request.out, junit_xml(counted()))
    return outcome


_EXPORTS: dict[str, Callable[[Request], Outcome]] = {
    "canvas": canvas.export,
    "moodle": moodle.export,
    "moodle-feedback": moodle_feedback.export,
    "blackboard": blackboard.export,
    "brightspace": brightspace.export,
    "junit": _junit,
}


def _holds_work(path: Path) -> bool:
    with contextlib.suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return not all(name.endswith("report.html") for name in archive.namelist())
    return False


def run_export(format_name: str, request: Request) -> Outcome:
    out, template = request.out, request.template
    if out.is_dir():
        raise GraderError(f"{out} is a folder. Give --out the name of the file to write.")
    if template and out.exists() and out.samefile(template):
        raise GraderError(
            f"{out} is the template, your record of the grades as they were. Choose another --out."
        )
    if out.resolve() == (request.results.root / "grades.csv").resolve():
        raise GraderError(f"{out} is written by `grader grade`. Choose another --out.")
    if out.is_file() and (out.name.lower() in _POLICY_SHEETS or _holds_work(out)):
        raise GraderError(
            f"{out} is not an earlier export, and would be lost. Choose another --out."
        )
    if request.points is not None and math.isnan(request.points):
        raise GraderError("--points is not a number. Give what full marks are worth, such as 20.")
    return _EXPORTS[format_name](request)
