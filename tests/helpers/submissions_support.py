"""What the tests of taking work in share: a small course, and ways to pack files."""

import io
import json
import tarfile
import zipfile

from support import write_files

from grader.classroom.submissions import Wanted, find_submissions
from grader.platforms import DOWNLOAD_READERS

TASKS = {
    "distances": ("l1", "l2", "pairwise_l1"),
    "knn": ("nearest_neighbors", "KNNClassifier"),
    "linear_regression": ("add_bias", "predict", "mse_gradient", "fit"),
    "perceptron": ("predict", "zero_one_loss", "fit"),
}
WANTED = Wanted(TASKS)


def answer(exercise, value=1):
    return "".join(f"def {name}():\n    return {value!r}\n\n" for name in WANTED[exercise])


KNN, OTHER_KNN, DISTANCES = answer("knn"), answer("knn", 2), answer("distances")
STUB = '''import numpy as np

def nearest_neighbors(X):
    """Nearest first."""
    raise NotImplementedError("nearest_neighbors")

class KNNClassifier:
    def __init__(self, k=1):
        self.k = k

    def fit(self, X, y):
        raise NotImplementedError
'''


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, compression="gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(as_bytes(content))
            archive.addfile(info, io.BytesIO(as_bytes(content)))
    return buffer.getvalue()


def notebook(*sources):
    """Cell 1 is Markdown, so the first source is cell 2."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "def l1(): in prose"}] + [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": text.splitlines(True)}
        for text in sources
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def read(submission):
    work = submission.inspect(WANTED).work
    for exercise in WANTED:
        places = [exercise in place for place in (work.modules, work.missing, work.unclear)]
        assert sum(places) == 1, (exercise, work)
    return work


def work_of(folder, files):
    """What is made of one student's folder, in a class of two."""
    write_files(folder, {"s02/knn.py": KNN} | {f"s01/{name}": files[name] for name in files})
    first, second = find_submissions(folder, WANTED, readers=DOWNLOAD_READERS).submissions
    assert read(second).modules["knn"].text == KNN
    return read(first)
