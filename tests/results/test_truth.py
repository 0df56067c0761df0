"""The report and the terminal promise only what is so."""

import json
import re
from datetime import UTC, datetime

import click
import pytest
from msgspec.structs import replace
from own_course import grade, write_course
from report_support import check, exercise, result, words
from support import write_files

from grader.grading.staff_hints import StaffHint, save_hint, unexplained_failures, with_staff_hints
from grader.results.model import (
    Adjustment,
    Evidence,
    Grid,
    Location,
    ManualResult,
    Measurement,
    NamedMistake,
    Remark,
    RubricItem,
    summed,
)
from grader.results.report.fixes import best_fixes
from grader.results.report.page import render_report
from grader.results.report.terminal import render_terminal
from grader.results.withholding import for_student


def page(graded):
    return " ".join(words(render_report(for_student(graded), None)).split())


def terminal(graded):
    return " ".join(click.unstyle(render_terminal(graded)).replace("`", "").split())


both = pytest.mark.parametrize("shown", [page, terminal])


def gains(graded):
    return [(fix.lead.task, fix.points) for fix in best_fixes(graded)]


def test_fixes_promise_only_what_policy_leaves():
    graded = summed(
        "s", "", [exercise(check("a", worth=4)), exercise(check("b", worth=3), name="other")]
    )

    def after(*changes):
        return gains(replace(graded, adjustments=list(changes)))

    assert after(Adjustment("late", "", 0, 0, covers=["stats"], percent_off=50)) == [
        ("b", 3),
        ("a", 2),
    ]
    assert after(Adjustment("late", "", 0, 0, percent_off=100)) == []
    assert after(Adjustment("override", "", 0, 2, "stats")) == [("b", 3)]
    assert after(Adjustment("override", "", 0, 7)) == []
    credit = ManualResult(name="task:a", title="Partial credit", score=1.5, max_score=0)
    assert gains(result(check("a", worth=4), manual=[credit])) == [("a", 2.5)]


def test_an_override_is_explained_and_earns_no_praise():
    graded = result(check("a", "passed", worth=10))
    copied = replace(
        graded,
        score=0,
        exercises=[replace(graded.exercises[0], score=0)],
        adjustments=[Adjustment("override", "Copied.", 10, 0, "stats")],
    )
    assert "Well done" in page(graded) and "Well done" not in page(copied)
    assert "the points of the checks below do not count. Their reason: Copied." in page(copied)


def test_an_extension_a_group_and_an_outdated_result_are_shown():
    graded = result(check("a"), outdated=True, versions={"numpy": "2.1"})
    due = datetime(2027, 3, 4, 17, tzinfo=UTC)
    text = page(replace(graded, due=due, extended=True, group=["Ada", "Bo"]))
    for part in ("extended to 2027-03-04 17:00 UTC", "Ada, Bo", "earlier run", "numpy 2.1"):
        assert part in text


def test_an_absent_student_gets_no_fixes():
    text = page(replace(result(check("a", "not_started")), absent=True))
    assert "Nothing was handed in" in text and "Fix" not in text


def test_what_staff_have_settled_waits_for_nobody():
    waiting = ManualResult(name="how", title="How?", score=None, max_score=4)
    graded = replace(
        result(check("a"), manual=[waiting]), adjustments=[Adjustment("override", "", 0, 3)]
    )
    assert "waiting for a marker" not in page(graded)
    excused = replace(graded, adjustments=[], excused_exercises=["stats"])
    for settled in (graded, excused):
        assert "tell the staff" not in page(replace(settled, absent=True))


@both
def test_one_bug_is_shown_once_on_its_smallest_input(shown):
    def failure(call, hint=None):
        evidence = Evidence(call, expected="False", returned="True", warnings=["line 3: overflow"])
        evidence = replace(evidence, steps=[(10, "total = 0", "total = 0")])
        cause = "rule" if hint else ""
        return check("a", message="assert True == False", hint=hint, cause=cause, evidence=evidence)

    graded = result(failure("a()"), failure("a([1, 2])", "Long."), failure("a([1])", "Short."))
    text = shown(graded)
    assert "Short." in text and "Long." not in text and best_fixes(graded)[0].hints == ["Short."]
    for part in ("For a([1]), your code gives True, not False.", "What changed", "3: overflow"):
        assert part in text
    assert text.count("same cause") == 1


