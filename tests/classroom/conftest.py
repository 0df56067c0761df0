import shutil

import pytest
from classroom_support import WRONG
from support import TOY_COURSE, toy_answers, write_files


@pytest.fixture
def school(tmp_path):
    shutil.copytree(TOY_COURSE, tmp_path / "course")
    write_files(tmp_path / "class/s1", toy_answers())
    write_files(tmp_path / "class/s2", toy_answers(WRONG))
    return tmp_path
