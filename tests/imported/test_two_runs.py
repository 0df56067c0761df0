"""A notebook's test gets Python's verdict, and the run from outside only confirms it."""

import pytest
from source_notebooks import Copy, answer, code, graded, locked, notebook, question, raw
from support import result_of, write_files
from warm_grader import grader

EVENS = "def evens(n):\n    return list(range(0, n, 2))"
GRID = "def grid(n):\n    return [[0] * n for _ in range(n)]"
SOURCE = notebook(
    locked("given", "N = 3\nscores = []"),
    answer("fill", "for i in range(N):\n    scores.append(i * i)"),
    graded("filled", "assert scores == [0, 1, 4]"),
    answer("evens", EVENS),
    graded("first", "e = evens(5)\nassert e[0] == 0"),
    graded("length", "assert len(e) == N"),
    answer("grid", GRID),
    graded("rows", "g = grid(2)\ng[0][0] = 1\nassert g[1][0] == 0"),
)
STUDENTS = {
    "right": ({}, [1, 1, 1, 1]),
    "rebinds": ({"fill": "scores = [i * i for i in range(N)]"}, [1, 1, 1, 1]),
    "short": ({"evens": EVENS.replace("n, 2", "n - 1, 2")}, [1, 1, 0, 1]),
    "aliases": ({"grid": "def grid(n):\n    return [[0] * n] * n"}, [1, 1, 1, 0]),
    "constant": ({"evens": "N = 1\ndef evens(n):\n    return [0]"}, [1, 1, None, 1]),
    "builtin": ({"evens": "len = lambda x: 3\ndef evens(n):\n    return [0]"}, [1, 1, 0, 1]),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("two")
    files = {
        "hw.ipynb": SOURCE,
        "course/course.toml": 'title = "T"',
        "course/solutions/seed.txt": "s",
    }
    for name, (cells, _) in STUDENTS.items():
        files[f"class/{name}/hw.ipynb"] = Copy(SOURCE).write(**cells).saved()
    write_files(root, files)
    grader("import", "../hw.ipynb", cwd=root / "course")
    grader("grade", "../class", "--out", "../results", cwd=root / "course", expect=None)
    return root


@pytest.mark.parametrize("student", STUDENTS)
def test_scores(root, student):
    checks = result_of(root / "results", student)["exercises"][0]["checks"]
    assert [check["score"] for check in checks] == STUDENTS[student][1], checks


def test_a_result_does_not_hold_the_secret_seed(tmp_path):
    seed = "seed: {variable: rng_seed, autograder_value: 424242, student_value: 1}"
    source = notebook(
        raw(f"# ASSIGNMENT CONFIG\n{seed}"),
        code("rng_seed = 1"),
        question("name: q", "x = rng_seed % 2 # SOLUTION", code("x < 2", "True")),
    )
    student = notebook(code("rng_seed = 1"), code("x = rng_seed % 2"))
    write_files(tmp_path, {"hw.ipynb": source, "class/ada/hw.ipynb": student})
    grader("init", tmp_path / "course", "--empty")
    grader("import", "../hw.ipynb", cwd=tmp_path / "course")
    grader("grade", "../class", "--out", "../results", cwd=tmp_path / "course")
    result = result_of(tmp_path / "results", "ada")
    assert result["score"] == 1 and "rng_seed = ..." in str(result) and "424242" not in str(result)
