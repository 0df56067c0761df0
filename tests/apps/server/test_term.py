"""Deadlines, attempts, regrading and publishing."""

import io
import os
import subprocess
import sys
import zipfile

import pytest
import warm_grader
from server_support import COURSE, FITTED, RIGHT, SECRET, WRONG, in_hours, settings, until
from support import grader, result_of, write_files

PAGE, CLASS = "/assignments/first", "/staff/assignments/first"


@pytest.mark.slow
def test_from_handing_in_to_published_scores(serve):
    server = serve(f"due = {in_hours(1)}")
    first, last = server.hand_in("ann", RIGHT), server.hand_in("ann", FITTED)
    assert server.send("ann", FITTED).json()["id"] == last
    shared = server.hand_in("cy", RIGHT)
    assert server.result("di", shared)["score"] == 2
    server.hand_in("boss", WRONG)
    assert server.scores() == {"ann": "2", "bob": "0", "cy": "3", "di": "3"}
    assert "2 / 2 public" in server.text("ann", "/")

    server.edit({"course.toml": settings("due = " + in_hours(0.0003))})
    until(lambda: "has not ended" not in server.text("boss", CLASS))
    server.act("publish")
    assert "2 / 3" in server.text("ann", "/") and "0 / 3" in server.text("bob", "/")
    assert [server.result("ann", key)["score"] for key in (first, last)] == [3, 2]
    assert SECRET not in server.ask("ann", PAGE).text
    warned = server.send("ann", RIGHT, data={"ask": ""})
    assert warned.status_code == 409 and "practice" in warned.json()["warnings"][0]
    server.hand_in("ann", RIGHT)
    server.act("publish", hidden="shown")
    assert SECRET in server.ask("ann", PAGE).text and server.scores()["ann"] == "2"
    server.act("withdraw")
    assert SECRET not in server.ask("ann", f"/attempts/{last}").text


@pytest.mark.slow
def test_results_equal_those_of_a_batch(serve):
    server = serve()
    answers = {"ann": WRONG, "bob": "def double(x):\n    while True: pass\n", "cy": "def double(:"}
    for who, code in answers.items():
        server.hand_in(who, code)
        write_files(server.root / "class" / who, {"hw.py": code})
    warm_grader.grader(
        "grade", server.root / "class", "--out", server.root / "batch", cwd=server.course
    )
    assert server.scores() == {"ann": "1", "bob": "0", "cy": "0", "di": "0"}
    for who in (*answers, "di"):
        served, batch = (result_of(out, who) for out in (server.results, server.root / "batch"))
        assert (served["exercises"], served["group"]) == (batch["exercises"], batch["group"])
    grader(
        "export",
        "junit",
        "--results",
        server.results,
        "--out",
        server.root / "j.xml",
        cwd=server.course,
    )
    warm_grader.grader(
        "gradebook", server.results, "--out", server.root / "term.csv", cwd=server.course
    )
    assert "ann,33.33,33.33" in (server.root / "term.csv").read_text()
    warm_grader.grader("similarity", server.results, "--out", server.results, cwd=server.course)


@pytest.mark.slow
def test_a_regrade_shows_who_moves_before_students_see_it(serve):
    server = serve()
    key, _ = server.hand_in("ann", FITTED), server.hand_in("bob", RIGHT)
    server.act("publish")
    hidden = COURSE["solutions/hw/test_hidden.py"].replace(SECRET, "9")
    server.edit({"solutions/hw/test_hidden.py": hidden})
    until(lambda: "changed since 2 students were graded" in server.text("boss", CLASS))
    for action, score in (("discard", 2), ("apply", 3)):
        server.regrade("start")
        until(lambda: "1 score would move: 1 up, 0 down" in server.text("boss", CLASS))
        assert "2 / 3 → 3 / 3" in server.text("marker", f"{CLASS}?moves")
        assert server.result("ann", key)["score"] == 2
        stale = {"action": "apply", "seen": "an earlier regrade"}
        assert server.ask("boss", f"{CLASS}/regrade", "POST", data=stale).status_code == 409
        server.regrade(action)
        assert (server.scores()["ann"], server.result("ann", key)["score"]) == (str(score), score)

    # A score from other tests than the published ones waits, but only if a regrade would move one.
    def shows_cys_score():
        assert "1.5 / 3" in server.text("bob", "/")
        return "3 / 3" in server.text("cy", "/")

    server.edit({"overrides.csv": "student,assignment,score,reason\nbob,first,1.5,Agreed\n"})
    until(lambda: "1.5 / 3" in server.text("bob", "/"))
    server.edit({"solutions/hw/test_hidden.py": f"{hidden}# A remark\n"})
    server.hand_in("cy", FITTED)
    until(shows_cys_score)
    server.edit({"solutions/hw/test_hidden.py": COURSE["solutions/hw/test_hidden.py"]})
    server.hand_in("cy", RIGHT)
    until(lambda: "scores of 2 students are held back" in server.text("boss", "/staff/"))
    assert "2 / 2 public" in server.text("cy", "/") and "3 / 3" in server.text("ann", "/")

    server.act("withdraw")
    server.edit({"solutions/hw/test_hidden.py": hidden.replace("9", "11")})
    server.act("publish")
    until(lambda: "published" in server.text("ann", "/"))
    assert "2 / 3" in server.text("ann", "/") and "3 / 3" in server.text("cy", "/")


