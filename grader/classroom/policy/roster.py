"""The course's students and staff."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.classroom.policy.allocation import Enrolled
from grader.classroom.policy.directory import id_key
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.people import is_placeholder
from grader.classroom.sheets import Row, Sheet, folded, quoted, read_sheet
from grader.results.model import Identity
from grader.text import one_line

INSTRUCTOR, MARKER, STUDENT = "instructor", "marker", "student"
_ROLES = {
    INSTRUCTOR: "instructor teacher editingteacher lecturer professor",
    MARKER: "marker ta teachingassistant noneditingteacher reader grader tutor",
    "": "observer",
}
_STAFF_ROLES = {word: role for role, words in _ROLES.items() for word in words.split()}


class Staff(NamedTuple):
    identity: Identity
    role: str
    sections: tuple[str, ...]


class Roster(NamedTuple):
    students: list[Enrolled]
    staff: list[Staff]


def read_roster(path: Path, lms: LmsKnowledge) -> Roster:
    """Read `roster.csv`, which may be an LMS's own gradebook export."""
    if worksheet := lms.read_worksheet(path):
        sheet = worksheet.in_english
    else:
        sheet = read_sheet(path, lms.names_people, "a column `student`, `email` or `name`")
    return Roster(_students(sheet, lms), _staff(sheet, lms))


def _students(sheet: Sheet, lms: LmsKnowledge) -> list[Enrolled]:
    people = lms.people_columns(sheet)
    group_column = sheet.column("group", "team", "group name", "team name")
    role_column, marker_column = sheet.column("role"), sheet.column("marker")
    # An LMS may put everyone who has no group in "Default group", and name their work after it.
    ungrouped = sum(folded(row[group_column]) == "defaultgroup" for row in sheet.rows)
    roster: list[Enrolled] = []
    seen: dict[tuple[str, str], tuple[Row, int]] = {}
    for row in sheet.rows:
        identity = people.identity(row)
        if identity is None or folded(row[role_column]) in _STAFF_ROLES:
            continue
        group = one_line(row[group_column])
        alone = is_placeholder(group) or (folded(group) == "defaultgroup" and ungrouped > 1)
        marker = "" if is_placeholder(row[marker_column]) else one_line(row[marker_column])
        student = Enrolled(identity, None if alone else group, _sections(sheet, row), marker)
        keys = identity.ids or {"email" if identity.email else "name": lms.label_of(identity)}
        roster.append(student)
        place = len(roster) - 1
        for kind, value in keys.items():
            first_row, place = seen.setdefault((kind, id_key(value)), (row, place))
            # A student in two sections is listed twice; two equal names may be two people.
            is_same = (roster[place].identity, roster[place].group) == (identity, student.group)
            if first_row is not row and (not is_same or kind == "name"):
                raise row.error(
                    f"{quoted(value)} is also in row {first_row.number}. "
                    "Give each student one row, with an id of their own."
                )
        if (first := roster[place]) is not student:
            sections = tuple(dict.fromkeys([*first.sections, *roster.pop().sections]))
            roster[place] = replace(first, sections=sections, marker=first.marker or marker)
    return roster


def _staff(sheet: Sheet, lms: LmsKnowledge) -> list[Staff]:
    """The roster's instructors and markers. One who is listed twice has both rows' sections."""
    found: dict[str, Staff] = {}
    people, column = lms.people_columns(sheet), sheet.column("role")
    for row in sheet.rows:
        if (role := _STAFF_ROLES.get(folded(row[column]))) and (who := people.identity(row)):
            first = found.get(label := lms.label_of(who), Staff(who, role, ()))
            role = INSTRUCTOR if first.role == INSTRUCTOR else role
            found[label] = Staff(first.identity, role, (*first.sections, *_sections(sheet, row)))
    return list(found.values())


def _sections(sheet: Sheet, row: Row) -> tuple[str, ...]:
    names = row[sheet.column("section", "sections", "section name")].split(";")
    return tuple(one_line(name) for name in names if not is_placeholder(name.strip()))
