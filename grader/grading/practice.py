"""A hidden failure on a throwaway input, which the student may see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from grader.grading.check_run import CheckRun
from grader.proxies.target import target_of
from grader.results.model import Status
from grader.runner.check import Check
from grader.values import mirror
from grader.values.objects import comparable

_SIZE_CAPS = (3, 6, 1 << 30)
_SEEDS = 3


def needs_example(run: CheckRun, runs: Sequence[CheckRun]) -> bool:
    """Where a public check of the task fails, that is the example."""
    check, shown = run.check, (other for other in runs if not other.check.hidden)
    return (
        check.hidden
        and check.is_cheap
        and "rng" in check.item.fixturenames
        and run.verdict.status in (Status.FAILED, Status.ERROR)
        and not (run.broken_rule or run.mend_first)
        and not any(other.task == run.task and other.loses_points for other in shown)
    )


def find_example(
    graded: CheckRun,
    run: Callable[[Check], CheckRun],
    is_sound: Callable[[Check], bool],
    public: str,
) -> CheckRun | None:
    """`run` must use a worker that has seen no hidden input. `public` is text students have."""
    for check in _smallest_first(graded.check):
        example = run(check)
        is_alike = example.verdict.status is graded.verdict.status
        if is_alike and is_sound(check):
            inputs, shared = _inputs(example), _details(example) & _details(graded)
            is_secret = any(
                not isinstance(detail, str) or detail not in public for detail in shared
            )
            return (
                example if inputs and inputs.isdisjoint(_inputs(graded)) and not is_secret else None
            )
    return None


def _smallest_first(check: Check) -> Iterator[Check]:
    for cap in _SIZE_CAPS:
        for seed in range(_SEEDS):
            yield replace(check, id=f"practice {seed} {cap} {check.id}", hidden=False, size_cap=cap)


def _inputs(run: CheckRun) -> set[bytes]:
    """A digest of each collection that was passed; where none was, of all arguments together."""
    given = [value for call in run.attempt.calls for value in (*call.args, *call.kwargs.values())]
    data = [value for value in given if not target_of(value) and mirror.is_data(value)]
    collections = [value for value in data if hasattr(value, "__len__") and type(value) is not str]
    return set(map(mirror.digest, collections or [data]))


def _details(run: CheckRun) -> set[str | float]:
    """The strings and the numbers in the arguments, but for small round ones."""
    found: set[str | float] = set()
    waiting = [value for call in run.attempt.calls for value in (*call.args, *call.kwargs.values())]
    for value in waiting:
        value = None if target_of(value) else comparable(value)
        if isinstance(value, str):
            found.add(value)
        elif isinstance(value, int | float | np.integer | np.floating):
            number = float(value)
            found.update([] if abs(number) <= 256 and not number * 20 % 1 else [number])
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list | tuple | set):
            waiting += value
        elif hasattr(value, "__array__"):
            waiting += np.asarray(value).ravel()[:10_000].tolist()
    return found
