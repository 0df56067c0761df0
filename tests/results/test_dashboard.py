"""index.html in a browser, and grades.csv."""

import csv
import pickle

import pytest
from class_results import exercise_result, result
from msgspec.structs import replace

from grader.course import Course
from grader.course.work import SourceFile
from grader.files import write_whole
from grader.results.folder import ResultsFolder
from grader.results.model import Adjustment, Identity, Lateness, ManualResult, Measurement
from grader.results.report.attention import concerns
from grader.results.report.dashboard import write_class_pages
from grader.results.report.overview import overview
from grader.results.report.page import render_report

MARKUP = "<img src=x onerror=alert(1)>"
ODD_ID = "=a #1%é"


def write_class(root, results, notes=()):
    overviews = [pickle.loads(pickle.dumps(overview(one))) for one in results]
    checks = {exercise.name: exercise.checks for one in results[:1] for exercise in one.exercises}
    course = Course("Course", root=root, exercises={})
    write_class_pages(ResultsFolder(root), course, overviews, checks, notes)
    for one in results[:20]:
        page = render_report(one, None, staff=True)
        write_whole(ResultsFolder(root).staff_report_path(one.student), page)
    return root


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    def student(name, knn, accuracy=None, **changes):
        slip = {"mistake": "wraparound", "hint": MARKUP} if knn[0] == "f" else {}
        measured = [Measurement("accuracy", accuracy, "fraction", (0.3,), True)] if accuracy else []
        challenge = exercise_result("challenge", "p", measurements=measured)
        return result(name, exercise_result("knn", knn, **slip), challenge, **changes)

    results = [
        student("s1", "ppf", 0.4, identity=Identity("Student Öne")),
        student("s2", "fpf", 0.5, flags=[f"Look at {MARKUP}"]),
        student("s3", "ffp", 0.5),
        student("s4", "p?f"),
        student("s5", "pnf"),
        student(ODD_ID, "ppf", identity=Identity(f"@{MARKUP}")),
        result("older", exercise_result("knn", "pp")),
        result(
            "away", exercise_result("knn", "nnn"), exercise_result("challenge", "n"), absent=True
        ),
    ]
    root = tmp_path_factory.mktemp("class")
    return write_class(root, results, ["stray.zip matches nobody."])


@pytest.fixture(scope="module")
def watched(browser):
    """A page, and its errors and requests to other machines."""
    trouble = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda sent: sent.url.startswith("file:") or trouble.append(sent.url))
        yield page, trouble


@pytest.fixture
def visit(watched):
    page, trouble = watched
    trouble.clear()
    page.set_viewport_size({"width": 1280, "height": 720})

    def go(root):
        page.goto((root / "index.html").as_uri())
        return page

    yield go
    assert not trouble


def listed(page):
    return page.locator("#students tbody th:visible").all_inner_texts()


def test_the_sheet_has_blanks_for_not_graded_and_no_formulas(out):
    with (out / "grades.csv").open(encoding="utf-8", newline="") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    assert list(rows["s1"].items())[:5] == [
        ("student", "s1"),
        ("score", "3"),
        ("max_score", "4"),
        ("challenge", "1"),
        ("knn", "2"),
    ]
    assert (rows["s4"]["score"], rows["s4"]["knn"], rows["older"]["challenge"]) == ("", "", "")
    assert (rows["away"]["score"], rows["away"]["remarks"]) == ("0", "nothing handed in")
    assert rows[f"'{ODD_ID}"]["name"] == f"'@{MARKUP}"


def test_statistics_leave_out_the_absent_and_the_ungraded(out, visit):
    page = visit(out)
    assert page.locator(".figures dd").all_inner_texts() == ["7 of 8 · 1 absent", "1", "62%", "66%"]
    assert page.locator(".histogram b").all_inner_texts() == [*[""] * 5, "3", "", "2", "", "1"]
    rates = page.locator("#rates details", has_text="of knn")
    assert rates.locator("li > :last-child").all_text_contents() == [
        "5 failed of 6",
        "2 failed of 6",
        "1 failed of 5",
    ]
    assert "1 student graded with a different list" in rates.text_content()
    assert "Check 2 of knn nearly everyone" in page.locator("#hardest li").first.inner_text()
    assert page.locator(".board td:first-child").all_inner_texts() == ["1", "1", "3"]
    assert page.locator(".board a").all_inner_texts() == ["s2", "s3", "s1"]
    assert page.locator("#attention a:visible").all_inner_texts() == ["s2", "s4"]
    assert "stray.zip" in page.inner_text("#notes")
    assert page.inner_text("body").count(MARKUP) == 3
    assert page.locator("img").count() == 0


