"""A real pytest session in a worker, which runs one test at a time when it is asked to.

Configuring pytest takes longer than a small suite does. So each fork server configures a session
before it forks, and a worker makes its own only if the suite has an early hook.
"""

import contextlib
import functools
import inspect
import linecache
import os
import re
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import pytest

from grader.sandbox import pytest_internals, repeatable_hypothesis
from grader.sandbox.suites import folder, tampering
from grader.sandbox.suites.records import MORE_TESTS, TEMPORARY, Collected, Doctest, Outcome
from grader.sandbox.traces import Stop, described

_UNUSED_PLUGINS = "faulthandler pastebin setuponly setupplan stepwise terminalprogress"
_WARNING_PLUGINS = " threadexception unraisableexception"
"""These fail a test only if the suite's settings make an error of their warnings."""
_MARKS: dict[str, Any] = {"points": Real, "time_limit": Real, "task": str, "forbid": str | None}
"""Ours, each with the type of its first argument."""
_EARLY_HOOK = re.compile(
    rb"\bpytest_(?!configure|addoption|collection_modify|generate_tests|runtest_|terminal_summary"
    rb"|sessionfinish|unconfigure|assertrepr_compare|report_header)"
)
"""Any hook but those that also work in a conftest.py that is found after pytest has started."""
_COMPARING = ("assertEqual", "assertMultiLineEqual", "assertAlmostEqual")
_DECORATED = ("weight", "number", "visibility", "hide_errors")
_SET_UP = ("setUp", "setUpClass", "setup_method", "setup_class")
_PYTEST_ADVICE = re.compile(r"(?:\n *|, )[Uu]se '?-v+'? to [\w ]+")
_APPROX: set[type] = {type(pytest.approx(one)) for one in (1, [1], {1: 1})}
_LONGEST_TEXT = 20_000
_EXAMPLE_PATH = "tests/test_example.py"
_EXAMPLE = """
import unittest, pytest
@pytest.mark.parametrize("n", [1, 2])
def test_function(n):
    with pytest.raises(KeyError):
        {}[n]
    assert abs(n) == 1
class TestCase(unittest.TestCase):
    def test_method(self):
        self.assertEqual(1, 1)
"""
_prepared: list[tuple["Session", list[str]]] = []
"""The fork server's session, and the folders that its settings put on the import path."""


class Finished(NamedTuple):
    outcome: Outcome
    error: BaseException | None


def prepare(arguments: list[str]) -> None:
    before = sys.path[:]
    # An option that a conftest.py defines is unknown here, so that worker will start afresh.
    with contextlib.suppress(Exception):
        session = Session(arguments)
        _prepared.append((session, [path for path in sys.path if path not in before]))
    sys.path[:] = before


@functools.cache
def warm_up() -> None:
    """Run a small suite before any fork, so that workers inherit pytest's imports and caches."""
    with contextlib.chdir(tempfile.mkdtemp(dir=".")):
        folder.write({_EXAMPLE_PATH: _EXAMPLE.encode()})
        paths, finders, environment = sys.path[:], sys.meta_path[:], dict(os.environ)
        session = Session([])
        session.collect([_EXAMPLE_PATH], [])
        for key in [*session._items] * 3:
            session.run(key, None)
        pytest_internals.end_session(session._session)
        sys.path[:], sys.meta_path[:] = paths, finders
        del sys.modules["test_example"]
        os.environ.clear()
        os.environ.update(environment)


def start(
    files: Sequence[str], arguments: Sequence[str], compiled: Mapping[str, bytes]
) -> "Session":
    pytest_internals.use_compiled(compiled)
    conftests = {above / "conftest.py" for file in files for above in Path(file).parents}
    texts = (path.read_bytes() for path in conftests if path.is_file())
    if _prepared and not any(map(_EARLY_HOOK.search, texts)):
        session, sys.path[:0] = _prepared.pop()
        session._forget_folders()
        pytest_internals.forget_conftests(session._session)
        return session
    try:
        return Session([*arguments, *files])
    except Exception as error:
        raise pytest_internals.cause_of(error) from None


