import shlex
from pathlib import Path

import click

from grader.cli.options import PATH


@click.command()
@click.option("--out", type=PATH, default="demo-results", metavar="DIR", show_default=True)
def demo(out: Path) -> None:
    """Grade a sample class and an imported notebook, offline."""
    from grader.authoring.samples import write_notebook_class, write_sample_class
    from grader.classroom.run import Settings, grade_class
    from grader.cli.class_summary import print_summary, say, score_text
    from grader.course import load_course
    from grader.errors import GraderError
    from grader.files import BUILTIN
    from grader.grading import Confinement
    from grader.results.folder import ResultsFolder

    course, samples, results = load_course(BUILTIN), out / "sample-class", ResultsFolder(out)
    if course.is_handout:
        raise GraderError("A handout's grader has no sample class. Try `grader check`.")
    if results.recorded() and not samples.is_dir():
        raise GraderError(f"{out} holds real results. Name another folder with --out.")
    exercises = course.select(write_sample_class(course, samples))
    settings = Settings(confinement=Confinement.IF_POSSIBLE, stand_in_data=True, policy=samples)
    summary = grade_class(course, exercises, samples, out, settings)
    for one in summary.students:
        score = f"{score_text(one.score)} / {score_text(one.max_score)}"
        click.echo(f"{one.student:<22}{score:>12}  {results.report_path(one.student)}")
    print_summary(summary, out)
    click.echo()
    say(f"A named mistake: {results.report_path('missing-factor')}")
    say(f"A bug charged once: {results.report_path('one-bug')}")

    folder = out / "imported-notebook"
    imported = write_notebook_class(course, folder / "course", folder / "class")
    results = ResultsFolder(folder / "results")
    settings = Settings(confinement=Confinement.IF_POSSIBLE)
    grade_class(imported, imported.select(), folder / "class", results.root, settings)
    say(f"An imported nbgrader notebook: {results.report_path('wrong-axis')}")
    say(f"An answer to mark: {results.staff_report_path('careful')}")
    click.echo(f"Mark it in a browser: grader review {shlex.quote(str(results.root))}")
