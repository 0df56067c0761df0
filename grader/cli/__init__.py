"""The `grader` command. Commands import what they need when they run, so `--help` is instant."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from grader import __version__
from grader.errors import GraderError
from grader.sandbox.limits import STEADY_TIMING
from grader.text import for_log, one_line

# Each is the function of that name in the module of that name.
COMMANDS = (
    *("demo", "check", "submit", "init", "new", "validate", "release", "grade", "similarity"),
    *("export", "pull", "push", "package", "data", "doctor"),
)


class _SetupError(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(for_log(one_line(message, None)))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"grader.cli.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraderError as error:
            raise _SetupError(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise _SetupError(
                f"{place}{error.strerror or error}. Check the path, its permissions "
                "and the free disk space, then run the command again."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="numgrade")
def main() -> None:
    """Grade machine-learning exercises, and explain what went wrong."""
    # The reference is timed here and students in workers: both get one BLAS thread.
    os.environ.update(STEADY_TIMING)
    # Collections while libraries load, and at exit, find nothing and take a tenth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
