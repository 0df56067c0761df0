"""Gradescope's autograder zip."""

from pathlib import Path

from grader.platforms.common.packages import Autograder, PackageRequest
from grader.platforms.gradescope.attempts import earlier_results
from grader.platforms.gradescope.results import results_json


def describe() -> Autograder:
    return Autograder(
        title="Gradescope",
        is_zip=True,
        bundle_folder=".",
        write_files=_write_files,
        megabytes=768,
        cores=0.5,
        most_minutes=40,
        to_raise_memory="In the assignment's Autograder Settings, raise the memory",
        to_raise_time=", and raise the Autograder Timeout to match",
        to_mark_by_hand="Set Autograder Points to {checks}, enable Manual Grading, "
        "and under Edit Outline add questions for {by_hand}",
        submission_folder="submission",
        private_paths=("source", "results", "submission_metadata.json"),
        results_json=results_json,
        earlier_results=earlier_results,
    )


def _write_files(request: PackageRequest, draft: Path) -> str:
    for script in ("setup.sh", "run_autograder"):
        request.render(f"gradescope/{script}", draft / script)
    return "Upload it under Configure Autograder."
