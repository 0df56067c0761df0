from pathlib import Path

import click

from grader.cli.options import PATH


@click.command()
@click.option("--out", type=PATH, default="demo-results", metavar="DIR", show_default=True)
def demo(out: Path) -> None:
    """Grade a sample class, offline, on generated images."""
    from grader.authoring.samples import write_sample_class
    from grader.classroom.run import Settings, grade_class
    from grader.cli.class_summary import print_summary, score_text
    from grader.course import load_course
    from grader.errors import GraderError
    from grader.files import BUILTIN
    from grader.grading import Confinement
    from grader.results.folder import ResultsFolder

    course, samples = load_course(BUILTIN), out / "sample-class"
    if course.is_handout:
        raise GraderError("A handout's grader has no sample class. Try `grader check`.")
    if ResultsFolder(out).recorded() and not samples.is_dir():
        raise GraderError(f"{out} holds real results. Name another folder with --out.")
    exercises = course.select(write_sample_class(course, samples))
    settings = Settings(confinement=Confinement.IF_POSSIBLE, stand_in_data=True, policy=samples)
    summary = grade_class(course, exercises, samples, out, settings)
    for one in summary.students:
        score = f"{score_text(one.score)} / {score_text(one.max_score)}"
        report = ResultsFolder(out).report_path(one.student)
        click.echo(f"{one.student:<22}{score:>12}  {report}")
    print_summary(summary, out)
