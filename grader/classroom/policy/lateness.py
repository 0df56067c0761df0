"""When one student's work was due, when it came in, and how late that is."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, time, tzinfo

from grader.classroom.policy.allocation import HandedIn
from grader.classroom.policy.deadlines import NEEDS_ZONE, Deadline
from grader.classroom.policy.entries import Entry, Extension, HandInTime
from grader.classroom.policy.times import BadTime, Moment, in_order, instants, read_timestamp
from grader.classroom.submissions.timestamps import TIMESTAMP
from grader.course import Course
from grader.results.model import Result


def own_deadline(
    deadline: Deadline,
    entries: Iterable[Entry],
    zone: tzinfo | None,
    in_lms: datetime | None = None,
) -> datetime | None:
    """The latest of the class's deadline and the student's, section's and LMS's extensions."""
    name = deadline.assignment.name
    extensions = [one for one in entries if isinstance(one, Extension)]
    from_lms = [one for one in extensions if not one.by_staff and one.assignment in (None, name)]
    dates = [one.due for one in from_lms if one.due]
    dates += (
        [at.astimezone(zone or in_lms.tzinfo) for at in instants(in_lms, zone)] if in_lms else []
    )
    due = deadline.due or max(dates, key=datetime.timestamp, default=None)
    by_staff = {one.assignment: one for one in extensions if one.by_staff and not one.for_section}
    sections = [one for one in extensions if one.for_section and one.assignment in (None, name)]
    granted = by_staff.get(name) or by_staff.get(None)
    if due is None:
        given = (one.due for one in (granted, *sections) if one and one.due)
        return max(given, key=datetime.timestamp, default=None)
    dates += [one.applied_to(due) for one in (granted, *sections, *from_lms) if one]
    return max([due, *dates], key=datetime.timestamp)


def _is_at(row: HandInTime, attempt: str) -> bool:
    at = row.moment.at
    return at.tzinfo is not None and at.astimezone(UTC).isoformat() == attempt


def stamps_of_work(result: Result, course: Course) -> dict[str | None, dict[str, str]]:
    """nbgrader's timestamps for each assignment, by the folders that its code was read from.

    The key None stands for the whole result. If no code was read, folders are matched by name.
    """

    def stamps(exercises: Collection[str], *names: str) -> dict[str, str]:
        graded = [one for one in result.exercises if one.name in exercises]
        paths = [source.name for one in graded for source in one.sources.values()]
        paths = paths or [f"{name}/" for name in (*names, *exercises) if graded]
        return {
            folder: text
            for folder, text in result.timestamps.items()
            if any(path.startswith(folder) for path in paths)
        }

    found: dict[str | None, dict[str, str]] = {None: stamps([one.name for one in result.exercises])}
    for one in course.assignments:
        found[one.name] = stamps(one.exercises, one.name)
        found[None] |= found[one.name]
    return found


class HandInTimes:
    """The times that are known for one submission."""

    def __init__(
        self,
        handed_in: HandedIn | None,
        rows: Sequence[HandInTime],
        zone: tzinfo | None,
        attempt: str,
        stamps: Mapping[str | None, Mapping[str, str]],
    ) -> None:
        self._stamps = stamps
        self._pulled = [row.moment.at for row in rows if not row.by_staff]
        # A pulled row repeats the latest attempt's time, but the code may be from an earlier one.
        if handed_in and handed_in.submitted_at:
            rows = [row for row in rows if row.by_staff or not _is_at(row, attempt)]
        self._handed_in, self._rows, self._zone = handed_in, rows, zone

    def rows(self, assignment: str | None) -> list[HandInTime]:
        """The rows that apply, preferring staff's rows, then rows that name the assignment."""
        rows = [row for row in self._rows if not assignment or row.assignment in (None, assignment)]
        rows = [row for row in rows if row.by_staff] or rows
        return [row for row in rows if row.assignment] or rows

    def moments(self, assignment: str | None) -> list[Moment]:
        """Hand-in times in order, from the sheets, else nbgrader, else the LMS. The last counts."""
        if self._handed_in is None:
            return []
        if rows := self.rows(assignment):
            return sorted(
                (row.moment for row in rows), key=lambda one: in_order(one.at, self._zone)
            )
        if stamped := self._stamped(assignment)[0]:
            return [max(stamped, key=lambda one: one.at.timestamp())]
        at = self._handed_in.submitted_at
        return [Moment(at)] if at else []

    def _stamped(self, assignment: str | None) -> tuple[list[Moment], str]:
        """nbgrader's times, and why one of them cannot be used."""
        moments, problem = [], ""
        for folder, text in self._stamps.get(assignment, {}).items():
            try:
                moments.append(read_timestamp(text, self._zone))
            except BadTime as error:
                problem = f"{folder}{TIMESTAMP}: {error if text else 'it is missing or empty.'}"
        return moments, problem

    def corrected_from(self) -> datetime | None:
        """The LMS's own time, if staff gave another."""
        return (
            self._pulled[-1] if self._pulled and any(row.by_staff for row in self._rows) else None
        )

    def counted(self, assignment: str) -> datetime | None:
        """The time that counts, read in the student's favour."""
        times = self.moments(assignment)
        return next(iter(instants(times[-1].at, self._zone)), None) if times else None

    def days_late(self, deadline: Deadline, due: datetime) -> tuple[int, str]:
        """The days late, and a flag for staff if a penalty depends on a time that is in doubt."""
        name = deadline.assignment.name
        times, counted = self.moments(name), self.counted(name)
        days = deadline.days_late(due, counted) if counted else 0
        if not deadline.assignment.late_percent_per_day:
            return days, ""
        if days and (on_time := [row for row in self.rows(name) if row.on_time_flag]):
            return 0, on_time[0].on_time_flag
        if (problem := self._stamped(name)[1]) and not self.rows(name):
            return days, f"{problem} No penalty comes from it. Put the time in submitted.csv."
        if times and not counted:
            return days, f"The time of submission has no zone, so is not used. {NEEDS_ZONE}"
        if not times and self._handed_in and self._handed_in.late:
            return days, (
                "The LMS marks this as late but gives no time, so no penalty is applied. "
                "Put the time in submitted.csv."
            )
        if any(deadline.days_late(due, at) != days for at in self._readings(times)):
            return days, (
                f"The penalty for {name} depends on how the time of submission is read; "
                f"{times[-1].at:%Y-%m-%d %H:%M} is used. "
                "Put one exact time with an offset in submitted.csv."
            )
        return days, ""

    def _readings(self, times: Iterable[Moment]) -> Iterator[datetime]:
        for moment in times:
            yield from instants(moment.at, self._zone)
            if not moment.has_clock:
                yield from instants(datetime.combine(moment.at, time(23, 59)), self._zone)
