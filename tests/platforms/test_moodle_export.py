"""Moodle's worksheet and feedback zip."""

import re
import zipfile
from datetime import UTC, datetime

import pytest
from export_support import export, result, rows
from msgspec.structs import replace
from support import REPOSITORY

from grader.results.model import Adjustment

SAMPLES = REPOSITORY / "tests/samples/moodle"
MOODLE = """\ufeffIdentifier,Full name,Email address,Status,Grade,Maximum grade,\
Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 731,Student One,s01@example.edu,Submitted,,20.00,Yes,-,-,
Participant 732,Student Two,s02@example.edu,Submitted,4.00,20.00,Yes,-,"Monday, 1 March",- Mine
"""


def worksheet(name):
    return (SAMPLES / f"{name}.csv").read_text(encoding="utf-8")


def imported(folder):
    """The grades that Moodle takes from our file, if nobody has graded since the download."""
    header, *body = rows(folder)
    grade = next(header.index(name) for name in ("Grade", "Bewertung") if name in header)
    assert all(len(row) == len(header) for row in body)
    dated = [row for row in body if row[-1] != "-"]
    # With any later time, Moodle would replace a grade that was entered after the download.
    times = {datetime.fromisoformat(row[-1]).timestamp() for row in dated}
    assert times == {int((folder / "template.csv").stat().st_mtime)}
    return {int(re.sub(r"\D", "", row[0])): row[grade] for row in dated}


def test_a_regrade_changes_only_grades_and_sends_no_comment_back(tmp_path):
    scores = {"3": 10, "9": 9, "1": 12, "7": 1, "4": None}
    results = [result(number, score, moodle=number) for number, score in scores.items()]
    said = export(
        tmp_path, "moodle", results, template=worksheet("plain-worksheet-graded"), expect=1
    )
    assert rows(tmp_path)[0][-1] == "Last modified (grade)"
    assert imported(tmp_path) == {9: "90.00", 1: "100.00"}
    assert "7 left out: the grade is locked" in said and "4 left out: not graded" in said
    assert "An earlier score still stands in the comment of 9." in said


def test_a_penalty_that_ignores_moodles_extension_is_not_exported(tmp_path):
    late = {
        "adjustments": [Adjustment("late", "", 10, 8)],
        "due": datetime(2026, 12, 20, tzinfo=UTC),
    }
    results = [replace(result(number, 8, moodle=number), **late) for number in "58"]
    said = export(tmp_path, "moodle", results, template=worksheet("plain-worksheet"), expect=1)
    assert "8 left out: has a late penalty, but more time in Moodle" in said
    assert imported(tmp_path) == {5: "80.00"}


def test_a_draft_is_named(tmp_path):
    results = [result(number, 8, moodle=number) for number in ("49", "52")]
    said = export(tmp_path, "moodle", results, template=worksheet("drafts-worksheet"))
    assert said.count("on a draft") == 1 and "49 is graded on a draft" in said


def test_a_german_worksheet_needs_no_option(tmp_path):
    template = worksheet("de-worksheet").replace(",Ja,", ",Nein,", 1)
    results = [result("29", 5, moodle="29"), result("a", 7.5, email="s2@example.edu")]
    assert "locked" in export(tmp_path, "moodle", results, template=template, expect=1)
    assert imported(tmp_path) == {35: "75,00"}


def test_an_unusual_worksheet_is_read_once_its_grade_column_is_named(tmp_path):
    template = (
        "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Zuletzt geändert\n"
        'Teilnehmer/in58,Student One,Abgegeben,Rot,,"10,00",-\n'
        'Teilnehmer/in59,Student Two,Abgegeben,Blau,,"10,00",-\n'
        'Teilnehmer/in60,Student Three,Abgegeben,Blau,,"10,00",-\n'
    )
    results = [result("58", 7.5, "Blau", moodle="58")]
    assert "--column" in export(tmp_path, "moodle", results, template=template, expect=2)
    export(tmp_path, "moodle", results, "--column", "Bewertung", template=template)
    assert imported(tmp_path) == {59: "7,50", 60: "7,50"}


def test_a_group_may_be_called_by_a_number(tmp_path):
    results = [result("3", 5, "3", moodle="3"), result("2", 7, "Équipe 2", moodle="2")]
    export(tmp_path, "moodle", results, template=worksheet("group-worksheet"))
    assert imported(tmp_path) == {19: "50.00", 22: "50.00", 23: "70.00", 24: "70.00"}


def reports(folder):
    with zipfile.ZipFile(folder / "out") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_moodle_feedback(tmp_path):
    results = [result("731", 5, "../Student_One", moodle="731"), result("s02", 5)]
    assert "s02 left out" in export(tmp_path, "moodle-feedback", results, expect=1)
    assert reports(tmp_path) == {"Student One_731_assignsubmission_file_/report.html": "<p>731"}
    export(tmp_path, "moodle-feedback", results, template=MOODLE)
    assert reports(tmp_path)["Student Two_732_assignsubmission_file_/report.html"] == "<p>s02"


def test_one_members_adjustment_is_not_shown_to_the_group(tmp_path):
    results = [result(f"s0{n}", 5, moodle_group=str(n // 2), moodle=f"7{n}") for n in range(4)]
    results[3] = replace(results[3], adjustments=[Adjustment("override", "private", 5, 5)])
    assert "reports differ" in export(tmp_path, "moodle-feedback", results, expect=1)
    assert list(reports(tmp_path)) == ["Participant_0_assignsubmission_file_/report.html"]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (None, "Download grading worksheet"),
        (MOODLE.replace("20.00", "Pass"), "grade type to Point"),
    ],
    ids=range(2),
)
def test_wrong_usage_writes_nothing(tmp_path, template, cause):
    said = export(tmp_path, "moodle", [result("s01", 5)], template=template, expect=2)
    assert cause in said and not (tmp_path / "out").exists()


@pytest.mark.parametrize("kind", ["moodle", "moodle-feedback"])
def test_stand_in_results_are_not_grades(tmp_path, kind):
    results = [result("s01", 5), replace(result("s02", 5), stand_in_data=True)]
    said = export(tmp_path, kind, results, template=MOODLE, expect=2)
    assert "stand-in data" in said and not (tmp_path / "out").exists()
