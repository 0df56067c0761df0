"""The folder that a test runs in: the course's files, and those that the notebook wrote."""

import ast
import contextlib
import re
import shutil
import tempfile
from collections.abc import Iterator

from grader.course.imported import ImportedExercise
from grader.imported import guard
from grader.imported.namespace import Namespace
from grader.notebooks import code
from grader.notebooks.model import Role, Test
from grader.proxies.attempt import Attempt
from grader.sandbox.protocol import TEMPORARY

_USES_FILES = re.compile(
    r"""open|load|read|save|write|dump|glob\b|file|dir\b(?!\(\))|path|exists|\bos\b|shutil|connect"""
    r"""|\.to_(?!numpy|list|dict)|["'][^"'\n]*\w\.[A-Za-z]\w{1,6}["']""",
    re.IGNORECASE,
)


class WorkingFolder:
    def __init__(self, exercise: ImportedExercise) -> None:
        self._exercise, source = exercise, exercise.source
        # Keeping two folders alike slows every call, so it is done only where it may matter.
        helpers = [name for name in exercise.all_files if name.endswith(".py")]
        given = [
            ast.unparse(statement)
            for cell in source.cells
            if cell.is_code and cell.role is not Role.ANSWER
            for statement in code.statements(cell.source)
            if isinstance(statement, ast.FunctionDef)
        ]
        texts = [(exercise.files_folder / name).read_text("utf-8", "replace") for name in helpers]
        always = any(map(_USES_FILES.search, [*given, *texts]))
        self._using_files = {
            test
            for test in source.tests
            if always or any(_USES_FILES.search(_without_comments(c.code)) for c in test.cases)
        }

    @contextlib.contextmanager
    def entered(self, test: Test, attempt: Attempt, names: Namespace) -> Iterator[None]:
        course = self._exercise.files_folder
        if test not in self._using_files:
            with guard.watching(course, None):
                yield
            return
        files = self._exercise.all_files if test.hidden else self._exercise.settings.files
        for name in files:
            path = attempt.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            # The worker gets a copy, but never what a link points to.
            if name not in self._exercise.settings.files and self._is_passed_on(name, test):
                shutil.copyfile(course / name, path)
            else:
                path.symlink_to(course / name)
        with contextlib.ExitStack() as undo:
            undo.enter_context(contextlib.chdir(attempt.folder))
            undo.enter_context(guard.watching(course, attempt.folder))
            names.student.evaluate("None")  # Brings the notebook's files here.
            # So that the student's code can open a temporary file that the test gives it.
            (attempt.folder / TEMPORARY).mkdir(exist_ok=True)
            undo.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
            tempfile.tempdir = str(attempt.folder / TEMPORARY)
            yield

    def _is_passed_on(self, name: str, test: Test) -> bool:
        """Whether the test gives the file's name to a function of the student's."""
        statements = [part for case in test.cases for part in code.statements(case.code)]
        nodes = [node for statement in statements for node in ast.walk(statement)]

        def spells(node: ast.AST) -> bool:
            return name.rpartition("/")[2] in str(getattr(node, "value", None))

        holders = code.bound(n for n in nodes if isinstance(n, ast.Assign) and spells(n.value))
        return any(
            spells(argument) or getattr(argument, "id", None) in holders
            for node in nodes
            if isinstance(node, ast.Call) and code.read([node.func]) & set(self._exercise.tasks)
            for argument in (*node.args, *(keyword.value for keyword in node.keywords))
        )


def _without_comments(test: str) -> str:
    statements = code.statements(test)
    is_text = [isinstance(getattr(s, "value", None), ast.Constant) for s in statements]
    kept = [s for s, text in zip(statements, is_text, strict=True) if not text or code.bound([s])]
    return "\n".join(map(ast.unparse, kept))
