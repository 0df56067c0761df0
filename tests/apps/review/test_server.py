"""The review server, through the requests that its pages make."""

import re
import shutil

import pytest
import requests
from marking_support import Review, answers, copied, regrade, rows_of
from support import result_of, write_files
from warm_grader import grader

from grader.apps.review.session import Session


def item_scores(results, index=0):
    return {name: one["exercises"][0]["manual"][index]["score"] for name, one in results.items()}


def test_a_rubric_marks_groups_and_a_change_rescores_them(place):
    with Review(place, "--marker", "ann") as review:
        page = review.open("why", "bo")
        assert "2 identical answers" in page.text and "Mark scheme" in page.text
        vague = page.send("rubric", points=-1, text="=Vague")["id"]
        page.send(ticked=[vague], comment="- Say how far.")
        page.send("rubric", id=vague, points=-0.5, text="Vague")
        assert {row["points"] for row in rows_of(place.course / "marks/ann.csv")} == {"2.5"}
        review.open("why", "di").send(points=0)
        review.open("why", "cy", alone=True).send(ticked=[vague], adjustment=0.5)
        assert "from 0 to 3" in review.open("why", "ada").send(points=30)["error"]
        code = review.open("style", "bo")
        assert '<span class="k">return</span>' in code.text
        code.send(points=1, lines={2: "Floor division"})
        assert item_scores(review.results())["bo"] == 2.5
        bob = review.new_client("bob")
        review.open("why", "ada", bob).send("rubric", id=vague, points=-2, text="=Too vague")
    results = {name: result_of(place.out, name) for name in ("ada", "bo", "cy", "di", "flo", "hal")}
    assert item_scores(results) == {"ada": None, "bo": 1, "cy": 1.5, "di": 0, "flo": 0, "hal": 0}
    assert [results[name]["score"] for name in ("ada", "bo", "di", "hal")] == [None, 3, None, 0]
    on_lines = [results[name]["exercises"][0]["manual"][1]["comments"] for name in ("bo", "cy")]
    assert [comments[0]["location"]["line"] for comments in on_lines] == [3, 5]
    report = (place.out / "students/bo/report.html").read_text(encoding="utf-8")
    assert all(text in report for text in ("=Too vague", "- Say how far.", "Floor division"))
    row = next(row for row in rows_of(place.course / "marks/ann.csv") if row["student"] == "bo")
    assert (row["exercise"], row["item"], row["comment"]) == ("stats", "why", "'- Say how far.")
    assert not (place.course / "marks/bob.csv").exists()


