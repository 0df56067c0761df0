"""Finding an item's answer in the files that students really hand in."""

import pytest
from marking_support import COURSE, PIXEL, RIGHT, STARTER, STUB, answers, cell, notebook
from support import write_files

from grader.classroom.marking import find_answer
from grader.classroom.marking.finding import prompt_of
from grader.classroom.marking.previews import preview_of
from grader.course import ManualItem, load_course
from grader.course.work import SourceFile

GIVEN = [cell("Explain.", id="c1"), cell("YOUR ANSWER HERE", id="c2"), cell("Next question.")]
GIVEN[1]["metadata"] = {"nbgrader": {"grade_id": "why"}}


@pytest.fixture
def find(tmp_path):
    more = {
        "exercises/stats/lab.ipynb": notebook(*GIVEN),
        "exercises/pca/exercise.toml": 'title="P"',
    }
    exercise = load_course(write_files(tmp_path / "course", COURSE | more)).exercises["stats"]

    def find(answer, files, code=None):
        write_files(tmp_path / "work", files)
        paths = {name: tmp_path / "work" / name for name in files}
        source = SourceFile("stats.py", code) if code else None
        return find_answer(exercise, ManualItem("item", 1, answer=answer), paths, source)

    return find


def text_of(answer):
    return "\n".join(part.text for part in answer.parts)


@pytest.mark.parametrize(
    "files",
    [
        {"hw.zip/Answers (1).md": answers("Outliers.")},
        {"onestudent_4021_90001_answers-2.md": answers("Outliers.").replace("\n", "\r\n")},
        {"answers.md": answers("Outliers.").encode("utf-16")},
        {"answers.md.txt": "\ufeff" + answers("Outliers.")},
        {"exercises/stats/answers.md": answers("Outliers."), "exercises/pca/answers.md": "PCA"},
        {"answers.md": answers("Outliers."), "handout/answers.md": STARTER},
        {"answers.md": answers("Outliers."), "other attempts/1/answers.md": answers("Old.")},
        {"answers.md": answers("Outliers.") + "Another question's answer."},
    ],
)
def test_the_same_answer_is_found_however_it_was_saved(find, files):
    found = find("answers.md#Why", files)
    assert found.digest == find("answers.md#Why", {"answers.md": answers("Outliers.")}).digest
    assert (found.state, found.note, text_of(found).split()) == (
        "written",
        "",
        ["##", "Why", "Outliers."],
    )


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"answers.md": STARTER}, "blank"),
        ({"answers.md": answers("") + "Only the other."}, "blank"),
        ({"answers.md": ""}, "blank"),
        ({"stats.py": RIGHT, "README.md": "The lesson"}, "missing"),
        ({"exercises/pca/answers.md": answers("PCA")}, "missing"),
        # None of these may be marked with the blank answers.
        ({"answers.md": STARTER.replace("## Why", "## Why: outliers")}, "written"),
        ({"answers.md": "No headings, but an answer."}, "written"),
        ({"answers.docx": b"PK"}, "written"),
        ({"writeup.pdf": b"%PDF"}, "written"),
        ({"answers.md": STARTER, "answers.pdf": b"%PDF"}, "written"),
        ({"answers.md": STARTER, "writeup.pdf": b"%PDF"}, "written"),
    ],
)
def test_only_an_answer_that_cannot_exist_is_blank_or_missing(find, files, state):
    assert find("answers.md#Why", files).state == state


def test_a_section_ends_only_at_a_heading_that_was_handed_out(find):
    written = "First.\n```python\n## When\n```\n# My own heading\nSecond."
    assert text_of(find("answers.md#Why", {"answers.md": answers(written)})).endswith("Second.\n\n")


def test_answers_with_other_pictures_differ(find):
    text = answers("![](plot.png)")
    digests = {
        find("answers.md", {"answers.md": text, "plot.png": PIXEL + more}).digest
        for more in (b"", b"", b"x")
    }
    assert len(digests) == 2


@pytest.mark.parametrize(
    "cells",
    [
        [GIVEN[0], {**GIVEN[1], "source": "One."}, cell("Two."), GIVEN[2]],
        [GIVEN[0], cell("One.", id="c2"), cell("Two."), GIVEN[2]],
        [GIVEN[0], cell("One."), cell("Two."), GIVEN[2]],
    ],
)
def test_a_cell_is_found_with_the_cells_added_to_it(find, cells):
    assert text_of(find("lab.ipynb#why", {"lab.ipynb": notebook(*cells)})) == "One.\nTwo."


@pytest.mark.parametrize(
    ("cells", "is_shown"),
    [
        ([GIVEN[0], cell("Outliers."), *GIVEN[1:]], True),
        ([GIVEN[0], cell("Outliers.", "raw"), cell("", "code"), *GIVEN[1:]], True),
        ([cell("Explain.\n\nOutliers.", id="c1"), *GIVEN[1:]], True),
        ([cell("Explain. Outliers."), *GIVEN[1:]], True),
        ([cell("Outliers."), *GIVEN], False),  # It lies above the question.
        ([GIVEN[0], cell(""), *GIVEN[1:]], False),
    ],
)
def test_an_answer_above_its_cell_is_not_blank(find, cells, is_shown):
    found = find("lab.ipynb#why", {"lab.ipynb": notebook(*cells)})
    assert ("Outliers." in text_of(found), found.state == "written") == (is_shown, is_shown)


