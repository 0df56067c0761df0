"""Every file of a submission that could be the answer to an exercise."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from grader.source import SourceFile
from grader.submissions import limits
from grader.submissions.definitions import defined_names, has_most, is_untouched
from grader.submissions.examples import leave_out_examples
from grader.submissions.imports import imported_modules
from grader.submissions.inventory import Found, Inventory, Obstacle
from grader.submissions.leftovers import without_leftover_stubs
from grader.submissions.limits import Budget, OverLimit, Unreadable
from grader.submissions.matching import Match, assign_shared_names, matches
from grader.submissions.names import Kind, listed, split
from grader.submissions.notebooks import Notebook
from grader.text import one_line, plain

_MOST_MISNAMED, _LARGEST_MISNAMED = 40, 100_000


class Candidate(Struct, frozen=True):
    source: SourceFile
    folder: str
    match: Match = Match.FIRM
    doubt: str = ""
    """Why a person must decide, should this be the one."""
    notes: tuple[str, ...] = ()
    concern: str = ""
    """For staff: why this file may deserve more than it scores."""
    notebook: bytes = b""
    """As it was saved, if the file is one."""
    cells: frozenset[str] = frozenset()
    """For an exercise that is a notebook: the text of each cell."""
    written: Mapping[str, SourceFile] = {}
    """By path: the modules that running the notebook writes."""
    has_work: bool = True
    """False for an empty file or an untouched stub."""


class Finder:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.exercises = inventory.exercises
        self.wanted = inventory.exercises.wanted
        self.unreadable: dict[str, str] = {}
        """By path: why a file whose name is wrong for an answer was not read."""

    def all(self, *, any_name: bool) -> dict[str, list[Candidate]]:
        """By exercise, the plainest first. A file that cannot be read joins the obstacles."""
        candidates = defaultdict(list)
        for found, is_misnamed in self._files(any_name):
            try:
                if is_misnamed:
                    served = self._under_another_name(found)
                elif split(found.entry.name)[1] is Kind.NOTEBOOK:
                    served = self._from_notebook(found)
                else:
                    served = self._from_python(found)
            except OverLimit:
                raise
            except Unreadable as error:
                if is_misnamed:
                    self.unreadable[plain(found.path)] = f"{Obstacle(found.path, str(error))}."
                else:
                    self.inventory.obstacles.append(Obstacle(found.path, str(error)))
                continue
            for exercise, candidate in served.items():
                candidates[exercise].append(self.tidied(candidate, exercise))
        return _without_helpers(candidates)

    def chosen(self, found: Found, exercise: str) -> Candidate:
        """The file as the answer, whatever its name. Raises Unreadable."""
        if split(found.entry.name)[1] is Kind.NOTEBOOK:
            candidate = self._from_notebook(found, exercise)[exercise]
        else:
            candidate = Candidate(self.inventory.source(found), found.folder)
        return replace(self.tidied(candidate, exercise), doubt="")

    def tidied(self, candidate: Candidate, exercise: str) -> Candidate:
        source = candidate.source
        if exercise in self.wanted.notebooks:
            # Its checks follow the cells, which an exported script has lost.
            match = candidate.match if candidate.notebook else min(candidate.match, Match.PARTIAL)
            handout = _cells_of(self.wanted.handout_notebook(exercise))
            # Its Markdown cells may be answers too.
            work = candidate.cells - handout if candidate.notebook else source.text.strip()
            return replace(candidate, match=match, has_work=bool(work))
        source, notes = without_leftover_stubs(source, self.wanted.blank_tasks(exercise))
        is_blank = is_untouched(source.text, self.wanted[exercise])
        has_work = not (is_blank or self.wanted.is_stub(exercise, source.text))
        return replace(
            candidate, source=source, notes=(*candidate.notes, *notes), has_work=has_work
        )

    def _files(self, any_name: bool) -> Iterator[tuple[Found, bool]]:
        """Each file to try, and whether its name is wrong for an answer."""
        misnamed = []
        for found in sorted(self.inventory.python, key=lambda found: (len(found.path), found.path)):
            if any_name or self.exercises.of_file(found.entry.name):
                yield found, False
            else:
                misnamed.append(found)
        for found in self.inventory.files:
            # What an editor makes of `knn` or `knn.txt`.
            stem, kind = split(found.entry.name)
            is_text = kind is Kind.OTHER and found.entry.name[len(stem) :].lower() in ("", ".txt")
            if is_text and self.exercises.with_stem(stem):
                misnamed.append(found)
        yield from ((found, True) for found in misnamed[:_MOST_MISNAMED])
        yield from ((found, False) for found in self.inventory.notebooks)

    def _from_python(self, found: Found) -> dict[str, Candidate]:
        source = self.inventory.source(found)
        if exercise := self.exercises.of_file(found.entry.name):
            return {exercise: Candidate(source, found.folder)}
        named = self.exercises.mentioned_in(split(found.entry.name)[0])
        matched = matches(defined_names(source.text, self.wanted.variables), named, self.wanted)
        return {
            exercise: Candidate(source, found.folder, match, _doubt(source.name, match, matched))
            for exercise, match in matched.items()
        }

    def _under_another_name(self, found: Found) -> dict[str, Candidate]:
        """A file that would do, for where none of the right name has work in it."""
        if found.entry.size > _LARGEST_MISNAMED:
            return {}
        source = self.inventory.source(found)
        name, defined = one_line(source.name), defined_names(source.text, self.wanted.variables)
        named = self.exercises.mentioned_in(split(found.entry.name)[0])
        candidates = {}
        for exercise, match in matches(defined, named, self.wanted).items():
            tasks = self.wanted[exercise]
            if match is Match.FIRM and not is_untouched(source.text, tasks):
                advice = f"If {name} is your answer, name it {exercise}.py."
                doubt = "" if exercise in named else f"No {exercise}.py has work in it. {advice}"
                rank = Match.MISNAMED if doubt else Match.NEARLY_NAMED
                rivals = (self.wanted[other] for other in named if other != exercise)
                if any(defined.intersection(tasks, names) for names in rivals):
                    doubt = (
                        f"{name} is for several exercises that share names. Give each its own file."
                    )
                note = f"{name} was taken for {exercise}.py."
                candidates[exercise] = Candidate(source, found.folder, rank, doubt, (note,))
        return candidates

    def _from_notebook(self, found: Found, chosen_for: str = "") -> dict[str, Candidate]:
        data = self.inventory.load(found, limits.NOTEBOOK_BYTES)
        notebook = Notebook(plain(found.path), data, self.inventory.budget)
        title = chosen_for or self.exercises.of_file(found.entry.name)
        named = [title] if title else self._named_by(found, notebook)
        if as_it_is := [exercise for exercise in named if exercise in self.wanted.notebooks]:
            whole = Candidate(
                notebook.source(), found.folder, notebook=data, cells=_cells(notebook)
            )
            return dict.fromkeys(as_it_is, whole)
        written = notebook.take_written_files(self._is_answer)
        written = {found.folder + path: source for path, source in written.items()}
        if notebook.examples:
            own = {
                each.name for each in notebook.definitions() if each.cell not in notebook.examples
            }
            served = named or matches(own, (), self.wanted) or self.wanted
            leave_out_examples(notebook, [task for each in served for task in self.wanted[each]])
        definitions = notebook.definitions()
        defined = {each.name for each in definitions}
        if variables := self.wanted.variables:
            defined |= defined_names(notebook.source().text, variables) & variables
        matched = matches(defined, named, self.wanted)
        if title:
            # Its functions may be bound in a way that only running it shows.
            matched.setdefault(title, Match.PARTIAL)
        hidden, tangled = assign_shared_names(
            definitions,
            {
                exercise: self.wanted[exercise]
                for exercise, match in matched.items()
                if match is Match.FIRM or not named
            },
        )
        name, candidates = one_line(notebook.name), {}
        for exercise, match in matched.items():
            doubt, notes, others = _doubt(name, match, matched), [], hidden.get(exercise, [])
            if exercise in tangled:
                doubt = (
                    f"{name} defines {tangled[exercise]} for several exercises, and it is not "
                    f"clear which is for {exercise}. Keep each exercise in a notebook of its own."
                )
            elif others:
                places = listed(f"{each.name} in cell {each.cell}" for each in others)
                notes.append(
                    f"{name}: for {exercise}, these were left to other exercises: {places}."
                )
            source = notebook.source(without=others)
            concern = _answers_in_prose(notebook, source, self.wanted[exercise])
            notes += [concern] if concern else []
            candidates[exercise] = Candidate(
                source, found.folder, match, doubt, tuple(notes), concern, data, written=written
            )
        return candidates

    def _named_by(self, found: Found, notebook: Notebook) -> list[str]:
        """The exercises that its name or its folder speaks of, or whose handout it grew from."""
        if named := self.exercises.mentioned_in(split(found.entry.name)[0]):
            return named
        cells = _cells(notebook)
        shares = {
            exercise: len(cells & handout) / len(handout)
            for exercise in sorted(self.wanted.notebooks)
            if (handout := _cells_of(self.wanted.handout_notebook(exercise)))
        }
        if shares and max(shares.values()) > 0.5:
            return [max(shares, key=shares.__getitem__)]
        parent = self.exercises.with_stem(PurePosixPath(found.folder).name)
        return [parent] if parent and parent not in self.wanted.notebooks else []

    def _is_answer(self, path: str, text: str) -> bool:
        defined = defined_names(text)
        is_named = self.exercises.of_file(PurePosixPath(path).name) is not None
        return is_named or any(has_most(defined, tasks) for tasks in self.wanted.values())


def _cells(notebook: Notebook) -> frozenset[str]:
    return frozenset(map(str.strip, notebook.texts.values())) - {""}


@lru_cache(maxsize=64)
def _cells_of(handout: bytes) -> frozenset[str]:
    return _cells(Notebook("", handout, Budget()))


def _answers_in_prose(notebook: Notebook, source: SourceFile, tasks: Collection[str]) -> str:
    in_prose = notebook.code_in_prose(tasks)
    defined = defined_names(source.text) if in_prose else set()
    return " ".join(
        f"{one_line(notebook.name)}, cell {cell} defines `{task}`, but it is a text cell, "
        "so it was not run. Make it a code cell."
        for task, cell in sorted(in_prose.items())
        if task not in defined or is_untouched(source.text, [task])
    )


def _without_helpers(candidates: dict[str, list[Candidate]]) -> dict[str, list[Candidate]]:
    """A file of another name that a real answer imports is its helper."""
    everyone = [each for found in candidates.values() for each in found]
    renamed = [each for each in everyone if each.match in (Match.MISNAMED, Match.NEARLY_NAMED)]
    if not renamed:
        return candidates
    answers = (each.source.text for each in everyone if each.match is Match.FIRM)
    imported = {name for text in answers for name in imported_modules(text)}
    helpers = [
        each
        for each in renamed
        if PurePosixPath(each.source.name).stem in imported and each.source.name.endswith(".py")
    ]
    return {
        exercise: [each for each in found if each not in helpers]
        for exercise, found in candidates.items()
    }


def _doubt(name: str, match: Match, matched: dict[str, Match]) -> str:
    if match is not Match.DOUBTFUL:
        return ""
    fitting = listed(exercise for exercise in matched if matched[exercise] is Match.DOUBTFUL)
    return f"{one_line(name)} could be for any of {fitting}. Name the file for its exercise."
