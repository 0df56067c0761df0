"""One student's submission, as found but not yet read."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from grader.results.model import Identity
from grader.source import Work
from grader.submissions.entries import Entry, Folder, Refused
from grader.submissions.keeping import files_to_keep
from grader.submissions.limits import Unreadable
from grader.submissions.names import Wanted
from grader.submissions.work import read_entries, refused


class Submission(Struct, frozen=True):
    """Holds no content and no open file, so it is cheap to send to another process."""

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
    """How the LMS knows this attempt, by which `push` notices a later one."""
    notes: tuple[str, ...] = ()
    """For the student, such as which attempt counts."""
    earlier: tuple[Entry, ...] = ()
    """The files of attempts that do not count."""

    def read(self, wanted: Wanted) -> Work:
        """Each wanted exercise ends in one of `modules`, `missing` and `unclear`."""
        if isinstance(self.root, Refused):
            return refused(self.root, wanted)
        if isinstance(self.root, Folder):
            try:
                work = read_entries(self.root.children(), wanted)
            except Unreadable as error:
                return refused(Refused(self.root.name, str(error)), wanted)
        else:
            # A bare Python file has the student's name, so that cannot tell the exercise.
            bare = self.root.name.lower().endswith(".py")
            work = read_entries([self.root], wanted, any_name=bare)
        work.notes.extend(self.notes)
        if self.earlier and work.missing:
            for name in work.missing.keys() - read_entries(self.earlier, wanted).missing.keys():
                work.concerns[name] = "The latest attempt lacks it, but an earlier one may have it."
        return work

    def files(self) -> Iterator[tuple[str, bytes | Unreadable]]:
        """Each file's path, with its content or the reason why it is not kept."""
        return files_to_keep(self.root)


class ClassList(Struct, frozen=True):
    submissions: list[Submission]
    """In order of id."""
    notes: list[str]
    """For staff: entries that were passed over or match no one."""
