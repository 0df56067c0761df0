"""Further files that students hand in: theirs is graded, and the course's is never released."""

import shutil
import zipfile

import pytest
from own_course import assert_all_pass, grade, lost, write_course
from source_notebooks import answer, code, graded, notebook, text
from support import result_of, write_files
from warm_grader import grader

MAIN = """
import numpy as np
from kit.layers import twice
from units import METRE

def run(x):
    return twice(x) * METRE

def mean():
    return np.loadtxt("data/mine.csv").mean()
"""
LAYERS = """
from .base import same

def twice(x):
    # BEGIN SOLUTION
    return same(x) + x  # the staff's own words
    # END SOLUTION
"""
BASE = "def same(x):\n    return x\n"
CHECKS = """
def test_run(student):
    assert student.run(2) == 4

def test_mean(student):
    assert_close(student.mean(), np.mean([float(n) for n in written("data/mine.csv").split()]))
"""
SETTINGS = 'files = ["units.py", "kit/base.py"]\nanswers = ["kit/layers.py", "data/mine.csv"]'
FILES = {
    "exercises/ex/ex.py": MAIN,
    "exercises/ex/units.py": "METRE = 1\n",
    "exercises/ex/kit/base.py": BASE,
    "solutions/ex/kit/layers.py": LAYERS,
    "solutions/ex/data/mine.csv": "2.0\n2.1\n",
}
RIGHT = {"ex.py": MAIN, "kit/layers.py": "twice = lambda x: 2 * x", "data/mine.csv": "7\n9\n"}
TWICE = "def twice(x):\n    return 2 * x"
STARTER = "from .base import same\n\ndef twice(x):\n    raise NotImplementedError\n"
CLASS = {
    "right": (RIGHT, {}),
    "flattened": ({"ex.py": MAIN, "Layers.py": RIGHT["kit/layers.py"], "mine (1).csv": "1"}, {}),
    "without_main": ({name: RIGHT[name] for name in RIGHT if name != "ex.py"}, {}),
    "own_helper": (
        RIGHT | {"kit/layers.py": "from mine import twice", "mine.py": RIGHT["kit/layers.py"]},
        {},
    ),
    "backup": (RIGHT | {"old/kit/layers.py": "twice = lambda x: 0"}, {}),
    "harmless_edit": (RIGHT | {"units.py": "METRE = 1.0"}, {}),
    "wrong": (RIGHT | {"kit/layers.py": "twice = lambda x: 3 * x"}, {"run": "failed"}),
    "no_data": ({name: RIGHT[name] for name in RIGHT if "csv" not in name}, {"mean": "error"}),
    "edited": (
        RIGHT | {"units.py": "METRE = 2", "kit/layers.py": "twice = abs"},
        {"run": "failed"},
    ),
    "starter_and_copy": (RIGHT | {"kit/layers.py": STARTER, "kit/layers (1).py": TWICE}, {}),
    "starter_and_final": (RIGHT | {"kit/layers.py": STARTER, "layers_final.py": TWICE}, {}),
    "leftover_stub": (RIGHT | {"kit/layers.py": f"{TWICE}\n{STARTER}"}, {}),
    "written_by_a_cell": (
        {
            "ex.ipynb": (notebook(code(f"%%writefile kit/layers.py\n{TWICE}"), code(MAIN))),
            "kit/layers.py": STARTER,
            "data/mine.csv": "1",
        },
        {},
    ),
    "no_module": ({"ex.py": MAIN, "data/mine.csv": "1"}, {"run": "not_started"}),
    "rival": (RIGHT | {"kit/layers.py": "twice = abs", "layers.py": TWICE}, {"run": "failed"}),
    "two_copies": (
        {"ex.py": MAIN, "a/mine.csv": "1", "b/mine.csv": "2"},
        {"run": "not_graded", "mean": "not_graded"},
    ),
}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("answers"), MAIN, CHECKS, "", SETTINGS, FILES)
    for student, (files, _) in CLASS.items():
        write_files(root / "class" / student, files)
    return root, grade(root)


@pytest.mark.parametrize("student", CLASS)
def test_the_students_own_files_are_graded(school, student):
    assert lost(school[1][student]) == CLASS[student][1]


def test_an_edit_to_a_provided_file_is_named_whatever_the_score(school):
    def notes(student):
        return str(result_of(school[0] / "out", student)["exercises"][0]["notes"])

    assert all("Your units.py differs" in notes(who) for who in ("edited", "harmless_edit"))
    assert "units.py" not in notes("right")
    dashboard = (school[0] / "out/index.html").read_text()
    assert "units.py differs from the provided" in dashboard
    assert "read from kit/layers.py, not layers.py" in dashboard


