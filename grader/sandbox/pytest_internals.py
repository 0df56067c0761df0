"""All uses of pytest's private API, which is needed to collect once and run many times."""

import _imp
import ast
import contextlib
import functools
import io
import marshal
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from grader.errors import GraderError


@contextlib.contextmanager
def _supported() -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError) as error:
        raise GraderError(
            f"pytest {pytest.__version__} lacks something that the grader needs ({error}). "
            "Install pytest 9.0, or upgrade numgrade."
        ) from error


with _supported():
    from _pytest._io import TerminalWriter
    from _pytest.assertion import rewrite
    from _pytest.assertion import util as assertions
    from _pytest.capture import DontReadFromInput, EncodedFile
    from _pytest.config import ConftestImportFailure, _prepareconfig
    from _pytest.mark import deselect_by_keyword, deselect_by_mark
    from _pytest.skipping import evaluate_skip_marks


def start_session(arguments: list[str], plugins: Sequence[object]) -> pytest.Session:
    variables = [name for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS") if name in os.environ]
    hidden = {name: os.environ.pop(name) for name in variables}
    try:
        config = _prepareconfig(arguments, list(plugins))
    finally:
        os.environ.update(hidden)
    with _supported():
        configure, _, _ = (
            config._do_configure,
            config._ensure_unconfigure,
            pytest.Function._initrequest,
        )
    configure()
    # Assertion messages and conftest.py files use the terminal reporter. Its hooks only cost time.
    reporter: Any = config.pluginmanager.unregister(name="terminalreporter")
    reporter._tw = TerminalWriter(io.StringIO())
    without_hooks = type("Terminal", (), {"__getattr__": lambda _, name: getattr(reporter, name)})
    config.pluginmanager.register(without_hooks(), "terminalreporter")
    session = pytest.Session.from_config(config)
    config.hook.pytest_sessionstart(session=session)
    with _supported():
        _ = session._setupstate.teardown_exact, session._setupstate.setup
    return session


def on_failed_comparison(observe: Callable[[str, object, object], None]) -> None:
    """Call `observe` on each failed comparison, as pytest does `pytest_assertrepr_compare`."""
    assertions._reprcompare = observe


def skip_reason(item: pytest.Item) -> str | None:
    skip = evaluate_skip_marks(item)
    return skip.reason if skip else None


def fixtures_of(item: pytest.Function) -> dict[str, Any]:
    """The definition of each fixture that the item uses, by name."""
    with _supported():
        return {name: found[-1] for name, found in item._fixtureinfo.name2fixturedefs.items()}


def run(item: pytest.Function) -> None:
    """Set up, call, and tear everything down."""
    __tracebackhide__ = True
    fixtures = item.session._setupstate
    item._initrequest()
    try:
        fixtures.setup(item)
        item.runtest()
    finally:
        tear_down_all(item)


def tear_down_all(item: pytest.Function) -> None:
    try:
        item.session._setupstate.teardown_exact(None)
    finally:
        # After a BaseException pytest leaves a fixture's finalizers, and would refuse to reuse it.
        for definitions in item._fixtureinfo.name2fixturedefs.values():
            for definition in definitions:
                definition._finalizers.clear()


def end_session(session: pytest.Session) -> None:
    session.config._ensure_unconfigure()


def skip_failure_text(item: pytest.Item) -> None:
    """Spare pytest the formatting of a traceback, which takes longer than most tests."""
    vars(item).update(dict.fromkeys(("repr_failure", "_repr_failure_py"), lambda *_, **__: ""))


def deselect(
    session: pytest.Session, items: list[pytest.Item], keyword: str | None, marks: str | None
) -> None:
    """Remove from `items` what `-k` and `-m` would."""
    vars(session.config.option).update(keyword=keyword or "", markexpr=marks or "")
    deselect_by_keyword(items, session.config)
    deselect_by_mark(items, session.config)


def doctest_checker() -> Any:
    """pytest's comparison of a doctest's output. It registers flags of its own, such as NUMBER."""
    with _supported():
        from _pytest.doctest import _get_checker, _get_flag_lookup

    _get_flag_lookup()
    return _get_checker()


def cause_of(error: BaseException) -> BaseException:
    """The exception of a test file or a conftest.py, which pytest wraps in one of its own."""
    is_wrapper = isinstance(error, pytest.Collector.CollectError | ConftestImportFailure)
    return error.__cause__ if is_wrapper and error.__cause__ else error


@functools.lru_cache(256)
def compile_tests(source: bytes) -> bytes:
    """A test file's code as pytest would compile it. Nothing is run."""
    rewrite.rewrite_asserts(tree := ast.parse(source), source)
    return marshal.dumps(compile(tree, "", "exec", dont_inherit=True))


def use_compiled(compiled: Mapping[str, bytes]) -> None:
    """Have pytest take these results of `compile_tests`, by path from the working directory."""
    by_path, usual = (
        {Path.cwd() / name: code for name, code in compiled.items()},
        rewrite._rewrite_test,
    )

    def rewritten(path: Path, config: pytest.Config) -> Any:
        if path not in by_path:
            return usual(path, config)
        vars(_imp)["_fix_co_filename"](code := marshal.loads(by_path[path]), str(path))
        return path.stat(), code

    vars(rewrite)["_rewrite_test"] = rewritten


def forget_conftests(session: pytest.Session) -> None:
    """Have pytest look for conftest.py files again, since they may have been written since."""
    session.config.pluginmanager._dirpath2confmods.clear()


def adapt_streams() -> None:
    """Give `sys.stdout` the `getvalue` that it has under `unittest -b`, and explain `input()`."""

    def getvalue(stream: EncodedFile) -> str:
        stream.seek(0)
        return stream.read()

    def read(*_: object) -> str:
        raise OSError("it asks for input, but the test gives none here")

    setattr(EncodedFile, "getvalue", getvalue)  # noqa: B010
    for name in ("read", "readline"):
        setattr(DontReadFromInput, name, read)
