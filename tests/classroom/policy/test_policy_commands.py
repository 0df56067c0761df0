"""Policy from a download to a gradebook, through the real commands."""

import csv
import shutil

from support import TOY_COURSE, result_of, toy_answers, write_files
from warm_grader import grader

COURSE = """
title = "Course"
timezone = "Europe/London"
[[assignments]]
name = "lab"
exercises = ["toy"]
due = 2026-03-28
late_percent_per_day = 10
"""
GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Lab (55)
    Points Possible,,,,,100.00
"One, Student",4021,0041,s01,A,
"Two, Student",4022,0042,s02,A,
"Three, Student",4023,0043,s03,A,
"Four, Student",4024,0044,s04,A,
"""


def test_from_a_canvas_download_to_the_gradebook(tmp_path):
    course = shutil.copytree(TOY_COURSE, tmp_path / "course")
    right, third = toy_answers()["toy.py"], "class/threestudent_4023_90003_toy.py"
    write_files(
        tmp_path,
        {
            "course/course.toml": COURSE,
            "class/onestudent_LATE_4021_90001_toy.py": right,
            "class/twostudent_LATE_4022_90002_toy.py": right,
            third: (course / "exercises/toy/toy.py").read_bytes(),
            "policy/roster.csv": GRADEBOOK,
            "policy/submitted.csv": "Student;Submitted\ns01;30.03.2026 00:30\ns02;30.03.2026 00:30",
            "policy/extensions.csv": "student,days,reason\ns02,2,confidential\n",
            "policy/overrides.csv": "student,assignment,score,reason\ns03,lab,50%,On paper\n",
        },
    )

    def grade(expect=0):
        options = ("--course", course, "--out", "results", "--policy", "policy")
        options += ("--assignment", "lab")
        return grader("grade", "class", *options, cwd=tmp_path, expect=expect)

    def exported():
        options = ("--template", "policy/roster.csv", "--out", "import.csv")
        grader("export", "canvas", "--late-policy-off", *options, cwd=tmp_path)
        with (tmp_path / "import.csv").open(encoding="utf-8", newline="") as file:
            return {row["ID"]: row["Lab (55)"] for row in csv.DictReader(file)}

    def text(path):
        return (tmp_path / "results" / path).read_text(encoding="utf-8")

    grade()
    assert exported() == {"4021": "80", "4022": "100", "4023": "50", "4024": "0"}
    assert "On paper" in text("students/4023/report.html")
    assert "confidential" not in text("students/4022/report.html")

    write_files(tmp_path, {third: right, "policy/extensions.csv": "student,days\ns01,1\n"})
    grade()
    assert exported() == {"4021": "90", "4022": "80", "4023": "50", "4024": "0"}
    assert "moved from 0 to" in text("index.html")
    assert result_of(tmp_path / "results", "4023")["flags"] == []

    write_files(tmp_path, {"policy/extensions.csv": "student,due\ns01,4/5/2027\n"})
    assert "extensions.csv, row 2" in grade(expect=2).stderr
    write_files(tmp_path, {"policy/extensions.csv": "student,days\ns01,2\n"})
    for path in ("exercises/toy/exercise.toml", "solutions/toy/mistakes.py"):
        with (course / path).open("a") as file:
            file.write("# This changes no points.\n")
    assert exported()["4021"] == "100"
    write_files(course, {"solutions/seed.txt": "another seed"})
    refused = grader("export", "junit", "--out", "all.xml", cwd=tmp_path, expect=2).stderr
    assert "are outdated. Run `grader grade --out results --course" in refused


def grade_toy(folder, files, expect):
    arguments = ("class", "--out", "results", "--course", TOY_COURSE, "--policy", "policy")
    write_files(folder, files)
    return grader("grade", *arguments, "--exercise", "toy", cwd=folder, expect=expect)


def test_members_of_a_group_that_canvas_does_not_name_get_no_zero(tmp_path):
    files = {
        "class/heron_4021_90001_toy.py": toy_answers()["toy.py"],
        "policy/roster.csv": GRADEBOOK,
    }
    assert "column `group`" in grade_toy(tmp_path, files, expect=1).stdout
    assert result_of(tmp_path / "results", "4022")["score"] is None
    roster = "canvas id,group\n4021,Heron\n4022,Heron\n4023,\n"
    grade_toy(tmp_path, {"policy/roster.csv": roster}, expect=0)
    scores = [result_of(tmp_path / "results", name)["score"] for name in ("4021", "4022", "4023")]
    assert scores == [5, 5, 0]


def test_neither_of_two_submissions_under_one_id_is_exported(tmp_path):
    right = toy_answers()["toy.py"]
    files = {
        "class/onestudent_4021_90001_toy.py": right,
        "class/4021/toy.py": right,
        "class/twostudent_4022_90002_toy.py": right,
        "policy/roster.csv": GRADEBOOK,
        "policy/ML grades - overrides.csv": "student,exercise,score,reason\n4022,toy,4,Agreed",
    }
    grade_toy(tmp_path, files, expect=0)
    export = ("export", "canvas", "--template", "policy/roster.csv", "--out", "import.csv")
    assert "several results" in grader(*export, cwd=tmp_path, expect=1).stdout
    with (tmp_path / "import.csv").open(encoding="utf-8-sig") as file:
        scores = {row["ID"]: row["Lab (55)"] for row in csv.DictReader(file)}
    assert scores == {"4022": "80", "4023": "0", "4024": "0"}


def test_the_moodle_worksheet_of_another_assignment_gives_no_times(tmp_path):
    files = {
        "class/Student One_901_assignsubmission_file/toy.py": toy_answers()["toy.py"],
        "policy/roster.csv": "name,email\nStudent One,s01@example.edu\n",
        "policy/submitted.csv": "Identifier,Full name,Email address,Last modified (submission)\n"
        "Participant 731,Student One,s01@example.edu,2026-03-25 21:05\n",
    }
    assert "another assignment" in grade_toy(tmp_path, files, expect=2).stderr


def test_export_keeps_the_instructors_files_and_gives_no_zero_to_work_in_the_lms(tmp_path):
    sheet = "Username,Lab [Total Pts: 5 Score] |7\ns01,Needs Grading\ns02,Needs Grading\ns03,\n"
    files = {"class/s01/toy.py": toy_answers()["toy.py"], "policy/roster.csv": sheet}
    grade_toy(tmp_path, files, expect=0)
    export = ("export", "blackboard", "--template", "policy/roster.csv", "--out", "import.csv")
    said = grader(*export, cwd=tmp_path, expect=1).stdout
    assert "s02 left out: the LMS has work" in said and "2 students" in said
    shutil.make_archive(tmp_path / "submissions", "zip", tmp_path / "class")
    for kept in ("submissions.zip", "policy/roster.csv", "results/grades.csv"):
        before = (tmp_path / kept).read_bytes()
        grader("export", "junit", "--out", kept, cwd=tmp_path, expect=2)
        assert (tmp_path / kept).read_bytes() == before
