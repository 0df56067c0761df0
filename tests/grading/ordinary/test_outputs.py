"""Files that the solution writes: which of them students get, and what a run starts from."""

import subprocess
import sys

import pytest
from suite_support import graded, imported
from support import write_files
from warm_grader import grader

pytestmark = pytest.mark.slow
JOB = """
import glob, json, os, time

def total():
    found = sum(map(int, open("files/numbers.txt")))
    for path in ("files/total.txt", "logs/last.txt"):
        with open(path, "w") as file:
            file.write(str(found))

def listed():
    open("out/stamp.txt", "w").write(time.strftime("Made on %Y-%m-%d"))
    return len(os.listdir("out"))

def once():
    if not os.path.exists("cache.txt"):
        open("cache.txt", "w").write("costly")

def mark():
    open("done.flag", "a").close()

def shout(path):
    text = open(path).read()
    open(path, "w").write(text.upper())

def remember(name):
    names = json.load(open("store.json")) if os.path.exists("store.json") else []
    json.dump([*names, name], open("store.json", "w"))
    return len(names) + 1
"""
TESTS = """
import glob, json, os, job

def test_total():
    job.total()
    assert open("files/total.txt").read() == "3"

def test_listed():
    job.listed()
    assert os.listdir("out") == ["stamp.txt"]

def test_once():
    job.once()
    assert open("cache.txt").read() == "costly"

def test_mark():
    job.mark()
    assert os.path.exists("done.flag")

def test_shout():
    for path in glob.glob("notes/*.txt"):
        job.shout(path)
        assert open(path).read().isupper()

def test_remember():
    assert job.remember("ada") == 1
"""
FILES = {
    "job.py": JOB,
    "test_job.py": TESTS,
    "files/numbers.txt": "1\n2",
    "files/total.txt": "3",
    "logs/.gitkeep": "",
    "out/stamp.txt": "Made on 2019-03-04",
    "cache.txt": "costly",
    "done.flag": "",
    "notes/a.txt": "quiet",
    "store.json": "[]",
    "class/ada/.gitignore": "",
}


def test_students_get_the_inputs_and_folders_but_no_old_output(tmp_path):
    said = imported(tmp_path, FILES)
    assert "given: files/numbers.txt, notes, store.json, logs/.gitkeep, out/.gitkeep." in said
    assert "them: cache.txt, done.flag, files/total.txt, out/stamp.txt." in said
    right = JOB.replace(' if os.path.exists("store.json") else []', "")
    idle = "total = listed = once = mark = shout = remember = print"
    checks = graded(tmp_path, {"right": {"job.py": right}, "idle": {"job.py": idle}})
    assert [{check["score"] for check in each.values()} for each in checks.values()] == [{1}, {0}]

    grader("release", "--out", "handout", cwd=tmp_path / "course")
    folder = tmp_path / "course/handout/exercises/hw"
    write_files(folder, {"job.py": right})
    subprocess.run([sys.executable, "-m", "pytest", "-k", "remember"], cwd=folder, check=True)
    assert "ada" in (folder / "store.json").read_text()
    said = grader("check", "hw", cwd=folder).stdout
    assert "6 of 6" in said and "differs" not in said


def test_the_starter_has_the_clean_store_and_a_file_that_students_make_is_an_answer(tmp_path):
    job = "def names(): return open('names.txt').read()\n"
    job += "if __name__ == '__main__': open('result.txt', 'w').write(names())"
    tests = "import job\ndef test_names(): assert 'ann' in job.names()\n"
    tests += "def test_result(): assert 'ann' in open('result.txt').read()"
    files = {"job.py": job, "test_job.py": tests, "names.txt": "ann used", "result.txt": "ann"}
    assert "--answer job.py --answer result.txt" in imported(tmp_path, files, expect=2)
    write_files(tmp_path / "starter", {"job.py": "def names(): pass", "names.txt": "ann"})
    assert "write: job.py, result.txt." in imported(tmp_path, files, "--starter", "../starter")
    given = tmp_path / "course/exercises/hw"
    assert (given / "names.txt").read_text() == "ann" and not (given / "result.txt").exists()


def test_a_store_that_an_earlier_run_added_to_is_refused(tmp_path):
    job = "def add(name): open('names.txt', 'a').write(f'\\n{name}')"
    test = "import job\ndef test_add(): job.add('bob'); assert 'bob' in open('names.txt').read()"
    files = {"job.py": job, "test_job.py": test, "names.txt": "ann\nbob"}
    assert "names.txt already has what the solution adds" in imported(tmp_path, files, expect=2)
