"""Who gets in, and what they learn."""

import re

import pytest
import requests
from server_support import FITTED, RIGHT, SECRET, WRONG

from grader.apps.server.app import create_app

ANYONE, SIGNED_IN, OWNER, STAFF, INSTRUCTOR = range(5)
RANKS = {None: ANYONE, "bob": SIGNED_IN, "ann": OWNER, "marker": STAFF, "boss": INSTRUCTOR}
# By the start of the route. The first that fits holds.
NEEDED = {
    "GET /(health|<any.server.css)|POST /sign-out": ANYONE,
    ".* /staff/lms": INSTRUCTOR,
    "GET /(attempts|api/submissions)/": OWNER,
    "GET /$|.* /assignments/|.* /api/assignments": SIGNED_IN,
    "POST /staff/(assignments|attempts)|.* /staff/people": INSTRUCTOR,
    "POST /results/[^/]*/(settle|unconfirmed)|.* /results/[^/]*/(markers|extensions)": INSTRUCTOR,
    ".* /(staff|results)/": STAFF,
}


def test_every_route_as_everyone(shared):
    values = {"key": shared.hand_in("ann", RIGHT), "number": 0, "student": "ann", "exercise": "hw"}
    values |= {"results_of": "first", "item": "why", "alias": "none", "kind": "mark"}
    walked = 0
    for rule in create_app(None).url_map.iter_rules():
        # Without a session, `/sign-in` is the same for all: it takes a link. So is `/lti`.
        if rule.rule.startswith(("/sign-in", "/lti/")):
            continue
        names = {"style": "server.css", "asset": "review.css", "files.written": "grades.csv"}
        values["name"] = names.get(rule.endpoint, "first")
        path = re.sub(r"<(?:[^<>]*:)?(\w+)>", lambda found: str(values[found[1]]), rule.rule)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            needed = next(n for start, n in NEEDED.items() if re.match(start, f"{method} {rule}"))
            for who, rank in RANKS.items():
                if (who, method) == ("boss", "POST") or (
                    who and rule.endpoint == "lessons.handout"
                ):
                    continue  # Other tests do these, which change the course or take long.
                status, walked = shared.ask(who, path, method).status_code, walked + 1
                refusal = 401 if who is None else 404 if needed == OWNER else 403
                if rank < needed:
                    assert status == refusal, (who, method, path)
                else:
                    # Some of the paths name nothing.
                    allowed = (200, 302, 303, 400, *[404] * (needed != OWNER))
                    assert status in allowed, (who, method, path)
    assert walked > 150


def test_nothing_hidden_shows_before_publishing(shared):
    """Two answers that differ only on the hidden test get the same result."""
    seen = []
    for who, code in (("cy", RIGHT.replace("2 * x", "2 * x if x < 10 else 2 * x")), ("di", FITTED)):
        key = shared.hand_in(who, code)
        result = shared.result(who, key)
        pages = [shared.ask(who, path).text for path in ("/", f"/attempts/{key}")]
        assert not any(SECRET in text or "test_large" in text for text in (*pages, str(result)))
        for exercise in result["exercises"]:
            exercise.pop("sources")
        seen.append((result["score"], result["max_score"], result["exercises"]))
        assert shared.result("marker", key)["max_score"] == 3
    assert seen[0] == seen[1] and seen[0][:2] == (2, 2)


def test_a_link_leaves_the_address_and_can_be_replaced(shared):
    browser = requests.Session()
    first = browser.get(shared.link("bob"), allow_redirects=False)
    assert first.headers["Location"] == "/" and "HttpOnly" in first.headers["Set-Cookie"]
    assert "&lt;b&gt;Student B" in browser.get(shared.address).text
    old, others = shared.tokens["bob"], shared.tokens["ann"]
    stored = b"".join(path.read_bytes() for path in shared.data.glob("numgrade.db*"))
    assert not any(each.encode() in stored for each in (old, *browser.cookies.values()))

    assert "no link for bob" in shared.invite("--revoke", "bob")
    assert browser.get(shared.address).status_code == shared.ask(old, "/").status_code == 401
    assert "0 new links" in shared.invite() and shared.tokens["ann"] == others
    shared.invite("--reissue", "bob")
    assert (shared.ask("bob", "/").status_code, shared.ask(old, "/").status_code) == (200, 401)
    assert "token" not in browser.get(f"{shared.address}/?token={old}").url


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_another_site_cannot_act(shared, headers):
    browser = requests.Session()
    browser.get(shared.link("boss"))
    address = f"{shared.address}/staff/assignments/first/publish"
    assert browser.post(address, headers=headers).status_code == 403
    assert "Students see public checks only" in shared.text("boss", "/staff/assignments/first")


def test_another_site_cannot_sign_a_student_in_as_a_classmate(shared):
    browser = requests.Session()
    browser.get(shared.link("ann"))
    asked = browser.get(shared.link("cy"), headers={"Sec-Fetch-Site": "cross-site"})
    assert "Sign in as someone else?" in asked.text
    assert browser.get(f"{shared.address}/api/assignments").json()["student"] == "ann"


def test_students_text_stays_text(shared):
    key = shared.hand_in("bob", f"{WRONG}print('<script>')  # <script>\n", "<script>.py")
    for who in ("bob", "boss"):
        assert "<script>" not in shared.ask(who, f"/attempts/{key}").text
    download = shared.ask("boss", f"/attempts/{key}/files/0")
    assert download.headers["Content-Disposition"].startswith("attachment")


def test_workers_cannot_read_the_data_folder(shared):
    spy = (
        f"def double(x):\n    open({str(shared.data / 'numgrade.db')!r}, 'rb')\n    return 2 * x\n"
    )
    assert shared.result("bob", shared.hand_in("bob", spy))["score"] == 0


def test_a_lessons_pictures_are_all_that_it_gives(shared):
    shared.edit({"solutions/hw/answer.svg": "<svg/>"})
    path = "/assignments/first/lesson/hw?path="
    assert f"{path}plot.svg" in shared.ask("ann", "/assignments/first/lesson").text
    asked = ("plot.svg", "../../solutions/hw/answer.svg", "exercise.toml", "%00.svg")
    assert [shared.ask("ann", path + name).status_code for name in asked] == [200, 404, 404, 404]


def test_bad_uploads_are_refused_with_the_cause(shared):
    path, before = (
        "/api/assignments/first/submissions",
        shared.ask("ann", "/api/assignments").json(),
    )
    for status, words, upload in [
        (400, "No file", {"data": {"file": RIGHT}}),
        (400, "twice", {"files": [("file", ("hw.py", RIGHT)), ("file", ("./hw.py", WRONG))]}),
        (400, "cannot be a file's name", {"files": {"file": ("a/" * 40 + "hw.py", RIGHT)}}),
        (413, "1,000 files", {"files": [("file", (f"{nth}.py", "")) for nth in range(1001)]}),
        (413, "128 MB", {"headers": {"Content-Length": str(1 << 30)}}),
    ]:
        sent = requests.Request("POST", shared.address + path, **upload).prepare()
        sent.headers.update(
            upload.get("headers", {}), Authorization=f"Bearer {shared.tokens['ann']}"
        )
        response = requests.Session().send(sent, timeout=60)
        assert response.status_code == status and words in response.json()["error"]
    assert shared.ask("ann", "/api/assignments").json() == before
