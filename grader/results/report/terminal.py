"""A result as a student reads it in a terminal: progress, the first failure, the next step."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence

import click

from grader.course import Assignment
from grader.course.settings import ManualItem
from grader.results.explanation import diff_lines, headline, message_of
from grader.results.model import CheckResult, Evidence, ExerciseResult, Result, Status
from grader.results.report import summary, wording
from grader.results.report.helpers import helpers_of
from grader.results.report.meters import meter
from grader.results.report.summary import Problem
from grader.results.report.wording import adjustment_line
from grader.text import count, for_log, number

_WIDTH = 96
_MOST_LISTED = 8
_COLOURS = {"passed": "green", "not_started": None, "not_graded": "yellow", "partial": "yellow"}
_DIFF_COLOURS = {"removed": "green", "added": "red"}
"""Green is what was expected."""


def render_terminal(
    result: Result,
    assignments: Sequence[Assignment] = (),
    next_up: str | None = None,
    hand_marked: Sequence[ManualItem] = (),
) -> str:
    """`next_up` is the exercise to turn to once all of these pass."""
    lines, problems = _checks(result, assignments)
    lines += _totals(result)
    for item in hand_marked:
        worth = f"{count(item.points, 'more point')}{f', in {item.answer}' * bool(item.answer)}"
        lines.append(for_log(f"Marked by a person ({worth}): {item.title or item.name}"))
    return "\n".join([*lines, _styled(f"Next: {_next_step(problems, next_up)}", bold=True)])


def render_handed_in(result: Result) -> str:
    """A result from a server, which may have hidden checks and a late penalty."""
    lines = _checks(result, ())[0]
    for text in (*result.notes, *map(adjustment_line, result.adjustments)):
        lines.append(for_log(text))
    hidden = sum(exercise.hidden_points_not_run for exercise in result.exercises)
    most = count(result.max_score, "public point" if hidden else "point")
    said = "Not graded yet. This is not a zero."
    if result.score is not None:
        said = f"Score: {number(result.score)} of {most}."
    if result.provisional:
        said += f" Hidden checks are worth {count(hidden, 'more point')}." * bool(hidden)
        said += " The final score comes when the staff publish it."
    return "\n".join([*lines, _styled(said, bold=True)])


def _checks(result: Result, assignments: Sequence[Assignment]) -> tuple[list[str], list[Problem]]:
    focus = _focus(result)
    lines = [*_progress(result, assignments, focus), ""]
    problems = _in_order(focus) if focus else []
    for exercise in [focus] if focus else result.exercises:
        lines += _notes(exercise, problems)
    if problems:
        lines += [*describe(problems[0]), "", *_others(problems[1:])]
    return lines, problems


def render_progress(result: Result, assignments: Sequence[Assignment]) -> str:
    return "\n".join([*_progress(result, assignments, None), "", *_totals(result)])


def describe(problem: Problem) -> Iterator[str]:
    check, exercise = problem.lead, problem.exercise
    label, colour = _state([check])
    label = "waiting" if check.mend_first else label
    heading = f"{label.upper()}  {check.task or exercise.name}: {check.title}"
    yield _styled(heading, fg=colour, bold=True)
    message = message_of(check)
    yield from _wrapped(message.sentence)
    yield from (for_log(f"  {line}") for line in message.verbatim.splitlines())
    for sentence in (wording.about_tiers(check), wording.about_earlier_tasks(check)):
        yield from _wrapped(sentence)
    if place := exercise.where(check.location):
        yield from _wrapped(f"At {place}")
    for name, at in helpers_of(exercise, check):
        yield from _wrapped(f"It uses `{name}`, at {exercise.where(at)}")
    if check.evidence:
        yield ""
        yield from _evidence(check.evidence)
    if check.practice:
        yield ""
        yield from _wrapped("A practice example that fails too. It is not the graded input.")
        yield from _evidence(check.practice)
    for hint in _hints(problem):
        yield ""
        yield from (click.style(line, fg="cyan") for line in _wrapped(f"Hint: {hint}"))
    if check.status is not Status.NOT_STARTED:
        yield from _wrapped(wording.about_others(problem))
    if replay := wording.replay_line(exercise, check):
        yield ""
        yield from _field("In Python", f"import grader; case = {replay}")
        yield from _field("", "Then case.run() repeats the call, and case.debug() steps into it.")


def _evidence(evidence: Evidence) -> Iterator[str]:
    yield from _field("Command" if evidence.is_of_program else "Call", evidence.call)
    for name, value in evidence.inputs:
        yield from _field(name, value)
    yield from _field("Compared", evidence.compared)
    yield from _difference(evidence.diff) if evidence.diff else _side_by_side(evidence)
    yield from _field("Traceback", evidence.traceback)
    if evidence.operands:
        yield "  On that line"
        yield from _field("", "\n".join(f"{name}: {kind}" for name, kind in evidence.operands))
    yield from _field("Steps", _steps(evidence.steps))
    yield from _field("Warnings", "\n".join(evidence.warnings))
    yield from _field("Printed", "\n".join(evidence.output.splitlines()[:15]))


def _steps(steps: Sequence[tuple[int, str, str]]) -> str:
    rows = [("Line", "Code", "What changed"), *steps] if steps else []
    width = min(max((len(code) for _, code, _ in rows), default=0), _WIDTH // 2)
    return "\n".join(f"{at:>4}  {code:<{width}}  {change}".rstrip() for at, code, change in rows)


def _difference(diff: str) -> Iterator[str]:
    for kind, text in diff_lines(diff):
        for line in _field("Difference" if kind == "legend" else "", text):
            yield click.style(line, fg=_DIFF_COLOURS[kind]) if kind in _DIFF_COLOURS else line


def _hints(problem: Problem) -> list[str]:
    """The problem's hints, or none if the failure may come from an earlier task."""
    if problem.lead.mend_first:
        return []
    more = [named.hint for check in problem.checks for named in check.more_mistakes]
    return list(dict.fromkeys(filter(None, [problem.lead.hint, *more])))


