"""How ordinary tests and whole programs read in the report, the terminal and plain text."""

import click
import pytest
from msgspec.structs import replace
from report_support import check, result, words

from grader.checks.display import text_diff
from grader.results.model import Evidence
from grader.results.report.page import render_report
from grader.results.report.plain_text import check_text
from grader.results.report.terminal import render_terminal


def as_text(graded):
    (exercise,) = graded.exercises
    return "\n".join(check_text(exercise, one) for one in exercise.checks)


def as_page(graded):
    return words(render_report(graded, None))


@pytest.mark.parametrize("render", [as_page, render_terminal, as_text])
def test_an_explanation_keeps_its_spacing_and_backticks(render):
    line = f" +  where '`a`  b' = show({'1, ' * 40}2)"
    assert line in render(result(check("show", message=f"assert '`a`  b' == 'c'\n{line}")))


@pytest.mark.parametrize("render", [as_page, render_terminal, as_text])
def test_a_program_shows_its_command_and_one_diff(render):
    yours, wanted = "Hi  Ada\n", "Hi Ada\n"
    evidence = Evidence("python hi.py", [], wanted, yours, diff=text_diff(yours, wanted))
    message = "assert out == wanted\n  \n  - Hi Ada\n  + Hi  Ada\n  ?    +"
    said = render(result(check("hi", message=message, evidence=evidence)))
    assert "We ran python hi.py" in said or "Command    python hi.py" in said
    assert said.count("Hi··Ada↵") == 1 and "Hi  Ada" not in said


def test_a_diff_is_coloured():
    graded = result(check("hi", evidence=Evidence(diff=text_diff("a\n", "b\n"))))
    assert '<span class="added">+ a↵' in render_report(graded, None)
    assert click.style(f"{'':13}+ a↵", fg="red") in render_terminal(graded)


def test_many_cases_of_one_test_leave_room_for_other_failures():
    cases = [
        replace(check("mean", message=f"assert {n} == 0"), id=f"public::test_many[{n}]")
        for n in range(900)
    ]
    graded = result(*cases, check("mean", hint="Another bug."), check("spread", message="More."))
    shown, _, folded = as_page(graded).partition("900 more checks: 900 not passed")
    assert "Another bug." in shown and "assert 2 == 0" not in shown and "assert 899" in folded
    said = render_terminal(graded)
    assert "Another bug." in said and "fails 900 other checks" in said and "More." in said


def test_a_skipped_test_says_so_and_is_not_counted_as_passed():
    skipped = check("mean", "passed", worth=0, message="This test is skipped.")
    graded = result(check("mean"), skipped)
    assert "0 of 1 check passed" in as_page(graded) and "Skipped: Title" in as_page(graded)
    assert "0/1" in render_terminal(graded) and "This test is skipped." in as_text(graded)
