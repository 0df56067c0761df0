"""Source notebooks of each format, the students' copy, and the files beside them."""

import json

import nbformat
import pytest
from source_notebooks import answer, code, graded, marked, notebook, question, raw, text
from support import write_files

from grader.course.notebooks.files import find_files
from grader.course.notebooks.handout import public_part, students_notebook
from grader.course.notebooks.reading import read_source_notebook
from grader.errors import GraderError


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))

    def read(*cells, files=()):
        write_files(tmp_path, {"hw.ipynb": notebook(*cells), **dict(files)})
        return read_source_notebook(tmp_path / "hw.ipynb")

    return read


def handout(source):
    document = nbformat.reads(students_notebook(source).decode(), 4)
    nbformat.validate(document)
    return [cell.source for cell in document.cells]


def worth(source):
    return {(test.name, test.hidden): test.points for test in source.tests}


def test_nbgrader_handout_has_nothing_of_the_staff(read):
    solved = answer(
        "a", "def f():\n    ### BEGIN SOLUTION\n    return SECRET\n    ### END SOLUTION"
    )
    solved["outputs"] = code("", shows="SECRET")["outputs"]
    solved["metadata"]["notes"] = "SECRET"
    written = marked("why", "SECRET ![](attachment:a.png)", "markdown", grade=True, solution=True)
    written["attachments"] = {"a.png": {"image/png": "SECRET"}}
    scheme = "Plot it.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    source = read(
        solved,
        answer("b", "x = SECRET"),
        code("y = 1\n# BEGIN SOLUTION\nSECRET\n# END SOLUTION"),
        graded("t", "assert f()", "assert SECRET", points=2),
        graded("u", '"""Only hidden."""', "assert x"),
        written,
        marked("plot", scheme, "markdown", task=True, points=4),
    )
    assert "SECRET" not in students_notebook(source).decode() + repr(public_part(source))
    assert handout(source)[0] == "def f():\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    assert worth(source) == {("t", False): 0, ("t", True): 2, ("u", True): 1}
    by_hand = [(item.name, item.points, item.cell, item.scheme[:6]) for item in source.hand_marked]
    assert by_hand == [("why", 0, "why", "SECRET"), ("plot", 4, "", "SECRET")]


def test_changed_markers_are_read_without_running_the_config(read):
    config = (
        "raise SystemExit\nc.ClearSolutions.begin_solution_delimeter = 'DEBUT'\n"
        "c.ClearSolutions.end_solution_delimeter = 'FIN'\n"
        "c.ClearSolutions.code_stub = {'python': '# À vous'}\n"
    )
    cells = answer("a", "x = 1\n# DEBUT\ny = 2\n# FIN"), graded("t", "assert y")
    assert handout(read(*cells, files={"nbgrader_config.py": config}))[0] == "x = 1\n# À vous"


def test_autotest_values_come_from_the_solution(read):
    test = graded("t", "### AUTOTEST x; y\n### HASHED AUTOTEST word", "### AUTOTEST x + 1")
    source = read(answer("a", "x, y, word = 6 * 7, 1 / 3, 'owl'"), test)
    public, whole = (test.cases[0].code for test in source.tests)
    assert "'42'" in public and "owl" not in public
    assert "'43'" in whole and "'43'" not in public
    exec(whole, {"x": 42, "y": 0.334, "word": "owl"})
    with pytest.raises(AssertionError, match="value of word"):
        exec(whole, {"x": 42, "y": 0.334, "word": "cat"})


@pytest.mark.parametrize(
    ("solution", "blank"),
    [
        ("x = 2 # SOLUTION", "x = ..."),
        ("a, b = f(k=1) #SOLUTION", "a, b = ..."),
        ("t['a = b'] = 2 # SOLUTION", "t['a = b'] = ..."),
        ("x: int = 2 # SOLUTION", "x: int = ..."),
        ("plot(x, color='r') # SOLUTION", "..."),
        ("x == 2 # SOLUTION", "..."),
        ("def f():\n    y = 1 # SOLUTION NO PROMPT\n    return y # SOLUTION", "def f():\n    ..."),
        ("seed(1) # SEED\nx = 1\nprint(x) # IGNORE", "x = 1"),
        (
            '# BEGIN SOLUTION NO PROMPT\nx = 2\n# END SOLUTION\n""" # BEGIN PROMPT\nx = ...\n'
            '""" # END PROMPT',
            "x = ...",
        ),
    ],
)
def test_otter_line_markers(read, solution, blank):
    assert handout(read(question("name: q", solution, code("1", "1"))))[0] == blank


def own(points):
    return code(f'""" # BEGIN TEST CONFIG\npoints: {points}\n""" # END TEST CONFIG\nx', "1")


@pytest.mark.parametrize(
    ("settings", "tests", "points"),
    [
        ("", [code("x"), code("x")], [0.5, 0.5]),
        ("points: 5", [own(1), code("x"), code("x")], [1, 2, 2]),
        ("", [own(3), code("x")], [3, 0]),
        ("", [own(0), code("x")], [0, 1]),
        ("points: [1, 4]", [code("x"), code("x")], [1, 4]),
        ("points:\n  each: 2", [code("x"), code("x")], [2, 2]),
        ("points: 4\nall_or_nothing: true", [code("x"), code("# HIDDEN\nx")], [0, 4]),
    ],
)
def test_otter_points(read, settings, tests, points):
    source = read(question(f"name: q\n{settings}", "x = 1 # SOLUTION", *tests))
    assert list(worth(source).values()) == points