def _focus(result: Result) -> ExerciseResult | None:
    """The first exercise in progress; else the first not started, or with a bonus left."""
    unfinished = [item for item in result.exercises if summary.problems(item)]
    unfinished.sort(key=lambda item: summary.urgency(summary.status_of(item.checks)))
    return unfinished[0] if unfinished else None


def _in_order(exercise: ExerciseResult) -> list[Problem]:
    """Failures first, and among them the tasks that others depend on."""
    needed = {name for check in exercise.checks for name in (*check.mend_first, *check.mended)}

    def rank(problem: Problem) -> tuple[bool, bool, int]:
        lead = problem.lead
        is_root = not lead.mend_first and {lead.task, f"{exercise.name}.{lead.task}"} & needed
        return lead.bonus, not is_root, summary.urgency(lead.status)

    return sorted(summary.problems(exercise), key=rank)


def _progress(
    result: Result, assignments: Sequence[Assignment], focus: ExerciseResult | None
) -> Iterator[str]:
    if len(result.exercises) == 1:
        (exercise,) = result.exercises
        yield _styled(exercise.title, bold=True)
        for task, checks in summary.by_task(exercise).items():
            yield _row(task or exercise.name, checks)
            yield from _measured(checks)
        return
    owner = {name: item.title or item.name for item in assignments for name in item.exercises}
    for title, group in itertools.groupby(result.exercises, lambda item: owner.get(item.name)):
        yield _styled(title or result.course, bold=True)
        for exercise in group:
            yield _row(exercise.name, exercise.checks) + "  <- here" * (exercise is focus)


def _measured(checks: Sequence[CheckResult]) -> Iterator[str]:
    for check in checks:
        for found in check.measurements:
            bar = meter(found)
            yield for_log(f"    {found.name}: {bar.value}{f' ({bar.goal})' * bool(bar.goal)}")


def _row(name: str, checks: Sequence[CheckResult]) -> str:
    passed, counted = summary.tally(checks)
    label, colour = _state(checks)
    if checks and all(check.bonus for check in checks) and "bonus" not in label:
        label += " (bonus)"
    state = click.style(for_log(label), fg=colour)
    return f"  {for_log(name):<26}{f'{passed}/{counted}':>6}  {state}"


def _state(checks: Sequence[CheckResult]) -> tuple[str, str | None]:
    """A few words for how these checks went, and their colour."""
    tone, words = wording.state_of(checks)
    return words, _COLOURS.get(tone, "red")


def _notes(exercise: ExerciseResult, problems: Sequence[Problem]) -> Iterator[str]:
    for note in exercise.notes:
        if not problems or note.message != problems[0].lead.message:
            if at := note.location:
                line = exercise.sources[at.module].text.split("\n")[at.line - 1]
                yield _styled(f"{exercise.where(at)}: {note.message}", fg="yellow")
                yield for_log(f"    | {line.strip()[:_WIDTH]}")
            else:
                yield _styled(note.message, fg="yellow")
            yield ""


