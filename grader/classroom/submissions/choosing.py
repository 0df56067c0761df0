"""Chooses each exercise's answer among a submission's candidate files.

A doubt never becomes a zero: each exercise ends up chosen, missing, or unclear for staff to settle.
Staff's choice wins; otherwise files with work beat stubs, then the latest attempt, then the surest
match. A tie between files that differ, or an unreadable file that may be the answer, makes the
exercise unclear, and with it every exercise that imports it.
"""

from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from grader.classroom.submissions.answers import AnswerFinder
from grader.classroom.submissions.candidates import Candidate, CandidateFinder
from grader.classroom.submissions.copies import relevant_code
from grader.classroom.submissions.definitions import defined_in_text, has_most
from grader.classroom.submissions.imports import Helpers, Unclear, imported_modules
from grader.classroom.submissions.inventory import Inventory, UnreadFile
from grader.classroom.submissions.limits import Unreadable
from grader.classroom.submissions.matching import Match
from grader.classroom.submissions.names import Kind, is_source, listed, recency, split
from grader.classroom.submissions.own_data import own_data
from grader.classroom.submissions.unused import UnusedFiles, edited_copies
from grader.course.work import AnswerFile, SourceFile, Work
from grader.text import one_line, plain, source_bytes

# The files that Canvas and Moodle make of a typed text or link.
_TYPED_ENTRIES = ("text.html", "link.html", "onlinetext.html")
_MOST_OFFERED = 20


