"""One student's files, as they are really handed in."""

import os
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from submissions_support import (
    DISTANCES,
    KNN,
    OTHER_KNN,
    STUB,
    WANTED,
    notebook,
    read,
    tarred,
    work_of,
    zipped,
)
from support import write_files

from grader.classroom.submissions import Submission, Wanted, read_folder
from grader.classroom.submissions.entries import PackedFile

LITTER = {
    "__MACOSX/._knn.py": b"\0\5\26\7",
    "._knn.py": b"\0\5\26\7",
    ".ipynb_checkpoints/knn.py": OTHER_KNN,
    "knn.py~": OTHER_KNN,
    "#knn.py#": OTHER_KNN,
    "knn.py.bak": OTHER_KNN,
    "build/lib/knn.py": OTHER_KNN,
    "myenv/pyvenv.cfg": "",
    "myenv/bin/knn.py": OTHER_KNN,
    "other/site-packages/knn.py": OTHER_KNN,
    "conftest.py": "",
    "test_knn.py": "",
}
CLEAN = {
    "deep folders": {"hw 2/final/src/knn.py": KNN},
    "litter": {"knn.py": KNN, **LITTER},
    "litter in a zip": {"work.zip": zipped({"knn.py": KNN, **LITTER})},
    "venv in the same folder": {"knn.py": KNN, "pyvenv.cfg": "", "bin/knn.py": OTHER_KNN},
    "conda in the same folder": {"knn.py": KNN, "conda-meta/history": "", "lib/knn.py": OTHER_KNN},
    "letter case": {"KNN.PY": KNN},
    "browser": {"knn (2).py": KNN},
    "canvas": {"knn-1.py": KNN},
    "canvas prefix": {"studentone_LATE_4021_88317_knn-1.py": KNN},
    "copy": {"knn - Copy.py": KNN},
    "added extension": {"knn.py.txt": KNN},
    "bom and crlf": {"knn.py": b"\xef\xbb\xbf" + KNN.replace("\n", "\r\n").encode()},
    "any script": {"作業/домашка.zip": zipped({"تمرين/knn.py": KNN})},
    "backslashes": {"a.zip": zipped({"hw\\knn.py": KNN, "hw\\.git\\knn.py": OTHER_KNN})},
    "archives in archives": {
        "a.zip": zipped({"b.tgz": tarred({"c.zip": zipped({"knn.py": KNN})})})
    },
    "tar": {"a.tar": tarred({"./data.bin": "x" * 700, "./knn.py": KNN, "./z.py": "1"}, "")},
    "tar.bz2": {"a.tar.bz2": tarred({"knn.py": KNN}, "bz2")},
    "tar.xz": {"a.tar.xz": tarred({"knn.py": KNN}, "xz")},
    "renamed tar.gz": {"a.tar (1).gz": tarred({"knn.py": KNN})},
    "tar called zip": {"a.zip": tarred({"knn.py": KNN})},
    "bzip2 zip": {"a.zip": zipped({"knn.py": KNN}, zipfile.ZIP_BZIP2)},
    "lzma zip": {"a.zip": zipped({"knn.py": KNN}, zipfile.ZIP_LZMA)},
    "identical copies": {"knn.py": KNN, "old/knn.py": KNN, "a.zip": zipped({"knn.py": KNN})},
    "stub beside the work": {"knn.py": STUB, "knn (1).py": KNN},
    "empty file beside the work": {"knn.py": "", "src/knn.py": KNN},
    "new notebook": {"knn.py": KNN, "knn.ipynb": ""},
    "untouched notebook": {"knn.py": KNN, "knn.ipynb": notebook(STUB)},
    "notebook with the same code": {"knn.py": KNN, "knn.ipynb": notebook("%ls", KNN, "print(1)")},
    "notebook that only imports": {"knn.py": KNN, "knn.ipynb": notebook("from knn import *")},
    "unrelated damage": {"knn.py": KNN, "data.zip": b"PK\3\4", "plots.ipynb": "{", "x.py": b"\xff"},
}


@pytest.mark.parametrize("case", CLEAN)
def test_reads_as_a_clean_copy(tmp_path, case):
    work = work_of(tmp_path, CLEAN[case])
    assert {name: source.text for name, source in work.modules.items()} == {"knn": KNN}


