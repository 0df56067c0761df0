"""Rules for a wrong result: how it differs from the right one, and on which inputs."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from grader.grading.explaining.cases import UNKNOWN, Case, Hint, joined, kind_of, quoted

_LISTS = (list, tuple)


def _collections(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((name, one) for name, one in values.items() if type(one) in (*_LISTS, str, dict, set))


def _leaves(value: Any) -> Iterator[Any]:
    if type(value) in (*_LISTS, dict):
        for item in value.items() if type(value) is dict else value:
            yield from _leaves(item)
    else:
        yield value


def _features(values: dict[str, Any]) -> Iterator[str]:
    """What is special about an input, as the end of "when…"."""
    for name, one in _collections(values):
        if not one:
            yield f"`{name}` is empty"
        if len(one) == 1:
            yield f"`{name}` has only one item"
        if type(one) in _LISTS and len(set(map(repr, one))) < len(one):
            yield f"`{name}` has an item twice"
    for name, one in values.items():
        if type(one) in (int, float) and one <= 0:
            yield f"`{name}` is {'negative' if one else '0'}"
    for (name, one), (whole, items) in permutations(values.items(), 2):
        if type(one) in (int, float, str) and type(items) in (*_LISTS, dict) and items:
            times = [*_leaves(items)].count(one)
            yield (
                f"`{name}` occurs {('nowhere', 'once', 'more than once')[min(times, 2)]} in "
                f"`{whole}`"
            )
        if type(one) in (int, float) and type(items) in _LISTS and items:
            if one in items:
                yield f"`{name}` equals an item of `{whole}`"
            elif all(type(item) in (int, float) for item in items) and not min(items) < one < max(
                items
            ):
                yield (
                    f"`{name}` is {'above' if one > max(items) else 'below'} every item of "
                    f"`{whole}`"
                )


def special_input(case: Case) -> Hint | None:
    """The task fails on just those inputs that share something."""
    inputs = [[one.arguments for one in side] for side in (case.failing, case.passing)]
    if len(case.passing) < 2 or any(UNKNOWN in one.values() for side in inputs for one in side):
        return None
    passed = {feature for one in inputs[1] for feature in _features(one)}
    for feature in _features(case.arguments):
        alike = sum(feature in _features(one) for one in inputs[0])
        # Among few tests, the failures share something by chance. Being empty is seldom that.
        is_telling = "is empty" in feature or (alike > 1 and alike + len(case.passing) >= 8)
        if feature not in passed and alike == len(case.failing) and is_telling:
            return Hint(
                f"In these tests, your function is right except when {feature}. "
                f"{_gives(case)}Follow your code for that case."
            )
    return None


def wrong_type(case: Case) -> Hint | None:
    yours, right = case.yours, case.right
    kinds = kind_of(yours), kind_of(right)
    if (
        case.call
        and case.expected
        and case.call.returned in ("<builtin_function_or_method>", "<function>", "<method>")
    ):
        said = "returns a function, and not its result. A call needs round brackets."
        return Hint(f"{case.subject} {said}", f"Your function {said}")
    if case.call and re.fullmatch(r"<\w+>", case.call.returned) and kinds[1]:
        kinds = f"a `{case.call.returned.strip('<>')}` object", kinds[1]
    if (
        not (case.is_exact and all(kinds))
        or kinds[0] == kinds[1]
        or {type(yours), type(right)} <= {int, float}
    ):
        return None
    is_alike = str(yours) == str(right) or (
        type(yours) in _LISTS and type(right) in _LISTS and [*yours] == [*right]
    )
    ending = ". For this input, only the type is wrong."
    said = f"{case.subject} returns {kinds[0]}, {_shown(case)}, but the test expects {kinds[1]}"
    return Hint(
        said + (ending if is_alike else f", {quoted(case.expected)}." * (right is not None) or "."),
        "Your function returns another type of value than the task asks for.",
    )


def generator(case: Case) -> Hint | None:
    """No line of one runs when it is made, so there may be no call to speak of."""
    if case.sides.count("<generator>") != 1:
        return None
    said = (
        "The test gets a generator, which equals no list. `yield` makes one, and so does a "
        "comprehension in round brackets."
    )
    return Hint(said, said)


def unchanged(case: Case) -> Hint | None:
    """On every failing input, since one alone could be chance."""

    def same_as(one: Case) -> set[str]:
        return {name for name, value in _collections(one.arguments) if value and value == one.yours}

    if len(case.failing) > 1 and (names := set.intersection(*map(same_as, case.failing))):
        name = min(names)
        return Hint(
            f"In each failing test, your function returns just what it was given as `{name}`."
        )
    return None


def always_the_same(case: Case) -> Hint | None:
    cases = [*case.failing, *case.passing]
    returned = {one.call.returned if one.call else "" for one in cases}
    is_varied = case.passing or len({one.expected for one in cases}) > 1
    if (
        case.yours is not UNKNOWN
        and len(returned) == 1
        and len(cases) > 2
        and is_varied
        and all(one.expected for one in case.failing)
    ):
        assert case.call
        where = case.where(case.call.module, case.call.last_line)
        return Hint(
            f"`{case.call.name}` returns {_shown(case)} in every one of these tests. "
            f"For {case.subject} it is returned on {where}, and should be {quoted(case.expected)}."
        )
    return None


def other_items(case: Case) -> Hint | None:
    yours, right = case.yours, case.right
    if type(yours) is not type(right) or type(right) not in (*_LISTS, set):
        return None
    # Equal numbers may be written in two ways, and close ones may count as equal.
    if yours == right or re.search(r"\d[.e]", f"{yours}{right}"):
        return None
    mine, theirs = (Counter(map(repr, one)) for one in (yours, right))
    extra, missing = mine - theirs, theirs - mine
    if not (extra or missing):
        order = (
            "in reverse order" if len(right) > 2 and yours == right[::-1] else "in another order"
        )
        return Hint(
            (
                f"{case.subject} returns the right items, {order}: {_shown(case)}, and not "
                f"{quoted(case.expected)}."
            ),
            "Your function returns the right items in another order.",
        )
    if extra and missing:
        if [*yours] == [right]:
            return Hint(
                f"{case.subject} returns the right answer inside another "
                f"{type(yours).__name__}: {_shown(case)}."
            )
        if not case.is_exact or len(yours) != len(right) or type(yours) is set:
            return None
        at = next(at for at in range(len(right)) if yours[at] != right[at])
        how = (
            f"has {quoted(repr(yours[at]), 40)} at position {at}, where "
            f"{quoted(repr(right[at]), 40)} belongs"
        )
        is_copy = extra.keys() <= theirs.keys()
        more = " Some items are there too often, and others are lost." * is_copy
        return Hint(f"{case.subject} returns {_shown(case)}, which {how}.{more}")
    items = joined(
        [quoted(one, 30) for one in [*(extra or missing)][:3]]
        + ["more"] * (len(extra or missing) > 3)
    )
    if extra:
        how = f"{items} too often" if extra.keys() <= theirs.keys() else f"{items} as well"
        return Hint(
            f"{case.subject} returns {_shown(case)}, which has all the right items, but {how}.",
            "Your result has all the right items, but others too.",
        )
    if not yours:
        return Hint(
            (
                f"{case.subject} returns an empty {type(yours).__name__}, and not "
                f"{quoted(case.expected)}."
            ),
            "Your result lacks items.",
        )
    return Hint(
        f"{case.subject} returns {_shown(case)}, which lacks {items}.", "Your result lacks items."
    )


def off_by_one(case: Case) -> Hint | None:
    gaps = {
        one.yours - one.right if type(one.yours) is type(one.right) is int else 0
        for one in case.failing
    }
    if not (case.call and len(case.failing) > 1 and gaps in ({1}, {-1})):
        return None
    where = case.where(case.call.module, case.call.last_line)
    return Hint(
        f"In each failing test, the result is 1 {'more' if 1 in gaps else 'less'} than it should "
        f"be. {_gives(case)}It is returned on {where}."
    )


def opposite(case: Case) -> Hint | None:
    pairs = {(one.call and one.call.returned, one.expected) for one in case.failing}
    if not case.passing and pairs == {("True", "False"), ("False", "True")}:
        return Hint(
            "In every test, your function returns `True` where it should return `False`, or "
            "the other way round."
        )
    return None


def _shown(case: Case) -> str:
    return quoted(case.call.returned if case.call else "")


def _gives(case: Case) -> str:
    if not case.expected:
        return ""
    return f"{case.subject} returns {_shown(case)}, and should return {quoted(case.expected)}. "