def test_from_the_handout_to_the_grade(school, tmp_path):
    grader("validate", cwd=school[0])
    grader("release", "--out", handout := tmp_path / "handout", cwd=school[0])
    folder = handout / "exercises/ex"
    assert "NotImplementedError" in (stub := (folder / "kit/layers.py").read_text())
    assert "own words" not in stub and not (folder / "data").exists()
    assert "0 of 2 points" in grader("check", cwd=handout, expect=1).stdout
    write_files(folder, RIGHT | {"units.py": "METRE = 1.0"})
    assert "units.py differs" in grader("check", cwd=handout).stdout
    assert b"2.1" not in (folder / "expected.bin").read_bytes()
    said = grader("submit", "--out", archive := tmp_path / "class/s.zip", cwd=handout).stdout
    assert "exercises/ex/units.py has changed" in said
    assert set(zipfile.ZipFile(archive).namelist()) == {*RIGHT, "exercises/ex/units.py"}
    grader("grade", "class", "--out", "out", "--course", school[0], cwd=tmp_path)
    assert result_of(tmp_path / "out", "s")["score"] == 2


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"exercises/ex/kit/base.py": BASE + LAYERS.partition("same\n")[2].replace("own", "")},
            "markers",
        ),
        ({"exercises/ex/example.csv": FILES["solutions/ex/data/mine.csv"]}, "course's solution"),
    ],
)
def test_a_solution_is_never_released(school, tmp_path, files, cause):
    course = write_files(shutil.copytree(school[0], tmp_path / "course"), files)
    assert cause in grader("release", "--out", "handout", cwd=course, expect=2).stderr
    assert not (course / "handout").exists()


SHAPES = "def area(w, h):\n    return w * h\n"
MARKED = "def area(w, h):\n    ### BEGIN SOLUTION\n    return w * h\n    ### END SOLUTION\n"
CONFIG = 'c.Autograde.exclude_overwriting = {"old": ["sh*.py"]}'


def source(sides="# BEGIN SOLUTION\nsides = 4\n# END SOLUTION"):
    return notebook(
        code("from shapes import area"),
        graded("area", "import shapes\nassert area(2, 3) == shapes.area(3, 2) == 6", points=3),
        answer("sides", sides),
        graded("square", "assert sides == 4", points=1),
    )


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"shapes.py": MARKED}, ()),
        ({"shapes.py": SHAPES, "nbgrader_config.py": CONFIG}, ()),
        ({"shapes.py": SHAPES}, ("--answer", "shapes.py")),
    ],
)
@pytest.mark.slow
def test_import_finds_a_module_that_students_write(tmp_path, files, options):
    write_files(tmp_path / "old", {"hw.ipynb": source(), **files})
    grader("init", course := tmp_path / "course", "--empty")
    said = grader("import", "../old/hw.ipynb", *options, cwd=course).stdout
    assert "students hand in: shapes.py" in said and "2 of 2 tests" in said
    grader("release", "--out", "handout", cwd=course)
    assert "w * h" not in (course / "handout/exercises/hw/shapes.py").read_text()
    modules = {"right": SHAPES, "wrong": SHAPES.replace("*", "+")}
    for student, module in modules.items():
        write_files(
            course / "class" / student, {"hw.ipynb": source("sides = 4"), "shapes.py": module}
        )
    write_files(course / "class/none", {"hw.ipynb": source("sides = 4")})
    checks = grade(course)
    assert_all_pass(checks["right"])
    assert lost(checks["wrong"]).keys() == lost(checks["none"]).keys() == {"area"}
    write_files(course / "handout/exercises/hw", {"shapes.py": SHAPES})
    assert "3 of 4 points" in grader("check", cwd=course / "handout", expect=1).stdout


TRAINED_ELSEWHERE = notebook(
    code("import numpy\nw = numpy.loadtxt('w.txt')"),
    graded("weights", "assert abs(w - 4) < 0.1", points=3),
    answer("sides", "# BEGIN SOLUTION\nsides = 4\n# END SOLUTION"),
    graded("square", "assert sides == 4", points=1),
)
WEIGHING = notebook(
    text("Weigh five apples. Hand in apples.csv with your notebook."),
    answer(
        "mean",
        "import numpy\n# BEGIN SOLUTION\nmean = numpy.loadtxt('apples.csv').mean()\n# END SOLUTION",
    ),
    graded("check", "assert mean > 0", points=1),
)


@pytest.mark.parametrize(
    "files",
    [
        {"hw.ipynb": source(), "shapes.py": SHAPES},
        {"hw.ipynb": WEIGHING, "apples.csv": "1"},
        {"hw.ipynb": TRAINED_ELSEWHERE, "w.txt": "4"},
    ],
)
def test_import_asks_where_it_cannot_tell(tmp_path, files):
    file = list(files)[1]
    write_files(tmp_path / "old", files)
    grader("init", course := tmp_path / "course", "--empty")
    assert f"--answer {file}" in grader("import", "../old/hw.ipynb", cwd=course, expect=2).stderr
    assert not (course / "exercises/hw").exists()
    said = grader("import", "../old/hw.ipynb", "--provided", file, cwd=course).stdout
    assert f"Files for students: {file}" in said