def test_otter_fences_written_answers_and_seeds(read):
    source = read(
        raw("# ASSIGNMENT CONFIG\nseed: {variable: s, autograder_value: 7, student_value: 1}"),
        code("import otter\ngrader = otter.Notebook()"),
        code("s = 7"),
        code("# IGNORE\nSECRET"),
        text("Intro\n```otter\n# BEGIN QUESTION\nname: why\nmanual: true\npoints: 3\n```\nWhy?"),
        raw("# BEGIN SOLUTION"),
        text("SECRET"),
        raw("# END SOLUTION"),
        text("```otter\n# END QUESTION\n```"),
    )
    stub = "_Type your answer here, replacing this text._"
    assert handout(source) == ["s = 1", "Intro", "Why?", stub]
    [item] = source.hand_marked
    assert (item.points, item.cell, item.scheme) == (3, "answer:why", "SECRET")
    assert json.loads(students_notebook(source))["cells"][-1]["metadata"]["tags"] == ["answer:why"]


def test_otter_v0(read):
    source = read(
        text("Set x.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```"),
        code("x = 2 # SOLUTION"),
        code("# TEST\nx > 0", "True"),
        code("## Hidden Test ##\nx", "2"),
        code("y = 3 # SOLUTION"),
        text("Why?\n```\nBEGIN QUESTION\nname: q2\nmanual: true\n```"),
        text("**SOLUTION:** SECRET"),
    )
    assert worth(source) == {("q1_1", False): 1, ("q1_2", True): 1}
    assert [item.name for item in source.hand_marked] == ["q2"]
    assert {"Set x.", "x = ...", "y = ..."} < set(handout(source))
    assert "SECRET" not in "".join(handout(source))


def test_otter_test_files(read, tmp_path):
    ok = {"name": "q1", "points": 3, "suites": [{"cases": [
        {"code": ">>> y = x\n>>> y\n2\n>>> y > 0\nTrue", "hidden": False, "points": 1},
        {"code": ">>> x\n2"},
    ]}]}  # fmt: skip
    functions = "name = 'q2'\nimport math\n@test_case(points=4)\ndef test_it(x):\n    assert x"
    files = {"tests/q1.py": f"test = {ok}", "tests/q2.py": functions}
    source = read(code("x = 2 # SOLUTION"), code("grader.check('q1')"), code("x = 3"), files=files)
    assert worth(source) == {("q1_1", False): 1, ("q1_2", True): 2, ("q2_1", False): 4}
    assert [case.expected for case in source.tests[0].cases] == ["", "2\n", "True\n"]
    assert [cell.name or cell.handout for cell in source.cells] == ["x = ...", "q1", "x = 3", "q2"]
    assert find_files(source, tmp_path / "hw.ipynb").staff == list(files)
    with pytest.raises(GraderError, match="no line of it is marked"):
        read(code("x = ..."), code("grader.check('q1')"))


def test_written_questions_in_what_otter_assign_made(read):
    begin, end = "<!-- BEGIN QUESTION -->\n", "<!-- END QUESTION -->\n"
    source = read(
        text(f"{begin}## Part A\nSet x."),
        code("x = 2 # SOLUTION"),
        code("grader.check('q1')"),
        text(f"{end}{begin}Why?\n\n_Points:_ 2.5"),
        text("**SOLUTION:** SECRET"),
        text(f"{end}{begin}Plot it."),
        code("print('SECRET') # SOLUTION"),
        text(end),
        files={"tests/q1.py": "name = 'q1'\n@test_case()\ndef test_it(x):\n    assert x"},
    )
    found = [(item.title, item.points, "SECRET" in item.scheme) for item in source.inferred]
    assert found == [("Part A (written_1)", 2.5, True), ("Part A (written_2)", 1, True)]
    given = students_notebook(source).decode()
    assert "SECRET" not in given and all(item.cell in given for item in source.inferred)
    assert not public_part(source).inferred


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([code("x = 1")], "is not a source notebook"),
        (
            [answer("a", "### BEGIN SOLUTION\nx = 1"), graded("t", "x")],
            "cell 1: BEGIN SOLUTION is never",
        ),
        ([graded("t", "x"), graded("t", "y")], "cell 2: its grade_id 't' is also that of cell 1"),
        ([graded("t", "x", points="many")], "cell 1: it is worth 'many'"),
        ([graded("t", "### AUTOTEST nothing")], "cell 1: its AUTOTEST line stops with NameError"),
        (question("name: q", "x = 1")[:-1], "cell 1: BEGIN QUESTION is never closed"),
        (question("name: q", "# BEGIN SOLUTION\nx = 1"), "cell 3: BEGIN SOLUTION is never closed"),
        (question("points: 1", "x = 1"), "cell 1: the question has no name"),
        (question("name: [", "x = 1"), "cell 1: its YAML is not valid"),
        (question("name: q\npoints: [1, 2]", "x = 1", code("x")), "2 entries for 1 tests"),
        (question("name: q\npoints: 1", "x = 1", own(2)), "worth 2, more than it is"),
    ],
)
def test_mistakes_name_their_cell(read, cells, message):
    with pytest.raises(GraderError, match=message):
        read(*cells)


def test_files_go_to_those_who_need_them(read, tmp_path):
    names = "data/a.csv data/labels.csv days/1.txt util.py deep.py out.csv private.txt fig.png"
    source = read(
        text("![](fig.png)"),
        code("import util\nfolder = 'data'\nopen(f'days/{1}.txt')"),
        answer("a", "table.to_csv('out.csv')"),
        graded("t", "open('out.csv')", "open('data/labels.csv')"),
        files=dict.fromkeys(names.split(), "") | {"util.py": "import deep"},
    )
    files = find_files(source, tmp_path / "hw.ipynb")
    assert files.provided == ["data/a.csv", "days/1.txt", "deep.py", "fig.png", "util.py"]
    assert (files.staff, files.unused) == (["data/labels.csv"], ["out.csv", "private.txt"])
