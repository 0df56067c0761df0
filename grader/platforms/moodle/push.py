"""`grader push moodle`. Each member of a group is graded apart, as Moodle allows."""

import contextlib
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from grader.errors import GraderError
from grader.platforms.common.http import LmsError, parsing_response
from grader.platforms.common.passback import LmsGrade, read_report, require_same_assignment
from grader.platforms.common.receipts import Receipt
from grader.platforms.moodle.assignment import MoodleAssignment, for_each
from grader.platforms.moodle.client import MoodleError
from grader.platforms.moodle.comment import with_our_lines
from grader.platforms.moodle.grading_state import REPORT, GradingState, GradingStates
from grader.platforms.moodle.replies import QUEUED, Text
from grader.results.folder import ResultsFolder
from grader.results.model import Identity, Result

_NOT_MARKED = ("", "notmarked", "inmarking")
_MARKING_COMPLETED = "readyforreview"


class MoodleTarget:
    """A Moodle assignment. Users are keyed `ID/ATTEMPT`, as each attempt has its own grade."""

    sets_lateness = False

    def __init__(self, folder: ResultsFolder, results: Sequence[Result], url: str) -> None:
        self._assignment = assignment = MoodleAssignment(url)
        self._folder = folder
        self.title, self.address = assignment.title, assignment.address
        settings = assignment.settings
        require_same_assignment(folder, self.address, self.title)
        if settings.grade <= 0:
            raise GraderError(f"{self.title} takes no points. Set its grade type to Point.")
        if any(area.get("method") for area in assignment.module.advancedgrading):
            raise GraderError(
                f"{self.title} is graded by a rubric or guide. "
                "Set its grading method to Simple direct grading."
            )
        self.points: float | None = settings.grade
        self._has_comments, self._has_files = map(settings.has_feedback, ("comments", "file"))
        self.attaches_report = self._has_comments or self._has_files
        if not self._has_files:
            self.title += " takes no reports: turn on Feedback files in its settings"
        self._participants = assignment.participants()
        self._reader = GradingStates(assignment)
        self._states: dict[int, GradingState] = {}
        self._planned = dict(for_each(self._first_look, (one.id for one in self._participants)))

    def _first_look(self, user: int) -> tuple[str, LmsGrade]:
        try:
            state = self._reader.read(user)
        except LmsError as error:
            if error.transient or error.status == 401:
                raise
            return str(user), LmsGrade(refusal=str(error))
        return f"{user}/{state.attempt}", state.grade

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        numbers = self._participant_numbers(results)
        people = []
        for key, one in zip(self._planned, self._participants, strict=True):
            identity = self._assignment.identity(one)
            ids = {kind: id for kind, id in identity.ids.items() if kind != "moodle"}
            ids |= {"moodle": numbers[one.id]} if one.id in numbers else {}
            people.append((key, structs.replace(identity, ids=ids)))
        return people

    def _participant_numbers(self, results: Sequence[Result]) -> dict[int, str]:
        """Map user ids to participant numbers, which are the only ids in Moodle's zip."""
        kinds = {kind for result in results for kind in result.identity.ids}
        # Without a roster, a group's number in the zip would be taken for a participant's.
        needed = "moodle_group" if self._assignment.settings.teamsubmission else "moodle"
        if needed in kinds and "moodle_user" not in kinds:
            with contextlib.suppress(MoodleError):  # names may still match
                mappings = self._assignment.records("user_mappings").mappings
                return {one["userid"]: str(one["id"]) for one in mappings}
        return {}

    def lms_grades(self) -> dict[str, LmsGrade]:
        return self._planned

    def lms_grade(self, user: str) -> LmsGrade:
        self._reader.refresh()
        self._states[_user_id(user)] = state = self._reader.read(_user_id(user))
        return state.grade

    def send(self, user: str, result: Result, score: float, comment: str) -> None:
        before = self._states.pop(_user_id(user))
        if before.grade.refusal:
            raise LmsError(before.grade.refusal)
        files = self._upload(before, result, Receipt.last_in(comment)) if self._has_files else None
        self._save(user, before, score, with_our_lines(before.comment, comment), files)
        # Moodle gives the same reply to a refused grade as to a saved one, so read it back.
        self._reader.refresh()
        after = self._reader.read(_user_id(user), with_obstacles=False)
        if not (after.grade.has(score) or after.is_unreadable):
            self._save(user, before, score, before.comment, None)
            raise LmsError(
                "Moodle took the report, but not the grade. See whether it is locked or "
                "overridden in the gradebook, or past your role in the marking workflow."
            )

    def _upload(self, before: GradingState, result: Result, receipt: Receipt | None) -> int:
        """Upload the report with teachers' existing files, since saving replaces them all."""
        client = self._assignment.client
        report = read_report(self._folder.report_path(result.student))
        area = 0
        for file in before.files:
            with parsing_response(), client.fetch(file.fileurl) as answer:
                name, content = file.filename, answer.content
            if file.filesize not in (None, len(content)):
                raise LmsError(f"{name} came back incomplete.", transient=True)
            if (file.filepath, name) == ("/", REPORT):
                # Our reports name numgrade in their footer and in their receipt.
                if b"numgrade" in content:
                    continue
                name = f"{file.timemodified}-{REPORT}"
            area = client.upload(area, file.filepath, name, content)
        return client.upload(area, "/", REPORT, report + f"\n<!-- {receipt} -->\n".encode())

    def _save(
        self, user: str, before: GradingState, score: float, comment: Text, files: int | None
    ) -> None:
        settings, state = self._assignment.settings, before.workflow_state
        feedback: dict[str, Any] = {} if files is None else {"files_filemanager": files}
        if self._has_comments:
            editor = {"text": comment.text or "", "format": comment.format}
            feedback["assignfeedbackcomments_editor"] = editor
        if not settings.markingworkflow:
            state = ""
        elif state in _NOT_MARKED:
            state = _MARKING_COMPLETED
        client = self._assignment.client
        try:
            client.call(
                "mod_assign_save_grade",
                type(None),
                assignmentid=settings.id,
                userid=_user_id(user),
                grade=f"{score:.5f}",
                attemptnumber=before.attempt,
                addattempt=0,
                workflowstate=state,
                applytoall=0,
                plugindata=feedback,
            )
        finally:
            # That call queues a notification whatever the settings say, also if its answer is lost.
            is_queued = state in ("", "released") and before.mailed != QUEUED
            if is_queued and not settings.sendstudentnotifications:
                flags = [{"userid": _user_id(user), "mailed": before.mailed}]
                client.read(
                    "mod_assign_set_user_flags", list, assignmentid=settings.id, userflags=flags
                )


def _user_id(user: str) -> int:
    return int(user.partition("/")[0])
