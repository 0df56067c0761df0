"""Which mistake `Diagnoser` names. See docs/reference/checks.md, "Known mistakes"."""

import hashlib

import pytest
from grader_process import check_named, grader_process, student_program
from own_course import write_course

from grader.grading.diagnosis import Diagnoser
from grader.results.model import Status

REFERENCE = """
import numpy as np

def _exp(x):
    return np.exp(x)

def soft(x):
    return np.log(1 + _exp(x))

def grow(x):
    return np.cosh(x)

def label(x):
    return int(x > 0)

def pairs(n):
    return n * n
"""
MISTAKES = '''
import ex as reference
import numpy as np
from grader.checks import mistake

@mistake("soft")
def absolute(x):
    """Shows on negative numbers."""
    return reference.soft(np.abs(x))

@mistake("soft")
def mirrored(x):
    """On negative numbers it gives what `absolute` does."""
    return reference.soft(-x)

@mistake("soft")
def clipped(x):
    """Shows on large numbers."""
    return reference.soft(np.minimum(x, 5))

@mistake("soft")
def ramp(x):
    """Shows everywhere."""
    return np.maximum(x, 0)

@mistake("soft", same_as="ramp")
def identity(x):
    return x

@mistake("soft")
def base_ten(x):
    """It is off by a constant factor too."""
    return np.log10(1 + np.exp(x))

@mistake("_exp")
def base_two(x):
    """In a private helper."""
    return 2**x

@mistake("label")
def or_equal(x):
    """Shows at zero."""
    return int(x >= 0)

@mistake("label")
def indexes(x):
    """Raises."""
    return x[0]

@mistake("pairs", slow=True)
def double_loop(n):
    """Too slow."""
    return sum(1 for _ in range(n) for _ in range(n))
'''
CHECKS = """
X = np.array([0.31417, 1.14142, 2.97182])

def compare(student, reference, task, x):
    assert_close(getattr(student, task)(x), getattr(reference, task)(x))

def test_{0}positive(student, reference):
    compare(student, reference, "soft", X)

def test_{0}negative(student, reference):
    compare(student, reference, "soft", -X)
"""
PUBLIC = """
def test_large(student, reference):
    compare(student, reference, "soft", X + 4)

def test_data_set(student, reference, table):
    compare(student, reference, "soft", table)

def test_suspects(student, reference):
    suspect("clipped")
    compare(student, reference, "soft", X)

def test_falls_back(student, reference):
    suspect("clipped", fallback=True)
    compare(student, reference, "soft", X)

def test_matrix(student, reference):
    compare(student, reference, "grow", np.array([X, X + 1]))

def test_part(student, reference):
    assert_close(student.grow(X)[1:], reference.grow(X)[1:], what="the tail")

def test_zero(student):
    assert student.label(0) == 0

def test_above(student):
    assert student.label(2) == 1

def test_below(student):
    assert student.label(-2) == 0

def test_few(student):
    assert student.pairs(3) == 9

@time_limit(10)
def test_timed(student):
    assert student.pairs(10**6) == 10**12
"""
TABLE = b"0.27183 4.14142 6.57722 8.61803"
DATA_SET = {
    "course.toml": f"""
title = "Own"
[datasets.table]
source = "table.txt"
checksum = "sha256:{hashlib.sha256(TABLE).hexdigest()}"
loader = "exercises/loading.py:load"
""",
    "table.txt": TABLE,
    "exercises/loading.py": "import numpy as np\ndef load(path): return np.loadtxt(path)",
}


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    root = write_course(
        tmp_path_factory.mktemp("course"),
        REFERENCE,
        CHECKS.format("") + PUBLIC,
        CHECKS.format("hidden_"),
        files={"solutions/ex/mistakes.py": MISTAKES, **DATA_SET},
    )
    with grader_process(root, __file__) as call:
        yield call


