"""A worker's life: load one exercise of one submission, then answer calls until told to stop."""

import ast
import importlib
import io
import os
import random
import sys
import threading
from collections.abc import Callable, Sequence
from typing import BinaryIO

import numpy as np

from grader.sandbox import wire
from grader.sandbox.codec import Message, decode, encode
from grader.sandbox.host import Host, Output
from grader.sandbox.loader import Loader
from grader.sandbox.reflection import expose
from grader.sandbox.top_level import is_experiment

Receive = Callable[[], tuple[wire.Frame, Message]]
"""Gives a frame whose buffers can be written to, and its message untouched."""

# What else each package loads on first use. A confined worker may read only what is loaded here.
_WARM_UP = {
    "numpy": ("numpy.random", "numpy.linalg", "numpy.typing", "numpy.ma"),
    "pandas": ("grader.sandbox.frames",),
    "matplotlib": ("matplotlib.pyplot", "contourpy", "grader.values.figure_reader"),
}


def warm_up(packages: Sequence[str]) -> None:
    for package in ("numpy", *packages):
        for name in (package, *_WARM_UP.get(package, ())):
            importlib.import_module(name)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        figure, axes = pyplot.subplots()
        axes.legend(axes.plot([0, 1]), ["line"])
        figure.tight_layout()
        pyplot.close(figure)
    # Code that draws unseeded random numbers must still get the same grade twice.
    np.random.seed(0)
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits


def serve(receive: Receive, send: Callable[[bytes], object]) -> None:
    random.seed(0)
    output = sys.stdout = sys.stderr = Output()
    sys.stdin = io.StringIO()
    sys.breakpointhook = lambda *args, **kwargs: None
    name, sources, notebooks, packages, skipped, hurried = decode(receive()[1])
    sys.argv[:] = [f"{name}.py"]
    loading = True
    asking = threading.Lock()

    def may_run(module: str, statement: ast.stmt) -> bool:
        if (module, statement.lineno) in skipped or (hurried and is_experiment(statement)):
            return False
        if loading:
            send(wire.to_bytes(encode(("at", module, statement.lineno))))
        return True

    def call_back(question: Message) -> Message:
        with asking:
            send(wire.to_bytes(question))
            return receive()[1]

    loader = Loader(sources, packages, may_run, notebooks=notebooks)
    expose(loader)
    host = Host(vars(loader.load(name)), loader.filenames, call_back, output)
    loading = False
    output.take()
    send(wire.to_bytes(encode(("loaded", loader.notes, loader.definitions, list(loader.modules)))))
    while True:
        frame, pristine = receive()
        if frame.new_check:
            host.start_check()
        send(wire.to_bytes(host.answer(frame.message, pristine)))


def writable(message: Message) -> Message:
    return Message(message.tree, [buffer.copy() for buffer in message.buffers])


def serve_standard_streams(packages: Sequence[str]) -> None:
    """The whole life of a spawned worker, where there is no fork."""
    requests: BinaryIO = os.fdopen(os.dup(0), "rb")
    replies: BinaryIO = os.fdopen(os.dup(1), "wb")
    silence_standard_streams()

    def receive() -> tuple[wire.Frame, Message]:
        frame = wire.read_frame(requests.read, trusted=True)
        return frame._replace(message=writable(frame.message)), frame.message

    def send(data: bytes) -> None:
        replies.write(data)
        replies.flush()

    warm_up(packages)
    send(wire.to_bytes(encode("ready")))
    try:
        serve(receive, send)
    finally:
        os._exit(0)


def silence_standard_streams() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
