"""A small course and its class, written out and graded."""

from textwrap import dedent

import warm_grader
from support import grader, result_of, write_files

HEADER = "import numpy as np\nimport pytest\nfrom grader.checks import *\n"


def write_course(root, reference, public, hidden="", settings="", files=None, name="ex"):
    """One exercise, whose stub is generated."""
    written = {
        "course.toml": 'title = "Own"\n',
        "solutions/seed.txt": "a secret seed that appears nowhere else",
        f"solutions/{name}/{name}.py": dedent(reference),
        f"exercises/{name}/test_public.py": HEADER + dedent(public),
        f"exercises/{name}/exercise.toml": f'title = "{name}"\n{dedent(settings)}',
    }
    if hidden:
        written[f"solutions/{name}/test_hidden.py"] = HEADER + dedent(hidden)
    return write_files(root, written | (files or {}))


def write_class(root, base, changes):
    """Each student hands in `base` with their own code after it."""
    for student, code in changes.items():
        write_files(root / "class" / student, {"ex.py": f"{dedent(base)}\n{dedent(code)}\n"})


def grade(root, *more, out="out", expect=None, **options):
    """By student and then by the check's name: its result, with hidden details."""
    arguments = ("grade", "class", "--out", out, "--publish-hidden", *more)
    (grader if options else warm_grader.grader)(*arguments, cwd=root, expect=expect, **options)
    return {path.name: checks_of(root / out, path.name) for path in (root / "class").iterdir()}


def checks_of(out, student):
    exercises = result_of(out, student)["exercises"]
    return {c["id"].partition("::test_")[2]: c for each in exercises for c in each["checks"]}


def lost(checks):
    return {name: c["status"] for name, c in checks.items() if c["status"] != "passed"}


def assert_all_pass(checks):
    failures = {name: c["message"] for name, c in checks.items() if c["status"] != "passed"}
    assert checks and not failures, failures
