"""Telling who is in a class, from whatever path the instructor gives."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from grader.errors import GraderError
from grader.submissions.download import Download, Reader
from grader.submissions.entries import (
    DiskFile,
    Entry,
    File,
    Folder,
    Refused,
    disk_folder,
    folder_of,
)
from grader.submissions.ids import with_unique_ids
from grader.submissions.limits import ARCHIVE_DEPTH, Budget, Unreadable
from grader.submissions.model import ClassList, Submission
from grader.submissions.names import Exercises, Kind, Wanted, is_litter, is_source, listed, split
from grader.text import one_line

# Folders that belong to one project, and names that are given to a class.
_PROJECT_PART = re.compile(
    r"src|code|exercises|notebooks?|data(sets?)?|docs?|tests?|utils?|figures|images|v?env"
    r"|old|backups?|build",
    re.I,
)
_NUMBERED_PART = re.compile(
    r"(part|question|q|problem|task|exercise|ex|section|step)"
    r"[-_ ]?(\d{1,2}[a-z]?|[a-f])(\Z|[-_ .])",
    re.I,
)
_MOST_PARTS = 20
_CLASS_NAME = re.compile(r"(?<![a-z])(class|submissions|students|hand-?ins|export)(?![a-z])", re.I)


def find_submissions(
    path: Path,
    wanted: Wanted,
    known_ids: Collection[str] = (),
    ignore: Collection[Path] = (),
    *,
    readers: Sequence[Reader] = (),
    is_enrolled: Callable[[str], bool] = lambda name: False,
) -> ClassList:
    """List a class. Students' files are not read until `Submission.read`.

    A file of any kind is a submission if `is_enrolled` says that its name is a student's.
    """
    try:
        real = path.resolve(strict=True)
    except (OSError, RuntimeError) as error:
        raise GraderError(
            f"{one_line(str(path))} does not exist or cannot be reached. "
            "Give the folder or archive that holds the submissions."
        ) from error
    name = real.name if path.name in ("", "..") else path.name
    finder = _Finder(wanted, frozenset(known_ids), readers, is_enrolled)
    try:
        if real.is_dir():
            ignored = frozenset(str(each.resolve()) for each in ignore)
            submissions = finder.in_bundle(disk_folder(name, str(real), ignored))
        elif real.is_file():
            submissions = finder.in_file(DiskFile(name, str(real)))
        else:
            raise Unreadable("is neither a file nor a folder")
    except Unreadable as error:
        raise GraderError(
            f"{one_line(str(path))} {error}. Give a readable folder, zip or tar archive."
        ) from error
    if not submissions:
        raise GraderError(
            f"{one_line(str(path))} holds no submissions. Give a folder with a folder, archive or "
            "notebook for each student, or an LMS download."
        )
    return ClassList(with_unique_ids(submissions, finder.notes), finder.notes)


class _Finder:
    def __init__(
        self,
        wanted: Wanted,
        known_ids: frozenset[str],
        readers: Sequence[Reader],
        is_enrolled: Callable[[str], bool],
    ) -> None:
        self.readers = readers
        self.is_enrolled = is_enrolled
        self.wanted = wanted
        self.exercises = Exercises(wanted)
        self.known_ids = known_ids
        self.budget = Budget(whole_class=True)
        self.notes: list[str] = []

    def in_file(self, file: DiskFile) -> list[Submission]:
        if submissions := self._from_lms([file]):
            return submissions
        if _is_bundle(file):
            return self.in_bundle(file)
        return [Submission(_id(file), file)] if is_source(file.name) else []

    def in_bundle(self, top: Folder | DiskFile) -> list[Submission]:
        """A folder or archive: an LMS download, one student's work, or a class."""
        wrappers: list[Entry] = [top]
        levels = [self._open(top)]
        while not (submissions := self._from_lms(levels[-1])):
            inner = [each for each in levels[-1] if _is_bundle(each) or is_source(each.name)]
            if len(inner) != 1 or len(levels) > ARCHIVE_DEPTH or not _is_bundle(inner[0]):
                break
            if _id(inner[0]) in self.known_ids or self._is_handout(levels[-1]):
                break
            try:
                levels.append(self._open(inner[0]))
            except Unreadable:  # Reading it as a student's work reports this.
                break
            wrappers.append(inner[0])
        if submissions:
            return submissions

        if _id(top) in self.known_ids or self._is_one_student(levels[0]):
            return [Submission(_id(top), top)]
        owners = [each for each in wrappers if not _CLASS_NAME.search(each.name)]
        # An archive that is named as a class may well hold two students who did different work.
        packed = _is_archive(wrappers) and owners == wrappers
        if owners and self._is_split_into_parts(levels[-1], packed=packed):
            # A folder that holds one archive or one folder is a class of one.
            is_class_of_one = owners[0] is top and isinstance(top, Folder) and len(owners) > 1
            owner = owners[1] if is_class_of_one else owners[0]
            return [Submission(_id(owner), owner)]
        if isinstance(top, Folder):
            # A lone folder here is a student, unless it is named as a class and holds one.
            wrapped = len(wrappers) > 1 and _CLASS_NAME.search(wrappers[1].name)
            if not wrapped or self._is_one_student(levels[-1]):
                return self._students(levels[0])
        elif self._is_one_student(levels[-1]) or self._is_one_project(levels[-1], top.name):
            named = [each for each in wrappers if not _CLASS_NAME.search(_id(each))]
            return [Submission(_id((named or wrappers)[0]), top)] if levels[0] else []
        return self._students(levels[-1])

    def _open(self, bundle: Entry) -> list[Entry]:
        if isinstance(bundle, Refused):
            raise Unreadable(bundle.reason)
        if isinstance(bundle, Folder):
            entries = bundle.children()
        else:
            from grader.submissions.archives import unpack

            entries = unpack(bundle, self.budget)
        return [each for each in entries if "/" in each.name or not is_litter(each.name)]

    def _from_lms(self, entries: list[Entry]) -> list[Submission]:
        download = Download(entries, self.exercises, self.known_ids)
        for read in self.readers:
            read(download)
        self.notes += download.notes
        if not download.submissions:
            return []
        return download.submissions + self._students(download.entries, beside_others=True)

    def _is_handout(self, entries: list[Entry]) -> bool:
        return {"course.toml", "exercises"} <= {entry.name for entry in entries}

    def _is_one_student(self, entries: list[Entry]) -> bool:
        if self._is_handout(entries):
            return True
        own, others = [], []
        for entry in entries:
            if self.exercises.of_file(entry.name) or self._is_project_part(entry):
                own.append(entry)
            elif _may_be_student(entry):
                others.append(entry)
        if not own or any(_id(entry) in self.known_ids for entry in others):
            return False
        bundles = [entry for entry in others if _is_bundle(entry)]
        if any(self._answers(entry)[0] for entry in bundles):
            return False
        answered, own_work = self._answers(folder_of("", own))
        if own_work:
            # Beside a worked `knn.py`, `knn_old.py` is a backup.
            others = [each for each in others if not self.exercises.mentioned_in(_id(each))]
        done: set[str] = set()
        for entry in others:  # Two loose files with work on one exercise are two students.
            if done & (worked := self._answers(entry)[1]):
                return False
            done |= worked
        return bool(own_work or (answered and not bundles and len(others) < 2))

    def _is_split_into_parts(self, entries: list[Entry], *, packed: bool) -> bool:
        """Whether these folders are the parts of one student's work, not several students."""
        parts = [each for each in entries if _may_be_student(each)]
        if not 1 < len(parts) <= _MOST_PARTS or any(_id(each) in self.known_ids for each in parts):
            return False
        names = [_id(each) for each in parts if self._answers(each)[0]]
        named = [self.exercises.mentioned_in(name) for name in names]
        if names and all(map(_NUMBERED_PART.match, names)):
            return True
        # Students all work on the same exercises. Parts do not.
        started = [exercise for each in parts for exercise in self._answers(each)[1]]
        if len(names) < 2 or len(started) > len(set(started)) or not (packed or all(named)):
            return False
        if all(named):
            return True
        self.notes.append(
            f"{listed(names)} answer different exercises, so they were taken as one student's "
            "work. If they are several students, put their ids in a roster."
        )
        return True

    def _is_one_project(self, entries: list[Entry], archive: str) -> bool:
        """Whether an archive holds one file of any name, perhaps with its helpers."""
        code = [each for each in entries if _may_be_student(each)]
        code = [each for each in code if not self._is_project_part(each)]
        if _CLASS_NAME.search(archive) or any(_id(each) in self.known_ids for each in code):
            return False
        if any(map(_is_bundle, code)) or len(code) > 20:
            return False
        return sum(bool(self._answers(each)[0]) for each in code) <= 1

    def _is_project_part(self, entry: Entry) -> bool:
        return isinstance(entry, Folder) and bool(
            _PROJECT_PART.fullmatch(entry.name) or self.exercises.with_stem(entry.name)
        )

    def _answers(self, entry: Entry) -> tuple[set[str], set[str]]:
        """The exercises that it may answer, and those of them with more than a stub."""
        reading = Submission("", entry).inspect(self.wanted)
        return reading.answered, reading.started

    def _students(self, entries: list[Entry], *, beside_others: bool = False) -> list[Submission]:
        beside_others = beside_others or any(map(_is_bundle, entries))
        submissions = []
        for entry in entries:
            if reason := self._why_no_student(entry, beside_others):
                self.notes.append(f"{one_line(entry.name)} was passed over: it {reason}.")
            else:
                submissions.append(Submission(_id(entry), entry))
        return submissions

    def _why_no_student(self, entry: Entry, beside_others: bool) -> str | None:
        if isinstance(entry, Refused) and "/" in entry.name:
            return entry.reason
        if _id(entry) in self.known_ids:
            return None
        if _is_bundle(entry):
            return "is a Python environment" if entry.name == "venv" else None
        if self.is_enrolled(_id(entry)):
            return None
        if not is_source(entry.name):
            return "is not a folder, an archive, a notebook or a Python file"
        if self.exercises.of_file(entry.name):
            return "is named for an exercise, and is in no student's folder"
        if beside_others and not self._answers(entry)[1]:
            return "holds no work on any exercise"
        return None


def _id(entry: Entry) -> str:
    return entry.name if isinstance(entry, Folder) else split(entry.name)[0]


def _is_bundle(entry: Entry) -> bool:
    stem, kind = split(entry.name)
    if isinstance(entry, File):
        return kind is Kind.ARCHIVE
    # A link without an extension may well stand for a folder.
    return isinstance(entry, Folder) or kind is Kind.ARCHIVE or stem == entry.name


def _is_archive(wrappers: list[Entry]) -> bool:
    return any(isinstance(each, File) for each in wrappers)


def _may_be_student(entry: Entry) -> bool:
    return _is_bundle(entry) or is_source(entry.name)
