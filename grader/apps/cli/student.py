"""The commands that a handout has."""

import contextlib
import os
from pathlib import Path

import click

from grader.apps.cli.options import PATH, course_option, exercise_options, stand_in_option
from grader.errors import GraderError
from grader.text import count, for_log


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--watch", is_flag=True, help="Check again whenever you save.")
@click.option(
    "--html",
    type=PATH,
    is_flag=False,
    flag_value="report.html",
    metavar="[FILE]",
    help="Write the report, with pictures, to FILE or to report.html.",
)
@click.option("--junit", type=PATH, metavar="FILE", help="Write JUnit XML.")
@click.option("--github", is_flag=True, help="Write a GitHub Actions summary and annotations.")
@exercise_options
@stand_in_option
def check(
    names: tuple[str, ...],
    watch: bool,
    html: Path | None,
    junit: Path | None,
    github: bool,
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    stand_in_data: bool,
) -> None:
    """Run the public checks on your work in this folder.

    A NAME is an exercise, or one task, as in `svm.predict`.
    """
    from grader.course import find_course
    from grader.files import write_whole
    from grader.results.model import Result
    from grader.student.checker import Checker
    from grader.student.tasks import find_tasks

    course = find_course(course_folder)
    # In `check --html NAME`, the name is not where the report should go.
    if html and str(html) in course.exercises:
        names, html = (*names, str(html)), Path("report.html")
    if html and html.suffix in (".py", ".ipynb"):
        raise click.UsageError(f"--html would overwrite {html}. Name an .html file.")
    tasks = find_tasks(course, names)
    exercises = course.select([*tasks, *exercise_names], assignment)
    checker = Checker(course, exercises, stand_in_data, tasks)

    def show(result: Result, is_whole: bool) -> None:
        from grader.results.report.terminal import render_terminal

        if watch:
            click.clear()
        by_hand = [item for exercise in exercises for item in exercise.settings.manual]
        click.echo(render_terminal(result, course.assignments, checker.next_up(), by_hand))
        if html and is_whole:
            from grader.results.report.page import render_report

            write_whole(html, render_report(result, course.root))
            click.echo(for_log(f"Report: {html}"))
        if junit and is_whole:
            from grader.results.report.junit import junit_xml

            write_whole(junit, junit_xml([result]))
        if github and is_whole:
            from grader.results.report.github_actions import report_to_actions

            report_to_actions(result)
        if watch:
            click.echo("Watching. Ctrl+C stops." if is_whole else "Slower checks are running…")

    with contextlib.closing(checker):
        if watch:
            from grader.student import watching

            with contextlib.suppress(KeyboardInterrupt):
                watching.watch(checker, show)
            return
        result = checker.check()
        show(result, True)
    statuses = {check.status for exercise in result.exercises for check in exercise.checks}
    raise SystemExit(0 if statuses <= {"passed"} else 1)


@click.command()
@click.argument("name", required=False)
@course_option
@stand_in_option
def hint(name: str | None, course_folder: Path | None, stand_in_data: bool) -> None:
    """Show the next hint for a task. Without a NAME, for the first task that fails."""
    from grader.course import find_course
    from grader.student.checker import Checker
    from grader.student.hints import first_failing_task, next_hint
    from grader.student.tasks import find_tasks

    course = find_course(course_folder)
    named = find_tasks(course, [name] if name else [])
    found = next(((exercise, min(tasks)) for exercise, tasks in named.items() if tasks), None)
    if found is None:
        exercises = course.select(list(named))
        with contextlib.closing(Checker(course, exercises, stand_in_data)) as checker:
            started = [each.name for each in exercises if checker.is_started(each)]
            found = first_failing_task(checker.check(quick=True), started)
            found = found or first_failing_task(checker.check(), started)
    click.echo(for_log(next_hint(course, *found)) if found else "Every public check passes.")


@click.command()
@click.argument("handout", type=PATH, metavar="NEW_HANDOUT")
@course_option
def update(handout: Path, course_folder: Path | None) -> None:
    """Take in a corrected or a next handout: a folder or a zip. Your work is never touched."""
    from grader.course import find_course
    from grader.student import updating

    for line in updating.update(find_course(course_folder), handout):
        click.echo(for_log(line))


