"""Where GitHub Actions looks for a repository's pipeline."""

from grader.platforms.common.packages import Pipelines


def describe() -> Pipelines:
    return Pipelines(
        templates="github",
        student_file=".github/workflows/check.yml",
        staff_file=".github/workflows/grade.yml",
    )
