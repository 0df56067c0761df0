"""From one student's files to one module for each exercise, or the reason why not."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from grader.cells import python_cell
from grader.errors import GraderError
from grader.source import SourceFile, Work
from grader.submissions.candidates import Candidate, find_candidates
from grader.submissions.definitions import defined_names, essence, has_most, is_untouched
from grader.submissions.entries import Entry, Refused, disk_folder
from grader.submissions.imports import Helpers, Unclear, imported_modules
from grader.submissions.inventory import Inventory, Obstacle
from grader.submissions.limits import OverLimit, Unreadable
from grader.submissions.names import Exercises, Kind, Wanted, is_typed_entry, listed, split
from grader.text import one_line


def read_folder(folder: Path, wanted: Wanted) -> Work:
    """A student's working directory. Archives in it, such as earlier hand-ins, stay shut."""
    try:
        entries = disk_folder("", str(folder)).children()
    except Unreadable as error:
        raise GraderError(f"{folder} {error}. Run this in the folder of your work.") from error
    return read_entries(entries, wanted, working_directory=True)


def read_entries(
    entries: Sequence[Entry],
    wanted: Wanted,
    *,
    working_directory: bool = False,
    any_name: bool = False,
) -> Work:
    """With `any_name`, a Python file is matched by what it defines, as a notebook is."""
    try:
        inventory = Inventory(entries, working_directory=working_directory)
        return _Reading(inventory, wanted).work(any_name=any_name)
    except OverLimit as error:
        whole = "This folder" if working_directory else "This submission"
        return Work(unclear=dict.fromkeys(wanted, f"{whole} {error}, so it was not read."))


def refused(entry: Refused, wanted: Wanted) -> Work:
    return Work(unclear=dict.fromkeys(wanted, f"{Obstacle(entry.name, entry.reason)}."))


def _essence(text: str, names: Sequence[str]) -> str:
    # Colab leaves shell lines in the script that it exports.
    return essence("\n".join(python_cell(0, text).lines), names)


