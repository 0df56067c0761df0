from pathlib import Path

import click

from grader.cli.options import course_option


@click.command()
@click.argument("name")
@course_option
def new(name: str, course_folder: Path | None) -> None:
    """Add an exercise that validates at once, for you to rewrite."""
    from grader.authoring.scaffolding import create_exercise
    from grader.course import find_course
    from grader.errors import GraderError
    from grader.files import BUILTIN

    course = find_course(course_folder)
    if course_folder is None and course.root == BUILTIN and not Path.cwd().is_relative_to(BUILTIN):
        raise GraderError("There is no course here. Run `grader init DIR`, and then this in DIR.")
    for path in create_exercise(course, name):
        click.echo(path.relative_to(course.root).as_posix())
    click.echo(f"Next: edit these, and run `grader validate --exercise {name}`.")
