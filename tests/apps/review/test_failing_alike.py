"""One hint or partial mark for code that fails in the same way."""

import pytest
from marking_support import Review, at, regrade
from support import grader, result_of, write_files


def hints_of(result):
    """Those that are not from a general rule."""
    checks = result["exercises"][0]["checks"]
    return {one["hint"] for one in checks if one["mistake"]}


@pytest.mark.slow
def test_a_hint_reaches_the_group_and_next_terms_class(place, tmp_path):
    hint = 'Floor division drops the half. Use "/".'
    with Review(place) as review:
        assert "3 submissions in 1 group" in review.get("/mark/").text
        page = review.open("task:mean", "bo")
        page.send("hint", text="A first try")
        page.send("hint", text=hint)
        page.send(points=0.5, lines={2: "Here"})
        results = review.results()
    group = ("bo", "cy", "di")
    assert [hints_of(results[name]) for name in (*group, "ada")] == [{hint}] * 3 + [set()]
    credits = [results[name]["exercises"][0]["manual"][-1] for name in group]
    assert [(one["score"], one["max_score"]) for one in credits] == [(0.5, 0)] * 3
    assert [len(one["comments"]) for one in credits] == [1, 1, 0]

    write_files(place.course, {"solutions/seed.txt": "next term's seed"})
    next_term = at(tmp_path / "next")
    next_term.course = place.course
    files = {
        "same/stats.py": "def mean(values):\n    return round(sum(values) / len(values) - 0.1)",
        "other/stats.py": "def mean(values):\n    return max(values)",
    }
    write_files(next_term.handed_in, files)
    regrade(next_term)
    assert hints_of(result_of(next_term.out, "same")) == {hint}
    assert not hints_of(result_of(next_term.out, "other"))

    write_files(place.course, {"solutions/stats/staff_hints.toml": "hints = 1"})
    refused = grader(
        "review", place.out, "--course", place.course, "--port", 0, expect=2, timeout=60
    )
    assert "staff_hints.toml is not valid" in refused.stderr
