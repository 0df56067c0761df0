"""The student's files as a real folder, which Python imports and runs with no help from us.

One such worker runs the ordinary tests beside the student's code. Another one, which holds no
test, answers the judge. Whole programs run in a third.
"""

import ast
import builtins
import importlib
import inspect
import io
import os
import pkgutil
import runpy
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.machinery import SourceFileLoader
from typing import TYPE_CHECKING, Any

import msgspec

from grader.sandbox.failures import CallFailure, OutOfTime
from grader.sandbox.names import DEFINITIONS
from grader.sandbox.protocol import RUN_SCRIPT, LoadFolder
from grader.sandbox.suites import folder, programs
from grader.sandbox.suites.records import Doctest, Place
from grader.sandbox.untrusted import exceptions
from grader.sandbox.untrusted.arguments import with_signature_of
from grader.sandbox.untrusted.imports import Importer
from grader.sandbox.untrusted.loader import Loader
from grader.sandbox.untrusted.output import no_input

if TYPE_CHECKING:
    from grader.sandbox.suites.session import Session

_REPLACE = "__numgrade_replace__"
_STARTS_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}


class Project:
    """Its public methods are what the grader can call."""

    _session: "Session"

    def __init__(self, settings: LoadFolder, loader: Loader) -> None:
        self._settings, self._watcher, self._filenames = settings, loader.watcher, loader.filenames
        self._loader = loader
        folder.enter(settings)
        for path, module in settings.modules.items():
            loader.filenames[os.path.abspath(path)] = loader.filenames[path] = module
        self._patched: dict[tuple[str, str], object] = {}
        self._has_started_program = False
        self._uses_at_import: list[Place] = []
        self._hide_other_packages(loader.importer)
        if settings.forbid or settings.watch_loops or settings.must_call or settings.replaced:
            self._instrument_imports()

    def __getattr__(self, task: str) -> Any:
        """A task, from whichever file defines it. This answers for a student's broken one."""
        if task == RUN_SCRIPT:
            return self.run_script
        for path in self._settings.modules:
            tree = ast.parse(self._settings.files[path])
            if any(isinstance(node, DEFINITIONS) and node.name == task for node in tree.body):
                return getattr(folder.import_file(path), task)
        raise exceptions.Missing("")

    # Whole programs.

    def run_command(self, command: str, given: str) -> object:
        return msgspec.structs.asdict(programs.run_command(command, given))

    def run_script(self, arguments: list[str], given: str, files: dict[str, bytes]) -> object:
        folder.write(files)
        return msgspec.structs.asdict(programs.run_script(arguments, given))

    # The tests, beside the student's code.

    def collect(self, files: list[str], doctests: list[Any], arguments: list[str]) -> None:
        from grader.sandbox.suites import session

        if "_session" not in vars(self):
            sys.addaudithook(self._audit)
            self._session = session.start(files, arguments, self._settings.compiled)
        self._session.collect(files, [Doctest(*each) for each in doctests])
        self._uses_at_import += self._watcher.uses

    def add_tests(self, files: dict[str, bytes], compiled: dict[str, bytes]) -> None:
        self._session.add_tests(files, compiled)

    def collected(self) -> object:
        return msgspec.to_builtins(self._session.collected(), enc_hook=str)

    def selected(self, arguments: list[str]) -> list[str]:
        return self._session.selected(arguments)

    def run_test(self, key: str, following: str | None) -> object:
        self._has_started_program = False
        outcome, error = self._session.run(key, following)
        if isinstance(error, OutOfTime):
            raise error
        if error and outcome.status != "skipped":
            traceback = error.__traceback__
            raised = exceptions.report(error, "", self._filenames, ())
            error.__traceback__ = traceback  # An error at import is reported for each test.
            outcome.places, outcome.operands = raised.places, raised.operands
            is_assertion = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
            if raised.places or not is_assertion:
                outcome.failure, outcome.message = raised.failure, exceptions.describe(error)
            if isinstance(error, SyntaxError) and error.filename in self._filenames:
                outcome.places = [(self._filenames[error.filename], error.lineno or 1, "")]
            if outcome.failure is CallFailure.INTERNAL:
                raise error
        outcome.uses = [*self._uses_at_import, *self._watcher.take()]
        outcome.has_started_program = self._has_started_program
        return msgspec.to_builtins(outcome)

    # What the judge asks for.

    def import_file(self, path: str, name: str, again: bool) -> object:
        if again:
            sys.modules.pop(name, None)
        return folder.import_file(path, name)

    def import_module(self, name: str) -> object:
        return importlib.import_module(name)

    def run_file(self, path: str, name: str) -> dict[str, Any]:
        names = runpy.run_path(path, run_name=name)
        return {key: value for key, value in names.items() if not key.startswith("__")}

    def public_names(self, module: object, wanted: Sequence[str]) -> list[str]:
        """Only those that the tests may use, so that a helper's name does not change the reply."""
        names = getattr(module, "__all__", (name for name in vars(module) if name[0] != "_"))
        return sorted({*names} & {*wanted})

    def popen(self, *args: Any, **kwargs: Any) -> object:
        return subprocess.Popen(*args, **kwargs)

    def run_coroutine(self, coroutine: Any) -> object:
        return self._loader.event_loop.run_until_complete(coroutine)

    def report_logs(self, is_wanted: Callable[..., bool], emit: Callable[..., object]) -> None:
        """Give the judge each record that this process, or the test, lets through."""
        import logging

        is_enabled, call_handlers = logging.Logger.isEnabledFor, logging.Logger.callHandlers

        def either_wants(logger: logging.Logger, level: int) -> bool:
            return is_enabled(logger, level) or is_wanted(logger.name, level)

        def to_both(logger: logging.Logger, record: logging.LogRecord) -> None:
            call_handlers(logger, record)
            emit(logger.name, record.levelno, record.getMessage())

        logging.lastResort = None
        setattr(logging.Logger, "isEnabledFor", either_wants)  # noqa: B010
        setattr(logging.Logger, "callHandlers", to_both)  # noqa: B010

    def report_warnings(self, warn: Callable[..., object]) -> None:
        warnings.simplefilter("always")
        vars(warnings)["showwarning"] = lambda text, kind, *_: warn(
            str(text), exceptions.exception_names(kind, self._filenames.values())
        )

    def follow(
        self,
        patched: Sequence[tuple[tuple[str, str], object]],
        read: Callable[[str, int], str] | None,
        process: tuple[str, Sequence[str], Sequence[str], Sequence[tuple[str, str]]],
    ) -> None:
        """Take on what the test has changed in the judge's own process."""
        patches = dict(patched)
        for key in self._patched.keys() | patches.keys():
            owner = pkgutil.resolve_name(key[0])
            original = self._patched.setdefault(key, inspect.getattr_static(owner, key[1]))
            setattr(owner, key[1], patches.get(key, original))
        sys.stdin = _Input(read) if read else no_input()
        directory, sys.argv[:], paths, variables = process
        os.makedirs(directory, exist_ok=True)
        os.chdir(directory)
        sys.path[:0] = [path for path in paths if path not in sys.path]
        for name in os.environ.keys() - dict(variables):
            del os.environ[name]
        os.environ.update(variables)

    def _audit(self, event: str, arguments: object) -> None:
        if event in _STARTS_PROGRAM:
            self._has_started_program = True

    def _hide_other_packages(self, importer: Importer) -> None:
        """What the worker has only for the tests' sake looks absent to the student's files."""
        plainly, root = builtins.__import__, os.getcwd()

        def import_(name: str, *more: Any, **named: Any) -> Any:
            found = plainly(name, *more, **named)
            # A library's C code imports from the student's frame too, with [] as the `fromlist`.
            if sys._getframe(1).f_code.co_filename in self._filenames and more[2:3] != ([],):
                top = getattr(found, "__name__", "").partition(".")[0]
                file = getattr(found, "__file__", None)
                is_library = file and not os.path.abspath(file).startswith(root)
                if is_library and top not in ("pytest", "_pytest") and not importer.is_allowed(top):
                    raise importer.not_allowed(top)
            return found

        vars(builtins)["__import__"] = import_

    def _instrument_imports(self) -> None:
        """Watch the student's modules for bans, and replace their broken tasks."""
        replaced = {(module, name): rest for module, name, *rest in self._settings.replaced}
        plainly = SourceFileLoader.source_to_code

        def source_to_code(loader: Any, data: Any, path: str, *more: Any, **named: Any) -> Any:
            if not (module := self._filenames.get(os.path.abspath(path))):
                return plainly(loader, data, path, *more, **named)
            body = []
            for statement in ast.parse(data, path).body:
                body.append(self._watcher.instrumented(module, statement))
                if isinstance(statement, DEFINITIONS) and (module, statement.name) in replaced:
                    name = statement.name
                    body += ast.parse(f"{name} = {_REPLACE}({name}, {(module, name)!r})").body
            return compile(ast.Module(body, []), path, "exec", dont_inherit=True)

        vars(builtins).update(self._watcher.builtins)
        vars(builtins)[_REPLACE] = lambda own, key: with_signature_of(own, *replaced[key])
        setattr(SourceFileLoader, "source_to_code", source_to_code)  # noqa: B010


class _Input(io.TextIOBase):
    """Reads from the test's `sys.stdin`, in the judge."""

    def __init__(self, read: Callable[[str, int], str]) -> None:
        self._read = read

    def read(self, size: int | None = -1) -> str:
        return self._read("read", -1 if size is None else size)

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return self._read("readline", size)
