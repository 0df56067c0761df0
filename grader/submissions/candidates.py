"""Every file of a submission that could be the answer to an exercise."""

from collections import defaultdict
from pathlib import PurePosixPath

from msgspec import Struct

from grader.source import SourceFile
from grader.submissions import limits
from grader.submissions.claims import Claim, claims, share_out
from grader.submissions.definitions import defined_names, is_untouched
from grader.submissions.imports import imported_modules
from grader.submissions.inventory import Found, Inventory, Obstacle
from grader.submissions.limits import OverLimit, Unreadable
from grader.submissions.names import Exercises, listed, split
from grader.submissions.notebooks import Notebook
from grader.text import one_line, plain

_MOST_MISNAMED, _LARGEST_MISNAMED = 40, 100_000


class Candidate(Struct, frozen=True):
    source: SourceFile
    folder: str
    claim: Claim = Claim.FIRM
    doubt: str = ""
    """Why a person must decide, should this be the one."""
    note: str = ""
    notebook: bytes = b""
    """As it was saved, if the file is one."""


def find_candidates(
    inventory: Inventory, exercises: Exercises, *, any_name: bool
) -> dict[str, list[Candidate]]:
    """By exercise, the plainest first. A file that cannot be read joins the obstacles."""
    candidates = defaultdict(list)
    python = sorted(inventory.python, key=lambda found: (len(found.path), found.path))
    for files, read in ((python, _from_python), (inventory.notebooks, _from_notebook)):
        for found in files:
            if read is _from_python and not (any_name or exercises.of_file(found.entry.name)):
                for exercise, candidate in _under_another_name(found, inventory, exercises).items():
                    candidates[exercise].append(candidate)
                continue
            try:
                for exercise, candidate in read(found, inventory, exercises).items():
                    candidates[exercise].append(candidate)
            except OverLimit:
                raise
            except Unreadable as error:
                inventory.obstacles.append(Obstacle(found.path, str(error)))
    return _without_helpers(candidates)


def _without_helpers(candidates: dict[str, list[Candidate]]) -> dict[str, list[Candidate]]:
    """A file of another name that a real answer imports is its helper."""
    everyone = [each for found in candidates.values() for each in found]
    renamed = [each for each in everyone if each.claim in (Claim.MISNAMED, Claim.NEARLY_NAMED)]
    if not renamed:
        return candidates
    answers = (each.source.text for each in everyone if each.claim is Claim.FIRM)
    imported = {name for text in answers for name in imported_modules(text)}
    helpers = [each for each in renamed if PurePosixPath(each.source.name).stem in imported]
    return {
        exercise: [each for each in found if each not in helpers]
        for exercise, found in candidates.items()
    }


def _from_python(found: Found, inventory: Inventory, exercises: Exercises) -> dict[str, Candidate]:
    source = inventory.source(found)
    if exercise := exercises.of_file(found.entry.name):
        return {exercise: Candidate(source, found.folder)}
    named = exercises.mentioned_in(split(found.entry.name)[0])
    claimed = claims(defined_names(source.text), named, exercises.wanted)
    return {
        exercise: Candidate(source, found.folder, claim, _doubt(source.name, claim, claimed))
        for exercise, claim in claimed.items()
    }


def _under_another_name(
    found: Found, inventory: Inventory, exercises: Exercises
) -> dict[str, Candidate]:
    """A file that would do, for where none of the right name has work in it."""
    try:
        if found.entry.size > _LARGEST_MISNAMED or found not in inventory.python[:_MOST_MISNAMED]:
            return {}
        source = inventory.source(found)
    except OverLimit:
        raise
    except Unreadable:
        return {}
    name, defined = one_line(source.name), defined_names(source.text)
    named = exercises.mentioned_in(split(found.entry.name)[0])
    candidates = {}
    for exercise, claim in claims(defined, named, exercises.wanted).items():
        tasks = exercises.wanted[exercise]
        if claim is Claim.FIRM and not is_untouched(source.text, tasks):
            advice = f"If {name} is your answer, name it {exercise}.py."
            doubt = "" if exercise in named else f"No {exercise}.py has work in it. {advice}"
            rank = Claim.MISNAMED if doubt else Claim.NEARLY_NAMED
            rivals = (exercises.wanted[other] for other in named if other != exercise)
            if any(defined.intersection(tasks, names) for names in rivals):
                doubt = f"{name} is for several exercises that share names. Give each its own file."
            note = f"{name} was taken for {exercise}.py."
            candidates[exercise] = Candidate(source, found.folder, rank, doubt, note)
    return candidates


def _from_notebook(
    found: Found, inventory: Inventory, exercises: Exercises
) -> dict[str, Candidate]:
    data = inventory.load(found, limits.NOTEBOOK_BYTES)
    notebook = Notebook(plain(found.path), data, inventory.budget)
    name = one_line(notebook.name)
    named = exercises.mentioned_in(split(found.entry.name)[0])
    if not named and (parent := exercises.with_stem(found.folder[:-1].rpartition("/")[2])):
        named = [parent]
    claimed = claims({each.name for each in notebook.definitions}, named, exercises.wanted)
    if title := exercises.of_file(found.entry.name):
        # Its functions may be bound in a way that only running it shows.
        claimed.setdefault(title, Claim.PASSING)
    served = {
        exercise: exercises.wanted[exercise]
        for exercise, claim in claimed.items()
        if claim is Claim.FIRM or not named
    }
    hidden, tangled = share_out(notebook.definitions, served)
    whole = notebook.source()
    candidates = {}
    for exercise, claim in claimed.items():
        source, doubt, note = whole, _doubt(name, claim, claimed), ""
        if exercise in tangled:
            doubt = (
                f"{name} defines {tangled[exercise]} for several exercises, and it is not clear "
                f"which is for {exercise}. Keep each exercise in a notebook of its own."
            )
        elif others := hidden.get(exercise):
            source = notebook.source(without=others)
            places = listed(f"{each.name} in cell {each.cell}" for each in others)
            note = f"{name}: for {exercise}, these were left to other exercises: {places}."
        candidates[exercise] = Candidate(source, found.folder, claim, doubt, note, data)
    return candidates


def _doubt(name: str, claim: Claim, claimed: dict[str, Claim]) -> str:
    if claim is not Claim.DOUBTFUL:
        return ""
    fitting = listed(exercise for exercise in claimed if claimed[exercise] is Claim.DOUBTFUL)
    return f"{one_line(name)} could be for any of {fitting}. Name the file for its exercise."
