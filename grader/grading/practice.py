"""A hidden failure on a throwaway input, which the student may see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from grader.grading.check_run import CheckRun
from grader.proxies.target import target_of
from grader.results.model import Status
from grader.runner.check import Check
from grader.values import mirror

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
    graded: CheckRun, run: Callable[[Check], CheckRun], is_sound: Callable[[Check], bool]
) -> CheckRun | None:
    """`run` must use a worker that has seen no hidden input."""
    for check in _smallest_first(graded.check):
        example = run(check)
        is_alike = example.verdict.status is graded.verdict.status
        if is_alike and is_sound(check):
            inputs = _inputs(example)
            return example if inputs and inputs.isdisjoint(_inputs(graded)) else None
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
