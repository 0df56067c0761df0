"""Runs a whole program, with its input and output in temporary files."""

import atexit
import contextlib
import gc
import os
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

from grader.sandbox.limits import MAX_FILE_BYTES
from grader.sandbox.suites.records import TEMPORARY, Run

_PYTHON_SCRIPT = re.compile(r"python[\d.]* +([\w./-]+\.py(?: +[\w./=-]+)*) *")
_MOST_OUTPUT = 4 << 20
before_exit: list[Callable[[], object]] = []
"""What a script's forked process calls last."""


def run_command(command: str, given: str) -> Run:
    script = _PYTHON_SCRIPT.fullmatch(command)
    return _run(shlex.split(script[1]) if script else command, given)


def run_script(arguments: Sequence[str], given: str) -> Run:
    """Also gives the files that the script wrote or changed."""
    before = _stamps()
    run = _run(arguments, given)
    for path, stamp in _stamps().items():
        if before.get(path) != stamp and stamp[0] <= MAX_FILE_BYTES:
            run.files[path.as_posix()] = path.read_bytes()
    return run


def _run(command: str | Sequence[str], given: str) -> Run:
    """A string is a shell command, and a list is a Python script with its arguments."""
    with contextlib.ExitStack() as files:
        stdin, *outputs = (files.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        stdin.write(given.encode(errors="replace"))
        stdin.seek(0)
        if isinstance(command, str) or sys.platform != "linux":
            code = subprocess.call(
                command if isinstance(command, str) else [sys.executable, *command],
                shell=isinstance(command, str),
                stdin=stdin,
                stdout=outputs[0],
                stderr=outputs[1],
            )
        else:
            if not (pid := os.fork()):
                _become(command, [stdin, *outputs])
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        stdout, stderr = map(_text_in, outputs)
        return Run(stdout, stderr.replace(f"{os.getcwd()}{os.sep}", ""), code, {})


def _become(arguments: Sequence[str], streams: Sequence[IO[bytes]]) -> None:
    """Do what `python` would, in this forked process. That takes a fifth of the time."""
    code: Any = 1
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            text = open(number, "w" if number else "r", encoding="utf-8", closefd=False)  # noqa: SIM115
            vars(sys).update({name: text, f"__{name}__": text})
        sys.argv[:], sys.path[0] = arguments, os.path.dirname(os.path.abspath(arguments[0]))
        # The script's own modules come first, as they would in a new Python.
        for name in (path.stem for path in Path(sys.path[0]).glob("*.py")):
            sys.modules.pop(name, None)
        atexit._clear()
        code = _exit_code(arguments[0])
        vars(threading)["_shutdown"]()
        atexit._run_exitfuncs()
        gc.collect()  # Flushes the files that it left open.
        for name in ("stdout", "stderr", "__stdout__", "__stderr__"):
            with contextlib.suppress(ValueError, AttributeError):
                getattr(sys, name).flush()
        for function in before_exit:
            function()
    finally:
        os._exit(code & 255)


def _exit_code(script: str) -> int:
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_OUTPUT).decode(errors="replace")


def _stamps() -> dict[Path, tuple[int, int]]:
    files = (path for path in Path().rglob("*") if path.is_file() and not path.is_symlink())
    kept = (path for path in files if {TEMPORARY, "__pycache__"}.isdisjoint(path.parts))
    return {path: (path.stat().st_size, hash(path.read_bytes())) for path in kept}
