"""Finds the student's own copies of an exercise's `answers`, and of the files that it provides."""

import ast
import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import decode_source
from pathlib import PurePosixPath

from grader.classroom.submissions import limits
from grader.classroom.submissions.candidates import Candidate
from grader.classroom.submissions.definitions import (
    defined_in_text,
    has_most,
    is_untouched,
    without_leftover_stubs,
)
from grader.classroom.submissions.imports import Unclear
from grader.classroom.submissions.inventory import Inventory, ListedFile, UnreadFile
from grader.classroom.submissions.limits import Unreadable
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
from grader.course.work import AnswerFile, SourceFile
from grader.sandbox.names import bound_names
from grader.sandbox.statements import is_placeholder
from grader.text import one_line, plain

_MOST_COPIES = 20
_NEVER_AN_ANSWER = re.compile(r"(^|/)(tests?/|test_[^/]*$|(setup|__init__)\.py$)|_test\.py$")
_ABOUT_THE_PROJECT = re.compile(
    r"(?i)(readme|licen[cs]e|makefile|dockerfile|pyproject|setup|[\w-]*requirements)(\.\w+)?"
)
"""Provided files that students may change freely, since no test reads them."""


def find_answers(
    inventory: Inventory, exercise: Exercise, main: Candidate | None, choice: str = ""
) -> tuple[dict[str, AnswerFile], list[str], list[str]]:
    """Find the further answer files, preferring work to an untouched starter. May raise Unclear.

    Returns them by the path that the exercise asks for; then notes for the student; then doubts,
    which staff should see too if points are lost. `choice` is a file that staff chose.
    """
    files = [each for each in inventory.files if _may_be_for(inventory, each.path, exercise)]
    home = main.folder if main else _home(files, exercise)
    choose = partial(_only_copy, inventory, exercise, home, choice)
    found: dict[str, ListedFile] = {}
    for answer in map(PurePosixPath, exercise.settings.answers):
        copies: dict[str, dict[str, ListedFile]] = defaultdict(dict)
        for file in files:
            if (at := f"/{file.path}/".rfind(f"/{answer}/")) >= 0:
                copies[file.path[:at]][file.path[at:]] = file
        # A repository may have the same name as the package in it.
        real = {at: one for at, one in copies.items() if one.keys() & exercise.expected_answers}
        found |= choose(real or copies)
    # An LMS may drop the folders, and a browser or the student may rename a file.
    taken = {each.path for each in found.values()}
    others = [f for f in files if f.path not in taken and not _given_as(f.path, exercise)]
    strangers = [each for each in others if is_unexplained_code(inventory, each)]
    notes, doubts = [], []
    names = Counter(path.rpartition("/")[2] for path in exercise.expected_answers)
    for path in sorted(exercise.expected_answers):
        if names[name := path.rpartition("/")[2]] > 1:
            continue
        alike = [each for each in others if _same_name(each.entry.name, name)]
        is_open = path not in found or not _has_work(inventory, exercise, {path: found[path]})
        if is_open and not alike:
            alike = [each for each in others if _is_named_after(inventory, each, name, names)]
        if is_open and not (alike or exercise.has_main or inventory.working_directory):
            unused = [each for each in strangers[:_MOST_COPIES] if each not in found.values()]
            alike = [f for f in unused if _stands_for(inventory, exercise, f, path, choice)]
            notes += [f"{plain(alike[0].path)} was taken for {path}."] if len(alike) == 1 else []
        worked = [
            one for one in alike[:_MOST_COPIES] if _has_work(inventory, exercise, {path: one})
        ]
        is_chosen = any(plain(each.path) == choice for each in worked)
        if is_chosen or (is_open and (worked or path not in found)):
            found |= choose({each.path: {path: each} for each in worked or alike})
        content = _read(inventory, found[path], path).content if worked else b""
        if rivals := [one.path for one in worked if _read(inventory, one, path).content != content]:
            doubts.append(f"{path} was read from {plain(found[path].path)}, not {listed(rivals)}.")
    if choice and choice not in (plain(each.path) for each in found.values()):
        raise Unclear(
            f"Staff chose {one_line(choice)} as the answer, but it is not among the files, or "
            f"cannot be any of {listed(sorted(exercise.expected_answers))}."
        )
    found |= _modules_beside(inventory, exercise, found)
    answers = {path: _read(inventory, found[path], path) for path in sorted(found)}
    # Running the notebook would overwrite the file.
    for path, source in main.written.items() if main else ():
        path = path.removeprefix(main.folder if main else "")
        if exercise.is_answer(path) and not is_untouched(source.text, _blanks(exercise, path)):
            answers[path] = AnswerFile(f"{source.name}: {path}", source.text.encode())
    for unread in inventory.unread:
        missing = (path.rpartition("/")[2] for path in exercise.expected_answers - answers.keys())
        is_archive = split(unread.name)[1] is Kind.ARCHIVE
        if any(is_archive or _same_name(unread.name, name) for name in missing):
            raise Unclear(f"{unread}.")
    for path, answer_file in answers.items():
        if path.endswith(".py"):
            source = SourceFile(answer_file.name, decode_source(answer_file.content))
            source, said = without_leftover_stubs(source, _blanks(exercise, path))
            answers[path] = AnswerFile(source.name, source.text.encode()) if said else answer_file
            notes += said
    if absent := [
        p for p in sorted(exercise.expected_answers - answers.keys()) if _needs_work(exercise, p)
    ]:
        is_plain = not exercise.has_main and all(each in found.values() for each in strangers)
        (notes if is_plain else doubts).append(
            f"For {exercise.name}, not handed in: {listed(absent)}."
        )
    return answers, notes, doubts