def test_only_our_pages_with_the_token_get_in_and_only_to_the_results(place):
    with Review(place) as review:
        stranger, settle = requests.Session(), f"{review.root}/settle/bo"
        stranger.trust_env = False
        for path in ("/", "/index.html", "/grades.csv", "/mark/", "/mark/?token=wrong"):
            assert stranger.get(review.root + path).status_code == 403
        form = {"action": "override", "scope": "/stats", "score": "7", "reason": "Forged"}
        assert stranger.post(settle, form).status_code == 403
        for header in (
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert review.client.post(settle, form, headers=header).status_code == 403
        assert not (place.course / "overrides.csv").exists()
        assert stranger.get(review.address, headers={"Host": "example.org"}).status_code == 400
        for path in ("/staff/records/bo.json", "/staff/files/..%2f..%2f..%2fcourse%2froster.csv"):
            assert review.get(path).status_code == 404
        text = review.open("why", "ada").text
        assert "<mfrac>" in text and "Ada" not in text and "ada_plot" not in text
        review.client.post(f"{review.root}/preferences", {"names": "shown"})
        assert "Ada Example" in review.open("why", "ada").text


@pytest.mark.slow
def test_marks_from_separate_copies_merge_and_a_conflict_stays_settled(place, tmp_path):
    other = copied(place, tmp_path / "other")
    with Review(other, "--marker", "bob") as review:
        page = review.open("why", "bo")
        page.send(ticked=[page.send("rubric", points=1, text="Names the cause")["id"]])
        review.open("why", "ada").send(points=3)

    def merge():
        for folder in ("marks", "rubric"):
            shutil.copytree(other.course / folder, place.course / folder, dirs_exist_ok=True)

    with Review(place, "--marker", "ann") as review:
        review.open("why", "bo").send(points=2)
        merge()
        results = review.results()
        assert (item_scores(results)["ada"], item_scores(results)["cy"]) == (3, None)
        assert "conflicting marks" in review.get("/index.html").text
        page = review.open("why", "cy")
        assert {mark["points"] for mark in page.state["marks"]} == {1, 2}
        page.send(points=1.5, seen=page.state["seen"] + page.state["versions"])
        merge()
        assert item_scores(review.results())["cy"] == 1.5
        review.open("why", "ada").send(points=None)
        assert item_scores(review.results())["ada"] is None


@pytest.mark.slow
def test_a_mark_outlasts_a_regrade_and_is_flagged_if_its_answer_changed(place):
    with Review(place) as review:
        stale = review.open("why", "bo")
        stale.send(points=2)
        write_files(place.handed_in / "bo", {"answers.md": answers("Something else.")})
        assert "has changed since it was marked" in regrade(place).stdout
        assert item_scores(review.results())["bo"] == 2
        assert "handed in again" in stale.send(points=1)["error"]
        assert review.open("why", "cy").state["progress"] == "marked"
        page = review.open("why", "bo")
        assert page.state["progress"] == "changed" and "Something else." in page.text
        page.send(points=2)
        assert "has changed since" not in review.get("/index.html").text


@pytest.mark.slow
def test_decisions_leave_the_rest_of_a_sheet_as_it_was(place):
    kept = "Week 1;;;;\r\nStudent;Exercise;Score;Reason;Notes\r\ncy;stats;1,5;Früher;mine\r\n"
    write_files(place.course, {"overrides.csv": kept})
    with Review(place) as review:

        def decide(student, **form):
            return review.client.post(f"{review.root}/settle/{student}", form).text

        override = {"action": "override", "scope": "/stats"}
        assert "Give a reason in words" in decide("ada", **override, score="5")
        assert (place.course / "overrides.csv").read_bytes() == kept.encode()
        assert "The grade is now 4." in decide("ada", **override, score="5", reason="+ Agreed")
        assert "stays 4" in decide("ada", **override, comment="See me")
        extension = {"action": "extension", "assignment": "first"}
        assert "from 4 to 4.5" in decide("ada", **extension, days="1")
        assert "from 4.5 to 5" in decide("ada", **extension, due="2027-03-03T23:59")
        row = re.search(r'name="row" value="(.*?)"', review.get("/settle/ada").text)[1]
        assert "from 5 to 4" in decide("ada", action="remove", row=row)
        assert "to 2." in decide("cy", **override, score="2", reason="Später")
        decide("hal", action="excuse", assignment="first")
        results = review.results()
    assert (results["cy"]["score"], results["hal"]["excused"]) == (2, ["first"])
    assert results["ada"]["adjustments"][0]["reason"] == "+ Agreed"
    saved = (place.course / "overrides.csv").read_text(encoding="utf-8-sig").splitlines()
    assert (saved[0], saved[2]) == ("Week 1;;;;", "cy;stats;2;Später;mine;;")


@pytest.mark.slow
def test_one_of_a_groups_submissions_is_chosen(place):
    write_files(place.course, {"roster.csv": "student,group\nada,red\nbo,red\ncy,\ndi,\nflo,"})
    with Review(place) as review:
        assert "Which submission counts?" in review.get("/settle/bo").text
        review.client.post(
            f"{review.root}/settle/bo", {"action": "submission", "submission": "ada"}
        )
        review.open("why", "ada").send(points=3)
        review.open("style", "ada").send(points=2)
        results = review.results()
    assert results["ada"]["score"] == results["bo"]["score"] == 5.6
    assert rows_of(place.course / "choices.csv")[0]["assignment"] == "first"


def test_a_roster_that_a_regrade_brings_is_taken_in(place):
    (place.course / "roster.csv").unlink()
    session = Session(place.out, place.course, None)
    for sections in ("Monday", "Labs"):
        write_files(place.out / "staff", {"roster.csv": f"student,section\nbo,{sections}"})
        session.refresh()
        assert session.submissions["bo"].recipients[0].sections == (sections,)


def test_a_folder_without_results_is_refused(tmp_path):
    assert "holds no results" in grader("review", tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())