@pytest.mark.slow
def test_the_best_attempt_counts_after_its_late_penalty(serve):
    more = 'counts = "best"\nlate_percent_per_day = 50\nattempts_per_day = 3\ndue = {}'
    server = serve(more.format(in_hours(1)))
    server.hand_in("ann", FITTED)
    server.edit({"course.toml": settings(more.format(in_hours(0.0003)))})
    until(lambda: "1 day late, and loses 50%" in server.text("ann", PAGE))
    (warning,) = server.send("ann", RIGHT, data={"ask": ""}).json()["warnings"]
    assert server.send("ann", RIGHT, data={"ask": "", "accepted": warning}).status_code == 202
    server.hand_in("ann", WRONG)
    assert server.send("ann", RIGHT).status_code == 429
    assert "best on public checks" in server.text("ann", PAGE) and server.scores()["ann"] == "2"
    server.edit({"extensions.csv": f"student,assignment,due\nann,first,{in_hours(5)}\n"})
    assert "Your deadline, extended" in server.text("ann", "/") and server.scores()["ann"] == "3"
    server.act("publish")
    assert "public" in server.text("ann", "/") and "published" in server.text("bob", "/")
    refused = server.ask("boss", f"{CLASS}/publish", "POST", data={"hidden": "shown"})
    assert refused.status_code == 409


@pytest.mark.slow
def test_no_work_is_taken_outside_the_window(serve):
    server = serve(f"opens = {in_hours(1)}")
    for path in (f"{PAGE}/lesson", f"{PAGE}/handout.zip", f"{PAGE}/lesson/hw?path=plot.svg"):
        assert server.ask("ann", path).status_code == 403
    assert "opens on" in server.send("ann", RIGHT).json()["error"]
    server.edit({"course.toml": settings(f"due = {in_hours(-2)}\ncloses = {in_hours(-1)}")})
    late = {"X-Numgrade-Arrived": "1000"}
    assert "closed on" in server.send("ann", RIGHT, headers=late).json()["error"]
    server.edit({"extensions.csv": f"student,assignment,due\nann,first,{in_hours(1)}\n"})
    assert [server.send(who, RIGHT).status_code for who in ("ann", "bob")] == [202, 403]


@pytest.mark.slow
def test_the_handout_hands_in(serve, tmp_path):
    server = serve()
    download = until(
        lambda: (r := server.ask("ann", f"{PAGE}/handout.zip")).status_code != 202 and r
    )
    zipfile.ZipFile(io.BytesIO(download.content)).extractall(tmp_path)
    home, env = tmp_path / "first", {"XDG_CONFIG_HOME": tmp_path / "config"}
    write_files(home, {"exercises/hw/hw.py": WRONG})
    said = grader("submit", "--to", server.link("ann"), cwd=home, env=env).stdout
    assert "as Student A" in said and "assert 9 == 6" in said and "1 of 2 public points" in said

    server.edit({"course.toml": settings(f"due = {in_hours(-1)}")})
    write_files(home, {"exercises/hw/hw.py": RIGHT})
    refused = grader("submit", "--to", server.address + PAGE, cwd=home, env=env, expect=2)
    assert "1 day late" in refused.stdout and "--yes" in refused.stderr
    said = grader("submit", "--to", server.address, cwd=home, env=env, input="y\n").stdout
    assert "Attempt 2" in said and "2 of 2 public points" in said
    code = f"import grader; assert grader.submit({server.address!r}).passed"
    done = subprocess.run(
        [sys.executable, "-P", "-c", code],
        cwd=home,
        env=os.environ | {"NUMGRADE_TOKEN": server.tokens["ann"]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "make no new one" in done.stdout, done.stderr