def test_declared_encoding(tmp_path):
    text = "# -*- coding: cp1251 -*-\n# соседи\n" + KNN
    assert work_of(tmp_path, {"knn.py": text.encode("cp1251")}).modules["knn"].text == text


def nested(depth):
    return zipped({"knn.py": KNN} if depth == 1 else {"a.zip": nested(depth - 1)})


def zip_link():
    info = zipfile.ZipInfo("knn.py")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({info: "../s02/knn.py"})


def tar_link(kind):
    info = tarfile.TarInfo("knn.py")
    info.type, info.linkname = kind, "../s02/knn.py"
    return tarred({info: ""})


def locked():
    data = bytearray(zipped({"knn.py": KNN}))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


def long_tar_header():
    info = tarfile.TarInfo("knn.py")
    info.pax_headers = {"comment": "1" * 100_000}
    return tarred({info: KNN})


def huge_tar_member():
    info = tarfile.TarInfo("zeros.bin")
    info.size = 5 << 30
    return info.tobuf()


UNCLEAR = {
    "two answers": ({"knn.py": KNN, "old/knn.py": OTHER_KNN}, "knn.py, old/knn.py"),
    "renamed rival": ({"knn.py": KNN, "knn (1).py": OTHER_KNN}, "knn.py, knn (1).py"),
    "rival notebook": ({"knn.py": KNN, "hw.ipynb": notebook(OTHER_KNN)}, "knn.py, hw.ipynb"),
    "latin-1": ({"knn.py": b"\n\n# caf\xe9\n"}, "not valid UTF-8 on line 3"),
    "latin-1 at the top": ({"knn.py": b"# caf\xe9\n"}, "save it as UTF-8"),
    "utf-16": ({"knn.py": KNN.encode("utf-16")}, "UTF-16"),
    "utf-16 without a mark": ({"knn.py": KNN.encode("utf-16-le")}, "UTF-16"),
    "unknown encoding": ({"knn.py": "# coding: klingon\n"}, "klingon"),
    "not a text encoding": ({"knn.py": "# coding: zlib\n"}, "zlib"),
    "cut zip": ({"a.zip": zipped({"knn.py": KNN})[:60]}, "a.zip is damaged"),
    "cut tar": ({"a.tar": tarred({"a.txt": "a", "knn.py": KNN}, "")[:1200]}, "stops early"),
    "cut tar.gz": ({"a.tgz": tarred({"knn.py": KNN})[:-6]}, "a.tgz is damaged"),
    "stub beside a cut zip": ({"knn.py": STUB, "a.zip": b"PK\3\4"}, "a.zip is damaged"),
    "empty zip file": ({"a.zip": b""}, "empty"),
    "rar": ({"a.rar": b"Rar!\x1a\7\0"}, "RAR"),
    "password": ({"a.zip": locked()}, "password"),
    "cut notebook": ({"hw.ipynb": notebook(KNN)[:90]}, "not a valid notebook"),
    "deep notebook": ({"hw.ipynb": "[" * 100_000}, "not a valid notebook"),
    "parent path": ({"a.zip": zipped({"../knn.py": KNN})}, "leaves the archive"),
    "absolute path": ({"a.tgz": tarred({"/hw/knn.py": KNN})}, "leaves the archive"),
    "drive path": ({"a.zip": zipped({"C:\\hw\\knn.py": KNN})}, "leaves the archive"),
    "zip link": ({"a.zip": zip_link()}, "link"),
    "tar link": ({"a.tgz": tar_link(tarfile.SYMTYPE)}, "link"),
    "tar hard link": ({"a.tgz": tar_link(tarfile.LNKTYPE)}, "link"),
    "large file": ({"a.zip": zipped({"knn.py": "#" * (3 << 20)})}, "limit of 2 MB"),
    "large tar": ({"a.tar": huge_tar_member()}, "1,024 MB unpacked"),
    "long tar header": ({"a.tgz": long_tar_header()}, "too long"),
    "deep archives": ({"a.zip": nested(5)}, "4 archives in one another"),
    "deep folders": ({"a.zip": zipped({"a/" * 500 + "knn.py": KNN})}, "32 folders deep"),
    "many archives": ({"a.zip": zipped({f"{n}.zip": zipped({}) for n in range(101)})}, "100 arch"),
    "unreadable helper": ({"knn.py": "import util\n", "util.py": b"\xff\xfe"}, "util.py is saved"),
    "unclear import": (
        {"knn.py": "from distances import l1", "distances.py": DISTANCES, "b/distances.py": "l1=1"},
        "knn imports distances",
    ),
    "rival helpers": (
        {"a/knn.py": "import h", "a/h.py": "x=1", "b/distances.py": "import h", "b/h.py": "x=2"},
        "imported as h",
    ),
}


