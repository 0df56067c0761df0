"""The main jobs, as a teaching assistant does them in a browser."""

import contextlib
import re

import pytest
from marking_support import (
    RIGHT,
    Review,
    answers,
    cell,
    comments_of,
    item_of,
    notebook,
    regrade,
    rows_of,
)
from playwright.sync_api import expect
from support import result_of, write_files
from warm_grader import grader

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
LOSE_A_REPLY = """() => {
  const real = fetch;
  window.fetch = (...request) => {
    window.fetch = real;
    return real(...request).then(() => Promise.reject(new TypeError("lost")));
  };
}"""


@pytest.fixture
def tab(browser):
    """Opens a browser of its own for each marker. No page may fail or ask another server."""
    problems = []

    def accept(dialog):
        if dialog.type != "beforeunload" or not getattr(dialog.page, "is_reloading", False):
            problems.append(f"{dialog.type}: {dialog.message}")
        dialog.accept()

    with contextlib.ExitStack() as contexts:

        def tab(review, marker, width=1280):
            context = contexts.enter_context(
                browser.new_context(viewport={"width": width, "height": 800})
            )
            context.set_default_timeout(60_000)
            page = context.new_page()
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", accept)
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


def reload(page):
    """Past the warning about unsaved work."""
    page.is_reloading = True
    page.reload()
    page.is_reloading = False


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
        # Firefox tells only the window in front that a field was left.
        ann.bring_to_front()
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
        ann.bring_to_front()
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
        expect(page.locator(".checks").first).to_contain_text("2 / 2")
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


def test_two_tabs_keep_their_markers_and_overwrite_nothing_unwarned(place, tab):
    with Review(place) as review:
        ann = tab(review, "ann")
        bob = ann.context.new_page()
        bob.goto(review.address_of("why", "bo") + "?alone=1")
        ann.goto(review.address_of("why", "cy"))
        bob.fill("#marker", "bob")
        bob.fill("#comment", "Only for bo")
        bob.get_by_role("button", name="Full").click()
        expect(bob.locator("#status")).to_have_text("Saved by bob")
        ann.keyboard.type("a-1 No variance\n")
        ann.get_by_role("link", name="Settle that apart").click()
        ann.get_by_role("button", name="bob: 3").dblclick()
        expect(ann.locator("#status")).to_have_text("Saved by ann")

        for page in (ann, bob):
            page.goto(review.address_of("why", "ada"))
            page.get_by_role("button", name="Edit “No variance").click()
        ann.keyboard.type("-0.5\n")
        expect(ann.locator("#rubric")).to_contain_text("−0.5")
        bob.get_by_label("What the student reads").fill("No word on variance")
        bob.keyboard.press("Enter")
        expect(bob.locator("#attention")).to_contain_text("ann has changed this item")
        bob.get_by_role("button", name="Save", exact=True).click()
        expect(bob.locator("#rubric")).to_contain_text("−0.5No word on variance")

        for page in (ann, bob):
            page.goto(review.address_of("task:mean", "bo"))
        for page, name in ((ann, "Ann"), (bob, "Bob")):
            page.locator('[data-line="2"] code').click()
            page.keyboard.type(f"{name}’s comment\np0.5\nh{name}’s hint")
            expect(page.locator("#status")).to_have_text(re.compile("Saved by|Not saved"))
        expect(bob.locator("#attention")).to_contain_text("Ann’s hint")
        bob.get_by_role("button", name="Keep that hint").click()
        expect(bob.locator("#attention")).to_contain_text("Ann’s comment")
        bob.get_by_role("button", name="as it is now").click()
        expect(bob.locator(".line input")).to_have_value("Ann’s comment · Bob’s comment")
        expect(bob.locator("#hint")).to_have_value("Ann’s hint")
    bo, cy = (result_of(place.out, name) for name in ("bo", "cy"))
    assert (item_of(bo, "why")["score"], comments_of(bo, "why")) == (3, [(None, "Only for bo")])
    assert (item_of(cy, "why")["score"], comments_of(cy, "why")) == (2.5, [])


