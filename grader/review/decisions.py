"""Writing what staff decide about one student into the policy's sheets."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from grader.course import Assignment
from grader.errors import GraderError
from grader.files import write_whole
from grader.policy import Recipient, reading
from grader.policy.entries import Entry, Excusal, Extension, Override, StaffComment
from grader.policy.people import label_of
from grader.policy.policy import find_sheet
from grader.policy.table import Table
from grader.results.model import Identity
from grader.review.editing import edited, empty_sheet, save
from grader.review.index import Submission
from grader.review.session import Session
from grader.sheets import Row

CHOICES = ("file", "submission")
"""The actions after which other code may have to be graded."""
_COLUMNS = {
    "overrides": reading.OVERRIDE_COLUMNS,
    "extensions": reading.EXTENSION_COLUMNS,
    "excused": reading.EXCUSED_COLUMNS,
    "choices": reading.CHOICE_COLUMNS,
}
Picker = Callable[[Row, Identity, dict[str, str]], bool]


def assignments_in(review: Session) -> list[Assignment]:
    return [one for one in review.course.assignments if set(one.exercises) & set(review.exercises)]


def override_scopes(review: Session) -> dict[str, str]:
    """What an override can replace, as `assignment/exercise`, each with its label."""
    covered = set(review.exercises)
    whole = [one for one in assignments_in(review) if set(one.exercises) <= covered]
    scopes = {f"/{name}": review.course.exercises[name].title for name in review.exercises}
    scopes |= {f"{one.name}/": f"All of “{one.title or one.name}”" for one in whole}
    # A row that names nothing would count in every other assignment too.
    if not review.policy.rules.is_course_wide or covered == review.course.exercises.keys():
        scopes |= {} if any(set(one.exercises) == covered for one in whole) else {"/": "The total"}
    return scopes


def decide(
    review: Session,
    form: Mapping[str, str],
    submission: Submission,
    recipient: Recipient,
    own: Sequence[Entry],
) -> None:
    """`own` holds the rows that are about this student alone. A new row replaces its like."""

    def fields(*names: str) -> dict[str, str]:
        return {"student": recipient.id} | {name: form.get(name, "").strip() for name in names}

    def earlier(kinds: tuple[type[Entry], ...], assignment: str, exercise: str = "") -> Picker:
        rows = [
            entry.row
            for entry in own
            if isinstance(entry, kinds)
            and (entry.assignment or "", getattr(entry, "exercise", "") or "")
            == (assignment, exercise)
        ]
        return lambda row, *_: row in rows

    action, assignment = form.get("action"), form.get("assignment", "")
    if action == "override":
        assignment, _, exercise = form.get("scope", "").partition("/")
        values = fields("score", "reason", "comment")
        if not (values["score"] or values["comment"]):
            raise GraderError("Give a score, or a comment.")
        kinds = (Override,) * bool(values["score"]) + (StaffComment,) * bool(values["comment"])
        # What the form leaves empty stays as the earlier row has it.
        replaced = earlier(kinds, assignment, exercise)
        values = _kept(own, replaced, values) | {"assignment": assignment, "exercise": exercise}
        _change(review, "overrides", replaced, values)
    elif action == "extension":
        values = fields("assignment", "due", "days", "reason")
        values["due"] = re.sub(r"(?<=\d)T(?=\d)", " ", values["due"])
        # A date alone lasts to the end of that minute.
        values["due"] = values["due"].removesuffix(" 23:59")
        _change(review, "extensions", earlier((Extension,), assignment), values)
    elif action == "excuse":
        _change(review, "excused", earlier((Excusal,), assignment), fields("assignment", "reason"))
    elif action == "remove":
        rows = [entry for entry in own if entry.place == form.get("row")]
        if not rows:
            raise GraderError("That row has moved. Try again.")
        sheet = {Extension: "extensions", Excusal: "excused"}.get(type(rows[0]), "overrides")
        _change(review, sheet, lambda row, *_: row == rows[0].row, None)
    elif action == "file":
        exercise, file = form.get("exercise", ""), form.get("file", "")
        if file and file not in submission.files:
            raise GraderError("That file is no longer in the submission.")
        _change(
            review,
            "choices",
            lambda _, who, cells: (label_of(who), cells["exercise"]) == (submission.id, exercise),
            {"student": submission.id, "exercise": exercise, "file": file} if file else None,
        )
    elif action == "submission" and form.get("submission") in recipient.rivals:
        _change(
            review,
            "choices",
            lambda _, who, cells: label_of(who) in recipient.rivals and not cells["exercise"],
            {"student": form["submission"], "exercise": "", "file": ""},
        )
    else:
        raise GraderError("That choice is no longer open. Reload the page.")


def _kept(own: Sequence[Entry], replaced: Picker, values: dict[str, str]) -> dict[str, str]:
    """One row can hold both an override and a comment, and only one of them may be new."""
    for entry in own:
        if not replaced(entry.row, entry.who, {}):
            continue
        if isinstance(entry, StaffComment) and not values["comment"]:
            values = values | {"comment": entry.text}
        elif isinstance(entry, Override) and not values["score"]:
            score = f"{entry.score:g}{'%' * entry.is_percent}"
            values = values | {"score": score, "reason": entry.reason}
    return values


def _change(review: Session, name: str, remove: Picker, values: dict[str, str] | None) -> None:
    """A change that `grader grade` would refuse is taken back."""
    path = find_sheet(review.policy_folder, name, []) or review.policy_folder / f"{name}.csv"
    before = path.read_bytes() if path.exists() else None
    sheet, gone = empty_sheet(path), set()
    if before is not None:
        table = Table(path, *_COLUMNS[name])
        sheet = table.sheet
        gone = {row.number for row, who, cells in table if remove(row, who, cells)}
    if values or gone:
        save(edited(sheet, list(values or ()), gone, [values] if values else []))
    try:
        handed_in = [one for one in review.index.submissions.values() if not one.absent]
        review.load_policy().assign(handed_in)
    except GraderError as error:
        _restore(path, before)
        cause = re.sub(rf"\A{re.escape(str(path))}, row \d+: ", "", str(error))
        raise GraderError(cause[:1].upper() + cause[1:]) from error


def _restore(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        write_whole(path, content)