def _others(problems: Sequence[Problem]) -> Iterator[str]:
    started = [problem for problem in problems if problem.lead.status is not Status.NOT_STARTED]
    if not started:
        return
    yield "Also:"
    listed = summary.sample(started, _MOST_LISTED)
    for problem in listed:
        lead = problem.lead
        about = " ".join(_hints(problem)) or headline(lead)[:300]
        line = f"{', '.join(problem.tasks)}, {_state([lead])[0]}"
        yield from _wrapped(line if lead.mend_first else f"{line}: {about}", "- ")
    if len(started) > len(listed):
        yield f"  and {len(started) - len(listed)} more"
    yield ""


def _totals(result: Result) -> Iterator[str]:
    checks = [check for exercise in result.exercises for check in exercise.checks]
    earned = sum(check.score or 0 for check in checks if not check.bonus)
    extra = ""
    if bonus := [check for check in checks if check.bonus]:
        worth = count(sum(check.max_score for check in bonus), "bonus point")
        extra = f", and {number(sum(check.score or 0 for check in bonus))} of {worth}"
    if result.max_score:
        yield f"Public checks: {number(earned)} of {count(result.max_score, 'point')}{extra}."
    if unrun := sum(check.max_score for check in checks if check.score is None):
        yield f"Checks worth {count(unrun, 'point')} could not be run."
    if hidden := sum(exercise.hidden_points_not_run for exercise in result.exercises):
        yield (
            f"Hidden checks are worth {count(hidden, 'more point')}. They try other inputs, "
            "and every special case that the task names."
        )
    if result.stand_in_data:
        yield "Generated data stood in for a data set."


def _next_step(problems: Sequence[Problem], next_up: str | None) -> str:
    if not problems:
        then = f"go on with `grader check {next_up}`" if next_up else "run `grader submit`"
        return f"reread the tasks for cases that no public check tries, then {then}."
    problem = problems[0]
    lead, again = problem.lead, f"run `grader check {problem.exercise.name}`"
    if lead.status is Status.NOT_GRADED:
        return f"see the message above, then {again}."
    if lead.mend_first:
        first = lead.mend_first[0]
        return f"mend `{first}` (`grader check {first}` shows how it fails), then {again}."
    file = problem.exercise.sources.get(problem.exercise.name)
    place = problem.exercise.where(lead.location)
    place = place or (file.name if file else "" if lead.ordinary else f"{problem.exercise.name}.py")
    verb = "write" if lead.status is Status.NOT_STARTED else "fix"
    if wording.is_partial(lead):
        verb = "for more points, improve"
    # A task such as `predictions.csv` is a file of its own.
    place = f" ({place})" if place and lead.task.isidentifier() else ""
    return f"{verb} `{lead.task}`{place}, then {again}."


def _styled(text: str, *, fg: str | None = None, bold: bool = False) -> str:
    return click.style(for_log(text), fg=fg, bold=bold or None)


def _wrapped(text: str, bullet: str = "") -> Iterator[str]:
    for paragraph in text.splitlines():
        lines = textwrap.wrap(
            paragraph,
            _WIDTH,
            initial_indent=f"  {bullet}",
            break_long_words=False,
            break_on_hyphens=False,
            subsequent_indent=" " * (2 + len(bullet)),
        )
        yield from map(for_log, lines)


def _field(name: str, value: str) -> Iterator[str]:
    for at, line in enumerate(value.splitlines()):
        yield for_log(f"  {name if at == 0 else '':<10} {line}")


def _side_by_side(evidence: Evidence) -> Iterator[str]:
    expected, returned = evidence.expected, evidence.returned
    yours = "Returned" if evidence.call and not evidence.is_of_program else "Yours"
    left, right = expected.splitlines(), returned.splitlines()
    width = max(map(len, [*left, "Expected"]))
    if min(len(left), len(right)) < 2 or width + max(map(len, right)) > _WIDTH - 18:
        yield from _field("Expected", expected)
        yield from _field(yours, returned)
        return
    rows = itertools.zip_longest(["Expected", *left], [yours, *right], fillvalue="")
    yield ""
    yield from _field("", "\n".join(f"{first:<{width}}    {second}" for first, second in rows))
