"""A course of one notebook, with a variable, a function and a ban, from both sides."""

import json

import nbformat
import pytest
from nbformat import v4
from support import result_of, write_files
from warm_grader import grader

pytestmark = pytest.mark.slow

REFERENCE = """import numpy as np

rate = 0.25


def neuron(w, b, x):
    return w @ x + b
"""
PUBLIC = """import numpy as np
from grader.checks import assert_close, points


@points(1)
def test_rate(student):
    assert_close(student.rate, 0.25)


@points(1)
def test_neuron(student):
    assert_close(student.neuron(np.ones(2), 0.75, np.ones(2)), 2.75)
"""
HIDDEN = """from grader.checks import assert_close, forbid, points


@points(1)
@forbid("numpy.dot")
def test_random(student, rng):
    w, x = rng.normal(size=(2, 5))
    assert_close(student.neuron(w, 0.5, x), w @ x + 0.5)
"""


def notebook(code):
    return nbformat.writes(v4.new_notebook(cells=[v4.new_code_cell(code)]))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    grader("init", root, "--empty")
    files = {
        "exercises/unit/exercise.toml": 'title = "A unit"',
        "exercises/unit/unit.ipynb": notebook("rate = ..."),
        "exercises/unit/test_public.py": PUBLIC,
        "solutions/unit/unit.py": REFERENCE,
        "solutions/unit/test_hidden.py": HIDDEN,
    }
    return write_files(root, files)


def test_the_handout_is_the_notebook_and_failures_read_as_python(course, tmp_path):
    handout = tmp_path / "handout"
    assert "Writing unit (1 of 1)" in grader("release", "--out", handout, cwd=course).stderr
    readme = (handout / "README.md").read_text(encoding="utf-8")
    assert "exercises/unit/unit.ipynb" in readme and "grader data" not in readme
    assert not (handout / "exercises/unit/unit.py").exists() and "unit.py" not in readme

    wrong = notebook(REFERENCE.replace("0.25", "25").replace("+ b", "- b"))
    write_files(handout, {"exercises/unit/unit.ipynb": wrong})
    said = grader("check", "unit.rate", cwd=handout, expect=1).stdout
    assert "`rate` is 25" in said and "Call" not in said and "Returned" not in said
    said = grader("check", "unit.neuron", cwd=handout, expect=1).stdout
    assert "neuron(w, b=0.75, x=x)" in said


def test_a_hidden_check_names_a_broken_ban(course, tmp_path):
    write_files(tmp_path, {"class/s/unit.py": REFERENCE.replace("w @ x", "np.dot(w, x)")})
    grader("grade", tmp_path / "class", "--out", tmp_path / "out", cwd=course)
    checks = result_of(tmp_path / "out", "s")["exercises"][0]["checks"]
    (hidden,) = [check for check in checks if check["hidden"]]
    assert "`numpy.dot`" in hidden["message"] and "not right" not in json.dumps(hidden)
    assert hidden["location"]["line"] == 7 and not hidden["score"]
