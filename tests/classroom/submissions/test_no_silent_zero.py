"""Work that runs in Python or Jupyter is read as it runs. Anything doubtful goes to a person."""

import json
from datetime import datetime

import pytest
from submissions_support import (
    DISTANCES,
    KNN,
    OTHER_KNN,
    STUB,
    WANTED,
    answer,
    notebook,
    read,
    work_of,
    zipped,
)
from support import write_files

from grader.classroom.submissions import Submission, find_submissions, wanted_by
from grader.classroom.submissions.attempts import Attempt, from_attempts
from grader.classroom.submissions.entries import PackedFile, disk_folder
from grader.course import load_course

CHECKPOINT = ".ipynb_checkpoints/knn-checkpoint.ipynb"


def run(source):
    exec(source.text, names := {})
    return names


def with_cell(text, position, **changes):
    document = json.loads(text)
    document["cells"][position + 1].update(changes)
    return json.dumps(document)


@pytest.mark.parametrize("name", ["knn.txt", "knn", "hw/KNN (1).txt"])
def test_a_file_without_its_ending_is_graded(tmp_path, name):
    assert work_of(tmp_path, {name: KNN, "knn.py": STUB}).modules["knn"].text == KNN


FOR_A_PERSON = {
    "pdf": ({"report.pdf": b"%PDF\xff"}, "no answer was found"),
    "readme": ({"README.md": "It is on my web page."}, "no answer was found"),
    "other code": ({"main.py": "print(1)"}, "no answer was found"),
    "stub and pdf": ({"knn.py": STUB, "scan.pdf": "%PDF"}, "no answer was found"),
    "only git": ({".git/HEAD": "ref"}, "only hidden files"),
    "checkpoint": ({CHECKPOINT: notebook(KNN)}, CHECKPOINT),
    "work only in the checkpoint": (
        {"knn.ipynb": notebook(STUB), CHECKPOINT: notebook(KNN), "distances.py": DISTANCES},
        CHECKPOINT,
    ),
    "misnamed, other encoding": ({"knn_final.py": b"\n\n# caf\xe9\n" + KNN.encode()}, "UTF-8"),
    "utf-16 beside work": ({"distances.py": DISTANCES, "b.py": KNN.encode("utf-16")}, "UTF-16"),
    "named pdf beside work": ({"distances.py": DISTANCES, "knn.pdf": b"%PDF"}, "knn.pdf"),
    "aliases": (
        {"distances.py": DISTANCES, "b.py": "nearest_neighbors = f\nKNNClassifier = g"},
        "b.py",
    ),
    "named as a test": ({"distances.py": DISTANCES, "test_it.py": KNN}, "test_it.py"),
    "past many files": (
        {"distances.py": DISTANCES, "the_last_one.py": KNN} | {f"{n}.py": "" for n in range(50)},
        "the_last_one.py",
    ),
    "many lines": ({"knn.py": KNN + "x=1\n" * 470_000}, "limit of 20,000"),
    "many statements": ({"knn.ipynb": notebook(KNN, "x=1;" * 30_000)}, "limit of 20,000"),
    "many values": ({"knn.py": KNN + "x=" + "1," * 500_000}, "limit of 200,000"),
    "copies with other helpers": (
        {f"{n}/knn.py": "import h\n" + KNN for n in "ab"} | {"a/h.py": "x=1", "b/h.py": "x=2"},
        "they differ",
    ),
    "two helpers": ({"knn.py": "import h\n" + KNN, "a/h.py": "x=1", "b/h.py": "x=2"}, "a/h, b/h"),
}


@pytest.mark.parametrize("case", FOR_A_PERSON)
def test_goes_to_a_person(tmp_path, case):
    files, cause = FOR_A_PERSON[case]
    assert cause in work_of(tmp_path, files).unclear["knn"]


@pytest.mark.parametrize(
    "files",
    [
        {".keep": ""},
        {"knn.py": STUB, "README.md": "The handout's."},
        {"knn.ipynb": notebook(STUB), CHECKPOINT: notebook(STUB)},
        {"distances.py": DISTANCES, "report.pdf": "%PDF", "test_knn.py": "import knn"},
    ],
)
def test_an_exercise_that_was_plainly_not_done_needs_nobody(tmp_path, files):
    assert not work_of(tmp_path, files).unclear


ANSWER = (
    "CFG = {}\ndef nearest_neighbors():\n    return CFG, np\ndef set_up(t):\n    CFG['t'] = t\n"
)


@pytest.mark.parametrize(
    ("line", "differs"),
    [
        ("CFG.update(t={})", True),
        ("dict.update(CFG, t={})", True),
        ("_ = CFG.setdefault('t', {})", True),
        ("set_up({})", True),
        ("for t in [{}]:\n    set_up(t)", True),
        ("np.random.seed({})", True),
        ("print(CFG, nearest_neighbors(), {})", False),
        ("X = np.zeros({})\nnearest_neighbors()", False),
    ],
)
def test_copies_differ_if_a_top_level_call_can_change_the_answer(tmp_path, line, differs):
    files = {f"{n}/knn.py": f"import numpy as np\n{ANSWER}{line.format(n)}" for n in (1, 2)}
    assert ("knn" in work_of(tmp_path, files).unclear) == differs


