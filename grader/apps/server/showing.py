"""An attempt's result and report, as one person may see them."""

import dataclasses
import re
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from grader.apps.server.attempts import Attempt, Kind
from grader.apps.server.standing import Standing
from grader.classroom.policy.entries import Entry, Extension, Ruling
from grader.classroom.submissions import Submission
from grader.classroom.submissions.entries import folder_of
from grader.errors import GraderError
from grader.results.model import Result
from grader.results.report.page import render_report
from grader.results.withholding import before_publishing, checks_only, for_student

_PRACTICE = "This attempt is practice, and does not count: the results were public when it came."
_ONLY_CHECKS = "Marks by hand, and any change by the staff, are not in this score."


class Report(NamedTuple):
    """The parts of a report's page that go into one of the server's."""

    style: Markup
    content: Markup


def result_of(standing: Standing, attempt: Attempt, *, as_staff: bool = False) -> Result:
    """The result of a graded attempt. Staff get the checks in full."""
    if not as_staff and _is_final(standing, attempt):
        assert standing.final
        return standing.store.data.results(attempt.assignment).final_result(standing.final.name)
    return checks_of(standing, attempt, as_staff=as_staff)


def checks_of(standing: Standing, attempt: Attempt, *, as_staff: bool = False) -> Result:
    """The attempt's checks and its late penalty, without what staff have added."""
    term, recipient = standing.term, standing.recipient_of(attempt)
    automatic = standing.result(attempt)
    at = term.local(attempt.arrived).replace(microsecond=0)
    # Only an attempt that could count has a time that policy knows of, so no other is late.
    known_at = at if attempt.kind is Kind.COUNTS else None
    handed_in = Submission(
        recipient.id, folder_of(recipient.id, []), submitted_at=known_at, due=standing.due
    )
    rows: list[Entry] = [row for row in recipient.entries if isinstance(row, Extension | Ruling)]
    final = term.policy.apply(
        automatic, dataclasses.replace(recipient, entries=rows), handed_in, {}
    )
    notes = [*final.notes, *[_PRACTICE] * (attempt.kind is Kind.PRACTICE)]
    final = replace(final, student=standing.person.id, submitted_at=at, notes=notes)
    if not as_staff and standing.feedback:
        return for_student(before_publishing(final, standing.feedback))
    notes = [*notes, *[_ONLY_CHECKS] * any(one.manual for one in final.exercises)]
    final = replace(checks_only(final), notes=notes)
    if as_staff:
        return replace(final, hidden_published=True)
    return for_student(final, publish_hidden=standing.state.shows_hidden)


def report_of(standing: Standing, attempt: Attempt | None, result: Result | None) -> Report | None:
    """The published report if this attempt, or none, counts. Otherwise that of `result`."""
    if _is_final(standing, attempt):
        assert standing.final
        folder = standing.store.data.results(standing.assignment.name)
        return _parts(folder.report_path(standing.final.name).read_text(encoding="utf-8"))
    return rendered(standing, result) if result else None


def rendered(standing: Standing, result: Result) -> Report:
    try:
        return _parts(render_report(result, standing.term.course.root))
    except GraderError:
        # The course's own template is broken, which the staff's page says.
        return _parts(render_report(result, None))


def _is_final(standing: Standing, attempt: Attempt | None) -> bool:
    final = standing.final if standing.is_published else None
    return final is not None and final.attempt == (attempt and attempt.id)


def _parts(page: str) -> Report:
    # Students' text is escaped in the page, so these tags can only be the template's.
    styles = re.findall(r"(?s)<style>.*?</style>", page.partition("</head>")[0])
    found = (re.search(rf"(?s)<{tag}\b[^>]*>(.*)</{tag}>", page) for tag in ("main", "body"))
    return Report(Markup("".join(styles)), Markup(next((one[1] for one in found if one), page)))
