"""A PrairieLearn question with an external grader."""

import contextlib
import io
import json
import uuid
import zipfile
from pathlib import Path

from grader.course import Exercise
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
    downloads = {exercise.name: _downloads(exercise) for exercise in request.exercises}
    request.render("prairielearn/question.html", draft / "question.html", downloads=downloads)
    request.render("prairielearn/info.json", draft / "info.json", uuid=_question_id(request.out))
    write_whole(draft / ".gitattributes", "* -text\n")
    for files in downloads.values():
        for name, content in files.items():
            write_whole(draft / "clientFilesQuestion" / name, content)
    return f"Build tests/Dockerfile, push it as {request.image}, and sync the course."


def _downloads(exercise: Exercise) -> dict[str, bytes]:
    """By file name: the stub or notebook, the lesson, and a zip of the provided files."""
    generated = exercise.generated_files()
    notebook = f"{exercise.name}.ipynb"
    if notebook in generated:
        files = {notebook: generated[notebook]}
    else:
        files = {exercise.stub.name: exercise.stub_source.encode()}
    if (readme := exercise.folder / "README.md").is_file():
        files[f"{exercise.name}.md"] = readme.read_bytes()
    if exercise.provided_files:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, path in exercise.provided_files.items():
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
        files[f"{exercise.name}-files.zip"] = packed.getvalue()
    return files


def _question_id(out: Path) -> str:
    """PrairieLearn knows a question by this, so it outlasts a new package."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((out / "info.json").read_bytes())["uuid"])
    return str(uuid.uuid4())
