"""JUnit XML: a suite for each student's exercise, and a case for each check."""

from collections import Counter
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from grader.results.model import (
    Adjustment,
    CheckResult,
    ExerciseResult,
    ManualResult,
    Result,
    Status,
)
from grader.results.report.plain_text import (
    mark_lines,
    mended_line,
    status_of_mark,
)
from grader.results.report.wording import adjustment_line
from grader.text import count, number, one_line, plain

# A check that we could not grade is no failure of the student's, and no pass either.
_OUTCOMES = {
    Status.PASSED: None,
    Status.FAILED: "failure",
    Status.NOT_STARTED: "failure",
    Status.NOT_GRADED: "skipped",
}


def junit_xml(results: Iterable[Result]) -> str:
    """The results as XML. Nothing is hidden, so for students apply `for_student` first."""
    suites = []
    totals: Counter[str] = Counter()
    for result in results:
        for exercise in result.exercises:
            suite, counts = _suite(result, exercise)
            suites.append(tostring(suite, encoding="unicode"))
            totals.update(counts)
    counted = " ".join(f'{name}="{totals[name]}"' for name in _counts([]))
    opening = f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="numgrade" {counted}>'
    return "\n".join([opening, *suites, "</testsuites>\n"])


def _counts(checks: list[CheckResult]) -> dict[str, int]:
    tags = Counter(_outcome(check) for check in checks)
    return {
        "tests": len(checks),
        "failures": tags["failure"],
        "errors": tags["error"],
        "skipped": tags["skipped"],
    }


def _outcome(check: CheckResult) -> str | None:
    return _OUTCOMES.get(check.status, "error")


def _suite(result: Result, exercise: ExerciseResult) -> tuple[Element, dict[str, int]]:
    name = one_line(".".join(filter(None, (result.student, exercise.name))), None)
    checks = [*exercise.checks, *(_as_check(exercise, item) for item in exercise.manual)]
    counts = _counts(checks)
    suite = Element("testsuite", {"name": name} | {key: str(n) for key, n in counts.items()})
    properties = SubElement(suite, "properties")
    for key, value in (("score", exercise.score), ("max_score", exercise.max_score)):
        shown = "not graded" if value is None else number(value)
        SubElement(properties, "property", name=key, value=shown)
    if exercise.stand_in_data:
        SubElement(properties, "property", name="stand_in_data", value="true")
    seen: Counter[str] = Counter()
    for check in checks:
        title = one_line(f"{check.task}: {check.title}" if check.task else check.title)
        # GitLab keeps only the first case of a name.
        seen[title] += 1
        title += f" ({seen[title]})" if seen[title] > 1 else ""
        case = SubElement(suite, "testcase", classname=name, name=title)
        if check.location and (source := exercise.sources.get(check.location.module)):
            case.set("file", one_line(source.name, None))
            if not source.cells:
                case.set("line", str(check.location.line))
        # GitLab shows an element's text and ignores its attributes, so the text has everything.
        text = plain("\n".join(_lines(check)))
        if tag := _outcome(check):
            message = one_line(check.message or check.status)
            SubElement(case, tag, message=message, type=check.status).text = text
        else:
            SubElement(case, "system-out").text = text
    said = [adjustment_line(one) for one in result.adjustments if _is_told_in(exercise, one)]
    said += [one.text for one in result.comments if one.exercise in (None, exercise.name)]
    if said:
        SubElement(suite, "system-out").text = plain("\n".join(said))
    return suite, counts


def _is_told_in(exercise: ExerciseResult, change: Adjustment) -> bool:
    # Points that are added to a total would seem to count again in each suite.
    names = change.covers[:1] if change.kind == "adjust" else change.covers
    return exercise.name in names if names else change.exercise in (None, exercise.name)


def _as_check(exercise: ExerciseResult, item: ManualResult) -> CheckResult:
    return CheckResult(
        id=item.name,
        title=item.title,
        task="marked by hand",
        hidden=False,
        status=status_of_mark(item),
        score=item.score,
        max_score=item.max_score,
        message="\n".join(mark_lines(exercise, item)),
    )


def _lines(check: CheckResult) -> Iterator[str]:
    if check.score is None:
        yield "Not graded."
    elif check.score > 0 and not check.max_score:
        yield f"+{count(check.score, 'point')}"
    else:
        yield f"{number(check.score)} / {number(check.max_score)} {'bonus ' * check.bonus}points"
    if check.mended:
        yield mended_line(check)
    if check.message:
        yield check.message
    if check.hint:
        yield f"Hint: {check.hint}"
    yield from (f"Also: {named.hint}" for named in check.more_mistakes)
    if check.practice and not check.evidence:
        yield "A practice example that fails too. It is not the graded input."
    if evidence := check.evidence or check.practice:
        for label, text in (
            ("Call", evidence.call),
            *evidence.inputs,
            ("Expected", evidence.expected),
            ("Returned", evidence.returned),
            ("Difference", evidence.diff),
            ("Traceback", evidence.traceback),
        ):
            if text:
                yield f"{label}:\n{text}" if "\n" in text else f"{label}: {text}"
