"""PrairieLearn: a question with an external grader, and that grader's results.json."""

import contextlib
import io
import json
import uuid
import zipfile
from pathlib import Path
from typing import Any

from grader.course import Exercise
from grader.errors import GraderError
from grader.files import write_whole
from grader.platforms.common.packages import Autograder, PackageRequest
from grader.results.model import Result, Status
from grader.results.report.plain_text import LONGEST, check_name, check_text, remarks
from grader.results.withholding import for_student
from grader.text import plain


def describe() -> Autograder:
    return Autograder(
        title="PrairieLearn",
        is_zip=False,
        bundle_folder="tests",
        write_files=_write_files,
        megabytes=2048,
        cores=0.9,
        most_minutes=10,
        to_raise_memory="Have the administrator raise the grading container's memory",
        to_mark_by_hand="In the assessment, give it autoPoints {checks} and manualPoints {by_hand}",
        submission_folder="student",
        private_paths=("tests", "results", "serverFilesCourse", "data/data.json"),
        results_json=lambda result, _: results_json(result),
    )


def _write_files(request: PackageRequest, draft: Path) -> str:
    if not request.image:
        raise GraderError(
            "PrairieLearn grades offline, in an image of yours. Give --image the name that you "
            "will push it under, such as ACCOUNT/numgrade:1."
        )
    request.render("prairielearn/run.sh", draft / "tests" / "run.sh")
    request.render("prairielearn/Dockerfile", draft / "tests" / "Dockerfile")
    downloads = {exercise.name: _downloads(exercise) for exercise in request.exercises}
    request.render("prairielearn/question.html", draft / "question.html", downloads=downloads)
    request.render("prairielearn/info.json", draft / "info.json", uuid=_question_id(request.out))
    write_whole(draft / ".gitattributes", "* -text\n")
    for files in downloads.values():
        for name, content in files.items():
            write_whole(draft / "clientFilesQuestion" / name, content)
    return f"Build tests/Dockerfile, push it as {request.image}, and sync the course."


def _downloads(exercise: Exercise) -> dict[str, bytes]:
    """By file name: the stub or notebook, the lesson, and a zip of the other files."""
    generated = exercise.generated_files()
    notebook = f"{exercise.name}.ipynb"
    if notebook in generated:
        files = {notebook: generated[notebook]}
    else:
        files = {exercise.stub.name: exercise.stub_source.encode()} if exercise.has_main else {}
    if (readme := exercise.folder / "README.md").is_file():
        files[f"{exercise.name}.md"] = readme.read_bytes()
    given = dict(exercise.provided_files)
    if suite := exercise.suites.get("public"):
        tests = {*exercise.listed_tests(hidden=False), *suite.files} - {*exercise.answer_paths}
        given |= {name: exercise.folder / name for name in sorted(tests)}
    if others := {name: path.read_bytes() for name, path in given.items()} | exercise.starters:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in others.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        files[f"{exercise.name}-files.zip"] = packed.getvalue()
    return files


def _question_id(out: Path) -> str:
    """The question's UUID, reused from an earlier package since PrairieLearn identifies it so."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((out / "info.json").read_bytes())["uuid"])
    return str(uuid.uuid4())


# The file may have 1 MiB, and a character takes up to four bytes.
_CHARACTERS_FOR_CHECKS = 150_000
_NOT_GRADED = (
    "This was not graded in full. It is not a zero and costs no attempt. "
    "Submit again, or tell the course staff if this stays."
)
_NO_FILES = "No exercise was found in your files. This costs no attempt."


def results_json(result: Result) -> dict[str, Any]:
    shown = for_student(result)
    checks = [(exercise, check) for exercise in shown.exercises for check in exercise.checks]
    is_empty = not any(exercise.sources for exercise in shown.exercises) and all(
        check.status is Status.NOT_STARTED for _, check in checks
    )
    outcome: dict[str, Any]
    if shown.score is None or is_empty:
        reason = _NOT_GRADED if shown.score is None else _NO_FILES
        outcome = {"gradable": False, "format_errors": [reason]}
        # An attempt that costs nothing must not tell how hidden checks went.
        checks = [(exercise, check) for exercise, check in checks if not check.hidden]
    else:
        # PrairieLearn refuses a score above 1, so a bonus can only make up for lost points.
        outcome = {"gradable": True, "score": min(1, shown.score / (shown.max_score or 1))}
    limit = min(LONGEST, _CHARACTERS_FOR_CHECKS // max(1, len(checks)))
    # One test without points would hide the points of all, so these go in the message.
    ungraded = [
        f"Not graded: {check_name(exercise, check)}"
        for exercise, check in checks
        if check.score is None
    ]
    tests = [
        {
            "name": check_name(exercise, check),
            "points": check.score,
            "max_points": 0 if check.bonus else check.max_score,
            "message": check_text(exercise, check, limit),
        }
        for exercise, check in checks
        if check.score is not None
    ]
    message = plain("\n".join([*remarks(shown), *ungraded]), 20_000)
    return outcome | {"message": message, "tests": tests}
