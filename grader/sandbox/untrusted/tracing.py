"""Follows the student's code line by line, in a worker whose verdicts are not used."""

import contextlib
import functools
import itertools
import os
import sys
import tempfile
import warnings
from collections.abc import Mapping
from types import FrameType, FunctionType, ModuleType
from typing import Any

import msgspec

from grader.sandbox.suites import programs
from grader.sandbox.traces import Moment, Step, Stop, Trace, described

_MOST_STEPS, _MOST_LINES, _MOST_CALLS, _MOST_VARIABLES = 400, 20_000, 30, 30
_HELPERS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>", "<lambda>")


class _Echo:
    def __init__(self, stream: Any, trace: Trace) -> None:
        self._stream, self._trace = stream, trace

    def write(self, text: str) -> int:
        self._trace.printed = (self._trace.printed + text)[:2000]
        return int(self._stream.write(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class Tracer:
    def __init__(self, filenames: Mapping[str, str]) -> None:
        self._filenames, self._traces = filenames, list[Trace]()
        self._module_of = functools.cache(
            lambda name: filenames.get(name) or filenames.get(os.path.normpath(name))
        )
        self._top: FrameType | None = None
        self._should_stop = False
        # A whole program runs in a forked process, which leaves its traces here.
        self._shared = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        programs.before_exit.append(lambda: self._shared.write(msgspec.json.encode(self._traces)))

    def take(self, should_stop: bool) -> object:
        """The last traces since this was last called. From now on, calls are followed."""
        self._end()
        traces, self._traces, self._should_stop = self._traces, [], should_stop
        sys.settrace(self._on_call)
        self._shared.seek(0)
        forked = self._shared.read()
        self._shared.seek(0)
        self._shared.truncate()
        return forked or msgspec.json.encode(traces)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        # This runs for each call that pytest makes too, so it must be quick.
        module = self._module_of(frame.f_code.co_filename)
        return module and self._follow(frame, module)

    def _follow(self, frame: FrameType, module: str) -> Any:
        code = frame.f_code
        if self._top is None:
            self._begin(frame, module)
        elif code.co_name not in _HELPERS and len(self._trace.calls) < _MOST_CALLS:
            self._trace.calls.append((code.co_name, _described(frame.f_locals)))
        trace, number = self._trace, next(self._numbers)
        if self._should_stop and number > _MOST_STEPS:
            raise Stop
        known, last = _variables(frame) if trace.is_complete else {}, list[Step]()

        def on_event(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "exception":
                self._note_exception(frame, module, argument[1])
                return on_event
            if trace.is_complete and code.co_name not in _HELPERS:
                now = _variables(frame)
                for step in last:
                    step.changed = {name: now[name] for name in now if known.get(name) != now[name]}
                known.update(now)
                last[:] = [Step(module, frame.f_lineno, number, {})] * (event == "line")
                trace.steps += last
                trace.is_complete = len(trace.steps) < _MOST_STEPS
            if event == "return" and frame is self._top:
                trace.returned, trace.last_line = described(argument), frame.f_lineno
                self._end()
            elif next(self._lines) > _MOST_LINES:
                frame.f_trace_lines = False
                if self._should_stop:
                    raise Stop
            return on_event

        return on_event

    def _begin(self, frame: FrameType, module: str) -> None:
        code, self._top = frame.f_code, frame
        is_script = code.co_name == "<module>"
        given = () if is_script else frame.f_locals.items()
        arguments = {name: described(value) for name, value in given}
        self._trace = trace = Trace(code.co_qualname, module, code.co_firstlineno, arguments)
        trace.defaults = _with_defaults(frame)
        self._traces = [*self._traces[-_MOST_CALLS:], trace]
        self._numbers, self._lines, self._error = itertools.count(), itertools.count(), None
        self._watching = contextlib.ExitStack()
        self._watching.enter_context(contextlib.redirect_stdout(_Echo(sys.stdout, trace)))
        self._warned = self._watching.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("default")

    def _end(self) -> None:
        if self._top:
            self._top = None
            self._watching.close()
            self._trace.warnings = [
                (module, one.lineno, f"{one.category.__name__}: {one.message}"[:300])
                for one in self._warned[:5]
                if (module := self._filenames.get(one.filename))
            ]

    def _note_exception(self, frame: FrameType, module: str, error: Any) -> None:
        if error is not self._error:
            self._error = error
            positions = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
            line, last, start, end = next(positions)
            span = None if last is None or start is None or end is None else (start, last, end)
            kind = type(error).__name__
            self._trace.raised = Moment(module, line or 0, span, _variables(frame), kind)


def _with_defaults(frame: FrameType) -> list[str]:
    found: Any = frame.f_globals
    with contextlib.suppress(KeyError, TypeError):
        for name in frame.f_code.co_qualname.split("."):
            found = (vars(found) if isinstance(found, type) else found)[name]
    if type(found) is not FunctionType or found.__code__ is not frame.f_code:
        return []
    names = reversed(frame.f_code.co_varnames[: frame.f_code.co_argcount])
    defaults = dict(zip(names, reversed(found.__defaults__ or ()), strict=False))
    return [name for name, value in defaults.items() if frame.f_locals.get(name) is value]


def _variables(frame: FrameType) -> dict[str, str]:
    """Its own, and the globals and attributes of `self` that its code names."""
    own, names = frame.f_locals, frame.f_code.co_names
    outside = {name: frame.f_globals[name] for name in names if name in frame.f_globals}
    attributes = {}
    with contextlib.suppress(Exception):
        attributes = object.__getattribute__(own["self"], "__dict__")
    held = {name: attributes[name] for name in names if name in attributes}
    return _described(outside | dict(own)) | {f"self.{n}": v for n, v in _described(held).items()}


def _described(variables: Mapping[str, Any]) -> dict[str, str]:
    data = (
        (name, value)
        for name, value in list(variables.items())
        if name.isidentifier() and not name.startswith("__")
        if not issubclass(type(value), FunctionType | ModuleType | type)
    )
    return {name: described(value) for name, value in itertools.islice(data, _MOST_VARIABLES)}
