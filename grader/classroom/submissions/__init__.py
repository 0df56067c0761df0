"""Finds each student's source text in what was handed in. None of it is run here.

`find_submissions` lists a class, and `Submission.inspect` reads one student's files.
"""

from grader.classroom.submissions.classes import ClassList, find_submissions
from grader.classroom.submissions.submission import Submission, read_folder
from grader.classroom.submissions.wanted import Wanted, wanted_by

__all__ = ["ClassList", "Submission", "Wanted", "find_submissions", "read_folder", "wanted_by"]
