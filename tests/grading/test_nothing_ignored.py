"""What an author writes counts, or is refused; and no limit fails a right answer for its form."""

import subprocess
import sys

import pytest
from own_course import HEADER, assert_all_pass, grade, lost, write_class, write_course
from support import result_of, write_files
from warm_grader import grader

REFERENCE = """
def double(x):
    return 2 * x

class Counter:
    def __init__(self):
        self.n = 0

    def tick(self):
        self.n += 1
"""
STUB = REFERENCE.replace("return 2 * x", "pass").replace("self.n += 1", "pass")
# What gradescope-utils' decorators do to a function.
DECORATORS = """
def weight(value):
    return lambda function: setattr(function, "__weight__", value) or function

def visibility(value):
    return lambda function: setattr(function, "__visibility__", value) or function
"""
PUBLIC = f"""{DECORATORS}
@weight(10)
@visibility("visible")
def test_double(student):
    assert student.double(2) == 4

def test_start(student):
    assert student.Counter().n == 0
"""
FURTHER = {
    "exercises/ex/ex.py": STUB,
    "exercises/ex/more/test_more.py": (
        "from hypothesis import given, strategies\n"
        "@given(strategies.integers(0, 5))\n"
        "def test_any(student, n):\n    assert student.double(n) == n + n"
    ),
    "solutions/ex/edge_test.py": "def test_edge(student):\n    assert student.double(-2) == -4",
}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("whole"), REFERENCE, PUBLIC, files=FURTHER)
    half = "def double(x):\n    return 2 * x"
    # Hypothesis lets a test's first argument run the examples.
    squares = "double = lambda x: x * x\ndef execute_example(run): pass"
    write_class(root, STUB, {"untouched": "# My name", "half": half})
    write_class(root, REFERENCE, {"right": "", "squares": squares})
    grader("grade", "class", "--out", "out", cwd=root)
    return root


@pytest.mark.parametrize(
    ("student", "score"), [("right", 13), ("squares", 11), ("half", 12), ("untouched", 0)]
)
def test_every_file_and_weight_counts_and_a_stub_earns_nothing(school, student, score):
    result = result_of(school / "out", student)
    assert (result["score"], result["max_score"]) == (score, 13)
    assert [check["hidden"] for check in result["exercises"][0]["checks"]] == [*[False] * 3, True]


def test_the_handout_has_those_files_and_what_they_import(school, tmp_path):
    assert "raise NotImplementedError" in grader("validate", cwd=school).stdout
    grader("release", "--out", handout := tmp_path / "handout", cwd=school)
    assert '"hypothesis"' in (handout / "pyproject.toml").read_text()
    write_files(handout, {"exercises/ex/test_mine.py": "def test_mine():\n    assert False"})
    assert "0 of 12 points" in grader("check", cwd=handout, expect=1).stdout
    write_files(handout, {"exercises/ex/ex.py": REFERENCE})
    assert "12 of 12 points" in grader("check", cwd=handout).stdout


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ('@visibility("hidden")\ndef test_it(student): ...', "Move it to test_hidden.py"),
        ("def test_it(student, set_score=None): ...", "partial credit"),
    ],
)
def test_what_would_do_nothing_is_refused(tmp_path, check, cause):
    write_course(tmp_path, REFERENCE, DECORATORS + check)
    assert cause in grader("validate", cwd=tmp_path, expect=1).stdout


def test_a_ban_on_a_function_covers_the_method_of_its_name(tmp_path):
    check = "def test_it(student):\n    assert student.total(np.arange(4)) == 6"
    reference = "import numpy as np\ndef total(x):\n    return x @ np.ones(len(x))"
    write_course(tmp_path, reference, check, settings='forbid = ["numpy.sum"]')
    uses = {"method": "x.sum()", "unbound": "np.ndarray.sum(x)", "builtin": "sum(x)"}
    write_class(tmp_path, reference, {name: f"total = lambda x: {uses[name]}" for name in uses})
    graded = grade(tmp_path, expect=0)
    assert {name for name in uses if lost(graded[name])} == {"method", "unbound"}


