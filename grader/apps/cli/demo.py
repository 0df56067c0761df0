import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.apps.cli.options import folder_option
from grader.text import count, for_log

if TYPE_CHECKING:
    from grader.results.folder import ResultsFolder


@click.command()
@folder_option(
    "--out",
    default="demo-results",
    show_default=True,
    help="Where to put the course, the class and the results.",
)
@click.option("--serve", is_flag=True, help="Open the class on a server, until Ctrl+C.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: any free one.")
def demo(out: Path, serve: bool, port: int | None) -> None:
    """Grade a sample class, offline, and show what to look at."""
    if serve:
        return _serve(out / "server", port or 0)
    from grader.apps.authoring.demo import Demo
    from grader.apps.authoring.importing import report
    from grader.apps.cli.class_summary import score_text
    from grader.classroom.run import Settings, grade_class
    from grader.course import load_course
    from grader.errors import GraderError
    from grader.grading import Confinement
    from grader.platforms.common.knowledge import LMS_KNOWLEDGE
    from grader.results.folder import ResultsFolder

    root, handed_in, results = out / "course", out / "sample-class", ResultsFolder(out)
    if not handed_in.is_dir() and (results.recorded() or root.exists()):
        raise GraderError(f"{out} holds a real course or results. Name another folder with --out.")
    handed_in.mkdir(parents=True, exist_ok=True)
    sample = Demo.read()
    size = count(len(sample.samples), "sample student")
    click.echo(f"Importing a pytest suite and a notebook, and grading {size}…")
    imported = sample.write_course(root)
    course = load_course(root)
    sample.write_class(course, handed_in)
    exercises = course.select([*sample.exercises, sample.suite.name, imported.exercise.name])
    settings = Settings(
        LMS_KNOWLEDGE, confinement=Confinement.IF_POSSIBLE, stand_in_data=True, policy=root
    )
    students = grade_class(course, exercises, handed_in, out, settings).students

    click.echo()
    for one in students:
        score = score_text(one.score, one.unmarked)
        click.echo(f"  {one.student:<18}{score:>10} / {score_text(one.max_score)}")
    _show_first_fix("A named mistake", results, "missing-factor")
    _show_first_fix("A bug charged once", results, "one-bug")
    _show_suite(results, sample.suite.name, "shared-rows")
    _show(
        "An imported notebook",
        " ".join(f"{line.rstrip('.')}." for line in report(imported)),
        str(results.report_path("wrong-axis")),
    )
    (question,) = imported.exercise.settings.manual
    waiting = count(sum(one.unmarked for one in students), "answer")
    _show(
        "An answer to mark",
        f"“{question.title}” has {waiting} left to mark. This opens them in your browser:",
        f"grader review {shlex.quote(str(out))}",
    )
    _show(
        "Start here",
        "The class's dashboard links to all five:",
        (out / "index.html").absolute().as_uri(),
    )


def _serve(out: Path, port: int) -> None:
    from grader.apps.cli.server import require_linux

    require_linux()
    from grader.apps.server import demo, serving
    from grader.apps.server.inviting import link_to
    from grader.apps.server.site import Site

    def announce(site: Site, address: str) -> None:
        demo.hand_in_samples(site, out)
        issue = site.store.tokens.issue
        _show(
            "A student's link",
            f"Read a lesson, and hand in the files of any folder in {out / 'sample-class'}.",
            link_to(address, issue(demo.STUDENT)),
        )
        # Under another host name, one browser can be signed in as both.
        _show(
            "The instructor's link",
            "Watch the sample class being graded, then mark, regrade and publish.",
            link_to(address.replace("127.0.0.1", "localhost"), issue(demo.INSTRUCTOR)),
        )
        click.echo("\nCtrl+C stops the server. Each start gives new links, and ends the old.")

    click.echo("Writing a sample course and class…")
    serving.serve(demo.prepare(out), "127.0.0.1", port, announce)


def _show_first_fix(heading: str, results: "ResultsFolder", student: str) -> None:
    """The top of the student's report."""
    from grader.results.report.fixes import best_fixes
    from grader.results.report.wording import names

    sentences = []
    for fix in best_fixes(results.final_result(student), limit=1):
        loss = f"{student} loses {count(fix.points, 'point')} in {names(fix.tasks)}"
        sentences.append(f"{loss}, and reads: “{' '.join(fix.hints) or fix.lead.message}”")
        if fix.right_once_mended:
            sentences.append(f"{names(fix.right_once_mended)} calls it, but keeps its points.")
    _show(heading, " ".join(sentences), str(results.report_path(student)))


def _show_suite(results: "ResultsFolder", name: str, student: str) -> None:
    (checks,) = (one.checks for one in results.final_result(student).exercises if one.name == name)
    text = f"{count(len(checks), 'pytest test')} run unedited."
    if failed := [check for check in checks if not check.score]:
        said = failed[0].message.partition("\n")[0]
        text += f" {student} fails {len(failed)}, and reads: “{said}”"
    _show("An imported suite", text, str(results.report_path(student)))


def _show(heading: str, text: str, next_step: str) -> None:
    click.secho(f"\n{heading}", bold=True)
    click.echo(
        for_log(
            textwrap.indent(f"{textwrap.fill(text, 78, break_on_hyphens=False)}\n{next_step}", "  ")
        )
    )