def test_what_is_typed_outlasts_a_stopped_server_and_lost_replies(place, tab):
    with Review(place) as review:
        page = tab(review, "ann")
        page.goto(review.address_of("why", "di"))
        page.keyboard.type("p1")
        saved(page, "1")
        page.keyboard.type("0")
        expect(page.locator("#status")).to_have_text("Not saved")
        expect(page.locator("#attention")).to_contain_text("Give points from 0 to 3")
        page.keyboard.press("Backspace")
        page.keyboard.type(".5\n")
        saved(page, "1.5")
        page.goto(review.address_of("why", "ada"))
        port = review.root.rpartition(":")[2]
    page.keyboard.type("a-1 No variance\nn")
    expect(page.locator("#attention")).to_contain_text("“No variance” is waiting")
    with Review(place, "--port", port) as review:
        page.context.request.get(review.address)
        # The server saves each of the next three edits, and the page is not told.
        for keys in ("n", "a-1.5 No example\n", "z"):
            page.evaluate(LOSE_A_REPLY)
            page.keyboard.type(keys)
            page.get_by_role("button", name="Try again").click()
            expect(page.locator("#status")).to_have_text("Saved by ann")
        page.keyboard.type("x12")
        saved(page, "0.5")
        page.get_by_role("button", name="Edit “No variance").click()
        page.evaluate("() => { window.confirm = () => true; }")
        page.get_by_role("button", name="Delete").click()
        saved(page, "1.5")
        page.keyboard.type("a-2 Half typ")
        page.get_by_role("link", name="Next unmarked").click()
        expect(page.locator("#attention")).to_contain_text("Save or cancel")
        page.keyboard.press("Escape")
        # Looking at another mark does not change what S repeats.
        page.goto(review.address_of("why", "di"))
        press(page, "n")
        page.keyboard.press("s")
        expect(page.locator(".tick")).to_have_attribute("aria-pressed", "true")
        saved(page, "1.5")
    item = item_of(result_of(place.out, "ada"), "why")
    assert (item["score"], item["rubric"]) == (1.5, [{"text": "No example", "points": -1.5}])


def test_points_rest_on_the_rubric_that_the_page_showed(place, tab):
    with Review(place) as review:
        ann, bob = tab(review, "ann"), tab(review, "bob")

        def edit(item, keys=None):
            ann.bring_to_front()
            ann.get_by_role("button", name=f"Edit “{item}”").click()
            ann.keyboard.type(keys) if keys else ann.get_by_role("button", name="Delete").click()
            expect(ann.locator("#status")).not_to_have_text("Saving…")
            bob.bring_to_front()

        ann.bring_to_front()
        ann.goto(review.address_of("why", "di"))
        ann.evaluate("() => { window.confirm = () => true; }")
        ann.keyboard.type("p2.5\n")
        for item, left in (("A", "2"), ("B", "1.5"), ("C", "1")):
            ann.keyboard.type(f"a-0.5 {item}\n")
            saved(ann, left)

        bob.goto(review.address_of("why", "ada"))
        edit("A")
        bob.keyboard.type("1n")
        expect(bob.locator("#attention")).to_contain_text("ann has deleted “A”")
        bob.keyboard.press("2")
        expect(bob.locator("[aria-pressed=true]")).to_have_text("2−0.5B")
        saved(bob, "2.5")
        edit("B", "-2\n")
        bob.keyboard.type("p1.5\n")
        expect(bob.locator("#attention")).to_contain_text("Your points are not saved")
        bob.keyboard.press("k")
        saved(bob, "1.5")

        # Ann changes Bob's mark, and he gives another before he sees hers.
        ann.goto(review.address_of("why", "ada"))
        ann.keyboard.type("fcAnn’s")
        ann.keyboard.press("Escape")
        expect(ann.locator("#status")).to_have_text("Saved by ann")
        bob.keyboard.type("zcBob’s")
        expect(bob.locator("#attention")).to_contain_text("bob: 0 · Bob’s")
        bob.keyboard.press("Escape")
        bob.keyboard.type("p2\n")
        expect(bob.locator("#status")).to_have_text("Saved by bob")
    ada = result_of(place.out, "ada")
    assert (item_of(ada, "why")["score"], comments_of(ada, "why")) == (2, [(None, "Bob’s\nAnn’s")])


