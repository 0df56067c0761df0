from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from grader.checks import (
    assert_close,
    assert_close_up_to_sign,
    assert_equal,
    assert_gradient,
    assert_same_partition,
    assert_smallest,
    is_close,
)
from grader.checks.failure import Failure
from grader.grading import patterns

tables = arrays(float, array_shapes(max_dims=3, max_side=4), elements=st.floats(-1e6, 1e6))
seeds = st.integers(0, 2**32).map(np.random.default_rng)
junk = st.recursive(
    st.none() | st.text() | st.floats() | st.integers() | st.complex_numbers() | tables,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=2)
    ),
    max_leaves=6,
)


def failure_of(compare, *arguments):
    with pytest.raises(Failure) as raised:
        compare(*arguments)
    return raised.value


@given(tables)
def test_every_form_of_a_right_answer_passes(right):
    for form in (
        right.tolist(),
        tuple(right),
        right.astype(np.float32),
        right.astype(object),
        right + 0j,
    ):
        assert is_close(form, right)


@given(seeds)
def test_order_of_summation_does_not_matter(rng):
    terms = rng.normal(size=(500, 6))
    assert is_close(sum(terms.astype(np.float32)[::-1]), terms.sum(axis=0))


@given(tables, st.data())
def test_one_wrong_entry_fails_and_is_named(right, data):
    at = tuple(data.draw(st.integers(0, side - 1)) for side in right.shape)
    for wrong_value in (np.nan, np.inf, right[at] + 1e-3 * np.abs(right).max() + 1e-3):
        wrong = right.copy()
        wrong[at] = wrong_value
        message = str(failure_of(assert_close, wrong, right))
        assert f"1 of {right.size} entries" in message and str(list(at)) in message


@given(st.text("a\0", max_size=3), st.text("a\0", max_size=3))
def test_text_is_close_only_when_equal(first, second):
    assert is_close(first, second) == (first == second)
    assert is_close(["b", first], ["b", second]) == (first == second)


@given(tables)
def test_shapes_are_never_broadcast(right):
    assert not is_close(right[..., None], right)
    assert not is_close(right.flat[0], np.full(right.shape, right.flat[0]))
    assert not is_close([right.flat[0]], right.flat[0])


@given(junk, st.sampled_from([7.25, [7.25, 1.5], "yes?", (np.ones(2) * 7.25, 3), {"key": 1}]))
def test_junk_fails_cleanly(answer, right):
    assume(not isinstance(answer, float) or abs(answer - 7.25) > 0.01)
    assert not is_close(answer, right)


def test_text_is_not_a_number_and_labels_are_exact():
    assert "`str`" in str(failure_of(assert_close, ["1"], [1]))
    assert_equal([1.0, True], np.array([1, 1], np.uint8))
    assert "yours is 100001, expected 100000" in str(failure_of(assert_equal, [100_001], [100_000]))


@given(seeds)
def test_signs_of_whole_rows_are_free(rng):
    right = rng.uniform(1, 2, (3, 4))
    assert_close_up_to_sign(right * rng.choice([-1, 1], (3, 1)), right)
    failure_of(assert_close_up_to_sign, right * [1, 1, 1, -1], right)