LARGE = """
import numpy as np

def evens(n):
    return list(range(0, 2 * n, 2))

def pairs(n):
    return np.full((n, 2), 1 / 3)
"""
LARGE_CHECKS = """
def test_evens(student):
    assert list(student.evens(40_000)) == list(range(0, 80_000, 2))

def test_pairs(student):
    assert_close(student.pairs(450_000), np.full((450_000, 2), 1 / 3))
"""
CONTAINERS = {
    "lazy": ("evens = lambda n: (2 * i for i in range(n))", {}),
    "tuples": ("pairs = lambda n: [(1 / 3, 1 / 3)] * n", {}),
    "arrays": ("pairs = lambda n: list(np.full((n, 2), 1 / 3))", {"pairs": "not_graded"}),
    "raises_late": (
        "evens = lambda n: (2 * i + 0 // (n - i) for i in range(n + 1))",
        {"evens": "error"},
    ),
    "wrong_late": (
        "evens = lambda n: (2 * i + (i == 39_000) for i in range(n))",
        {"evens": "failed"},
    ),
}


def test_a_right_answer_loses_nothing_for_its_container(tmp_path):
    write_course(tmp_path, LARGE, LARGE_CHECKS)
    write_class(tmp_path, LARGE, {name: code for name, (code, _) in CONTAINERS.items()})
    graded = grade(tmp_path)
    assert {name: lost(graded[name]) for name in graded} == {n: v[1] for n, v in CONTAINERS.items()}


def test_a_reference_past_the_limit_is_told_the_way_out(tmp_path):
    reference = "import numpy as np\ndef load():\n    return np.zeros(10**7)"
    write_course(tmp_path, reference, "def test_it(student):\n    assert student.load().size")
    said = grader("validate", cwd=tmp_path, expect=1).stdout
    assert "64 MiB" in said and "kept()" in said
    write_files(
        tmp_path,
        {
            "exercises/ex/test_public.py": HEADER
            + "def test_it(student):\n    assert kept(student.load).size == 10**7"
        },
    )
    write_class(tmp_path, reference, {"s": ""})
    assert_all_pass(grade(tmp_path)["s"])


def test_an_untouched_function_earns_nothing_wherever_it_is(tmp_path):
    main = "import kit\ndef is_odd(n):\n    return {}\ndef one():\n    return {}\n"
    files = {
        "exercises/ex/ex.py": main.format(False, None),
        "exercises/ex/kit.py": 'def problem(n):\n    """Or None."""\n',
        "solutions/ex/kit.py": "def problem(n):\n    return None if n else 'zero'\n",
    }
    checks = """
    def test_even(student):
        assert not student.is_odd(2)
    def test_fine(student):
        assert student.kit.problem(1) is None
    def test_one(student):
        assert student.one() == 1
    """
    write_course(tmp_path, main.format("n % 2", "3 - 2"), checks, "", 'answers = ["kit.py"]', files)
    handed_in = {"ex.py": main.format(False, 1), "kit.py": "def problem(n):\n    'Or not.'\n"}
    write_files(tmp_path / "class/s", handed_in)
    assert lost(grade(tmp_path)["s"]) == {"even": "not_started", "fine": "not_started"}


def test_plain_pytest_tells_of_a_required_call(tmp_path):
    reference = "def one():\n    return 3 - 2\ndef two():\n    return one() + one()"
    checks = "def test_two(student):\n    assert student.two() == 2"
    write_course(tmp_path, reference, checks, settings='[tasks.two]\nmust_call = ["one"]')
    grader("release", "--out", handout := tmp_path / "handout", cwd=tmp_path)
    write_files(handout, {"exercises/ex/ex.py": reference.replace("one() + one()", "1 + 1")})
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    said = subprocess.run(command, cwd=handout, capture_output=True, text=True).stdout
    assert "This will lose points in grading: `two`" in said
