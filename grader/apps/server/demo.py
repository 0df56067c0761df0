"""`grader demo --serve`: the sample class, as if it had handed in to a server."""

import io
import time
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import tomlkit

from grader.apps.authoring.demo import Demo
from grader.apps.server.site import Settings, Site
from grader.apps.server.standing import Standing
from grader.classroom.sheets import csv_text
from grader.course import load_course
from grader.files import write_whole

STUDENT, INSTRUCTOR = "you", "instructor"


def prepare(out: Path) -> Settings:
    """Write the course and the sample students' files, unless an earlier run has."""
    root, sample = out.resolve() / "course", Demo.read()
    if not (root / "roster.csv").is_file():
        sample.write_course(root)
        sample.write_class(load_course(root), out / "sample-class")
        settings = tomlkit.parse((root / "course.toml").read_text(encoding="utf-8"))
        settings["timezone"] = "UTC"
        rows = [
            ("regression", "Neighbours and regression", sample.exercises, 7),
            ("suite", "An imported pytest suite", [sample.suite.name], 14),
            ("notebook", "An imported notebook", [sample.notebook.name], -1),
        ]
        settings["assignments"] = [
            {"name": name, "title": title, "exercises": exercises, "late_percent_per_day": 10}
            | {"due": date.today() + timedelta(days)}
            for name, title, exercises, days in rows
        ]
        write_whole(root / "course.toml", tomlkit.dumps(settings))
        people = [*((name, "student") for name in (STUDENT, *sample.samples)), (INSTRUCTOR,) * 2]
        write_whole(root / "roster.csv", csv_text([("student", "role"), *people]))
    return Settings(root, root, out / "data", stand_in_data=True)


def hand_in_samples(site: Site, out: Path) -> None:
    """Each sample student hands in once, as of three days ago."""
    term = site.watcher.term()
    for assignment in term.assignments.values():
        exercises = [term.course.exercises[name] for name in assignment.exercises]
        names = {f"{one.name}{end}" for one in exercises for end in (".py", ".ipynb")}
        names.update(path for one in exercises for path in one.answer_paths)
        for folder in sorted(out.glob("sample-class/*")):
            paths = {name: folder / name for name in names if (folder / name).is_file()}
            person, then = term.person(folder.name), time.time() - 3 * 86_400
            stand = partial(Standing, site.store, term, assignment, person, now=then)
            if not stand().attempts:
                uploads = {name: io.BytesIO(path.read_bytes()) for name, path in paths.items()}
                site.intake.take(stand, uploads, None)
    site.dispatcher.expect(None)
