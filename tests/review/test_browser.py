"""The main jobs, as a teaching assistant does them in Chromium."""

import contextlib

import pytest
from marking_support import RIGHT, Review, answers, cell, notebook, regrade, rows_of
from playwright.sync_api import expect
from support import grader, result_of, write_files

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@pytest.fixture
def tab(browser):
    """Opens a browser of its own for each marker. No page may fail or ask another server."""
    problems = []
    with contextlib.ExitStack() as contexts:

        def tab(review, marker, width=1280):
            context = contexts.enter_context(
                browser.new_context(viewport={"width": width, "height": 800})
            )
            context.set_default_timeout(60_000)
            page = context.new_page()
            page.on("pageerror", problems.append)
            page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.accept()))
            page.on(
                "request",
                lambda sent: (
                    sent.url.startswith(("http://127.0.0.1", "data:")) or problems.append(sent.url)
                ),
            )
            page.goto(review.address)
            page.fill("#marker", marker)
            press(page, "Enter")
            return page

        yield tab
    assert not problems


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def saved(page, points):
    expect(page.locator("#points")).to_have_value(points)
    expect(page.locator("#status")).to_contain_text("Saved")


def test_two_markers_by_keyboard_with_a_conflict_and_a_kill(place, tab):
    with Review(place) as review:
        ann, bob = tab(review, "ann"), tab(review, "bob")
        press(ann, "Enter")
        press(bob, "Enter")
        assert ann.url != bob.url
        bob.goto(ann.url)
        expect(bob.get_by_text("Another marker has this open")).to_be_visible()
        ann.keyboard.type("a-1 Does not say why\n")
        saved(ann, "2")
        bob.keyboard.press("z")
        expect(bob.locator("#attention")).to_contain_text("Conflict")
        bob.get_by_role("button", name="ann: 2").click()
        saved(bob, "2")
        expect(bob.locator("#attention")).to_be_empty()
        ann.keyboard.press("Escape")
        press(ann, "n")
        ann.keyboard.type("1cSay how far it moves.")
        press(ann, "Control+Enter")
        ann.keyboard.type("p2,5\ncfar")
        ann.keyboard.press("ArrowDown")
        ann.keyboard.press("Enter")
        saved(ann, "2.5")
        review.process.kill()
        review.process.wait()
        ann.keyboard.press("f")
        expect(ann.locator("#attention")).to_contain_text("Not saved")
        port = review.root.rpartition(":")[2]
    with Review(place, "--port", port) as review:
        assert review.results()["ada"]["exercises"][0]["manual"][0]["score"] == 2.5
        ann.context.new_page().goto(review.address)
        ann.get_by_role("button", name="Try again").click()
        saved(ann, "3")
        ann.get_by_role("button", name="Edit “Does not").click()
        ann.keyboard.type("-1.5\n")
        expect(ann.locator("#rubric")).to_contain_text("−1.5")
        press(ann, "n")
        expect(ann.get_by_text("5 of 5 marked")).to_be_visible()
        press(ann, "Enter")
        while "/answer/" in ann.url:
            ann.keyboard.press("l")
            ann.keyboard.press("ArrowDown")
            ann.keyboard.type("\nClear enough\nf")
            press(ann, "n")
        expect(ann.get_by_text("Every answer is marked")).to_be_visible()
    scores = {name: result_of(place.out, name)["score"] for name in ("ada", "bo", "cy", "di")}
    assert scores == {"ada": 5.6, "bo": 4.5, "cy": 4.5, "di": 4.5}
    report = (place.out / "students/ada/report.html").read_text(encoding="utf-8")
    assert "Say how far it moves." in report and "Clear enough" in report
    grader("export", "junit", "--results", place.out, "--out", place.out / "all.xml", expect=None)
    assert "Say how far it moves." in (place.out / "all.xml").read_text(encoding="utf-8")


def test_settling_a_case_and_marking_on_a_phone(place, tab):
    with Review(place) as review:
        page = tab(review, "ann", width=390)

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= 390

        assert fits()
        page.get_by_role("link", name="Dashboard").click()
        page.locator('a[href="settle/flo"]').first.click()
        page.locator("form", has_text="a/stats.py").get_by_role(
            "button", name="Grade this one"
        ).click()
        expect(page.locator(".checks")).to_contain_text("2 / 2")
        assert fits()
        for title, button in (("Why is the mean", "Zero"), ("Is the code clear?", "Full")):
            page.get_by_role("link", name=title).click()
            page.get_by_role("button", name=button).click()
            expect(page.locator("#status")).to_contain_text("Saved by ann")
            assert fits()
            page.go_back()
        expect(page.locator("#grade")).to_have_text("4 / 7")
        page.fill("[name=score]", "100%")
        page.get_by_label("Reason", exact=True).fill("Handed in on paper")
        press(page, "Enter")
        expect(page.get_by_role("status")).to_contain_text("from 4 to 7")
        page.get_by_role("link", name="Dashboard").click()
        expect(page.get_by_text("Several files could be")).to_have_count(0)


def test_answers_that_mean_the_same_are_marked_together(place, tab):
    with Review(place) as review:
        page = tab(review, "ann", width=390)
        page.get_by_role("link", name="Why is the mean").click()
        for text in ("It is an average", "It moves by"):
            page.locator("li", has_text=text).get_by_role("checkbox").check()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        with page.expect_navigation():
            page.get_by_role("button", name="together").click()
        expect(page.get_by_text("3 answers that you picked")).to_be_visible()
        page.keyboard.press("f")
        press(page, "n")
        expect(page.get_by_text("2 blank answers")).to_be_visible()
        page.keyboard.press("s")
        saved(page, "3")
        page.keyboard.press("x")
        expect(page.locator("#tally")).to_have_text("3 of 5 marked")
    marked = {row["student"]: row["points"] for row in rows_of(place.course / "marks/ann.csv")}
    assert marked == {"ada": "3", "bo": "3", "cy": "3"}


def test_a_students_files_run_no_script(place, tab):
    script = "<script>alert(1)</script><img src=x onerror=alert(2)><img src=http://example.org/>"
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)">{script[:25]}</svg>'
    outputs = [{"data": {kind: picture + script}} for kind in ("text/html", "image/svg+xml")]
    files = {
        "answers.md": answers(f"{script}\n\n![](plot.svg) $\\text{{{script}}}$"),
        "plot.svg": picture,
        "<img src=x onerror=alert(4)>.html": script,
        "notes.ipynb": notebook(cell("x = 1", "code", outputs=outputs), cell(script)),
        "stats.py": f"# {script}\n{RIGHT}",
    }
    write_files(place.handed_in / "hal", files)
    regrade(place)
    with Review(place) as review:
        page = tab(review, "ann")
        page.goto(review.open("why", "hal").address)
        expect(page.locator(".answer")).to_contain_text("<script>alert(1)")
        page.goto(review.root + page.locator(".answer img[src]").get_attribute("src"))
        page.goto(f"{review.root}/settle/hal")
        links = page.locator(".files a").evaluate_all("links => links.map(link => link.href)")
        assert len(links) == len(files)
        for address in (*links, f"{review.root}/staff/reports/hal.html"):
            assert page.goto(address).ok