def test_a_staff_hint_stands_in_for_a_general_one(tmp_path):
    general = exercise(check("a", hint="General.", cause="rule", signature="1"))
    (failure,), path = unexplained_failures(general), tmp_path / "hints.toml"
    save_hint(path, StaffHint("a", failure.id, "Ours."))
    hinted = with_staff_hints(general, None, path)
    assert "Ours." in page(summed("s", "", [hinted])) and hinted.checks[0].hint == "Ours."
    save_hint(path, StaffHint("a", failure.id, ""))
    assert with_staff_hints(hinted, None, path) == general


RIGHT = """
def total(xs): return sum(xs)
def score(): return total([1]) / 2
def depth(n): return 0
def make(): return 1
def twice(x): return 2 * x
size = 3
"""
WRONG = """
def total(xs): return xs.pop()
def score(): return total([1, 0]) / 2
def is_last(n): return n is None
def descend(n):
    is_last(n)
    return descend(n)
def depth(n): return descend(n)
class Box: pass
def make(): return Box()
def scaled(x): return 31 * x
def twice(x): return scaled(x)
size = 41
"""
CHECKS = """
from grader import pictures
def test_total(student): assert student.total([4, 7]) == 11
def test_score(student):
    found = student.score()
    show("Score", yours=pictures.heatmap([[found]]))
    assert found == 0.5
def test_depth(student): assert student.depth(1) == 0
def test_make(student): assert student.make() + 1 == 2
def test_twice(student): assert student.twice(1) == 2
def test_size(student): assert student.size == 3
"""


def test_the_report_points_at_the_students_own_bug(tmp_path):
    write_course(tmp_path, RIGHT, CHECKS, settings="may_change_arguments = true")
    write_files(tmp_path, {"class/s/ex.py": WRONG})
    checks = grade(tmp_path)["s"]
    assert "total([4])" not in checks["total"]["message"]
    assert "`descend` keeps" in checks["depth"]["message"]
    assert checks["depth"]["location"]["line"] in (6, 7)
    assert checks["size"]["location"]["line"] == 13
    text = words((tmp_path / "out/students/s/report.html").read_text())
    assert "Yours (with our total in place of yours)" in text
    assert "It uses scaled" in text and "Remote" not in text


@both
def test_a_task_is_right_once_another_is_mended_only_if_it_has_no_bug_of_its_own(shown):
    graded = result(
        check("entropy", message="Root.", worth=1),
        check("gain", "passed", mended=["entropy"]),
        check("id3", message="Own fault.", worth=5, mended=["entropy"]),
        check("id3", "passed", mended=["entropy"]),
    )
    assert gains(graded) == [("id3", 5), ("entropy", 1)]
    assert best_fixes(graded)[1].right_once_mended == ["gain"]
    text = shown(graded)
    assert "right once entropy is mended" in text
    alone = result(graded.exercises[0].checks[2])
    assert "with a right entropy in place of yours, and it still fails" in shown(alone)


@both
def test_a_task_that_waits_for_another_gets_no_hint_and_is_no_fix_of_its_own(shown):
    waiting = [check(task, hint="Misleading.", mend_first=["l2"], worth=9) for task in "ab"]
    graded = result(*waiting, check("l2"))
    assert gains(graded) == [("l2", 1)] and "Misleading" not in shown(graded)
    assert "This calls l2, which fails its own checks. Mend it first" in shown(result(*waiting))


def test_one_line_that_stops_two_exercises_is_one_fix():
    broken = [exercise(check(name, "error", 3, message="Bad."), name=name) for name in "ab"]
    assert gains(summed("s", "", broken)) == [("a", 2)]


@both
def test_all_that_is_known_of_a_failure_is_shown(shown):
    evidence = Evidence(returned="1", compared="the second item", operands=[("X", "array (3, 2)")])
    failure = check(
        "a",
        mistake="first",
        hint="One slip.",
        more_mistakes=[NamedMistake("second", "Another slip.")],
        evidence=evidence,
    )
    text = shown(result(replace(failure, id='public::test_a[x"]')))
    for part in ("One slip.", "Another slip.", "the second item", "array (3, 2)"):
        assert part in text
    assert 'grader.replay("stats", "test_a[x\\"]")' in text
    practice = shown(result(check("a", hidden=True, practice=Evidence(call="a(7)"))))
    assert "not the graded input" in practice and "a(7)" in practice and "replay" not in practice


