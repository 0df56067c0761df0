"""The student's loop, in a released handout."""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import zipfile

import nbformat
import pytest
from support import REPOSITORY, grader, reference_source, result_of, write_files

from grader.course import load_course
from grader.course.mistakes import read_variants

NAME = "linear_regression"
STUB = f"exercises/{NAME}/{NAME}.py"
RIGHT = reference_source(NAME)
HALVED = RIGHT.replace("2 / len(X)", "1 / len(X)")

# What a student's Windows laptop lacks.
WITHOUT_UNIX = """
import os, sys
del os.fork
for name in ("resource", "landlock", "pyseccomp", "termios", "pwd", "grp", "fcntl"):
    sys.modules[name] = None
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    out = tmp_path_factory.mktemp("release") / "handout"
    exercises = ("--exercise", NAME, "--exercise", "distances")
    grader("release", "--out", out, *exercises, "--notebooks", "--stand-in-data")
    return out


@pytest.fixture
def handout(released, tmp_path):
    return shutil.copytree(released, tmp_path / "handout")


def python(*arguments, cwd, input=""):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, input=input, capture_output=True, encoding="utf-8")


def test_the_handout_holds_no_secret(released):
    everything = b"".join(path.read_bytes() for path in released.rglob("*") if path.is_file())
    seed = (REPOSITORY / "solutions/seed.txt").read_bytes().strip()
    for secret in (seed, b"np.linalg.lstsq(X, y)", b"def test_fit_scales", b"np.linalg.inv(X.T"):
        assert secret not in everything


@pytest.mark.slow
def test_release_refuses_leaks_and_keeps_work(handout, tmp_path):
    write_files(handout, {STUB: RIGHT})
    assert "left as it is" in grader("release", "--out", handout, expect=2).stderr
    assert (handout / STUB).read_text(encoding="utf-8") == RIGHT
    course, out = tmp_path / "course", tmp_path / "out"
    grader("init", course)
    release = ("release", "--out", out, "--course", course, "--exercise", NAME)
    seed = (course / "solutions/seed.txt").read_text(encoding="utf-8")
    for name, content, cause in (
        ("notes.txt", seed, "secret seed"),
        ("large.bin", "\0" * ((8 << 20) - 10) + seed, "secret seed"),
        ("old.txt", RIGHT, "solutions/"),
        ("mine.py", "def predict(a, b):\n    return b @ a", "answer to `predict`"),
        ("draft.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": RIGHT}]}), "answer"),
        ("test_hidden.py", "def test_more(student): ...", "for the staff"),
    ):
        write_files(course / "exercises" / NAME, {name: content})
        assert cause in grader(*release, expect=2).stderr and not out.exists()
        (course / "exercises" / NAME / name).unlink()
    grader(*release)
    grader(*release)
    write_files(course, {STUB: RIGHT})
    assert "holds a solution" in grader(*release, expect=2).stderr


def test_from_stub_to_submission(handout, tmp_path):
    said = grader("check", cwd=handout, expect=1).stdout
    assert said.count("not started") >= 2 and "Next: write `l1`" in said

    write_files(
        handout,
        {STUB: HALVED.replace("    return 1 /", "    print('debug\\x1b[2J')\n    return 1 /")},
    )
    said = grader("check", "--html", cwd=handout / "exercises" / NAME, expect=1).stdout
    for part in (
        "mse_gradient(w, X, y)",
        "Expected",
        "Returned",
        "debug\\x1b",
        "half of the gradient",
    ):
        assert part in said
    assert "Hidden checks are worth" in said and "Next: fix `mse_gradient`" in said
    assert "<svg" in (handout / "exercises" / NAME / "report.html").read_text(encoding="utf-8")

    helper = {"maths.py": "import numpy as np\nfit = lambda X, y: np.linalg.pinv(X) @ y"}
    write_files(
        handout / "exercises" / NAME, {f"{NAME}.py": RIGHT + "from maths import fit\n", **helper}
    )
    assert "6 more points" in grader("check", NAME, cwd=handout).stdout
    assert "distances.py is untouched" in grader("submit", cwd=handout).stdout
    with zipfile.ZipFile(handout / "submission.zip") as archive:
        assert sorted(archive.namelist()) == ["distances.py", f"{NAME}.py", "maths.py"]
    grader("grade", handout / "submission.zip", "--out", tmp_path / "out", "--exercise", NAME)
    assert result_of(tmp_path / "out", "submission")["score"] == 10


SAME_AS_STAFF = """
import json, sys
from pathlib import Path
from grader.course import find_course
from grader.grading import Confinement, Grader, Options
from grader.course.work import SourceFile, Work

course, name, found = find_course(), sys.argv[1], {}
grader = Grader(course, course.select([name]), Options(confinement=Confinement.OFF, hidden=False))
for path in Path(sys.argv[2]).glob("*/*.py"):
    work = Work({name: SourceFile(path.name, path.read_text(encoding="utf-8"))})
    checks = grader.grade(work, name).checks
    found[path.parent.name] = [[c.id, c.status, c.hint] for c in checks if not c.mend_first]
