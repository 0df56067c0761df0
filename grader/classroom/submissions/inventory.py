"""Listing one submission: its sources, its other files, and what could not be opened."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import decode_source

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.submissions import limits
from grader.classroom.submissions.entries import Entry, File, Folder, Refused
from grader.classroom.submissions.limits import Budget, Unreadable, check_length, check_size
from grader.classroom.submissions.names import Kind, is_junk, is_source, is_tool_folder, split
from grader.classroom.submissions.wanted import Wanted
from grader.course.work import SourceFile
from grader.text import one_line, plain

_VENV_FOLDERS = frozenset({"bin", "scripts", "lib", "lib64", "include", "share", "etc", "man"})


class ListedFile(Struct, frozen=True):
    folder: str
    """Empty, or ending in a slash."""
    entry: File

    @property
    def path(self) -> str:
        return self.folder + self.entry.name


class UnreadFile(Struct, frozen=True):
    """A file, folder or archive that could not be read, and may hold work."""

    path: str
    reason: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def __str__(self) -> str:
        return f"{one_line(self.path)} {self.reason}"


class Inventory:
    """The files of one submission, by kind. Raises OverLimit if it is too large as a whole."""

    def __init__(
        self, entries: Sequence[Entry], wanted: Wanted, *, working_directory: bool = False
    ) -> None:
        self.wanted = wanted
        self.python: list[ListedFile] = []
        self.importable: list[ListedFile] = []
        """Tests and copies of provided modules: never an answer, though one may import them."""
        self.notebooks: list[ListedFile] = []
        self.unread: list[UnreadFile] = []
        self.paths: list[str] = []
        self.files: list[ListedFile] = []
        """Every file but the archives that were opened."""
        self.checkpoints: list[ListedFile] = []
        """Jupyter's automatic copies of notebooks and Python files."""
        self.has_hidden_files = False
        self.budget = Budget()
        self.working_directory = working_directory
        self._texts: dict[str, SourceFile] = {}
        self._build_folders: list[Callable[[], None]] = []
        self._walk(entries, "", 0, 0, on_disk=True)
        # build/ and dist/ usually hold stale copies, so they are read only if no other code exists.
        while self._build_folders and not (self.python or self.notebooks):
            self._build_folders.pop(0)()

    def load(self, found: ListedFile, limit: int) -> bytes:
        size = found.entry.size
        check_size(size, limit)
        self.budget.sources.spend(1)
        self.budget.memory.spend(size)
        return found.entry.load()

    def source(self, found: ListedFile) -> SourceFile:
        if found.path not in self._texts:
            data = self.load(found, limits.PYTHON_BYTES)
            self.budget.code.spend(len(data))
            if data.lstrip().startswith(b"{") and b'"cell_type"' in data:
                raise Unreadable("is a notebook, not a Python file. Give it the ending .ipynb")
            check_length(text := _decode(data))
            self._texts[found.path] = SourceFile(plain(found.path), text)
        return self._texts[found.path]

    def is_provided(self, path: str) -> bool:
        """Whether it is a copy of a file that the course provides."""
        providers = [exercise.name for exercise, _ in self.wanted.provided_as(path)]
        *folders, name = path.split("/")
        # One exercise may provide a module that is the answer to another.
        if providers and self.wanted.of_file(name):
            return not set(providers).isdisjoint(folders)
        return bool(providers)

    def _walk(
        self, entries: Sequence[Entry], folder: str, depth: int, archives: int, *, on_disk: bool
    ) -> None:
        if on_disk:  # An archive's entries are counted when it is opened.
            self.budget.entries.spend(len(entries))
        for entry in _with_unique_names(self._without_clutter(entries, folder)):
            path = folder + entry.name
            try:
                if isinstance(entry, Refused):
                    raise Unreadable(entry.reason)
                if isinstance(entry, Folder):
                    if depth >= limits.FOLDER_DEPTH:
                        raise Unreadable(f"lies more than {limits.FOLDER_DEPTH} folders deep")
                    inside = entry.children(), path + "/", depth + 1, archives
                    if entry.name.lower() in ("build", "dist"):
                        self._build_folders.append(partial(self._walk, *inside, on_disk=on_disk))
                    else:
                        self._walk(*inside, on_disk=on_disk)
                    continue
                if inner := self._add(ListedFile(folder, entry), archives):
                    self.files.pop()
                    self._walk(inner, path + "/", depth, archives + 1, on_disk=False)
                    continue
            except Unreadable as error:
                self.unread.append(UnreadFile(path, str(error)))
            self.paths.append(path)

    def _add(self, found: ListedFile, archives: int) -> list[Entry]:
        """List a file. If it is an archive, return what is in it."""
        self.files.append(found)
        name = found.entry.name
        kind, is_provided = split(name)[1], self.is_provided(found.path)
        if kind is Kind.PYTHON and name not in ("conftest.py", "test_public.py"):
            is_test = name.startswith("test_") and not self.wanted.of_file(name)
            (self.importable if is_provided or is_test else self.python).append(found)
        elif kind is Kind.NOTEBOOK and not is_provided:
            self.notebooks.append(found)
        elif kind is Kind.ARCHIVE and not (self.working_directory or is_provided):
            return self._unpack(found.entry, archives)
        return []

    def _unpack(self, archive: File, depth: int) -> list[Entry]:
        from grader.classroom.submissions.archives import unpack

        if depth >= limits.ARCHIVE_DEPTH:
            raise Unreadable(f"is past the limit of {limits.ARCHIVE_DEPTH} archives in one another")
        return unpack(archive, self.budget)

    def _without_clutter(self, entries: Sequence[Entry], folder: str) -> list[Entry]:
        names = {entry.name for entry in entries}
        unwanted: set[str] = set()
        if "conda-meta" in names:  # `conda create --prefix .` leaves the work among its folders.
            return [each for each in entries if is_source(each.name) and not is_junk(each.name)]
        if "pyvenv.cfg" in names:  # `python -m venv .` leaves the work beside these.
            unwanted |= _VENV_FOLDERS | {"pyvenv.cfg"}
        if "test_public.py" in names or "exercise.toml" in names:
            unwanted.add("support.py")
        if "course.toml" in names and self.working_directory:
            unwanted |= {"solutions", "tests"}
        kept = []
        for entry in entries:
            is_folder = isinstance(entry, Folder)
            if isinstance(entry, Folder) and entry.name == ".ipynb_checkpoints":
                self._list_checkpoints(entry, f"{folder}{entry.name}/")
            if is_junk(entry.name) and "/" not in entry.name:
                self.has_hidden_files |= is_folder or entry.name.endswith("~")
            elif entry.name.lower() not in unwanted and not (
                is_folder and is_tool_folder(entry.name)
            ):
                kept.append(entry)
        return kept

    def _list_checkpoints(self, checkpoints: Folder, path: str) -> None:
        with suppress(Unreadable):
            files = (each for each in checkpoints.children()[:100] if isinstance(each, File))
            self.checkpoints += [ListedFile(path, each) for each in files if is_source(each.name)]


def _with_unique_names(entries: list[Entry]) -> Iterator[Entry]:
    """Number repeated names, since an archive or an LMS download can hold one name twice."""
    seen: Counter[str] = Counter()
    for entry in entries:
        seen[entry.name] += 1
        if seen[entry.name] > 1:
            stem = split(entry.name)[0]
            entry = replace(entry, name=f"{stem} ({seen[entry.name]}){entry.name[len(stem) :]}")
        yield entry


def _decode(data: bytes) -> str:
    advice = "save it as UTF-8"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Unreadable(f"is saved as UTF-16, which Python cannot read; {advice}")
    if b"\0" in data:
        raise Unreadable(f"holds null bytes, so it is binary or UTF-16; {advice} text")
    try:
        text = decode_source(data)
        text.encode("utf-8")  # Some declared codecs can make lone surrogates.
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"is not valid {error.encoding.upper()} on line {line}"
        raise Unreadable(f"{cause}, so Python cannot decode it; {advice}") from error
    except (SyntaxError, ValueError, LookupError) as error:
        cause = one_line(str(error), 100)
        raise Unreadable(f"cannot be decoded by Python ({cause}); {advice}") from error
    return text
