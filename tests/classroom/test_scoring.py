"""What a class scores: whose fault a failure is, and honest ways to write an answer."""

import json

import pytest
from classroom_support import append, checks_of, grade
from support import grader, result_of, toy_answers, write_files

AUTHORS_CHECKS = """
import numpy as np
import pytest
from grader.checks import *

def test_typo(student):
    student.echo(1)
    return undefined_name

def test_wrong_expectation(student):
    assert student.echo(1) == 2

def test_calls_nothing(student):
    assert True

@pytest.mark.skip
def test_skipped(student):
    student.echo(1)

def test_trips_on_a_list(student):
    assert student.echo(np.ones(2)).shape == (2,)

def test_unpacks(student):
    first, second = student.pair()

def test_objects(student, reference):
    model = student.Counter(2)
    assert model.add(3) is model and attribute(model, "total") == 5
    assert_equal(model.add(1).read(), reference.Counter(2).add(4).read())

def test_functions(student):
    seen = []
    assert student.apply(lambda x: seen.append(x) or x + 1, 4) == 5 and seen == [4]

def test_raises(student):
    assert_raises(TypeError, student.Counter(1).add, "x")

@points(4)
def test_tiers(student):
    assert_accuracy(student.labels(), [0, 1, 1, 1], {0.5: 0.25, 0.9: 1}, implausible=0.7)

def test_generators(student, reference, rng):
    assert student.draw(rng) != student.draw(rng)

@pytest.mark.parametrize("secret", [31337])
def test_seeded(student, rng, secret):
    assert_at_least(student.echo(rng.uniform()), 0, name="draw")
"""
AUTHORS_REFERENCE = """
def pair(): return 1, 2
def apply(f, x): return f(x)
def labels(): return [0, 1, 1, 1]
def draw(rng): return rng.random()

class Counter:
    def __init__(self, total): self.total = total
    def read(self): return self.total
    def add(self, more):
        self.total += more
        return self
"""


def test_the_authors_api_and_whose_fault_it_is(school):
    write_files(school, {"course/solutions/later/test_hidden.py": AUTHORS_CHECKS})
    append(school / "course/solutions/later/later.py", AUTHORS_REFERENCE)
    append(school / "class/s1/later.py", AUTHORS_REFERENCE)
    different = "def pair(): pass\ndef labels(): return 0, 1, 1, 0\n"
    different += "def echo(x): return x.tolist() if hasattr(x, 'tolist') else x"
    append(school / "class/s2/later.py", AUTHORS_REFERENCE + different)
    done = grade(school, expect=1)
    assert "Needs a person: s1" in done.stdout
    first, second = checks_of(school, "s1"), checks_of(school, "s2")
    for name in ("typo", "wrong_expectation", "calls_nothing", "skipped"):
        check = first[f"hidden::test_{name}"]
        assert (check["status"], check["score"]) == ("not_graded", None)
    for name in ("trips_on_a_list", "unpacks", "objects", "functions", "raises", "generators"):
        assert first[f"hidden::test_{name}"]["status"] == "passed", name
    assert second["hidden::test_objects"]["status"] == "passed"
    assert second["hidden::test_trips_on_a_list"]["status"] == "not_graded"
    assert second["hidden::test_unpacks"]["mistake"] == "returned_none"
    assert (first["hidden::test_tiers"]["score"], second["hidden::test_tiers"]["score"]) == (4, 1)
    assert result_of(school / "out", "s1")["score"] is None
    assert "implausible" in (school / "out/index.html").read_text(encoding="utf-8")
    assert "31337" not in json.dumps(first) and "implausible" not in json.dumps(
        result_of(school / "out", "s1")
    )
    draws = first["hidden::test_seeded[1]"]["measurements"]
    assert draws == second["hidden::test_seeded[1]"]["measurements"]
    append(school / "course/solutions/seed.txt", "changed")
    grade(school, expect=1)
    assert draws != checks_of(school, "s1")["hidden::test_seeded[1]"]["measurements"]


def test_unseeded_randomness_grades_the_same_twice(school):
    draws = "[random.random(), np.random.rand(), np.random.default_rng().random(), hash('x')]"
    write_files(
        school / "class/s2",
        toy_answers(f"import random\ndef double(x):\n    raise ValueError({draws})"),
    )
    grade(school)
    message = checks_of(school, "s2")["public::test_double"]["message"]
    # This run is no fork of the same Python, so it shares no state by chance.
    grader("grade", "class", "--out", "out", "--course", "course", "--force", "-j2", cwd=school)
    assert (
        "ValueError" in message
        and checks_of(school, "s2")["public::test_double"]["message"] == message
    )


