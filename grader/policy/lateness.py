"""When one student's work was due, when it came in, and how late that is."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, tzinfo

from grader.policy.allocation import HandedIn
from grader.policy.deadlines import NEEDS_ZONE, Deadline
from grader.policy.entries import Entry, Extension, HandInTime
from grader.policy.times import Moment, in_order, instants


def own_deadline(
    deadline: Deadline,
    entries: Iterable[Entry],
    zone: tzinfo | None,
    in_lms: datetime | None = None,
) -> datetime | None:
    """The latest of the class's deadline, the staff's extension and the LMS's."""
    name = deadline.assignment.name
    extensions = [one for one in entries if isinstance(one, Extension)]
    from_lms = [one for one in extensions if not one.by_staff and one.assignment in (None, name)]
    dates = [one.due for one in from_lms if one.due]
    dates += (
        [at.astimezone(zone or in_lms.tzinfo) for at in instants(in_lms, zone)] if in_lms else []
    )
    due = deadline.due or max(dates, key=datetime.timestamp, default=None)
    by_staff = {one.assignment: one for one in extensions if one.by_staff}
    granted = by_staff.get(name) or by_staff.get(None)
    if due is None:
        return granted.due if granted else None
    dates += [one.applied_to(due) for one in (granted, *from_lms) if one]
    return max([due, *dates], key=datetime.timestamp)


def _is_at(row: HandInTime, attempt: str) -> bool:
    at = row.moment.at
    return at.tzinfo is not None and at.astimezone(UTC).isoformat() == attempt


class HandInTimes:
    """The times that are known for one submission."""

    def __init__(
        self,
        handed_in: HandedIn | None,
        rows: Sequence[HandInTime],
        zone: tzinfo | None,
        attempt: str,
    ) -> None:
        self._pulled = [row.moment.at for row in rows if not row.by_staff]
        # A pulled row repeats the latest attempt's time, but the code may be from an earlier one.
        if handed_in and handed_in.submitted_at:
            rows = [row for row in rows if row.by_staff or not _is_at(row, attempt)]
        self._handed_in, self._rows, self._zone = handed_in, rows, zone

    def rows(self, assignment: str | None) -> list[HandInTime]:
        """Staff's rows win over the LMS's, and rows that name the assignment over the others."""
        rows = [row for row in self._rows if not assignment or row.assignment in (None, assignment)]
        rows = [row for row in rows if row.by_staff] or rows
        return [row for row in rows if row.assignment] or rows

    def moments(self, assignment: str | None) -> list[Moment]:
        """From the best source that has any, in order. The last one counts."""
        if self._handed_in is None:
            return []
        if rows := self.rows(assignment):
            return sorted(
                (row.moment for row in rows), key=lambda one: in_order(one.at, self._zone)
            )
        at = self._handed_in.submitted_at
        return [Moment(at)] if at else []

    def corrected_from(self) -> datetime | None:
        """The LMS's own time, if staff gave another."""
        return (
            self._pulled[-1] if self._pulled and any(row.by_staff for row in self._rows) else None
        )

    def days_late(self, deadline: Deadline, due: datetime) -> tuple[int, str]:
        """With a flag for staff if the time is in doubt and a penalty depends on it."""
        name = deadline.assignment.name
        times = self.moments(name)
        counted = instants(times[-1].at, self._zone) if times else []
        days = deadline.days_late(due, counted[0]) if counted else 0
        if not deadline.assignment.late_percent_per_day:
            return days, ""
        if days and any(row.on_time for row in self.rows(name)):
            return 0, (
                "Moodle shows this as on time, so no penalty is applied. Check that your Moodle "
                "profile's time zone and the assignment's due date are the course's."
            )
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
