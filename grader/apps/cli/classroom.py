"""The commands that lead from a download to final grades."""

from pathlib import Path

import click

from grader.apps.cli.options import (
    PATH,
    course_option,
    exercise_options,
    folder_option,
    jobs_option,
    no_sandbox_option,
    stand_in_option,
)
from grader.apps.cli.output import say, say_some
from grader.errors import GraderError
from grader.text import count


@click.command()
@click.argument("submissions", type=PATH, required=False)
@folder_option("--out", required=True, help="Where results are kept.")
@exercise_options
@click.option("--student", "students", multiple=True, metavar="ID", help="Only this; repeatable.")
@folder_option(
    "--policy",
    help="Where roster.csv, extensions.csv and overrides.csv are. Default: the course's folder.",
)
@click.option("--publish", is_flag=True, help="Show students what `feedback` has held back.")
@click.option("--publish-hidden", is_flag=True, help="Show students the hidden checks in full.")
@click.option("--force", is_flag=True, help="Grade again even what has not changed.")
@click.option(
    "--no-cache", is_flag=True, help="As --force, and share no work between submissions. Slow."
)
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@stand_in_option
@no_sandbox_option
def grade(
    submissions: Path | None,
    out: Path,
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    students: tuple[str, ...],
    policy: Path | None,
    publish: bool,
    publish_hidden: bool,
    force: bool,
    no_cache: bool,
    jobs: int | None,
    scheduler: str | None,
    stand_in_data: bool,
    no_sandbox: bool,
) -> None:
    """Grade a class: a folder of submissions, or an LMS download.

    Without SUBMISSIONS, grade again the files that are stored in --out.
    """
    from grader.apps.cli.class_summary import print_summary
    from grader.classroom.run import Settings, grade_class
    from grader.course import find_course
    from grader.grading import Confinement
    from grader.platforms import DOWNLOAD_READERS
    from grader.platforms.common.knowledge import LMS_KNOWLEDGE

    course = find_course(course_folder)
    settings = Settings(
        lms=LMS_KNOWLEDGE,
        jobs=jobs,
        confinement=Confinement.OFF if no_sandbox else Confinement.REQUIRED,
        stand_in_data=stand_in_data,
        policy=policy,
        students=students,
        publish=publish,
        publish_hidden=publish_hidden,
        force=force or no_cache,
        use_caches=not no_cache,
        scheduler=scheduler,
        readers=DOWNLOAD_READERS,
    )
    exercises = course.select(exercise_names, assignment)
    summary = grade_class(course, exercises, submissions, out, settings)
    print_summary(summary, out)
    raise SystemExit(0 if summary.is_complete else 1)


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True)
@click.option("--marker", metavar="NAME", help="Whose sheet marks go in. Default: your login name.")
@folder_option(
    "--course",
    "course_folder",
    help="The course. Default: the one that the results were graded with.",
)
@folder_option("--policy", help="Where the sheets are. Default: where `grader grade` read them.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8765, or any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(
    results: tuple[Path, ...],
    marker: str | None,
    course_folder: Path | None,
    policy: Path | None,
    port: int | None,
    no_browser: bool,
) -> None:
    """Mark answers and settle flagged cases, in a browser.

    RESULTS are the folders that `grader grade` wrote: one, or one for each assignment.
    """
    from grader.apps.review.serving import serve
    from grader.apps.review.session import Session

    folders = {path.resolve(): path for path in results}.values()
    serve(
        [Session(one, course_folder, policy) for one in folders],
        marker,
        port,
        open_browser=not no_browser,
    )


