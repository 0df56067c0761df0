"""Loading a policy folder, and applying it to a class."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from grader.classroom.marking import Files
from grader.classroom.policy import marks
from grader.classroom.policy.allocation import Allocation, Allocator, Enrolled, HandedIn, Recipient
from grader.classroom.policy.deadlines import Deadline, course_zone, read_deadlines
from grader.classroom.policy.directory import Directory
from grader.classroom.policy.entries import (
    Choice,
    Entry,
    Excusal,
    Extension,
    HandInTime,
    chosen_files,
)
from grader.classroom.policy.items import Items
from grader.classroom.policy.lateness import own_deadline
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.manual import Basis
from grader.classroom.policy.reading import EntryReader
from grader.classroom.policy.roster import Roster, Staff, read_roster
from grader.classroom.policy.row_matching import give_rows, notes_on, refuse_repeats
from grader.classroom.policy.rubric import read_rubrics
from grader.classroom.policy.scoring import Rules, Scoring
from grader.classroom.sheets import SAVE_AS_CSV, Row, Sheet
from grader.classroom.submissions.names import listed
from grader.course import Course
from grader.errors import GraderError
from grader.results.model import Result

SHEETS = ("roster", "extensions", "overrides", "submitted", "excused", "choices", "unconfirmed")
MARKS, RUBRIC = "marks", "rubric"
"""Folders with a sheet for each marker."""
SERVED_ROSTER = ".roster-1.json"
"""In a server's results: its people, in the groups that the assignment had. The 1 is the format."""
Groups = Mapping[str, tuple[str, Sequence[str]]]
"""By student: their group and their sections."""
# How spreadsheets and browsers rename a sheet: "roster - Sheet1.csv", "ML - roster (1).csv", ...
_RENAMED = r"(.* - |copy of )?{}s?( - .*)?( ?\(\d+\))?(\.csv)?\.(csv|tsv|txt|xlsx?|ods|numbers)"
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Policy:
    paths: list[Path]
    """The files read."""
    rules: Rules
    roster: list[Enrolled]
    _entries: list[Entry]
    choices: list[Choice]
    _notes: list[str]
    staff: list[Staff]

    @property
    def known_ids(self) -> Collection[str]:
        """Every id on the roster, of any kind."""
        return {value for student in self.roster for value in student.identity.ids.values()}

    def roster_directory(self) -> Directory[int]:
        return Directory(enumerate(student.identity for student in self.roster), self.rules.lms)

    def chosen_files(
        self, submission: str, exercises: Collection[str], files: Mapping[str, str]
    ) -> dict[str, str]:
        return chosen_files(self.choices, submission, exercises, files)

    def with_groups(self, groups: Groups) -> "Policy":
        """The policy with these groups in place of the roster's, and these sections too."""
        roster = []
        for one in self.roster:
            group, sections = groups.get(self.rules.lms.label_of(one.identity), ("", ()))
            sections = tuple(dict.fromkeys([*sections, *one.sections]))
            roster.append(replace(one, group=group or None, sections=sections))
        return replace(self, roster=roster)

    def covering(self, exercises: Collection[str]) -> "Policy":
        """The policy for these exercises, without the choices made for other assignments."""
        assignments = self.rules.course.assignments
        others = {one.name for one in assignments if set(one.exercises).isdisjoint(exercises)}
        return replace(self, choices=[one for one in self.choices if one.assignment not in others])

    @property
    def excusals(self) -> list[Excusal]:
        return [entry for entry in self._entries if isinstance(entry, Excusal)]

    def read_extension(self, cells: dict[str, str]) -> Extension:
        """What a row of extensions.csv with these cells would be."""
        rules, path = self.rules, Path("extensions.csv")
        sheet = Sheet(Row(path, 1, list(cells)), [row := Row(path, 2, list(cells.values()))], ",")
        reader = EntryReader(rules.course, rules.zone, rules.deadlines, rules.lms)
        try:
            return next(reader.extensions(sheet))
        except GraderError as error:
            raise GraderError(str(error).removeprefix(f"{row.place}: ").capitalize()) from error

    def deadlines_for(self, exercises: Collection[str]) -> list[Deadline]:
        """The deadline of each assignment that has any of these exercises."""
        return [
            self.rules.deadlines.get(assignment.name) or Deadline(assignment, None)
            for assignment in self.rules.course.assignments
            if any(name in exercises for name in assignment.exercises)
        ]

    def open_extensions(
        self, exercises: Collection[str], now: datetime
    ) -> list[tuple[str, datetime]]:
        """Who may still hand in any of these exercises on an extension, and until when."""
        rows: dict[str, list[Entry]] = {}
        for entry in self._entries:
            if isinstance(entry, Extension):
                rows.setdefault(self.rules.lms.label_of(entry.who), []).append(entry)
        return [
            (who, deadline.late_after(due))
            for deadline in self.deadlines_for(exercises)
            for who, extensions in rows.items()
            if (due := own_deadline(deadline, extensions, self.rules.zone))
            and due != deadline.due
            and deadline.late_after(due) > now
        ]

    def last_deadline(self, assignment: str) -> datetime | None:
        """When the last student's work on it starts to be late."""
        found = self.rules.course.assignment(assignment)
        ends = [at for _, at in self.open_extensions(found.exercises, _LONG_AGO)]
        if (deadline := self.rules.deadlines.get(assignment)) and deadline.due:
            ends.append(deadline.late_after(deadline.due))
        return max(ends, default=None)

    def allocator(self, handed_in: Sequence[HandedIn]) -> Allocator:
        preferred = {one.submission for one in self.choices if not one.exercise}
        return Allocator(self.roster, handed_in, self.rules.zone, preferred, self.rules.lms)

    def assign(self, handed_in: Sequence[HandedIn], stamped: Collection[str] = ()) -> Allocation:
        """Who gets which submission's result. This needs the whole class.

        `stamped` has the ids of those whose times come from nbgrader.
        """
        allocator = self.allocator(handed_in)
        allocation = allocator.allocation
        unmatched = give_rows(self._entries, allocator)
        allocation.notes += [*self._notes, *notes_on(unmatched, self.rules.lms)]
        untimed = [
            submission.id
            for submission in handed_in
            if submission.submitted_at is None
            and submission.id not in allocation.set_aside
            and submission.id not in stamped
            and not any(
                isinstance(entry, HandInTime)
                for entry in allocation.recipients[submission.id][0].entries
            )
        ]
        deadlines = self.rules.deadlines.values()
        if untimed and any(deadline.assignment.late_percent_per_day for deadline in deadlines):
            allocation.notes.append(
                f"No time of submission is known for {listed(untimed)}, so no late penalty "
                "applies to them. Put the times in submitted.csv."
            )
        return allocation

    def apply(
        self,
        automatic: Result,
        recipient: Recipient,
        handed_in: HandedIn | None,
        basis: Basis,
        files: Files | None = None,
    ) -> Result:
        """The student's final result. `basis` is updated, for the caller to keep between runs.

        With the submission's `files`, a mark whose answer has changed is flagged.
        """
        return Scoring(self.rules, automatic, recipient, handed_in, basis, files).final()


