"""The student's worker, as a test's namespace uses it."""

import contextlib
from collections.abc import Iterator
from typing import Any

from grader.proxies.attempt import Call, Interrupted, current
from grader.proxies.remote import Module, apply
from grader.sandbox.failures import CallFailure

_STUDENT = Module(of_student=True)


class Worker:
    def __init__(self) -> None:
        self.lookups_that_failed: dict[str, Call] = {}

    def get(self, name: str) -> Any:
        attempt = current()
        try:
            return getattr(_STUDENT, name)
        except (AttributeError, Interrupted):
            call = attempt.calls[-1] if attempt.calls else None
            if call and call.name == name:
                if call.reply.failure is not CallFailure.MISSING:
                    raise
                # A test may well ask whether a name exists.
                self.lookups_that_failed[name], attempt.interrupted = attempt.calls.pop(), None
            raise KeyError(name) from None

    def set(self, name: str, value: Any) -> None:
        # A test's own objects cannot cross, and the student's code seldom needs them.
        with _unlisted(), contextlib.suppress(TypeError):
            setattr(_STUDENT, name, value)

    def evaluate(self, expression: str, **names: Any) -> Any:
        with _unlisted():
            return apply(_STUDENT, "evaluate", expression, label="your notebook", **names)


@contextlib.contextmanager
def _unlisted() -> Iterator[None]:
    """Keep a request that went well out of the report, which is about the test's own calls."""
    attempt = current()
    made, task = len(attempt.calls), attempt.task
    yield
    del attempt.calls[made:]
    attempt.task = task
