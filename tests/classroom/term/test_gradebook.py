"""`grader gradebook` on a small term, and its parts on their own."""

import csv
import itertools
import re
import shlex
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from class_results import exercise_result
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support import TOY_COURSE, toy_answers, write_files
from warm_grader import grader

from grader.classroom.term.gradebook import make_gradebook
from grader.classroom.term.output import write_page
from grader.classroom.term.scores import scores_in
from grader.classroom.term.weighting import WeightedScore, best_choice, total_with
from grader.course import Assignment, Category, Course, load_course
from grader.errors import GraderError
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.folder import ResultsFolder
from grader.results.model import (
    Adjustment,
    ExerciseResult,
    Identity,
    Lateness,
    ManualResult,
    Result,
)

COURSE = """
title = "Term <b>"
timezone = "Europe/London"
slip_days = 2
[[assignments]]
name = "first"
exercises = ["toy"]
due = 2020-03-01 12:00:00
late_percent_per_day = 10
[[assignments]]
name = "second"
exercises = ["later"]
due = 2020-04-01 12:00:00
late_percent_per_day = 10
weight = 3
"""


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    root = tmp_path_factory.mktemp("term")
    shutil.copytree(TOY_COURSE, root / "course")
    toy, later = toy_answers().values()
    students = ("late", "ill", "=cmd", "gone", "damaged")
    write_files(root, {f"first/{name}/toy.py": toy for name in students})
    write_files(root, {f"second/{name}/later.py": later for name in ("late", "=cmd")})
    files = {
        "course/course.toml": COURSE,
        "first/=cmd/toy.py": toy_answers("def double(x):\n    return -2 * x")["toy.py"],
        "second/damaged/work.zip": "PK\3\4",
        "first/submitted.csv": "student,submitted_at\nlate,2020-03-03 11:00\n",
        "second/submitted.csv": "student,submitted_at\nlate,2020-04-02 11:00\n",
    }
    write_files(root, files)
    for name, status in (("first", 0), ("second", 1)):
        options = ("--assignment", name, "--out", f"results/{name}", "--course", "course", "-j1")
        grader("grade", name, *options, cwd=root, expect=status)
    write_files(root, {"course/excused.csv": "student,assignment,reason\nill,second,Ill\n"})
    return root, grader("gradebook", "results/first", "results/second", cwd=root, expect=1).stdout


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_weights_slip_days_excused_missing_and_ungraded_work(term):
    root, said = term
    assert sheet(root / "term.csv") == [
        ["student", "first", "second", "total"],
        ["'=cmd", "60", "100", "90"],
        ["damaged", "100", "", ""],
        ["gone", "100", "0", "25"],
        ["ill", "100", "excused", "100"],
        # One day goes to the heavier assignment, and the other saves 10% of the first.
        ["late", "90", "100", "97.5"],
    ]
    assert "No total for damaged (second: not graded)." in said


def test_sheets_apply_without_grading_again_and_a_score_is_dropped(term, tmp_path):
    root = shutil.copytree(term[0], tmp_path / "term")
    files = {
        "course/course.toml": "drop_lowest = 1" + COURSE,
        "course/overrides.csv": "student,assignment,score,reason\ndamaged,second,50%,By hand\n",
    }
    write_files(root, files)
    folders = ("results/first", "results/second", "results/first/")
    said = grader("gradebook", *folders, "--course", "course", cwd=root).stdout
    rows = sheet(root / "term.csv")[1:]
    assert {row[-1] for row in rows} == {"100"} and rows[1] == ["damaged", "100", "50", "100"]
    assert "Policy has changed the score of damaged" in said


def test_a_changed_course_is_named_and_moves_no_score_unasked(term, tmp_path):
    root = shutil.copytree(term[0], tmp_path / "term")
    command = ("gradebook", "results/first", "results/second", "--course", "course")
    files = {
        "course/exercises/later/README.md": "A lesson without its typo",
        "course/solutions/toy/test_hidden.py": "",
        "course/choices.csv": "student,exercise,file\ndamaged,later,work.zip\n",
    }
    write_files(root, files)
    _, advice, _ = grader(*command, cwd=root, expect=2).stderr.split("`")
    assert "--out results/second" in advice and advice.endswith(" --student=damaged")
    grader(*shlex.split(advice)[1:], cwd=root, expect=1)
    # The damaged archive is still not graded, and so is no zero.
    said = grader(*command, cwd=root, expect=1).stdout
    assert sheet(root / "term.csv") == sheet(term[0] / "term.csv")
    assert "late in results/first are outdated" in said and "second are outdated" not in said
    assert "are outdated" in (root / "term.html").read_text(encoding="utf-8")


