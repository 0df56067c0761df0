"""Which of a student's files an imported suite is run on."""

import json

import pytest
from suite_support import graded, imported
from support import result_of, write_files
from warm_grader import grader

pytestmark = pytest.mark.slow
RIGHT = "def low(xs):\n    return min(xs)\n\ndef high(xs):\n    return max(xs)\n"
HALF = RIGHT.replace("max(xs)", "xs[0]")
TESTS = """
import stats
def test_low(): assert stats.low([2, 1, 3]) == 1
def test_high(): assert stats.high([2, 1, 3]) == 3
"""
SUITE = {"stats.py": RIGHT, "test_stats.py": TESTS}


def scores(root, *students):
    return [result_of(root / "out", student)["score"] for student in students]


def test_the_latest_attempt_counts_whatever_its_name_but_a_helper_replaces_nothing(tmp_path):
    imported(tmp_path, SUITE)
    helped = "import stats_utils\n" + RIGHT.replace("max", "stats_utils.most")
    uploads = {
        "ann": (HALF, "stats (1).py", RIGHT),
        "bob": (HALF, "stats_v2.py", RIGHT),
        "cy": (HALF, "hw.py", RIGHT),
        "di": (RIGHT, "mine.py", HALF),
        "ed": (helped, "stats_utils.py", "most = max\n"),
        "flo": (RIGHT, "scratch.py", "print(1)\n"),
        "gus": (RIGHT, "extra.py", "import stats\n" + HALF),
    }
    for student, (first, name, second) in uploads.items():
        start = f"HW_{student}_attempt_2026-12-0"
        files = {f"{start}1-10-00-00_stats.py": first, f"{start}2-10-00-00_{name}": second}
        write_files(tmp_path / "download", files)
    grader("grade", "../download", "--out", "../out", cwd=tmp_path / "course")
    assert scores(tmp_path, *uploads) == [2, 2, 2, 1, 2, 2, 2]
    days = [result_of(tmp_path / "out", student)["submitted_at"][9] for student in uploads]
    assert "".join(days) == "2222211"
    assert (tmp_path / "out/grades.csv").read_text().count("needs a person") == 1


def test_a_second_answer_is_flagged_and_staff_can_choose_it(tmp_path):
    imported(tmp_path, SUITE)
    course = tmp_path / "course"
    graded(tmp_path, {"ann": {"stats.py": HALF, "stats_final.py": RIGHT}, "bob": SUITE})
    assert scores(tmp_path, "ann") == [1]
    book = ("gradebook", "../out", "--out", "../book.csv")
    assert "score of ann still needs a person" in grader(*book, cwd=course).stdout
    write_files(course, {"choices.csv": "student,exercise,file\nann,hw,stats_final.py\n"})
    write_files(course, {"choices_hw2.csv": "student,exercise,file\n"})
    assert "choices_hw2.csv is not read" in grader("grade", "--out", "../out", cwd=course).stdout
    assert scores(tmp_path, "ann") == [2]
    assert "needs a person" not in grader(*book, cwd=course).stdout


def test_a_notebook_can_be_the_module_and_code_gets_the_data_that_it_reads(tmp_path):
    logging = RIGHT + "def log():\n    open('log.txt', 'a').write('x')\n"
    tests = TESTS + "def test_log(): stats.log(); assert open('log.txt').read() == 'x'\n"
    imported(tmp_path, {"stats.py": logging, "test_stats.py": tests})
    cell = {"cell_type": "code", "metadata": {}, "source": f"%matplotlib inline\n{logging}"}
    reading = "FIRST = open('data/first.txt').read()\nassert open(FIRST).read() == '1'\n"
    data = {"data/first.txt": "data/second.txt", "data/second.txt": "1", "log.txt": "old output"}
    storing = "LOG = 'mine.log'\nassert open(LOG, 'a').tell() == 0\n"
    students = {
        "ann": {"stats.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})},
        "bob": {"stats.py": reading + logging, **data},
        "cy": {"stats.py": storing + logging, "mine.log": "old"},
    }
    graded(tmp_path, students)
    assert scores(tmp_path, *students) == [3, 3, 3]

    grader("release", "--out", "../handout", cwd=tmp_path / "course")
    folder = write_files(tmp_path / "handout/exercises/hw", students["bob"])
    assert "3 of 3" in grader("check", cwd=folder).stdout


def test_the_next_assignments_download_leaves_the_last_ones_scores(tmp_path):
    imported(tmp_path, SUITE)
    one = {"one.py": "def one():\n    return 1\n"}
    reading = {"one.py": "def one():\n    return int(open('one.txt').read())\n", "one.txt": "1"}
    tests = {"test_one.py": "import one\ndef test_one(): assert one.one() == 1\n"}
    write_files(tmp_path / "second", one | tests)
    grader("import", "../second", "--name", "one", cwd=tmp_path / "course")
    graded(tmp_path, {"ann": SUITE, "bob": {"stats.py": HALF}})
    for student in ("ann", "bob"):
        write_files(tmp_path / "next" / student, reading)
    grader("grade", "../next", "--out", "../out", cwd=tmp_path / "course")
    assert scores(tmp_path, "ann", "bob") == [3, 2]


def test_a_file_that_the_solution_names_is_not_the_students_own(tmp_path):
    code = "import os\ndef is_new():\n    return not os.path.exists('seen.txt')\n"
    imported(
        tmp_path, {"hw.py": code, "test_hw.py": "import hw\ndef test_new(): assert hw.is_new()"}
    )
    graded(tmp_path, {"ann": {"hw.py": code, "seen.txt": "from an earlier run"}})
    assert scores(tmp_path, "ann") == [1]
