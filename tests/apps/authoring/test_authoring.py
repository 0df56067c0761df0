import hashlib
import re
import shlex
import shutil
import subprocess

import pytest
from source_notebooks import answer, graded, notebook
from support import REPOSITORY, result_of, write_files
from warm_grader import grader


def test_the_authoring_page_works_as_written(tmp_path):
    page = (REPOSITORY / "docs/guide/authoring.md").read_text(encoding="utf-8")
    here = tmp_path
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            write_files(here, {block.split()[1]: block})
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "cd":
                here = here / arguments[0]
            else:
                grader(*arguments, cwd=here)
    result = result_of(here / "results", "s01")
    assert (result["score"], result["max_score"]) == (3, 5)
    assert result["exercises"][0]["checks"][-1]["mistake"] == "overflow"


def test_init_copies_the_course_with_a_fresh_seed(tmp_path):
    for name in ("one", "two"):
        grader("init", tmp_path / name)
    roots = (tmp_path / "one", tmp_path / "two", REPOSITORY)
    assert len({(root / "solutions/seed.txt").read_bytes() for root in roots}) == 3
    assert len(list((tmp_path / "one/exercises").glob("*/exercise.toml"))) == 17
    assert "not empty" in grader("init", tmp_path / "one", expect=2).stderr
    for name, cause in (
        ("knn", "already has"),
        ("../x", "cannot name"),
        ("random", "already means"),
    ):
        assert cause in grader("new", name, cwd=tmp_path / "one", expect=2).stderr
    assert "grader init" in grader("new", "fresh", cwd=tmp_path, expect=2).stderr


def test_init_copies_what_a_course_keeps_beside_its_exercises(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    settings = f"""title = "T"
[datasets.sizes]
source = "data/sizes.txt"
checksum = "sha256:{hashlib.sha256(b"3").hexdigest()}"
loader = "loading.py:load"
"""
    files = {
        "course.toml": settings,
        "data/sizes.txt": "3",
        "loading.py": "def load(path):\n    return int(path.read_text())",
        "conftest.py": "import pytest\n@pytest.fixture\ndef factor():\n    return 2",
        "templates/report.html": "Our own report",
        "roster.csv": "student\nlast-term",
        "exercises/one/exercise.toml": 'title = "One"',
        "exercises/one/test_public.py": "def test_f(student, sizes, factor):\n"
        "    assert student.f(sizes) == sizes * factor",
        "solutions/one/one.py": "def f(x):\n    return 2 * x",
        "solutions/seed.txt": "old",
    }
    grader("init", new, "--course", write_files(old, files))
    grader("grade", old / "solutions/one/one.py", "--out", "results", cwd=new)
    assert result_of(new / "results", "one")["score"] == 1
    assert (new / "results/students/one/report.html").read_text() == "Our own report"
    assert not (new / "roster.csv").exists()


@pytest.mark.slow
def test_submit_names_an_imported_exercise_as_a_notebook(tmp_path):
    solution = answer("f", "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION")
    write_files(tmp_path, {"ps1.ipynb": notebook(solution, graded("t", "assert f() == 1"))})
    grader("init", course := tmp_path / "course", "--empty")
    grader("import", tmp_path / "ps1.ipynb", cwd=course)
    grader("release", "--out", "handout", cwd=course)
    assert "ps1.ipynb is untouched" in grader("submit", cwd=course / "handout").stdout


def test_git_in_a_new_course_leaves_out_work_grades_and_keys(tmp_path):
    grader("init", tmp_path, "--empty")
    private = ("class/s01/knn.py", "submissions.zip", "results/grades.csv", "term.csv", "key.pem")
    write_files(tmp_path, dict.fromkeys((*private, "marks/ann.csv"), ""))
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    untracked = ["git", "ls-files", "--others", "--exclude-standard"]
    kept = subprocess.check_output(untracked, cwd=tmp_path, text=True).split()
    assert kept == [".gitignore", "course.toml", "marks/ann.csv", "solutions/seed.txt"]


HIDDEN = (
    "from grader.checks import *\nimport numpy as np\ndef test_it(student, reference, rng):\n    "
)
MISTAKE = "from grader.checks import mistake\n"
WRONG = '@mistake("center")\ndef {}(X):\n    "A hint."\n    return {}\n'
FLAWS = {
    "wrong_reference": (
        "solutions/{0}/{0}.py",
        "def center(X): return X",
        "the reference loses points",
    ),
    "solved_stub": ("exercises/{0}/{0}.py", "def center(X): return X - X.mean(0)", "not started"),
    "other_signature": (
        "exercises/{0}/{0}.py",
        "def center(Z): raise NotImplementedError",
        "`center(Z)`",
    ),
    "unfair_check": (
        "solutions/{0}/test_hidden.py",
        HIDDEN
        + "X = rng.normal(size=(9, 2)); assert_equal(student.center(X), reference.center(X))",
        "right/float32.py loses points",
    ),
    "harmless_mistake": (
        "solutions/{0}/mistakes.py",
        MISTAKE + WRONG.format("a", "X - X.mean(0)"),
        "loses no points",
    ),
    "twin_mistakes": (
        "solutions/{0}/mistakes.py",
        MISTAKE + WRONG.format("a", "X + 0") + WRONG.format("b", "X * 1"),
        "is not diagnosed",
    ),
    "guessable_check": (
        "solutions/{0}/test_hidden.py",
        HIDDEN + "assert abs(as_array(student.center(rng.normal(size=(3, 2)))).sum()) < 1e-4",
        "only repeats the public",
    ),
    "toothless_check": (
        "solutions/{0}/test_hidden.py",
        HIDDEN + "student.center(np.eye(2))",
        "only returns None",
    ),
    "unrecordable": (
        "exercises/{0}/test_public.py",
        HIDDEN
        + "got = as_array(student.center(rng.normal(size=(4, 2))))\n"
        + "    assert_close(got, reference.center(got))",
        "cannot run in a handout",
    ),
}


def test_validate_names_each_flaw(tmp_path):
    grader("init", tmp_path, "--empty")
    grader("new", "sound", cwd=tmp_path)
    for name, (path, content, _) in FLAWS.items():
        for part in ("exercises", "solutions"):
            folder = shutil.copytree(tmp_path / part / "sound", tmp_path / part / name)
            (folder / "sound.py").rename(folder / f"{name}.py")
        (tmp_path / path.format(name)).unlink()
        write_files(tmp_path, {path.format(name): content} if content else {})
    (tmp_path / "solutions/sound/right/float32.py").unlink()
    said = grader("validate", cwd=tmp_path, expect=1).stdout
    assert "ok sound:" in said and "advice: 2 other right answers in solutions/sound/right/" in said
    for name, (_, _, cause) in FLAWS.items():
        assert cause in re.search(rf"FAILED {name}\b.*\n(  - .*\n)+", said)[0], name
