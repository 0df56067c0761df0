"""`feedback` and `closes` for work that comes as a download."""

from server_support import COURSE, FITTED, RIGHT, SECRET, settings
from support import result_of, write_files
from warm_grader import grader


def grade(root, more, *options, expect=0):
    write_files(root / "course", COURSE | {"course.toml": settings(more)})
    write_files(root / "class", {"ann/hw.py": FITTED, "bob/hw.py": RIGHT})
    command = ("grade", root / "class", "--out", root / "out", *options)
    said = grader(*command, cwd=root / "course", expect=expect).stdout
    return said, *(result_of(root / "out", who) for who in ("ann", "bob"))


def test_hidden_results_wait_for_publishing(tmp_path):
    override = "student,exercise,score,reason\nann,hw,2.5,Nearly right\n"
    write_files(tmp_path / "course", {"overrides.csv": override})
    said, ann, bob = grade(tmp_path, 'feedback = "public"')
    assert (
        "--publish" in said
        and [(one["score"], one["max_score"]) for one in (ann, bob)] == [(2, 2)] * 2
    )
    for path in (tmp_path / "out/students/ann").iterdir():
        assert not any(word in path.read_text() for word in (SECRET, "test_large", "Nearly right"))
    _, ann, bob = grade(tmp_path, 'feedback = "scores"')
    assert (ann["score"], bob["score"], ann["provisional"]) == (2, 3, True)
    for options in (["--publish"], []):
        _, ann, _ = grade(tmp_path, 'feedback = "scores"', *options)
        assert (ann["score"], ann["provisional"]) == (2.5, False)


def test_work_after_closing_waits_for_a_person(tmp_path):
    times = "student,submitted_at\nann,2027-03-04 10:00\nbob,2027-03-02 10:00\n"
    write_files(tmp_path / "class", {"submitted.csv": times})
    window = "due = 2027-03-01\ncloses = 2027-03-03"
    _, ann, bob = grade(tmp_path, window, expect=1)
    assert (ann["score"], bob["score"]) == (None, 3)
    write_files(tmp_path / "course", {"extensions.csv": "student,days\nann,1\n"})
    assert grade(tmp_path, window)[1]["score"] == 2


def test_whom_a_run_for_one_student_left_out_is_not_absent(tmp_path):
    write_files(tmp_path / "course", COURSE | {"course.toml": settings()})
    write_files(tmp_path / "class", {"ann/hw.py": FITTED, "bob/hw.py": RIGHT})
    for options in (["../class", "--student", "ann"], []):
        grader("grade", *options, "--out", "../out", cwd=tmp_path / "course")
    assert sorted(path.name for path in tmp_path.glob("out/students/*")) == ["ann", "cy", "di"]
    refused = grader("gradebook", "../out", cwd=tmp_path / "course", expect=2)
    assert "bob handed in" in refused.stderr
