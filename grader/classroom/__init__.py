"""Grading a class into a results folder, in four steps for each submission.

`planning` finds what must be graded, `grading` grades it, and `saving` applies policy and writes
the student's files. `run` drives them, and `reapply` repeats the last two after staff decide.
"""

from grader.classroom.reapplying import allocate, current_policy, current_results, reapply
from grader.classroom.run import Settings, grade_class
from grader.classroom.summary import Summary

__all__ = [
    "Settings",
    "Summary",
    "allocate",
    "current_policy",
    "current_results",
    "grade_class",
    "reapply",
]