@given(seeds)
def test_names_of_groups_are_free(rng):
    labels = rng.permutation(np.arange(12) % 3)
    assert_same_partition(rng.permutation(3)[labels] + 5, labels)
    assert "but should not" in str(failure_of(assert_same_partition, labels // 2, labels))
    assert "belong together" in str(failure_of(assert_same_partition, np.arange(12), labels))


@given(seeds)
def test_ties_are_free(rng):
    scores = rng.permuted(np.tile([0, 1, 1, 1, 2, 3], (4, 1)), axis=1)
    order = np.argsort(scores + rng.uniform(0, 0.5, scores.shape))
    assert_smallest(order[:, :3], scores, 3)
    for wrong in (order[:, 2::-1], order[:, [0, 1, 1]], order[:, [0, 1, 4]], order[:, :3] - 6):
        failure_of(assert_smallest, wrong, scores, 3)
    assert_smallest([1, 2, 0], [np.inf, 1, 2], 3)
    failure_of(assert_smallest, [2], [np.inf, 1, 2], 1)


def test_gradient_check():
    at = np.array([[1.0, -2.0], [0.5, 3.0]])
    assert_gradient(3 * at**2, lambda w: (w**3).sum(), at)
    assert "[1, 1]" in str(failure_of(assert_gradient, 2 * at**2, lambda w: (w**3).sum(), at))


@pytest.mark.parametrize(
    ("spoil", "name", "words"),
    [
        (np.transpose, "transposed", ""),
        (np.ravel, "wrong_shape", ""),
        (np.negative, "negated", ""),
        (np.square, "squared", ""),
        (np.sqrt, "square_root", ""),
        (np.flipud, "reordered", ""),
        (lambda x: x + 1, "constant_offset", ""),
        (lambda x: x / 2, "constant_factor", "too small by a factor of 2"),
        (lambda x: x * 7, "constant_factor", "too large by a factor of n."),
        (lambda x: x * 7 / 6, "constant_factor", "n/(n − 1)"),
    ],
)
@given(rng=seeds)
def test_general_diagnoses(rng, spoil, name, words):
    right = rng.uniform(2, 5, (3, 4))
    found, hint = patterns.relation(failure_of(assert_close, spoil(right), right), {"X": 7})
    assert found == name and words in hint


@given(seeds)
def test_unrelated_answers_get_no_diagnosis(rng):
    for shape in ((), (2,), (3, 3)):
        failure = Failure("", returned=rng.normal(size=shape), expected=rng.normal(size=shape))
        assert patterns.relation(failure, {"X": 7}) is None
    assert patterns.relation(Failure("", returned=4, expected=2), {}) is None


def passes(compare, *pair):
    try:
        compare(*pair)
    except Failure:
        return False
    return True


near_the_edge = st.builds(
    lambda base, step, kind: kind(base + step),
    st.sampled_from([0, 2**53, 2**63, -(2**63), 2**64, 10**30]),
    st.integers(-2, 2),
    st.sampled_from([int, float]),
)


@given(
    near_the_edge, near_the_edge, st.sampled_from([lambda x: x, lambda x: [x], lambda x: (x, x)])
)
def test_equal_agrees_with_pythons_own(got, wanted, wrap):
    assert passes(assert_equal, wrap(got), wrap(wanted)) == (got == wanted)


moderate = st.complex_numbers(max_magnitude=1e6) | st.floats(-1e6, 1e6)


@given(
    st.lists(
        st.tuples(moderate, st.sampled_from([0, 1e-6, 5e-5, 1e-3, 0.5])), min_size=1, max_size=4
    )
)
def test_close_agrees_with_the_documented_rule(pairs):
    wanted = [value for value, _ in pairs]
    got = [value * (1 + error) for value, error in pairs]
    largest = max(map(abs, wanted))
    for container, scale in ((np.array, largest), (tuple, min(largest, 1))):
        slack = max(1e-5 * scale, 1e-7)
        within = all(abs(a - b) <= slack + 1e-4 * abs(b) for a, b in zip(got, wanted, strict=True))
        assert passes(assert_close, container(got), container(wanted)) == within


def test_a_large_entry_of_a_tuple_or_table_excuses_no_other():
    assert not passes(assert_close, (2e6, 9.0), (2e6, 0.5))
    assert not passes(assert_close, [2e6, 9.0], [2e6, 0.5])
    yours, right = (pd.DataFrame({"large": [2e6], "small": [small]}) for small in (9.0, 0.5))
    assert not passes(assert_close, yours, right)


rationals = st.fractions(max_denominator=50) | st.decimals(-9, 9, places=2)
numbers = rationals | st.integers(-3, 3) | st.sampled_from([0.5, 0.1, 1 / 3])


@given(rationals, numbers, st.sampled_from([lambda x: x, lambda x: [(1, x)], lambda x: {"a": x}]))
def test_fractions_and_decimals_are_equal_where_python_says_so(right, other, wrap):
    for returned in (other, Fraction(right), float(right), Decimal(float(right))):
        for pair in ((returned, right), (right, returned)):
            try:
                assert_equal(*map(wrap, pair))
            except Failure:
                assert returned != right
            else:
                assert returned == right
