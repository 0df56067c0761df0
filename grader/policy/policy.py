"""Loading a policy folder, and applying it to a class."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course
from grader.errors import GraderError
from grader.policy.allocation import Allocation, Allocator, HandedIn, Recipient, listing
from grader.policy.attaching import attach, refuse_repeats
from grader.policy.deadlines import course_zone, read_deadlines
from grader.policy.entries import Entry, EntryReader, HandInTime
from grader.policy.people import label_of
from grader.policy.roster import Enrolled, read_roster
from grader.policy.scoring import Rules, Scoring
from grader.results.model import Result
from grader.sheets import SAVE_AS_CSV

SHEETS = ("roster", "extensions", "overrides", "submitted")
# How spreadsheets and browsers rename a sheet: "roster - Sheet1.csv", "ML - roster (1).csv", ...
_RENAMED = r"(.* - )?{}s?( - .*)?( ?\(\d+\))?(\.csv)?\.(csv|tsv|txt|xlsx?|ods|numbers)"


@dataclass(frozen=True)
class Policy:
    paths: list[Path]
    """The files read."""
    _rules: Rules
    _roster: list[Enrolled]
    _entries: list[Entry]
    _notes: list[str]

    @property
    def known_ids(self) -> Collection[str]:
        """Every id on the roster, of any kind."""
        return {value for student in self._roster for value in student.identity.ids.values()}

    def assign(self, handed_in: Sequence[HandedIn]) -> Allocation:
        """Who gets which submission's result. Give it the whole class, even to grade one."""
        allocator = Allocator(self._roster, handed_in, self._rules.zone)
        allocation = allocator.allocation
        allocation.notes += self._notes
        if self._entries:
            attach(self._entries, allocator)
        untimed = [
            submission.id
            for submission in handed_in
            if submission.submitted_at is None
            and not any(
                isinstance(entry, HandInTime)
                for entry in allocation.recipients[submission.id][0].entries
            )
        ]
        deadlines = self._rules.deadlines.values()
        if untimed and any(deadline.assignment.late_percent_per_day for deadline in deadlines):
            allocation.notes.append(
                f"No time of submission is known for {listing(untimed)}, so no late penalty "
                "applies to them. Put the times in submitted.csv."
            )
        return allocation

    def apply(
        self,
        automatic: Result,
        recipient: Recipient,
        handed_in: HandedIn | None,
        basis: dict[str, float | None],
    ) -> Result:
        """The student's final result. `basis` is updated, for the caller to keep between runs."""
        return Scoring(self._rules, automatic, recipient, handed_in, basis).final()


def load_policy(course: Course, folder: Path, times: Path | None = None) -> Policy:
    """Read the sheets in `folder`, and the `times` that came with the class if that file exists."""
    if not folder.is_dir():
        raise GraderError(
            f"{folder} is not a folder. Give --policy the folder that holds roster.csv, "
            "extensions.csv, overrides.csv or submitted.csv."
        )
    zone = course_zone(course)
    deadlines = read_deadlines(course, zone)
    reader = EntryReader(course, zone, deadlines)
    roster, extensions, overrides, submitted = (
        _find_sheet(folder, name, reader.notes) for name in SHEETS
    )
    if times and (not times.is_file() or (submitted and times.samefile(submitted))):
        times = None
    entries: list[Entry] = [
        *(reader.extensions(extensions) if extensions else ()),
        *(reader.overrides(overrides) if overrides else ()),
        *(reader.times(submitted, by_staff=True) if submitted else ()),
        *(reader.times(times, by_staff=False) if times else ()),
    ]
    refuse_repeats((entry, label_of(entry.who)) for entry in entries)
    return Policy(
        [path for path in (roster, extensions, overrides, submitted, times) if path],
        Rules(course, zone, deadlines, is_course_wide=folder.samefile(course.root)),
        read_roster(roster) if roster else [],
        entries,
        reader.notes,
    )


def _find_sheet(folder: Path, name: str, notes: list[str]) -> Path | None:
    """The sheet of that name. One that was saved under a near name is never passed over quietly."""
    pattern = re.compile(_RENAMED.format(name.removesuffix("s")), re.IGNORECASE)
    near = sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))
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
    return chosen[0] if chosen else None
