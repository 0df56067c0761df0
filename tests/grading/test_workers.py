"""What a worker gives the student's code: its environment and its time."""

import subprocess
import sys

import pytest
from own_course import assert_all_pass, grade, write_class, write_course
from support import grader, write_files

SURROUNDINGS = """
import os

def surroundings():
    return hash("text"), os.environ.get("CANVAS_TOKEN")
"""
BUSY = """
import time

def work():
    start = time.process_time()
    while time.process_time() < start + {seconds}:
        pass
    return 1
"""


def test_a_students_own_check_runs_their_code_as_grading_does(tmp_path):
    seeded = [sys.executable, "-c", "print(hash('text'))"]
    expected = int(subprocess.check_output(seeded, env={"PYTHONHASHSEED": "0"}))
    check = f"def test_it(student):\n    assert student.surroundings() == ({expected}, None)"
    grader("release", "--out", "handout", cwd=write_course(tmp_path, SURROUNDINGS, check))
    handout = write_files(tmp_path / "handout", {"exercises/ex/ex.py": SURROUNDINGS})
    environment = {"CANVAS_TOKEN": "hunter2", "PYTHONHASHSEED": "7"}
    assert "1 of 1 point" in grader("check", cwd=handout, env=environment).stdout


@pytest.mark.slow
def test_past_its_least_seconds_a_limit_follows_the_reference(tmp_path):
    check = "@time_limit(20, seconds=1)\ndef test_it(student):\n    assert student.work() == 1"
    write_course(tmp_path, BUSY.format(seconds=0.2), check)
    write_class(tmp_path, "", {"slower": BUSY.format(seconds=1.6)})
    assert_all_pass(grade(tmp_path)["slower"])
