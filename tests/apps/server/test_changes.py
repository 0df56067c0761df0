"""What happens to past work when the roster or the course changes."""

import pytest
from server_support import COURSE, FITTED, RIGHT, TESTS, WRONG, in_hours, settings, until

pytestmark = pytest.mark.slow
CLASS = "/staff/assignments/first"
SECOND = {
    "exercises/two/exercise.toml": 'title = "Two"\npackages = []\n',
    "exercises/two/test_public.py": "import two\n\ndef test_one():\n    assert two.one() == 1\n",
    "solutions/two/two.py": "def one():\n    return 1\n",
}


def test_past_work_keeps_its_groups_and_its_name(serve):
    rules = f"due = {in_hours(-1)}\nlate_percent_per_day = 50"
    sheets = {
        "extensions.csv": "student,days\ncy,1\n",
        "overrides.csv": "student,assignment,adjust,reason\npair,first,+1,Well presented\n",
    }
    server = serve(rules, sheets)
    server.hand_in("cy", FITTED)
    server.hand_in("ann", FITTED)
    expected = {"ann": "1", "bob": "0", "cy": "3", "di": "3"}
    assert server.scores() == expected

    roster = COURSE["roster.csv"].replace("D,,pair", "D,,").replace("A,,", "A,,pair")
    server.edit({"roster.csv": roster})
    assert "shared with Student D" in server.text("cy", "/assignments/first")
    assert server.scores() == expected and "It keeps the groups" in server.text("boss", CLASS)

    server.edit({"roster.csv": roster.replace("ann,", "ANN,")})
    renamed = {"course.toml": settings(rules), "overrides.csv": sheets["overrides.csv"]}
    server.edit({name: text.replace("first", "hw 1/a") for name, text in renamed.items()})
    until(lambda: "1 attempt" in server.text("ann", "/"))
    (server.results,) = server.data.glob("results/hw*")
    assert {name.lower(): score for name, score in server.scores().items()} == expected

    # Who leaves keeps their name, unless their work would then go to a namesake.
    server.edit({"roster.csv": roster.replace("ann,Student A,,pair\n", "")})
    assert server.scores()["ann"] == "1"
    assert "Student A" in (server.results / "grades.csv").read_text()
    server.edit({"roster.csv": roster.replace("ann,", "eve,")})
    assert server.scores().items() >= {("ann", "1"), ("eve", "0")}


def test_the_best_attempt_is_found_across_versions_of_the_assignment(serve):
    server = serve('counts = "best"', SECOND)
    server.hand_in("ann", FITTED)
    server.edit({"solutions/hw/test_hidden.py": "", "exercises/hw/test_public.py": TESTS})
    server.hand_in("ann", WRONG)
    assert server.scores()["ann"] == "1"
    assert "outdated" in (server.results / "grades.csv").read_text()

    server.edit({"course.toml": settings('counts = "best"').replace('["hw"]', '["hw", "two"]')})
    until(lambda: server.text("boss", CLASS) and server.scores()["ann"] == "")
    server.regrade("start")
    until(lambda: "1 / 1 → 1 / 2" in server.text("boss", CLASS))


def test_a_broken_exercise_stops_no_other(serve):
    server = serve(files=SECOND | {"solutions/two/test_hidden.py": "def test_oops(:"})
    assert server.result("ann", server.hand_in("ann", RIGHT))["score"] == 2
    assert server.send("ann", "Nothing", "notes.txt", data={"ask": ""}).status_code == 409


def test_an_instructor_chooses_the_attempt_that_counts(serve):
    server = serve(f"due = {in_hours(-1)}")
    good, _ = server.hand_in("ann", RIGHT), server.hand_in("ann", "PK damaged", "hw.zip")
    server.act("publish")
    practice = server.hand_in("bob", FITTED)
    until(lambda: "has practice" in server.text("boss", CLASS))
    assert server.scores().items() >= {("ann", ""), ("bob", "0")}
    for key in (good, practice):
        assert server.ask("boss", f"/staff/attempts/{key}/count", "POST").status_code == 303
    assert server.scores().items() >= {("ann", "3"), ("bob", "2")}
    assert "The instructor: Made attempt 1 the one" in server.text(
        "boss", "/results/first/settle/ann"
    )


def test_a_used_extension_outlasts_a_change_of_section_and_a_choice_only_its_files(serve):
    roster = "student,role,section\nann,,A\nboss,instructor,\n"
    sheets = {"roster.csv": roster, "extensions.csv": "student,days\nsection A,1\n"}
    server = serve(f"due = {in_hours(-1)}\nlate_percent_per_day = 50", sheets)

    def hand_in(first, second):
        files = [("file", ("a/hw.py", first)), ("file", ("b/hw.py", second))]
        taken = server.ask("ann", "/api/assignments/first/submissions", "POST", files=files)
        server.result("ann", taken.json()["id"])
        assert server.scores() == {"ann": ""}

    hand_in(RIGHT, WRONG)
    choice = {"action": "file", "exercise": "hw", "file": "a/hw.py"}
    server.ask("boss", "/results/first/settle/ann", "POST", data=choice)
    server.edit({"roster.csv": roster.replace(",A", ",B")})
    assert server.scores() == {"ann": "3"}
    hand_in(WRONG, RIGHT)


def test_a_newcomer_shares_the_groups_work_and_an_id_may_lose_its_zeros(serve):
    roster = COURSE["roster.csv"].replace("ann,", "007,")
    server = serve(f"due = {in_hours(1)}", {"roster.csv": roster})
    server.hand_in("007", RIGHT)
    roster = roster.replace("007,", "7,").replace("A,,", "A,,new").replace("b>,,", "b>,,new")
    server.edit({"roster.csv": roster})
    assert "shared with" in server.text("007", "/assignments/first")
    assert "Nothing has been handed in" in server.text("bob", "/assignments/first")
    server.edit({"course.toml": settings(f"due = {in_hours(-1e-4)}")})
    scores = server.scores()
    assert scores["bob"] == scores["7"] != "0" and "007" not in scores
