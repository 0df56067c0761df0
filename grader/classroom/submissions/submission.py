"""One student's submission, and reading it into a `Work`.

`Inventory` lists its files, `CandidateFinder` finds those that could answer an exercise, and
`Chooser` picks one for each, or gives the reason why it cannot.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from grader.classroom.submissions import limits
from grader.classroom.submissions.choosing import Chooser
from grader.classroom.submissions.entries import Entry, Folder, Refused, disk_folder
from grader.classroom.submissions.inventory import Inventory, ListedFile, UnreadFile
from grader.classroom.submissions.limits import OverLimit, Unreadable, check_size
from grader.classroom.submissions.names import is_source
from grader.classroom.submissions.wanted import Wanted
from grader.course.work import Work
from grader.errors import GraderError
from grader.results.model import Identity
from grader.text import plain


@dataclass
class Reading:
    """The outcome of reading one submission."""

    work: Work
    started: set[str] = field(default_factory=set)
    """The exercises that it has work on, or may have in a file that was not read."""
    answered: set[str] = field(default_factory=set)
    """The started exercises, and those that it has only an untouched stub for."""
    rivals: dict[str, list[str]] = field(default_factory=dict)
    """By exercise: the files that staff may choose from."""
    inventory: Inventory | None = None

    def files(self) -> Iterator[tuple[str, bytes | Unreadable]]:
        """Each file's path, with its content or the reason why it cannot be kept."""
        if self.inventory is None:
            return
        offered = {path for paths in self.rivals.values() for path in paths}
        files = [found for found in self.inventory.checkpoints if plain(found.path) in offered]
        files += sorted(self.inventory.files, key=self._importance)
        listed = {found.path for found in files}
        for unread_file in self.inventory.unread[: limits.KEPT_FILES]:
            if unread_file.path not in listed:
                yield plain(unread_file.path), Unreadable(unread_file.reason)
        room = limits.KEPT_BYTES
        for found in files[: limits.KEPT_FILES]:
            try:
                check_size(size := found.entry.size, limits.KEPT_FILE_BYTES)
                if size > room:
                    most = limits.KEPT_BYTES // limits.MB
                    raise Unreadable(f"is past the limit of {most} MB in all")
                room -= size
                yield plain(found.path), found.entry.load()
            except Unreadable as error:
                yield plain(found.path), error
        if more := len(files[limits.KEPT_FILES :]):
            yield f"{more:,} more files", Unreadable(f"are past the limit of {limits.KEPT_FILES:,}")

    def _importance(self, found: ListedFile) -> tuple[bool, int]:
        """A sort key: code and answers first, then shallow files, since data sets lie deeper."""
        assert self.inventory is not None
        is_written = self.inventory.wanted.is_written_answer(found.entry.name)
        answers = (file.name for files in self.work.answers.values() for file in files.values())
        is_answer = is_source(found.path) or is_written or plain(found.path) in answers
        return not is_answer, found.path.count("/")


class Submission(Struct, frozen=True):
    """A student's hand-in. Its files are not opened until it is read."""

    id: str
    """Safe as a file name anywhere, and unique in its class whatever the letter case."""
    root: Entry
    """The student's folder, or their only file."""
    identity: Identity = Identity()
    members: tuple[Identity, ...] = ()
    """The rest of the group, where the LMS names them."""
    submitted_at: datetime | None = None
    """From the LMS. Without a zone, the time is in the course's zone."""
    late: bool = False
    due: datetime | None = None
    """This student's own deadline in the LMS."""
    flags: tuple[str, ...] = ()
    """For staff, such as that the LMS holds the work as a draft."""
    lms_attempt: str = ""
    """The LMS's identifier for this attempt, by which `push` notices a later one."""
    notes: tuple[str, ...] = ()
    """For the student, such as which attempt counts."""
    timestamps: dict[str, str] = {}
    """The text of nbgrader's time of submission, by folder, such as `ps1/`."""

    def inspect(self, wanted: Wanted, choices: Mapping[str, str] | None = None) -> Reading:
        """Read the files. Each exercise ends up in the work's `modules`, `missing` or `unclear`.

        `choices` has, by exercise, the path of the file that staff chose as the answer.
        """
        root = self.root
        try:
            if isinstance(root, Refused):
                raise Unreadable(root.reason)
            entries = root.children() if isinstance(root, Folder) else [root]
        except Unreadable as error:
            return _all_unclear(wanted, f"{UnreadFile(root.name, str(error))}.")
        reading = read_entries(entries, wanted, choices, any_name=self.is_lone_script)
        reading.work.notes.extend(self.notes)
        return reading

    @property
    def is_lone_script(self) -> bool:
        """Whether it is one .py file, which is named for the student and so matched by content."""
        return not isinstance(self.root, Folder) and self.root.name.lower().endswith(".py")


def read_folder(folder: Path, wanted: Wanted) -> Work:
    """Read a student's working directory. Archives, such as earlier hand-ins, are not opened."""
    try:
        entries = disk_folder("", str(folder)).children()
    except Unreadable as error:
        raise GraderError(f"{folder} {error}. Run this in the folder of your work.") from error
    return read_entries(entries, wanted, working_directory=True).work


def read_entries(
    entries: Sequence[Entry],
    wanted: Wanted,
    choices: Mapping[str, str] | None = None,
    *,
    working_directory: bool = False,
    any_name: bool = False,
) -> Reading:
    """With `any_name`, a Python file is matched by what it defines, as a notebook is."""
    inventory = None
    try:
        inventory = Inventory(entries, wanted, working_directory=working_directory)
        chooser = Chooser(inventory, choices or {})
        work = chooser.work(any_name=any_name)
        return Reading(work, chooser.started, chooser.answered, chooser.rivals, inventory)
    except OverLimit as error:
        whole = "This folder" if working_directory else "This submission"
        return _all_unclear(wanted, f"{whole} {error}, so it was not read.", inventory)


def _all_unclear(wanted: Wanted, reason: str, inventory: Inventory | None = None) -> Reading:
    work = Work(unclear=dict.fromkeys(wanted, reason))
    return Reading(work, set(wanted), set(wanted), inventory=inventory)