def test_a_draft_outlasts_a_reload_and_replaces_only_what_it_had_seen(place, tab):
    with Review(place) as review:
        page = tab(review, "ann")
        page.set_viewport_size({"width": 390, "height": 350})
        page.goto(review.address_of("why", "ada"))
        page.route("**/answer/*/*", lambda route: route.abort())
        page.keyboard.type("a-1 No variance\ncSay more")
        page.keyboard.press("Escape")
        page.keyboard.type("a-2 Half typ")
        for height in (0, 300, 5000):
            page.evaluate("height => scrollTo(0, height)", height)
            expect(page.get_by_text("Not saved. The server")).to_be_in_viewport(ratio=1)
        reload(page)
        expect(page.locator("#attention")).to_contain_text("“No variance” is waiting")

        page.unroute("**/answer/*/*")
        page.evaluate("name => sessionStorage.setItem(marker.dataset.cookie, name)", "bob")
        reload(page)
        expect(page.locator("#status")).to_have_text("Unmarked")
        expect(page.locator("#comment")).to_have_value("")
        page.keyboard.press("f")
        saved(page, "3")

        page.fill("#marker", "ann")
        reload(page)
        expect(page.locator("#attention")).to_contain_text("ann: 2 · No variance · Say more")
        expect(page.locator("#attention")).to_contain_text("bob: 3")
        expect(page.get_by_label("What the student reads")).to_have_value("Half typ")
        page.keyboard.press("Escape")
        page.reload()
        expect(page.locator("#criterion")).to_be_hidden()
        expect(page.locator(".tick")).to_have_count(1)
    assert [row["points"] for row in rows_of(place.course / "marks/ann.csv")] == ["2"]


def test_a_closed_tabs_draft_is_offered_only_to_its_marker(place, tab):
    with Review(place) as review:
        first = tab(review, "ann")
        context = first.context
        context.route("**/answer/*/*", lambda route: route.abort())
        second, third = context.new_page(), context.new_page()
        for page, comment in ((second, "Closed"), (third, "Open")):
            page.goto(review.address_of("why", "ada"))
            expect(page.locator("#comment")).to_have_value("")
            page.fill("#comment", comment)
            expect(page.locator("#status")).to_have_text("Not saved")
        second.close()

        def offer(comment):
            return first.locator("#unsaved .notice", has_text=f"You had: ann: {comment}")

        first.fill("#marker", "bob")
        first.goto(review.address_of("why", "ada"))
        expect(first.locator("body")).not_to_contain_text("Closed")
        expect(first.locator("#comment")).to_have_value("")
        first.fill("#marker", "ann")
        offer("Open").get_by_role("button", name="Discard").click()
        # The tab that still holds that draft keeps it, until another takes it up.
        first.wait_for_function("() => localStorage.length === 2")
        first.reload()
        context.unroute("**/answer/*/*")
        with third.expect_navigation():
            offer("Open").get_by_role("button", name="Take that up").click()
        expect(first.locator("#status")).to_have_text("Comment saved")
        offer("Closed").get_by_role("button", name="Take that up").click()
        expect(first.locator("#comment")).to_have_value("Closed")
        expect(first.locator("#attention")).to_contain_text("saved meanwhile. ann: Open")
        assert first.evaluate("localStorage.length") == 0
    assert [row["comment"] for row in rows_of(place.course / "marks/ann.csv")] == ["Open", "Closed"]


