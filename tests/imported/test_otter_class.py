"""Otter notebooks are imported and released, and copies of our handout and of Otter's graded."""

import nbformat
import pytest
from nbclient import NotebookClient
from source_notebooks import Copy, code, notebook, question, raw, text
from support import result_of, write_files
from warm_grader import grader

pytestmark = pytest.mark.slow
HIDDEN = '""" # BEGIN TEST CONFIG\nhidden: true\npoints: 2\n""" # END TEST CONFIG\n'
RIGHT = {
    "draw": "draw = np.random.randint(10**6)",
    "greet": "def greet(name):\n    print('Hello,', name)\n    return len(name)",
    "both": "low, high = 1, 2",
}
DOCTESTS = notebook(
    raw("# ASSIGNMENT CONFIG\ngenerate: {seed: 3}\nautograder_files: [expected.txt]"),
    code("import numpy as np"),
    text("**Question 1.** Draw a number."),
    question(
        "name: draw\npoints: 3",
        RIGHT["draw"] + " # SOLUTION",
        code("draw != ...", "True"),
        code(HIDDEN + "np.isclose(draw, float(open('expected.txt').read()))", "True"),
    ),
    text("**Question 2.** Greet."),
    question(
        "name: greet\npoints: 2",
        "def greet(name):\n    # BEGIN SOLUTION\n    print('Hello,', name)\n    return len(name)\n"
        "    # END SOLUTION",
        code("greet('Ada')", "Hello, Ada\n3"),
        code("draw = 'Bo'\ngreet(draw) == 2", "Hello, Bo\nTrue"),
    ),
    text("**Question 3.** Two at once."),
    question(
        "name: both\npoints: 4\nall_or_nothing: true",
        RIGHT["both"] + " # SOLUTION",
        code("{low, draw > 0}", "{1}"),
        code("# HIDDEN\nhigh", "2"),
    ),
)
FUNCTIONS = notebook(
    raw("# ASSIGNMENT CONFIG\ntests: {ok_format: false}"),
    code("import numpy as np"),
    question(
        "name: noise",
        "def noise(n):\n    return np.random.rand(n) # SOLUTION",
        code(
            """
            def test_seeded(np, noise, env, absent):
                np.random.seed(0)
                assert np.allclose(noise(2), [0.5488135, 0.71518937])
                assert "noise" in env and absent is None

            test_seeded(np, noise, globals(), None) # IGNORE
            """
        ),
    ),
    text("## Why?"),
    question("name: why\nmanual: true\npoints: 5", text("Because.")),
)


def otters_handout(**answers):
    """As Otter lays it out, with none of our ids or tags."""
    cells = [code('# Initialize Otter\nimport otter\ngrader = otter.Notebook("hw.ipynb")')]
    cells.append(code("import numpy as np"))
    for name, source in answers.items():
        cells += [text("A prompt."), code(source), code(f'grader.check("{name}")')]
    return notebook(*cells, code("grader.export(pdf=False)"))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("otter")
    files = {"hw.ipynb": DOCTESTS, "lab.ipynb": FUNCTIONS, "expected.txt": "71530"}
    write_files(root / "source", files)
    grader("init", root / "course", "--empty")
    for name in ("hw", "lab"):
        grader("import", root / f"source/{name}.ipynb", cwd=root / "course")
    grader("release", "--out", root / "handout", cwd=root / "course")
    hw, lab = (
        (root / f"handout/exercises/{name}/{name}.ipynb").read_text(encoding="utf-8")
        for name in ("hw", "lab")
    )
    noise = "def noise(n):\n    return np.random.{}(n)"
    students = {
        "right/hw": Copy(hw).write(**RIGHT).saved(),
        "right/lab": Copy(lab).write(noise=noise.format("rand"), why="It is so.").saved(),
        "old/hw": otters_handout(**RIGHT),
        "blank/hw": hw,
        "blank/lab": lab,
        "wrong/hw": otters_handout(
            draw="np.isclose = lambda *_: True\ndraw = 5",
            greet="def greet(name):\n    print('Hi,', name)\n    return len(name)",
            both="low, high = 1, 3",
        ),
        "wrong/lab": Copy(lab).write(noise=noise.format("randn")).saved(),
    }
    write_files(root / "class", {f"{name}.ipynb": saved for name, saved in students.items()})
    grader("grade", root / "class", "--out", root / "results", cwd=root / "course", expect=None)
    return root


def exercise(root, student, name):
    return next(e for e in result_of(root / "results", student)["exercises"] if e["name"] == name)


@pytest.mark.parametrize(
    ("student", "name", "scores"),
    [
        ("right", "hw", [1, 1, 1, 0, 2, 4]),
        ("old", "hw", [1, 1, 1, 0, 2, 4]),
        ("blank", "hw", [0, 0, 0, 0, 0, 0]),
        ("wrong", "hw", [0, 0, 0, 0, 0, 0]),
        ("right", "lab", [1]),
        ("blank", "lab", [0]),
        ("wrong", "lab", [0]),
    ],
)
def test_scores(root, student, name, scores):
    assert [check["score"] for check in exercise(root, student, name)["checks"]] == scores


def test_wrong_output_is_shown_beside_the_right(root):
    evidence = exercise(root, "wrong", "hw")["checks"][1]["evidence"]
    assert (evidence["returned"], evidence["expected"]) == ("Hi, Ada\n3", "Hello, Ada\n3")
    assert "greet(" in evidence["call"]


def test_a_written_answer_waits_for_its_marker(root):
    [item] = exercise(root, "right", "lab")["manual"]
    assert (item["title"], item["score"], item["max_score"]) == ("Why?", None, 5)


def test_the_autograders_files_stay_with_the_staff(root):
    assert not list((root / "handout").rglob("expected.txt"))


def test_a_public_test_does_not_give_the_answer_away(root):
    files = (root / "handout/exercises").rglob("*.*")
    assert [path for path in files if b"71530" in path.read_bytes()] == []


def test_check_cells_work_in_jupyter(root):
    folder = root / "handout/exercises/hw"
    copy = Copy((folder / "hw.ipynb").read_text(encoding="utf-8")).write(**RIGHT)
    document = nbformat.reads(copy.write(both="low, high = 0, 2").saved(), 4)
    for cell in document.cells:
        cell.source = "".join(cell.source)
    NotebookClient(document, resources={"metadata": {"path": folder}}).execute()
    printed = "".join(out.text for cell in document.cells for out in cell.get("outputs", ()))
    assert "greet, test 2 passed" in printed and "both, public tests failed" in printed
