"""Checks are ordinary pytest, and no student's result depends on another's."""

import shutil

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from own_course import assert_all_pass, grade, lost, write_class, write_course
from support import write_files
from warm_grader import grader

REFERENCE = """
_trainings = []

class Model:
    def __init__(self, w):
        _trainings.append(w)
        self.w = w

    def predict(self, x):
        return self.w * x

def trainings():
    return len(_trainings)

def echo(x):
    return x
"""
CHECKS = """
numbers = np.random.default_rng(0)

@pytest.fixture(scope="module")
def model(student, rng, weights):
    weights.append(float(rng.integers(1, 9)))
    return student.Model(sum(weights)), sum(weights)

@pytest.mark.parametrize("x", [1, 2, 3])
def test_predict(model, x):
    assert model[0].predict(x) == model[1] * x

def test_trained_once(student, model):
    assert student.trainings() == 1

@pytest.fixture
def echoed(student):
    yield student.echo(4)

class TestEcho:
    def test_echo(self, echoed, from_the_course):
        assert echoed == from_the_course

def test_global_generators(student):
    assert_at_least(student.echo(numbers.random() * np.random.rand()), 0, name="draw")
"""
FILES = {
    "conftest.py": "import pytest\n@pytest.fixture\ndef from_the_course():\n    return 4\n",
    "exercises/ex/conftest.py": (
        "import pytest\n@pytest.fixture(scope='session')\ndef weights():\n    return [1.0]\n"
    ),
}
CLASS = {
    "right": "",
    "wrong": "Model.predict = lambda self, x: x",
    "raises": "def echo(x):\n    raise KeyError(x)\nModel.__init__ = lambda self, w: 1 / 0",
    "not_started": (
        "def _unwritten(self, w):\n    raise NotImplementedError\nModel.__init__ = _unwritten"
    ),
    "exits": "import os\nModel.predict = lambda self, x: self.w * x if x != 2 else os._exit(0)",
}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("features"), REFERENCE, CHECKS, files=FILES)
    write_class(root, REFERENCE, CLASS)
    return root, grade(root, "-j1")


def test_fixtures_of_any_scope_are_each_students_own(school):
    graded = school[1]
    assert_all_pass(graded["right"])
    assert lost(graded["wrong"]) == {f"predict[{x}]": "failed" for x in (1, 2, 3)}
    assert set(lost(graded["raises"]).values()) == {"error"} and len(lost(graded["raises"])) == 6
    assert set(lost(graded["not_started"]).values()) == {"not_started"}
    assert lost(graded["exits"]) == {"predict[2]": "error"}


@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(st.sampled_from(sorted(CLASS)), min_size=3, max_size=6), st.integers(1, 3))
def test_results_do_not_depend_on_order_classmates_or_jobs(school, tmp_path_factory, kinds, jobs):
    root = tmp_path_factory.mktemp("order") / "course"
    shutil.copytree(school[0], root, ignore=shutil.ignore_patterns("class", "out"))
    write_class(root, REFERENCE, {f"s{at}": CLASS[kind] for at, kind in enumerate(kinds)})
    graded = grade(root, "--jobs", jobs)
    assert [graded[f"s{at}"] for at in range(len(kinds))] == [school[1][kind] for kind in kinds]


def test_they_work_in_a_handout_too(school, tmp_path):
    grader("release", "--out", tmp_path / "handout", cwd=school[0])
    write_files(tmp_path / "handout", {"exercises/ex/ex.py": REFERENCE})
    grader("check", cwd=tmp_path / "handout")


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("def test_x(student, monkeypatch):\n    monkeypatch.setattr(np, 'sum', None)", "forbid"),
        ("def test_x(student, caplog): ...", "another process"),
        ("@pytest.mark.xfail\ndef test_x(student): ...", "xfail"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(tmp_path, check, reason):
    write_course(tmp_path, REFERENCE, check)
    assert reason in grader("check", cwd=tmp_path, expect=2).stderr


def test_a_check_with_unseeded_inputs_grades_each_student_truly(tmp_path):
    """Its requests differ from run to run, so no earlier run can speak for it."""
    check = "def test_echo(student):\n    x = np.random.default_rng().random()\n"
    write_course(tmp_path, REFERENCE, check + "    assert_close(student.echo(x), x)")
    answers = {"a": "", "b": "echo = lambda x: x + 1e-9", "c": "echo = lambda x: 2 * x", "d": ""}
    write_class(tmp_path, REFERENCE, answers)
    failed = {student for student, checks in grade(tmp_path, "-j1").items() if lost(checks)}
    assert failed == {"c"}
