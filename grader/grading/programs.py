"""Makes the program that runs a piece of work for one exercise."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from grader.course import Exercise
from grader.course.work import Work
from grader.files import KEEPS_FOLDER
from grader.grading import rules
from grader.grading.runner.check import Check
from grader.grading.sandboxes import Sandboxes
from grader.sandbox.protocol import Load, Loaded, LoadFolder
from grader.sandbox.pytest_internals import compile_tests
from grader.sandbox.trusted.launcher import PytestStart
from grader.sandbox.trusted.program import Relay, SandboxedProgram
from grader.text import source_bytes

_DEFINITION = re.compile(r"(?m)^(?:def|class) (\w+)")
_IMPORT = re.compile(r"(?m)^\s*(?:from \S+|import [^#\n]*)")
_RUN_BY_THEMSELVES = ("conftest", "sitecustomize", "usercustomize")


def load_settings(exercise: Exercise, work: Work, checks: Sequence[Check] = ()) -> Load:
    kinds = exercise.task_kinds
    return Load(
        name=exercise.name,
        sources={name: file.text for name, file in work.modules.items()},
        packages=[*exercise.importable, *sorted(exercise.provided_modules)],
        notebooks=[name for name, file in work.modules.items() if file.cells],
        tasks=list(kinds),
        # In an imported notebook, None may be the right answer.
        variables=[n for n in kinds if kinds[n] == "variable" and not exercise.is_imported],
        top_level_is_work=exercise.top_level_is_work,
        runs_main=exercise.top_level_is_work and not exercise.is_imported,
        stepwise=exercise.is_imported,
        exact=exercise.is_imported,
        may_change_arguments=exercise.settings.may_change_arguments,
        forbid=rules.watched_names(exercise, checks),
        watch_loops=rules.forbids_loops(exercise, checks),
        must_call=rules.watched_tasks(exercise, checks),
    )


def sandboxed(
    sandboxes: Sandboxes,
    exercise: Exercise,
    work: Work,
    settings: Load,
    top_level_limit: Callable[[], float],
    relay: Relay | None = None,
) -> SandboxedProgram:
    if not exercise.has_main and settings.is_secret and not exercise.files_of_checks:
        return as_folder(sandboxes, exercise, work, settings, {})
    packages = exercise.worker_packages
    sandboxes.ensure_confinement(packages)
    return SandboxedProgram(
        sandboxes.launcher(packages),
        settings,
        exercise.settings.memory_mb << 20,
        files=exercise.provided_files,
        answers={path: file.content for path, file in work.answers.get(exercise.name, {}).items()},
        checkpoints=dict(work.modules[exercise.name].checkpoints),
        top_level_limit=top_level_limit,
        relay=relay,
        as_folder=lambda texts: as_folder(
            sandboxes, exercise, _with_texts(work, texts), settings, {}
        ),
    )


def as_folder(
    sandboxes: Sandboxes,
    exercise: Exercise,
    work: Work,
    settings: Load,
    tests: Mapping[str, bytes],
    relay: Relay | None = None,
    *,
    judge: str = "",
    without: Collection[str] = (),
    pytest: PytestStart | None = None,
) -> SandboxedProgram:
    """A worker whose working folder has the work, the provided files and `tests` as real files."""
    sandboxes.ensure_confinement(exercise.worker_packages)
    files, modules = files_of(exercise, work)
    if judge:
        # The judge gets only the answers, so that no other file can pose as a library there.
        files = {
            path: files[path]
            for path in files
            if path in exercise.answer_paths or exercise.is_answer(path)
        }
    copied, linked = _provided(exercise)
    copied = {path: content for path, content in copied.items() if path not in without}
    modules = {path: name for path, name in modules.items() if path in files and path not in tests}
    fields: dict[str, Any] = asdict(settings) | {
        "sources": {},
        "exact": True,
        "may_change_arguments": True,
    }
    load = LoadFolder(**fields, driver=judge, files={**copied, **files, **tests}, modules=modules)
    load.compiled = {n: compile_tests(code) for n, code in tests.items() if n.endswith(".py")}
    load.answer_packages = sorted(exercise.answer_packages)
    load.variables, load.top_level_is_work = [], False
    launcher = sandboxes.launcher(exercise.worker_packages)
    memory, pytest = exercise.settings.memory_mb << 20, pytest if sandboxes.prepares else None
    return SandboxedProgram(launcher, load, memory, files=linked, relay=relay, pytest=pytest)


def files_of(exercise: Exercise, work: Work) -> tuple[dict[str, bytes], dict[str, str]]:
    """The work's files by path, and the module's name for each of those that is Python."""
    answers = {path: file.content for path, file in work.answers.get(exercise.name, {}).items()}
    answers = exercise.starters | answers
    modules = {path: name for path in answers for name in exercise.module_names(path)[:1]}
    packages = {name.rpartition(".")[0] for name in work.modules}
    for name, file in work.modules.items():
        path = name.replace(".", "/") + ("/__init__.py" if name in packages else ".py")
        is_absent_main = name == exercise.name and not exercise.has_main
        if not (
            name in modules.values() or is_absent_main or Path(path).stem in _RUN_BY_THEMSELVES
        ):
            answers[path], modules[path] = source_bytes(file.text), name
    return {path: answers[path] for path in answers if Path(path).name != "conftest.py"}, modules


def _provided(exercise: Exercise) -> tuple[dict[str, bytes], dict[str, Path]]:
    """Code and small files are copied, so that tests can change them. The rest are linked."""
    copied, linked = dict[str, bytes](), dict[str, Path]()
    for name, path in exercise.provided_files.items():
        is_small = len(copied) < 200 and path.stat().st_size < 1 << 16
        if name.endswith(".py") or (is_small and path.name != KEEPS_FOLDER):
            copied[name] = path.read_bytes()
        else:
            linked[name] = path
    return copied, linked


def _with_texts(work: Work, texts: Mapping[str, str]) -> Work:
    modules = {name: replace(file, text=texts.get(name, "")) for name, file in work.modules.items()}
    return replace(work, modules=modules)


def describe_files(loaded: Loaded, exercise: Exercise, work: Work) -> None:
    """Add what a worker that loads the work itself would say of it: its modules and definitions."""
    names = [name for name in files_of(exercise, work)[1].values() if name in work.modules]
    others = {other for other in names if (exercise.folder.parent / other).is_dir()} - {
        exercise.name
    }
    text = "\n".join(work.modules[name].text for name in names if name not in others)
    others -= {*re.findall(r"\w+", " ".join(_IMPORT.findall(text)))}
    loaded.modules[:] = dict.fromkeys(
        [*loaded.modules * exercise.has_main, *(n for n in names if n not in others)]
    )
    for name in loaded.modules:
        source = work.modules[name].text if name in work.modules else ""
        for found in _DEFINITION.finditer(source):
            line = source.count("\n", 0, found.start()) + 1
            loaded.definitions.setdefault(found[1], (name, line, []))
