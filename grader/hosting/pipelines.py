"""Building two repositories for a CI service: the students' template, and the staff's."""

import shlex
from datetime import UTC, timedelta
from pathlib import Path

from grader.authoring.handout import release
from grader.files import write_whole
from grader.hosting.bundle import Order, needs_cifar, write_bundle
from grader.policy import load_policy
from grader.policy.deadlines import course_zone, read_deadlines

_PIPELINES = {
    "github": (".github/workflows/check.yml", ".github/workflows/grade.yml"),
    "gitlab": (".gitlab-ci.yml", ".gitlab-ci.yml"),
}


def build_pipelines(service: str, order: Order, draft: Path) -> list[str]:
    course, student, staff = order.course, draft / "student", draft / "staff"
    students_pipeline, staffs_pipeline = _PIPELINES[service]

    write_bundle(order, staff, extras=("canvas", "lti"))
    for sheet in load_policy(course, course.root).paths:
        write_whole(staff / "course" / sheet.name, sheet.read_bytes())
    order.render(f"{service}/staff.yml", staff / staffs_pipeline, cron=_at_deadline(order))
    options = shlex.join(f"--exercise={name}" for name in order.names)
    order.render("github/steps.sh", staff / "steps.sh", exercise_options=options)
    write_whole(staff / "repositories.csv", "student,repository\n")
    write_whole(staff / ".gitignore", "__pycache__/\n/.venv/\n/class/\n/results/\n/incomplete\n")
    write_whole(staff / ".gitattributes", "* -text\n")

    release(course, order.exercises, student, notebooks=False, stand_in_data=order.stand_in_data)
    cifar = needs_cifar(order, hidden=False)
    order.render(f"{service}/student.yml", student / students_pipeline, cifar=cifar)
    ignored = ("__pycache__/", ".venv/", "/junit.xml", "/report.html", "/submission.zip")
    write_whole(student / ".gitignore", "\n".join(ignored) + "\n")
    return [
        "student/ is the template for students' repositories. It has only the public checks.",
        "staff/ belongs in a private repository. List the students in its repositories.csv.",
    ]


def _at_deadline(order: Order) -> str | None:
    """A cron time, in UTC, for the minute after the last of these exercises is due."""
    ends = [
        deadline.due.astimezone(UTC) + timedelta(minutes=deadline.assignment.grace_minutes + 1)
        for deadline in read_deadlines(order.course, course_zone(order.course)).values()
        if set(deadline.assignment.exercises) & set(order.names)
    ]
    end = max(ends, default=None)
    return f"{end.minute} {end.hour} {end.day} {end.month} *" if end else None
