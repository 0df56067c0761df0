"""One bug is charged once."""

import shutil

import pytest
from own_course import grade, lost, write_class, write_course
from support import result_of, write_files
from warm_grader import grader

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
        "def square(x, p=1):\n    return x * p\n"
        "norm = lambda x: sum(square(v, 2) for v in x) ** 0.5",
        "",
    ),
    "wider_signature": (
        "def square(side, p=2):\n    return side * p\n"
        "norm = lambda x: sum(square(side=v, p=2) for v in x) ** 0.5",
        "",
    ),
    "in_helper": ("from helper import norm, square", ""),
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
    write_files(root, {"class/in_helper/helper.py": BASE + BROKEN})
    return root, grade(root, expect=0)


@pytest.mark.parametrize("student", ["root", "unwritten", "wider_signature", "in_helper"])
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


def test_a_task_is_replaced_only_where_it_loses_points(school, tmp_path):
    shutil.copytree(school[0] / "class/root", tmp_path / "class/root")
    alone = grade(tmp_path, "--course", school[0], "--exercise", "later")["root"]
    assert lost(alone).keys() == {"unit"} and alone["unit"]["mend_first"] == ["square"]
    # Once that exercise counts in the same result, the bug is charged there.
    both = grade(tmp_path, "--course", school[0], "--exercise", "base", "--exercise", "later")
    assert lost(both["root"]).keys() == {"square", "area"}


SORTING = """
def sort_any(xs):
    return sorted(xs)

def total(xs):
    result = 0
    for x in xs:
        result += x
    return result

def my_sort(xs):
    return [x for x in range(9) if x in xs]

def mean(xs):
    return total(xs) / len(xs)

def backward(xs):
    return total(xs[::-1])
"""
SORTING_CHECKS = """
@pytest.mark.parametrize("name", ["sort_any", "my_sort"])
def test_sorts(student, name):
    assert getattr(student, name)([2, 1]) == [1, 2]

def test_total(student):
    assert student.total([1, 2, 3, 4, 5]) == 15

def test_mean(student):
    assert student.mean([1, 2, 3, 4, 5]) == 3

def test_backward(student):
    assert all(m.total([1]) and m.backward([1, 2, 3, 4]) == 10 for m in [student])
"""
SORTING_RULES = """
[tasks.my_sort]
forbid = ["sorted"]
[tasks.mean]
forbid = ["numpy.mean", "sort_any"]
[tasks.backward]
loops = false
must_call = ["total"]
"""
WRAPPER = "def my_sort(xs):\n    return sort_any(xs)\n"
SORTERS = {
    "right": ("", set()),
    "wraps": (WRAPPER, {"sorts[my_sort]"}),
    "empties": (WRAPPER + "def sort_any(xs):\n    pass", {"sorts[my_sort]", "sorts[sort_any]"}),
    "breaks": (WRAPPER + "sort_any = lambda xs: xs", {"sorts[my_sort]", "sorts[sort_any]"}),
    "other_ban": ("def total(xs):\n    return sum(xs) + 1", {"total"}),
    "banned_task": ("mean = lambda xs: sum(sort_any(xs)) / len(xs)", {"mean"}),
    "own_loop": ("backward = lambda xs: total([x for x in xs])", {"backward"}),
    "second_task": ("backward = lambda xs: total(xs) + 1", {"backward"}),
}


def test_a_rerun_lifts_no_ban_and_a_ban_stops_at_a_required_call(tmp_path):
    write_course(tmp_path, SORTING, SORTING_CHECKS, settings=SORTING_RULES)
    write_class(tmp_path, SORTING, {name: code for name, (code, _) in SORTERS.items()})
    graded = grade(tmp_path, expect=0)
    assert {name: lost(graded[name]).keys() for name in SORTERS} == {
        name: expected for name, (_, expected) in SORTERS.items()
    }
    assert graded["second_task"]["backward"]["task"] == "backward"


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
