"""The commands that make a course and its handout."""

from pathlib import Path

import click

from grader.apps.cli.options import (
    PATH,
    course_option,
    exercise_options,
    folder_option,
    jobs_option,
    stand_in_option,
)
from grader.text import count, for_log, one_line


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--empty", is_flag=True, help="Start with no exercises.")
@folder_option("--course", "source", help="Copy this, not the built-in one.")
def init(folder: Path, empty: bool, source: Path | None) -> None:
    """Start a course of your own, with a fresh secret seed."""
    from grader.apps.authoring.scaffolding import create_course

    create_course(folder, source, empty=empty)
    click.echo(for_log(f"Made a course in {folder}. Keep its solutions/ folder from students."))
    add = "`grader import` on a folder of tests or a notebook, or `grader new NAME`"
    click.echo(
        f"Next: in that folder, run {add if empty else '`grader data`, then `grader validate`'}."
    )


@click.command()
@click.argument("name")
@course_option
def new(name: str, course_folder: Path | None) -> None:
    """Add a small working exercise, for you to rewrite."""
    from grader.apps.authoring.scaffolding import create_exercise
    from grader.course import find_own_course

    course = find_own_course(course_folder)
    for path in create_exercise(course, name):
        click.echo(path.relative_to(course.root).as_posix())
    click.echo(f"Next: edit these, and run `grader validate --exercise {name}`.")


@click.command("import")
@click.argument("source", type=PATH)
@click.option("--name", help="The exercise's name. By default it comes from the file's.")
@click.option(
    "--keep-going",
    is_flag=True,
    help="Import even if a file or package is missing, and leave out the tests that need it.",
)
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="PATH",
    help="A file or package that students write and hand in; repeatable.",
)
@click.option(
    "--provided",
    multiple=True,
    metavar="PATH",
    help="A file that students get as it is; repeatable.",
)
@click.option("--tests", multiple=True, metavar="PATH", help="A folder's public tests; repeatable.")
@click.option("--hidden", multiple=True, metavar="PATH", help="Its hidden tests; repeatable.")
@click.option(
    "--starter",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="The folder as students get it. By default, stubs are generated.",
)
@course_option
def import_(
    source: Path,
    name: str | None,
    keep_going: bool,
    answers: tuple[str, ...],
    provided: tuple[str, ...],
    tests: tuple[str, ...],
    hidden: tuple[str, ...],
    starter: Path | None,
    course_folder: Path | None,
) -> None:
    """Add an exercise: a folder with tests and their solution, or an nbgrader or Otter notebook."""
    from grader.apps.authoring.importing import import_notebook, report
    from grader.course import find_own_course

    course = find_own_course(course_folder)
    if source.is_dir():
        from grader.apps.authoring.suite_import import import_suite

        for line in import_suite(course, source, name, answers, tests, hidden, provided, starter):
            click.echo(for_log(line))
        return
    if tests or hidden or starter:
        raise click.UsageError("--tests, --hidden and --starter are for a folder, not a notebook.")
    imported = import_notebook(course, source, name, keep_going, answers, provided)
    for line in report(imported):
        click.echo(for_log(line))
    click.echo(f"Next: `grader release` writes the students' {imported.exercise.stub.name}.")


@click.command()
@exercise_options
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Try N secret seeds: the course's own, then others made from it.",
)
@click.option("--strict", is_flag=True, help="Count each piece of advice as a problem.")
@jobs_option
@stand_in_option
def validate(
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    seeds: int,
    strict: bool,
    jobs: int | None,
    stand_in_data: bool,
) -> None:
    """Test the checks on right answers and known mistakes."""
    from grader.apps.authoring.validation import validate_course
    from grader.course import find_course

    course = find_course(course_folder)
    exercises = course.select(exercise_names, assignment)
    problems = 0
    for found in validate_course(course, exercises, seeds, jobs, stand_in_data):
        faults = len(found.problems) + len(found.advice) * strict
        verdict = click.style("FAILED", fg="red") if faults else click.style("ok", fg="green")
        click.echo(f"{verdict} {for_log(found.summary)}")
        for problem in found.problems:
            click.echo(f"  - {for_log(one_line(problem, 600))}")
        for advice in found.advice:
            click.echo(f"  advice: {for_log(one_line(advice, 2000))}")
        problems += faults
    tried = f"{count(len(exercises), 'exercise')}, {count(seeds, 'seed')}"
    tried += ", stand-in data" * stand_in_data
    click.echo(f"{count(problems, 'problem') if problems else 'Sound'}: {tried}.")
    raise SystemExit(1 if problems else 0)


@click.command()
@folder_option("--out", required=True, help="Where to write it.")
@click.option("--notebooks", is_flag=True, help="Also write each exercise as a notebook.")
@exercise_options
@stand_in_option
def release(
    out: Path,
    notebooks: bool,
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    stand_in_data: bool,
) -> None:
    """Write the students' handout.

    It holds the stubs, READMEs, public checks and the grader.
    """
    from grader.apps.authoring import handout
    from grader.course import find_course

    course = find_course(course_folder)
    exercises = course.select(exercise_names, assignment)
    handout.release(
        course,
        exercises,
        out.absolute(),
        notebooks=notebooks,
        stand_in_data=stand_in_data,
        progress=lambda line: click.echo(for_log(line), err=True),
    )
    click.echo(for_log(f"Wrote {count(len(exercises), 'exercise')} to {out}."))
    click.echo("Verified: it holds no solution, hidden check, mistake's code or seed.")
    click.echo("Students run `pip install .` in it, then `grader check`.")
