"""A pytest session that collects the checks once and then runs any of them, any number of times."""

import contextlib
import io
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest._io import TerminalWriter
from _pytest.config import _prepareconfig
from _pytest.skipping import evaluate_skip_marks
from pytest_jsonreport import plugin as json_report

from grader.checks import plugin
from grader.checks.attempt import Attempt, current, running
from grader.checks.plugin import Check
from grader.checks.verdict import Verdict, conclude
from grader.course import Exercise
from grader.errors import GraderError
from grader.results.model import Status
from grader.sandbox.host import Output

# Each plugin costs time on every check of every student.
_UNUSED_PLUGINS = """
    cacheprovider capture debugging doctest faulthandler junitxml legacypath logging pastebin
    setuponly setupplan skipping stepwise subtests terminalprogress threadexception tmpdir unittest
    unraisableexception warnings
"""


class _Outcomes:
    """A pytest plugin. It puts each verdict in the JSON report, as plain strings and floats."""

    def __init__(self) -> None:
        self.collection_errors: list[str] = []

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            error = call.excinfo.value.__cause__ or call.excinfo.value
            self.collection_errors.append(f"{node.path}: {type(error).__name__}: {error}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        # pytest's own report formats a traceback, which takes longer than grading a student.
        if call.excinfo is None:
            return pytest.TestReport(item.nodeid, item.location, {}, "passed", None, "call")
        current().error = call.excinfo.value
        return pytest.TestReport(item.nodeid, item.location, {}, "failed", "see metadata", "call")

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_runtest_metadata(self) -> dict[str, Any]:
        return conclude(current())._asdict()


class Suite:
    def __init__(self, root: Path, exercises: Sequence[Exercise], *, hidden: bool) -> None:
        files = {exercise.public_checks: (exercise.name, False) for exercise in exercises}
        if hidden:
            files |= {exercise.hidden_checks: (exercise.name, True) for exercise in exercises}
        files = {path: owner for path, owner in files.items() if path.is_file()}
        self._report, self._outcomes = json_report.JSONReport(), _Outcomes()
        self._sink = Output()
        self.checks: dict[str, list[Check]] = {exercise.name: [] for exercise in exercises}
        """For each exercise: its public checks, then its hidden ones."""
        _make_importable(root)
        with contextlib.redirect_stdout(self._sink):
            self._session = self._start(root)
            items = self._session.perform_collect([str(path) for path in files]) if files else []
        for problem in self._outcomes.collection_errors:
            raise GraderError(f"Checks could not be loaded from {problem}. Fix that file.")
        self._skips = {item: evaluate_skip_marks(item) for item in items}
        cases: Counter[str] = Counter()
        for item in items:
            name, is_hidden = files[item.path]
            function = item.nodeid.partition("[")[0]
            cases[function] += 1
            self.checks[name].append(plugin.describe(item, hidden=is_hidden, case=cases[function]))
        for exercise in exercises:
            self.checks[exercise.name].sort(key=lambda check: check.hidden)
            if not self.checks[exercise.name]:
                raise GraderError(f"{exercise.name} has no checks. Add {exercise.public_checks}.")

    def _start(self, root: Path) -> pytest.Session:
        arguments = [
            *("-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}", "--noconftest"),
            *("--import-mode=importlib", "--disable-plugin-autoload", "--color=no"),
            *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split()),
            *("--json-report-file=none", "--json-report-omit"),
            *("collectors", "log", "traceback", "streams", "warnings", "keywords"),
        ]
        with _without_variables("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            config = _prepareconfig(arguments, [plugin, json_report, self._report, self._outcomes])
        config._do_configure()
        for mark in ("skip", "skipif"):
            config.addinivalue_line("markers", mark)
        # The terminal plugin must be loaded for the JSON report, but need not be told of each step.
        config.pluginmanager.unregister(name="terminalreporter")
        config.pluginmanager.register(_Silent(), "terminalreporter")
        session = pytest.Session.from_config(config)
        config.hook.pytest_sessionstart(session=session)
        return session

    def run(self, check: Check, attempt: Attempt) -> Verdict:
        item: Any = check.item
        hook, fixtures = self._session.config.hook, self._session._setupstate

        def set_up_call_and_tear_down() -> None:
            # Fixtures of wider scope stay set up for as long as the next check shares them.
            fixtures.teardown_exact(item)
            item._initrequest()
            if skip := self._skips[item]:
                pytest.skip(skip.reason)
            try:
                fixtures.setup(item)
                item.runtest()
            finally:
                fixtures.teardown_exact(item.parent)

        running.append(attempt)
        item._json_report_extra = {}
        try:
            # One report for the three phases: each costs as much as a small check does.
            with contextlib.redirect_stdout(self._sink):
                call = pytest.CallInfo.from_call(
                    set_up_call_and_tear_down, "call", KeyboardInterrupt
                )
            report = hook.pytest_runtest_makereport(item=item, call=call)
            hook.pytest_runtest_logreport(report=report)
        finally:
            running.pop()
        reported = self._report._json_tests.pop(item.nodeid)
        verdict = Verdict(**reported["metadata"])
        if verdict.status is Status.PASSED and reported["outcome"] != "passed":
            return Verdict(Status.NOT_GRADED, f"pytest reports {reported['outcome']}.")
        return verdict

    def close(self) -> None:
        self._session._setupstate.teardown_exact(None)
        self._session.config._ensure_unconfigure()


class _Silent:
    """What pytest's assertion messages need of a terminal."""

    _tw = TerminalWriter(io.StringIO())


@contextlib.contextmanager
def _without_variables(*names: str) -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _make_importable(root: Path) -> None:
    """Let checks share code, as in `from exercises.NAME.support import ...`."""
    for package in ("exercises", "solutions"):
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
        sys.modules[package] = module = ModuleType(package)
        module.__path__ = [str(root / package)]
