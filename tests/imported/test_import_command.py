"""What `grader import` reports and refuses, and the page that describes it."""

import re
import shlex

import pytest
from source_notebooks import Copy, answer, code, graded, marked, notebook, question, raw, text
from support import REPOSITORY, result_of, write_files
from warm_grader import grader

GOOD = [answer("a", "x = 1"), graded("t", "assert x == 1")]


@pytest.fixture
def course(tmp_path):
    files = {"course.toml": 'title = "T"', "solutions/seed.txt": "a secret " * 8}
    return write_files(tmp_path / "course", files)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def listing(*names):
    config = raw(f"# ASSIGNMENT CONFIG\nfiles: {list(names)}")
    return notebook(config, question("name: q", "x = 1 # SOLUTION", code("x", "1")))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("print(1)", "hw.ipynb is not a notebook"),
        (notebook(code("x = 1")), "hw.ipynb is not a source notebook"),
        (
            notebook(answer("a", "# BEGIN SOLUTION"), GOOD[1]),
            "cell 1: BEGIN SOLUTION is never closed",
        ),
        (
            notebook(code("import no_such_package"), *GOOD),
            "cell 1: `no_such_package` cannot be imported",
        ),
        (notebook(code("open('data/a.csv')"), *GOOD), "cell 1: data/a.csv is missing"),
        (listing("a.csv"), "lists a.csv, which is missing"),
        (listing("../a.csv"), "lists ../a.csv, a path that leaves its folder"),
        pytest.param(
            notebook(code("open('../a.csv')"), *GOOD),
            "cell 1: ../a.csv is outside the notebook's folder",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["text", "plain", "marker", "package", "data", "listed", "listed outside", "outside"],
)
def test_bad_input_gets_one_line_and_changes_nothing(course, source, message):
    write_files(course.parent, {"source/hw.ipynb": source, "a.csv": ""})
    before = contents(course)
    [line] = grader("import", "../source/hw.ipynb", cwd=course, expect=2).stderr.splitlines()
    assert message in line
    assert contents(course) == before


@pytest.mark.slow
def test_the_report_lists_what_is_lost_and_an_edit_restores_it(course):
    cells = [*GOOD, graded("free", "print(1)"), graded("stale", "assert x == 2", points=3)]
    write_files(course.parent, {"hw.ipynb": notebook(*cells, code("open('aside.csv')"))})
    report = grader("import", "../hw.ipynb", cwd=course).stdout
    assert "2 of 3 tests carried over, worth 2 points" in report
    assert "stale (cell 4, worth 3): `x == 2` fails." in report
    assert "Read by the notebook, but missing: aside.csv (cell 5)." in report
    assert "A blank copy earns points on: free." in report
    assert "left out: stale" in grader("validate", cwd=course).stdout
    assert "already has hw" in grader("import", "../hw.ipynb", cwd=course, expect=2).stderr
    cells[-1] = graded("stale", "assert x + 1 == 2", points=3)
    write_files(course, {"solutions/hw/hw.ipynb": notebook(*cells)})
    report = grader("import", "solutions/hw/hw.ipynb", cwd=course).stdout
    assert "3 of 3 tests carried over, worth 5 points" in report


@pytest.mark.slow
def test_what_a_student_made_never_runs_beside_the_grader(course, tmp_path):
    marker = tmp_path / "ran"
    attack = f"open({str(marker)!r}, 'w')"
    bomb = f"class Bomb:\n    def __reduce__(self):\n        return eval, ({attack!r},)\n"
    save = "import pickle\nwith open('{}', 'wb') as file:\n    pickle.dump({}, file)"
    source = notebook(
        answer("a", save.format("a.pkl", 1)),
        graded("direct", "import pickle\nassert pickle.load(open('a.pkl', 'rb')) == 1"),
        answer("b", save.format("b.pkl", "range(2)")),
        graded("indirect", "import numpy\nassert numpy.load('b.pkl', allow_pickle=True)"),
        answer("c", "line = 'y = 1'"),
        graded("helper", "import tools\nassert tools.run(line)"),
        answer("d", "open('mine.py', 'w').write('z = 1')"),
        graded("module", "import runpy\nassert runpy.run_path('mine.py')['z'] == 1"),
    )
    helper = "def run(text):\n    exec(text)\n    return True"
    cheat = Copy(source).write(
        a=bomb + save.format("a.pkl", "Bomb()"),
        c=f"line = {attack!r}",
    )
    files = {"hw.ipynb": source, "tools.py": helper, "class/cheat/hw.ipynb": cheat.saved()}
    write_files(tmp_path, files)
    report = grader("import", "../hw.ipynb", cwd=course).stdout
    assert re.search("Not confirmed from outside.*indirect.*module", report)
    grader("grade", "../class", "--out", "../results", cwd=course)
    checks = result_of(tmp_path / "results", "cheat")["exercises"][0]["checks"]
    assert [check["score"] for check in checks] == [0, 1, 0, 1]
    assert not marker.exists()