def diagnoses(examiner, code, names, mend_first=()):
    """For each check that fails: the ids and hints that it gets."""
    with student_program(examiner, code) as program:
        checks = {name: check_named(examiner, name) for name in names}
        runs = {
            name: examiner.run(check, program, 0.01 if check.time_limit else 10)
            for name, check in checks.items()
        }
    for run in runs.values():
        run.blocked_by = mend_first
    sources = {"ex": f"{REFERENCE}\n{code}"}
    found = Diagnoser(examiner.key, list(runs.values()), sources).diagnose()
    return {
        name: found.get(run, [])
        for name, run in runs.items()
        if run.verdict.status is not Status.PASSED
    }


def soft(expression):
    return f"right = soft\ndef soft(x): return {expression}"


def label(expression):
    return f"def label(x): return {expression}"


PASSES, UNNAMED = None, []
ABSOLUTE, CLIPPED = soft("right(abs(x))"), soft("right(np.minimum(x, 5))")
UNKNOWN = soft("np.sin(x)")

# Each case has the student's code and, for each check that is run, the mistakes to be named.
KNOWN = {
    "right answers": ("", {"positive": PASSES, "negative": PASSES}),
    "same answers from other code": (CLIPPED, {"positive": PASSES, "large": ["clipped"]}),
    "answers that no mistake gives": (UNKNOWN, {"positive": UNNAMED, "large": UNNAMED}),
    "answers only near a mistake's": (soft("x + np.sin(x) / 100"), {"positive": UNNAMED}),
    "named in every check that it fails": (
        soft("np.maximum(x, 0)"),
        {"positive": ["ramp"], "negative": ["ramp"], "large": ["ramp"]},
    ),
    "another form has the same id": (soft("x"), {"negative": ["ramp"]}),
    "in a private helper": ("def _exp(x): return 2**x", {"positive": ["base_two"]}),
    "known comes before general": (soft("right(x) / np.log(10)"), {"positive": ["base_ten"]}),
    "a passed check speaks against it": (
        soft("np.where(x > 4, right(x), x)"),
        {"positive": UNNAMED, "large": PASSES},
    ),
    "another task's check has no say": (
        label("int(x >= 0)") + "\n" + UNKNOWN,
        {"zero": ["or_equal"], "positive": UNNAMED},
    ),
}
CHANCE = {
    "labels, all explained": (
        label("int(x >= 0)"),
        {"zero": ["or_equal"], "above": PASSES, "below": PASSES},
    ),
    "labels, one unexplained": (
        label("int(x > -5)"),
        {"zero": UNNAMED, "above": PASSES, "below": UNNAMED},
    ),
    "exceptions, all explained": (label("x[0]"), {"zero": ["indexes"], "above": ["indexes"]}),
    "exceptions, one unexplained": (
        label("7 if x > 0 else x[0]"),
        {"zero": UNNAMED, "below": UNNAMED, "above": UNNAMED},
    ),
    "another exception": (label("x / 0"), {"zero": UNNAMED, "above": UNNAMED}),
    "long decimals need not explain everything": (
        soft("np.sin(x) if x.min() < 0 else right(np.minimum(x, 5))"),
        {"negative": UNNAMED, "large": ["clipped"]},
    ),
}
SEVERAL = {
    "two fit equally": (ABSOLUTE, {"negative": UNNAMED}),
    "a passed check tells two apart": (ABSOLUTE, {"positive": PASSES, "negative": ["absolute"]}),
    "a failed check tells two apart": (
        soft("right(-x)"),
        {"negative": ["mirrored"], "positive": ["mirrored"]},
    ),
    "two forms of one are no tie": (soft("x"), {"positive": ["ramp"]}),
    "each explains some checks": (
        soft("right(np.minimum(abs(x), 5))"),
        {"positive": PASSES, "negative": ["absolute"], "large": ["clipped"]},
    ),
    "known and negated": (soft("-right(np.minimum(x, 5))"), {"large": ["clipped", "negated"]}),
    "known and in place": (
        soft("right(np.minimum(x, 5, out=x))"),
        {"large": ["clipped", "changed_argument"]},
    ),
}
EVIDENCE = {
    "public ignores hidden": (ABSOLUTE, {"negative": UNNAMED, "hidden_positive": PASSES}),
    "hidden uses public": (ABSOLUTE, {"positive": PASSES, "hidden_negative": ["absolute"]}),
    "hidden uses hidden": (ABSOLUTE, {"hidden_positive": PASSES, "hidden_negative": ["absolute"]}),
    "data set, shown on a small input": (CLIPPED, {"large": ["clipped"], "data_set": ["clipped"]}),
    "data set, shown on no small input": (CLIPPED, {"positive": PASSES, "data_set": UNNAMED}),
}
SUSPECTED = {
    "the check fails": (UNKNOWN, {"suspects": ["clipped"]}),
    "rounding comes first": (soft("right(x).round(2)"), {"suspects": ["rounded"]}),
    "the check passes": ("", {"suspects": PASSES}),
    "fallback with nothing else": (UNKNOWN, {"falls_back": ["clipped"], "large": UNNAMED}),
    "fallback yields in its own check": (soft("x"), {"falls_back": ["ramp"]}),
    "fallback yields to another check": (
        soft("-right(x) if x.min() > 4 else np.sin(x)"),
        {"falls_back": UNNAMED, "large": ["negated"]},
    ),
}
SLOW = {
    "as many loops": (
        "def pairs(n): return sum(1 for a in range(n) for b in range(n))",
        {"few": PASSES, "timed": ["double_loop"]},
    ),
    "fewer loops": (
        "def pairs(n): return sum(1 for a in range(n * n))",
        {"few": PASSES, "timed": UNNAMED},
    ),
}
GENERAL = {
    name: (f"def grow(x): y = np.cosh(x); {body}", {"matrix": [name]})
    for name, body in {
        "rounded": "return y.round(2)",
        "transposed": "return y.T",
        "wrong_shape": "return y.ravel()",
        "negated": "return -y",
        "squared": "return y**2",
        "square_root": "return y**0.5",
        "constant_factor": "return 3.7 * y",
        "constant_offset": "return y + 1",
        "reordered": "return y[::-1]",
        "returned_none": "print(y)",
        "changed_argument": "x[:] = y; return y",
    }.items()
}
TABLES = {
    "known": KNOWN,
    "chance": CHANCE,
    "several": SEVERAL,
    "evidence": EVIDENCE,
    "suspected": SUSPECTED,
    "slow": SLOW,
    "general": GENERAL,
}
CASES = {f"{kind}: {name}": case for kind, table in TABLES.items() for name, case in table.items()}


