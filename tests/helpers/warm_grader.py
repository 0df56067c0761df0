"""`grader` without its start, which is half of a small run: each command is a fork of one Python.

That Python has the environment of the first call. A test that needs another, or that is about the
start itself, uses `support.grader`, as should one test of each command.
"""

import atexit
import functools
import gc
import importlib
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.apps import cli
from grader.processes import REPEATABLE

_PATIENCE = 280
_LOADED = (
    *("apps.cli.class_summary", "classroom.reapplying", "grading.examiner"),
    *("results.report.page", "results.report.dashboard", "apps.server.inviting"),
    *("apps.authoring.suite_import", "apps.authoring.handout", "grading.submission"),
    *("platforms.canvas.push", "platforms.moodle.push", "platforms.lti.push"),
)


def grader(*arguments, cwd=".", env=None, expect=0, input=None):
    """As `support.grader`, but `env` comes too late for whatever an import reads."""
    variables = {name: str(value) for name, value in (env or {}).items()}
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_text(input or "", encoding="utf-8")
        parent = _parent()
        order = list(map(str, arguments)), Path(cwd).absolute(), variables, streams
        parent.stdin.write(pickle.dumps(order))
        if not select.select([parent.stdout], [], [], _PATIENCE)[0]:
            os.killpg(parent.pid, signal.SIGKILL)
            _parent.cache_clear()
            raise subprocess.TimeoutExpired(arguments, _PATIENCE)
        status = int(parent.stdout.readline())
        said = (path.read_text(encoding="utf-8") for path in streams[1:])
        done = subprocess.CompletedProcess(arguments, status, *said)
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    assert expect in (None, status), done.stdout + done.stderr
    return done


@functools.cache
def _parent():
    parent = subprocess.Popen(
        [sys.executable, "-P", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | REPEATABLE,
        start_new_session=True,
    )
    atexit.register(parent.communicate)
    return parent


def _serve():
    for name in _LOADED:
        importlib.import_module(f"grader.{name}")
    gc.freeze()
    while sys.stdin.buffer.peek(1):
        arguments, cwd, variables, streams = pickle.load(sys.stdin.buffer)
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        for number, path in enumerate(streams):
            with path.open("w" if number else "r") as file:
                os.dup2(file.fileno(), number)
        os.chdir(cwd)
        os.environ.update(variables)
        cli.main(arguments, prog_name="grader")


if __name__ == "__main__":
    _serve()
