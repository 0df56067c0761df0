"""The report for results that are awkward to bring about with a real submission."""

import re
import subprocess
import sys
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from report_support import SOURCE, check, exercise, result, words
from support import write_files

from grader import pictures
from grader.course.work import SourceFile
from grader.errors import GraderError
from grader.results.drawing.compose import render
from grader.results.model import (
    Adjustment,
    Comment,
    Evidence,
    Grid,
    Identity,
    Location,
    ManualResult,
    Measurement,
    NamedMistake,
    Note,
    Remark,
    RubricItem,
    Status,
    summed,
)
from grader.results.report import summary
from grader.results.report.fixes import best_fixes
from grader.results.report.highlight import excerpt, highlighted
from grader.results.report.meters import meter
from grader.results.report.page import render_report
from grader.results.templating import prose
from grader.results.withholding import for_student


def numbers(lines):
    return [line.number for line in lines]


def test_failures_with_one_cause_are_one_problem():
    graded = result(
        check("mean", hidden=True, mistake="off", message="first"),
        check("mean", mistake="off", message="second"),
        check("spread", mistake="off"),
        check("mean", "error", 10, message="boom"),
        check("spread", "error", 10, message="boom"),
        check("spread", "error", 10, message="boom", hidden=True, evidence=Evidence(call="f()")),
        check("spread", "error", 12, message="boom"),
        check("mean", hidden=True),
        check("spread", hidden=True),
    )
    for shown in (graded, for_student(graded)):
        found = summary.problems(shown.exercises[0])
        assert [(len(one.checks), len(one.folded)) for one in found] == [(3, 1), (3, 0), (3, 2)]
        assert found[0].lead.message == "second"
        assert found[1].tasks == ["mean", "spread"]


def test_the_best_fixes_win_the_most_points():
    graded = result(
        check("small"),
        check("ungraded", "not_graded", worth=9),
        check("twice", line=3, message="one way", worth=2),
        check("twice", line=3, message="another way", worth=2),
        check("large", "not_started", worth=5),
        replace(check("partly", worth=10), score=7),
    )
    fixes = [(fix.lead.task, fix.points) for fix in best_fixes(graded)]
    assert fixes == [("large", 5), ("twice", 4), ("partly", 3)]


any_check = st.builds(
    check,
    st.sampled_from(["a", "b", ""]),
    st.sampled_from([status.value for status in Status]),
    st.sampled_from([None, 3, 10, 999]),
    worth=st.integers(0, 2),
    hidden=st.booleans(),
    message=st.sampled_from(["", "one", "two"]),
    mistake=st.sampled_from([None, "off"]),
    mended=st.sampled_from([[], ["a"]]),
    mend_first=st.sampled_from([[], [], ["a"], ["elsewhere"]]),
    bonus=st.booleans(),
)


@given(st.lists(any_check, max_size=8))
def test_every_check_is_listed_once_and_every_link_has_a_target(checks):
    graded = for_student(result(*(replace(c, title=f"<{n}>") for n, c in enumerate(checks))))
    page = render_report(graded, None)
    listed = re.findall(r"</span>&lt;(\d)&gt;", page)
    assert sorted(map(int, listed)) == list(range(len(checks)))
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))
    order = [summary.urgency(task.status) for task in summary.tasks(graded.exercises[0])]
    assert order == sorted(order)


def test_a_def_line_shows_the_function_and_any_other_line_is_marked():
    source = SourceFile("stats.py", SOURCE)
    function = excerpt(source, 3)
    assert numbers(function) == [3, 4, 5, 6, None, 10, 11, 12]
    assert not any(line.marked for line in function)
    assert [line.number for line in excerpt(source, 12) if line.marked] == [12]
    assert numbers(excerpt(source, 16)) == [15, 16]
    assert excerpt(source, 15, raised=True)[0].marked


def test_a_notebook_is_shown_by_cell():
    notebook = SourceFile("stats.ipynb", "a = 1\nb = 2\nc = 1 / 0\nd = 4", ((1, 1), (2, 5), (4, 6)))
    assert numbers(excerpt(notebook, 3)) == [1, 2]
    page = render_report(result(check("mean", "error", 3), source=notebook), None)
    assert "stats.ipynb, cell 5, line 2" in page


def test_a_huge_function_is_cut():
    source = SourceFile("stats.py", "def f():\n" + f"    x = {'1+' * 500}1\n" * 2000)
    assert len(render_report(result(check("f", line=1), source=source), None)) < 150_000


@given(st.text(" \t'\"#<>&\\{}fdex(1é", max_size=30))
def test_highlighting_changes_no_text(line):
    assert words(highlighted(line)) == line


def test_backticks_become_code_and_nothing_else_becomes_markup():
    assert prose("`a < b` or <i>`") == "<code>a &lt; b</code> or &lt;i&gt;`"


