from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.cli.lms_options import alone, canvas_options, needing_extra, say, setting
from grader.cli.options import PATH

if TYPE_CHECKING:
    from grader.lms.passback import Step, Target
    from grader.results.folder import ResultsFolder
    from grader.results.model import Result


def _common_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--overwrite", is_flag=True, help="Replace grades that a person entered."),
        click.option("--dry-run", is_flag=True, help="Show what would change, and stop."),
        click.option("--yes", "-y", is_flag=True, help="Send without asking."),
        click.option(
            "--student", "students", multiple=True, metavar="ID", help="Only this; repeatable."
        ),
        click.option(
            "--results", type=PATH, required=True, metavar="DIR", help="What `grader grade` wrote."
        ),
    ):
        command = option(command)
    return command


@click.group()
def push() -> None:
    """Send grades and feedback to an LMS."""


@push.command()
@_common_options
@canvas_options
def canvas(url: str, course_id: int | None, assignment_id: int | None, **common: Any) -> None:
    """Set grades and attach reports. The token comes from CANVAS_TOKEN."""
    with needing_extra("canvas"):
        from grader.lms.canvas import CanvasAssignment, CanvasTarget

    def connect(folder: "ResultsFolder", results: Sequence["Result"]) -> "Target":
        return CanvasTarget(CanvasAssignment(url, course_id, assignment_id), folder)

    _push(connect, **common)


@push.command()
@_common_options
@setting("--client-id", "LTI_CLIENT_ID", "The tool's id on the platform.", required=True)
@setting("--token-url", "LTI_TOKEN_URL", "The platform's token endpoint.", required=True)
@setting("--line-item-url", "LTI_LINE_ITEM_URL", "The gradebook column.", required=True)
@setting("--column", "LTI_COLUMN", "Find or make this column; --line-item-url lists the columns.")
@setting("--roster-url", "LTI_ROSTER_URL", "The memberships service, to find user ids.")
@setting("--key-id", "LTI_KEY_ID", "The `kid` of the tool's key.")
@setting("--audience", "LTI_AUDIENCE", "The assertion's `aud`. Default: the token URL.")
def lti(
    client_id: str,
    token_url: str,
    line_item_url: str,
    column: str | None,
    roster_url: str | None,
    key_id: str | None,
    audience: str | None,
    **common: Any,
) -> None:
    """Send scores by LTI 1.3. The tool's key comes from LTI_PRIVATE_KEY."""
    with needing_extra("lti"):
        from grader.lms.lti import LtiTarget, scopes
        from grader.lms.lti_client import Client
        from grader.lms.passback import usual_maximum

    def connect(folder: "ResultsFolder", results: Sequence["Result"]) -> "Target":
        wanted = scopes(roster=bool(roster_url), column=bool(column))
        services = [line_item_url, roster_url or line_item_url]
        client = Client(token_url, client_id, key_id, audience, wanted, services)
        return LtiTarget(client, line_item_url, column, roster_url, usual_maximum(results))

    _push(connect, **common)


def _push(
    connect: Callable[["ResultsFolder", Sequence["Result"]], "Target"],
    results: Path,
    students: tuple[str, ...],
    yes: bool,
    dry_run: bool,
    overwrite: bool,
) -> None:
    from grader.errors import GraderError
    from grader.lms.passback import Action, carry_out, plan, read_results, usual_maximum
    from grader.lms.receipts import Ledger
    from grader.results.folder import ResultsFolder
    from grader.text import count, number

    folder = ResultsFolder(results)
    finals = read_results(folder)
    if unknown := set(students).difference(result.student for result in finals):
        raise GraderError(f"{results} has no result for {min(unknown)}. See its grades.csv.")
    with alone(folder.staff / "push.lock"):
        target = connect(folder, finals)
        ledger = Ledger(folder.staff / "pushed.json", target.address)
        steps = plan(target, finals, ledger, students, overwrite)
        say(target.title)
        if target.points and target.points != usual_maximum(finals):
            ours, theirs = number(usual_maximum(finals)), number(target.points)
            say(f"Scores out of {ours} are scaled to the assignment's {theirs} points.")
        for step in steps:
            if step.detail:
                _tell(step)
        _sum_up(steps)
        sending = sum(step.action is Action.SEND for step in steps)
        if not dry_run:
            if sending and not yes and not _agrees(f"Send {count(sending, 'grade')}?"):
                say("Nothing was sent. Use --yes to send without being asked.")
                raise SystemExit(1)
            for index, ended in enumerate(carry_out(target, list(steps), ledger)):
                if ended.detail != steps[index].detail:
                    _tell(ended)
                steps[index] = ended
            if sending:
                _sum_up(steps)
    if any(step.action in (Action.HELD, Action.FAILED) for step in steps):
        raise SystemExit(1)


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        click.echo()
        return False


def _tell(step: "Step") -> None:
    say(f"Student {step.result.student} {step.action}: {step.detail}")


def _sum_up(steps: Sequence["Step"]) -> None:
    tally = Counter(step.action for step in steps)
    say(", ".join(f"{amount} {action}" for action, amount in tally.most_common()) + ".")
