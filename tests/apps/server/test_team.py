"""Several markers, a student's page, and regrade requests."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from server_support import FITTED, RIGHT, WRONG, in_hours, settings, until

pytestmark = pytest.mark.slow
RESULTS = "/results/first"
TEAM = {
    "exercises/hw/exercise.toml": """title = "Doubling"
packages = []
[[manual]]
name = "style"
title = "Is the code clear?"
points = 2
answer = "double"
""",
    "roster.csv": """student,name,role,section,marker
ann,Student A,,Monday,The second
bob,Student B,,Monday,one
cy,Student C,,Friday,one
cy,Student C,,Labs,
di,Student D,,Evening,one
one,The first,ta,Monday,
two,The second,ta,Friday,
boss,The instructor,instructor,,
""",
}


def class_of_four(serve, more=""):
    server = serve(more, TEAM)
    for who, code in {
        "ann": RIGHT,
        "bob": FITTED,
        "cy": WRONG,
        "di": RIGHT.replace("2 * x", "x + x"),
    }.items():
        server.hand_in(who, code)
    until(lambda: "0 of 4 marked" in server.text("boss", f"{RESULTS}/mark/"))
    return server


def mark_queue(server, browser, who, points):
    """Marks all of a marker's queue, and returns how many answers that was."""
    page, marked = browser.new_page(), 0
    page.goto(server.link(who).replace("/?", f"{RESULTS}/mark/hw/style/next?"))
    while "/answer/" in (address := page.url):
        page.locator("#points").fill(str(points))
        page.keyboard.press("Control+Enter")
        expect(page).not_to_have_url(address)
        marked += 1
    page.close()
    return marked


def test_the_marking_is_divided(serve, browser):
    server = class_of_four(serve)

    def divided(**form):
        reply = server.ask("boss", f"{RESULTS}/markers/", "POST", data={"question": ""} | form)
        assert reply.status_code == 303
        return re.findall(
            r"(No one|The first|The second) (\d)",
            server.text("boss", f"{RESULTS}/markers/").partition("Mean")[2],
        )

    assert divided(by="marker") == [("The first", "3"), ("The second", "1")]
    assert divided(by="section") == [("No one", "1"), ("The first", "2"), ("The second", "1")]
    assert "1 in your queue" in server.text("two", f"{RESULTS}/mark/")
    assert mark_queue(server, browser, "one", 1.5) == 2
    assert divided(by="evenly", among=["one", "two"]) == [("The first", "1"), ("The second", "1")]
    assert mark_queue(server, browser, "two", 2) == 1
    assert re.search(
        "The first 1 ?21.5 The second 0 ?12", server.text("boss", f"{RESULTS}/markers/")
    )


def test_a_request_reaches_its_marker_and_the_reply_its_student(serve, browser):
    server = class_of_four(serve)
    asking = {"item": "hw/style", "text": "<i>It is one line.</i>"}
    assert server.ask("ann", "/assignments/first/requests", "POST", data=asking).status_code == 403
    mark_queue(server, browser, "one", 1)
    server.act("publish")

    student, marker = browser.new_page(), browser.new_page()
    student.goto(server.link("ann").replace("/?", "/assignments/first?"))
    student.get_by_text("Question a score").click()
    student.get_by_label("What do you think was missed?").fill(asking["text"])
    student.get_by_role("button", name="Send the request").dblclick()
    expect(student.locator("#requests")).to_contain_text("waits for the staff")
    again = asking | {"text": "Another go"}
    assert server.ask("ann", "/assignments/first/requests", "POST", data=again).status_code == 409
    assert "No student has" in server.text("two", "/staff/requests")

    marker.goto(server.link("one"))
    marker.get_by_role("link", name="Requests (1)").click()
    marker.get_by_role("link", name="Is the code clear?").click()
    expect(marker.locator(".reply")).to_contain_text(asking["text"])
    marker.get_by_label("Your reply").fill("You are right.")
    marker.evaluate("sessionStorage.clear()")  # As in a new tab.
    marker.reload()
    expect(marker.get_by_label("Your reply")).to_have_value("You are right.")
    marker.locator("#points").fill("2")
    marker.get_by_role("button", name="Send the reply").click()
    expect(marker.locator(".reply [role=status]")).to_have_text("Sent.", timeout=30_000)
    until(
        lambda: (
            "You are right. This went from 1 to 2 points"
            in server.text("ann", "/assignments/first")
        )
    )
    stale = server.ask("two", "/staff/requests/1", "POST", data={"reply": "No.", "seen": ""})
    assert stale.status_code == 409 and server.scores()["bob"] == "3"
    history = server.text("one", f"{RESULTS}/settle/ann").partition("History")[2]
    assert re.findall(r"([a-z]+): (Replied|Marked|Questioned)", history) == [
        ("first", "Replied"),
        ("first", "Marked"),
        ("ann", "Questioned"),
        ("first", "Marked"),
    ]
    server.edit({"course.toml": settings("regrade_days = 0.000001")})
    assert server.ask("bob", "/assignments/first/requests", "POST", data=asking).status_code == 403
    student.close()
    marker.close()


def test_extensions_for_many_shorten_no_ones(serve):
    server = serve(f"due = {in_hours(1)}", TEAM | {"extensions.csv": "student,days\nann,5\n"})

    def extend(**form):
        return server.ask(
            "boss", f"{RESULTS}/extensions/", "POST", data={"assignment": "first"} | form
        )

    def dues():
        listed = (server.ask(who, "/api/assignments").json() for who in ("ann", "bob", "cy", "di"))
        found = [datetime.fromisoformat(one["assignments"][0]["due"]) for one in listed]
        return [(one - datetime.now(UTC)).days for one in found]

    assert "No one student fits nobody" in extend(students="di\nnobody", days="1").text
    assert "gives no more time" in extend(students="di", days="0").text and dues() == [5, 0, 0, 0]
    for _ in range(2):
        assert extend(students="ann, Student D", section=["Monday", "Labs"], days="2").ok
    assert "changed=0" in extend(section=["Monday", "Labs"], days="1").headers["Location"]
    assert dues() == [5, 2, 2, 2]
    assert len((server.course / "extensions.csv").read_text().splitlines()) == 5
    assert "The instructor: An extension of 2 days" in server.text("one", f"{RESULTS}/settle/cy")
