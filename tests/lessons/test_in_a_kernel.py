"""Every released notebook, filled in with the reference, runs in a real kernel and is graded."""

import os

import nbformat
import pytest
from lesson_support import EXERCISES, assert_prints_what_it_says, solve
from nbclient import NotebookClient
from support import grader, result_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """Each exercise's notebook in a handout, with the reference's answers in it."""
    handout = tmp_path_factory.mktemp("lessons") / "handout"
    grader("release", "--out", handout, "--notebooks", "--stand-in-data")
    paths = {name: handout / "exercises" / name / f"{name}.ipynb" for name in EXERCISES}
    for name, path in paths.items():
        nbformat.write(solve(nbformat.read(path, 4), name), path)
    return paths


@pytest.mark.parametrize("name", EXERCISES)
def test_a_notebook_runs_from_top_to_bottom(solved, name):
    notebook = nbformat.read(solved[name], 4)
    notebook.cells[-1].source += ".passed"
    environment = {**os.environ, "GRADER_STAND_IN_DATA": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment.pop("MPLBACKEND", None)
    NotebookClient(notebook, timeout=280).execute(cwd=solved[name].parent, env=environment)

    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        streams = {"stdout": "", "stderr": ""}
        for output in cell.outputs:
            assert output.output_type != "error", (cell.source, output.evalue)
            if output.output_type == "stream":
                streams[output.name] += output.text
        assert not streams["stderr"], cell.source
        assert_prints_what_it_says(cell.source, streams["stdout"])
        if cell.source.endswith(("plt.show()", "\nfigure")):
            assert any("image/png" in output.get("data", {}) for output in cell.outputs)
    assert cells[-1].outputs[-1].data["text/plain"] == "True"


def test_examples_and_experiments_cost_nothing_at_grading(solved, tmp_path):
    work = tmp_path / "class/ada"
    work.mkdir(parents=True)
    for path in solved.values():
        (work / path.name).write_bytes(path.read_bytes())
    grader("grade", work.parent, "--out", tmp_path / "results", "--stand-in-data")
    result = result_of(tmp_path / "results", "ada")
    assert result["score"] == result["max_score"] == 10 * len(EXERCISES)
    assert not result["notes"]
    assert not any(exercise["notes"] for exercise in result["exercises"])
