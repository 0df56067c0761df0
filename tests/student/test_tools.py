"""One task at a time, hints, replaying a check, importing another exercise, and updating."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from own_course import write_course
from report_support import check, result
from support import grader, write_files

from grader.results.report.page import render_report
from grader.student.notebook import _frame

FIRST = "def double(x):\n    return 2 * x\n\n\ndef half(x):\n    return x / 2\n"
CHECKS = """
def test_double(student):
    assert_close(student.double(np.array([1.0, 4.0])), [2, 8])

def test_half(student):
    assert student.half(4) == 2
"""
HINTS = {"exercises/first/hints.toml": '[hints]\nhalf = ["Divide.", "By two."]\n'}
WORK = "exercises/first/first.py"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("tools")
    write_course(root, FIRST, CHECKS, files=HINTS, name="first")
    write_course(
        root, "one = 1", "def test_one(student):\n    assert student.one == 1", name="second"
    )
    grader("release", "--out", "handout", "--exercise", "first", cwd=root)
    return root


@pytest.fixture
def handout(course, tmp_path):
    return shutil.copytree(course / "handout", tmp_path / "handout")


def python(*arguments, cwd, input=""):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=cwd, input=input, capture_output=True, encoding="utf-8")
    return done.stdout + done.stderr


def test_one_task_and_its_hints(handout):
    write_files(handout, {WORK: FIRST.replace("/ 2", "/ 3")})
    assert "half" not in grader("check", "double", cwd=handout).stdout
    assert "double, half" in grader("check", "first.third", cwd=handout, expect=2).stderr
    said = grader("hint", cwd=handout).stdout
    assert "Divide." in said and "By two" not in said
    assert "By two" in grader("hint", "half", cwd=handout).stdout


def test_the_reports_line_replays_the_check(handout):
    write_files(handout, {WORK: FIRST.replace("2 * x", "3 * x")})
    said = grader("check", cwd=handout, expect=1).stdout
    line = said[said.index("grader.replay(") :].partition("\n")[0]
    script = f"import grader\ncase = {line}\nprint(case.x, case.run(), case.expected)\ncase.debug()"
    said = python("-c", script, cwd=handout, input="p x * 111\nc\n")
    assert "[1. 4.] [ 3. 12.] [2. 8.]" in said.replace("[2 8]", "[2. 8.]") and "444." in said


@pytest.mark.parametrize("wrong", ["3 * x", "x[5]"])
def test_pdb_stops_in_the_students_frame(handout, wrong):
    write_files(handout, {WORK: FIRST.replace("2 * x", wrong)})
    said = python("-m", "pytest", "--pdb", cwd=handout, input="p x * 111\nc\nc\n")
    assert "444." in said and "first.py(2)double()" in said


IN_A_NOTEBOOK = """
import pathlib, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.display_pub.publish = lambda data, **more: print(data["text/plain"])
for cell in sys.argv[1:]:
    shell.run_cell(cell, store_history=True)
"""


def test_a_notebook_is_told_briefly_what_is_wrong(handout, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Threads make a busy machine look far slower.
    with (handout / "exercises/first/exercise.toml").open("a") as settings:
        settings.write("\nseconds = 0.2\n")
    write_files(handout, {WORK: FIRST.replace("2 * x", "3 * x")})
    cells = (
        "import grader, pathlib\nfrom first import double\ndef half(x):\n    while True: pass",
        "grader.check('double');",
        f"pathlib.Path({WORK!r}).write_text({FIRST!r})\ngrader.check('double');",
        "grader.check('half');",
        "grader.hint('first')",
        "grader.check('first.halve')",
    )
    said = python("-c", IN_A_NOTEBOOK, *cells, cwd=handout)
    for part in ("FAILED  double", "1 public check passed", "`half` did not finish", "Divide."):
        assert part in said, said
    assert "no task named 'halve'" in said and "Traceback" not in said


def test_a_notebooks_report_follows_its_theme(browser):
    report = render_report(result(check("a")), None)
    for system, text, scheme in (("light", "white", "dark"), ("dark", "black", "light")):
        with browser.new_page(color_scheme=system) as tab:
            tab.set_content(f'<body style="color:{text}">{_frame(report)}')
            style = "getComputedStyle(frames[0].document.documentElement)"
            assert tab.evaluate(f"{style}.colorScheme") == scheme


def test_update_brings_corrections_and_keeps_work(course, handout, tmp_path):
    mine = FIRST + "# mine\n"
    write_files(handout, {WORK: mine, "exercises/first/test_public.py": "# spoilt"})
    corrected = shutil.copytree(
        course, tmp_path / "course", ignore=shutil.ignore_patterns("handout")
    )
    write_files(
        corrected, {"solutions/first/first.py": FIRST.replace("(x):", '(x):\n    """New."""')}
    )
    grader("release", "--out", tmp_path / "next", cwd=corrected)
    archive = shutil.make_archive(tmp_path / "next", "zip", tmp_path, "next")
    said = grader("update", archive, cwd=handout).stdout
    assert "left as it is" in said and "New: second" in said
    assert (handout / WORK).read_text() == mine
    assert "New." in (handout / ".numgrade/new" / WORK).read_text()
    assert [path.read_text() for path in handout.glob(".numgrade/replaced/**/*.py")] == ["# spoilt"]
    grader("check", "first", cwd=handout)
    assert (
        "not a whole handout"
        in grader("update", tmp_path / "course/exercises", cwd=handout, expect=2).stderr
    )

    # The next exercise imports this one, from its file and then from a notebook.
    script = "import grader\nfrom first import double\nprint(double(21))"
    assert python("-c", script, cwd=handout / "exercises/second") == "42\n"
    (handout / WORK).unlink()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(FIRST + "print(1)")])
    nbformat.write(notebook, handout / "exercises/first/first.ipynb")
    assert python("-c", script, cwd=handout / "exercises/second") == "42\n"