def load_policy(
    course: Course,
    folder: Path,
    lms: LmsKnowledge,
    times: Path | None = None,
    *,
    with_marks: bool = True,
) -> Policy:
    """Read the sheets in `folder`, and the `times` that came with the class if that file exists.

    Beside `times`, `grader pull` leaves the LMS's roster.csv, and its deadlines in extensions.csv.
    """
    if not folder.is_dir():
        raise GraderError(
            f"{folder} is not a folder. Give --policy the folder that holds roster.csv, "
            "extensions.csv, overrides.csv or marks/."
        )
    zone = course_zone(course)
    from_lms = _beside(times, "extensions.csv", folder)
    deadlines = read_deadlines(course, zone, from_lms=bool(from_lms))
    reader = EntryReader(course, zone, deadlines, lms)
    sheets = [find_sheet(folder, name, reader.notes) for name in SHEETS]
    roster, extensions, overrides, submitted, excused, choices, unconfirmed = sheets
    pulled_roster, served = (_beside(times, name, folder) for name in ("roster.csv", SERVED_ROSTER))
    enrolled = roster or pulled_roster or _worksheet_with_groups(submitted, lms)
    if times and (not times.is_file() or (submitted and times.samefile(submitted))):
        times = None
    items = Items(course)
    mark_sheets, rubric_sheets = (
        marks.sheets_in(folder / name) if with_marks else [] for name in (MARKS, RUBRIC)
    )
    if items.manual and (folder / "marks.csv").is_file():
        reader.notes.append(f"{folder / 'marks.csv'} is not read. Move it into {folder / MARKS}/.")
    entries: list[Entry] = [
        *(reader.extensions(extensions) if extensions else ()),
        *(reader.extensions(from_lms, by_staff=False) if from_lms else ()),
        *(reader.overrides(overrides) if overrides else ()),
        *(reader.times(submitted, by_staff=True) if submitted else ()),
        *(reader.times(times, by_staff=False) if times else ()),
        *(reader.excusals(excused) if excused else ()),
        *(reader.rulings(unconfirmed) if unconfirmed else ()),
    ]
    refuse_repeats(((entry, lms.label_of(entry.who)) for entry in entries), lms)
    for path in mark_sheets:
        entries += marks.read_sheet(path, items, lms)
    rubrics = read_rubrics(rubric_sheets, items)
    if served:
        students, staff = msgspec.json.decode(served.read_bytes(), type=Roster)
    else:
        students, staff = read_roster(enrolled, lms) if enrolled else Roster([], [])
    return Policy(
        [
            path
            for path in (*sheets, times, from_lms, pulled_roster, *mark_sheets, *rubric_sheets)
            if path
        ],
        Rules(course, zone, deadlines, rubrics, folder, lms),
        students,
        entries,
        list(reader.choices(choices)) if choices else [],
        reader.notes,
        staff,
    )


