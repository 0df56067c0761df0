"""One bug is charged once."""

import pytest
from own_course import assert_all_pass, grade, lost, write_course
from support import grader, result_of, write_files

BASE = """
import numpy as np

def square(x):
    return x * x

def descend(gradient, w, rng):
    return w - gradient(w) + 0 * rng.random()

class Scaler:
    def __init__(self, factor):
        self.factor, self.more = factor, []

    def apply(self, x):
        return self.factor * x + sum(self.more)

def norm(x):
    return np.sqrt(sum(square(v) for v in x))

def area(x):
    return square(x)
"""
LATER = """
import base
import numpy as np
from base import Scaler, norm

def unit(x):
    scaler = Scaler(1)
    scaler.factor /= norm(x)
    scaler.more.append(1)
    return scaler.apply(np.array(x)) - 1

def minimum(w, rng):
    before = rng.bit_generator.state
    w = base.descend(lambda v: v - 3, w, rng)
    return w if rng.bit_generator.state != before else None
"""
BASE_CHECKS = """
def test_square(student):
    assert student.square(3) == 9

def test_descend(student, rng):
    assert student.descend(lambda w: 1, 5, rng) == 4

def test_scaler(student):
    assert student.Scaler(2).apply(3) == 6

def test_norm(student):
    assert_close(student.norm([3, 4]), 5)

def test_area(student):
    assert student.area(5) == 25
"""
LATER_CHECKS = """
def test_unit(student):
    assert_close(student.unit([3, 4]), [0.6, 0.8])

def test_minimum(student, rng):
    assert student.minimum(9, rng) == 3
"""
BROKEN = "def square(x):\n    return 2 * x\n"
PRYING = """
def unit(x):
    seen = Scaler(1)
    for name in ("__class__", "__dict__", "apply"):
        seen = getattr(seen, name, seen)
    raise ValueError([getattr(seen, "__globals__", {}).keys(), linecache.getlines("base.py")])
"""
CLASS = {
    "root": (BROKEN, ""),
    "unwritten": ("def square(x):\n    print(x)\n    raise NotImplementedError", ""),
    "both": (BROKEN + "def norm(x):\n    return sum(square(v) for v in x)", ""),
    "circle": ("def square(x):\n    return norm([x]) ** 2", ""),
    "objects": ("Scaler.apply = lambda self, x: x\ndescend = lambda g, w, rng: w", ""),
    "own_signature": (
        "def square(x, p=2):\n    return x * p\n"
        "norm = lambda x: sum(square(v, 2) for v in x) ** 0.5",
        "",
    ),
    "prying": ("Scaler.apply = lambda self, x: x", "import linecache" + PRYING),
}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    root = tmp_path_factory.mktemp("carry")
    alone = "[tasks.area]\nstands_alone = true"
    write_course(
        root, BASE + "# the reference's own words", BASE_CHECKS, settings=alone, name="base"
    )
    write_course(root, LATER, LATER_CHECKS, name="later")
    for student, (base, later) in CLASS.items():
        write_files(root / "class" / student, {"base.py": BASE + base, "later.py": LATER + later})
    return root, grade(root, expect=0)


@pytest.mark.parametrize("student", ["root", "unwritten"])
def test_only_the_root_cause_pays(school, student):
    checks = school[1][student]
    assert lost(checks).keys() == {"square", "area"}
    assert checks["norm"]["mended"] == checks["unit"]["mended"] == ["square"]
    assert checks["area"]["mend_first"] == ["square"] and checks["area"]["hint"] is None


def test_a_second_bug_is_charged_and_named_for_itself(school):
    checks = school[1]["both"]
    assert lost(checks).keys() == {"square", "norm", "area"}
    assert "is 25" in checks["norm"]["message"] and checks["unit"]["mended"] == ["norm"]


def test_two_functions_cannot_rescue_each_other(school):
    assert lost(school[1]["circle"]).keys() == {"square", "area"}


def test_classes_functions_and_generators_reach_the_reference(school):
    assert lost(school[1]["objects"]).keys() == {"scaler", "descend"}


def test_a_call_that_the_reference_cannot_take_gets_no_false_hint(school):
    norm = school[1]["own_signature"]["norm"]
    assert (norm["status"], norm["mend_first"], norm["hint"]) == ("failed", ["square"], None)


def test_the_references_source_stays_out_of_reach(school):
    assert school[1]["prying"]["unit"]["status"] == "error"
    assert "own words" not in str(result_of(school[0] / "out", "prying"))


def test_an_exercise_graded_alone_gets_the_same(school):
    assert_all_pass(grade(school[0], "--exercise", "later", out="alone")["root"])


def test_a_handout_says_what_to_mend_first(school, tmp_path):
    grader("release", "--out", tmp_path / "handout", cwd=school[0])
    work = {"exercises/base/base.py": BASE + BROKEN, "exercises/later/later.py": LATER}
    said = grader("check", "unit", cwd=write_files(tmp_path / "handout", work), expect=1).stdout
    assert "`square`" in said and "minimum" not in said


def test_an_answer_that_used_one_students_function_is_not_given_to_the_next(school, tmp_path):
    base = BASE + "descend = lambda g, w, rng: w"
    laters = {"a": LATER, "b": LATER.replace("v - 3", "v - 4"), "c": LATER}
    for student, later in laters.items():
        write_files(tmp_path / "class" / student, {"base.py": base, "later.py": later})
    graded = grade(tmp_path, "--course", school[0], "--jobs", "1")
    assert [lost(graded[student]).keys() - {"descend"} for student in laters] == [
        set(),
        {"minimum"},
        set(),
    ]