def test_the_table_sorts_searches_filters_and_links(out, visit):
    page = visit(out)
    page.click("th:has-text('Score')")
    assert (listed(page)[0], listed(page)[-1]) == ("away", "s4")
    page.click("th:has-text('Score')")
    assert listed(page)[-2:] == ["away", "s4"]
    page.fill("input", "ONE stud")
    assert listed(page) == ["s1"]
    page.click("#mistakes .all")
    assert listed(page) == ["s2", "s3"]
    assert (
        page.get_attribute("#students a:text('s2')", "href") == "staff/reports/s2.html#check-knn-1"
    )
    page.click("#filter")
    page.locator("#students").get_by_text(ODD_ID).click()
    assert page.inner_text("#score b") == "3"
    page.click("text=Class results")
    assert len(listed(page)) == 8


def test_a_large_class_is_shown_a_page_at_a_time(tmp_path, visit):
    knn = exercise_result("knn", "pf")
    page = visit(write_class(tmp_path, [result(f"s{number:04}", knn) for number in range(1000)]))
    assert len(listed(page)) == 100
    page.click("#more")
    assert page.inner_text("#shown") == "Showing 300 of 1000"
    page.fill("input", "s0999")
    assert listed(page) == ["s0999"]


def test_an_empty_class_has_a_page(tmp_path, visit):
    assert "No checks were run" in visit(write_class(tmp_path, [])).inner_text("body")


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    def student(id, name, letters="pp", code=None, manual=(), **changes):
        knn = exercise_result("knn", letters, **({"mistake": "tie"} if letters[0] == "f" else {}))
        knn = replace(knn, sources={"knn": SourceFile("knn.py", code or id)}, manual=list(manual))
        knn = replace(knn, score=None) if manual else knn
        identity = Identity(name, f"{id}@example.org", {"sis": f"2027{len(name)}"})
        return result(id, knn, identity=identity, **changes)

    why = ManualResult(name="why", title="Why?", score=None, max_score=3)
    results = [
        student("ost", "Kari Øst", "fp", "copied", lateness=[Lateness("hw", 1, 0)]),
        student("lech", "Lech Wałęsa", "pf", "copied"),
        student("ana", "Ana Nguyen", manual=[why, why]),
        student("obrien", "Siobhán O’Brien", absent=True),
        *(student(f"team{n}", "Partner", code="ours", group=["A", "B"]) for n in range(2)),
        *(student(f"z{n}_{'long_' * 9}", "X") for n in range(60)),
    ]
    return write_class(tmp_path_factory.mktemp("term"), results)


def test_search_finds_a_name_however_it_is_typed(term, visit):
    page = visit(term)
    for typed, found in {
        "Ost": "ost",
        "kari øst": "ost",
        "Walesa": "lech",
        "WAŁĘSA": "lech",
        "Nguyen, Ana": "ana",
        '"Anna N." <mailto:Ana@example.org>': "ana",
        "202711": "lech",
        "siobhan o'brien": "obrien",
        "Absent": "obrien",
        "unmarked": "ana",
    }.items():
        page.fill("input", typed)
        assert listed(page) == [found], typed
    page.fill("input", "Mark")
    assert listed(page) == []


def test_late_absent_and_unmarked_are_filters_and_unmarked_needs_no_decision(term, visit):
    page = visit(term)
    for remark, found in {"late": "ost", "absent": "obrien", "unmarked": "ana"}.items():
        page.get_by_role("button", name=f"{remark} (1)").press("Enter")
        assert listed(page) == [found]
    assert "2 answers to mark" in page.inner_text("#unmarked")
    assert "Nothing needs" in page.inner_text("#attention")
    assert ",unmarked\n" in (term / "grades.csv").read_text(encoding="utf-8")