def load_choices(course: Course, folder: Path, lms: LmsKnowledge) -> list[Choice]:
    """Only choices.csv, for a command that gives no grade."""
    path = find_sheet(folder, "choices", [])
    return list(EntryReader(course, None, {}, lms).choices(path)) if path else []


def _worksheet_with_groups(path: Path | None, lms: LmsKnowledge) -> Path | None:
    """A download of group work may name only the groups, so its worksheet is the roster too."""
    worksheet = lms.read_worksheet(path) if path else None
    return path if worksheet and worksheet.in_english.column("group") is not None else None


def _beside(times: Path | None, name: str, folder: Path) -> Path | None:
    path = times.with_name(name) if times else None
    return path if path and path.is_file() and not folder.samefile(path.parent) else None


def find_sheet(folder: Path, name: str, notes: list[str]) -> Path | None:
    """The sheet of that name. One with a similar name is read, or else reported."""
    pattern = re.compile(_RENAMED.format(name.removesuffix("s")), re.IGNORECASE)
    files = sorted(folder.iterdir())
    near = [path for path in files if pattern.fullmatch(path.name)]
    exact = [path for path in near if path.name.lower() == f"{name}.csv"]
    texts = [path for path in near if path.suffix.lower() in (".csv", ".tsv", ".txt")]
    chosen = exact or texts
    if len(chosen) > 1:
        raise GraderError(
            f"{folder} has both {chosen[0].name} and {chosen[1].name}. Keep one, as {name}.csv."
        )
    if near and not chosen:
        raise GraderError(f"{near[0]} is a workbook. {SAVE_AS_CSV} Name it {name}.csv.")
    notes += [f"{path} is not read, since {name}.csv is." for path in texts if path not in chosen]
    # As `extensions_hw1.csv`, or `excusals.csv` for `excused.csv`.
    others = (path for path in files if path.suffix == ".csv" and path not in near)
    notes += [
        f"{path} is not read. If its rows should count, put them in {name}.csv."
        for path in others
        if name[:5] in path.name.lower() and not path.name.startswith(".")
    ]
    return chosen[0] if chosen else None
