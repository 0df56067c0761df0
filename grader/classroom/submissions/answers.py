"""Finds the student's copies of an exercise's further `answers`: packages, data, modules."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from posixpath import basename, normpath, relpath

from grader.classroom.submissions.answer_reader import AnswerReader, Copy
from grader.classroom.submissions.candidates import Candidate
from grader.classroom.submissions.definitions import (
    defined_in_text,
    is_untouched,
    without_leftover_stubs,
)
from grader.classroom.submissions.imports import Unclear
from grader.classroom.submissions.inventory import Inventory, ListedFile
from grader.classroom.submissions.names import (
    Kind,
    folded,
    is_source,
    listed,
    original,
    recency,
    split,
)
from grader.course import Exercise
from grader.course.notebooks.cells import parse
from grader.course.python_files import imported_files
from grader.course.work import AnswerFile
from grader.text import one_line, plain, source_bytes

_MOST_COPIES = 20


class AnswerFinder:
    def __init__(
        self, inventory: Inventory, exercise: Exercise, main: Candidate | None, choice: str
    ) -> None:
        """`main` is the exercise's main file, and `choice` the path of a file that staff chose."""
        self.notes: list[str] = []
        """For the student."""
        self.doubts: list[str] = []
        """For the student, and for staff too if points are lost."""
        self.rivals: list[str] = []
        """The files that staff may choose from."""
        self._inventory, self._wanted = inventory, inventory.wanted
        self._exercise, self._main, self._choice = exercise, main, choice
        self._expected = sorted(exercise.expected_answers)
        self._files = [f for f in inventory.files if self._wanted.may_be_for(f.path, exercise.name)]
        self._home = main.folder if main else self._folder_of_course_files()
        self._found: Copy = {}
        self._reader = AnswerReader(inventory, exercise)

    def find(self, earlier: Mapping[str, "AnswerFinder"]) -> dict[str, AnswerFile]:
        """The answers by the path that is asked for. Work wins over a starter. Raises Unclear."""
        self._find_in_place()
        taken = {each.path for each in self._found.values()}
        others = [f for f in self._files if f.path not in taken and not self._course_path(f.path)]
        unexplained = [each for each in others if self._wanted.is_unexplained_code(each.path)]
        for path in self._expected:
            self._find_moved_or_renamed(path, others, unexplained)
        if self._choice and not any(map(self._is_chosen, self._found.values())):
            raise Unclear(
                f"Staff chose {one_line(self._choice)} as the answer, but it is not among the "
                f"files, or cannot be any of {listed(self._expected)}."
            )
        carried = self._carry_over(earlier)
        self._add_imported_modules()
        in_order = sorted(self._found, key=lambda path: (path in carried, path))
        answers = {path: self._reader.read(self._found[path], path) for path in in_order}
        answers |= self._written_by_notebook()
        missing = [path for path in self._expected if path not in answers]
        for unread in self._inventory.unread:
            is_archive = split(unread.name)[1] is Kind.ARCHIVE
            if any(is_archive or _same_name(unread.name, basename(path)) for path in missing):
                raise Unclear(f"{unread}.")
        answers = {path: self._without_leftover_stubs(path, file) for path, file in answers.items()}
        if absent := list(filter(self._reader.needs_work, missing)):
            all_used = all(each in self._found.values() for each in unexplained)
            is_certain = all_used and not self._exercise.has_main
            remark = f"For {self._exercise.name}, not handed in: {listed(absent)}."
            (self.notes if is_certain else self.doubts).append(remark)
        return answers

    def _find_in_place(self) -> None:
        """Find each answer under its own path, in any folder."""
        for answer in map(PurePosixPath, self._exercise.settings.answers):
            copies: dict[str, Copy] = defaultdict(dict)
            for file in self._files:
                if (at := f"/{file.path}/".rfind(f"/{answer}/")) >= 0:
                    copies[file.path[:at]][file.path[at:]] = file
            # A repository may have the same name as the package in it.
            real = {at: copy for at, copy in copies.items() if copy.keys() & self._expected}
            self._found |= self._best(real or copies)

    def _carry_over(self, earlier: Mapping[str, "AnswerFinder"]) -> Copy:
        """Where the student has begun this exercise, take an earlier one's answer for a starter."""
        carried: Copy = {}
        has_begun = False
        for name, _, path in (each.partition("/") for each in self._exercise.settings.carried_over):
            other = earlier.get(name)
            if other and (file := other._worked_on(path)) and not self._worked_on(path):
                carried[path] = file
                new = {*self._reader.blanks(path)} - {*other._reader.blanks(path)}
                has_begun |= bool(
                    new and new & defined_in_text(other._reader.code(file, path).text)
                )
        if not (carried and (has_begun or self._reader.has_work(self._found))):
            return {}
        self._found |= carried
        return carried

    def _worked_on(self, path: str) -> ListedFile | None:
        file = self._found.get(path)
        return file if file and self._reader.has_work({path: file}) else None

    def _find_moved_or_renamed(
        self, path: str, others: Sequence[ListedFile], unexplained: Sequence[ListedFile]
    ) -> None:
        """An LMS may drop the folders, and a browser or the student may rename a file."""
        found, name = self._found, basename(path)
        if sum(basename(other) == name for other in self._expected) > 1:
            return
        alike = [each for each in others if _same_name(each.entry.name, name)]
        in_place = [found[path]] if path in found else []
        # The files with work, by how sure their names are.
        worked = [self._with_work(in_place, path), self._with_work(alike, path)]
        sure = max(chain(*worked), key=lambda each: recency(each.path), default=None)
        named = [each for each in others if self._is_named_after(each, name)][:_MOST_COPIES]
        named = [f for f in named if f not in alike and self._may_replace(f, path, sure)]
        worked.append(self._with_work(named, path))
        latest, loose = _latest(chain(*worked)), list[ListedFile]()
        if not (self._exercise.has_main or self._inventory.working_directory):
            # A file of any other name counts only if it was chosen, or is later than all of those.
            later = (f for f in unexplained if self._is_chosen(f) or recency(f.path) > latest)
            loose = [f for f in later if f not in chain(found.values(), alike, named)]
            worked.append([f for f in loose[:_MOST_COPIES] if self._stands_for(f, path, sure)])
        best = max(worked, key=lambda files: (any(map(self._is_chosen, files)), _latest(files)))
        found |= self._best({f.path: {path: f} for f in best or in_place or alike or named})
        if not best:
            return
        if found[path] not in (*in_place, *alike, *named):
            is_notebook = split(source := plain(found[path].path))[1] is Kind.NOTEBOOK
            (self.doubts if is_notebook else self.notes).append(f"{source} was taken for {path}.")
        rivals = [*chain(*worked)]
        if found[path] in (*in_place, *alike):
            # Earlier attempts under its own name are simply replaced.
            rivals = [each for each in rivals if recency(each.path) >= recency(found[path].path)]
        if latest and path.endswith(".py") and found[path] not in loose:
            rivals += (f for f in loose[:_MOST_COPIES] if not self._importers(f))
        self._note_rivals(path, rivals)

    def _with_work(self, files: Sequence[ListedFile], path: str) -> list[ListedFile]:
        return [each for each in files[:_MOST_COPIES] if self._reader.has_work({path: each})]

    def _note_rivals(self, path: str, copies: Iterable[ListedFile]) -> None:
        taken, read = self._found[path], self._reader.read
        source, content = plain(taken.path), read(taken, path).content
        differing = (plain(each.path) for each in copies if read(each, path).content != content)
        if rivals := [*dict.fromkeys(differing)]:
            self.rivals += [source, *rivals]
        if rivals and not self._is_chosen(taken):
            self.doubts.append(f"{path} was read from {source}, not {listed(rivals)}.")

    def _may_replace(self, file: ListedFile, path: str, found: ListedFile | None) -> bool:
        """False for a helper, such as `shapes_utils.py`, and for a script that uses `found`."""
        reader = self._reader
        if self._is_chosen(file):
            return True
        if not path.endswith(".py"):
            return not found or recency(file.path) > recency(found.path)
        importers, tasks = self._importers(file), reader.tasks(path)
        if not found:
            return not any(reader.has_most_tasks(each, path) for each in importers)
        if importers or PurePosixPath(path).stem in reader.imported_names(file):
            return False
        if tasks:
            return not reader.defined(file, path).isdisjoint(tasks)
        return recency(file.path) > recency(found.path)

    def _importers(self, file: ListedFile) -> list[ListedFile]:
        stem, files = split(file.entry.name)[0], self._inventory.python[: 5 * _MOST_COPIES]
        return [f for f in files if f != file and stem in self._reader.imported_names(f)]

    def _is_named_after(self, file: ListedFile, answer: str) -> bool:
        """Whether it is `answer` with a suffix, like `shapes_final.py`, and no course file."""
        stem, name = split(answer)[0], file.entry.name
        pattern = rf"(?i){re.escape(stem)}[-_ .].+{re.escape(answer[len(stem) :])}"
        return bool(re.fullmatch(pattern, name)) and not (
            name in map(basename, self._expected)
            or name.endswith("_test.py")
            or self._inventory.is_provided(file.path)
            or self._wanted.of_file(name)
        )

    def _stands_for(self, file: ListedFile, path: str, found: ListedFile | None) -> bool:
        """Whether a notebook, or a Python file of another name, is the answer `path`."""
        exercise = self._exercise
        if not (path.endswith(".py") and self._may_replace(file, path, found)):
            return False
        together = [f for f in self._inventory.python if recency(f.path) == recency(file.path)]
        is_alone = together == [file] and len(self._wanted) == 1 and not found
        is_meant = self._is_chosen(file) or exercise.name in self._wanted.of_file(file.entry.name)
        if self._modules_to_write == [path] and (is_alone or is_meant):
            return True
        return self._reader.has_most_tasks(file, path)

    @cached_property
    def _modules_to_write(self) -> list[str]:
        modules = (path for path in self._expected if path.endswith(".py"))
        return list(filter(self._reader.needs_work, modules))

    def _add_imported_modules(self) -> None:
        """Add the student's modules that an answer like src/shapes.py imports from its folder."""
        exercise, files = self._exercise, {each.path: each for each in self._inventory.python}
        waiting = [path for path in self._found if "/" in path and path.endswith(".py")]
        if not waiting:
            return
        paths = (*self._found, *exercise.answer_paths, *exercise.given_paths)
        known = {name for path in paths for name in exercise.module_names(path)}
        for path in waiting:
            file = self._found[path]
            tree = ast.Module(parse(self._reader.read(file, path).source().text) or [], [])
            folder, top = path.rpartition("/")[0], path.partition("/")[0]
            for other in imported_files(path, tree):
                place = normpath(file.folder + relpath(other, folder))
                (name,) = exercise.module_names(other)
                if place in files and other.startswith(f"{top}/") and name not in known:
                    known.add(name)
                    self._found[other] = files[place]
                    waiting.append(other)

    def _written_by_notebook(self) -> dict[str, AnswerFile]:
        """The answers in `%%writefile` cells. Running the notebook would overwrite the files."""
        if self._main is None:
            return {}
        written = {}
        for place, source in self._main.written.items():
            path = place.removeprefix(self._main.folder)
            if self._exercise.is_answer(path) and not is_untouched(
                source.text, self._reader.blanks(path)
            ):
                written[path] = AnswerFile(f"{source.name}: {path}", source_bytes(source.text))
        return written

    def _without_leftover_stubs(self, path: str, file: AnswerFile) -> AnswerFile:
        if not path.endswith(".py"):
            return file
        source, notes = without_leftover_stubs(file.source(), self._reader.blanks(path))
        self.notes += notes
        return AnswerFile(file.name, source_bytes(source.text), file.cells) if notes else file

    def _best(self, copies: Mapping[str, Copy]) -> Copy:
        """Choose among `copies`, which are keyed by place. Raises Unclear if the best ones differ.

        Prefer the one that staff chose, then one with work, then the latest, then one beside the
        main answer or the tests, then one in a folder named for the exercise.
        """
        if len(copies) < 2:
            return next(iter(copies.values()), {})
        for copy in copies.values():
            if any(map(self._is_chosen, copy.values())):
                return copy
        worked = {
            place for place in list(copies)[:_MOST_COPIES] if self._reader.has_work(copies[place])
        }

        def rank(place: str) -> tuple[bool, float, bool, bool]:
            folder = place.rpartition("/")[0]
            is_home = self._home is not None and folder == self._home.rstrip("/")
            return place in worked, recency(place), is_home, folder.endswith(self._exercise.name)

        def content(copy: Copy) -> tuple[tuple[str, bytes], ...]:
            return tuple(
                (path, self._reader.read(file, path).content) for path, file in copy.items()
            )

        top = max(map(rank, copies))
        best = [copy for place, copy in copies.items() if rank(place) == top]
        if len(best) > 1 and len(set(map(content, best[:_MOST_COPIES]))) > 1:
            paths = [plain(next(iter(copy.values())).path) for copy in best]
            raise Unclear(
                f"Several files could be one answer to {self._exercise.name}: {listed(paths)}. "
                "Only one can count.",
                paths,
            )
        return best[0]

    def _folder_of_course_files(self) -> str | None:
        """The folder that has most of the course's own files, such as the top of a repository."""
        given = ((each.path, self._course_path(each.path)) for each in self._files)
        folders = Counter(path.removesuffix(name) for path, name in given if name).most_common(2)
        is_tie = len(folders) == 2 and folders[0][1] == folders[1][1]
        return folders[0][0] if folders and not is_tie else None

    def _course_path(self, path: str) -> str:
        """The longest ending of the path that names a test or provided file of the exercise."""
        parts = path.split("/")
        endings = ("/".join(parts[at:]) for at in range(len(parts)))
        return next((ending for ending in endings if ending in self._exercise.given_paths), "")

    def _is_chosen(self, file: ListedFile) -> bool:
        return plain(file.path) == self._choice


def _same_name(given: str, wanted: str) -> bool:
    def key(name: str) -> tuple[str, str]:
        stem, kind = split(name)
        return folded(original(stem)), kind.name if is_source(name) else name[len(stem) :].lower()

    stem = split(wanted)[0]
    return key(given) == (folded(stem), key(wanted)[1])


def _latest(files: Iterable[ListedFile]) -> float:
    return max((recency(each.path) for each in files), default=0)