def test_missing_work_is_no_zero_in_the_grace_time_and_moved_sheets_are_named(tmp_path):
    shutil.copytree(TOY_COURSE, tmp_path / "course")
    due = f"{datetime.now(UTC) - timedelta(hours=2):%Y-%m-%d %H:%M:%SZ}\ngrace_minutes = 600"
    files = {"course/course.toml": COURSE.replace("2020-03-01 12:00:00", due)}
    files |= {"class/ann/toy.py": toy_answers()["toy.py"], "sheets/roster.csv": "student\nann\nbob"}
    write_files(tmp_path, files)
    options = ("--assignment", "first", "--course", "course", "--policy", "sheets")
    grader("grade", "class", "--out", "results", *options, cwd=tmp_path)
    said = grader("gradebook", "results", cwd=tmp_path, expect=1)
    assert "not due yet" in said.stdout + said.stderr
    (tmp_path / "sheets").rename(tmp_path / "moved")
    assert "grader grade --out" in grader("gradebook", "results", cwd=tmp_path, expect=2).stderr


def test_a_folder_without_results_is_refused(term):
    done = grader("gradebook", "results/first", "first", "--out", "x.csv", cwd=term[0], expect=2)
    assert "holds no results" in done.stderr and not (term[0] / "x.csv").exists()


def test_the_page_traces_a_total(term, browser):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto((term[0] / "term.html").as_uri())
        assert "Term <b>" in page.inner_text("header")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.click("#row-late summary")
        trace = page.inner_text("#row-late details")
        assert "first: 5 of 5 points, 2 days late, 1 slip day used, 10% off: 90%" in trace
        assert "(1 × 90 + 3 × 100) / 4 = 97.5%" in trace
        page.click("#row-late a")
        assert page.url.endswith("results/first/staff/reports/late.html#slip-days")
        assert "because of slip days" in page.inner_text("main") and "80%" in page.inner_text(
            "main"
        )
        page.goto(page.url.partition("#")[0])
        assert "slip days" not in page.inner_text("main")


def test_the_page_searches_sorts_and_leads_to_a_row_below_the_headings(term, tmp_path, browser):
    results = [result(f"s{n:03}", toy=n % 11, later=None if n == 120 else 5) for n in range(150)]
    results[7] = result("s007", Identity("Kari Øst"), toy=10.5, later=5)
    write_page(book_of(load_course(term[0] / "course"), results), tmp_path / "term.html")
    with browser.new_page() as page:
        page.goto((tmp_path / "term.html").as_uri())
        for _ in range(2):
            page.get_by_role("button", name="Total").click()
        assert page.locator("tbody th").first.inner_text().startswith("s007")
        page.fill("input", "ost")
        assert page.inner_text("#shown") == "Showing 1 of 1"
        page.click(".notice a")
        headings, row = (
            page.locator(one).bounding_box() for one in ("thead th >> nth=0", ":target")
        )
        assert page.inner_text(":target th") == "s120"
        assert headings["y"] + headings["height"] - 1 <= row["y"] < 700


CATEGORIES = """
[[categories]]
name = "labs"
weight = 30
[[categories]]
name = "exams"
weight = 10
[[categories]]
name = "project"
weight = 60
"""
IN_CATEGORIES = (
    COURSE.replace('["toy"]', '["toy"]\ncategory = "labs"').replace(
        '["later"]', '["later"]\ncategory = "exams"'
    )
    + CATEGORIES
)


def test_categories_and_adjustments(term, tmp_path):
    root = shutil.copytree(term[0], tmp_path / "term")
    files = {
        "course/course.toml": IN_CATEGORIES,
        "course/overrides.csv": "student,assignment,exercise,adjust,reason\n"
        "late,first,,-4.5,Copied\ngone,,toy,+1,Found a typo\n=cmd,first,,-9,Copied\n",
    }
    write_files(root, files)
    command = ("gradebook", "results/first", "results/second", "--course", "course")
    assert "project has no results" in grader(*command, cwd=root, expect=1).stdout
    assert sheet(root / "term.csv") == [
        ["student", "first", "second", "labs subtotal", "exams subtotal", "total"],
        ["'=cmd", "0", "100", "0", "100", "25"],
        ["damaged", "100", "", "100", "", ""],
        ["gone", "120", "0", "120", "0", "90"],
        ["ill", "100", "excused", "100", "excused", "100"],
        # Its report has 4 points less 4.5, so 0. With both slip days it is 5 less 4.5.
        ["late", "10", "90", "10", "90", "30"],
    ]
    page = (root / "term.html").read_text(encoding="utf-8")
    assert "0% off, −4.5 from the staff: 10%" in page and "(30 × 10 + 10 × 90) / 40 = 30%" in page
    assert "override" not in page


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('category = "labs"', 'category = "lab"', "unknown category 'lab'. Choose from: labs,"),
        (CATEGORIES, "", "Add it under [[categories]]"),
        ('category = "labs"', "", "none for first"),
        ('"project"', '"labs"', "two categories named 'labs'"),
        ("slip_days", "drop_lowest", "each has its own `drop_lowest`"),
        ("weight = 60", "", "missing required field `weight`"),
        ("weight = 60", "weight = inf", "categories[2].weight"),
        (CATEGORIES, '[[categories]]\nname = "labs"\nweight = 0', "every category has weight 0"),
    ],
)
def test_bad_categories_are_explained(tmp_path, old, new, said):
    root = shutil.copytree(TOY_COURSE, tmp_path / "course")
    write_files(root, {"course.toml": IN_CATEGORIES.replace(old, new)})
    with pytest.raises(GraderError, match=re.escape(said)):
        book_of(load_course(root), [result("s", toy=1, later=1)])


