"""Moodle's worksheet and feedback zip."""

import csv
import zipfile

import pytest
from export_support import export, result, rows
from msgspec.structs import replace

from grader.results.model import (
    Adjustment,
    Comment,
)

MOODLE = """\ufeffIdentifier,Full name,Email address,Status,Grade,Maximum grade,\
Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 731,Student One,s01@example.edu,Submitted,,20.00,Yes,-,-,
Participant 732,Student Two,s02@example.edu,Submitted,4.00,20.00,Yes,-,"Monday, 1 March",\
- <b>Mine</b>
Participant 733,Student Three,s03@example.edu,Submitted,5.00,20.00,No,-,-,
Participant 734,Student Four,s04@example.edu,Submitted,6.00,20.00,Yes,-,-,Keep
Participant 735,Student Five,s05@example.edu,Submitted,,20.00,Yes,-,-,\
<p>Autograder: old</p><p>Hi</p>
"""


def test_moodle_worksheet_keeps_what_people_wrote(tmp_path):
    results = [
        replace(result("731", 7, moodle="731"), comments=[Comment("a < b\nNext")]),
        result("s02", 12),
        result("Student Three", 10),
        result("s04", None),
        result("s05", 1),
    ]
    said = export(tmp_path, "moodle", results, template=MOODLE, expect=1)
    written, downloaded = rows(tmp_path), list(csv.reader(MOODLE[1:].splitlines()))
    assert [row[:4] + row[5:9] for row in written] == [row[:4] + row[5:9] for row in downloaded]
    assert [(row[4], row[9]) for row in written[1:]] == [
        ("14.00", "<p>Autograder: 7 of 10<br>a &lt; b<br>Next</p>"),
        ("20.00", "- <b>Mine</b>"),
        ("5.00", ""),
        ("6.00", "Keep"),
        ("2.00", "<p>Autograder: 1 of 10</p><p>Hi</p>"),
    ]
    assert "Student Three left out: the grade is locked" in said


def test_moodle_in_another_language_with_groups(tmp_path):
    template = (
        "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Zuletzt geändert\n"
        'Teilnehmer/in58,Student One,Abgegeben,Rot,,"10,00",-\n'
        'Teilnehmer/in59,Student Two,Abgegeben,Blau,,"10,00",-\n'
        'Teilnehmer/in60,Student Three,Abgegeben,Blau,,"10,00",-\n'
    )
    results = [result("58", 7.5, "Blau", moodle="58")]
    assert "--column" in export(tmp_path, "moodle", results, template=template, expect=2)
    export(tmp_path, "moodle", results, "--column", "Bewertung", template=template)
    assert [row[4] for row in rows(tmp_path)[1:]] == ["", "7,50", "7,50"]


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