def test_a_changed_answer_shows_what_was_marked_and_takes_no_draft(place, tab):
    with Review(place) as review:
        page = tab(review, "ann")
        page.goto(review.address_of("why", "ada"))
        page.keyboard.press("f")
        saved(page, "3")
        again = answers(r"It <b>jumps</b> by $\frac{\delta}{n}$. ![](ada_plot.png)")
        write_files(place.handed_in / "ada", {"answers.md": again})
        regrade(place)
        page.keyboard.type("cToo short")
        expect(page.locator("#attention")).to_contain_text("handed in again")
        reload(page)
        expect(page.locator("#unsaved")).to_contain_text("has changed. You had: ann: 3 · Too short")
        expect(page.locator("#comment")).to_have_value("")
        expect(page.locator(".difference del")).to_have_text("moves")
        expect(page.locator(".difference ins")).to_have_text("<b>jumps</b>")
        page.get_by_text("The version that was marked").click()
        picture = page.locator("#earlier-version img")
        assert picture.evaluate("image => image.decode().then(() => image.width)") == 1
        page.get_by_role("button", name="Discard that").click()
        page.keyboard.press("k")
        expect(page.locator("#attention")).to_be_empty()
        page.reload()
        expect(page.locator("#earlier-version")).to_have_count(0)
    assert comments_of(result_of(place.out, "ada"), "why") == []


def test_the_rubric_is_edited_by_key_and_asks_before_its_start_moves_marks(place, tab):
    with Review(place) as review:
        page = tab(review, "ann")
        page.goto(review.address_of("why", "ada"))
        for keys, points in (("a-1 A\n", "2"), ("a-1 B\n", "1"), ("e2-2\n", "0")):
            page.keyboard.type(keys)
            saved(page, points)
        # Ada has zero either way. These two are marked after the page was loaded.
        other = review.open("why", "bo")
        other.send(ticked=[other.state["rubric"][0]["id"]])
        page.select_option("#start", "0")
        expect(page.locator("#attention")).to_contain_text("from zero would lower 2 marks")
        page.get_by_role("button", name="Leave it").click()
        expect(page.locator("#start")).to_have_value("1")
        assert review.open("why", "bo").state["mark"]["points"] == 2
        page.select_option("#start", "0")
        page.get_by_role("button", name="Rescore 2 marks").click()
        expect(page.locator("#start")).to_have_value("0")
        assert review.open("why", "bo").state["mark"]["points"] == 0


def test_a_students_page_keeps_what_is_not_saved(place, tab):
    with Review(place) as review:
        page = tab(review, "ann")
        page.goto(f"{review.root}/settle/ada")
        page.fill("[name=score]", "6")
        page.get_by_label("Reason", exact=True).fill("Agreed")
        page.fill("[name=days]", "1")
        page.get_by_role("button", name="Save extension").click()
        expect(page.locator("#outcome")).to_contain_text("“Override or comment” is not saved yet")
        page.route("**/settle/ada", lambda route: route.abort(), times=1)
        page.get_by_role("button", name="Save override").click()
        expect(page.locator("#outcome")).to_contain_text("The server does not answer")
        page.get_by_role("button", name="Save override").click()
        expect(page.get_by_role("status")).to_contain_text("Saved")
    assert [row["reason"] for row in rows_of(place.course / "overrides.csv")] == ["Agreed"]


def test_a_double_click_removes_one_row(place, tab):
    rows = "student,assignment,exercise,score,reason\nbo,,stats,1,One\nbo,first,,2,Two\n"
    write_files(place.course, {"overrides.csv": rows})
    with Review(place) as review:
        page = tab(review, "ann")
        page.goto(f"{review.root}/settle/bo")
        remove = page.get_by_role("button", name="Remove")
        remove.first.dblclick()
        expect(remove).to_have_count(1)
        # The second click of a slow double click arrives on the new page.
        remove.dispatch_event("click", {"detail": 2})
        page.reload()
    assert [row["reason"] for row in rows_of(place.course / "overrides.csv")] == ["Two"]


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
