"""Finds each student's source text in what was handed in. None of it is run here."""

from grader.submissions.classes import find_submissions
from grader.submissions.model import ClassList, Submission
from grader.submissions.names import Wanted
from grader.submissions.wanted import wanted_by
from grader.submissions.work import read_folder

__all__ = ["ClassList", "Submission", "Wanted", "find_submissions", "read_folder", "wanted_by"]
