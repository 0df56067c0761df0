"""Deadlines, and how many days after one a time is."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.classroom.policy.times import END_OF_DAY, BadTime, Moment, instants, read_moment
from grader.classroom.sheets import quoted
from grader.course import Assignment, Course
from grader.errors import GraderError

NEEDS_ZONE = 'Add a line like timezone = "Europe/London" at the top of course.toml.'
_TIMES = ("opens", "due", "closes")


@dataclass(frozen=True)
class Deadline:
    assignment: Assignment
    due: datetime | None
    """In the course's zone if it has one. None where only the LMS gives the deadline."""
    opens: datetime | None = None
    closes: datetime | None = None

    def days_late(self, due: datetime, handed_in: datetime) -> int:
        """Count started days since `due`, by the local clock, so a day may have 23 or 25 hours."""
        counted = handed_in.replace(microsecond=0) - timedelta(
            minutes=self.assignment.grace_minutes
        )
        days = max(0, (counted - due.astimezone(UTC)).days - 1)
        while counted > days_after(due, days).astimezone(UTC):
            days += 1
        return days

    def late_after(self, due: datetime) -> datetime:
        return due.astimezone(UTC) + timedelta(minutes=self.assignment.grace_minutes)

    @property
    def last_moment(self) -> datetime | None:
        """When the class's time ends, with the grace and any window for late work."""
        ends = filter(None, (self.due and self.late_after(self.due), self.closes))
        return max(ends, key=datetime.timestamp, default=None)

    def closes_for(self, due: datetime | None) -> datetime | None:
        """When it closes for a student with this deadline. An extension moves both alike."""
        if self.closes is None or due is None:
            return self.closes
        extension = due.timestamp() - (self.due or self.closes).timestamp()
        return datetime.fromtimestamp(
            self.closes.timestamp() + max(extension, 0), self.closes.tzinfo
        )

    def is_closed(self, due: datetime | None, at: datetime) -> bool:
        closes = self.closes_for(due)
        return closes is not None and int(at.timestamp()) > closes.timestamp()

    def percent_off(self, days_late: int) -> float:
        return min(100, days_late * self.assignment.late_percent_per_day)


def days_after(due: datetime, days: float) -> datetime:
    # Adding even zero resets `fold`, which tells the two times of a repeated hour apart.
    return due + timedelta(days=days) if days else due


def course_zone(course: Course) -> tzinfo | None:
    try:
        return None if course.timezone is None else ZoneInfo(course.timezone)
    except (KeyError, ValueError, OSError) as error:
        raise GraderError(
            f"{course.root / 'course.toml'}: {quoted(course.timezone or '')} is not a time zone. "
            'Use a name like "America/New_York".'
        ) from error


def as_deadline(moment: Moment, zone: tzinfo | None) -> datetime:
    """A date alone means the end of that day."""
    at = moment.at if moment.has_clock else datetime.combine(moment.at, END_OF_DAY)
    possible = instants(at, zone)
    if not possible:
        raise BadTime(f"the course has no time zone. {NEEDS_ZONE}")
    if len(possible) > 1 and moment.has_clock:
        raise BadTime(
            f"the clocks change at {at:%Y-%m-%d %H:%M}, so that time comes twice or never. "
            "Choose another time, or add an offset such as -05:00."
        )
    return possible[-1].astimezone(zone or at.tzinfo)


def read_deadlines(
    course: Course, zone: tzinfo | None, *, from_lms: bool = False
) -> dict[str, Deadline]:
    """The deadlines, by assignment name. With `from_lms`, the LMS may supply a missing `due`."""
    path = course.root / "course.toml"
    deadlines = {}
    owners: dict[str, str] = {}
    for assignment in course.assignments:
        name = assignment.name
        opens, due, closes = (_time(path, assignment, key, zone) for key in _TIMES)
        given = [at.timestamp() for at in (opens, due, closes) if at]
        if given != sorted(given):
            raise GraderError(f"{path}: put `opens`, `due` and `closes` of {name} in that order.")
        if not assignment.grace_minutes <= 366 * 24 * 60:
            raise GraderError(f"{path}: `grace_minutes` of {name} is over a year. Lower it.")
        if due is None and assignment.late_percent_per_day:
            if not from_lms:
                raise GraderError(f"{path}: {name} has a late penalty but no `due`. Add one.")
        else:
            due = due or closes
        if given or assignment.late_percent_per_day:
            deadlines[name] = Deadline(assignment, due, opens, closes)
        for exercise in assignment.exercises if due else ():
            if owners.setdefault(exercise, name) != name:
                raise GraderError(
                    f"{path}: {exercise} is in both {owners[exercise]} and {name}, "
                    "so it has two deadlines. Keep `due` in one of them."
                )
    return deadlines


def _time(path: Path, assignment: Assignment, key: str, zone: tzinfo | None) -> datetime | None:
    if (written := getattr(assignment, key)) is None:
        return None
    try:
        moment = read_moment(str(written).strip(), zone)
        if key == "opens" and not moment.has_clock:
            day_before = Moment(moment.at - timedelta(days=1), has_clock=False)
            end = as_deadline(day_before, zone)
            return datetime.fromtimestamp(end.timestamp() + 1, end.tzinfo)
        return as_deadline(moment, zone)
    except BadTime as error:
        raise GraderError(f"{path}, `{key}` of {assignment.name}: {error}") from error