def test_slips_with_files_and_names(school):
    def notebook(*cells):
        return json.dumps(
            {"nbformat": 4, "cells": [{"cell_type": "code", "source": c} for c in cells]}
        )

    toy = toy_answers()["toy.py"]
    files = {
        "s3/toy.ipynb": notebook(toy, "def double(x:", "import grader\ngrader.check('toy')"),
        "s4/toy.py": notebook(toy),
        "s5/toy.py": toy.replace("def double", "def Double").replace("def total", "def add_up"),
    }
    write_files(school / "class", files)
    assert "is a notebook" in grade(school, "--exercise", "toy", expect=1).stdout
    scratch_cell = result_of(school / "out", "s3")
    assert scratch_cell["score"] == 5 and len(scratch_cell["exercises"][0]["notes"]) == 1
    misnamed = checks_of(school, "s5")
    assert misnamed["public::test_double"]["message"].endswith("`Double`: check the spelling.")
    assert misnamed["public::test_total"]["message"] == "Your file does not define `total`."


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("def test_slip(student):\n    assert student.dubble(1) == 2", "The reference fails it"),
        ("def test_slip(student, rgn):\n    assert student.double(1) == 2", "`rgn`"),
    ],
)
def test_a_misspelling_in_a_check_is_no_zero(school, check, cause):
    append(school / "course/exercises/toy/test_public.py", f"\n\n{check}\n")
    grade(school, expect=1)
    slip = checks_of(school, "s1")["public::test_slip"]
    assert slip["status"] == "not_graded" and cause in slip["message"]


def test_an_allowed_package_loads_what_it_needs_and_not_on_the_clock(school):
    # scipy.stats takes far longer to load than this exercise allows a check.
    append(school / "course/exercises/toy/exercise.toml", 'packages = ["numpy", "scipy"]\n')
    late = "def total(x):\n    from scipy import stats\n    return stats.tmean(x) * len(x)"
    write_files(school / "class/s1", toy_answers(late))
    grade(school)
    assert result_of(school / "out", "s1")["score"] == 6


def test_a_stray_space_costs_only_its_own_function(school):
    toy = toy_answers()["toy.py"]
    write_files(school / "class/s1", {"toy.py": toy.replace("import", " import")})
    write_files(school / "class/s2", {"toy.py": toy.replace("def total", " def total")})
    grade(school, "--exercise", "toy")
    indented_import = result_of(school / "out", "s1")
    assert indented_import["score"] == 5 and len(indented_import["exercises"][0]["notes"]) == 1
    checks = checks_of(school, "s2")
    assert checks["public::test_double"]["status"] == "passed"
    assert "`total` has a syntax error" in checks["public::test_total"]["message"]


def test_an_unwritten_helper_is_named(school):
    files = toy_answers("from helper import add_up\ndef total(x):\n    return add_up(x)")
    helper = "def add_up(x):\n    raise NotImplementedError"
    write_files(school / "class/s1", {**files, "helper.py": helper})
    grade(school)
    assert "needs `add_up` in helper.py" in checks_of(school, "s1")["public::test_total"]["message"]


def test_honest_ways_to_write_and_import_get_full_marks(school):
    toy = toy_answers()["toy.py"]
    classes = {
        "as": "import exercises.later.later as kit\ndef double(x):\n    return kit.echo(x) * 2",
        "from": "from exercises.later import later\ndef double(x):\n    return later.echo(x) * 2",
        "path": "import sys\nsys.path.append('lib')\nfrom twice import double",
        "single": "def two():\n    return 2\ntwo = two()\ndef double(x):\n    return x * two",
        "importlib": "import importlib\ndouble = importlib.import_module('test_kit').double",
        "tried": "try:\n    import torch, operator\nexcept ImportError:\n    pass\n"
        "def double(x):\n    return operator.add(x, x)",
        "decorated": "import inspect\ndef typed(f):\n    assert 'return' in inspect.getsource(f)\n"
        "    assert f.__annotations__['x'] is np.ndarray\n    return f\n"
        "@typed\ndef double(x: np.ndarray):\n    return x * 2",
        "array": "from array import array\ndef double(x):\n    return array('d', 2 * x)",
    }
    for name, code in classes.items():
        write_files(school / "class" / name, {**toy_answers(), "toy.py": f"{toy}\n{code}\n"})
    helper = "def double(x):\n    return x + x"
    write_files(school / "class", {"path/lib/twice.py": helper, "importlib/test_kit.py": helper})
    grade(school)
    results = {name: result_of(school / "out", name) for name in classes}
    assert {name: one["score"] for name, one in results.items()} == dict.fromkeys(classes, 6)
    assert not any(one["exercises"][0]["notes"] for one in results.values())
