"""A course on disk: its assignments, exercises, solutions and known mistakes."""

from grader.course.model import Assignment, Course, Exercise, find_course, load_course

__all__ = ["Assignment", "Course", "Exercise", "find_course", "load_course"]