METHOD_TWICE = "class KNNClassifier:\n    def fit(self):\n        return 1\n" + (
    "    def fit(self):\n        raise NotImplementedError\n"
)


@pytest.mark.parametrize(
    "files",
    [
        {"knn.py": KNN + STUB},
        {"knn.ipynb": notebook(KNN, STUB)},
        {"knn.ipynb": notebook(STUB, KNN, STUB)},
    ],
)
def test_work_above_the_leftover_stub_counts(tmp_path, files):
    work = work_of(tmp_path, files)
    names = run(work.modules["knn"])
    assert names["nearest_neighbors"]() == names["KNNClassifier"]() == 1
    assert "Delete it" in work.notes[0]


def test_leftovers_in_a_class_and_beside_a_syntax_error_but_not_a_silenced_helper(tmp_path):
    silenced = "def log():\n    return 1\ndef log():\n    pass\n"
    names = run(work_of(tmp_path / "a", {"knn.py": METHOD_TWICE + silenced}).modules["knn"])
    assert (names["KNNClassifier"]().fit(), names["log"]()) == (1, None)
    work = work_of(tmp_path / "b", {"knn.ipynb": notebook(KNN, "print(", STUB)})
    assert "cell 4, line 3" in work.notes[0]


def test_an_answer_in_a_text_cell_is_pointed_at(tmp_path):
    text = with_cell(notebook(STUB, KNN), 1, cell_type="markdown")
    work = work_of(tmp_path, {"knn.ipynb": text})
    assert "cell 3 defines `KNNClassifier`" in work.concerns["knn"] == work.notes[0]


@pytest.mark.parametrize(
    "files",
    [
        {"knn.py": "from sys import path\npath.append('lib')\nfrom consts import K\n"},
        {
            "knn.py": "import paths\nimport os, consts\n",
            "paths.py": "import site; site.addsitedir('lib')",
        },
        {
            "knn.ipynb": notebook(
                "%%writefile consts.py\nK = 1",
                "%%writefile -a consts.py\nK += 2",
                "import consts",
                KNN,
            )
        },
    ],
)
def test_a_helper_is_found_however_it_gets_on_the_path(tmp_path, files):
    work = work_of(tmp_path, {"lib/consts.py": "K = 3", "old/consts.py": "K = 0", **files})
    assert run(work.modules["consts"])["K"] == 3 and "K +=" not in work.modules["knn"].text.replace(
        "# K", ""
    )


def test_example_cells_are_left_out_but_for_what_the_answer_needs(tmp_path):
    example = (
        "import math, grader\nfrom functools import reduce\nX = 1 / 0\nprint(X)\n"
        "def helper(X):\n    return reduce(max, X)\ndef KNNClassifier():\n    return 2"
    )
    text = notebook(example, "def nearest_neighbors(X):\n    return helper(X)")
    text = with_cell(text, 0, metadata={"tags": ["no-grade"]})
    names = run(work_of(tmp_path, {"knn.ipynb": text}).modules["knn"])
    assert (names["nearest_neighbors"]([1, 3]), names["KNNClassifier"]()) == (3, 2)
    assert "math" not in names


def test_staff_choose_any_file(tmp_path):
    write_files(tmp_path, {"a/knn.py": KNN, "b/knn.py": OTHER_KNN, CHECKPOINT: notebook(KNN)})
    submission = Submission("s01", disk_folder("s01", str(tmp_path)))
    for path in ("b/knn.py", CHECKPOINT):
        reading = submission.inspect(WANTED, {"knn": path})
        assert reading.work.modules["knn"].name == path and path in dict(reading.files())
    assert "no longer" in submission.inspect(WANTED, {"knn": "c.py"}).work.unclear["knn"]


@pytest.mark.parametrize(
    ("archive", "folders", "ids"),
    [
        ("s01.zip", ("Part 1", "part2", "Q3_extra"), ["s01"]),
        ("s01.zip", ("metrics", "neighbours", "lines"), ["s01"]),
        ("class.zip", ("s01/part1", "s01/part2"), ["s01"]),
        ("class.zip", ("ann", "bo", "cy"), ["ann", "bo", "cy"]),
    ],
)
def test_a_folder_for_each_part_is_one_student(tmp_path, archive, folders, ids):
    files = {
        f"{folder}/{name}.py": answer(name) for folder, name in zip(folders, WANTED, strict=False)
    }
    write_files(tmp_path, {archive: zipped(files)})
    assert [each.id for each in find_submissions(tmp_path / archive, WANTED).submissions] == ids


def uploaded(*attempts):
    def entry(name, content):
        data = content.encode() if isinstance(content, str) else content
        return PackedFile(name, len(data), lambda: data)

    found = [
        Attempt([entry(*file) for file in files.items()], datetime(2027, 3, day))
        for day, files in enumerate(attempts, 1)
    ]
    submission = from_attempts("s01", found, WANTED)
    return read(submission), submission.submitted_at.day