class Session:
    """Also the pytest plugin that notes what happens."""

    def __init__(self, arguments: list[str]) -> None:
        self._root = os.getcwd()
        self._items: dict[str, pytest.Item] = {}
        self._folders: dict[Path, pytest.Collector] = {}
        self._doctests: dict[str, Doctest] = {}
        self._problems: dict[str, Finished] = {}
        """What stopped each file or folder from being collected."""
        self._reports: list[tuple[pytest.TestReport, BaseException | None]] = []
        self._compared: tuple[Any, Any] | None = None
        pytest_internals.adapt_streams()
        repeatable_hypothesis.install(Path(self._root, ".hypothesis"))
        if files := sys.modules.get("gradescope_utils.autograder_utils.files"):
            files.check_submitted_files.__defaults__ = (self._root,)
        self._snapshot = tampering.Snapshot()
        unused = _UNUSED_PLUGINS + _WARNING_PLUGINS * (not arguments)
        usual = [
            *("-c", os.devnull, f"--rootdir={self._root}", f"--confcutdir={self._root}"),
            *(f"--basetemp={self._root}/{TEMPORARY}", "-oaddopts=", "-orequired_plugins="),
            *("--color=no", "--tb=no", "--disable-plugin-autoload"),
            *(f"-pno:{name}" for name in unused.split()),
        ]
        self._session = pytest_internals.start_session([*usual, *arguments], [self])
        plugins: Any = self._session.config.pluginmanager
        self._capture = plugins.get_plugin("capturemanager")
        # Its temporary files must not be shared by the workers that are forked from here.
        self._capture.stop_global_capturing()

    def add_tests(self, files: Mapping[str, bytes], compiled: Mapping[str, bytes]) -> None:
        """Write more test files, for another `collect`."""
        with contextlib.chdir(self._root):
            folder.write(files)
            pytest_internals.use_compiled(compiled)
        self._forget_folders()

    def _forget_folders(self) -> None:
        """Have imports see the files that were written since Python last looked."""
        for place in [each for each in sys.path_importer_cache if each.startswith(self._root)]:
            del sys.path_importer_cache[place]

    def collect(self, files: Sequence[str], doctests: Sequence[Doctest]) -> None:
        self._capture.stop_global_capturing()
        self._capture.start_global_capturing()
        self._doctests = {test.key: test for test in doctests}
        cases: Counter[str] = Counter()
        try:
            items = self._session.perform_collect(files) if files else []
        except pytest.UsageError:  # A folder could not be collected, which `_problems` has.
            items = []
        for item in items:
            function, is_case, _ = item.nodeid.partition("[")
            cases[function] += 1
            self._items[f"{function}[{cases[function]}]" if is_case else function] = item

    def collected(self) -> list[Collected]:
        """Raises what stopped a file from being collected."""
        for problem in self._problems.values():
            if problem.error:
                raise problem.error
        return [
            *(_described(key, item) for key, item in self._items.items()),
            *(
                Collected(key, key, f"The examples of {test.name}.", re.findall(r"\w+", test.text))
                for key, test in self._doctests.items()
            ),
        ]

    def selected(self, arguments: Sequence[str]) -> list[str]:
        """The keys of the tests that these arguments of pytest would run."""
        options = {each[:2]: each[3:] for each in arguments if each.startswith("-")}
        starts = tuple(f"{each}{end}" for each in arguments for end in ("::", "["))
        items = [item for item in self._items.values() if f"{item.nodeid}::".startswith(starts)]
        pytest_internals.deselect(self._session, items, options.get("-k"), options.get("-m"))
        return [key for key, item in self._items.items() if item in items]

    def run(self, key: str, following: str | None) -> Finished:
        """`following` is the next test, whose fixtures need not be torn down."""
        if key in self._doctests:
            finished = self._run_doctest(self._doctests[key])
        elif key in self._items:
            item = self._items[key]
            # Torn down as far as its folder, if tests that have yet to be sent come next.
            folder: Any = item.getparent(pytest.Directory) if following == MORE_TESTS else None
            finished = self._run_item(item, self._items.get(following or "", folder))
        else:
            found = (each for at, each in self._problems.items() if key.startswith(at.strip(".")))
            missing = Outcome("failed", "This test does not exist when pytest loads your code.")
            finished = next(found, Finished(missing, None))
        finished.outcome.changed = self._snapshot.changed()
        return finished

    def _run_item(self, item: pytest.Item, following: pytest.Item | None) -> Finished:
        self._reports, self._compared = [], None
        pytest_internals.skip_failure_text(item)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        failures = [each for each in self._reports if each[0].failed]
        skips = [each for each in (self._reports[0], self._reports[-2]) if each[0].skipped]
        report, error = (failures or skips or self._reports)[0]
        if failures:
            outcome = (
                self._failed(error, item) if error else Outcome("failed", str(report.longrepr))
            )
        elif skips and hasattr(report, "wasxfail"):
            outcome = self._failed(error, item) if error else Outcome("failed", report.wasxfail)
            outcome.status = "xfailed"
        else:
            outcome = Outcome("skipped", str(error or "")) if skips else Outcome("passed")
        score = getattr(getattr(item, "function", None), "__score__", None)
        outcome.score = float(score) if isinstance(score, int | float) else None
        if failures:
            last = self._reports[-1][0]
            outcome.output = (last.capstdout + last.capstderr)[:4001]
        return Finished(outcome, error)

    def _run_doctest(self, test: Doctest) -> Finished:
        from grader.sandbox.suites import doctests

        try:
            doctests.run(
                test, folder.import_file(test.path) if test.path else ModuleType("__main__")
            )
        except (Exception, SystemExit, Stop) as error:
            outcome = Outcome("failed", str(error)[:2000], source=vars(error).get("source", ""))
            outcome.texts = error.texts if isinstance(error, doctests.WrongOutput) else None
            return Finished(outcome, error)
        return Finished(Outcome("passed"), None)

    def _failed(self, error: BaseException, node: pytest.Item | pytest.Collector) -> Outcome:
        outcome, written = Outcome("failed", _text_of(error)), set[object]()
        for frame, line in traceback.walk_tb(error.__traceback__):
            code = frame.f_code
            if code.co_filename == str(node.path):
                outcome.source = linecache.getline(code.co_filename, line).strip()[:300]
                written.update(each for each in code.co_consts if type(each) is str)
            elif code.co_name in _COMPARING and frame.f_globals["__name__"] == "unittest.case":
                self._compared = frame.f_locals["first"], frame.f_locals["second"]
        if isinstance(error, AssertionError) and self._compared:
            given = getattr(getattr(node, "callspec", None), "params", {}).values()
            written.update(each for each in given if type(each) is str)
            outcome.texts = _texts(*self._compared, written)
            left, right = (one.expected if type(one) in _APPROX else one for one in self._compared)
            outcome.compared = described(left), described(right)
        return outcome

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._compared = (left, right) if op in ("==", "is") else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        self._reports.append((report, call.excinfo.value if call.excinfo else None))
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_directory(self, path: Path) -> Generator[None, Any, Any]:
        """A second `collect` keeps each folder's node, to which its conftest's fixtures belong."""
        node = yield
        return node and self._folders.setdefault(path, node)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._problems[report.nodeid] = Finished(Outcome("skipped", "the whole file"), None)

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            error = pytest_internals.cause_of(call.excinfo.value)
            self._problems[node.nodeid] = Finished(self._failed(error, node), error)


