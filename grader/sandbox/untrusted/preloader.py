"""A fresh interpreter that imports the allowed packages once, and forks each fork server.

It never holds a secret or a submission.
"""

import contextlib
import gc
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
from grader.sandbox.untrusted.channel import Channel
from grader.sandbox.values.handles import Handle

_EXAMPLE = """
import numpy as np

class Model:
    def fit(self, X, k=1):
        self.X = np.asarray(X, float)
        return self

def nearest(X, k):
    distances = np.sqrt((np.abs(X[:, None] - X) ** 2).sum(axis=2))
    return np.array([row[:k] for row in np.argsort(distances)]), float(np.mean(X == X))
"""
_WORKERS_GC_THRESHOLD = 10_000
"""High enough that most workers exit before their first garbage collection."""


def main(descriptor: int) -> None:
    """Reads JSON from a socket: its settings, then a folder and a socket for each server."""
    requests = socket.socket(fileno=descriptor)
    packages, modules, on_demand, secrets, confined, home = json.loads(requests.recv(1 << 20))
    worker.warm_up(packages, modules)
    readable = Readable([*packages, *on_demand], secrets) if confined else None
    _serve_example()
    # A collection in a worker would otherwise touch, and so copy, every page of this process.
    gc.freeze()
    gc.set_threshold(_WORKERS_GC_THRESHOLD)
    gc.enable()
    while True:
        settings, controls, _, _ = socket.recv_fds(requests, 1 << 16, 1)
        if not controls:
            break
        folder, cores, pytest = json.loads(settings)
        if pytest is not None:
            sys.modules["grader.sandbox.suites.session"].warm_up()
            gc.freeze()
        if os.fork() == 0:
            requests.close()
            server.main(socket.socket(fileno=controls[0]), Path(folder), cores, readable, pytest)
        os.close(controls[0])
        os.waitpid(-1, os.WNOHANG)
    # The grader is gone, and may have been killed before it could tidy up.
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    scratch.remove(Path(home))


def _serve_example() -> None:
    """Serve a sample submission before forking, so that workers inherit warm caches and imports."""
    points, model = np.ones((3, 2)), Handle(0, "Model")
    calls = [
        Request(Operation.CALL, None, "Model"),
        Request(Operation.CALL, model, "fit", (points,), {"k": 1}),
        Request(Operation.CALL, None, "nearest", (points, 2)),
    ]
    script = [Load("example", {"example": _EXAMPLE}, ["numpy"], reports_time=False), *calls * 5]
    streams = sys.stdin, sys.stdout, sys.stderr
    ours, theirs = socket.socketpair()
    with ours:
        ours.sendall(b"".join(frames.to_bytes(protocol.encode(r), r is calls[0]) for r in script))
        ours.shutdown(socket.SHUT_WR)
        worker.Worker().serve(Channel(descriptor := theirs.detach(), descriptor))
    sys.stdin, sys.stdout, sys.stderr = streams
    del sys.modules["example"], sys.meta_path[-1], sys.path[0]
