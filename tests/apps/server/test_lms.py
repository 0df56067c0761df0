"""Opening the server from an LMS, against what a real Moodle sent."""

import re
import shutil
import time

import pytest
import requests
from cryptography.hazmat.primitives.asymmetric.rsa import generate_private_key
from mock_lti import CLIENT, ROLES
from playwright.sync_api import expect
from recorded_moodle import CLAIM, RecordedMoodle, form_of
from server_support import FITTED, RIGHT, WRONG, Served, in_hours, until

ITEMS = "https://purl.imsglobal.org/spec/lti-dl/claim/content_items"
STUDENT2 = {"sub": "7", "name": "Student2 Example"}


def registered(server, moodle):
    """The setup code, once the LMS is registered with it."""
    address = re.search(r"http\S+code=(\w{20})", server.text("boss", "/staff/lms"))
    assert "Registered" in moodle.register(address[0]).text
    return address[1]


def hand_in(server, browser, code):
    path = f"{server.address}/api/assignments/first/submissions"
    sent = browser.post(path, files={"file": ("hw.py", code)}).json()
    until(lambda: browser.get(f"{server.address}{sent['status_url']}?wait=5").json()["result"])


def who_is(server, browser):
    found = re.search(r'id="who">(.*)</span>', browser.get(server.address).text)
    return found and re.sub("<.*?>", "", found[1])


@pytest.fixture(scope="module")
def moodle(shared):
    with RecordedMoodle(shared) as moodle:
        code = registered(shared, moodle)
        assert "not yet tied" in moodle.launch("student1").text
        assert moodle.tie("0" * 20).status_code == 403
        assert "Pick assignments" in moodle.tie(f" {code.upper()} ").text
        moodle.code = code
        yield moodle