def is_unexplained_code(inventory: Inventory, file: ListedFile) -> bool:
    """Whether it is a Python file or notebook that is no test, and that no exercise names."""
    name, wanted = file.entry.name, inventory.wanted
    is_known = wanted.asking_for(name) or wanted.came_with_handout(name)
    is_main = set(wanted.of_file(name)) - wanted.without_main
    return is_source(name) and not (is_known or is_main or _NEVER_AN_ANSWER.search(file.path))


def _home(files: Sequence[ListedFile], exercise: Exercise) -> str | None:
    """The folder that has most of the course's own files, such as the top of a repository."""
    given = ((each.path, _given_as(each.path, exercise)) for each in files)
    folders = Counter(path.removesuffix(name) for path, name in given if name).most_common(2)
    is_tie = len(folders) == 2 and folders[0][1] == folders[1][1]
    return folders[0][0] if folders and not is_tie else None


def _given_as(path: str, exercise: Exercise) -> str:
    """The longest ending of the path that names one of the exercise's tests or provided files."""
    parts = path.split("/")
    endings = ("/".join(parts[at:]) for at in range(len(parts)))
    return next(filter(exercise.given_paths.__contains__, endings), "")


def _stands_for(
    inventory: Inventory, exercise: Exercise, file: ListedFile, path: str, choice: str
) -> bool:
    """Whether a Python file of another name is the answer `path`, as a student's lone file is."""
    if not path.endswith(".py") or split(file.entry.name)[1] is not Kind.PYTHON:
        return False
    modules = [
        p for p in exercise.expected_answers if p.endswith(".py") and _needs_work(exercise, p)
    ]
    is_alone = len(inventory.python) == len(inventory.wanted) == 1
    is_meant = plain(file.path) == choice or exercise.name in inventory.wanted.of_file(
        file.entry.name
    )
    if modules == [path] and (is_alone or is_meant):
        return True
    starter = exercise.starters.get(path, b"").decode(errors="replace")
    tasks = sorted(defined_in_text(starter).intersection(exercise.tasks) - {"main"})
    with suppress(Unreadable):
        text = inventory.source(file).text
        return has_most(defined_in_text(text), tasks) and not is_untouched(text, tasks)
    return False


def _needs_work(exercise: Exercise, path: str) -> bool:
    """False if the starter is already the solution, as an empty `__init__.py` is."""
    solution = exercise.answer_files.get(path)
    if solution is None or not path.endswith(".py"):
        return True
    return solution.read_bytes().split() != exercise.starters[path].split()


def _modules_beside(
    inventory: Inventory, exercise: Exercise, answers: Mapping[str, ListedFile]
) -> dict[str, ListedFile]:
    """The student's own modules that an answer such as src/shapes.py imports from its folder."""
    waiting = [
        (path, file) for path, file in answers.items() if "/" in path and path.endswith(".py")
    ]
    if not waiting:
        return {}
    files, found = {each.path: each for each in inventory.python}, dict[str, ListedFile]()
    known = {
        n
        for path in (*answers, *exercise.answer_paths, *exercise.given_paths)
        for n in exercise.module_names(path)
    }
    for path, file in waiting:
        tree = ast.Module(parse(decode_source(_read(inventory, file, path).content)) or [], [])
        folder, top = path.rpartition("/")[0], path.partition("/")[0]
        for other in imported_files(path, tree):
            place = posixpath.normpath(file.folder + posixpath.relpath(other, folder))
            (name,) = exercise.module_names(other)
            if place in files and other.startswith(f"{top}/") and name not in known:
                known.add(name)
                found[other] = files[place]
                waiting.append((other, files[place]))
    return found


