"""A folder with ordinary tests, imported and graded."""

from textwrap import dedent

from support import result_of, write_files
from warm_grader import grader


def imported(root, files, *options, expect=0):
    """Imports the files as the exercise `hw` of a new course. Gives what the command said."""
    write_files(root / "suite", {name: dedent(text).lstrip("\n") for name, text in files.items()})
    write_files(root / "course", {"course.toml": 'title = "T"', "solutions/seed.txt": "w7-Kq2x9"})
    arguments = ("import", root / "suite", "--name", "hw", *options)
    done = grader(*arguments, cwd=root / "course", expect=expect)
    return done.stdout + done.stderr


def graded(root, students, *options):
    """Takes each student's files. Gives their checks, by the last part of the id."""
    for student, files in students.items():
        write_files(root / "class" / student, {name: dedent(text) for name, text in files.items()})
    arguments = ("grade", root / "class", "--out", root / "out", *options)
    grader(*arguments, cwd=root / "course", expect=None)
    return {
        student: {
            check["id"].rpartition("::")[2].removeprefix("test_"): check
            for check in result_of(root / "out", student)["exercises"][0]["checks"]
        }
        for student in students
    }
