"""What a suite's pytest.ini, or the like, says of its tests."""

import configparser
import fnmatch
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from grader.course.python_files import read_source
from grader.errors import GraderError

_SECTIONS = {
    "pytest.toml": "pytest",
    "pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
"""The files in which pytest looks, in its order."""
_IGNORING = re.compile(r"(?m)^collect_ignore(?:_glob)? *= *\[([^]]*)")
_DECIDE_VERDICTS = re.compile(r"-W.*|--pythonwarnings|--import-mode|--runxfail")


class PytestSettings(NamedTuple):
    file: str = ""
    values: Mapping[str, Any] = {}

    def words(self, key: str) -> list[str]:
        value = self.values.get(key, "")
        return (
            shlex.split(value, comments=True) if isinstance(value, str) else list(map(str, value))
        )

    def arguments(self, conftests: str) -> list[str]:
        """What pytest is started with. Of `addopts`, that is what can change a verdict, and the
        options that `conftests` define. The rest selects or reports tests, as the grader does."""
        kept, is_kept = ["-c", self.file] if self.file else [], False
        for word in self.words("addopts"):
            if word.startswith("-"):
                option = word.partition("=")[0]
                is_own = f'"{option}"' in conftests.replace("'", '"')
                is_kept = is_own or bool(_DECIDE_VERDICTS.fullmatch(option))
            if is_kept:
                kept.append(word)
        return kept

    @property
    def selection(self) -> str:
        """The options that pick among the tests, which the grader does not follow."""
        words = self.words("addopts")
        pairs = (pair for pair in pairwise(words) if pair[0] in ("-m", "-k", "--deselect"))
        return shlex.join(word for pair in pairs for word in pair)

    @property
    def runs_doctests(self) -> bool:
        return "--doctest-modules" in self.words("addopts")

    @property
    def doctest_options(self) -> list[str]:
        """The names of doctest's option flags. ELLIPSIS is pytest's default."""
        return self.words("doctest_optionflags") or ["ELLIPSIS"] * self.runs_doctests

    def names_a_test_file(self, name: str) -> bool:
        patterns = {*self.words("python_files")} - {"*.py"}
        return any(fnmatch.fnmatch(name.rpartition("/")[2], pattern) for pattern in patterns)


def read_pytest_settings(folder: Path) -> PytestSettings:
    for name, section in _SECTIONS.items():
        text = read_source(folder / name) if (folder / name).is_file() else ""
        if not re.search(rf"(?m)^\[{section}[].]", text):
            continue
        try:
            if name.endswith(".toml"):
                tables = tomllib.loads(text)
                table = tables.get("tool", tables)["pytest"]
                return PytestSettings(name, table.get("ini_options", table))
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            return PytestSettings(name, dict(parser[section]))
        except (configparser.Error, tomllib.TOMLDecodeError, KeyError) as error:
            raise GraderError(f"{folder / name} cannot be read ({error}). Mend it.") from error
    return PytestSettings()


def is_collected(folder: Path, name: str) -> bool:
    """False for a file that the settings, or a conftest.py, have a plain `pytest` pass over."""
    settings, path = read_pytest_settings(folder), PurePosixPath(name)

    def is_under(patterns: Iterable[str], top: object = ".") -> bool:
        places = [str(each) for each in (path, *path.parents)]
        return any(
            fnmatch.filter(places, posixpath.normpath(f"{top}/{pattern}")) for pattern in patterns
        )

    options = " ".join(settings.words("addopts"))
    if is_under(re.findall(r"--ignore(?:-glob)?[= ](\S+)", options)):
        return False
    if any(fnmatch.filter(path.parts[:-1], each) for each in settings.words("norecursedirs")):
        return False
    for top in (top for top in path.parents if (folder / top / "conftest.py").is_file()):
        lists = _IGNORING.findall(read_source(folder / top / "conftest.py"))
        if is_under(re.findall(r"""["']([^"']+)["']""", "".join(lists)), top):
            return False
    return is_under(settings.words("testpaths") or ["."])
