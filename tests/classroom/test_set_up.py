"""Wrong usage and a broken course get one line from `grader grade`, and no results."""

import sys

import pytest
import support
from support import write_files
from warm_grader import grader


@pytest.mark.parametrize(
    ("arguments", "files", "cause"),
    [
        (["nowhere", "--out", "out"], {}, "nowhere"),
        (["empty", "--out", "out"], {"empty/.keep": ""}, "empty"),
        (["class", "--out", "out", "--exercise", "tyo"], {}, "Did you mean toy?"),
        (["class", "--out", "out", "--student", "s9"], {}, "s9"),
        (["class", "--out", "file/out"], {"file": ""}, "--out"),
        (["class", "--out", "out"], {"course/course.toml": "title = "}, "course.toml"),
        (["class", "--out", "out"], {"course/course.toml": "format = 9"}, "newer"),
        (["class", "--out", "out"], {"course/exercises/toy/exercise.toml": "titel = 'x'"}, "titel"),
        (
            ["class", "--out", "out"],
            {"course/solutions/toy/test_hidden.py": "def ("},
            "test_hidden.py",
        ),
        (["class", "--out", "out"], {"course/solutions/toy/toy.py": "def ("}, "toy.py, line 1"),
        (["class", "--out", "out"], {"course/solutions/seed.txt": ""}, "seed"),
        pytest.param(
            ["class", "--out", "out"],
            {"course/course.toml": "due = 2027-03-01 17:00"},
            "seconds",
            marks=pytest.mark.skipif(sys.version_info >= (3, 15), reason="valid in TOML 1.1"),
        ),
        (
            ["class", "--out", "out"],
            {"course/exercises/toy/exercise.toml": "title = 'x'\npackages = ['scikit-learn']"},
            "as it is imported",
        ),
        (
            ["class", "--out", "out"],
            {"course/course.toml": 'title=""\nassignments=[{name="a", exercises=["gone"]}]'},
            "gone",
        ),
    ],
)
def test_bad_set_up_gets_one_line(school, arguments, files, cause):
    write_files(school, files)
    done = grader("grade", *arguments, "--course", "course", cwd=school, expect=2)
    assert cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert not (school / "out/students").exists()


def test_missing_data_gets_one_line(school):
    write_files(
        school / "course", {"solutions/later/test_hidden.py": "def test_it(student, data): pass"}
    )
    command = ("grade", "class", "--out", "out", "--course", "course")
    environment = {"GRADER_CIFAR10": "", "XDG_CACHE_HOME": school}
    (line,) = support.grader(*command, cwd=school, env=environment, expect=2).stderr.splitlines()
    assert "grader data" in line and not (school / "out/students").exists()