def _text_of(error: BaseException) -> str:
    notes = getattr(error, "__notes__", ())  # Hypothesis puts its smallest example there.
    try:
        return "\n".join([_PYTEST_ADVICE.sub("", str(error)[:2000]), *map(str, notes)])[:3000]
    except Exception:
        return ""


def _texts(first: object, second: object, written: set[object]) -> tuple[str, str, bool] | None:
    """The side that is written out in the test is the expected one."""
    if type(first) is not str or type(second) is not str:
        return None
    if first in written and second not in written:
        first, second = second, first
    return first[:_LONGEST_TEXT], second[:_LONGEST_TEXT], second in written and first not in written


def _described(key: str, item: Any) -> Collected:
    function: Any = getattr(item, "function", None)
    name = getattr(item, "originalname", item.name)
    words = name.removeprefix("test").replace("_", " ").strip() or name
    title = (function and inspect.getdoc(function)) or words[:1].upper() + words[1:]
    fixtures = pytest_internals.fixtures_of(item).values() if function else ()
    set_up = [getattr(getattr(item, "cls", None), name, None) for name in _SET_UP]
    # A course may have marks of the same names, such as Exercism's `task(taskno=1)`.
    marks = (
        mark
        for mark in item.iter_markers()
        if mark.name in _MARKS and isinstance(next(iter(mark.args), None), _MARKS[mark.name])
    )
    return Collected(
        key,
        item.nodeid,
        " ".join(title.split("\n\n")[0].split())[:300],
        _words_of([function]),
        [(mark.name, list(mark.args), dict(mark.kwargs)) for mark in marks],
        {n: getattr(function, f"__{n}__") for n in _DECORATED if hasattr(function, f"__{n}__")},
        _words_of([*set_up, *(found.func for found in fixtures)]),
    )


def _words_of(functions: Sequence[Any]) -> list[str]:
    codes = (getattr(inspect.unwrap(each), "__code__", None) for each in functions)
    return sorted({word for code in codes if code for word in _words_in(code)})


def _words_in(code: CodeType) -> set[str]:
    words = {name for name in code.co_names if name[0] not in "@_"}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            words |= _words_in(constant)
        elif type(constant) is str and " " not in constant:
            words.update(re.findall(r"\w+", constant))
    return words