def test_only_the_tied_course_gives_a_role(shared, moodle):
    assert who_is(shared, moodle.enter("teacher")) == "Teacher Example instructor"
    as_student = moodle.enter("student1", sub="4")
    assistant = moodle.enter("assistant")
    assert (who_is(shared, as_student), who_is(shared, assistant)) == (
        None,
        "Assistant Example marker",
    )
    # Moodle lists the assistant as a student, so it would not tell us of a demotion.
    assert max(cookie.expires for cookie in assistant.cookies) <= time.time() + 4 * 3600
    assert "Sign out Assistant Example" in shared.text("boss", "/staff/people")
    left_open = form_of(moodle.launch("assistant"))
    picking = form_of(
        moodle.launch("teacher picks", sub=moodle.said["launches"]["assistant"]["sub"])
    )
    shared.ask("boss", "/staff/people", "POST", data={"person": "assistant", "action": "revoke"})
    assert not who_is(shared, assistant)
    # Pages from before that give the role back no more. Only the LMS does.
    assistant.post(f"{shared.address}/lti/tie", picking)
    assistant.post(f"{shared.address}/lti/enter", left_open)
    assert who_is(shared, assistant) == "Assistant Example"
    assert who_is(shared, moodle.enter("assistant")) == "Assistant Example marker"
    assert who_is(shared, moodle.enter("student1")) == "Student1 Example"
    assert "Student3 Example" in shared.text("boss", "/staff/people")

    stranger = form_of(moodle.launch("stranger picks")) | {"code": moodle.code, "name": "first"}
    for step in ("tie", "pick", "enter"):
        assert shared.ask(None, f"/lti/{step}", "POST", data=stranger).status_code == 403
    assert moodle.register(f"{shared.address}/lti/register?code={moodle.code}").status_code == 403
    in_school = ["http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"]
    assert moodle.launch("teacher", sub="90", **{CLAIM + "roles": in_school}).status_code == 403
    on_canvas = [ROLES + "Instructor", f"{ROLES[:-1]}/Instructor#TeachingAssistant"]
    helper = moodle.enter("teacher", sub="91", name="Helper", **{CLAIM + "roles": on_canvas})
    assert who_is(shared, helper) == "Helper marker"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"exp": time.time() - 120}, "it has expired"),
        ({"iat": time.time() + 7200}, "clock is wrong"),
        ({"aud": "another"}, "meant for another tool"),
        ({"aud": [CLIENT, "another"], "azp": "another"}, "meant for another tool"),
        ({"iss": "https://other.example"}, "comes from another LMS"),
        ({"nonce": "another"}, "answers another request"),
        ({"key": generate_private_key(65537, 2048)}, "signature is not on it"),
        ({CLAIM + "version": "1.1"}, "not a launch from a course"),
        ({CLAIM + "deployment_id": "9"}, "not yet tied"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_launch_is_refused(moodle, changes, reason):
    page = moodle.launch("student1", **changes)
    assert (page.status_code, form_of(page)) == (403, {}) and reason in page.text


def test_a_launch_works_once_and_with_a_clock_that_is_a_little_off(moodle):
    asked = moodle.begin(requests)

    def post(token, state=asked["state"]):
        return requests.post(asked["redirect_uri"], {"state": state, "id_token": token}, timeout=30)

    # The real signature holds, or the reason would be another.
    assert "it has expired" in post(moodle.said["signed launch"]).text
    token = moodle.token("student1", asked["nonce"], iat=time.time() + 20)
    assert "did not come from this server" in post(token, "made up").text
    assert "Open as Student1" in post(token).text
    assert "used already" in post(token).text


@pytest.mark.slow
def test_an_email_does_not_make_someone_another_person(shared, moodle):
    hand_in(shared, moodle.enter("student1"), RIGHT)
    twin = moodle.enter("student1", sub="60")
    assert twin.get(f"{shared.address}/api/assignments").json()["assignments"][0]["attempts"] == []
    scores = shared.scores()
    assert (scores["student1"], scores["student1-2"]) == ("3", "0")

    # Someone who looks like a student with a link gets that work only once an instructor agrees.
    shared.hand_in("ann", RIGHT)
    alike = {"sub": "61", "name": "Student A", "email": "a@example.org", CLAIM + "ext": {}}
    assert "must first confirm" in moodle.launch("student1", **alike).text
    assert "1 student of the LMS cannot come in" in shared.text("marker", "/staff/")
    shared.ask("boss", "/staff/lms", "POST", data={"action": "settle", "is 61": "ann"})
    same = moodle.enter("student1", **alike)
    assert (
        len(same.get(f"{shared.address}/api/assignments").json()["assignments"][0]["attempts"]) == 1
    )


@pytest.mark.slow
def test_the_roster_and_the_grades_follow_through_an_outage_and_a_crash(serve):
    late = f'due = "{in_hours(-1)}"\nlate_percent_per_day = 10'
    extension = {"extensions.csv": "student,days\nstudent3,2\n"}
    server = serve(late, extension)

    def grades():
        return server.text("marker", "/staff/assignments/first/lms")

    with RecordedMoodle(server) as moodle:
        moodle.tie(registered(server, moodle))
        first, third = moodle.enter("student1"), moodle.enter("student1", sub="8")
        hand_in(server, first, FITTED)
        hand_in(server, moodle.enter("student1", **STUDENT2), WRONG)
        hand_in(server, third, RIGHT)
        moodle.enter("assistant")
        assert not moodle.grades
        server.act("publish")
        until(lambda: "3 sent" in grades())
        # Student 3 has an open extension. Student 5 never came.
        assert moodle.grades == {"6": 1.8, "7": 0.9, "10": 0} and not moodle.attempts

        server.edit({"extensions.csv": "student,days\nstudent3,2\nstudent5,2\n"})
        until(lambda: moodle.grades["10"] is None)
        server.edit(extension)
        until(lambda: moodle.grades["10"] == 0 and "3 sent" in grades())

        moodle.grades["7"], moodle.is_down = 2.5, True
        server.edit({"overrides.csv": "student,score,reason\nstudent1,3,agreed\nstudent2,1,too\n"})
        until(lambda: "down for maintenance" in grades())
        server.stop(kill=True)
        moodle.is_down = False
        moodle.members = [one for one in moodle.members if one["user_id"] != "8"]
        server.start()
        until(lambda: "a person set 2.5 in the LMS, and ours is 1" in grades())
        assert moodle.grades == {"6": 3, "7": 2.5, "10": 0}
        assert who_is(server, first) and not who_is(server, third)

        page = server.ask("boss", "/staff/assignments/first/lms").text
        force = re.search(r'name="force" value="([^"]*)"', page)[1]
        server.act("lms", force=force)
        until(lambda: moodle.grades["7"] == 1)

        # As after a restore: the gradebook has a score of ours that the server never heard of.
        moodle.grades["6"], moodle.comments["6"] = 2, f"[numgrade v1 2 {'0' * 12}]"
        server.act("lms")
        until(lambda: "perhaps restored from a backup" in grades())
        assert moodle.grades["6"] == 2
        assert "Student3 Example student3 3 held back: is not in the LMS" in grades()


@pytest.mark.slow
def test_a_course_with_no_roster_opens_from_frames(tmp_path, tab):
    server = Served(tmp_path, f'due = "{in_hours(24)}"')
    (server.course / "roster.csv").unlink()
    shutil.rmtree(server.data)
    server.start()
    try:
        said = "".join(server.process.stdout.readline() for _ in range(3))
        with RecordedMoodle(server) as moodle:
            moodle.register(re.search(r"Address: (\S+)", said)[1])
            # Another site than the server's, whose frames get no cookies.
            site = moodle.url.replace("127.0.0.1", "localhost")
            frame = tab(f"{site}/course?who=teacher picks").frame_locator("iframe")
            frame.get_by_label("Setup code").fill(said.split()[-1])
            frame.get_by_role("button", name="Tie the course").click()
            frame.get_by_role("button", name="Add to the course").click()
            expect(frame.get_by_role("heading")).to_have_text("Picked")
            (item,) = moodle.picked[ITEMS]
            assert item["lineItem"] == {"scoreMaximum": 3, "resourceId": "first"}
            assert item["submission"]["endDateTime"][:4] == in_hours(24)[:4]

            page = tab(f"{site}/course?who=student1")
            with page.context.expect_page() as opened:
                page.frame_locator("iframe").get_by_role("button", name="Open as Student1").click()
            expect(opened.value.get_by_role("button", name="Hand in")).to_be_visible()
            page.goto(f"{site}/activity?who=teacher")
            expect(page.locator("#who")).to_have_text("Teacher Example instructor")
    finally:
        server.stop()
