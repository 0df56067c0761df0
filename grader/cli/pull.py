from collections import Counter
from pathlib import Path

import click

from grader.cli.lms_options import alone, canvas_options, needing_extra, say
from grader.cli.options import PATH


@click.group()
def pull() -> None:
    """Fetch submissions from an LMS."""


@pull.command()
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder to keep current.")
@canvas_options
def canvas(out: Path, url: str, course_id: int | None, assignment_id: int | None) -> None:
    """Fetch each student's latest attempt and its time. The token comes from CANVAS_TOKEN."""
    with needing_extra("canvas"):
        from grader.lms import canvas_pull
        from grader.lms.canvas import CanvasAssignment

    assignment = CanvasAssignment(url, course_id, assignment_id)
    tally: Counter[str] = Counter()
    with alone(out / ".pull.lock"):
        for student, outcome, remark in canvas_pull.pull(assignment, out):
            tally[outcome] += 1
            if remark:
                say(f"Student {student} {outcome}: {remark}")
    summary = ", ".join(f"{tally[kind]} {kind}" for kind in canvas_pull.Outcome if tally[kind])
    say(f"{out}: {summary or 'the assignment has no students'}.")
    if tally[canvas_pull.Outcome.FAILED]:
        raise SystemExit(1)