@both
def test_partial_credit_says_what_was_earned_and_what_the_next_tier_needs(shown):
    accuracy = Measurement("accuracy", 0.345, "fraction", (0.3, 0.4, 0.5), credits=(0.4, 0.7, 1))
    text = shown(result(replace(check("a", worth=5, measurements=[accuracy]), score=2)))
    assert "This earns 2 of 5 points. The next tier needs 40%, and earns 3.5." in text
    assert "partly earned" in text.lower() and "failed" not in text.lower()


def test_a_missed_bonus_is_no_failure():
    graded = result(check("a", "passed"), check("a", bonus=True, worth=5), check("b"))
    assert gains(graded) == [("b", 1), ("a", 5)]
    assert "apassed1 / 1" in page(graded) and "1 of 2 checks passed" in page(graded)


def test_marks_by_hand_are_shown_and_waiting_for_them_is_no_fault():
    marked = ManualResult(
        name="why",
        title="Why?",
        score=2,
        max_score=3,
        rubric=[RubricItem("No example", -1)],
        comments=[Remark("Name this better.", Location("stats", 10))],
    )
    waiting = ManualResult(name="how", title="How?", score=None, max_score=4)
    stats = replace(exercise(check("a", "passed"), manual=[marked, waiting]), score=None)
    text = page(summed("s", "", [stats]))
    assert "No example−1" in text and "total = sum(values)" in text and "Name this better." in text
    assert "Waiting for a marker" in text and "1 answer, worth 4 points" in text
    assert "not graded" not in text.lower()


def test_the_staff_copy_shows_all_that_was_handed_in(browser, tmp_path):
    cells = [{"cell_type": "markdown", "source": ["<b>My answer</b>"]}]
    stored = {"a": "Notes <img src=x>", "b.ipynb": json.dumps({"cells": cells}), "c.pdf": b"%PDF\0"}
    folder = write_files(tmp_path / "files", stored)
    files = {
        "notes.txt": folder / "a",
        "old.ipynb": folder / "b.ipynb",
        "why.pdf": folder / "c.pdf",
    }
    graded = result(check("mean", "error", 10))
    report = render_report(graded, None, staff=True, files=files, files_not_kept={"x": "is a link"})
    write_files(tmp_path, {"reports/s01.html": report})
    with browser.new_page() as tab:
        tab.goto((tmp_path / "reports/s01.html").as_uri())
        tab.click("text=see the whole file")
        assert tab.inner_text(":target").strip() == "total = sum(values)"
        text = tab.inner_text("#files")
        for part in ("def spread", "Notes <img src=x>", "<b>My answer</b>", "it is a link"):
            assert part in text
        assert tab.get_attribute(".file:has-text('why.pdf') a", "href") == "../files/c.pdf"
    assert "def spread" not in page(graded)


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700)])
def test_a_wide_table_loses_nothing(browser, media, width):
    cells = [["-1.23456789e-05"] * 8] * 3
    grid = Grid(cells, cells, [[True] * 8] * 3, 0, 0, (3, 8))
    with browser.new_page(viewport={"width": width, "height": 700}) as tab:
        tab.emulate_media(media=media)
        tab.set_content(render_report(result(check("a", evidence=Evidence(grid=grid))), None))
        boxes = tab.locator("td.wrong").evaluate_all("c => c.map(td => td.getBoundingClientRect())")
    assert len(boxes) == 48
    assert all(box["right"] <= width and box["height"] < 25 for box in boxes)


def test_a_course_s_own_macros_and_blocks_still_work(tmp_path):
    macros = {
        "code_block": "c",
        "evidence_block": "e",
        "meter_block": "n, m",
        "picture_block": "t, p",
    }
    parts = [f"{{% macro {name}({a}) %}}our {name}{{% endmacro %}}" for name, a in macros.items()]
    report = """{% extends "builtin/report.html" %}
        {% block exercise %}{{ exercise.name }}: {{ super() }}{% endblock %}
        {% block summary %}{% for fix in fixes %}[{{ fix.exercise.name }} {{ fix.lead.task }}
        {{ fix.checks|length }} {{ fix.tasks }} {{ points(fix.points, 2) }}]
        {% endfor %}{% endblock %}"""
    write_files(
        tmp_path / "templates", {"report/parts.html": "".join(parts), "report.html": report}
    )
    text = words(render_report(result(check("a", line=3)), tmp_path))
    assert "our evidence_block" in text and re.search(r"\[stats a\s+1 \['a'\] 1 / 2\]", text)
