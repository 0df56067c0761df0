"""What `grade` and `demo` print when they are done."""

from pathlib import Path

import click

from grader.classroom import Summary
from grader.text import count, for_log, number, one_line

_MOST_LISTED = 20


def say(line: str) -> None:
    click.echo(for_log(one_line(line, 500)))


def score_text(score: float | None) -> str:
    return "not graded" if score is None else number(score)


def print_summary(summary: Summary, out: Path) -> None:
    graded = sum(saved.was_graded for saved in summary.saved)
    students = summary.students
    done = (
        saved.overviews[0] for saved in summary.saved if saved.overviews and not saved.was_graded
    )
    unchanged = sum(not (one.not_graded or one.absent) for one in done)
    absent = [one.student for one in students if one.absent]
    others = f"; {unchanged} needed no grading" if unchanged else ""
    say(f"Graded {count(graded, 'submission')}{others}.")
    for student, before, after in sorted(move for saved in summary.saved for move in saved.moved):
        say(f"{student}: {score_text(before)} -> {score_text(after)}")
    if absent:
        say(f"Handed in nothing ({len(absent)}): {', '.join(absent)}")
    for note in summary.notes[:_MOST_LISTED]:
        say(f"Note: {note}")
    if unmarked := sum(one.unmarked for one in students):
        say(f"{count(unmarked, 'answer')} to mark: run `grader review {out}`.")
    needy = [one for one in students if one.concerns or one.not_graded]
    for one in needy[:_MOST_LISTED]:
        reason = one.attention[0] if one.attention else "some checks were not graded."
        say(f"Needs a person: {one.student}: {reason}")
    if len(needy) > _MOST_LISTED:
        say(f"… and {len(needy) - _MOST_LISTED} more who need a person; see the overview.")
    if any(one.stand_in_data for one in students):
        say("Generated data stood in for a data set, so these are not real grades.")
    if not all(one.sandboxed for one in students):
        say("Submissions ran without the sandbox. The results record that.")
    say(f"Overview: {out / 'index.html'}")
    say(f"Grades: {out / 'grades.csv'}")
    say(f"Reports: {out / 'students' / 'ID' / 'report.html'}")
