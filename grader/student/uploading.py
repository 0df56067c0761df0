"""Handing in to a server, from a terminal or a notebook, and waiting for the result."""

import contextlib
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import msgspec

from grader.course import Course
from grader.errors import GraderError
from grader.results.model import Result
from grader.student.checker import Checker
from grader.student.packing import gather
from grader.student.remote import NeedsConsent, Remote
from grader.text import count, for_log, one_line, safe_id


def hand_in(
    course: Course, remote: Remote, assignment: str | None, agrees: Callable[[], bool]
) -> Result:
    """`agrees` is asked once the server's warnings are printed."""
    listed = remote.assignments()
    chosen = _choose(course, listed["assignments"], assignment or remote.assignment)
    exercises = course.select([name for name in chosen["exercises"] if name in course.exercises])
    with contextlib.closing(Checker(course, exercises, False)) as checker:
        paths, warnings = gather(checker)
    _say(f"Handing in {', '.join(paths)} for “{chosen['title']}”, as {listed['name']}.")
    for warning in warnings:
        _say(f"Warning: {warning}")
    files = [("file", (name, path.read_bytes())) for name, path in paths.items()]
    accepted: list[str] = []
    while True:
        try:
            form = {"ask": "yes", "accepted": accepted}
            taken = remote.send(chosen["submissions"], files=files, data=form)
            break
        except NeedsConsent as asked:
            accepted = asked.warnings
            for warning in accepted:
                _say(f"Warning: {warning}")
            if not agrees():
                raise GraderError("Nothing was handed in.") from None
    page = remote.origin + taken["page"]
    same = "These are the files of your latest attempt, so they make no new one."
    _say(f"{'Handed in.' if taken['is_new'] else same} You need not wait: the report is at {page}")
    return _result(remote, taken["status_url"])


def _choose(course: Course, assignments: Sequence[dict[str, Any]], name: str) -> dict[str, Any]:
    """The one that is named, else the only one here that is open, and started if several are."""
    found = [one for one in assignments if not course.exercises.keys().isdisjoint(one["exercises"])]
    if name:
        found = [one for one in found if name in (one["name"], safe_id(one["name"]))]
    elif len(found) > 1:
        with contextlib.closing(Checker(course, [], False)) as checker:
            started = {key for key, one in course.exercises.items() if checker.is_started(one)}
        found = [one for one in found if one["is_open"]] or found
        found = [one for one in found if started.intersection(one["exercises"])] or found
    if len(found) == 1:
        return found[0]
    names = one_line(", ".join(one["name"] for one in found or assignments), 1000)
    if found:
        raise GraderError(f"Say which to hand in, as with `--assignment NAME`: one of {names}.")
    what = f"no assignment {name} with" if name else "no assignment with"
    raise GraderError(f"The server has {what} the exercises of this folder. It has {names}.")


def _result(remote: Remote, path: str) -> Result:
    said = ""
    while (reply := remote.send(f"{path}?wait={10 if said else 2}"))["status"] != "done":
        if said != (said := reply["message"]):
            _say(said.removeprefix("Handed in. "))
        time.sleep(0.5)
    at, left = datetime.fromisoformat(reply["arrived"]), reply["attempts_left"]
    more = "" if left is None else f" You have {count(left, 'attempt')} left today."
    _say(f"Attempt {reply['number']}, handed in {at:%Y-%m-%d %H:%M %Z}.{more}")
    return msgspec.convert(reply["result"], Result)


def _say(line: str) -> None:
    print(for_log(one_line(line, 2000)), flush=True)