class _Reading:
    def __init__(self, inventory: Inventory, wanted: Wanted) -> None:
        self.inventory = inventory
        self.wanted = wanted
        self.exercises = Exercises(wanted)
        self.chosen: dict[str, Candidate] = {}
        self.missing: dict[str, str] = {}
        self.unclear: dict[str, str] = {}
        self.notes: list[str] = []
        self.concerns: dict[str, str] = {}

    def work(self, *, any_name: bool) -> Work:
        candidates = find_candidates(self.inventory, self.exercises, any_name=any_name)
        for exercise in self.wanted:
            self._choose(exercise, candidates.get(exercise, []))
        self._notice_misplaced_answers()
        helpers = self._helpers()
        self._spread_doubt(helpers)
        modules: dict[str, SourceFile] = {}
        for exercise, candidate in self.chosen.items():
            if exercise not in self.unclear:
                modules |= {exercise: candidate.source, **helpers.get(exercise, {})}
        self.notes += [f"{each}, so it was passed over." for each in self._unexplained()[:10]]
        notebooks = {
            exercise: candidate.notebook
            for exercise, candidate in self.chosen.items()
            if candidate.notebook and exercise in modules
        }
        return Work(modules, self.missing, self.unclear, self.notes, self.concerns, notebooks)

    def _choose(self, exercise: str, candidates: list[Candidate]) -> None:
        names = self.wanted[exercise]
        obstacles = self.inventory.obstacles
        worked = candidates
        if len(candidates) > 1 or obstacles:
            worked = [each for each in candidates if not is_untouched(each.source.text, names)]
            obstacles = [each for each in obstacles if self._may_hide(each, exercise, bool(worked))]
        if obstacles:
            self.unclear[exercise] = " ".join(f"{each}." for each in obstacles[:3])
            return
        if not candidates:
            self._without_answer(exercise)
            return
        started = worked
        if len(worked) > 1:
            best = max(each.claim for each in worked)
            worked = [each for each in worked if each.claim == best]
            # Beside the handout's own files, the others are the student's backups.
            home = f"exercises/{exercise}/{exercise}"
            in_place = [each for each in worked if split(each.source.name)[0] == home]
            worked = in_place if in_place and self.inventory.working_directory else worked
            texts = {each.source.text for each in worked}
            if len(texts) > 1 and len({_essence(text, names) for text in texts}) > 1:
                self.unclear[exercise] = (
                    f"Several files could be the answer to {exercise}, and they differ: "
                    f"{listed(each.source.name for each in worked)}. Keep only one of them."
                )
                return
        chosen = (worked or candidates)[0]
        if chosen.doubt:
            self.unclear[exercise] = f"{chosen.doubt} {self._found}"
            return
        self.chosen[exercise] = chosen
        if chosen.note:
            self.notes.append(chosen.note)
        if rivals := [each for each in started if each is not chosen]:
            others = listed(each.source.name for each in rivals)
            self.notes.append(
                f"{exercise} was read from {one_line(chosen.source.name)}, not from {others}."
            )
            lesser = [each for each in rivals if each.claim < chosen.claim]
            if any(has_most(defined_names(each.source.text), names) for each in lesser):
                self.concerns[exercise] = f"{self.notes[-1]} See which the student meant."

    def _notice_misplaced_answers(self) -> None:
        for own, candidate in self.chosen.items() if self.missing else ():
            source = candidate.source
            beyond = defined_names(source.text).difference(self.wanted[own])
            for exercise in self.missing if beyond else ():
                if has_most(beyond, self.wanted[exercise]):
                    self.concerns[exercise] = f"Its functions are in {one_line(source.name)}."

    def _may_hide(self, obstacle: Obstacle, exercise: str, answered: bool) -> bool:
        """Whether the exercise's answer, or a rival to the one found, may be in there."""
        if named := self.exercises.of_file(obstacle.name):
            return named == exercise
        is_helper = split(obstacle.name)[1] is Kind.PYTHON and len(self.inventory.paths) > 1
        return not answered and not is_helper

    def _unexplained(self) -> list[Obstacle]:
        said = " ".join(set(self.unclear.values()))
        return [each for each in self.inventory.obstacles[:100] if str(each) not in said]

    def _without_answer(self, exercise: str) -> None:
        has_code = self.inventory.python or self.inventory.notebooks
        if not has_code and any(map(is_typed_entry, self.inventory.paths)):
            self.unclear[exercise] = (
                f"The work was handed in as text or as a link, not as {exercise}.py. {self._found}"
            )
            return
        absent = f"No {exercise}.py was found, and no notebook that defines its functions."
        self.missing[exercise] = f"{absent} {self._found}"

    @cached_property
    def _found(self) -> str:
        paths = sorted(self.inventory.paths, key=lambda path: split(path)[1] is Kind.OTHER)
        return f"Found: {listed(paths)}." if paths else "There are no files at all."

    def _helpers(self) -> dict[str, dict[str, SourceFile]]:
        inventory = self.inventory
        plain_names = {f"{exercise}.py" for exercise in self.chosen}
        files = (*inventory.python, *inventory.tests)
        if not inventory.obstacles and all(each.path in plain_names for each in files):
            return {}
        helpers = Helpers(inventory, self.wanted)
        found = {}
        for exercise, candidate in self.chosen.items():
            try:
                found[exercise] = helpers.of(candidate.source, candidate.folder)
            except Unclear as error:
                self.unclear[exercise] = f"{exercise} imports a module that was not read. {error}"
        # All exercises share one set of modules, so a name can stand for only one text.
        versions: dict[str, dict[str, str]] = {}
        for modules in found.values():
            for name, source in modules.items():
                versions.setdefault(name, {})[source.text] = source.name
        for exercise, modules in found.items():
            for name in modules:
                if len(versions[name]) > 1:
                    self.unclear[exercise] = (
                        f"Different files are imported as {name}: "
                        f"{listed(versions[name].values())}. Give each a name of its own."
                    )
        return found

    def _spread_doubt(self, helpers: dict[str, dict[str, SourceFile]]) -> None:
        """An exercise that imports an unclear one would fail through no fault of its own."""
        if not self.unclear:
            return
        imports = {
            exercise: {
                name
                for source in (candidate.source, *helpers.get(exercise, {}).values())
                for name in imported_modules(source.text)
            }
            for exercise, candidate in self.chosen.items()
        }
        pending = list(self.unclear)
        for doubted in pending:
            for exercise, names in imports.items():
                if doubted in names and exercise not in self.unclear:
                    self.unclear[exercise] = (
                        f"{exercise} imports {doubted}. {self.unclear[doubted]}"
                    )
                    pending.append(exercise)
