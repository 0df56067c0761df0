"""Each idiom of real test cells passes a right answer and fails a wrong one.

A file in `samples/idioms/GROUP/` has three cells: a right answer, a test and a wrong answer. Each
group becomes one notebook, in the order of the files' numbers, and is graded once. NumPy is `np`.
"""

import importlib.util
import re

import pytest
from source_notebooks import Copy, answer, graded, locked, notebook
from support import REPOSITORY, result_of, write_files
from warm_grader import grader

IDIOMS = sorted(REPOSITORY.glob("tests/samples/idioms/*/*.py"))


def name_of(path):
    return path.stem.partition("_")[2]


def cells_of(path):
    _, *parts = re.split(r"(?m)^# %% (\w+)\n", path.read_text(encoding="utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.fixture(scope="module")
def group(request, tmp_path_factory):
    """What `import` printed, and by student the score on each of the group's idioms."""
    if request.param == "symbolic_and_torch" and not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch, which brings SymPy and NetworkX, is not installed")
    root = tmp_path_factory.mktemp(request.param)
    idioms = {name_of(path): cells_of(path) for path in IDIOMS if path.parent.name == request.param}
    cells = [
        [answer(f"a_{name}", idiom["right"]), graded(name, idiom["test"])]
        for name, idiom in idioms.items()
    ]
    source = notebook(locked("np", "import numpy as np"), *cells)
    wrong = Copy(source).write(**{f"a_{name}": idiom["wrong"] for name, idiom in idioms.items()})
    files = {
        "hw.ipynb": source,
        "class/right/hw.ipynb": source,
        "class/wrong/hw.ipynb": wrong.saved(),
    }
    write_files(root, files)
    grader("init", root / "course", "--empty")
    printed = grader("import", "../hw.ipynb", cwd=root / "course").stdout
    grader("grade", "../class", "--out", "../results", cwd=root / "course")
    scores = {}
    for student in ("right", "wrong"):
        [exercise] = result_of(root / "results", student)["exercises"]
        scores[student] = {
            check["id"].removeprefix("public::test_"): check["score"]
            for check in exercise["checks"]
        }
        assert scores[student].keys() <= idioms.keys()
    return printed, scores


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group", "name"),
    [(path.parent.name, name_of(path)) for path in IDIOMS],
    indirect=["group"],
    scope="module",
)
def test_idiom(group, name):
    printed, scores = group
    assert f"- {name} (cell" not in printed.partition("Left out")[2], printed
    assert (scores["right"][name], scores["wrong"][name]) == (1, 0)


@pytest.mark.slow
def test_a_student_may_import_a_common_package_that_the_solution_does_not(tmp_path):
    source = notebook([answer("a", "width = 3")], [graded("width", "assert width == 3")])
    own = Copy(source).write(
        a="from sklearn.cluster import KMeans\nwidth = KMeans(1).fit([[1, 2, 3]]).n_features_in_"
    )
    write_files(tmp_path, {"hw.ipynb": source, "class/ann/hw.ipynb": own.saved()})
    grader("init", tmp_path / "course", "--empty")
    grader("import", "../hw.ipynb", cwd=tmp_path / "course")
    grader("grade", "../class", "--out", "../results", cwd=tmp_path / "course")
    assert result_of(tmp_path / "results", "ann")["score"] == 1
