"""Points for reaching an accuracy, or any other fraction."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks.failure import Failure
from grader.checks.proxies.attempt import current
from grader.checks.reading import as_array, sentence_case
from grader.results.model import Measurement

Tiers = float | Mapping[float, float]
"""One threshold, or the fraction of the points that each threshold earns."""


def assert_at_least(value: float, tiers: Tiers, *, name: str, leaderboard: bool = False) -> None:
    """The student sees `value` beside the thresholds, also in a hidden check."""
    __tracebackhide__ = True
    credits = dict(tiers) if isinstance(tiers, Mapping) else {tiers: 1.0}
    value = float(value)
    if np.isfinite(value):
        thresholds, shares = zip(*sorted(credits.items()), strict=True)
        measured = Measurement(name, round(value, 4), "fraction", thresholds, leaderboard, shares)
        current().log.measurements.append(measured)
    reached = {needed: credit for needed, credit in credits.items() if value >= needed - 1e-12}
    if (credit := max(reached.values(), default=0.0)) < 1:
        goal = min(credits.keys() - reached.keys())
        needs = f"{goal:.1%}"
        reached_text = f"{value:.1%}" if f"{value:.1%}" != needs else f"{value:.3%}"
        more = "the next tier" if credit else "points" if len(credits) > 1 else "this check"
        message = f"{sentence_case(name)} is {reached_text}. You need {needs} for {more}."
        raise Failure(message, credit=credit)


def assert_accuracy(
    predicted: Any,
    labels: ArrayLike,
    tiers: Tiers,
    *,
    name: str = "accuracy",
    implausible: float | None = None,
    leaderboard: bool = False,
) -> None:
    """Above `implausible`, staff are asked to look; the points stand until they decide."""
    __tracebackhide__ = True
    truth = np.array(np.asarray(labels).tolist())  # pandas holds strings as objects.
    kind = str if truth.dtype.kind == "U" else int
    accuracy = float(np.mean(as_array(predicted, truth.shape, dtype=kind) == truth))
    attempt = current()
    if implausible is not None and accuracy > implausible and not attempt.log.stand_in_data:
        attempt.log.flags.append(
            f"{sentence_case(name)} of {accuracy:.1%} is implausible (over {implausible:.0%}): "
            "look for memorised labels."
        )
    assert_at_least(accuracy, tiers, name=name, leaderboard=leaderboard)