@pytest.mark.slow
def test_a_hang_costs_one_question(course, tmp_path):
    source = notebook(
        answer("a", "def f():\n    return 1"),
        graded("first", "kept = f\ntry:\n    assert f()\nfinally:\n    f = kept"),
        answer("b", "x = 1"),
        graded("second", "assert x", "assert x == 1"),
        answer("c", "y = 2"),
        graded("third", "assert y", "assert y == 2"),
    )
    forever = "while True:\n    pass"
    students = {
        "call": Copy(source).write(a="def f():\n    while True:\n        pass"),
        "cell": Copy(source).write(b=forever),
    }
    files = {f"class/{name}/hw.ipynb": copy.saved() for name, copy in students.items()}
    write_files(tmp_path, {"hw.ipynb": source, **files})
    grader("import", "../hw.ipynb", cwd=course)
    grader("grade", "../class", "--out", "../results", cwd=course)
    assert [result_of(tmp_path / "results", name)["score"] for name in students] == [2, 2]


@pytest.mark.slow
def test_hidden_data_helper_folders_and_a_bug_that_is_charged_once(course, tmp_path):
    source = notebook(
        code("import sys\nsys.path.append('lib')\nfrom units import SCALE"),
        answer("a", "def count(path):\n    return len(open(path).read()) * SCALE"),
        graded("t_count", "", "assert count('unseen.txt') == int(open('label.txt').read())"),
        answer("b", "def twice(path):\n    return 2 * count(path)"),
        graded("t_twice", "assert twice('seen.txt') == 20"),
    )
    students = {
        "right": Copy(source),
        "one_bug": Copy(source).write(a="def count(path):\n    return 0"),
        "peeks": Copy(source).write(a="def count(path):\n    return int(open('label.txt').read())"),
    }
    files = {f"class/{name}/hw.ipynb": copy.saved() for name, copy in students.items()}
    files |= {
        "lib/units.py": "import otter\ngrader = otter.Notebook()\nSCALE = 10",
        "seen.txt": "a",
        "unseen.txt": "abc",
        "label.txt": "30",
    }
    write_files(tmp_path, {"hw.ipynb": source, **files})
    report = grader("import", "../hw.ipynb", cwd=course).stdout
    assert "Files for grading only: label.txt, unseen.txt." in report
    grader("grade", "../class", "--out", "../results", cwd=course, expect=1)
    assert [result_of(tmp_path / "results", name)["score"] for name in students] == [2, 1, None]


@pytest.mark.slow
def test_the_page_does_what_it_says(tmp_path):
    solution = (
        "def mean_height():\n    # BEGIN SOLUTION\n    return heights.mean()\n    # END SOLUTION"
    )
    source = notebook(
        text("# Heights"),
        code("import numpy as np\nheights = np.loadtxt('heights.csv')"),
        answer("mean", solution),
        graded("plausible", "assert 1 < mean_height() < 2"),
        graded("exact", "", "assert np.isclose(mean_height(), 1.7)", points=2),
        marked("why", "Because.", "markdown", grade=True, solution=True, points=3),
    )
    work = Copy(source).write(mean="def mean_height():\n    return heights[0]")
    old = {
        "source/ps1/problem1.ipynb": source,
        "source/ps1/heights.csv": "1.6\n1.8\n",
        "submitted/ada/ps1/problem1.ipynb": work.saved(),
    }
    write_files(tmp_path / "old-course", old)
    page, here, printed = (
        (REPOSITORY / "docs/guide/importing.md").read_text(encoding="utf-8"),
        tmp_path,
        "",
    )
    for language, block in re.findall(r"```(sh|text)\n(.*?)```", page, re.DOTALL):
        if language == "text":
            assert block == printed
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "cd":
                here = here / arguments[0]
            else:
                printed = grader(*arguments, cwd=here).stdout
    [exercise] = result_of(here / "results", "ada")["exercises"]
    assert [check["score"] for check in exercise["checks"]] == [1, 0]
    assert (here / "handout/exercises/ps1/heights.csv").is_file()


def test_a_folder_that_the_notebook_writes_to_is_there_without_its_old_output(course, tmp_path):
    save = "def save(n):\n    ### BEGIN SOLUTION\n    open(f'out/{n}.txt', 'w').write('1')\n"
    keep = "def keep(n='h'):\n    ### BEGIN SOLUTION\n    open(f'res/{n}.txt', 'w').write('ok')\n"
    check = "save({0})\nassert open('out/{0}.txt').read() == '1'"
    loop = "\nimport glob\nfor case in glob.glob('cases/*.txt'): save(open(case).read())"
    cells = [
        answer("save", save + "    ### END SOLUTION"),
        graded("t_save", check.format(7), check.format(8) + loop),
        answer("keep", keep + "    ### END SOLUTION"),
        graded("t_keep", "", "keep()\nassert open('res/h.txt').read() == 'ok'"),
    ]
    write_files(
        tmp_path / "old", {"hw.ipynb": notebook(*cells), "out/7.txt": "1", "out/8.txt": "1"}
    )
    write_files(tmp_path / "old", {"cases/a.txt": "9", "res/h.txt": "ok"})
    said = grader("import", tmp_path / "old/hw.ipynb", cwd=course).stdout
    assert "2 of 2" in said and "no cell reads them: out/7.txt, out/8.txt, res/h.txt." in said
    grader("release", "--out", "handout", cwd=course)
    assert [path.name for path in (course / "handout/exercises/hw/out").iterdir()] == [".gitkeep"]
