"""A PrairieLearn question with an external grader."""

import contextlib
import json
import uuid
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_whole
from grader.platforms.common.packages import Autograder, PackageRequest
from grader.platforms.prairielearn.results import results_json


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
    request.render("prairielearn/question.html", draft / "question.html")
    request.render("prairielearn/info.json", draft / "info.json", uuid=_question_id(request.out))
    write_whole(draft / ".gitattributes", "* -text\n")
    downloads = draft / "clientFilesQuestion"
    for exercise in request.exercises:
        write_whole(downloads / exercise.stub.name, exercise.stub.read_bytes())
        if (readme := exercise.folder / "README.md").is_file():
            write_whole(downloads / f"{exercise.name}.md", readme.read_bytes())
    return f"Build tests/Dockerfile, push it as {request.image}, and sync the course."


def _question_id(out: Path) -> str:
    """PrairieLearn knows a question by this, so it outlasts a new package."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((out / "info.json").read_bytes())["uuid"])
    return str(uuid.uuid4())
