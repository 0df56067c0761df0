"""Marks code that is unchanged from the stub as not started, even if a check passes on it."""

import ast
import functools
import hashlib
import re
from collections.abc import Mapping, Sequence

from grader.course import Exercise
from grader.course.work import Work
from grader.grading.check_run import CheckRun
from grader.grading.runner.verdict import Verdict
from grader.results.model import Status
from grader.sandbox.names import DEFINITIONS
from grader.sandbox.parsing import parsed_statements
from grader.sandbox.protocol import Operation
from grader.sandbox.statements import dependencies, is_placeholder, may_have_placeholder

_WHOLE_FILE = ""
_RETURNS_CONSTANT = re.compile(
    r"""(?m)return(?: +(?:None|True|False|-?[\d.]+|\[]|\(\)|\{}|""|''))? *(?:#|$)"""
)
_ENDS_WITH_DOCSTRING = re.compile(r"""(?m)["']\s*(?:^(?:def|class|@)|\Z)""")
_NO_POINTS = (Status.NOT_STARTED, Status.NOT_GRADED)


def stub_digests(exercise: Exercise) -> dict[str, str]:
    """Digests of each whole stub, and of each empty definition in it, keyed by `module:name`."""
    if exercise.is_imported:
        return {}
    given, solved = (
        exercise.prepare(work).modules for work in (exercise.stub_work(), exercise.reference_work())
    )
    digests = {}
    for module in given.keys() & solved.keys():
        code, reference = (parsed_statements(files[module].text) for files in (given, solved))
        for name in _empty(code):
            # The reference may be just as empty, as an abstract class is.
            if (digest := _digest(code, name)) != _digest(reference, name):
                digests[f"{module}:{name}"] = digest
    stubs = {module: _of_text(file.text) for module, file in given.items()}
    to_write = [name for name in solved if stubs.get(name) != _of_text(solved[name].text)]
    # If there is data to hand in, unchanged code may be right.
    if exercise.name in to_write and not exercise.settings.answers:
        digests[_WHOLE_FILE] = stubs[exercise.name]
    elif to_write and all(path.endswith(".py") for path in exercise.answer_files):
        # Work may be in any answer, even in one that the solution leaves as it was.
        digests |= {f"{name}:{_WHOLE_FILE}": stubs.get(name, "") for name in solved}
    return digests


def mark_untouched(
    runs: Sequence[CheckRun], digests: Mapping[str, str], work: Work, exercise: Exercise
) -> None:
    started = [run for run in runs if run.verdict.status not in _NO_POINTS]
    if not (started and (main := work.modules.get(exercise.name))):
        return
    files = {key[:-1]: digest for key, digest in digests.items() if key.endswith(":")}
    files = files or {exercise.name: digests.get(_WHOLE_FILE, "")}
    is_whole_stub = all(
        name in work.modules and _of_text(work.modules[name].text) == digest
        for name, digest in files.items()
    )
    untouched = set()
    for key, digest in digests.items():
        module, _, name = key.partition(":")
        file = work.modules.get(module)
        code = _parsed_if_unfinished(file.text) if file else []
        if name in _empty(code) and digest == _digest(code, name):
            untouched.add(f"{module}.{name}")
            # The main file may import it, or define a function of its own by that name.
            if file is main or not re.search(rf"\b(def|class) {name}\b", main.text):
                untouched.add(name)
    begun = started[0].log.loaded.definitions.keys() - untouched
    for run in started:
        # `student.layers.relu(x)` is about `relu`, though the first name that it uses is `layers`.
        called = [call.name for call in run.log.calls if call.operation is Operation.CALL]
        name = called[0] if called and called[0].startswith(f"{run.task}.") else run.task
        if is_whole_stub or ({name, run.task} & untouched and not _passes_on(run, begun)):
            name = name if name in untouched else run.task
            message = f"`{name}` is not started yet: it is as it was handed out."
            run.verdict, run.broken_rule = Verdict(Status.NOT_STARTED, message), None
            run.log.forget_evidence()


def _passes_on(run: CheckRun, names: set[str]) -> bool:
    """Whether an ordinary test passed and uses one of the names. Its own task is only a guess."""
    found = (test.found for test in run.check.tests)
    used = {word for each in found for word in (*each.words, *each.set_up_words)}
    return bool(run.verdict.credit and used & names)


@functools.lru_cache(16)
def _parsed_if_unfinished(text: str) -> list[ast.stmt]:
    """Parse the text only if it may have an empty definition, which most finished work has not."""
    signs = (may_have_placeholder, _RETURNS_CONSTANT.search, _ENDS_WITH_DOCSTRING.search)
    return parsed_statements(text) if any(sign(text) for sign in signs) else []


def _empty(code: Sequence[ast.stmt]) -> set[str]:
    """The names of definitions that are placeholders or only return a constant, such as `[]`."""
    names = set()
    for each in (each for each in code if isinstance(each, DEFINITIONS)):
        first, *rest = each.body[ast.get_docstring(each) is not None :] or [ast.Pass()]
        if is_placeholder(each) or (not rest and _RETURNS_CONSTANT.match(ast.unparse(first))):
            names.add(each.name)
    return names


def _of_text(text: str) -> str:
    lines = (line.rstrip() for line in text.split("\n") if line.strip()[:1] not in ("", "#"))
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]


def _digest(code: Sequence[ast.stmt], task: str) -> str:
    """Hash the statements that the task depends on, ignoring layout, comments and docstrings."""
    reached = dependencies(code, [task])[1]
    text = "\n".join(ast.unparse(each) for each in code if each in reached)
    return _of_text(re.sub(r"(?ms)^ *(\"{3}|'{3}).*?\1$", "", text))
