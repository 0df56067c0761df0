"""What `pull` and `push` share."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from grader.errors import GraderError
from grader.text import for_log, one_line


def setting(name: str, variable: str, help: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(name, envvar=variable, show_envvar=True, help=help, **more)


def canvas_options(command: Callable[..., None]) -> Callable[..., None]:
    number = click.IntRange(min=1)
    for option in (
        setting("--assignment-id", "CANVAS_ASSIGNMENT_ID", "If --url has none.", type=number),
        setting("--course-id", "CANVAS_COURSE_ID", "If --url has none.", type=number),
        setting("--url", "CANVAS_URL", "The assignment's address in Canvas.", required=True),
    ):
        command = option(command)
    return command


@contextlib.contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise GraderError(
            f"This needs {error.name}. Install numgrade with its `{extra}` extra: "
            f"pip install '.[{extra}]' in its source folder."
        ) from error


@contextlib.contextmanager
def alone(lock: Path) -> Iterator[None]:
    import filelock

    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(lock, timeout=0):
            yield
    except filelock.Timeout:
        raise GraderError(f"Another run is using {lock.parent}. Wait until it ends.") from None


def say(line: str) -> None:
    click.echo(for_log(one_line(line, None)))