WORKS = st.builds(
    WeightedScore,
    st.sampled_from([0.5, 1, 1, 4]),
    st.integers(0, 110),
    st.integers(0, 3),
    st.sampled_from([0, 10, 60, 100]),
    st.just(()),
)


@given(st.lists(WORKS, min_size=1, max_size=4), st.integers(0, 4), st.integers(0, 4))
def test_no_choice_gives_a_higher_total(works, drops, days):
    def is_allowed(choice):
        dropped = choice.count(None)
        return dropped == min(drops, len(works) - 1) and sum(filter(None, choice)) <= days

    def total(choice):
        kept = [(work, used) for work, used in zip(works, choice, strict=True) if used is not None]
        shares = [
            max(0, 1 - (w.days_late - used) * w.percent_off_per_day / 100) for w, used in kept
        ]
        points = sum(w.weight * w.percent * s for (w, _), s in zip(kept, shares, strict=True))
        return points / sum(work.weight for work, _ in kept)

    choices = itertools.product(*([None, *range(work.days_late + 1)] for work in works))
    best = best_choice(works, drops, days)
    assert is_allowed(best)
    assert total_with(works, best) == pytest.approx(max(map(total, filter(is_allowed, choices))))


def result(student, identity=Identity(), *, adjustments=(), lateness=(), **scores):  # noqa: B008
    exercises = [
        ExerciseResult(name=name, title="", score=score, max_score=10, checks=[])
        for name, score in scores.items()
    ]
    return Result(
        student=student,
        identity=identity,
        score=0,
        max_score=0,
        exercises=exercises,
        adjustments=list(adjustments),
        lateness=list(lateness),
    )


def book_of(course, *folders):
    given = [(ResultsFolder(Path("results")), results) for results in folders]
    return make_gradebook(course, given, LMS_KNOWLEDGE)


def totals(term, *folders):
    book = book_of(load_course(term[0] / "course"), *folders)
    return [(row.student, row.total) for row in book.rows]


def test_moodle_students_are_joined_by_name_not_by_their_passing_number(term):
    def moodle(number, name, **scores):
        return result(number, Identity(name, ids={"moodle": number}), **scores)

    first = [moodle("1", "Student One", toy=10), moodle("2", "Student Two", toy=0)]
    second = [moodle("2", "Student One", later=10), moodle("1", "Student Two", later=0)]
    assert totals(term, first, second) == [("Student One", 100), ("Student Two", 0)]


def test_ids_that_cannot_be_compared_give_no_zero(term):
    canvas = result("4021", Identity("onestudent", ids={"canvas": "4021"}), toy=10)
    assert totals(term, [canvas], [result("s01", later=10)]) == [("4021", None), ("s01", None)]


def test_two_results_for_one_student_keep_the_total_empty(term):
    twice = [result("s01", toy=10), result("S01~2", Identity(ids={"roster": "S01"}), toy=0)]
    assert totals(term, twice, [result("s01", later=10)]) == [("s01", None)]


def test_one_folder_with_two_assignments_an_override_and_a_penalty():
    changes = [
        Adjustment("late", "", 14, 12, assignment="a", covers=["x"], percent_off=20),
        Adjustment("override", "", 12, 15, assignment="b", covers=["y"]),
    ]
    final = result("s", x=10, y=4, adjustments=changes, lateness=[Lateness("a", 2, 20)])
    scores = scores_in(final, [Assignment("a", ("x",)), Assignment("b", ("y",))], Path())
    assert [(one.points, one.days_late) for one in scores] == [(10, 2), (7, 0)]


@pytest.mark.parametrize(("points", "expected"), [(-6, [10, 50]), (-20, [0, 0]), (4, [40, 120])])
def test_an_adjustment_of_two_assignments_adds_up_to_the_report(points, expected):
    change = Adjustment("adjust", "", 12, max(0, 12 + points), covers=["x", "y"], points=points)
    assignments = (Assignment("a", ("x",)), Assignment("b", ("y",)))
    course = Course("", assignments=assignments, root=Path(), exercises={})
    [row] = book_of(course, [result("s", x=2, y=10, adjustments=[change])]).rows
    assert [cell.percent for cell in row.cells] == pytest.approx(expected)


