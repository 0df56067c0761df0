"""The judge: a worker that runs a suite's tests again, with none of the student's code in it.

A test that passes beside the student's code may have been forged. Here the same test runs under the
same pytest, but each of the student's modules is a proxy, and every use of it is a request to
another worker, which holds no test. The grader passes those requests on. The judge is confined too,
so a test that finds a way to run the student's text puts only this second opinion at risk.
"""

import builtins
import math
import os
import re
import runpy
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

import msgspec

from grader.checks.proxies import randomness
from grader.checks.proxies.attempt import Attempt, Conventions, running
from grader.checks.proxies.comparing import forgery_in
from grader.checks.proxies.log import Log
from grader.imported import inspecting
from grader.imported.forwarding import Converse, ForwardedProgram, ForwardingSession, SuiteFiles
from grader.imported.students_module import stand_for
from grader.sandbox.protocol import LoadFolder
from grader.sandbox.suites import clocks, folder, session
from grader.sandbox.suites.records import Doctest, Outcome


class CannotFollow(BaseException):
    """The test would run or unpickle something of the student's in this process."""


class Judge:
    """Its public methods are what the grader can call."""

    def __init__(self, settings: LoadFolder, converse: Converse) -> None:
        self._program = ForwardedProgram(converse)
        folder.enter(settings)
        self._settings, self._root = settings, os.getcwd()
        self._answers = set(map(os.path.abspath, settings.modules))
        self._imported: set[str] = set()
        self._cannot_follow = self._has_opened_own_file = self._has_read_answer = False
        self._compiled = b""

    def connect(
        self,
        handed_in: list[str],
        withheld: list[str] | None,
        writable: list[str] | None,
    ) -> None:
        """`withheld` are the tests' files, which the student's worker gets only if told of one.

        If it is None, no files are shared. `writable` are the files that the reference writes.
        """
        self._handed_in = set(map(os.path.abspath, handed_in))
        settings = self._settings
        conventions = Conventions(
            packages={"numpy", *settings.packages},
            may_change_arguments=True,
            exact_types=True,
            objects_persist=True,
            missing_raises=True,
        )
        program: Any = self._program
        self._attempt = Attempt(program, program, conventions, "", str, math.inf)
        running.append(self._attempt)
        randomness.watch_seeding()
        courses = {
            path: data for path, data in settings.files.items() if path not in settings.modules
        }
        self._tests_text = b"\n".join(
            data for path, data in courses.items() if path.endswith(".py")
        )
        words = set(re.findall(r"[^\W\d]\w*", self._tests_text.decode(errors="replace")))
        self._redirect()
        inspecting.install(words, self._is_course_file)
        present = [os.path.join(top, n) for top, _, names in os.walk(".") for n in names]
        self._own_files = set(map(os.path.abspath, present)) - self._answers
        protected = (
            set(map(os.path.normpath, present)) - {*writable} if writable is not None else ()
        )
        self._files = None if withheld is None else SuiteFiles(withheld, protected)
        self._student = ForwardingSession(self._attempt, words, self._files)
        self._attempt.sessions[True] = self._student
        self._student.listen()
        if {"pyplot", "plt"} & words and (pyplot := sys.modules.get("matplotlib.pyplot")):
            # The student's figures are in their worker.
            vars(sys.modules["matplotlib"])["pyplot"] = theirs = ModuleType(pyplot.__name__)
            vars(theirs)["imread"] = pyplot.imread  # It may read the expected picture.
            stand_for(theirs, self._student, self._student.ask("import_module", pyplot.__name__))
            sys.modules[pyplot.__name__] = theirs
        sys.addaudithook(self._audit)

    def collect(self, files: list[str], doctests: list[Any], arguments: list[str]) -> bool:
        """Whether the tests read a file of the student's as they are imported."""
        self._session = session.start(files, arguments, self._settings.compiled)
        self._session.collect(files, [Doctest(*each) for each in doctests])
        self._at_import = self._attempt.log
        return self._has_read_answer

    def run_test(self, key: str, following: str | None, with_reference: object) -> object:
        """`with_reference` is the reference's outcome here, unless this is the reference."""
        known = msgspec.convert(with_reference, Outcome | None)
        log = self._attempt.log = Log(self._program.loaded, math.inf)
        self._cannot_follow = self._has_read_answer = False
        self._student.requests = 0
        outcome, error = self._session.run(key, following)
        if error and not isinstance(error, AssertionError):
            outcome.message = f"{type(error).__name__}: {outcome.message}"
        outcome.cannot_follow = self._cannot_follow or isinstance(error, CannotFollow)
        # An object that is used here may have been made for an earlier test, by a shared fixture.
        made = log.objects_from | log.object_uses | self._at_import.objects_from
        outcome.objects_from = sorted(made)
        outcome.compared_attributes = sorted(log.compared_attributes)
        outcome.written = sorted(self._files.written) if self._files else []
        outcome.has_read_answer, outcome.requests = self._has_read_answer, self._student.requests
        outcome.forgery = forgery_in(log, known.compared_attributes if known else ())
        if known and (uses := log.object_uses.difference(known.objects_from)):
            outcome.status = "failed"
            outcome.message = f"`{min(uses)}` gave an object where the solution gives plain data."
        return msgspec.to_builtins(outcome)

    def _redirect(self) -> None:
        """Send each way of running an answer or a program to the student's worker."""
        exec_module, run_code = SourceFileLoader.exec_module, vars(runpy)["_run_code"]
        real_exec = exec

        def load(loader: SourceFileLoader, module: ModuleType) -> None:
            if (path := os.path.abspath(loader.path)) not in self._answers:
                exec_module(loader, module)
                return self._student.watch(module.__name__, module)
            again = path in self._imported
            self._imported.add(path)
            theirs = self._student.ask("import_file", path, module.__name__, again)
            stand_for(module, self._student, theirs)

        def run(code: CodeType, names: Any, given: Any, name: str, *more: Any) -> Any:
            if (path := os.path.abspath(code.co_filename)) not in self._answers:
                return run_code(code, names, given, name, *more)
            return self._student.ask("run_file", path, name)

        def execute(code: Any, names: Any = None, own: Any = None, **more: Any) -> None:
            if names is None:
                caller = sys._getframe(1)
                names, own = caller.f_globals, caller.f_locals if own is None else own
            if path := self._answer_in(code):
                ran = self._student.ask("run_file", path, dict.get(names, "__name__", "builtins"))
                return (names if own is None else own).update(ran)  # type: ignore[no-any-return]
            if isinstance(code, CodeType) and self._is_course_file(code.co_filename):
                names.update({**inspecting.BUILTINS, **names})
            return real_exec(code, names, own, **more)

        def system(command: str) -> int:
            return subprocess.call(command, shell=True) << 8

        class Popen:
            def __new__(cls, *args: Any, **kwargs: Any) -> Any:
                return self._student.ask("popen", *args, **kwargs)

            __class_getitem__: Callable[..., object] = classmethod(lambda cls, _: cls)  # type: ignore[assignment]

        def stopped_in_tests(clock: Callable[[], float]) -> Callable[[], float]:
            return lambda: (clocks.STOPPED[clock] if self._is_in_test() else clock)()

        vars(time).update({clock.__name__: stopped_in_tests(clock) for clock in clocks.STOPPED})
        vars(builtins)["exec"] = execute
        setattr(SourceFileLoader, "exec_module", load)  # noqa: B010
        vars(runpy)["_run_code"], vars(subprocess)["Popen"], vars(os)["system"] = run, Popen, system

    def _answer_in(self, code: object) -> str | None:
        """The answer whose text this is, as in `exec(open("hello.py").read())`."""
        if isinstance(code, CodeType):
            return path if (path := os.path.abspath(code.co_filename)) in self._answers else None
        words = code.encode().split() if type(code) is str else None
        files = self._settings.files
        same = (path for path in self._settings.modules if words and files[path].split() == words)
        return next((os.path.join(self._root, path) for path in same), None)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        # `os.open` gives no mode. The import system uses it only to see if a file can be read.
        if event == "open" and arguments[1] and isinstance(arguments[0], str | os.PathLike):
            self._has_opened_own_file = os.path.abspath(arguments[0]) in self._own_files
            self._has_read_answer |= os.path.abspath(arguments[0]) in self._handed_in
        elif event == "compile":
            self._compiled = arguments[0] if type(arguments[0]) is bytes else b"\0"
        elif (event == "exec" and not self._may_run(arguments[0])) or (
            event == "pickle.find_class" and self._is_in_test() and not self._has_opened_own_file
        ):
            self._cannot_follow = True
            raise CannotFollow("the test runs text or unpickles data that may be the student's")

    def _may_run(self, code: object) -> bool:
        path = os.path.abspath(name := getattr(code, "co_filename", ""))
        if not name.startswith("<"):
            return path in self._own_files or not path.startswith(self._root + os.sep)
        is_literal = (
            isinstance(code, CodeType)
            and not code.co_names
            and not any(isinstance(part, CodeType) for part in code.co_consts)
        )
        return is_literal or not self._is_in_test() or self._compiled.strip() in self._tests_text

    def _is_in_test(self) -> bool:
        """Whether the course's code caused the event itself, and not through a library."""
        frame: Any = sys._getframe()
        while frame.f_code.co_filename == __file__:
            frame = frame.f_back
        return bool(frame.f_code.co_filename.startswith(self._root + os.sep))

    def _is_course_file(self, name: str) -> bool:
        return name.startswith((self._root + os.sep, "<doctest "))
