"""A worker's life: load one exercise of one submission, then answer requests until it is ended."""

import contextlib
import copy
import importlib
import itertools
import os
import pkgutil
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from grader.sandbox import frames, protocol
from grader.sandbox.children import copy_files_on_write
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Advance, Load, LoadFolder, Raised, Ready, Request
from grader.sandbox.untrusted import operations, project
from grader.sandbox.untrusted.channel import Channel
from grader.sandbox.untrusted.exceptions import describe
from grader.sandbox.untrusted.host import Host
from grader.sandbox.untrusted.loader import Loader
from grader.sandbox.untrusted.output import no_input
from grader.sandbox.values.codec import BadMessage
from grader.sandbox.values.message import Message

# Modules that each package imports lazily. Preloading them saves importing them in every worker.
_LOADED_LATE = {
    "numpy": ("numpy.random", "numpy.linalg", "numpy.typing", "numpy.ma"),
    "matplotlib": ("matplotlib.pyplot", "contourpy", "grader.sandbox.values.figure_reader"),
    "torch": ("torch._dynamo",),
    "pytest": ("numpy.testing", "grader.sandbox.suites.session", "grader.imported.judge"),
    "doctest": ("grader.sandbox.suites.doctests",),
    "gradescope_utils": ("gradescope_utils.autograder_utils.files",),
}


def warm_up(packages: Sequence[str], modules: Sequence[str]) -> None:
    """Import the packages, and the `modules` in them that the exercises are known to use."""
    for package in ("numpy", *packages):
        importlib.import_module(package)
    late = (
        name for package in _LOADED_LATE if package in sys.modules for name in _LOADED_LATE[package]
    )
    for name in itertools.chain(modules, late):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        importlib.import_module("grader.sandbox.values.figure_reader")
        figure, axes = pyplot.subplots()
        axes.legend(axes.plot([0, 1]), ["line"])
        figure.tight_layout()
        pyplot.close(figure)
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    warnings.filterwarnings("ignore", "This DataLoader will create")
    if loading := sys.modules.get("torch.utils.data.dataloader"):
        vars(loading)["_MultiProcessingDataLoaderIter"] = _load_in_this_process


def _load_in_this_process(loader: Any) -> Any:
    """A `DataLoader`'s processes would send tensors through /dev/shm, which is out of reach."""
    alone = copy.copy(loader)
    vars(alone).update(num_workers=0, timeout=0, persistent_workers=False)
    iterator = alone._get_iterator()
    iterator._persistent_workers = False
    return iterator


class Worker:
    """A fork server makes one, and each forked process serves with its own copy of that."""

    def __init__(self) -> None:
        self._random_states: dict[str, Any] = {}
        self._asking = threading.RLock()
        self._host = Host(self._ask, Path.cwd())
        self._files = os.path.abspath("../files")
        copy_files_on_write(self._files)

    def serve(self, channel: Channel) -> None:
        self._channel, self._pid = channel, os.getpid()
        self._host.on_fork = lambda: setattr(self, "_pid", os.getpid())
        sys.stdin, sys.stdout, sys.stderr = no_input(), self._host.output, self._host.errors
        sys.breakpointhook = lambda *args, **kwargs: None
        sys.path.insert(0, self._files)
        try:
            self._next_reply()
        except MemoryError:
            self._say(Raised(CallFailure.MEMORY, ""))
        except EOFError:
            return
        except Exception as error:
            self._say(Raised(CallFailure.INTERNAL, describe(error)))

    def _next_reply(self) -> Message:
        """Serve the grader's requests until a reply to this worker's own request arrives."""
        while True:
            message, pristine = self._channel.receive()
            if self._channel.reader.new_check:
                self._host.start_check()
                if self._random_states:
                    # What one check draws must not depend on which checks ran before it.
                    operations.set_random_states(self._random_states)
                    operations.seed_new_generators()
            if protocol.is_reply(pristine):
                return pristine
            try:
                record = self._host.decode(message)
            except BadMessage as error:  # An argument cannot be rebuilt here. Later ones still can.
                self._say(Raised(CallFailure.INTERNAL, describe(error)))
                continue
            match record:
                case Request() as request:
                    self._send(frames.to_bytes(self._host.answer(request, pristine)))
                case Load() as settings:
                    with self._running_top_level():
                        self._load(settings)
                    is_reset = not (settings.stepwise or isinstance(settings, LoadFolder))
                    self._random_states = operations.random_states() if is_reset else {}
                case Advance(line):
                    with self._running_top_level():
                        self._host.loader.advance(self._host.loader.settings.name, line)

    def _load(self, settings: Load) -> None:
        sys.argv[:] = [f"{settings.name}.py"]
        if settings.is_secret:
            # Silence warnings, since they would quote lines of the secret source.
            warnings.showwarning = lambda *args, **kwargs: None
        self._host.unload()
        operations.seed_generators()
        loader = self._host.loader = Loader(settings, self._say)
        if isinstance(settings, LoadFolder):
            sys.path.remove(self._files)
            if settings.driver:
                driver = pkgutil.resolve_name(settings.driver)(settings, self._converse)
            else:
                driver = project.Project(settings, loader)
            self._host.namespace = {"__getattr__": partial(getattr, driver)}
            return
        sys.meta_path.append(loader.importer)
        if settings.stepwise:
            loader.use_real_builtins()
            self._host.cells.take_snapshot()
        module = loader.load(settings.name)
        self._host.namespace = vars(module)
        if settings.stepwise:
            sys.modules["__main__"] = module

    @contextlib.contextmanager
    def _running_top_level(self) -> Iterator[None]:
        host = self._host

        def show(*args: object, **kwargs: object) -> None:
            """Replaces `pyplot.show`: saves and closes the figures, so the next plot is new."""
            host.figures_while_loading += operations.open_figures()
            operations.close_figures()

        host.loader.announce = self._say
        pyplot = vars(sys.modules.get("matplotlib.pyplot", show))
        original, pyplot["show"] = pyplot.get("show"), show
        yield
        show()
        pyplot["show"] = original
        host.loader.announce = lambda running: None
        host.printed_while_loading += host.output.take()
        host.errors.take()
        self._say(host.loader.loaded)
        # The grader accumulates definitions, so do not resend them at every checkpoint.
        host.loader.loaded.definitions.clear()

    def _send(self, data: bytes) -> None:
        if os.getpid() != self._pid:
            os._exit(0)  # A process that the code forked has returned from the call.
        self._channel.send(data)

    def _ask(self, question: Message) -> Message:
        with self._asking:
            self._send(frames.to_bytes(question))
            return self._next_reply()

    def _converse(self, message: Message, answer: Callable[[Message], Message]) -> Message:
        """Like `_ask`, for the judge, whose messages the grader passes on to another worker."""
        with self._asking:
            while True:
                self._send(frames.to_bytes(message))
                if not protocol.is_request(heard := self._channel.receive()[1]):
                    return heard
                message = answer(heard)

    def _say(self, record: protocol.Record) -> None:
        self._send(frames.to_bytes(protocol.encode(record)))


def serve_standard_streams(packages: Sequence[str]) -> None:
    """The entry point of a spawned worker, on platforms where workers are not forked."""
    channel = Channel(os.dup(0), os.dup(1))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    warm_up(packages, ())
    channel.send(frames.to_bytes(protocol.encode(Ready())))
    try:
        Worker().serve(channel)
    finally:
        os._exit(0)