@pytest.mark.parametrize(("letters", "problem"), [("pp", "not marked yet"), ("??", "not graded")])
def test_work_that_could_not_be_graded_does_not_wait_for_a_marker(letters, problem):
    why = ManualResult(name="why", title="", score=None, max_score=1)
    exercise = replace(exercise_result("x", letters), score=None, manual=[why])
    [score] = scores_in(
        replace(result("s"), exercises=[exercise]), [Assignment("a", ("x",))], Path()
    )
    assert score.problem == problem


def test_an_untouched_stub_is_a_zero_only_once_its_own_deadline_has_passed():
    stubs = [exercise_result(name, "nn") for name in "xy"]
    early = replace(result("s"), exercises=stubs, due=datetime.max.replace(tzinfo=UTC))
    scores = scores_in(early, [Assignment("a", ("x",)), Assignment("b", ("y",))], Path(), ["a"])
    assert [(one.points, one.problem) for one in scores] == [(0, ""), (None, "not due yet")]


def test_an_assignment_of_extra_credit_alone_is_noted():
    bonus = ExerciseResult(name="x", title="", score=2, max_score=0, checks=[])
    course = Course("", assignments=(Assignment("a", ("x",)),), root=Path(), exercises={})
    assert (
        "only extra credit" in book_of(course, [replace(result("s"), exercises=[bonus])]).notes[0]
    )


PIECES = st.fixed_dictionaries(
    {
        "category": st.integers(0, 2),
        "weight": st.sampled_from([1, 1, 3, 0.5, 0]),
        "points": st.integers(0, 12),
        "days": st.integers(0, 2),
        "rate": st.sampled_from([10, 30, 60, 0]),
        "added": st.lists(st.integers(-8, 3), max_size=2),
        "state": st.sampled_from([*["graded"] * 5, "excused", "no results"]),
    }
)


def totals_by_brute_force(pieces, categories, slip_days):
    """The total under every way to spend the days and to make the drops."""
    counted = [one for one in pieces if one["state"] == "graded" and one["weight"]]
    for spent in itertools.product(*(range(one["days"] + 1) for one in counted)):
        scores = [[] for _ in categories]
        for one, days in zip(counted, spent, strict=True):
            points = one["points"] * max(0, 1 - (one["days"] - days) * one["rate"] / 100)
            for change in one["added"]:
                points = max(0, points + change)
            scores[one["category"] % len(categories)].append((one["weight"], 10 * points))
        subtotals = [
            (weight, max(map(mean, itertools.combinations(own, max(1, len(own) - drops)))))
            for (weight, drops), own in zip(categories, scores, strict=True)
            if weight and own
        ]
        if subtotals and sum(spent) <= slip_days:
            yield mean(subtotals), sum(spent)


def mean(weighted):
    return sum(weight * value for weight, value in weighted) / sum(weight for weight, _ in weighted)


@settings(max_examples=250)
@given(
    st.lists(PIECES, min_size=2, max_size=6).filter(lambda some: some[0]["state"] != "no results"),
    st.lists(st.tuples(st.sampled_from([1, 2.5, 40, 0]), st.integers(0, 2)), max_size=3),
    st.integers(0, 2),
    st.integers(0, 4),
)
def test_the_total_is_the_best_that_the_rules_allow(pieces, categories, drops, slip_days):
    assignments, folders = [], []
    for name, one in zip("abcdef", pieces, strict=False):
        category = str(one["category"] % len(categories)) if categories else None
        assignments.append(
            Assignment(
                name,
                (name,),
                weight=one["weight"],
                late_percent_per_day=one["rate"],
                category=category,
            )
        )
        changes = [Adjustment("adjust", "", 0, 0, covers=[name], points=n) for n in one["added"]]
        final = result(
            "s",
            adjustments=changes,
            lateness=[Lateness(name, one["days"], 0)],
            **{name: one["points"]},
        )
        if one["state"] != "no results":
            folders.append([replace(final, excused=[name] * (one["state"] == "excused"))])
    course = Course(
        "",
        assignments=tuple(assignments),
        categories=tuple(Category(str(n), *rules) for n, rules in enumerate(categories)),
        drop_lowest=0 if categories else drops,
        slip_days=slip_days,
        root=Path(),
        exercises={},
    )
    [row] = book_of(course, *folders).rows
    possible = list(totals_by_brute_force(pieces, categories or [(1, drops)], slip_days))
    assert row.total == pytest.approx(max((total for total, _ in possible), default=None))
    needed = (days for total, days in possible if total == pytest.approx(row.total))
    assert sum(cell.slip_days for cell in row.cells) == min(needed, default=0)
