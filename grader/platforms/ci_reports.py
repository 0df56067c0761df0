"""A class as a test report that CI services read: JUnit XML, or pytest-json-report."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.errors import GraderError
from grader.files import whole_file, write_whole
from grader.platforms.common.exporting import Export
from grader.platforms.common.grades import NOT_DUE, is_not_due
from grader.results.metadata import check_metadata
from grader.results.model import CheckResult, ExerciseResult, ManualResult, Result, Status
from grader.results.report.junit import junit_xml
from grader.results.report.plain_text import check_text, mark_lines, status_of_mark
from grader.results.report.wording import adjustment_line

Json = dict[str, Any]
# A check that we could not grade is no failure of the student's, and no pass either.
_OUTCOMES = {Status.PASSED: "passed", Status.NOT_GRADED: "skipped"}
_PASSED_STAGE = {"duration": 0.0, "outcome": "passed"}


def export_junit(run: Export) -> None:
    _refuse_gradebook_options(run, "JUnit XML")

    def counted() -> Iterator[Result]:
        for result in map(_as_counted, run.final_results()):
            run.exported += 1
            yield result

    write_whole(run.out, junit_xml(counted()))


def export_pytest_json(run: Export) -> None:
    """Write a test for each check and hand-marked item, singly, as all may not fit in memory."""
    _refuse_gradebook_options(run, "A test report")
    results = map(_as_counted, run.final_results())
    outcomes: Counter[str] = Counter()
    totals = {}
    with whole_file(run.out) as file:
        file.write(b'{"tests":[')
        for result in results:
            run.exported += 1
            totals[result.student] = _total(result)
            for test in _tests(result):
                file.write((b",\n" if outcomes else b"") + msgspec.json.encode(test))
                outcomes[test["outcome"]] += 1
        rest = {
            "created": time.time(),
            "duration": 0.0,
            "exitcode": int(bool(outcomes["failed"])),
            "root": ".",
            "environment": {},
            "summary": {**outcomes, "total": outcomes.total(), "collected": outcomes.total()},
            "students": totals,
        }
        file.write(b"],\n" + msgspec.json.encode(rest).removeprefix(b"{") + b"\n")


def _as_counted(result: Result) -> Result:
    """The result without scores for work that is excused or still awaited."""
    names = [exercise.name for exercise in result.exercises]
    if result.excused:
        why, names = f"Excused from {', '.join(result.excused)}.", result.excused_exercises or names
    elif is_not_due(result):
        why = f"{NOT_DUE.capitalize()}."
    else:
        return result

    def skipped(exercise: ExerciseResult) -> ExerciseResult:
        checks = [
            replace(check, status=Status.NOT_GRADED, score=None, message=why)
            for check in exercise.checks
        ]
        return replace(exercise, score=None, checks=checks, manual=[])

    exercises = [skipped(one) if one.name in names else one for one in result.exercises]
    return replace(result, score=None, exercises=exercises)


def _total(result: Result) -> Json:
    return {
        "points": result.score,
        "max_points": result.max_score,
        "adjustments": list(map(adjustment_line, result.adjustments)),
        "comments": [comment.text for comment in result.comments],
        "stand_in_data": result.stand_in_data,
        "excused": result.excused,
        "provisional": result.provisional,
    }


def _tests(result: Result) -> Iterator[Json]:
    for exercise in result.exercises:
        folder = f"{result.student}/{exercise.name}"
        owner = {"student": result.student, "exercise": exercise.name}
        for check in exercise.checks:
            module = "test_hidden.py" if check.hidden else "test_public.py"
            outcome = _OUTCOMES.get(check.status, "failed")
            name = check.id.removeprefix("hidden::")
            test = _test(f"{folder}/{module}", name, outcome, check_text(exercise, check))
            if outcome == "failed":
                test["call"] |= _place(exercise, check)
            yield test | {"metadata": check_metadata(check) | owner}
        for item in exercise.manual:
            yield _marked_item(exercise, item, folder, owner)


def _test(path: str, name: str, outcome: str, text: str) -> Json:
    call: Json = {"duration": 0.0, "outcome": outcome}
    if outcome != "passed":
        call["longrepr"] = repr((path, 0, f"Skipped: {text}")) if outcome == "skipped" else text
    return {
        "nodeid": f"{path}::{name}",
        "lineno": 0,
        "outcome": outcome,
        "keywords": [name, *reversed(path.split("/"))],
        "setup": _PASSED_STAGE,
        "call": call,
        "teardown": _PASSED_STAGE,
    }


def _place(exercise: ExerciseResult, check: CheckResult) -> Json:
    at = check.location
    source = exercise.sources.get(at.module if at else exercise.name)
    # A notebook's lines are not those of its file; the text names the cell.
    line = at.line if at and source and not source.cells else 0
    place = {"path": source.name if source else f"{exercise.name}.py", "lineno": line}
    return {
        "crash": place | {"message": check.message},
        "traceback": [place | {"message": check.status}],
    }


def _marked_item(exercise: ExerciseResult, item: ManualResult, folder: str, owner: Json) -> Json:
    status = status_of_mark(item)
    outcome, text = _OUTCOMES.get(status, "failed"), "\n".join(mark_lines(exercise, item))
    test = _test(f"{folder}/manual", item.name, outcome, text)
    if outcome == "failed":
        place = {"path": f"{folder}/manual", "lineno": 0, "message": text}
        test["call"] |= {"crash": place, "traceback": [place]}
    metadata: Json = {"points": item.score, "max_points": item.max_score, "status": status}
    metadata |= {"mistake": None, "hint": None, "title": item.title, "feedback": text}
    return test | {"metadata": metadata | owner}


def _refuse_gradebook_options(run: Export, what: str) -> None:
    if run.template or run.column or run.points:
        raise GraderError(f"{what} is no gradebook. Leave out --template, --column and --points.")
