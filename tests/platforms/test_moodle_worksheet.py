"""Moodle's download and worksheet as the input of `grader grade`."""

import shutil
from datetime import datetime

import pytest
from support import REPOSITORY, TOY_COURSE, result_of, toy_answers, write_files
from warm_grader import grader

from grader.errors import GraderError
from grader.platforms.moodle.foreign_dates import ForeignDates
from grader.platforms.moodle.worksheet import read_worksheet

SAMPLES = REPOSITORY / "tests/samples/moodle"
COURSE = """
title = "Course"
timezone = "{zone}"
[[assignments]]
name = "lab"
exercises = ["later"]
due = 2026-12-20T{due}
late_percent_per_day = 10
"""


def grade(folder, worksheet, names, due="17:00:00"):
    shutil.copytree(TOY_COURSE, folder / "course")
    files = {
        f"class/{name}_assignsubmission_file/later.py": toy_answers()["later.py"] for name in names
    }
    files["course/course.toml"] = COURSE.format(zone="Europe/Berlin", due=due)
    files["policy/submitted.csv"] = worksheet
    write_files(folder, files)
    options = ("--course", "course", "--policy", "policy", "--assignment", "lab", "--jobs", 1)
    grader("grade", "class", "--out", "out", *options, cwd=folder, expect=None)
    return {
        each.name: result_of(folder / "out", each.name)
        for each in (folder / "out/students").iterdir()
    }


def sample(name):
    return (SAMPLES / f"{name}.csv").read_text(encoding="utf-8")


def shares(results):
    return {name: round(one["score"] / one["max_score"], 2) for name, one in results.items()}


def test_a_german_worksheet_gives_times_extensions_and_drafts(tmp_path):
    worksheet = sample("de-worksheet").replace(
        "Zur Bewertung abgegeben", "Entwurf (nicht abgegeben)", 1
    )
    results = grade(tmp_path, worksheet, ["Zoë_29", "Lena OLate_34", "Eddie Extension_33"])
    assert shares(results) == {"29": 1, "34": 0.8, "33": 1}
    assert [name for name, one in results.items() if one["extended"]] == ["33"]
    assert (tmp_path / "out/index.html").read_text(encoding="utf-8").count("as a draft") == 1


def test_groups_match_whatever_their_names_and_need_no_second_sheet(tmp_path):
    worksheet = sample("groupnames-worksheet").replace("Ada's team", "3")
    results = grade(tmp_path, worksheet, ["MonWed A_1", "Ramp;D_2", "3_3"])
    assert {name[1]: share for name, share in shares(results).items()} == {
        **dict.fromkeys("12467", 1),
        **dict.fromkeys("35", 0.8),
        **dict.fromkeys("89", 0),
    }
    assert sorted(results["s5@example.edu"]["group"]) == ["Alex Kim", "Lena O'Late"]


@pytest.mark.slow
def test_what_moodle_shows_as_on_time_is_not_penalised(tmp_path):
    # As if the teacher's profile were three hours east of the course.
    results = grade(tmp_path, sample("plain-worksheet"), ["Zoë_3", "Lena_5"], due="14:00:00")
    assert shares(results) == {"3": 1, "5": 0.8}
    assert "time zone" in (tmp_path / "out/index.html").read_text(encoding="utf-8")


def test_an_english_worksheet_gives_extensions_and_drafts():
    by_number = {
        one.identity.ids["moodle"]: one
        for one in read_worksheet(SAMPLES / "drafts-worksheet.csv").participants()
    }
    assert [number for number, one in by_number.items() if one.draft_flag] == ["49"]
    dues = {number: one.due for number, one in by_number.items() if one.due}
    assert dues == {"50": "Wednesday, 23 December 2026, 5:00 PM"}


@pytest.mark.parametrize("name", ["blind-worksheet", "groupnames-worksheet", "drafts-worksheet"])
def test_columns_are_found_without_their_headings(tmp_path, name):
    header, body = sample(name).split("\n", 1)
    unknown = ",".join(f"heading {index}" for index in range(header.count(",") + 1))
    write_files(tmp_path, {"sheet.csv": f"{unknown}\n{body}"})
    headings = read_worksheet(tmp_path / "sheet.csv").in_english.header.cells
    expected = read_worksheet(SAMPLES / f"{name}.csv").in_english.header.cells
    assert headings == [cell.replace("Marking workflow state", "") for cell in expected]


@pytest.mark.parametrize(
    "text",
    [
        "dimanche 20 décembre 2026, 15:00",
        "domingo, 20 de diciembre de 2026, 3:00 p. m.",
        "воскресенье, 20 декабря 2026, 15:00",
        "sunnuntai 20. joulukuuta 2026, 15.00",
        "2026年12月20日 星期日 下午3:00",
        "2026年 12月 20日(日曜日) 15:00",
    ],
)
def test_dates_in_other_languages(text):
    assert ForeignDates().read(text) == datetime(2026, 12, 20, 15)


def test_a_date_whose_weekday_is_wrong_is_refused_for_its_language(tmp_path):
    write_files(tmp_path, {"sheet.csv": sample("de-worksheet").replace("Sonntag", "Montag")})
    with pytest.raises(GraderError, match=r"in a language whose dates .* Add &lang=en"):
        read_worksheet(tmp_path / "sheet.csv").participants()
