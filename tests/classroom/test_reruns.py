"""Running `grader grade` again into one folder."""

import shutil
import subprocess
import sys
import time

from classroom_support import WRONG, append, checks_of, grade
from support import grader, result_of, toy_answers, without_times, write_files


def test_only_what_changed_is_graded_again(school):
    assert "Graded 2 submissions" in grade(school).stdout
    assert "Graded 0 submissions" in grade(school).stdout

    report = school / "out/students/s2/report.html"
    assert "271828" not in report.read_text(encoding="utf-8").replace("2.7183e+05", "271828")
    assert "Graded 0 submissions" in grade(school, "--publish-hidden").stdout
    assert "-543656" in checks_of(school, "s2")["hidden::test_double"]["message"]

    write_files(school / "class/s1", toy_answers(WRONG))
    write_files(school / "class/s2", toy_answers())
    said = grade(school, "--student", "s2").stdout
    assert "s2: 4 -> 6" in said and "s1:" not in said
    assert result_of(school / "out", "s1")["hidden_published"]
    assert "s1: 6 -> 4" in grade(school).stdout

    append(
        school / "course/exercises/later/test_public.py",
        "def test_more(student):\n    student.echo(2)\n",
    )
    assert "Graded 0 submissions" in grade(school, "--exercise", "toy").stdout
    assert "s2: 6 -> 7" in grade(school, "--exercise", "later").stdout

    shutil.rmtree(school / "class/s1")
    report.unlink()
    assert "earlier results are kept: s1" in grade(school).stdout
    assert report.exists() and "s1,5,7" in (school / "out/grades.csv").read_text(encoding="utf-8")


def test_leaving_a_group_takes_its_grade_away(school):
    for group, score in (("", 0), ("g", 6), ("", 0)):
        write_files(school, {"course/roster.csv": f"id,group\ns1,g\ns2,\ns3,{group}\n"})
        grade(school)
        assert result_of(school / "out", "s3")["score"] == score


def test_killed_starved_and_doubled_runs_lose_nothing(school):
    for number in range(3, 21):
        write_files(school / f"class/s{number}", toy_answers())
    command = [
        sys.executable,
        "-m",
        "grader",
        "grade",
        "class",
        "--out",
        "out",
        "--course",
        "course",
    ]
    with subprocess.Popen([*command, "-j1"], cwd=school) as killed:
        while killed.poll() is None and len(list(school.glob("out/staff/records/*.json"))) < 3:
            time.sleep(0.005)
        killed.kill()
    kept = {path: path.read_bytes() for path in school.glob("out/students/*/result.json")}
    # No file may grow past 12 kB: what a full disk looks like to a program.
    full = grader(
        *command[3:], "--force", "-j1", cwd=school, prefix=["prlimit", "--fsize=12000"], expect=2
    )
    assert "disk space" in full.stderr and "report.html" in full.stderr
    export = ("export", "canvas", "--results", "out", "--out", "canvas.csv")
    assert "has not finished" in grader(*export, cwd=school, expect=2).stderr
    without_download = ("grade", "--out", "out", "--course", "course")
    assert "has not finished" in grader(*without_download, cwd=school, expect=2).stderr
    assert kept and all(path.read_bytes() == content for path, content in kept.items())
    runs = [
        subprocess.Popen(command, cwd=school, stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    graded = sorted(int(run.communicate()[0].split()[1]) for run in runs)
    assert graded[0] == 0 and graded[1] <= 17
    assert (
        sorted(result_of(school / "out", f"s{n}")["score"] for n in range(1, 21)) == [4] + [6] * 19
    )
    assert not list(school.glob("out/**/*.partial"))
    assert "20 students" in grader(*export, cwd=school).stdout


def test_staff_hear_of_a_misnamed_answer_until_they_decide(school):
    (school / "class/s1/toy.py").rename(school / "class/s1/mine.py")
    assert "s1: toy: No toy.py has work in it" in grade(school, expect=1).stdout
    assert result_of(school / "out", "s1")["score"] is None
    assert "name it toy.py" in checks_of(school, "s1")["hidden::test_double"]["message"]
    write_files(school, {"course/overrides.csv": "student,exercise,score,reason\ns1,toy,5,Renamed"})
    assert "Needs a person" not in grade(school).stdout


def test_a_forgotten_option_changes_no_grade(school):
    for student in ("s1", "s2"):
        shutil.copy(school / "course/exercises/later/later.py", school / "class" / student)
    write_files(school / "class/s3", toy_answers())  # One student works ahead.
    write_files(
        school, {"sheets/overrides.csv": "student,exercise,score,reason\ns2,toy,4.5,Appeal"}
    )
    grade(school, "--exercise", "toy", "--policy", "sheets")
    grades = (school / "out/grades.csv").read_bytes()
    assert b"s2,4.5,5" in grades
    grade(school)
    assert "--course" in grader("grade", "class", "--out", "out", cwd=school, expect=2).stderr
    assert (school / "out/grades.csv").read_bytes() == grades


def test_an_exercise_graded_by_mistake_leaves_the_total_again(school):
    for student in ("s1", "s2"):
        (school / "class" / student / "later.py").unlink()
    append(school / "course/course.toml", '[[assignments]]\nname = "first"\nexercises = ["toy"]\n')
    (settings := school / "course/course.toml").write_text(
        settings.read_text("utf-8").replace('"toy", "later"', '"later"'), "utf-8"
    )
    assert "Totals include later, where nobody" in grade(school).stdout
    grade(school, "--assignment", "first", "--student", "s2")
    assert result_of(school / "out", "s1")["max_score"] == 6
    assert "no longer include later" in grade(school, "--assignment", "first").stdout
    assert result_of(school / "out", "s1")["max_score"] == 5


def test_one_student_on_several_cores_gets_the_same_result(school):
    write_files(school, {"course/course.toml": 'title = "No assignments"'})
    shutil.rmtree(school / "class/s1")
    grade(school)
    alone = without_times(result_of(school / "out", "s2"))
    grader("grade", "class", "--out", "out", "--course", "course", "--force", "-j2", cwd=school)
    assert without_times(result_of(school / "out", "s2")) == alone and alone["score"] == 4
