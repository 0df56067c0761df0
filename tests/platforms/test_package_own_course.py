"""Each package grades an imported notebook with its data, and an exercise with further packages.

All run on the Python that Gradescope's setup.sh installs, which has only what the package asks for.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from package_support import lend_bytecode
from source_notebooks import Copy, answer, graded, locked, marked, notebook
from support import result_of, write_files
from warm_grader import grader

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the platforms run Linux"),
]
NOTEBOOK = notebook(
    locked("setup", "import numpy as np\nfrom tools import load\nheights = load('data/h.txt')"),
    answer("mean", "### BEGIN SOLUTION\nx = float(np.mean(heights))\n### END SOLUTION"),
    graded(
        "t_mean",
        "assert x > 0",
        "from sortedcontainers import SortedList\nassert x == sum(SortedList(heights)) / 3",
    ),
    marked("why", "Because.", kind="markdown", grade=True, solution=True, points=4),
)
# `tlz` is small, is no dependency of the grader, and is installed under another name.
FIT = """
import numpy as np
from tlz import first

def slope():
    return first(np.polyfit(*np.loadtxt("data/line.txt").T, 1))
"""
FILES = {
    "source/heights.ipynb": NOTEBOOK,
    "source/tools.py": "import numpy as np\nload = np.loadtxt\n",
    "source/data/h.txt": "1\n2\n6\n",
    "course/course.toml": 'title = "Own"\n',
    "course/solutions/seed.txt": "a-seed-that-no-student-may-see",
    "course/exercises/fit/exercise.toml": (
        'title = "Fit"\npackages = ["numpy", "tlz"]\nfiles = ["data/"]\n'
    ),
    "course/exercises/fit/data/line.txt": "0 1\n1 3\n2 5\n",
    "course/exercises/fit/fit.py": "def slope():\n    raise NotImplementedError\n",
    "course/exercises/fit/test_public.py": (
        "from grader.checks import assert_close\n"
        "def test_slope(student):\n    assert_close(student.slope(), 2)\n"
    ),
    "course/solutions/fit/fit.py": FIT,
}


def run(command, cwd, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", timeout=280
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def results(root):
    return json.loads((root / "results/results.json").read_bytes())


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("own"), FILES)
    grader("import", root / "source/heights.ipynb", cwd=root / "course")
    return root / "course"


@pytest.fixture(scope="module")
def image(course, tmp_path_factory):
    """Gradescope's /autograder after setup.sh."""
    root, path = tmp_path_factory.mktemp("image"), f"{sys.base_prefix}/bin:{os.defpath}"
    # Without pip, setup.sh would install it on this machine.
    if subprocess.run(["python3", "-m", "pip", "-V"], env={"PATH": path}).returncode:
        assert not os.environ.get("CI"), "CI must give python3 its pip"
        pytest.skip("python3 has no pip")
    grader("package", "gradescope", "--out", root / "autograder.zip", cwd=course)
    shutil.unpack_archive(root / "autograder.zip", root / "source")
    lend_bytecode(root / "source")
    variables = {"AUTOGRADER_ROOT": root, "PATH": path, "UV_COMPILE_BYTECODE": 0}
    assert "heights: full marks" in run(["bash", "source/setup.sh"], root, **variables)
    return root


@pytest.fixture(scope="module")
def question(course, tmp_path_factory):
    out = tmp_path_factory.mktemp("question")
    grader("package", "prairielearn", "--image", "own:1", "--out", out, cwd=course)
    return out


@pytest.fixture(scope="module")
def work(question):
    """No data is handed in, and the notebook is the one that students download."""
    copy = Copy((question / "clientFilesQuestion/heights.ipynb").read_bytes())
    assert "np.mean" not in copy.saved() and "SortedList" not in copy.saved()
    return {"heights.ipynb": copy.write(mean="x = heights.sum() / 3").saved(), "fit.py": FIT}


def test_gradescope(image, work):
    write_files(image / "submission", work)
    run(["bash", "source/run_autograder"], image, AUTOGRADER_ROOT=image)
    found = results(image)
    assert found["score"] == 2 and found["extra_data"]["graded_in_full"]
    assert "(4 points) is marked by the staff" in found["output"]


def test_prairielearn(image, question, work, tmp_path):
    with zipfile.ZipFile(question / "clientFilesQuestion/heights-files.zip") as archive:
        assert sorted(archive.namelist()) == ["data/h.txt", "tools.py"]
    requirements = (question / "tests/requirements.txt").read_bytes()
    assert requirements == (image / "source/requirements.txt").read_bytes()
    lend_bytecode(shutil.copytree(question / "tests", tmp_path / "tests"))
    write_files(tmp_path / "student", work)
    path = f"{image}/numgrade/venv/bin:{os.defpath}"
    run(["bash", "tests/run.sh"], tmp_path, GRADE_ROOT=tmp_path, PATH=path)
    assert results(tmp_path)["score"] == 1


def test_the_pipelines(image, course, work, tmp_path):
    grader("package", "gitlab", "--out", tmp_path, cwd=course)
    staff, student = tmp_path / "staff", tmp_path / "student"
    write_files(
        student, {f"exercises/{name.partition('.')[0]}/{name}": work[name] for name in work}
    )
    run([sys.executable, "-P", "-m", "grader", "check"], student)
    assert "toolz" in (student / "pyproject.toml").read_text(encoding="utf-8")
    shutil.copytree(student, staff / "class/s01")
    lend_bytecode(staff)
    run(["bash", "steps.sh", "grade"], staff, PATH=f"{image}/numgrade/venv/bin:{os.defpath}")
    result = result_of(staff / "results", "s01")
    assert sum(check["score"] for each in result["exercises"] for check in each["checks"]) == 2
    assert result["score"] is None  # until the written answer is marked
