"""Running a command in the tests' own process, which saves loading its libraries each time.

This is only for commands that run no course's or student's code, such as `push` and `export`.
"""

import contextlib
from importlib import import_module
from types import SimpleNamespace

from click.testing import CliRunner
from support import REPOSITORY

from grader.apps import cli
from grader.errors import GraderError


def quickly(name, *arguments, cwd=REPOSITORY, env=None, expect=0, input=None):
    """As `support.grader`."""
    command = getattr(import_module(f"{cli.__name__}.{cli.COMMANDS[name]}"), name)
    variables = {key: str(value) for key, value in (env or {}).items()}
    with contextlib.chdir(cwd):
        done = CliRunner().invoke(command, list(map(str, arguments)), input, variables)
    error = done.exception
    if not isinstance(error, GraderError | SystemExit | None):
        raise error
    is_refused = isinstance(error, GraderError)
    stderr = done.stderr + str(error) * is_refused
    assert expect in (None, 2 if is_refused else done.exit_code), done.stdout + stderr
    return SimpleNamespace(stdout=done.stdout, stderr=stderr)