@pytest.mark.parametrize("case", UNCLEAR)
def test_goes_to_a_person_with_the_cause(tmp_path, case):
    files, cause = UNCLEAR[case]
    assert cause in work_of(tmp_path, files).unclear["knn"]


def test_too_many_entries(tmp_path):
    one = zipped({"a": ""})
    start, end = one.index(b"PK\1\2"), one.index(b"PK\5\6")
    index = one[start:end] * 100_001
    ending = one[end : end + 12] + len(index).to_bytes(4, "little") + one[end + 16 :]
    work = work_of(tmp_path, {"a.zip": one[:start] + index + ending})
    assert "100,000 files" in work.unclear["knn"]


def test_absent_work_lists_what_was_found(tmp_path):
    work = work_of(tmp_path, {"report\x1b.pdf": "", "solution.py": KNN})
    assert "Found: solution.py, report\\x1b.pdf." in work.missing["distances"]
    assert "name it knn.py" in work.unclear["knn"]
    assert "name it" not in work.missing["distances"]


@pytest.mark.parametrize("name", ["knn_final.py", "hw2 knn s01.py", "knn - Kopie.py"])
def test_a_name_that_mentions_the_exercise_counts_unless_its_own_file_has_work(tmp_path, name):
    work = work_of(tmp_path / "stub", {"knn.py": STUB, name: KNN})
    assert work.modules["knn"].text == KNN and work.notes == [f"{name} was taken for knn.py."]
    work = work_of(tmp_path / "both", {"knn.py": OTHER_KNN, name: KNN})
    assert work.modules["knn"].text == OTHER_KNN and name in work.concerns["knn"]


def test_work_that_is_only_in_a_build_folder_is_found(tmp_path):
    assert work_of(tmp_path, {"build/knn.py": KNN}).modules["knn"].text == KNN