@pytest.mark.parametrize(
    "later",
    [
        {"report.pdf": "%PDF"},
        {"hw.zip": zipped({"figure.png": "", "plots.py": "print(1)"})},
        {"knn.ipynb": notebook()},
        {"knn.py": STUB},
    ],
)
@pytest.mark.parametrize("code", [{"knn.py": KNN}, {"hw.zip": zipped({"knn.py": KNN})}])
def test_a_later_write_up_neither_erases_the_code_nor_makes_it_late(code, later):
    work, day = uploaded(code, later)
    assert (work.modules["knn"].text, day) == (KNN, 1)


def test_each_exercise_comes_from_the_latest_attempt_with_work_on_it():
    first = {"hw.zip": zipped({"knn.py": OTHER_KNN, "distances.py": DISTANCES})}
    work, day = uploaded(first, {"knn.py": KNN})
    assert (work.modules["knn"].text, work.modules["distances"].text, day) == (KNN, DISTANCES, 2)
    work, day = uploaded({"knn.py": "import h\n" + KNN, "h.py": "old"}, {"h.py": "new"})
    assert (work.modules["h"].text, day) == ("new", 2)
    assert "damaged" in uploaded({"knn.py": KNN}, {"hw.zip": b"PK\3\4"})[0].unclear["knn"]


SOURCE = with_cell(
    notebook(
        "table = [1, 2]", "### BEGIN SOLUTION\ntotal = 3\n### END SOLUTION", "assert total == 3"
    ),
    1,
    metadata={"nbgrader": {"solution": True, "grade": False, "grade_id": "total"}},
)
SOURCE = with_cell(
    SOURCE,
    2,
    metadata={"nbgrader": {"solution": False, "grade": True, "grade_id": "t", "points": 1}},
)
OWN_COURSE = {
    "course.toml": "title = ''",
    "solutions/seed.txt": "seed",
    "exercises/fit/exercise.toml": "title = ''\nfiles = ['utils.py', 'data/']",
    "exercises/fit/fit.py": "def fit():\n    pass\n",
    "exercises/fit/utils.py": "def fit():\n    return 0\n",
    "exercises/fit/data/all.zip": "not an archive",
    "exercises/essay/exercise.toml": "title = ''\n[[manual]]\nname='a'\npoints=1\nanswer='*.md#a'",
    "exercises/essay/tasks.txt": "",
    "exercises/sheet/exercise.toml": "title = ''\nalso_named = ['Problem Set 1']\n[imported]",
    "solutions/sheet/sheet.ipynb": SOURCE,
    "solutions/fit/fit.py": "def fit():\n    return 1\n",
}


def read_for_own_course(tmp_path, files):
    wanted = wanted_by(load_course(write_files(tmp_path / "course", OWN_COURSE)))
    return (
        Submission("", disk_folder("", str(write_files(tmp_path / "s01", files))))
        .inspect(wanted)
        .work
    )


def test_a_copy_of_a_provided_file_is_no_answer_helper_or_obstacle(tmp_path):
    mine = "import utils\ndef fit():\n    return 1\n" + OWN_COURSE["exercises/fit/fit.py"]
    files = {"fit.py": mine, "utils.py": b"def fit(): \xff", "data/all.zip": "not an archive"}
    work = read_for_own_course(tmp_path, files)
    assert (list(work.modules), work.unclear) == (["fit"], {})
    assert "pass" not in work.modules["fit"].text.replace("#     pass", "")


@pytest.mark.parametrize("name", ["sheet.ipynb", "Problem Set 1 (2).ipynb", "Untitled2.ipynb"])
def test_a_notebook_exercise_is_known_by_its_name_or_its_cells(tmp_path, name):
    course = load_course(write_files(tmp_path / "course", OWN_COURSE))
    handout = wanted_by(course).handout_notebook("sheet").decode()
    done = with_cell(handout, 1, source="total = sum(table)")
    files = {name: done, "old/sheet.ipynb": handout, "sheet.py": "total = 2"}
    assert read_for_own_course(tmp_path, files).notebooks == {"sheet": done.encode()}
    # A copy that differs only in its text may hold other written answers.
    rival = {"copy/sheet.ipynb": with_cell(done, -1, source="Because.")}
    assert "they differ" in read_for_own_course(tmp_path, rival).unclear["sheet"]


def test_a_written_exercise_needs_no_code(tmp_path):
    work = read_for_own_course(tmp_path, {"why.md": "Because."})
    assert "essay" in work.missing and "fit" in work.unclear


def test_files_named_for_their_exercises_need_no_note(tmp_path):
    write_files(tmp_path, {"s01.zip": zipped({"knn/knn.py": KNN, "distances.py": DISTANCES})})
    found = find_submissions(tmp_path, WANTED)
    assert ([each.id for each in found.submissions], found.notes) == (["s01"], [])
