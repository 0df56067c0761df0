"""What staff have decided about one student, and the decisions that their page can make."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from flask import abort

from grader.apps.review.editing import Outdated, require_seen
from grader.apps.review.session import Session
from grader.apps.review.sheet_changes import (
    OUTDATED,
    change_sheet,
    extension_cells,
    in_words,
    row_name,
    row_version,
)
from grader.classroom.policy.entries import (
    Adjust,
    Entry,
    Excusal,
    Extension,
    Override,
    StaffComment,
    files_version,
)
from grader.classroom.policy.lateness import own_deadline
from grader.classroom.policy.scoring import most_with_bonus
from grader.classroom.sheets import Row, parse_amount
from grader.errors import GraderError
from grader.text import number, one_line

CHOICES = ("file", "submission")
"""The form actions that can change which code is graded."""
_NOT_OPEN = "That choice is no longer open. Reload the page."
Form = Mapping[str, str]
Kind = TypeVar("Kind", bound=Entry)


class Scope(NamedTuple):
    title: str
    max_score: float
    with_bonus: float


class Case:
    """One student's result, and the rows about them, as the sheets are now."""

    def __init__(self, review: Session, student: str) -> None:
        self._review, policy = review, review.load_policy(with_marks=True)
        allocation = policy.assign(review.handed_in())
        everyone = [(name, one) for name, found in allocation.recipients.items() for one in found]
        everyone += [(one.id, one) for one in allocation.absent]
        fitting = [pair for pair in everyone if pair[1].id == student]
        fitting = fitting or [pair for pair in everyone if student in (pair[0], *pair[1].rivals)]
        if not fitting or not (record := review.folder.record(fitting[0][0])):
            abort(404, "These results have no such student.")
        submission, recipient = review.submissions[fitting[0][0]], fitting[0][1]
        self.submission, self.recipient, self.record = submission, recipient, record
        automatic = record.automatic.limited_to(review.exercises)
        handed_in = None if submission.absent else submission
        basis = dict(record.override_basis)
        self.final = policy.apply(automatic, recipient, handed_in, basis, submission.files)
        covered = set(review.exercises)
        self.assignments = review.assignments
        self.rows: list[Entry] = [
            entry
            for entry in recipient.entries
            if isinstance(entry, Override | Adjust | StaffComment | Extension | Excusal)
            and getattr(entry, "by_staff", True)
            and entry.assignment in (None, *(one.name for one in self.assignments))
            and getattr(entry, "exercise", None) in (None, *covered)
        ]
        """The staff's rows about this student, in the assignments that these results cover."""
        others = {id(entry) for _, one in everyone if one is not recipient for entry in one.entries}
        self.shared = [
            entry
            for entry in self.rows
            if id(entry) in others or getattr(entry, "for_section", False)
        ]
        """Those of `rows` that are about others too. This page does not change them."""
        self._choices = [
            one
            for one in policy.choices
            if one.submission in ([submission.id] if one.exercise else recipient.rivals)
        ]
        self.versions = " ".join(row_version(entry.row) for entry in (*self.rows, *self._choices))
        """The versions of `rows`, and of the choices between the student's files or submissions."""

    @property
    def decided(self) -> list[str]:
        return [in_words(entry, self._review.course) for entry in (*self.rows, *self._choices)]

    def is_flagged(self, entry: Entry) -> bool:
        """Whether it is an override that waits to be confirmed."""
        starts = [f"override in {entry.place} {verb}" for verb in ("gives", "moved")]
        flags = self.final.flags if isinstance(entry, Override) else ()
        return any(start in flag for flag in flags for start in starts)

    def scopes(self) -> dict[str, Scope]:
        """What an override can replace, as `assignment/exercise`. The widest come first."""
        review, covered = self._review, set(self._review.exercises)
        whole = [one for one in self.assignments if set(one.exercises) <= covered]
        found: dict[str, tuple[str, set[str]]] = {}
        # An override of the total names no assignment, so in a course-wide sheet it would also
        # apply to every other assignment.
        is_safe = not review.policy.rules.is_course_wide or covered == set(review.course.exercises)
        if is_safe and not any(set(one.exercises) == covered for one in whole):
            found["/"] = "The total", covered
        for one in whole:
            found[f"{one.name}/"] = f"All of “{one.title or one.name}”", set(one.exercises)
        found |= {f"/{one.name}": (one.title, {one.name}) for one in self.final.exercises}
        scopes = {}
        for key, (title, names) in found.items():
            results = [one for one in self.final.exercises if one.name in names]
            most = sum(one.max_score for one in results)
            scopes[key] = Scope(title, most, most_with_bonus(review.course, results))
        return scopes

    def decide(self, form: Form) -> None:
        """Save the form's decision, replacing the student's row of the same kind and scope."""
        actions = {
            "override": self._override,
            "adjust": self._adjust,
            "extension": self._extend,
            "excuse": self._excuse,
            "remove": self._remove,
            "confirm": self._confirm,
            "file": self._choose_file,
            "submission": self._choose_submission,
        }
        if (action := form.get("action", "")) not in actions:
            raise GraderError(_NOT_OPEN)
        # A client that sends no `seen` is taken to have seen the current rows.
        self._seen = form.get("seen", self.versions).split()
        actions[action]({name: value.strip() for name, value in form.items()})

    def _override(self, form: Form) -> None:
        where, score, comment = self._where(form), form.get("score"), form.get("comment")
        if not (score or comment):
            raise GraderError("Give a score, or a comment.")
        # One row can hold both an override and a comment. What the form leaves empty stays.
        values = {"comment": comment} if comment else {}
        if score:
            scope = self.scopes()[form["scope"]]
            if (points := parse_amount(score.removesuffix("%").strip())) is None:
                raise GraderError("Give the score as points, such as 7.5, or as a percentage.")
            if points * (scope.max_score / 100 if "%" in score else 1) > scope.with_bonus + 1e-6:
                raise GraderError(
                    f"{scope.title} is out of {number(scope.max_score)}. Choose what the score is "
                    "for, or add points below to go beyond the maximum."
                )
            values |= {"score": score, "reason": _reason(form)}
        overrides = self._own(Override, **where)
        values |= {"confirmed": ""} if score and any(one.confirmed for one in overrides) else {}
        comments = [one.row for one in self._own(StaffComment, **where)] if comment else []
        replaced = [one.row for one in overrides if score or one.row in comments] + comments
        self._change("overrides", replaced, values | where)

    def _adjust(self, form: Form) -> None:
        where, points = self._where(form), form.get("adjust", "").replace("−", "-")
        if not parse_amount(points.removeprefix("+").removeprefix("-")):
            raise GraderError("Give the points to add, such as 1.5, or to take away, such as -2.")
        # Points for another reason are a row of their own.
        reason = _reason(form)
        same = [one.row for one in self._own(Adjust, **where) if one.reason == reason]
        self._change("overrides", same, {"adjust": points.lstrip("+"), "reason": reason} | where)

    def _extend(self, form: Form) -> None:
        cells, rules = extension_cells(form), self._review.policy.rules
        earlier = self._own(Extension, cells["assignment"])
        if (deadline := rules.deadlines.get(cells["assignment"])) is None:
            raise GraderError("This assignment has no deadline to extend.")
        new = self._review.policy.read_extension({"student": "anyone"} | cells)
        others = [entry for entry in self.recipient.entries if entry not in earlier]
        without, due = (
            own_deadline(deadline, entries, rules.zone, self.submission.due)
            for entries in (others, [*others, new])
        )
        if due is None:
            raise GraderError("This assignment has no deadline to extend.")
        if without and due.timestamp() <= without.timestamp():
            raise GraderError(
                f"That gives no more time: the deadline is {without:%Y-%m-%d %H:%M %Z} anyway."
            )
        self._change("extensions", [one.row for one in earlier], cells)

    def _excuse(self, form: Form) -> None:
        values = {name: form.get(name, "") for name in ("assignment", "reason")}
        self._change(
            "excused", [one.row for one in self._own(Excusal, values["assignment"])], values
        )

    def _remove(self, form: Form) -> None:
        if found := self._named(form):
            sheet = {Extension: "extensions", Excusal: "excused"}.get(type(found[0]), "overrides")
            rows = [entry.row for entry in found]
            change_sheet(self._review, sheet, [(rows, None)], list(map(row_version, rows)))

    def _confirm(self, form: Form) -> None:
        for entry in filter(self.is_flagged, self._named(form)):
            change = [entry.row], {"confirmed": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"}
            change_sheet(self._review, "overrides", [change], [row_version(entry.row)])

    def _choose_file(self, form: Form) -> None:
        exercise, file = form.get("exercise", ""), form.get("file", "")
        if file and file not in self.submission.files:
            raise GraderError("That file is no longer in the submission.")
        values = {"student": self.submission.id, "exercise": exercise, "file": file}
        values["upload"] = files_version(self.record.files)
        replaced = [one.row for one in self._choices if one.exercise == exercise]
        self._change("choices", replaced, values if file else None)

    def _choose_submission(self, form: Form) -> None:
        if form.get("submission") not in self.recipient.rivals:
            raise GraderError(_NOT_OPEN)
        values = {"student": form["submission"], "exercise": "", "file": ""}
        # Name the assignment: others read the same sheet, and may count another submission.
        values["assignment"] = next((one.name for one in self.assignments), "")
        self._change("choices", [one.row for one in self._choices if not one.exercise], values)

    def _where(self, form: Form) -> dict[str, str]:
        if form.get("scope") not in self.scopes():
            raise GraderError(_NOT_OPEN)
        assignment, _, exercise = form["scope"].rpartition("/")
        return {"assignment": assignment, "exercise": exercise}

    def _own(self, kind: type[Kind], assignment: str, exercise: str = "") -> list[Kind]:
        return [
            entry
            for entry in self.rows
            if isinstance(entry, kind) and entry not in self.shared
            if (entry.assignment or "", getattr(entry, "exercise", "") or "")
            == (assignment, exercise)
        ]

    def _named(self, form: Form) -> list[Entry]:
        """The entries of the form's row. If it is gone, that matters only if it was replaced."""
        about, _, version = form.get("row", "").partition(".")
        if not version:
            raise Outdated("That page was out of date. Choose the row again.")
        own = (entry for entry in self.rows if entry not in self.shared)
        alike = [entry for entry in own if row_name(entry).startswith(f"{about}.")]
        if not (found := [entry for entry in alike if row_version(entry.row) == version]):
            require_seen((row_version(entry.row) for entry in alike), self._seen, OUTDATED)
        return found

    def _change(self, sheet: str, replaced: Sequence[Row], values: dict[str, str] | None) -> None:
        values = values and {"student": self.recipient.id} | values
        change_sheet(self._review, sheet, [(replaced, values)], self._seen)


def _reason(form: Form) -> str:
    if not (reason := one_line(form.get("reason", ""), None)) or reason.isdecimal():
        raise GraderError("Give a reason in words. The student will read it.")
    return reason
