"""A small course whose checks misbehave on request, for the tests of `grader package`."""

import os
import shutil
import sys
from importlib.util import cache_from_source
from pathlib import Path

from support import REPOSITORY, write_files

SEED = "a-seed-that-no-student-may-see"
RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return x * x * x\n"
SECOND = "def triple(x):\n    return 3 * x\n"
# The interpreter that runs the tests stands in for the platform's.
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

_FILES = {
    "course.toml": """
title = "Small"
timezone = "America/New_York"
[[assignments]]
name = "lab"
title = "The lab"
exercises = ["first", "second"]
due = 2027-03-01
late_percent_per_day = 10
""",
    "solutions/seed.txt": SEED,
    "exercises/first/exercise.toml": 'title = "First {{one}} <b>"',
    "exercises/first/README.md": "Double it.",
    "exercises/first/first.py": "def double(x):\n    raise NotImplementedError\n",
    "solutions/first/first.py": RIGHT,
    "exercises/first/test_public.py": '''
from grader.checks import assert_close

def test_three(student):
    """Twice three."""
    assert_close(student.double(3), 6)
''',
    "solutions/first/test_hidden.py": '''
import os
from grader.checks import assert_at_least, assert_close

def test_secret(student):
    """A secret number."""
    answer = student.double(271828)
    if answer == "crash the grader":
        os._exit(9)
    assert_close(answer, 543656)

def test_ranked(student):
    """Accuracy."""
    accuracy = 0.75 if student.double(5) == 10 else 0.25
    assert_at_least(accuracy, 0.5, name="Accuracy", leaderboard=True)
''',
    "exercises/second/exercise.toml": 'title = "Second"',
    "exercises/second/second.py": "def triple(x):\n    raise NotImplementedError\n",
    "solutions/second/second.py": SECOND,
    "exercises/second/test_public.py": '''
from grader.checks import assert_close

def test_two(student):
    """Thrice two."""
    assert_close(student.triple(2), 6)
''',
    "solutions/second/test_hidden.py": '''
import os
import time
from grader.checks import assert_close, time_limit

@time_limit(50, seconds=3)
def test_slow(student):
    """A slow check."""
    answer = student.triple(100)
    if answer == "stall the grader":
        time.sleep(250)
    if answer == "crash the grader":
        os._exit(9)
    assert_close(answer, 300)
''',
}


def small_course(folder):
    return write_files(folder, _FILES)


def answering(function, when, answer, otherwise):
    return f"def {function}(x):\n    return {answer!r} if x == {when} else {otherwise}\n"


def lend_bytecode(package):
    """Compiling a package's grader takes longer than grading, so it gets what ours has compiled."""
    for copy in package.glob("grader/**/*.py"):
        ours = REPOSITORY / copy.relative_to(package)
        if os.path.exists(cache_from_source(ours)) and copy.read_bytes() == ours.read_bytes():
            # Bytecode is used only while its source has the same time.
            shutil.copystat(ours, copy)
            (copy.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(cache_from_source(ours), cache_from_source(copy))
