"""One exercise: where its files are, and what they ask for."""

import ast
import hashlib
import importlib.util
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.course import manifest, stubs
from grader.course.python_files import imported_files, parse, read_source
from grader.course.settings import ExerciseSettings
from grader.course.suites import Suite, suite_of
from grader.course.test_files import TestFile, read_test_file
from grader.course.test_text import TestText, imported_or_shown
from grader.course.work import AnswerFile, SourceFile, Work
from grader.errors import GraderError
from grader.files import KEEPS_FOLDER
from grader.text import source_bytes


@dataclass(frozen=True)
class Exercise:
    name: str
    course_root: Path
    settings: ExerciseSettings

    @property
    def title(self) -> str:
        return self.settings.title

    @property
    def folder(self) -> Path:
        return self.course_root / "exercises" / self.name

    @property
    def solution_folder(self) -> Path:
        return self.course_root / "solutions" / self.name

    @property
    def stub(self) -> Path:
        """The path of the stub, which need not exist: see `stub_source`."""
        return self.folder / f"{self.name}.py"

    @property
    def public_checks(self) -> Path:
        return self.folder / "test_public.py"

    @property
    def recording(self) -> Path:
        """The recorded answers that a handout has instead of the solution folder."""
        return self.folder / "expected.bin"

    @property
    def reference(self) -> Path:
        return self.solution_folder / f"{self.name}.py"

    @property
    def hidden_checks(self) -> Path:
        return self.solution_folder / "test_hidden.py"

    @cached_property
    def has_main(self) -> bool:
        """Whether it has a main file, NAME.py. If not, all of its code is under `answers`."""
        if not self.settings.answers or self.is_answer(self.stub.name):
            return not self.settings.answers
        return any(p.exists() for p in (self.stub, self.reference, self.stub.with_suffix(".ipynb")))

    @cached_property
    def answer_paths(self) -> list[str]:
        """The path of every file that students hand in."""
        return [self.stub.name] * self.has_main + sorted(self.expected_answers)

    @cached_property
    def public_files(self) -> list[Path]:
        """The Python files of public tests, of both kinds."""
        return self._python_files(self.listed_tests(hidden=False))

    @cached_property
    def hidden_files(self) -> list[Path]:
        return self._python_files(self.listed_tests(hidden=True))

    @cached_property
    def files_of_checks(self) -> list[Path]:
        """The files that the grader imports, since they have tests that take `student`."""
        files = (*self.public_files, *self.hidden_files)
        return [path for path in files if self.test_file(path).has_checks]

    @cached_property
    def suites(self) -> dict[str, Suite]:
        """Its ordinary tests, under `public` and `hidden`, where it has any."""
        found = {side: suite_of(self, hidden=side == "hidden") for side in ("public", "hidden")}
        return {side: suite for side, suite in found.items() if suite}

    @cached_property
    def suite_imports(self) -> list[str]:
        """The installed modules that its ordinary tests import, which workers load ahead."""
        own = {*self.answer_packages, *self.provided_modules, "exercises", "solutions"}
        own |= {PurePosixPath(n).stem for suite in self.suites.values() for n in suite.files}
        named = {name for suite in self.suites.values() for name in suite.imports}
        named |= {"doctest" for suite in self.suites.values() if suite.has_doctests}
        tops = {name.partition(".")[0] for name in named} - own
        installed = set(filter(importlib.util.find_spec, tops - {"__main__"}))
        return sorted(name for name in named if name.partition(".")[0] in installed)

    @cached_property
    def worker_packages(self) -> tuple[str, ...]:
        """What its workers load: the allowed packages, and those that ordinary tests need."""
        tops = {name.partition(".")[0] for name in self.suite_imports} - sys.stdlib_module_names
        others = sorted(tops - {"grader"} | {"pytest"}) if self.suites else []
        return tuple(dict.fromkeys([*self.settings.packages, *others]))

    def as_shown(self, file: SourceFile) -> SourceFile:
        """A prepared file, as a result may hold it."""
        return file

    def test_file(self, path: Path) -> TestFile:
        if path not in self._test_files:
            folders = (self.course_root, self.folder.parent, self.folder, path.parent)
            beside = (f / name for f in folders for name in ("conftest.py", "support.py"))
            self._test_files[path] = read_test_file(
                path, filter(Path.is_file, beside), self.answer_packages
            )
        return self._test_files[path]

    @cached_property
    def _test_files(self) -> dict[Path, TestFile]:
        return {}

    @cached_property
    def answer_packages(self) -> set[str]:
        """The top-level names by which a test may import an answer."""
        paths = map(PurePosixPath, self.answer_paths)
        return {name for path in paths for name in (path.stem, path.parts[0].removesuffix(".py"))}

    def listed_tests(self, *, hidden: bool) -> dict[str, Path]:
        """Every file in `tests` or `hidden_tests`. An answer stands for its doctests."""
        folder = self.solution_folder if hidden else self.folder
        listed = self.settings.hidden_tests if hidden else self.settings.tests
        if listed is None:
            found = self._found_tests(self.hidden_checks if hidden else self.public_checks)
            return {path.relative_to(folder).as_posix(): path for path in found}
        files: dict[str, Path] = {}
        for name in listed if folder.is_dir() else ():
            if name in self.answer_paths:
                files[name] = self.solution_folder / name
            else:
                is_file = (folder / name).is_file()
                files |= {name: folder / name} if is_file else _files_under(folder, [name])
        return files

    def _python_files(self, listed: dict[str, Path]) -> list[Path]:
        return [
            p for name, p in listed.items() if p.suffix == ".py" and name not in self.answer_paths
        ]

    def _found_tests(self, main: Path) -> list[Path]:
        folder = main.parent
        # Other test files are the student's own in a handout, and helpers beside a notebook.
        if self.is_imported or not self.solution_folder.is_dir():
            return [main] * main.is_file()
        others = (*self.settings.files, *self.settings.answers, "right", f"{self.name}.py")
        # A hidden test file in the public folder is a mistake, which `release` refuses.
        others += (self.hidden_checks.name,) * (folder == self.folder)
        found = {
            path
            for pattern in ("test_*.py", "*_test.py")
            for path in folder.rglob(pattern)
            if not any(path.is_relative_to(folder / other) for other in others)
            and "/." not in f"/{path.relative_to(folder).as_posix()}"
        }
        return sorted(found, key=lambda path: (path != main, path))

    @property
    def mistakes(self) -> Path:
        return self.solution_folder / "mistakes.py"

    @property
    def right_answers(self) -> list[Path]:
        return sorted((self.solution_folder / "right").glob("*.py"))

    @property
    def files_folder(self) -> Path:
        """The folder that the paths in the `files` setting are relative to."""
        return self.folder

    @property
    def is_imported(self) -> bool:
        """Whether `grader import` made it from a notebook. `Examiner` sets the rules for those."""
        return False

    @property
    def check_seconds(self) -> float:
        """The limit on a check's own code. Imported tests get more: they often train a model."""
        return self.settings.check_seconds or (120 if self.is_imported else 20)

    def reference_work(self) -> Work:
        """The reference solution, as if a student had handed it in."""
        text = read_source(self.reference) if self.has_main else ""
        modules = {self.name: SourceFile(self.reference.name, text), **self._reference_helpers}
        return Work(modules, answers=self._as_answers(self._solved_answers))

    @cached_property
    def _reference_helpers(self) -> dict[str, SourceFile]:
        """The modules beside the solution that it imports, as a student may import their own."""
        waiting = [name for name in self.answer_paths if name.endswith(".py")]
        known = len(waiting)
        for name in waiting:
            waiting += (
                other
                for other in imported_files(name, parse(self.solution_folder / name))
                if (self.solution_folder / other).is_file()
                and other not in (*waiting, *self.provided_files)
            )
        return {
            self.module_names(name)[0]: SourceFile(name, read_source(self.solution_folder / name))
            for name in waiting[known:]
        }

    def stub_work(self) -> Work:
        file = SourceFile(self.stub.name, self.stub_source)
        return Work({self.name: file}, answers=self._as_answers(self.starters))

    def generated_files(self) -> dict[str, bytes]:
        """The generated files that a handout adds to its copy of `folder`, by relative path."""
        stub = (
            {}
            if self.stub.exists() or not self.has_main
            else {self.stub.name: source_bytes(self.stub_source)}
        )
        return stub | self.starters

    def handed_out(self, file: str) -> bytes | None:
        """A file of the exercise's folder, as students get it."""
        path = self.folder / file
        return path.read_bytes() if path.is_file() else self.generated_files().get(file)

    def prepare(self, work: Work) -> Work:
        """Add the work's `answers` as modules, and drop its copies of the provided modules."""
        if not (self.provided_modules or work.answers or self.settings.answers):
            return work
        modules = {
            name: file
            for name, file in work.modules.items()
            if name.partition(".")[0] not in self.provided_modules
        }
        # Add other exercises' answers too, for imports. This exercise's go last, to win clashes.
        for exercise in sorted(work.answers, key=lambda name: name == self.name):
            for path, file in work.answers[exercise].items():
                for name in self.module_names(path):
                    is_ours = name.partition(".")[0] in self.provided_modules
                    if exercise == self.name or not (is_ours or name in modules):
                        modules[name] = file.source()
        # Use the starter for a module that was not handed in, so that the main file still loads.
        for path, starter in self.starters.items():
            for name in self.module_names(path):
                modules.setdefault(name, SourceFile(path, decode_source(starter)))
        return replace(work, modules=modules if self.has_main else self._in_reach(modules, work))

    def _in_reach(self, modules: dict[str, SourceFile], work: Work) -> dict[str, SourceFile]:
        """Its own modules, and the others that those or the tests mention, even indirectly."""
        paths = (*self.starters, *work.answers.get(self.name, ()))
        own = dict.fromkeys([self.name, *(n for path in paths for n in self.module_names(path))])
        reached, words = [name for name in own if name in modules], set(self.words_in_checks)
        for name in reached:
            words.update(re.findall(r"\w+", modules[name].text))
            reached += [n for n in modules if n not in reached and n.rpartition(".")[2] in words]
        return {name: modules[name] for name in modules if name in reached}

    def module_names(self, path: str) -> list[str]:
        """The names by which a file in the working folder can be imported."""
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return [name] if path.endswith(".py") else []

    @cached_property
    def answer_files(self) -> dict[str, Path]:
        """The course's copy of each file in `answers`. In a handout, the student's own."""
        folder = self.solution_folder if self.solution_folder.is_dir() else self.folder
        return _files_under(folder, self.settings.answers)

    @cached_property
    def expected_answers(self) -> set[str]:
        """The paths of the files in `answers`. A handout may have no copy of a data file."""
        named = (PurePosixPath(each) for each in self.settings.answers)
        is_handout = not self.solution_folder.is_dir()
        return {*self.answer_files, *(str(path) for path in named if is_handout and path.suffix)}

    def is_as_handed_out(self, path: str, content: bytes) -> bool:
        """Whether a provided file or starter is unchanged, apart from its line endings."""
        if self.solution_folder.is_dir():
            file = self.provided_files.get(path)
            ours = file.read_bytes() if file else self.starters.get(path)
            return ours is not None and (
                ours == content or _without_returns(ours) == _without_returns(content)
            )
        # In a handout the student may have edited the file, so compare with the released digest.
        released = self._released.get(f"exercises/{self.name}/{path}", "")
        variants = (content, plain := _without_returns(content), plain.replace(b"\n", b"\r\n"))
        return released in (hashlib.sha256(each).hexdigest() for each in variants)

    @cached_property
    def _released(self) -> dict[str, str]:
        root = self.course_root
        return manifest.read(root) if (root / manifest.PATH).exists() else {}

    @cached_property
    def given_paths(self) -> set[str]:
        """The files that lie beside the answers in a student's folder, and are the course's."""
        given = {*self.provided_files, *self.listed_tests(hidden=False), "exercise.toml"}
        return given.difference(self.answer_paths)

    def is_answer(self, path: str) -> bool:
        return any(PurePosixPath(path).is_relative_to(each) for each in self.settings.answers)

    @cached_property
    def starters(self) -> dict[str, bytes]:
        """The starting version of each file in `answers`: the copy in `folder`, or else a stub."""
        given = _files_under(self.folder, self.settings.answers)
        return {
            name: source_bytes(self._generated_stub(path, self.words_in_checks))
            for name, path in self.answer_files.items()
            if name.endswith(".py") and name not in given
        } | {name: path.read_bytes() for name, path in given.items()}

    @cached_property
    def _solved_answers(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.answer_files.items()}

    def _as_answers(self, files: dict[str, bytes]) -> dict[str, dict[str, AnswerFile]]:
        answers = {path: AnswerFile(path, content) for path, content in files.items()}
        return {self.name: answers} if answers else {}

    @cached_property
    def stub_source(self) -> str:
        """The stub's text: from its file if there is one, or else generated from the reference."""
        if not self.has_main:
            return ""
        if self.solution_folder.is_dir() and not (self.stub.exists() or self.reference.exists()):
            raise GraderError(
                f"{self.reference} is missing. Write the reference solution there, "
                "or add an nbgrader or Otter notebook with `grader import`."
            )
        if self.stub.exists() or not self.reference.exists():
            return read_source(self.stub)
        return self._generated_stub(self.reference, self.names_in_checks)

    def _generated_stub(self, solution: Path, names_in_checks: set[str]) -> str:
        helpers = {name.rpartition(".")[2] for name in self._reference_helpers}
        code = [self.solution_folder / name for name in self.answer_paths if name.endswith(".py")]
        code += (path for name, path in self.provided_files.items() if name.endswith(".py"))
        # The other files, and the doctests in this one, must still find the names that they use.
        names, given = imported_or_shown("\n".join(map(read_source, code))), set[str]()
        if self.files_of_checks:
            names |= names_in_checks
        else:
            names |= self._tests.names_in_any_module
            # A value that the solution itself never reads is there only for the tests.
            for name in stubs.unread_constants(solution, "\n".join(map(read_source, code))):
                if name in self._tests.attributes if "." in name else self._tests.computes_names:
                    names.add(name)
            given = stubs.definitions_by_assignment(solution) - self._tests.asserted_names
        return stubs.generate(solution, names, given & names, helpers)

    @cached_property
    def provided_files(self) -> dict[str, Path]:
        """Every file in the `files` setting, with folders expanded, by its relative path."""
        found = _files_under(self.files_folder, self.settings.files)
        found |= _files_under(manifest.originals(self.course_root, self.name), self.settings.files)
        return {name: path for name, path in found.items() if not self.is_answer(name)}

    @cached_property
    def provided_modules(self) -> frozenset[str]:
        modules = (PurePosixPath(name) for name in self.provided_files if name.endswith(".py"))
        return frozenset(path.parts[0].removesuffix(".py") for path in modules) - {self.name}

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        """The functions, classes and variables that the stub asks for, in order."""
        return tuple(self.task_kinds)

    @cached_property
    def task_kinds(self) -> dict[str, str]:
        """Whether each task is a `function`, a `class` or a `variable`."""
        # In a handout the stub is the student's own file, so `release` keeps a list.
        if self.task_list.exists():
            lines = (line.split() for line in read_source(self.task_list).splitlines())
            return {words[0]: words[-1] if words[1:] else "" for words in lines if words}
        if not self.has_main:
            starters = (text for path, text in self.starters.items() if path.endswith(".py"))
            found = [stubs.tasks_of(ast.parse(text), tuple) for text in starters]
            # A name that several files define, such as `main`, could not tell which is meant.
            times = Counter(name for tasks in found for name in tasks)
            return {name: kind for each in found for name, kind in each.items() if times[name] == 1}
        tree = parse(self.stub) if self.stub.exists() else ast.parse(self.stub_source)
        return stubs.tasks_of(tree, lambda: self.names_in_checks)

    @property
    def task_list(self) -> Path:
        return self.folder / "tasks.txt"

    @cached_property
    def top_level_is_work(self) -> bool:
        """Whether statements outside any function are part of the answer, and not experiments."""
        has_variables = "variable" in self.task_kinds.values()
        return self.is_imported or has_variables or self._tests.reads_top_level

    @property
    def runs_programs(self) -> bool:
        """Whether a check runs one of the student's files as a whole program."""
        return self._tests.runs_programs

    @cached_property
    def importable(self) -> tuple[str, ...]:
        """The packages that students may import. Workers load only `settings.packages` ahead."""
        optional = filter(importlib.util.find_spec, self.settings.optional_packages)
        return tuple(dict.fromkeys([*self.settings.packages, *optional]))

    @cached_property
    def imports(self) -> list[str]:
        """The parts of the allowed packages that the stub imports, which workers load ahead."""
        # In a handout the stub is the student's own file, so it is not searched.
        stub = self.stub_source if self.reference.exists() else ""
        named = re.findall(r"(?m)^(?:import|from) ([\w.]+)(?: import (\w+))?", stub)
        modules = [name for module, part in named for name in (module, f"{module}.{part}")]
        return [
            name
            for name in modules
            if name[-1] != "." and name.partition(".")[0] in self.settings.packages
        ]

    @cached_property
    def _tests(self) -> TestText:
        folders = (self.folder, self.solution_folder)
        paths = [*self.public_files, *self.hidden_files, *(f / "conftest.py" for f in folders)]
        return TestText("\n".join(map(read_source, filter(Path.is_file, paths))), self.name)

    def names_file(self, name: str) -> bool:
        """Whether the tests or the solution have this file name."""
        pattern = re.compile(rf"(?<![\w.-]){re.escape(name)}\b")
        return any(map(pattern.search, (self._tests.text, *self._solution_texts)))

    @cached_property
    def _solution_texts(self) -> list[str]:
        if not self.solution_folder.is_dir():
            return []
        files = filter(Path.is_file, (self.reference, *self.answer_files.values()))
        return [path.read_text("utf-8", "replace") for path in files]

    @cached_property
    def words_in_checks(self) -> set[str]:
        """Every word in the checks, since they may name a variable as in `student.params.k`."""
        return self.names_in_checks | self._tests.words

    @cached_property
    def names_in_checks(self) -> set[str]:
        return self._tests.names_in_main_file


def _without_returns(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _files_under(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    """The named files, with folders expanded, by their path relative to `folder`."""
    found = {}
    for path in (folder / name for name in names):
        for file in filter(Path.is_file, [path] if path.is_file() else sorted(path.rglob("*"))):
            relative = file.relative_to(folder)
            is_litter = any(part.startswith((".", "__pycache__")) for part in relative.parts)
            if not is_litter or path.name == KEEPS_FOLDER:
                found[relative.as_posix()] = file
    return found
