"""The page that gives an extension to many students, or to whole sections, at once."""

import re
from collections.abc import Iterator, Mapping, Sequence

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review.session import Session
from grader.apps.review.sheet_changes import change_sheet, extension_cells, in_words, row_version
from grader.apps.review.web import note_change, page, session, up_to_date
from grader.classroom.policy import Recipient
from grader.classroom.policy.allocation import group_key, section_label
from grader.classroom.policy.directory import Directory
from grader.classroom.policy.entries import Extension
from grader.classroom.policy.lateness import own_deadline
from grader.classroom.policy.people import ROSTER
from grader.classroom.submissions.names import listed
from grader.errors import GraderError
from grader.results.model import Identity

pages = Blueprint("extensions", __name__, url_prefix="/extensions")

Given = dict[int, tuple[Extension, list[Recipient]]]
"""The staff's extensions by row number, each with whom it is for."""


@pages.get("/")
@up_to_date
def overview() -> str:
    return _page()


@pages.post("/")
def change() -> Response | tuple[str, int]:
    review, form = session(), request.form
    with review.writing():
        before, kept = _given(review, _everyone(review)), 0
        try:
            if "remove" in form:
                rows = [
                    one.row for one, _ in before.values() if row_version(one.row) == form["remove"]
                ]
                change_sheet(review, "extensions", [(rows, None)], [form["remove"]])
            else:
                kept = _extend(review, form, form.getlist("section"))
        except GraderError as error:
            return _page(str(error)), 400
        old, new = (_told(review, one) for one in (before, _given(review, _everyone(review))))
        for student, text in sorted(old - new):
            note_change([student], f"Removed: {text}")
        for student, text in sorted(new - old):
            note_change([student], text)
    changed = len({student for student, _ in old ^ new})
    return redirect(url_for(".overview", changed=changed, kept=kept or None), 303)


def _page(problem: str = "") -> str:
    review = session()
    everyone = _everyone(review)
    return page(
        "extensions.html",
        assignments=[
            one for one in review.assignments if one.name in review.policy.rules.deadlines
        ],
        sections=sorted({name for one in everyone for name in one.sections}),
        given=[found for _, found in sorted(_given(review, everyone).items())],
        label_of=review.policy.rules.lms.label_of,
        in_words=in_words,
        row_version=row_version,
        problem=problem,
        typed=request.form,
        query=request.args,
    )


def _everyone(review: Session) -> list[Recipient]:
    return review.load_policy().assign(review.handed_in()).everyone


def _given(review: Session, everyone: Sequence[Recipient]) -> Given:
    found: Given = {}
    names = {None, *(one.name for one in review.assignments)}
    for student in everyone:
        for entry in student.entries:
            if isinstance(entry, Extension) and entry.by_staff and entry.assignment in names:
                found.setdefault(entry.row.number, (entry, []))[1].append(student)
    return found


def _told(review: Session, given: Given) -> set[tuple[str, str]]:
    rows = given.values()
    return {(one.id, in_words(entry, review.course)) for entry, people in rows for one in people}


def _extend(review: Session, form: Mapping[str, str], sections: Sequence[str]) -> int:
    """It shortens no one's time. Returns how many students keep a deadline that is as late."""
    cells, everyone, rules = extension_cells(form), _everyone(review), review.policy.rules
    if (deadline := rules.deadlines.get(cells["assignment"])) is None:
        raise GraderError("This assignment has no deadline to extend.")
    students = {one.id: one for one in _named(review, everyone, form.get("students", ""))}
    if not (students or sections):
        raise GraderError("Name some students, or tick a section.")
    new = review.policy.read_extension({"student": "anyone"} | cells)
    if deadline.due and new.applied_to(deadline.due) == deadline.due:
        raise GraderError(
            f"That gives no more time: the deadline is {deadline.due:%Y-%m-%d %H:%M %Z}."
        )
    here = [
        found
        for found in _given(review, everyone).values()
        if found[0].assignment == new.assignment
    ]
    changes, kept = [], 0
    for student in students.values():
        now, then = (
            own_deadline(deadline, entries, rules.zone)
            for entries in (student.entries, [*student.entries, new])
        )
        if now and then and then.timestamp() <= now.timestamp():
            kept += 1
            continue
        own = [one.row for one, people in here if people == [student] and not one.for_section]
        changes.append((own, {"student": student.id} | cells))
    for label in map(section_label, sections):
        rows = (one for one, _ in here if one.for_section)
        own = [
            one.row for one in rows if group_key(rules.lms.label_of(one.who)) == group_key(label)
        ]
        changes.append((own, {"student": label} | cells))
    seen = [row_version(row) for rows, _ in changes for row in rows]
    change_sheet(review, "extensions", changes, seen)
    return kept


def _named(review: Session, everyone: Sequence[Recipient], text: str) -> Iterator[Recipient]:
    known = [
        (one, who) for one in everyone for who in (one.identity, Identity(ids={ROSTER: one.id}))
    ]
    directory, unknown = Directory(known, review.policy.rules.lms), []

    def find(name: str) -> list[Recipient]:
        return directory.find(Identity(name if " " in name else None, None, {ROSTER: name}))

    for line in filter(None, map(str.strip, re.split(r"[\n;\t]", text))):
        # A name such as "Doe, Jo" has a comma of its own.
        for name in [line] if find(line) else filter(None, map(str.strip, line.split(","))):
            if len(found := find(name)) == 1:
                yield found[0]
            else:
                unknown.append(name)
    if unknown:
        raise GraderError(f"No one student fits {listed(unknown)}. Give an id from the dashboard.")
