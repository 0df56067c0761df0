"""The sandbox proves itself: a worker tries what it must not be able to do."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from grader.sandbox.codec import encode
from grader.sandbox.launching import Launcher
from grader.sandbox.programs import Request, SandboxedProgram
from grader.sandbox.troubles import SandboxFault

_PROBE = """
import os, socket

def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True

def read(path):
    os.close(os.open(path, os.O_RDONLY))

def fork():
    if os.fork() == 0:
        os._exit(0)

def openings(secrets, outside, grader):
    import colorsys, numpy.fft
    found = [f"read {path}" for path in secrets if works(read, path)]
    attempts = {
        "write outside their scratch folder": (open, os.path.join(outside, "mark"), "w"),
        "open network sockets": (socket.socket,),
        "start processes": (fork,),
        "signal other processes": (os.kill, os.getppid(), 0),
        "read the grader's environment": (read, f"/proc/{grader}/environ"),
    }
    return found + [what for what, attempt in attempts.items() if works(*attempt)]
"""


def openings(launcher: Launcher, secrets: Sequence[Path]) -> list[str]:
    """What a submission could do that it must not. Each completes "submissions could ..."."""
    if not launcher.layers():
        return ["do whatever you can"]
    program = SandboxedProgram(launcher, "probe", {"probe": _PROBE}, ["numpy"], 1 << 30)
    with tempfile.TemporaryDirectory(prefix="numgrade-") as outside:
        os.chmod(outside, 0o777)
        arguments = ([str(path) for path in secrets], outside, os.getpid())
        request = Request(encode((None, "openings", arguments, {})), (), lambda kept: kept, True)
        reply = program.call(request, 30)
        program.close()
    if reply.trouble:
        raise SandboxFault(
            f"Python does not work inside the sandbox: {reply.detail or reply.trouble}"
        )
    return list(reply.value)
