"""The pages about a whole class: `index.html` and `grades.csv`."""

import csv
import functools
import io
import unicodedata
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from anyascii import anyascii
from markupsafe import Markup

from grader.course import Course
from grader.files import write_whole
from grader.results.folder import ResultsFolder
from grader.results.model import CheckResult
from grader.results.report import class_statistics
from grader.results.report.overview import Overview, signature
from grader.results.report.summary import check_anchor
from grader.results.templating import render
from grader.text import for_cell, number, one_line


def write_class_pages(
    folder: ResultsFolder,
    course: Course,
    overviews: Sequence[Overview],
    checks: Mapping[str, Sequence[CheckResult]],
    notes: Sequence[str],
) -> None:
    everyone = sorted(overviews, key=lambda one: one.student)
    present = [one for one in everyone if not one.absent]
    graded = {name for names in {one.exercises for one in everyone} for name in names}
    exercises = [name for name in course.exercises if name in graded]
    exercises += sorted(graded.difference(exercises))
    write_whole(folder.root / "grades.csv", _gradebook(everyone, exercises), private=True)

    # Until all is marked, the few who have a total would stand for the class.
    automatic = any(one.unmarked for one in present if not (one.excused or one.not_graded))
    figures = class_statistics.figures(everyone, automatic=automatic)
    rates = class_statistics.pass_rates(present, exercises, checks, automatic=automatic)
    attention = class_statistics.needing_a_person(everyone)
    said = {f"{concern.cause} {concern.next_step}" for concern, _ in attention}
    content = render(
        "dashboard.html",
        course.root,
        title=course.title,
        titles={name: exercise.title for name, exercise in course.exercises.items()},
        exercises=exercises,
        everyone=everyone,
        present=present,
        absent=[one for one in everyone if one.absent],
        notes=[note for note in dict.fromkeys(notes) if one_line(note, 1000) not in said],
        attention=attention,
        unmarked=sum({one.group or one.student: one.unmarked for one in everyone}.values()),
        figures=figures,
        sections={
            section: class_statistics.figures(students, automatic=automatic)
            for section, students in class_statistics.by_section(everyone).items()
        },
        # A course's own `summary` block may use these.
        scored=figures.scored,
        mean=figures.mean,
        median=figures.median,
        full_marks=figures.full_marks,
        histogram=figures.histogram,
        rates=rates,
        hardest=class_statistics.hardest(rates),
        mistakes=class_statistics.common_mistakes(present),
        identical=class_statistics.identical_files(present),
        leaderboards=class_statistics.leaderboards(present),
        named=any(one.name or one.email for one in everyone),
        stand_in_data=any(one.stand_in_data for one in present),
        unconfined=sum(not one.sandboxed for one in present),
        link=_link,
        check_anchor=check_anchor,
        score_cells=functools.partial(_score_cells, exercises),
        failures=functools.partial(_failures, {name: signature(checks[name]) for name in checks}),
        search_text=lambda one: searchable(one.student, one.name, one.email, *one.ids),
        plain_letters=plain_letters(),
    )
    write_whole(folder.root / "index.html", content, private=True)
    if not (similarity := folder.root / "similarity.html").exists():
        write_whole(similarity, render("dashboard/no_similarity.html", course.root), private=True)


def _gradebook(everyone: Sequence[Overview], exercises: Sequence[str]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    has_sections = any(one.sections for one in everyone)
    about = ["name", "email", "submitted_at", "remarks", *["section"] * has_sections]
    writer.writerow(["student", "score", "max_score", *map(for_cell, exercises), *about])
    for one in everyone:
        by_exercise = dict(zip(one.exercises, one.scores, strict=True))
        scores = [one.score, one.max_score, *map(by_exercise.get, exercises)]
        numbers = ["" if score is None else f"{score:.10g}" for score in scores]
        time = one.submitted_at.isoformat() if one.submitted_at else ""
        texts = [one.name, one.email, time, "; ".join(one.remarks)]
        texts += ["; ".join(one.sections)] * has_sections
        writer.writerow([for_cell(one.student), *numbers, *map(for_cell, texts)])
    return sheet.getvalue()


def _link(one: Overview, name: str = "", anchor: str = "") -> Markup:
    student = quote(one.student, safe="", errors="surrogateescape")
    address = f"staff/reports/{student}.html" + f"#{quote(anchor)}" * bool(anchor)
    text = f"{one.student} ({name})" if name else one.student
    return Markup('<a href="%s">%s</a>') % (address, one_line(text))


def searchable(*names: str) -> str:
    """The text to search, as written and in ASCII, so that both Øst and Ost find it."""
    text = one_line(" ".join(names), None)
    return text if text.isascii() else f"{text} {anyascii(text)}"


def plain_letters() -> dict[str, str]:
    """ASCII for letters such as ø, which the search cannot simplify by removing an accent."""
    letters = (chr(code) for code in range(0xDF, 0x180))
    return {
        letter: anyascii(letter)
        for letter in letters
        if letter.islower() and not unicodedata.decomposition(letter)
    }


def _failures(signatures: Mapping[str, str], one: Overview) -> str:
    """The keywords that the table's filters match.

    `EXERCISE.N` means that check N failed, and `EXERCISE.MISTAKE=N` that it shows that mistake.
    """
    found = [f"{mistake.exercise}.{mistake.name}={mistake.check + 1}" for mistake in one.mistakes]
    for name, statuses in zip(one.exercises, one.statuses, strict=True):
        if name in signatures and statuses.startswith(signatures[name]):
            found += _failed(name, statuses.removeprefix(signatures[name]))
    return " ".join(found)


@functools.lru_cache(maxsize=4096)
def _failed(exercise: str, letters: str) -> list[str]:
    return [f"{exercise}.{n}" for n, letter in enumerate(letters, 1) if letter not in "pn?"]


def _score_cells(exercises: Sequence[str], one: Overview) -> Markup:
    """A student's score cells. They are most of the page and mostly alike, so are cached."""
    scores = dict(zip(one.exercises, zip(one.scores, one.max_scores, strict=True), strict=True))
    cells = [_cell(*scores.get(name, (None, 0))) for name in exercises]
    return Markup("".join([_cell(one.score, one.max_score), *cells]))


@functools.lru_cache(maxsize=4096)
def _cell(score: float | None, points: float) -> str:
    if score is None:
        return "<td>–</td>"
    if not points or score >= points:
        return f"<td>{number(score)}</td>"
    return f'<td class="{"low" if score < points / 2 else "part"}">{number(score)}</td>'
