"""A course on disk: its assignments, exercises, solutions and known mistakes."""

from grader.course.exercise import Exercise
from grader.course.model import Course, find_course, find_own_course, load_course
from grader.course.python_files import parse, read_source
from grader.course.settings import Assignment, Category, ManualItem

__all__ = [
    "Assignment",
    "Category",
    "Course",
    "Exercise",
    "ManualItem",
    "find_course",
    "find_own_course",
    "load_course",
    "parse",
    "read_source",
]