def test_a_hard_check_leads_to_who_failed_it_and_the_view_survives_back_and_reload(term, visit):
    page = visit(term)
    page.click("#hardest a")
    page.get_by_role("button", name="Score").press("Enter")
    page.fill("input", "kari")
    page.click("#students tbody a")
    assert "Check 0 of knn" in page.inner_text(":target")

    def by_the_link():
        page.click("#students tbody a")
        page.click("text=Class results")
        page.wait_for_load_state()

    for come_back in (page.go_back, page.reload, by_the_link):
        come_back()
        assert listed(page) == ["ost"] and page.input_value("input") == "kari"
        assert "Score" in page.inner_text("[aria-sort]") and page.is_visible("#filter")
    page.click("#mistakes .people a")
    assert "Check 0 of knn" in page.inner_text(":target")


def test_figures_are_automatic_until_all_is_marked_and_follow_the_section(tmp_path, visit):
    def student(id, letters, sections, score=None, **changes):
        why = ManualResult(name="why", title="Why?", score=None, max_score=6)
        knn = replace(exercise_result("knn", letters), score=score, max_score=10, manual=[why])
        return result(id, knn, sections=sections, **changes)

    results = [
        student("a", "pppp", ["Mon"]),
        student("b", "ppff", ["Mon", "=Tue's <b>"]),
        student("overridden", "ffff", ["=Tue's <b>"], 9),
        student("ill", "ffff", [], 0, excused=["hw"], excused_exercises=["knn"]),
    ]
    page = visit(write_class(tmp_path, results))
    figures = page.locator(".figures dd:visible")
    assert figures.all_inner_texts() == ["4", "1", "50%", "50%"]
    assert "Automatic part only" in page.inner_text("#summary")
    assert "automatic mean 50%" in page.inner_text("#rates")
    page.select_option("#students select", "=Tue's <b>")
    page.reload()
    assert listed(page) == ["b", "overridden"]
    assert figures.all_inner_texts() == ["2", "0", "25%", "25%"]
    rows = (tmp_path / "grades.csv").read_text(encoding="utf-8").splitlines()
    assert [row.split(",")[-1] for row in rows] == [
        "section",
        "Mon",
        "Mon; =Tue's <b>",
        "",
        "'=Tue's <b>",
    ]
    page = visit(write_class(tmp_path, results[2:]))
    assert figures.all_inner_texts() == ["2", "0", "90%", "90%"]
    assert "Automatic" not in page.inner_text("#summary")


def test_every_row_of_a_served_page_leads_to_the_student(tmp_path, browser):
    knn = exercise_result("knn", "n")
    results = [result(f"s{number:03}", knn) for number in range(120)]
    write_class(tmp_path, [*results, result("z #1", knn, absent=True)])
    with browser.new_page() as page:
        page.route("**/*", lambda route: route.fulfill(path=tmp_path / "index.html"))
        page.goto("http://localhost/index.html")
        page.fill("input", "absent")
        assert page.get_by_role("link", name="decide").get_attribute("href") == "settle/z%20%231"


def test_identical_code_is_listed_but_not_for_a_group(term, visit):
    page = visit(term)
    assert page.locator("#identical .people a").all_inner_texts() == [
        "lech (Lech Wałęsa)",
        "ost (Kari Øst)",
    ]
    page.click("nav >> text=Shared code")
    assert "grader similarity" in page.inner_text("body")


def test_on_a_phone_ids_stay_readable_and_headings_stay_in_view(term, visit):
    page = visit(term)
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    last = page.locator("#students tbody th").last
    last.scroll_into_view_if_needed()
    assert 120 < last.bounding_box()["width"] < 200
    assert 0 <= page.locator("thead th").first.bounding_box()["y"] < 700


def test_one_cause_is_one_entry_with_a_next_step_until_it_is_settled():
    def unreadable(name, reason):
        return replace(exercise_result(name, "??", message=reason), flags=[reason])

    damaged = "work.zip is damaged."
    final = result(
        "s1",
        unreadable("distances", damaged),
        unreadable("pca", damaged),
        unreadable("knn", f"knn imports distances. {damaged}"),
        flags=["s1 matches nobody on the roster. Add the id."],
    )
    policy, files = concerns(final)
    assert (policy.cause, policy.next_step) == ("s1 matches nobody on the roster.", "Add the id.")
    assert (files.kind, files.exercises) == ("files", ("distances", "pca", "knn"))
    settled = replace(final, flags=[], adjustments=[Adjustment("override", "", None, 5)])
    assert concerns(settled) == []
