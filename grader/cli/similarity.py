from pathlib import Path

import click

from grader.cli.options import PATH, assignment_option, course_option, exercise_option, jobs_option


@click.command()
@click.argument("submissions", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where to write the report.")
@course_option
@exercise_option
@assignment_option
@click.option(
    "--min-similarity",
    type=click.IntRange(1, 100),
    default=50,
    show_default=True,
    metavar="PERCENT",
    help="List pairs that share at least this much of their unusual code.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=50,
    show_default=True,
    metavar="N",
    help="How many pairs to show side by side.",
)
@jobs_option
def similarity(
    submissions: Path,
    out: Path,
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    min_similarity: int,
    top: int,
    jobs: int | None,
) -> None:
    """Rank pairs of submissions by the code that they share. Changes no grade."""
    from grader.course.model import find_course
    from grader.errors import GraderError
    from grader.platforms import DOWNLOAD_READERS
    from grader.similarity.compare import Comparison
    from grader.similarity.pages import write_pages
    from grader.submissions import find_submissions
    from grader.text import count, for_log, one_line

    course = find_course(course_folder)
    course.require_solutions()
    exercises = course.select(exercise_names, assignment)
    wanted = {exercise.name: exercise.tasks for exercise in exercises}
    found = find_submissions(submissions, wanted, ignore=[out], readers=DOWNLOAD_READERS)
    comparison = Comparison(course, exercises, found.submissions, min_similarity / 100, jobs)
    if not comparison.with_code:
        raise GraderError(
            f"No submission in {submissions} has code for these exercises. "
            "Check the path, --course and --exercise."
        )
    comparison.notes += found.notes
    write_pages(out, comparison, top, min_similarity / 100)
    pairs = comparison.pairs
    click.echo(
        f"Compared {count(comparison.with_code, 'submission')}: {count(len(pairs), 'pair')} "
        f"to look at, {count(len(comparison.notes), 'note')}."
    )
    for pair in pairs[:10]:
        where = ", ".join(f"{match.exercise} {match.share:.0%}" for match in pair.matches)
        click.echo(for_log(one_line(f"{' and '.join(pair.names)}: {where}")))
    for note in comparison.notes[:5]:
        click.echo(for_log(one_line(note)))
    click.echo(for_log(f"Open {out / 'similarity.html'}"))