class Chooser:
    def __init__(self, inventory: Inventory, choices: Mapping[str, str]) -> None:
        self.inventory = inventory
        self.wanted = inventory.wanted
        self.started: set[str] = set()
        self.answered: set[str] = set()
        self.rivals: dict[str, list[str]] = {}
        self._choices = choices
        self._finder = CandidateFinder(inventory)
        self._chosen: dict[str, Candidate] = {}
        self._unclear: dict[str, str] = {}
        self._notes: dict[str, list[str]] = {}
        self._concerns: dict[str, str] = {}
        self._answers: dict[str, dict[str, AnswerFile]] = {}
        self._finders: dict[str, AnswerFinder] = {}

    def work(self, *, any_name: bool) -> Work:
        candidates = self._finder.by_exercise(any_name=any_name)
        with_main = [name for name in self.wanted if name not in self.wanted.without_main]
        for exercise in with_main:
            self._choose(exercise, candidates.get(exercise, []))
        self._find_inside_other_answers()
        for exercise in self._choices.keys() & with_main:
            self._follow_choice(exercise)
        asking = self.wanted.with_answers
        earlier_first = sorted(asking, key=lambda name: len(asking[name].settings.carried_over))
        with_work = {name for name in earlier_first if self._find_answers(name)}
        helpers = self._all_helpers()
        self._add_own_data(helpers)
        self.started = {name for name, one in self._chosen.items() if one.has_work}
        self.started |= self._unclear.keys()
        self.answered = self.started | self._chosen.keys()
        if not self.inventory.working_directory:
            used = [one.source for name in with_main for one in candidates.get(name, ())]
            used += [source for found in helpers.values() for source in found.values()]
            names = {file.name for files in self._answers.values() for file in files.values()}
            unused = UnusedFiles(self.inventory, names.union(source.name for source in used))
            self._refer_unanswered_to_staff(unused, with_work)
        self._mark_importers_unclear(helpers)
        return self._assembled(helpers)

    def _assembled(self, helpers: dict[str, dict[str, SourceFile]]) -> Work:
        work = Work(
            unclear=self._unclear, concerns=self._concerns, edited=edited_copies(self.inventory)
        )
        for exercise in self.wanted:
            if exercise in self._unclear:
                continue
            if candidate := self._chosen.get(exercise):
                work.modules.update({exercise: candidate.source, **helpers.get(exercise, {})})
                notes = (*candidate.notes, *self._notes.get(exercise, ()))
                work.notes.extend(note for note in notes[:10] if note not in work.notes)
                work.notes_by_exercise[exercise] = list(notes[:10])
                if candidate.notebook:
                    work.notebooks[exercise] = candidate.notebook
                if self._answers.get(exercise):
                    work.answers[exercise] = self._answers[exercise]
                if candidate.concern:
                    work.concerns.setdefault(exercise, candidate.concern)
            else:
                work.missing[exercise] = self._why_missing(exercise)
        said = " ".join(set(self._unclear.values()))
        unexplained = [each for each in self.inventory.unread[:100] if str(each) not in said]
        work.notes.extend(f"{each}, so it was passed over." for each in unexplained[:10])
        return work

    def _choose(self, exercise: str, candidates: list[Candidate]) -> None:
        worked = [each for each in candidates if each.has_work]
        if len(worked) > 1:
            self.rivals[exercise] = [each.source.name for each in worked]
            latest = max(recency(each.source.name) for each in worked)
            worked = [each for each in worked if recency(each.source.name) == latest]
        found_in = recency(worked[0].source.name) if worked else None
        unread = [
            each
            for each in self.inventory.unread
            if self._may_hold_answer(each, exercise, found_in)
        ]
        if unread:
            self._unclear[exercise] = " ".join(f"{each}." for each in unread[:3])
            if worked:
                self.rivals.setdefault(exercise, [worked[0].source.name])
            return
        if not candidates:
            return
        best = self._best(exercise, worked) or self._best(exercise, candidates)[:1]
        if len(best) > 1 and self._differ(exercise, best):
            self._unclear[exercise] = (
                f"Several files could be the answer to {exercise}, and they differ: "
                f"{listed(each.source.name for each in best)}. Only one can count."
            )
        elif best[0].doubt:
            self._unclear[exercise] = f"{best[0].doubt} {self._files_found}"
            self.rivals.setdefault(exercise, [best[0].source.name])
        else:
            self._chosen[exercise] = best[0]
            self._note_rivals(exercise, [each for each in worked if each is not best[0]])

    def _find_answers(self, name: str) -> bool:
        """Take the exercise's further `answers`. True if the student has worked on any."""
        exercise, main = self.wanted.with_answers[name], self._chosen.get(name)
        choice = "" if exercise.has_main else self._choices.get(name, "")
        finder = AnswerFinder(self.inventory, exercise, main, choice)
        try:
            found = finder.find(self._finders)
        except Unclear as error:
            self._unclear.setdefault(name, str(error))
            if error.rivals and not exercise.has_main:
                self.rivals[name] = error.rivals
            return False
        self._answers[name], self._finders[name] = found, finder
        self._notes[name] = [*self._notes.get(name, ()), *finder.notes, *finder.doubts]
        if finder.doubts and (found or exercise.has_main):
            self._concerns.setdefault(name, " ".join([*finder.doubts, self._files_found]))
        has_work = not all(exercise.is_as_handed_out(p, f.content) for p, f in found.items())
        if main and has_work:
            self._chosen[name] = replace(main, has_work=True)
        if found and not exercise.has_main:
            path, first = next(iter(found.items()))
            # Helpers are looked for from the folder that the answers' paths start in.
            is_in_place = f"/{first.name}".endswith(f"/{path}")
            folder = first.name[: -len(path) if is_in_place else first.name.rfind("/") + 1]
            empty = SourceFile(exercise.stub.name, "")
            self._chosen[name] = Candidate(empty, folder, has_work=has_work)
        if not exercise.has_main and (choice or finder.rivals):
            self.rivals[name] = [*dict.fromkeys(filter(None, [*finder.rivals, choice]))]
        return has_work

    def _best(self, exercise: str, worked: list[Candidate]) -> list[Candidate]:
        surest = max((each.match for each in worked), default=None)
        best = [each for each in worked if each.match == surest]
        # In a working directory the handout's own file wins, and the others are backups.
        home = f"exercises/{exercise}/{exercise}"
        close = (each for each in worked if each.match in (surest, Match.INCOMPLETE))
        in_place = [each for each in close if split(each.source.name)[0] == home]
        return in_place if in_place and self.inventory.working_directory else best

    def _differ(self, exercise: str, copies: list[Candidate]) -> bool:
        try:
            helpers = [self._helpers_of(exercise, each) for each in copies]
        except Unclear:
            return True
        for name in {name for found in helpers for name in found}:
            if len({found[name].text for found in helpers if name in found}) > 1:
                return True
        texts = {each.source.text for each in copies}
        if len({each.cells for each in copies}) > 1:
            return True
        tasks = self.wanted.entry_points(exercise)
        return len(texts) > 1 and len({relevant_code(text, tasks) for text in texts}) > 1

    def _note_rivals(self, exercise: str, rivals: list[Candidate]) -> None:
        if not rivals:
            return
        chosen, others = self._chosen[exercise], listed(each.source.name for each in rivals)
        note = f"{exercise} was read from {one_line(chosen.source.name)}, not from {others}."
        self._notes[exercise] = [note]
        lesser = [each.source.text for each in rivals if each.match < chosen.match]
        tasks, variables = self.wanted[exercise], self.wanted.variables
        defined = [defined_in_text(text, variables).intersection(tasks) for text in lesser]
        # A copy of an imported notebook may rank lower only because it is half done.
        is_half_done = exercise in self.wanted.notebooks and any(defined)
        if is_half_done or any(has_most(names, tasks) for names in defined):
            self._concerns[exercise] = f"{note} See which the student meant."

    def _follow_choice(self, exercise: str) -> None:
        path = self._choices[exercise]
        files = (*self.inventory.files, *self.inventory.checkpoints)
        found = next((each for each in files if plain(each.path) == path), None)
        if found is None:
            self._unclear[exercise] = (
                f"Staff chose {one_line(path)} as the answer, but it is no longer among the files. "
                f"{self._files_found}"
            )
            return
        self.rivals[exercise] = list(dict.fromkeys([*self.rivals.get(exercise, ()), path]))
        try:
            self._chosen[exercise] = self._finder.chosen(found, exercise)
        except Unreadable as error:
            self._unclear[exercise] = f"{UnreadFile(path, str(error))}."
            return
        self._unclear.pop(exercise, None)
        self._concerns.pop(exercise, None)
        self._notes[exercise] = [f"Staff chose {one_line(path)} as your answer to {exercise}."]

    def _find_inside_other_answers(self) -> None:
        """Look for unanswered exercises in the chosen files, since one file may hold several."""
        hosts = {own: one for own, one in self._chosen.items() if one.has_work and not one.notebook}
        worked = {name for name, one in self._chosen.items() if one.has_work}
        waiting = [name for name in self.wanted if name not in worked and name not in self._unclear]
        if not waiting:
            return
        for own, host in hosts.items():
            beyond = defined_in_text(host.source.text).difference(self.wanted[own])
            name = one_line(host.source.name)
            for exercise in waiting:
                if not has_most(beyond, self.wanted[exercise]):
                    continue
                note = f"{exercise} was read from {name}, which defines its functions."
                guest = Candidate(host.source, host.folder, Match.PARTIAL, notes=(note,))
                if not (guest := self._finder.prepared(guest, exercise)).has_work:
                    continue
                self.rivals.setdefault(exercise, []).append(host.source.name)
                shares_names = not set(self.wanted[own]).isdisjoint(self.wanted[exercise])
                if shares_names or len(self.rivals[exercise]) > 1:
                    self._unclear[exercise] = (
                        f"The functions of {exercise} are in {listed(self.rivals[exercise])}, "
                        f"among those of another exercise. Put them in {exercise}.py."
                    )
                self._chosen[exercise] = guest

    def _helpers_of(self, exercise: str, candidate: Candidate) -> dict[str, SourceFile]:
        written = candidate.written
        helpers = Helpers(self.inventory, written) if written else self._helpers_on_disk
        found = helpers.of(candidate.source, candidate.folder, exercise)
        for path, file in self._answers.get(exercise, {}).items():
            if path.endswith(".py"):
                found |= helpers.of(file.source(), candidate.folder, exercise)
        if exercise not in self.wanted.without_main:
            return found
        # An answer that was handed in without its folder must not be a helper as well.
        answers = {file.name for file in self._answers[exercise].values()}
        return {name: source for name, source in found.items() if source.name not in answers}

    @cached_property
    def _helpers_on_disk(self) -> Helpers:
        return Helpers(self.inventory, {})

    def _all_helpers(self) -> dict[str, dict[str, SourceFile]]:
        """By exercise: the modules that its answer imports. Any doubt makes it unclear."""
        inventory = self.inventory
        plain_names = {f"{exercise}.py" for exercise in self._chosen}
        files = (*inventory.python, *inventory.importable)
        has_more = inventory.unread or any(one.written for one in self._chosen.values())
        if not has_more and all(each.path in plain_names for each in files):
            return {}
        found = {}
        for exercise, candidate in self._chosen.items():
            try:
                found[exercise] = self._helpers_of(exercise, candidate)
            except Unclear as error:
                self._unclear[exercise] = f"{exercise} imports a module that was not read. {error}"
        # All exercises share one set of modules, so a name can stand for only one text.
        versions: dict[str, dict[str, str]] = {}
        for modules in found.values():
            for name, source in modules.items():
                versions.setdefault(name, {})[source.text] = source.name
        for exercise, modules in found.items():
            for name in [name for name in modules if len(versions[name]) > 1]:
                if exercise in self.wanted.without_main:
                    # Its answers are kept by exercise, so the helper can go with those.
                    source = modules.pop(name)
                    end = "/__init__.py" if source.name.endswith("__init__.py") else ".py"
                    file = AnswerFile(source.name, source_bytes(source.text))
                    self._answers[exercise][name.replace(".", "/") + end] = file
                else:
                    self._unclear[exercise] = (
                        f"Different files are imported as {name}: "
                        f"{listed(versions[name].values())}. Each needs a name of its own."
                    )
        return found

    def _add_own_data(self, helpers: dict[str, dict[str, SourceFile]]) -> None:
        for name in self.wanted.with_suites.keys() & self._chosen.keys():
            answers, exercise = self._answers.setdefault(name, {}), self.wanted.with_suites[name]
            modules = (file.source() for path, file in answers.items() if path.endswith(".py"))
            main = self._chosen[name]
            code = [one.text for one in (main.source, *modules, *helpers.get(name, {}).values())]
            others = [file.content for path, file in answers.items() if not path.endswith(".py")]
            data = own_data(self.inventory, exercise, main.folder, code, others)
            answers |= data.files
            if data.doubt:
                self._concerns.setdefault(name, data.doubt)

    def _mark_importers_unclear(self, helpers: dict[str, dict[str, SourceFile]]) -> None:
        """Mark exercises that import an unclear one as unclear too, or they would fail unfairly."""
        if not self._unclear:
            return
        imports = {
            exercise: {
                name
                for source in (candidate.source, *helpers.get(exercise, {}).values())
                for name in imported_modules(source.text)
            }
            - self.wanted.course_modules(exercise)
            for exercise, candidate in self._chosen.items()
        }
        pending = list(self._unclear)
        for doubted in pending:
            for exercise, names in imports.items():
                if doubted in names and exercise not in self._unclear:
                    self._unclear[exercise] = (
                        f"{exercise} imports {doubted}. {self._unclear[doubted]}"
                    )
                    pending.append(exercise)

    def _may_hold_answer(
        self, unread_file: UnreadFile, exercise: str, found_in: float | None
    ) -> bool:
        """Whether the unread file may be the answer. `found_in` is the best found's `recency`."""
        if found_in is not None and recency(unread_file.path) < found_in:
            return False
        if named := self.inventory.wanted.of_file(unread_file.name):
            return exercise in named
        is_helper = split(unread_file.name)[1] is Kind.PYTHON and len(self.inventory.paths) > 1
        is_answered = found_in is not None and recency(unread_file.path) == found_in
        return not is_answered and not is_helper

    def _refer_unanswered_to_staff(self, unused: UnusedFiles, with_work: set[str]) -> None:
        """If files were handed in and no answer is found in them, a person decides.

        `with_work` has the exercises whose further `answers` have work in them.
        """
        for name in with_work - self.answered - self._choices.keys():
            # All the work may be in the further answer files, so grade with the main file's stub.
            if not any(is_source(each.path) for each in unused.files):
                stub = self.wanted.with_answers[name].stub_work()
                notebook = stub.notebooks.get(name, b"")
                self._chosen[name] = Candidate(stub.modules[name], "", notebook=notebook)
        unanswered = [
            name
            for name in self.wanted
            if name not in self.started
            and not (name in with_work and name in self._chosen)
            and name not in self._choices
            and self.wanted.needs_code(name)
        ]
        inventory = self.inventory
        has_files = inventory.paths or inventory.has_hidden_files
        # A file that staff chose but that cannot be graded does not count as an answer.
        started = self.started - (self._choices.keys() & self._unclear.keys())
        nothing_found = not started and (unused.files if self._chosen else has_files)
        code = [plain(f.path) for f in unused.files if self.wanted.is_unexplained_code(f.path)]
        if self._chosen and self.wanted.without_main.issuperset(self._chosen):
            # An untouched starter comes in a repository with all kinds of other files.
            nothing_found = not started and bool(code)
        for exercise in unanswered:
            if nothing_found and code and exercise in self.wanted.without_main:
                self.rivals[exercise] = code[:_MOST_OFFERED]
            if paths := unused.may_answer(exercise):
                name = self.wanted.file_name(exercise)
                self.rivals[exercise] = paths
                self._unclear[exercise] = self._finder.unreadable.get(paths[0]) or (
                    f"No {name} has work in it, but {listed(paths)} may hold the answer."
                )
        if nothing_found:
            cause = "Files were handed in, but no answer was found in them."
            if any(path.rpartition("/")[2] in _TYPED_ENTRIES for path in inventory.paths):
                cause = "The work was handed in as text or as a link, not as code."
            reason = next(iter(self._unclear.values()), f"{cause} {self._files_found}")
            self._unclear |= {name: reason for name in unanswered if name not in self._unclear}

    def _why_missing(self, exercise: str) -> str:
        if not self.wanted.needs_code(exercise):
            return "This exercise has no code to check. A person marks it."
        is_notebook = exercise in self.wanted.notebooks
        also = (
            ""
            if is_notebook or exercise in self.wanted.without_main
            else ", and no notebook that defines its functions"
        )
        return f"No {self.wanted.file_name(exercise)} was found{also}. {self._files_found}"

    @cached_property
    def _files_found(self) -> str:
        paths = sorted(self.inventory.paths, key=lambda path: split(path)[1] is Kind.OTHER)
        if not paths and self.inventory.has_hidden_files:
            return "There are only hidden files and backups."
        return f"Found: {listed(paths)}." if paths else "There are no files at all."
