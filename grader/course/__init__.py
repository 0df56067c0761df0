"""A course on disk: its assignments, exercises, solutions and known mistakes."""

from grader.course.exercise import Exercise
from grader.course.model import Course, find_course, find_own_course, load_course
from grader.course.settings import Assignment, ManualItem
from grader.course.sources import parse, read_source

__all__ = [
    "Assignment",
    "Course",
    "Exercise",
    "ManualItem",
    "find_course",
    "find_own_course",
    "load_course",
    "parse",
    "read_source",
]