def edited_copies(inventory: Inventory) -> dict[str, list[str]]:
    """By exercise: the paths of provided files that the student has changed."""
    wanted, edited = inventory.wanted, defaultdict(list)
    roots = (each.path.removesuffix("course.toml") for each in inventory.files)
    handouts_own = {f"{root}conftest.py" for root in roots}
    copies = [
        each
        for each in inventory.files
        if inventory.is_provided(each.path) and not _ABOUT_THE_PROJECT.fullmatch(each.entry.name)
        if each.path not in handouts_own
    ]
    for file in sorted(copies, key=lambda each: not is_source(each.path))[: limits.KEPT_FILES]:
        with suppress(Unreadable):
            if recency(file.path) < math.inf or file.entry.size > limits.KEPT_FILE_BYTES:
                continue
            content = file.entry.load()
            owners = [
                (exercise, path)
                for exercise, path in wanted.provided_as(file.path)
                if _may_be_for(inventory, file.path, exercise)
                and not any(f"/{file.path}".endswith(f"/{p}") for p in exercise.expected_answers)
            ]
            # Two exercises may each provide a file of this name.
            if not any(exercise.is_as_handed_out(path, content) for exercise, path in owners):
                for exercise, _ in owners:
                    edited[exercise.name].append(plain(file.path))
    return dict(edited)


def _may_be_for(inventory: Inventory, path: str, exercise: Exercise) -> bool:
    """False under another's `exercises/NAME/`, or in the folder of one that also asks for it."""
    *folders, name = path.split("/")
    if exercise.name not in folders and set(folders) & set(inventory.wanted.asking_for(name)):
        return False
    folder = f"/{path}".partition("/exercises/")[2].partition("/")[0]
    return folder == exercise.name or folder not in inventory.wanted


def _same_name(given: str, wanted: str) -> bool:
    def key(name: str) -> tuple[str, str]:
        stem, kind = split(name)
        return folded(original(stem)), kind.name if is_source(name) else name[len(stem) :].lower()

    stem = split(wanted)[0]
    return key(given) == (folded(stem), key(wanted)[1])


def _is_named_after(
    inventory: Inventory, file: ListedFile, wanted: str, taken: Collection[str]
) -> bool:
    """Whether the file is `wanted` with a suffix, like `shapes_final.py`, and no course file."""
    stem, name = split(wanted)[0], file.entry.name
    is_known = name in taken or inventory.is_provided(file.path)
    fits = re.fullmatch(rf"(?i){re.escape(stem)}[-_ .].+{re.escape(wanted[len(stem) :])}", name)
    is_test = name.endswith("_test.py")
    return bool(fits) and not (is_known or is_test or inventory.wanted.of_file(name))


def _blanks(exercise: Exercise, path: str) -> list[str]:
    """The definitions that the starter of a module leaves empty."""
    starter = parse(exercise.starters.get(path, b"").decode(errors="replace")) or ()
    return sorted(bound_names(each for each in starter if is_placeholder(each)))


def _has_work(inventory: Inventory, exercise: Exercise, copy: Mapping[str, ListedFile]) -> bool:
    for path, file in copy.items():
        content = _read(inventory, file, path).content
        is_stub = path.endswith(".py") and is_untouched(
            decode_source(content), _blanks(exercise, path)
        )
        if not (is_stub or exercise.is_as_handed_out(path, content)):
            return True
    return False


def _only_copy(
    inventory: Inventory,
    exercise: Exercise,
    home: str | None,
    choice: str,
    copies: dict[str, dict[str, ListedFile]],
) -> dict[str, ListedFile]:
    """Choose among `copies`, which are keyed by place. Raises Unclear if the best ones differ.

    Prefer the one with staff's `choice`, then one with work, then the latest, then one in `home`
    (beside the main answer or the tests), then one in a folder named for the exercise.
    """
    if len(copies) < 2:
        return next(iter(copies.values()), {})
    for copy in copies.values():
        if any(plain(file.path) == choice for file in copy.values()):
            return copy
    several = list(copies)[:_MOST_COPIES]
    worked = {place for place in several if _has_work(inventory, exercise, copies[place])}

    def rank(place: str) -> tuple[bool, float, bool, bool]:
        folder = place.rpartition("/")[0]
        is_home = home is not None and folder == home.rstrip("/")
        return place in worked, recency(place), is_home, folder.endswith(exercise.name)

    top = max(map(rank, copies))
    best = [place for place in copies if rank(place) == top]
    contents = {
        tuple((path, _read(inventory, file, path).content) for path, file in copies[place].items())
        for place in best[:_MOST_COPIES] * (len(best) > 1)
    }
    if len(contents) > 1:
        paths = [plain(next(iter(copies[place].values())).path) for place in best]
        raise Unclear(
            f"Several files could be one answer to {exercise.name}: {listed(paths)}. "
            "Only one can count.",
            paths,
        )
    return copies[best[0]]


def _read(inventory: Inventory, file: ListedFile, path: str) -> AnswerFile:
    try:
        content = inventory.load(file, limits.KEPT_FILE_BYTES)
        if path.endswith(".py"):
            inventory.source(file)  # Raises unless Python can read it.
    except Unreadable as error:
        raise Unclear(f"{UnreadFile(file.path, str(error))}.") from error
    return AnswerFile(plain(file.path), content)
