"""Results made up on the spot, for tests of what reads them."""

import msgspec

from grader.files import write_whole
from grader.results.folder import ResultsFolder
from grader.results.model import CheckResult, ExerciseResult, Status, summed, total

STATUSES = {"p": Status.PASSED, "f": Status.FAILED, "n": Status.NOT_STARTED, "?": Status.NOT_GRADED}


def exercise_result(name, letters, **first_check):
    """One check worth a point for each letter. Keywords go to the first check."""
    checks = [
        CheckResult(
            id=f"{name}_{index}",
            title=f"Check {index} of {name}",
            task="solve",
            hidden=index % 2 == 1,
            status=STATUSES[letter],
            score=None if letter == "?" else float(letter == "p"),
            max_score=1,
            **(first_check if index == 0 else {}),
        )
        for index, letter in enumerate(letters)
    ]
    score = total(check.score for check in checks)
    return ExerciseResult(name=name, title=name, score=score, max_score=len(checks), checks=checks)


def result(student, *exercises, **changes):
    return msgspec.structs.replace(summed(student, "Course", list(exercises)), **changes)


def write_results(root, results):
    folder = ResultsFolder(root)
    for one in results:
        write_whole(folder.result_path(one.student), msgspec.json.encode(one))
        write_whole(folder.report_path(one.student), f"<p>{one.student} scored {one.score}</p>")
    return root