@pytest.mark.parametrize(
    ("value", "unit", "thresholds", "shown"),
    [
        (0.29996, "fraction", (0.3,), ("29.996%", "needs 30%", "bad")),
        (0.3, "fraction", (0.3,), ("30%", "needs 30%", "good")),
        (0.412, "fraction", (0.3, 0.5), ("41.2%", "tiers at 30%, 50%", "warn")),
        (0.0123, "seconds", (2,), ("12.3 ms", "limit 2 s", "good")),
        (2.001, "seconds", (2,), ("2.001 s", "limit 2 s", "bad")),
        (0, "seconds", (), ("0 ms", "", "good")),
    ],
)
def test_a_measurement_is_not_rounded_across_its_threshold(value, unit, thresholds, shown):
    assert meter(Measurement("Name", value, unit, thresholds))[:3] == shown


def test_a_missing_score_is_not_shown_as_zero():
    text = words(render_report(result(check("a", "passed"), check("b", "not_graded")), None))
    assert "Not graded yet" in text and "could be graded earn 1 of 1 point" in text
    assert "0 /" not in text and "0%" not in text


def test_notices_and_flags_appear_only_where_they_apply():
    special = result(
        check("a", "passed"),
        hidden_points_not_run=4,
        sandboxed=False,
        stand_in_data=True,
        flags=["look here"],
    )
    phrases = ["4 more points", "No sandbox", "Stand-in data", "look here", "Staff copy"]

    def said(graded, staff=False):
        return [phrase in render_report(graded, None, staff=staff) for phrase in phrases]

    assert said(special, staff=True) == [True] * 5
    assert said(special) == [True] * 3 + [False] * 2
    assert said(result(check("a", "passed"))) == [False] * 5


def test_staff_see_the_evidence_of_every_hidden_check():
    graded = result(
        check("a", mistake="off"),
        check("a", mistake="off", hidden=True, evidence=Evidence(returned="secret")),
    )
    assert "secret" in render_report(graded, None, staff=True)
    assert "secret" in render_report(for_student(graded, publish_hidden=True), None)
    assert "secret" not in render_report(for_student(graded), None)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("\n{% if %}", "Expected an expression"),
        ("\n{{ nobody }}", "'nobody' is undefined"),
        ("\n{% include 'gone.html' %}", "gone.html"),
        ("\n{{ result.student + 1 }}", "concatenate"),
    ],
)
def test_a_faulty_override_is_named(tmp_path, template, cause):
    write_files(tmp_path, {"templates/report.html": template})
    with pytest.raises(GraderError, match=rf"report\.html, line 2: .*{cause}"):
        render_report(result(), tmp_path)


def test_a_report_without_code_loads_no_slow_library():
    script = (
        "import sys; from grader.results.report import page;"
        "from grader.results.model import summed;"
        "page.render_report(summed('s01', '', []), None);"
        "print({'numpy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


def test_hostile_text_in_every_field_stays_text_and_fits_a_phone(browser, tmp_path):
    bad = "`</code></pre></title>\"'><img src=x onerror=alert(1)><script>`" + "W" * 300
    grid = Grid([[bad] * 8] * 2, [[bad] * 8] * 2, [[True] * 8] * 2, 0, 0, (9, 9))
    evidence = Evidence(bad, [(bad, bad)], bad, bad, bad, None, [(bad, bad)], bad, bad)
    failure = check(
        bad,
        "error",
        1,
        title=bad,
        message=bad,
        hint=bad,
        measurements=[Measurement(bad, 9.0, "seconds", (1.0,))],
        evidence=evidence,
        practice=evidence,
        more_mistakes=[NamedMistake(bad, bad)],
        mended=[bad],
        pictures=[render(bad, {bad: pictures.tree(bad)})],
    )
    first = exercise(
        failure,
        replace(failure, task="other"),
        check("grid", evidence=Evidence(grid=grid)),
        source=SourceFile(bad, bad),
        name=bad,
        notes=[Note(bad, Location(bad, 1))],
        flags=[bad],
        versions={bad: bad},
        manual=[
            ManualResult(
                name=bad,
                title=bad,
                score=1,
                max_score=2,
                rubric=[RubricItem(bad, -1)],
                comments=[Remark(bad, Location("stats", 1))],
            )
        ],
    )
    graded = replace(
        summed(bad, bad, [first, exercise(check("fine", "passed"))]),
        identity=Identity(bad),
        group=[bad, bad],
        submitted_at=datetime(2027, 3, 1),
        notes=[bad],
        flags=[bad],
        comments=[Comment(bad, bad)],
        adjustments=[Adjustment("override", bad, None, 3, "stats")],
    )
    write_files(tmp_path, {"report.html": render_report(graded, None, staff=True)})
    with browser.new_page(viewport={"width": 375, "height": 700}) as page:
        page.goto((tmp_path / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
        assert page.locator("img, script").count() == 0
        assert page.locator("#adjustments code").inner_text() in bad
        assert page.locator("mark.row").first.inner_text().startswith(bad[:100])
        assert page.evaluate("document.documentElement.scrollWidth") == 375