@click.command()
@click.argument("submissions", type=PATH)
@folder_option(
    "--out",
    required=True,
    help="Where to write the report. Name a results folder to link it with the dashboard.",
)
@exercise_options
@folder_option(
    "--policy",
    "policy_folder",
    help="Where choices.csv is. Default: where the results in --out have it, else in the course.",
)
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
    help="How many groups, and how many pairs, to show with their code.",
)
@jobs_option
def similarity(
    submissions: Path,
    out: Path,
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    policy_folder: Path | None,
    min_similarity: int,
    top: int,
    jobs: int | None,
) -> None:
    """Find groups and pairs of submissions that share code. Changes no grade.

    SUBMISSIONS is a class, as for `grader grade`, or a results folder.
    """
    from grader.classroom.planning import stored_submissions
    from grader.classroom.policy.policy import load_choices
    from grader.classroom.similarity.compare import Comparison
    from grader.classroom.similarity.pages import write_pages
    from grader.classroom.submissions import ClassList, find_submissions, wanted_by
    from grader.course import find_course
    from grader.platforms import DOWNLOAD_READERS
    from grader.platforms.common.knowledge import LMS_KNOWLEDGE
    from grader.results.folder import ResultsFolder

    course = find_course(course_folder)
    course.require_solutions()
    exercises = course.select(exercise_names, assignment)
    if (graded := ResultsFolder(submissions)).recorded():
        graded.wait_for_server()
        found = ClassList(stored_submissions(graded), [])
        if not (exercise_names or assignment):
            exercises = course.select(graded.contents().exercises)
    else:
        wanted = wanted_by(course)
        found = find_submissions(submissions, wanted, ignore=[out], readers=DOWNLOAD_READERS)
    sheets = Path(policy_folder or ResultsFolder(out).contents().policy or course.root)
    choices = load_choices(course, sheets, LMS_KNOWLEDGE)
    comparison = Comparison(
        course, exercises, found.submissions, choices, min_similarity / 100, jobs
    )
    if not comparison.with_code:
        raise GraderError(
            f"No submission in {submissions} has code for these exercises. "
            "Check the path, --course and --exercise."
        )
    comparison.notes += found.notes
    write_pages(out, comparison, top)
    groups, pairs = comparison.groups, comparison.pairs
    click.echo(
        f"Compared {count(comparison.with_code, 'submission')}: {count(len(groups), 'group')} "
        f"and {count(len(pairs), 'pair')} to look at, {count(len(comparison.notes), 'note')}."
    )
    for group in groups[:10]:
        where = ", ".join(answer.exercise for answer in group.answers)
        also = " and the reference solution" * group.has_reference
        names = ", ".join(student.id for student in group.students)
        say(f"{len(group.students)} students{also} share one answer to {where}: {names}", 200)
    for pair in pairs[:10]:
        where = ", ".join(f"{match.exercise} {match.share:.0%}" for match in pair.matches)
        say(f"{' and '.join(pair.names)}: {where}", 200)
    for note in comparison.notes[:5]:
        say(note, 200)
    say(f"Open {out / 'similarity.html'}")


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True)
@click.option(
    "--out",
    type=PATH,
    default="term.csv",
    metavar="CSV",
    show_default=True,
    help="The sheet to write. A page of the same name goes beside it.",
)
@course_option
def gradebook(results: tuple[Path, ...], out: Path, course_folder: Path | None) -> None:
    """Work out each student's total for the term.

    RESULTS are the folders that `grader grade` wrote. The exit status is 1 if a total is empty
    because some work is not graded.
    """
    from grader.classroom.reapplying import CurrentResults, results_for_term
    from grader.classroom.term.gradebook import make_gradebook
    from grader.classroom.term.output import write_page, write_sheet
    from grader.course import find_course
    from grader.files import BUILTIN
    from grader.platforms.common.knowledge import LMS_KNOWLEDGE
    from grader.results.folder import ResultsFolder

    if out.suffix.lower() != ".csv":
        raise GraderError(f"{out} is not a .csv file. Give --out a name such as term.csv.")
    folders = [ResultsFolder(path) for path in {path.resolve(): path for path in results}.values()]
    for folder in folders:
        folder.wait_for_server()
    course = find_course(course_folder)
    if course_folder is None and course.root == BUILTIN:
        course = find_course(next(filter(None, map(ResultsFolder.course_folder, folders)), BUILTIN))
    notes: list[str] = []
    graded = [CurrentResults(course, folder, LMS_KNOWLEDGE) for folder in folders]
    book = make_gradebook(
        course,
        [(one.folder, results_for_term(one, notes)) for one in graded],
        LMS_KNOWLEDGE,
        [one.policy for one in graded],
    )
    book.notes += notes
    write_sheet(book, out)
    write_page(book, out.with_suffix(".html"))
    say(f"{count(len(book.rows), 'student')}, {count(len(book.assignments), 'assignment')}.")
    for note in book.notes:
        say(f"Note: {note}")
    waiting = []
    for row in book.waiting:
        open_cells = (cell.score for cell in row.cells if cell.counts and cell.percent is None)
        causes = "; ".join(f"{score.assignment}: {score.problem}" for score in open_cells)
        waiting.append(f"No total for {row.student} ({causes}).")
    say_some(waiting, "the page")
    say(f"Sheet: {out}")
    say(f"Page: {out.with_suffix('.html')}")
    raise SystemExit(1 if waiting else 0)
