"""Decisions on one student's page, and several results folders in one `grader review`."""

import html
import re
import shutil

import pytest
from marking_support import COURSE, RIGHT, Review, answers, graded
from support import result_of

pytestmark = pytest.mark.slow
STUDENTS = {"ada": {"stats.py": RIGHT, "answers.md": answers("Outliers.")}}
MARKED = {"marks/m.csv": "student,item,points\nada,why,3\nada,style,1\n"}


def deciding(review):
    def decide(**form):
        return html.unescape(review.client.post(f"{review.root}/settle/ada", form).text)

    return decide


def test_points_are_added_and_an_override_is_held_to_the_maximum(tmp_path):
    place = graded(
        tmp_path,
        STUDENTS,
        MARKED | {"overrides.csv": "student,exercise,score,reason\nada,stats,9,Typed\n"},
    )
    with Review(place) as review:
        decide, page = deciding(review), review.get("/settle/ada").text
        row = re.search(r'value="([\w.]+)">Confirm', page)[1]
        assert "gives 9 out of 7" in page and "gives 9 out of 7" not in decide(
            action="confirm", row=row
        )
        row = re.search(r'value="([\w.]+)">Remove', review.get("/settle/ada").text)[1]
        assert "went from 9 to 6" in decide(action="remove", row=row)
        assert "is out of 7" in decide(
            action="override", scope="/stats", score="30", reason="A slip"
        )
        for _ in range(2):
            page = decide(action="adjust", scope="first/", adjust="+1.5", reason="Found a typo")
        assert "1.5 points added to “first”: Found a typo" in page and "stays 7.5" in page
        assert "from 7.5 to 0" in decide(
            action="adjust", scope="/stats", adjust="-20", reason="Copied"
        )
        assert "no more time" in decide(
            action="extension", assignment="first", due="2027-02-01T10:00"
        )
        assert "Removed: The score for “Averages” is set to 9" in page.partition("History")[2]
    result = result_of(place.out, "ada")
    assert [(one["kind"], one["points"]) for one in result["adjustments"]] == [
        ("adjust", 1.5),
        ("adjust", -20),
    ]


def test_extra_credit_adds_to_the_score_and_not_to_the_maximum(tmp_path):
    path = "exercises/stats/exercise.toml"
    result = result_of(
        graded(tmp_path, STUDENTS, MARKED, {path: COURSE[path] + "bonus = true\n"}).out, "ada"
    )
    assert (result["score"], result["max_score"]) == (6, 5)


def test_an_excusal_ends_the_marking_and_folders_share_one_navigation(tmp_path):
    place = graded(tmp_path, STUDENTS)
    other = shutil.copytree(place.out, tmp_path / "resit")
    with Review(place, str(other)) as review:
        assert "0 of 1 marked" in (page := review.get("/results/resit/mark/").text)
        assert '<a href="/results/results/mark/">results</a>' in page
        form = {"action": "excuse", "assignment": "first"}
        assert (
            "needs no marking"
            in review.client.post(f"{review.root}/results/results/settle/ada", form).text
        )
        assert "0 of 0 marked" in review.get("/results/results/mark/").text
        assert "Staff pages" in review.get("/results/results/index.html").text
        assert review.get("/results/results/grades.csv").text.strip().endswith(",excused")