@pytest.mark.parametrize(
    ("one", "other", "are_identical"),
    [
        (
            "```python\nfor x in y:\n    f()\ng()\n```",
            "```python\nfor x in y:\n    f()\n    g()\n```",
            False,
        ),
        ("~~~\na\nb\n~~~", "~~~\na b\n~~~", False),
        ("if a:\n f()\ng()", "if a:\n f()\n g()", False),
        ("    a\n        b", "    a\n    b", False),
        ("- a\n  - b", "- a\n- b", False),
        ("It is `'a  b'`.", "It is `'a b'`.", False),
        ("So:\n```\n  a\n```\nIt is  so.", "So:\n\n```\n  a  \n\n```\n\nIt\nis so.", True),
    ],
)
def test_white_space_counts_in_code_only(find, one, other, are_identical):
    digests = {
        find("answers.md#Why", {"answers.md": answers(text)}).digest for text in (one, other)
    }
    assert (len(digests) == 1) == are_identical


def test_a_picture_that_the_handout_links_to_is_an_answer(find, tmp_path):
    files = {"plots.md": "![](plot.png)"}
    write_files(tmp_path / "course/exercises/stats", files)
    assert find("plots.md", files).state == "blank"
    assert find("plots.md", files | {"plot.png": PIXEL}).state == "written"


def test_the_question_is_the_text_above_the_cell(tmp_path):
    write_files(tmp_path, COURSE | {"exercises/stats/lab.ipynb": notebook(*GIVEN)})
    exercise = load_course(tmp_path).exercises["stats"]
    assert prompt_of(exercise, ManualItem("item", 1, answer="lab.ipynb#why")) == "Explain."


def test_notebooks_that_are_untouched_damaged_or_from_otter(find):
    assert find("lab.ipynb#why", {"lab.ipynb": notebook(*GIVEN)}).state == "blank"
    assert find("lab.ipynb#why", {"lab.ipynb": "{"}).parts[0].kind == "file"
    otter = notebook(
        cell("Before. <!-- BEGIN QUESTION --> Why?"),
        cell("So."),
        cell("<!-- END QUESTION --> After."),
    )
    found = text_of(find("hw.ipynb#answer:q1", {"hw.ipynb": otter}))
    assert "So." in found and "Before" not in found and "After" not in found


TAGGED = [cell("Why is that so, and when?"), cell("_Type here._"), cell("Another question.")]
TAGGED[1]["metadata"] = {"tags": ["answer:q1"]}
TASK = [cell("Header"), cell("Prove it.", id="item")]


def otters(answer):
    asked = "<!-- END QUESTION -->\n<!-- BEGIN QUESTION -->\nWhy is that so, and when?"
    exported = [cell("<!-- BEGIN QUESTION --> Only exported."), cell("x = 1", "code")]
    return [*exported, cell(f"{asked}\n\n_Points:_ 2"), cell(answer), cell("<!-- END QUESTION -->")]


@pytest.mark.parametrize(
    ("given", "name", "handed_in", "preview"),
    [
        (TAGGED, "#answer:q1", otters("Outliers."), "Outliers."),
        (TAGGED, "#answer:q1", otters("_Type here._"), None),
        (
            [cell("Why is it so, then?\nHERE", id="a")],
            "#a",
            [cell("Why is it so, then? So.", id="a")],
            "So.",
        ),
        ([cell("Keep one.\nYes\nNo", id="a")], "#a", [cell("No", id="a")], "No"),
        (TASK, "", [cell("My name"), TASK[1], cell("By induction.")], "By induction."),
        (TASK, "", [cell("My name"), TASK[1]], "(No text is added below the question.)"),
    ],
)
def test_a_preview_has_only_what_the_student_wrote(tmp_path, given, name, handed_in, preview):
    files = {"exercises/stats/lab.ipynb": notebook(*given), "lab.ipynb": notebook(*handed_in)}
    exercise = load_course(write_files(tmp_path, COURSE | files)).exercises["stats"]
    item = ManualItem("item", 1, answer=f"lab.ipynb{name}")
    found = find_answer(exercise, item, {"lab.ipynb": tmp_path / "lab.ipynb"}, None)
    assert (preview_of(exercise, item, found) if found.state == "written" else None) == preview
    assert name or prompt_of(exercise, item) == "Prove it."


def test_a_stub_that_is_generated_from_the_reference_is_blank(tmp_path):
    course = write_files(tmp_path, COURSE)
    (course / "exercises/stats/stats.py").unlink()
    exercise = load_course(course).exercises["stats"]
    source = SourceFile("stats.py", exercise.stub_source)
    assert find_answer(exercise, exercise.settings.manual[1], {}, source).state == "blank"


def test_a_tasks_code_comes_with_its_helpers_even_if_the_file_does_not_parse(find):
    code = "def add(xs):\n    return sum(xs)\n\ndef mean(xs):\n    return add(xs) / 2\n\nx = (\n"
    found = find("mean", {}, code)
    assert found.places() == [f"stats.py, line {line}" for line in (4, 5, 1, 2)]
    assert found.digest == find("mean", {}, "import math\n\n" + code).digest
    assert found.digest != find("mean", {}, code.replace("sum", "max")).digest
    assert find("mean", {}, "import math\n" + STUB).state == "blank"
