"""The student's whole way and the instructor's, in Chromium."""

import pytest
from playwright.sync_api import expect
from server_support import FITTED, RIGHT, WRONG, in_hours

MARKED = """title = "Doubling"
packages = []
[[manual]]
name = "style"
title = "Is the code clear?"
points = 2
answer = "double"
"""
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
pytestmark = pytest.mark.slow


def test_a_students_way_on_a_phone(serve, tab):
    server = serve(f"due = {in_hours(-1)}\nlate_percent_per_day = 10\nattempts_per_day = 5")
    page = tab(server.link("ann"), viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.url == f"{server.address}/"
    page.get_by_role("link", name="First").click()
    page.get_by_role("link", name="Read the lesson").click()
    assert page.get_by_alt_text("A plot").evaluate(
        "image => image.decode().then(() => image.width)"
    )
    page.get_by_role("link", name="← First").click()
    page.wait_for_load_state()
    page.evaluate("window.isSamePage = true")

    page.evaluate(DROP, ["notes.txt", "Nothing yet."])
    page.get_by_role("button", name="Hand in").dblclick()
    expect(page.locator("#refusal")).to_contain_text("no answer was found in them")
    page.get_by_role("button", name="Remove notes.txt").click()
    page.set_input_files("[type=file]", {"name": "hw.py", "mimeType": "", "buffer": WRONG.encode()})
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator("#refusal")).to_contain_text("1 day late, and loses 10%")
    page.get_by_role("button", name="Hand in anyway").dblclick()
    expect(page.locator("#score")).to_contain_text("0.9")
    expect(page.locator("#facts")).to_contain_text("4 attempts left")

    page.locator("#paste summary").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.insert_text(RIGHT)
    for _ in range(2):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(
            page.locator("#refusal, #attempt-title").and_(page.locator(":focus"))
        ).to_be_visible()
    expect(page.locator("#attempt-title")).to_have_text("Attempt 2 counts")
    expect(page.locator("#changes")).to_contain_text("1 more check passes, 1 file changed")
    expect(page.locator("#attempts tbody tr")).to_have_count(2)
    assert page.evaluate("isSamePage && document.documentElement.scrollWidth <= innerWidth")


def test_a_report_comes_after_a_restart_and_a_stale_tab_hands_in_for_no_one_else(serve, tab):
    server = serve()
    page = tab(server.link("ann").replace("/?", "/assignments/first?"))
    page.evaluate(DROP, ["hw.py", "def double(x):\n    while True: pass\n"])
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator("#progress")).to_contain_text("Handed in")
    server.stop(kill=True)
    server.start()
    expect(page.locator("#score")).to_contain_text("0 / 2")

    page.context.new_page().goto(server.link("bob"))
    page.evaluate(DROP, ["hw.py", RIGHT])
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator("#refusal")).to_contain_text("now signed in as <b>Student B</b>")


def test_staff_watch_mark_and_publish(serve, tab):
    server = serve(files={"exercises/hw/exercise.toml": MARKED})
    page = tab(server.link("boss"))
    page.get_by_role("link", name="First").click()
    server.hand_in("ann", FITTED)
    expect(page.locator("#tally")).to_contain_text("1 of 4 students")

    marking = tab(server.link("marker").replace("/?", "/results/first/mark/hw/style/next?"))
    marking.locator("#points").fill("1.5")
    marking.locator("#points").press("Tab")
    expect(page.locator("#scores")).to_contain_text("3.5 / 5")
    assert "ann,hw,style,1.5" in (server.course / "marks/marker.csv").read_text()

    assert "3.5" not in server.text("ann", "/assignments/first")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Publish", exact=True).dblclick()
    expect(page.locator("#publish")).to_contain_text("Published")
    assert "3.5 / 5" in server.text("ann", "/assignments/first")