grader.close()
print(json.dumps(found))
"""


def test_verdicts_and_hints_are_those_of_the_staff(handout, tmp_path):
    for variant in read_variants(load_course(REPOSITORY).exercises[NAME]):
        write_files(tmp_path / "class" / variant.name, {f"{NAME}.py": variant.source})
    grader("grade", tmp_path / "class", "--out", tmp_path / "out", "--exercise", NAME)
    at_home = json.loads(python("-c", SAME_AS_STAFF, NAME, tmp_path / "class", cwd=handout).stdout)
    assert len(at_home) > 10
    for student, checks in at_home.items():
        graded = result_of(tmp_path / "out", student)["exercises"][0]["checks"]
        # A handout has no reference to stand in for an earlier task, so it says to mend that.
        own = [c for c in graded if not (c["hidden"] or c["mended"] or c["mend_first"])]
        at_grading = {c["id"]: [c["id"], c["status"], c["hint"]] for c in own}
        assert [check for check in checks if check[0] in at_grading] == list(at_grading.values())


@pytest.mark.slow
def test_without_fork_resource_landlock_or_utf8(handout, tmp_path):
    environment = {
        "PYTHONPATH": write_files(tmp_path / "site", {"sitecustomize.py": WITHOUT_UNIX}),
        "LC_ALL": "C",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
    }
    crashes = "def add_bias(X):\n    import os\n    os._exit(3)\n"
    write_files(handout, {STUB: f"{HALVED}\n{crashes}"})
    said = grader("check", NAME, "--html", cwd=handout, env=environment, expect=1).stdout
    assert "ended Python" in said and "half of the gradient" in said and "2.5 of 4" in said
    write_files(
        handout, {STUB: RIGHT + "while True: pass\n", "distances.py": reference_source("distances")}
    )
    assert "ran for too long" in grader("check", cwd=handout, env=environment).stdout
    grader("submit", "--exercise", "distances", cwd=handout, env=environment)
    arguments = (
        "grade",
        handout / "submission.zip",
        "--out",
        tmp_path / "out",
        "--exercise",
        "distances",
        "--stand-in-data",
    )
    assert "--no-sandbox" in grader(*arguments, env=environment, expect=2).stderr
    grader(*arguments, "--no-sandbox", env=environment)
    assert result_of(tmp_path / "out", "submission")["score"] == 10


def test_plain_pytest_and_breakpoints(handout):
    write_files(
        handout,
        {
            STUB: HALVED.replace(
                "    return np.dot(X, w)", "    breakpoint()\n    return np.dot(X, w)"
            )
        },
    )
    run = ("-m", "pytest", f"exercises/{NAME}")
    done = python(*run, cwd=handout, input="p w * 111\n" + "c\n" * 20)
    assert "222." in done.stdout and str(handout / STUB) in done.stdout
    assert "2 failed" in done.stdout and "half of the gradient" in done.stdout
    write_files(handout, {STUB: RIGHT})
    assert python(*run, cwd=handout).returncode == 0


def test_watch_checks_each_save(handout):
    command = [sys.executable, "-m", "grader", "check", NAME, "--watch"]
    with subprocess.Popen(
        command, cwd=handout, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        lines = queue.SimpleQueue()
        reader = threading.Thread(target=lambda: [lines.put(line) for line in process.stdout])
        reader.start()

        def verdict():
            while not (line := lines.get(timeout=60)).startswith("Public checks"):
                pass
            return line

        try:
            assert "0 of 4" in verdict()
            # The next save ends the check of this one, which would never finish in time.
            endless = RIGHT.replace("    return np.dot(X, w)", "    while True: pass")
            write_files(handout, {STUB: endless})
            time.sleep(0.5)
            for source, score in ((HALVED, "3 of 4"), (RIGHT, "4 of 4")):
                os.replace(
                    write_files(handout, {"saving.tmp": source}) / "saving.tmp", handout / STUB
                )
                assert score in verdict()
        finally:
            process.send_signal(2)
            reader.join(30)
            process.kill()


IN_A_NOTEBOOK = """
import sys, nbformat
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.display_pub.publish = lambda data, **more: print(*data.values())
code = [c for c in nbformat.read(sys.argv[1], 4).cells if c.cell_type == "code"]
cells = ["import grader", *(c.source for c in code if "no-grade" not in c.metadata.get("tags", ()))]
check = "grader.check('linear_regression')"
for cell in [*cells, check, sys.stdin.read(), check]:
    shell.run_cell(cell, store_history=True).raise_error()
"""


def test_a_released_notebook_checks_itself(handout):
    path = handout / "exercises" / NAME / f"{NAME}.ipynb"
    nbformat.validate(nbformat.read(path, 4))
    done = python("-c", IN_A_NOTEBOOK, path, cwd=path.parent, input=HALVED)
    assert done.returncode == 0, done.stdout + done.stderr
    before, after = done.stdout.split("<iframe")[1:]
    assert "0 of 4" in before and "3 of 4" in after
    assert "half of the gradient" in after and "its cell, line 16" in after
