"""In nbgrader every assignment may have a `problem1.ipynb`, and `submitted/` holds them all."""

import pytest
from source_notebooks import Copy, answer, code, graded, notebook, text
from support import write_files

from grader.classroom.submissions import Submission, read_folder, wanted_by
from grader.classroom.submissions.entries import disk_folder
from grader.course import load_course


def source(*functions):
    header = [text("Before you turn this in, run all cells."), code('NAME = ""'), text("---")]
    questions = [
        [
            text(f"Write `{name}`."),
            answer(
                name, f"def {name}():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
            ),
            graded(f"test_{name}", f"assert {name}() == 1"),
        ]
        for name in functions
    ]
    return notebook(header, *questions)


def done(*functions):
    solved = {name: f"def {name}():\n    return 2 - 1" for name in functions}
    return Copy(source(*functions)).write(**solved).saved()


FIRST, SECOND = source("double"), source("triple")
REWRITTEN = notebook(code("def triple():\n    return 1"))


def read(tmp_path, files, course=(), **sources):
    course = {"course.toml": "title = ''", "solutions/seed.txt": "seed", **dict(course)}
    for name, content in sources.items():
        course[f"exercises/{name}/exercise.toml"] = "title=''\nalso_named=['problem1']\n[imported]"
        course[f"solutions/{name}/{name}.ipynb"] = content
    wanted = wanted_by(load_course(write_files(tmp_path / "course", course)))
    work = (
        Submission("", disk_folder("", str(write_files(tmp_path / "s01", files))))
        .inspect(wanted)
        .work
    )
    return work, {name: work.modules[name].name for name in wanted if name in work.modules}


@pytest.mark.parametrize(
    "files",
    [
        {
            "ps1": ("ps1/problem1.ipynb", done("double")),
            "ps2": ("ps2/problem1.ipynb", done("triple")),
        },
        {
            "ps1": ("ps2/problem1.ipynb", done("double")),
            "ps2": ("ps1/problem1.ipynb", done("triple")),
        },
        {"ps1": ("problem1.ipynb", done("double"))},
        {"ps2": ("problem1 (1).ipynb", done("triple"))},
        {"ps1": ("problem1_final.ipynb", done("double"))},
        {"ps2": ("ps2/problem1.ipynb", REWRITTEN)},
    ],
)
@pytest.mark.parametrize("first", ["ps1", "problem1"])
def test_the_cells_decide_and_then_the_folder(tmp_path, files, first):
    work, chosen = read(tmp_path, dict(files.values()), **{first: FIRST, "ps2": SECOND})
    assert chosen == {name.replace("ps1", first): path for name, (path, _) in files.items()}
    assert not work.unclear and not work.concerns


@pytest.mark.parametrize("content", [REWRITTEN, "not a notebook"])
def test_where_nothing_tells_them_apart_neither_gets_a_zero(tmp_path, content):
    work, _ = read(tmp_path, {"problem1.ipynb": content}, ps1=FIRST, ps2=SECOND)
    assert set(work.unclear) == {"ps1", "ps2"}


def test_an_assignment_that_is_not_imported_is_no_rival(tmp_path):
    files = {"ps1/problem1.ipynb": done("double"), "ps2/problem1.ipynb": done("triple")}
    work, chosen = read(tmp_path, files, ps1=FIRST)
    assert chosen == {"ps1": "ps1/problem1.ipynb"} and not work.concerns


def test_a_half_done_copy_gives_way_but_staff_are_told(tmp_path):
    files = {"a/problem1.ipynb": done("f"), "b/problem1.ipynb": done("f", "g", "h")}
    work, chosen = read(tmp_path, files, ps1=source("f", "g", "h"))
    assert chosen == {"ps1": "b/problem1.ipynb"} and "a/problem1.ipynb" in work.concerns["ps1"]

    # Where the student works, the handout's own file counts, and the others are backups.
    write_files(tmp_path / "s01", {"exercises/ps1/ps1.ipynb": done("f")})
    work = read_folder(tmp_path / "s01", wanted_by(load_course(tmp_path / "course")))
    assert work.modules["ps1"].name == "exercises/ps1/ps1.ipynb"


@pytest.mark.parametrize(
    ("content", "exercise"), [(done("double"), "ps1"), (REWRITTEN, "problem1")]
)
def test_an_ordinary_exercise_may_have_that_name_too(tmp_path, content, exercise):
    course = {
        "exercises/problem1/exercise.toml": "title = ''",
        "solutions/problem1/problem1.py": "def triple():\n    return 1\n",
    }
    assert list(read(tmp_path, {"problem1.ipynb": content}, course, ps1=FIRST)[1]) == [exercise]