@click.command()
@click.option("--out", type=PATH, metavar="FILE", help="Default: submission.zip beside your work.")
@click.option("--to", metavar="URL", help="Hand in to the course's server: your personal link.")
@click.option(
    "--yes", is_flag=True, help="With --to: hand in even if that is late or lacks a file."
)
@exercise_options
@stand_in_option
def submit(
    out: Path | None,
    to: str | None,
    yes: bool,
    course_folder: Path | None,
    exercise_names: tuple[str, ...],
    assignment: str | None,
    stand_in_data: bool,
) -> None:
    """Check your work and write the archive to upload, or with --to, hand it in."""
    from grader.course import find_course
    from grader.results.report.terminal import render_handed_in, render_progress
    from grader.student.checker import Checker
    from grader.student.packing import gather, write_zip
    from grader.student.workspace import work_folder

    course = find_course(course_folder)
    if to is not None:
        from grader.student.remote import Remote
        from grader.student.uploading import hand_in

        if out or exercise_names:
            raise click.UsageError("--to hands in a whole assignment. Drop --out and --exercise.")
        remote = Remote(to, lambda question: click.prompt(question, hide_input=True))
        result = hand_in(course, remote, assignment, lambda: yes or _agrees())
        click.echo(f"\n{render_handed_in(result)}")
        return
    exercises = course.select(exercise_names, assignment)
    out = out or Path(os.path.relpath(work_folder(course)))
    archive = out / "submission.zip" if out.is_dir() else out
    if archive.suffix.lower() != ".zip":
        raise GraderError(f"{out} is not a name for an archive. Give --out one that ends in .zip.")
    with contextlib.closing(Checker(course, exercises, stand_in_data)) as checker:
        files, warnings = gather(checker)
        click.echo(render_progress(checker.check(), course.assignments))
    for warning in warnings:
        click.echo(for_log(f"Warning: {warning}"))
    write_zip(files, archive)
    click.echo(for_log(f"Wrote {archive} with {', '.join(files)}."))
    click.echo("Next: upload it to your course. It is not handed in until you do.")


def _agrees() -> bool:
    try:
        return click.confirm("Hand in anyway?")
    except click.Abort:
        raise GraderError("Nothing was handed in. To hand in anyway, add --yes.") from None


@click.command()
@course_option
def data(course_folder: Path | None) -> None:
    """Download the course's data sets, unless you have them."""
    from grader.course import find_course
    from grader.course.datasets import datasets_of
    from grader.grading import Grader, Options

    course = find_course(course_folder)
    # A data set may be only for the lessons, which use the built-in one without declaring it.
    lessons = (exercise.folder / "README.md" for exercise in course.exercises.values())
    is_loaded = any(b"load_data" in path.read_bytes() for path in lessons if path.is_file())
    wanted = {n: each for n, each in datasets_of(course).items() if n in course.datasets}
    options = Options(hidden=not course.is_handout)
    with Grader(course, list(course.exercises.values()), options) as grader:
        wanted |= {dataset.name: dataset for dataset in grader.datasets()}
    if not (wanted := wanted or (datasets_of(course) if is_loaded else {})):
        click.echo("This course uses no data set, so there is nothing to download.")
    for dataset in wanted.values():
        click.echo(for_log(f"{dataset.title} is ready in {dataset.fetch()}"))


_LAYERS = {
    "landlock": "needs Linux 5.13 or newer with Landlock enabled",
    "chroot": "used only as root, where Landlock is missing",
    "seccomp": "needs Linux and the system's libseccomp (libseccomp2 on Debian and Ubuntu)",
    "user": "used only when the grader is started as root",
}


@click.command()
@course_option
def doctor(course_folder: Path | None) -> None:
    """Say what this machine can confine, and what is missing."""
    import platform

    from grader import __version__
    from grader.course import find_course
    from grader.course.datasets import MissingData, datasets_of
    from grader.grading import Confinement
    from grader.grading.sandboxes import Sandboxes, secrets_of
    from grader.sandbox.failures import SandboxFault
    from grader.sandbox.trusted.launcher import can_fork
    from grader.student.self_test import grading_problem

    def report(name: str, state: str, detail: str) -> None:
        click.echo(for_log(f"{name:<9} {state:<9}{detail}"))

    course, packages = find_course(course_folder), ("numpy",)
    click.echo(f"numgrade {__version__}, Python {platform.python_version()}, {platform.system()}")
    report("course", "ok", f"{course.root}, {count(len(course.exercises), 'exercise')}")
    for dataset in datasets_of(course).values():
        try:
            dataset.load(None)
            report(dataset.title, "ok", "")
        except MissingData as error:
            report(dataset.title, "missing", str(error))
    sandboxes = Sandboxes(Confinement.IF_POSSIBLE, secrets_of(course), [])
    with contextlib.closing(sandboxes):
        escapes = sandboxes.escapes(packages)
        layers = {}
        with contextlib.suppress(SandboxFault):
            layers = sandboxes.launcher(packages).layers()
    for name, condition in _LAYERS.items():
        report(name, "on" if name in layers else "off", layers.get(name, condition))
    if can_fork():
        report("rlimits", "on", "memory, file size and open files; CPU time is read from outside")
    else:
        report("rlimits", "off", "needs Linux; only time is limited")
    wanted = {packages, *(exercise.settings.packages for exercise in course.exercises.values())}
    if problem := grading_problem(sorted(wanted)):
        report("grading", "FAILED", problem)
    else:
        report("grading", "ok", "a right and a wrong answer got their grades")
    if not escapes:
        outcome = "submissions are confined" if problem else "`grader grade` can run here"
        report("probe", "passed", outcome)
        raise SystemExit(1 if problem else 0)
    report("probe", "FAILED", f"submissions could {'; '.join(escapes)}")
    click.echo(
        "`grader check` and `grader demo` work here. To grade a class, use a Linux container "
        "(the project has a Dockerfile), or accept the risk with `grader grade --no-sandbox`."
    )
    raise SystemExit(1)
