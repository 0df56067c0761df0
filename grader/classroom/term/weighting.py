"""Which scores to drop, and where to spend slip days, for a student's highest total."""

import functools
from collections.abc import Sequence
from typing import NamedTuple


class WeightedScore(NamedTuple):
    weight: float
    percent: float
    """Before the late penalty."""
    days_late: int = 0
    percent_off_per_day: float = 0
    added: tuple[float, ...] = ()
    """What staff added or took away after the penalty, in per cent and in order."""

    def percent_off(self, slip_days: int) -> float:
        return min(100, (self.days_late - slip_days) * self.percent_off_per_day)

    def percent_with(self, slip_days: int) -> float:
        percent = self.percent * (100 - self.percent_off(slip_days)) / 100
        for change in self.added:
            percent = max(0, percent + change)
        return percent


class WeightedCategory(NamedTuple):
    weight: float
    works: Sequence[WeightedScore]
    drops: int


DropsAndDays = tuple[int | None, ...]
"""For each piece of work: the slip days spent on it, or None if it is dropped."""


def total_with(works: Sequence[WeightedScore], choice: DropsAndDays) -> float:
    kept = [(work, days) for work, days in zip(works, choice, strict=True) if days is not None]
    weighted = sum(work.weight * work.percent_with(days) for work, days in kept)
    return weighted / sum(work.weight for work, _ in kept)


def best_choices(categories: Sequence[WeightedCategory], slip_days: int) -> list[DropsAndDays]:
    """Each category's choice for the best total. They share the slip days, but not their drops."""

    @functools.cache
    def within(position: int, days: int) -> tuple[float, DropsAndDays]:
        weight, works, drops = categories[position]
        choice = best_choice(works, drops, days)
        return weight * total_with(works, choice), choice

    @functools.cache
    def onwards(position: int, days: int) -> tuple[float, list[DropsAndDays]]:
        if position == len(categories):
            return 0, []
        most = min(days, sum(work.days_late for work in categories[position].works))
        is_last = position == len(categories) - 1
        options = []
        for given in [most] if is_last else range(most + 1):
            own, choice = within(position, given)
            rest, choices = onwards(position + 1, days - given)
            options.append((own + rest, [choice, *choices]))
        return max(options, key=lambda option: (round(option[0], 9), -_days_in(option[1])))

    return onwards(0, slip_days)[1]


def _days_in(choices: Sequence[DropsAndDays]) -> int:
    return sum(days or 0 for choice in choices for days in choice)


def best_choice(works: Sequence[WeightedScore], drops: int, slip_days: int) -> DropsAndDays:
    """The drops and slip days for the best total. Weights must be positive; one score is kept.

    The total is a ratio, so this is Dinkelbach's method: find the choice that most exceeds the best
    total so far, until none does. Each round is a small knapsack over drops and days.
    """
    drops, total = min(drops, len(works) - 1), 0.0
    choice = _most_above(total, works, drops, slip_days)
    while abs((reached := total_with(works, choice)) - total) > 1e-7:
        total = reached
        choice = _most_above(total, works, drops, slip_days) if drops else choice
    return choice


def _most_above(
    total: float, works: Sequence[WeightedScore], drops: int, slip_days: int
) -> DropsAndDays:
    # By the drops and the days used so far: the weighted excess over `total`, and the choice.
    best: dict[tuple[int, int], tuple[float, DropsAndDays]] = {(0, 0): (0.0, ())}
    for work in works:
        options: list[tuple[int | None, float]] = [
            (days, work.weight * (work.percent_with(days) - total))
            for days in range(min(work.days_late, slip_days) + 1)
        ]
        options.append((None, 0.0))
        following: dict[tuple[int, int], tuple[float, DropsAndDays]] = {}
        for (dropped, spent), (excess, choice) in best.items():
            for days, gain in options:
                used = (dropped + (days is None), spent + (days or 0))
                is_allowed = used[0] <= drops and used[1] <= slip_days
                if is_allowed and (used not in following or excess + gain > following[used][0]):
                    following[used] = (excess + gain, (*choice, days))
        best = following
    # Of equally good choices, the one that leaves the student most days.
    ends = [used for used in best if used[0] == drops]
    return best[max(ends, key=lambda used: (round(best[used][0], 9), -used[1]))][1]
