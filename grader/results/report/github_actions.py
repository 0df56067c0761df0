"""A result in GitHub Actions: a job summary, and annotations on the failing lines."""

import os
import re
from collections.abc import Iterator

import click

from grader.results.model import Result, Status
from grader.results.report import summary
from grader.results.report.plain_text import check_name, check_text, points, remarks
from grader.results.report.summary import Problem
from grader.results.report.wording import about_others
from grader.results.withholding import for_student
from grader.text import count, for_log, one_line, plain

# GitHub keeps ten annotations of a level, cuts each at 4,096 characters, and drops a summary
# of over 1 MiB. A character takes up to four bytes.
_MOST_ANNOTATIONS = 10
_LONGEST_ANNOTATION = 3500
_MOST_EXPLAINED = 30


def report_to_actions(result: Result) -> None:
    for line in annotations(result):
        click.echo(line)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(job_summary(result))


def annotations(result: Result) -> list[str]:
    """One workflow command for each cause of failure."""
    lines: dict[str, list[str]] = {"error": [], "warning": []}
    for problem in _problems(for_student(result)):
        level = "warning" if problem.lead.status is Status.NOT_GRADED else "error"
        lines[level].append(_command(level, problem))
    return [line for level in lines.values() for line in level[:_MOST_ANNOTATIONS]]


def job_summary(result: Result) -> str:
    """The summary as Markdown. Anything that a submission can influence is in a code block."""
    return "\n".join(_summary_lines(for_student(result))) + "\n"


def _summary_lines(result: Result) -> Iterator[str]:
    yield f"## Public checks: {points(result.score, result.max_score)}\n"
    yield "| Exercise | Checks passed | Points | Status |\n|---|--:|--:|---|"
    for exercise in result.exercises:
        passed, counted = summary.tally(exercise.checks)
        cells = (
            _inline(exercise.title),
            f"{passed} of {counted}",
            points(exercise.score, exercise.max_score),
            summary.status_of(exercise.checks).replace("_", " "),
        )
        yield f"| {' | '.join(cells)} |"
    if hidden := sum(exercise.hidden_points_not_run for exercise in result.exercises):
        yield f"\nHidden checks are worth {count(hidden, 'more point')}. The staff run them."
    if notes := "\n".join(remarks(result)):
        yield f"\n{_block(plain(notes, 10_000))}"
    problems = _problems(result)
    explained = summary.sample(problems, _MOST_EXPLAINED)
    for problem in explained:
        exercise, lead = problem.exercise, problem.lead
        yield f"\n### {_inline(check_name(exercise, lead))}\n"
        yield _block(check_text(exercise, lead))
        if others := about_others(problem):
            yield f"\n{others}"
    if len(problems) > len(explained):
        yield f"\nThe HTML report explains {len(problems) - len(explained)} more."


def _problems(result: Result) -> list[Problem]:
    return [
        problem
        for exercise in result.exercises
        for problem in summary.problems(exercise)
        if problem.lead.status is not Status.NOT_STARTED
    ]


def _command(level: str, problem: Problem) -> str:
    exercise, lead = problem.exercise, problem.lead
    properties = {}
    if lead.location:
        source = exercise.sources[lead.location.module]
        properties["file"] = source.name
        # A notebook's lines are not those of its file; the message names the cell.
        if not source.cells:
            properties["line"] = str(lead.location.line)
    properties["title"] = check_name(exercise, lead)
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{_escaped(check_text(exercise, lead, _LONGEST_ANNOTATION))}"


def _escaped(text: str) -> str:
    return for_log(text).replace("%", "%25").replace("\n", "%0A")


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#!@]", r"\\\g<0>", one_line(text))


def _block(text: str) -> str:
    # Cut runs of backticks to three, so that the text cannot close the fence of four.
    text = re.sub(r"`{4,}", "```", text)
    return f"````text\n{text}\n````"
