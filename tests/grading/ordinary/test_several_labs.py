"""Imported suites that build on each other, or whose files and functions share names."""

import zipfile

import pytest
from suite_support import graded, imported
from support import result_of, write_files
from warm_grader import grader

pytestmark = pytest.mark.slow
TEST = "from {} import solve\ndef test_solve(): assert solve(1) == 2"
RIGHT, WRONG = "def solve(x):\n    return x + 1\n", "def solve(x):\n    return 0\n"


def two_labs(root, later, *options):
    imported(root, {"base.py": RIGHT, "test_base.py": TEST.format("base")})
    write_files(root / "next", later)
    return grader("import", root / "next", *options, cwd=root / "course").stdout


def scores(root, students):
    graded(root, students)
    results = {name: result_of(root / "out", name)["exercises"] for name in students}
    return {name: [each["score"] for each in result] for name, result in results.items()}


def test_a_namesake_replaces_nothing_and_each_lab_has_its_own_helpers(tmp_path):
    two_labs(tmp_path, {"top.py": "def solve(x): return 2 * x", "test_top.py": TEST.format("top")})
    helped = "import helpers\ndef solve(x): return helpers.{}"
    students = {
        "wrong": {"base.py": WRONG, "top.py": f"import base  # As in hw.\n{WRONG}"},
        "relies": {"base.py": WRONG, "top.py": "import base\ndef solve(x): return base.solve(x)"},
        "helped": {
            "hw/base.py": helped.format("A"),
            "hw/helpers.py": "A = 2",
            "next/top.py": helped.format("B"),
            "next/helpers.py": "B = 2",
        },
    }
    assert scores(tmp_path, students) == {"wrong": [0, 0], "relies": [0, 1], "helped": [1, 1]}


LATER = {
    "top.py": "from base import solve\ndef twice(x): return solve(solve(x))",
    "test_top.py": "from top import twice\ndef test_twice(): assert twice(1) == 3",
}


def test_a_lab_uses_the_students_answer_to_the_last(tmp_path):
    assert "Students write: base.py, top.py." in two_labs(tmp_path, LATER)
    students = {
        "folders": {"hw/base.py": RIGHT, "next/top.py": LATER["top.py"]},
        "one_bug": {"base.py": WRONG, "top.py": LATER["top.py"]},
    }
    students["first_week"] = {"base.py": RIGHT}
    expected = {"folders": [1, 1], "one_bug": [0, 1], "first_week": [1, 0]}
    assert scores(tmp_path, students) == expected
    grader("grade", "../class", "--exercise", "hw", "--out", "../week", cwd=tmp_path / "course")
    assert not result_of(tmp_path / "week", "first_week")["notes"]

    grader("release", "--out", "../handout", cwd=tmp_path / "course")
    write_files(tmp_path / "handout/exercises", students["folders"])
    assert "2 of 2" in grader("submit", "--out", "../a.zip", cwd=tmp_path / "handout").stdout
    packed = zipfile.ZipFile(tmp_path / "a.zip")
    assert packed.read("hw/base.py") == packed.read("next/base.py") == RIGHT.encode()


def test_the_last_labs_solution_may_be_given_but_not_beside_that_lab(tmp_path):
    two_labs(tmp_path, LATER | {"base.py": RIGHT}, "--provided", "base.py")
    grader("release", "--exercise", "next", "--out", "one", cwd=tmp_path / "course")
    assert (tmp_path / "course/one/exercises/next/base.py").read_text() == RIGHT
    refused = grader("release", "--out", "both", cwd=tmp_path / "course", expect=2)
    assert "is the same as the course's solution" in refused.stderr


def test_the_reference_passes_no_assertion_for_the_student(tmp_path):
    right = """
        def is_even(n): return n == 0 or is_odd(n - 1)
        def is_odd(n): return n != 0 and is_even(n - 1)
        def half(n): return n // 2
        def quarter(n): return half(half(n))
    """
    tests = """
        from hw import *
        def test_is_even(): assert not is_even(3)
        def test_is_odd(): assert not is_odd(4)
        def test_half(): assert half(2) == 1
        def test_quarter(): assert quarter(8) == 2
        def test_both():
            assert half(4) == 2
            assert quarter(4) == 1
    """
    imported(tmp_path, {"hw.py": right, "test_hw.py": tests})
    wrong = right.replace("!= 0 and", "== 0 or").replace("// 2", "// 3")
    [checks] = graded(tmp_path, {"ann": {"hw.py": wrong}}).values()
    assert [name for name, check in checks.items() if check["score"]] == ["quarter"]