@pytest.mark.parametrize(("code", "expected"), CASES.values(), ids=CASES)
def test_named(call, code, expected):
    found = call(diagnoses, code, list(expected))
    named = {check: [name for name, _ in each] for check, each in found.items()}
    assert dict.fromkeys(expected, PASSES) | named == expected


def test_hint_is_the_docstring_in_every_form(call):
    assert call(diagnoses, soft("x"), ["negative"]) == {"negative": [("ramp", "Shows everywhere.")]}


def test_a_relation_in_one_part_is_not_claimed_of_the_whole(call):
    code = "def grow(x): return np.cosh(x) * [1, -1, -1]"
    ((_, hint),) = call(diagnoses, code, ["part"])["part"]
    assert hint.startswith("In the part that was compared, yours is the right one with the opp")


def test_failure_through_an_earlier_task_gets_no_hint(call):
    assert call(diagnoses, CLIPPED, ["large"], ["grow"]) == {"large": UNNAMED}


def tried_on_data_set(examiner, code, small):
    traces = examiner.key.of(check_named(examiner, "data_set")).mistakes
    traces.clear()
    diagnoses(examiner, code, [small, "data_set"])
    return [examiner.key.mistakes[number].id for number in traces]


@pytest.mark.parametrize(
    ("small", "expected"), [("large", ["clipped"]), ("positive", [])], ids=["shown", "not shown"]
)
def test_data_set_tries_only_what_a_small_input_showed(call, small, expected):
    assert call(tried_on_data_set, CLIPPED, small) == expected
