"""A fresh interpreter that imports the allowed packages once, and forks each fork server.

It never holds a secret or a submission.
"""

import contextlib
import gc
import io
import json
import os
import socket
import sys
from pathlib import Path

import numpy as np

from grader import scratch
from grader.sandbox import frames, protocol
from grader.sandbox.confinement.readable import Readable
from grader.sandbox.protocol import Load, Operation, Request
from grader.sandbox.untrusted import server, worker
from grader.values.codec import Message

_EXAMPLE = "import numpy as np\ndef twice(x):\n    return np.asarray(x, float) * 2\n"


def main() -> None:
    """Reads JSON from a socket: its settings, then a folder and a socket for each server."""
    requests = socket.socket(fileno=int(sys.argv[1]))
    packages, modules, on_demand, secrets, confined, home = json.loads(requests.recv(1 << 20))
    worker.warm_up(packages, modules)
    _take_a_workers_path()
    readable = Readable([*packages, *on_demand], secrets) if confined else None
    # A collection in a worker would otherwise touch, and so copy, every page of this process.
    gc.freeze()
    gc.enable()
    while True:
        settings, controls, _, _ = socket.recv_fds(requests, 1 << 16, 1)
        if not controls:
            break
        if os.fork() == 0:
            requests.close()
            folder, cores = json.loads(settings)
            server.main(socket.socket(fileno=controls[0]), Path(folder), cores, readable)
        os.close(controls[0])
        os.waitpid(-1, os.WNOHANG)
    # The grader is gone, and may have been killed before it could tidy up.
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    scratch.remove(Path(home))


def _take_a_workers_path() -> None:
    """Once here, so that no worker pays for the first use of each step."""
    call = Request(Operation.CALL, None, "twice", (np.ones(2),))
    script = [Load("example", {"example": _EXAMPLE}, ["numpy"]), *[call] * 20]

    def receive() -> tuple[frames.Frame, Message]:
        data = frames.to_bytes(protocol.encode(script.pop(0))) if script else b""
        frame = frames.read_frame(io.BytesIO(data).read, trusted=True)
        return frame._replace(message=frame.message.writable()), frame.message

    streams = sys.stdin, sys.stdout, sys.stderr
    worker.Worker(receive, len).serve()
    sys.stdin, sys.stdout, sys.stderr = streams
    del sys.modules["example"], sys.meta_path[-1], sys.path[0]
