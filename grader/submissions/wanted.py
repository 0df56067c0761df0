"""What a course asks students to hand in."""

from grader.course import Course
from grader.submissions.names import Wanted


def wanted_by(course: Course) -> Wanted:
    return {name: exercise.tasks for name, exercise in course.exercises.items()}