def test_backups_do_not_rival_the_handouts_own_file(tmp_path):
    files = {"exercises/knn/knn.py": KNN, "exercises/knn/knn copy.py": OTHER_KNN}
    work = read_folder(write_files(tmp_path, {**files, "old/knn.py": OTHER_KNN}), WANTED)
    assert work.modules["knn"].text == KNN and "old/knn.py" in work.notes[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_links_and_pipes_are_not_opened(tmp_path):
    write_files(tmp_path, {"s01/distances.py": DISTANCES})
    (tmp_path / "s01/knn.py").symlink_to("../s02/knn.py")
    (tmp_path / "s01/theirs").symlink_to("../s02")
    os.mkfifo(tmp_path / "s01/perceptron.py")
    work = work_of(tmp_path, {})
    assert list(work.modules) == ["distances"]
    assert "knn.py is a link" in work.unclear["knn"]
    assert "not an ordinary file" in work.unclear["perceptron"]


def test_helpers_have_the_names_they_are_imported_by(tmp_path):
    files = {
        "knn.py": "import helpers\nfrom utils import (\n  maths,\n)\nfrom distances import l1\n",
        "Distances.py": DISTANCES,
        "helpers (1).py": "def f():\n    from deep.er.still import g\n",
        "utils/__init__.py": "from .text import *",
        "utils/maths.py": "",
        "utils/text.py": "",
        "deep/er/still.py": "import helpers",
        "unused.py": b"\xff",
    }
    work = work_of(tmp_path, {f"hw/{name}": files[name] for name in files})
    helpers = {"helpers", "utils", "utils.maths", "utils.text", "deep.er.still"}
    assert set(work.modules) == {"knn", "distances"} | helpers
    assert work.modules["utils"].name == "hw/utils/__init__.py"


HANDOUT = {
    "course.toml": "",
    "conftest.py": "",
    "shared.py": "",
    ".numgrade/grader/knn.py": OTHER_KNN,
    "exercises/knn/knn.py": "import shared, support, conftest\n" + KNN,
    "exercises/knn/support.py": "",
    "exercises/knn/test_public.py": "",
}


def test_a_zipped_handout_gives_only_the_students_files(tmp_path):
    assert set(work_of(tmp_path, {"all.zip": zipped(HANDOUT)}).modules) == {"knn", "shared"}


def test_a_working_directory_leaves_out_solutions_and_earlier_hand_ins(tmp_path):
    extras = {"solutions/distances/distances.py": DISTANCES, "a.zip": zipped({"knn.py": OTHER_KNN})}
    work = read_folder(write_files(tmp_path, HANDOUT | extras), WANTED)
    assert work.modules["knn"].name == "exercises/knn/knn.py"
    assert "distances" in work.missing


def test_a_working_directory_needs_no_slow_import(tmp_path):
    write_files(tmp_path, {"hw.ipynb": notebook(KNN), "a.zip": b""})
    program = (
        "import sys, pathlib, grader.classroom.submissions as s;"
        f"assert s.read_folder(pathlib.Path(sys.argv[1]), s.Wanted({WANTED})).modules;"
        "assert not {'nbformat', 'yaml', 'grader.classroom.submissions.archives'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


PACKED = [
    ("a.zip", zipped({"hw/knn.py": KNN})),
    ("a.zip", zipped({"hw/knn.py": KNN}, zipfile.ZIP_BZIP2)),
    ("a.tar", tarred({"é/knn.py": KNN}, "")[:3072]),
    ("a.tgz", tarred({"knn.py": KNN})),
    ("a.ipynb", notebook(KNN).encode()),
    ("knn.py", KNN.encode()),
]


@settings(max_examples=400)
@given(
    st.sampled_from(PACKED),
    st.lists(st.tuples(st.integers(0, 3000), st.binary(max_size=4)), max_size=5),
)
def test_any_damage_gives_a_verdict_for_every_exercise(packed, damage):
    name, data = packed[0], bytearray(packed[1])
    for place, replacement in damage:
        data[place % len(data) : place % len(data) + 1] = replacement
    read(Submission("s01", PackedFile(name, len(data), lambda: bytes(data))))


def test_only_code_that_the_answer_reaches_makes_copies_differ(tmp_path):
    answer = "K = 3\ndef nearest_neighbors(X):\n    return X * K\ndef KNNClassifier(): ..."
    cells = ["%matplotlib inline", answer, "X = [1]\nimport grader\ngrader.check('knn')"]
    exported = f"get_ipython().run_line_magic('matplotlib', 'inline')\n!pip install x\n{answer}"
    assert (
        "knn"
        in work_of(tmp_path / "a", {"knn.ipynb": notebook(*cells), "knn.py": exported}).modules
    )
    files = {"knn.ipynb": notebook(*cells), "knn.py": exported.replace("K = 3", "K = 4")}
    assert "knn" in work_of(tmp_path / "b", files).unclear


def test_scratch_work_and_helpers_withhold_no_grade(tmp_path):
    files = {
        "knn.py": f"import utils\n{KNN}",
        "utils.py": DISTANCES,
        "scratch.ipynb": notebook("def nearest_neighbors():\n    return 5"),
    }
    work = work_of(tmp_path, files)
    assert work.modules["knn"].name == "knn.py" and not work.unclear


def test_one_script_for_exercises_that_share_a_name_goes_to_a_person(tmp_path):
    wanted = Wanted({"line": ["predict", "slope"], "tree": ["predict", "grow"]})
    script = "".join(f"def {name}(): return 1\n" for names in wanted.values() for name in names)
    work = read_folder(write_files(tmp_path, {"line_and_tree.py": script}), wanted)
    assert work.unclear.keys() == wanted.keys()


def test_an_answer_inside_another_exercises_file_is_graded(tmp_path):
    work = work_of(tmp_path, {"knn.py": KNN + DISTANCES, "distances.py": ""})
    assert work.modules["distances"].name == "knn.py" and "read from knn.py" in work.notes[0]
