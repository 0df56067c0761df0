"""A write-up that is sent after the code replaces no code, and makes none late."""

import json
from datetime import datetime

import pytest
from submissions_support import KNN, WANTED, zipped
from support import write_files

from grader.classroom.submissions import find_submissions
from grader.platforms import DOWNLOAD_READERS

PROSE = {"cells": [{"cell_type": "markdown", "source": "My report"}], "nbformat": 4}
WRITE_UPS = {
    "report.pdf": b"%PDF",
    "figures.zip": zipped({"loss.png": "x"}),
    "report.ipynb": json.dumps(PROSE),
}
GRADESCOPE = "".join(
    f"submission_{n}:\n  :submitters:\n  - :sid: '7'\n  :created_at: 2026-03-0{day} 14:05:00\n"
    for n, day in ((1, 3), (2, 9))
)
PLACES = {
    "blackboard": ("Lab_7_attempt_2026-03-03-14-05-00_", "Lab_7_attempt_2026-03-09-10-00-00_", {}),
    "brightspace": ("7-9 - S - Mar 3, 2026 205 PM - ", "7-9 - S - Mar 9, 2026 205 PM - ", {}),
    "brightspace folders": ("7-9 - S - Mar 3, 2026 205 PM/", "7-9 - S - Mar 9, 2026 205 PM/", {}),
    "gradescope": ("submission_1/", "submission_2/", {"submission_metadata.yml": GRADESCOPE}),
}


@pytest.mark.parametrize("write_up", WRITE_UPS)
@pytest.mark.parametrize("platform", PLACES)
def test_the_code_and_its_time_stand(platform, write_up, tmp_path):
    first, second, more = PLACES[platform]
    files = {f"{first}hw.zip": zipped({"knn.py": KNN}), second + write_up: WRITE_UPS[write_up]}
    write_files(tmp_path, files | more)
    (student,) = find_submissions(tmp_path, WANTED, readers=DOWNLOAD_READERS).submissions
    assert student.inspect(WANTED).work.modules["knn"].text.strip() == KNN.strip()
    assert (student.id, student.submitted_at) == ("7", datetime(2026, 3, 3, 14, 5))
