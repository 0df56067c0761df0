"""index.html in a browser, and grades.csv."""

import csv
import pickle

import pytest
from class_results import exercise_result, result, write_results

from grader.course.model import Course
from grader.report.dashboard import overview, write_class_pages
from grader.results.folder import ResultsFolder
from grader.results.model import Identity, Measurement

MARKUP = "<img src=x onerror=alert(1)>"
ODD_ID = "=a #1%é"


def write_class(root, results, notes=(), absent=()):
    overviews = [pickle.loads(pickle.dumps(overview(one, one.student == "s2"))) for one in results]
    checks = {exercise.name: exercise.checks for one in results[:1] for exercise in one.exercises}
    course = Course(root, "Course", None, (), {})
    write_class_pages(ResultsFolder(root), course, overviews, checks, notes, absent)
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
        result("away", exercise_result("knn", "nnn"), exercise_result("challenge", "n")),
    ]
    root = write_results(tmp_path_factory.mktemp("class"), results)
    return write_class(root, results, ["stray.zip matches nobody."], ["away"])


@pytest.fixture
def visit(browser):
    page = browser.new_page()
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda sent: sent.url.startswith("file:") or trouble.append(sent.url))

    def go(root):
        page.goto((root / "index.html").as_uri())
        return page

    yield go
    page.close()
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
    assert page.locator(".figures dd").all_inner_texts() == ["7 of 8 · 1 absent", "1", "62%", "67%"]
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
    assert "scored 3" in page.inner_text("p:has-text('scored')")


def test_a_large_class_is_shown_a_page_at_a_time(tmp_path, visit):
    knn = exercise_result("knn", "pf")
    page = visit(write_class(tmp_path, [result(f"s{number:04}", knn) for number in range(5000)]))
    assert len(listed(page)) == 100
    page.click("#more")
    assert page.inner_text("#shown") == "Showing 300 of 5000"
    page.fill("input", "s4999")
    assert listed(page) == ["s4999"]


def test_an_empty_class_has_a_page(tmp_path, visit):
    assert "No checks were run" in visit(write_class(tmp_path, [])).inner_text("body")
