"""Loads a submission's modules one statement at a time, so that a bad line costs only itself."""

import __future__

import ast
import builtins
import contextlib
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from types import CodeType, ModuleType
from typing import Any, NoReturn

from grader.sandbox.codec import CannotCross
from grader.sandbox.parsing import Unparsed, statements, unparsed
from grader.sandbox.top_level import (
    DEFINITION,
    bound_names,
    is_harmless,
    separately,
    singleton_name,
    tried_imports,
)

_MAX_NOTES = 20
_INDENTED_IMPORT = re.compile(r"\n[ \t]+(?:import|from) ")
_COMES_WITH = dict.fromkeys(("mpl_toolkits", "pylab", "cycler"), "matplotlib")
# A type hint that cannot be evaluated is no reason to lose a function.
_LAZY_HINTS = __future__.annotations.compiler_flag


class NotAllowed(ModuleNotFoundError):
    """An import that the exercise does not allow."""


class Unreadable(Exception):
    """A use of something whose definition could not be loaded."""

    def __init__(self, message: str, module: str, line: int) -> None:
        super().__init__(message)
        self.place = (module, line)


class _Unavailable:
    """Stands where a failed import or definition would be, and repeats why it failed."""

    def __init__(self, error: Exception) -> None:
        self._error = error

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise self._error.with_traceback(None)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self()


def describe(error: BaseException) -> str:
    try:
        text = str(error)[:2000]
    except BaseException:
        text = ""
    if isinstance(error, NotAllowed | Unreadable | CannotCross):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


class Loader:
    """`may_run(module, statement)` is asked before each statement that could hang or crash."""

    def __init__(
        self,
        sources: Mapping[str, str],
        packages: Collection[str],
        may_run: Callable[[str, ast.stmt], bool] = lambda module, statement: True,
        paths: Mapping[str, str] | None = None,
        notebooks: Collection[str] = (),
    ) -> None:
        self.sources, self.packages, self.may_run = sources, packages, may_run
        self.notebooks = notebooks
        self.paths = paths or {}
        """Where modules really lie, for a debugger."""
        self.modules: dict[str, ModuleType] = {}
        self.filenames: dict[str, str] = {}
        """Each loaded module's name, by the file name that its code carries."""
        self.notes: list[tuple[str, int, str]] = []
        self.definitions: dict[str, tuple[str, int, list[str]]] = {}
        """Where each function, class and method is, and its parameters."""
        self._builtins = {**vars(builtins), "__import__": self._import}

    def filename(self, name: str) -> str:
        return self.paths.get(name, f"{name.replace('.', '/')}.py")

    def load(self, name: str) -> ModuleType:
        name = self._answer_at(name)
        if name in self.modules:
            return self.modules[name]
        module = self.modules[name] = ModuleType(name)
        filename = self.filename(name)
        self.filenames[filename] = name
        vars(module).update(__builtins__=self._builtins, __file__=filename)
        # Dataclasses and pickle look a class's module up by name.
        sys.modules.setdefault(name, module)
        defined: dict[str, object] = {}
        imports_late = _INDENTED_IMPORT.search(self.sources.get(name, ""))
        for statement in separately(statements(self.sources.get(name, ""), filename)):
            if singleton := singleton_name(statement):
                defined.pop(singleton, None)
            if isinstance(statement, Unparsed):
                self._syntax_error(module, statement)
            elif self._run(module, statement) and isinstance(statement, DEFINITION):
                defined[statement.name] = vars(module).get(statement.name)
                self._remember(name, statement)
                if imports_late:
                    self._import_early(statement)
            else:
                self._finish_imports(module, statement)
        # `accuracy = accuracy(y, guess)` in an experiment must not cost the function.
        for key, definition in defined.items():
            if not callable(vars(module).get(key)):
                setattr(module, key, definition)
        return module

    def _run(self, module: ModuleType, statement: ast.stmt) -> bool:
        name, line = module.__name__, statement.lineno
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            module.__doc__ = module.__doc__ or str(statement.value.value)
            return True
        try:
            code = self._compile(name, statement)
        except (SyntaxError, RecursionError) as error:
            self._syntax_error(module, unparsed(error, line, bound_names(statement)))
            return False
        if not is_harmless(statement) and not self.may_run(name, statement):
            return False
        try:
            if isinstance(statement, ast.FunctionDef) and statement.decorator_list:
                # A decorator may read the type hints, so it gets them evaluated if they can be.
                with contextlib.suppress(Exception):
                    exec(self._compile(name, statement, flags=0), vars(module))
                    return True
            exec(code, vars(module))
        except BaseException as error:
            self._note(name, line, f"This line was passed over: {_why(error)}")
            for bound in bound_names(statement):
                cause = f"`{bound}` could not be loaded: {describe(error)}"
                stand_in = error if isinstance(error, NotAllowed) else Unreadable(cause, name, line)
                vars(module).setdefault(bound, _Unavailable(stand_in))
            return False
        return True

    def _compile(self, name: str, statement: ast.stmt, flags: int = _LAZY_HINTS) -> CodeType:
        tree = ast.Module([statement], [])
        code: CodeType = compile(tree, self.filename(name), "exec", flags, dont_inherit=True)
        return code

    def _finish_imports(self, module: ModuleType, statement: ast.stmt) -> None:
        for tried in tried_imports(statement):
            if not vars(module).keys() >= set(bound_names(tried)):
                with contextlib.suppress(Exception):
                    exec(self._compile(module.__name__, tried), vars(module))

    def _import_early(self, definition: ast.stmt) -> None:
        """A library that a function imports would otherwise load within the call's time limit."""
        for node in ast.walk(definition):
            wanted: list[tuple[str, list[str]]] = []
            if isinstance(node, ast.Import):
                wanted = [(alias.name, []) for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                wanted = [(node.module, [alias.name for alias in node.names])]
            for name, parts in wanted:
                if self._is_allowed(name) and not self.is_own(name):
                    with contextlib.suppress(Exception, SystemExit):
                        builtins.__import__(name, fromlist=parts)

    def _syntax_error(self, module: ModuleType, found: Unparsed) -> None:
        self._note(module.__name__, found.line, f"Syntax error: {found.problem}.")
        for name in found.names:
            error = Unreadable(
                f"`{name}` has a syntax error, so Python could not read it.",
                module.__name__,
                found.line,
            )
            # In a notebook, a cell that does not parse leaves the earlier definition standing.
            if module.__name__ not in self.notebooks or name not in vars(module):
                setattr(module, name, _Unavailable(error))

    def _note(self, module: str, line: int, message: str) -> None:
        if len(self.notes) < _MAX_NOTES and (module, line, message) not in self.notes:
            self.notes.append((module, line, message))

    def _remember(self, module: str, node: ast.stmt, prefix: str = "") -> None:
        if isinstance(node, ast.ClassDef):
            self.definitions[node.name] = (module, node.lineno, [])
            for member in node.body if not prefix else ():
                self._remember(module, member, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            parameters = [item.arg for item in (*node.args.posonlyargs, *node.args.args)]
            key = (prefix + node.name).removesuffix(".__init__")
            self.definitions[key] = (module, node.lineno, parameters[bool(prefix) :])

    def _is_allowed(self, name: str) -> bool:
        top = name.partition(".")[0]
        return top in sys.stdlib_module_names or _COMES_WITH.get(top, top) in self.packages

    def _answer_at(self, name: str) -> str:
        """`exercises.NAME.NAME`, as in a handout, is the answer to NAME wherever that lies."""
        match name.split("."):
            case ["exercises", folder, module] if folder == module and module in self.sources:
                return module
        return name

    def is_own(self, name: str) -> bool:
        match name.split("."):
            case ["exercises", folder, *rest] if folder in self.sources and rest in ([], [folder]):
                return True
        top = name.partition(".")[0]
        if top in self.packages or top in sys.builtin_module_names:
            return False
        return name in self.sources or any(key.startswith(f"{name}.") for key in self.sources)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        if level:
            importer = (globals or {}).get("__name__", "")
            is_package = any(key.startswith(f"{importer}.") for key in self.sources)
            parts = importer.split(".")
            name = ".".join([*parts[: len(parts) - level + is_package], name]).strip(".")
        top, last = name.partition(".")[0], name.rpartition(".")[2]
        if self.is_own(name) or (level and not name):
            return self._import_own(name, fromlist or ())
        if self._is_allowed(name):
            return builtins.__import__(name, None, None, fromlist or ())
        if fromlist and self.is_own(last):
            # Through folders that were not handed in: `from src.NAME import ...`.
            return self._import_own(last, fromlist)
        if fromlist == [] and top in sys.modules:
            # Compiled code in an allowed package imports this way, through its caller's builtins.
            return builtins.__import__(name)
        if top == "support":
            raise NotAllowed(
                "`support` belongs to the course's checks. Put your helpers in another file.",
                name=top,
            )
        allowed = " and ".join(["the standard library", *self.packages])
        raise NotAllowed(
            f"`{top}` cannot be imported: this exercise allows {allowed}, "
            "and your own files if you hand them in.",
            name=top,
        )

    def _import_own(self, name: str, fromlist: Sequence[str]) -> ModuleType:
        parts = name.split(".") if name else []
        chain = [self.load(".".join(parts[: at + 1])) for at in range(len(parts))]
        for parent, part, child in zip(chain, parts[1:], chain[1:], strict=False):
            vars(parent).setdefault(part, child)
        module = chain[-1] if chain else ModuleType("submission")
        for wanted in vars(module).get("__all__", ()) if "*" in fromlist else fromlist:
            if not hasattr(module, wanted) and self.is_own(full := ".".join([*parts, wanted])):
                setattr(module, wanted, self.load(full))
        return module if fromlist else chain[0]


def _why(error: BaseException) -> str:
    if isinstance(error, EOFError):
        return "it asks for typed input, and no one is there to type."
    if isinstance(error, SystemExit):
        return "it would have ended Python."
    if isinstance(error, FileNotFoundError):
        return f"only source files are there in grading ({describe(error)})."
    return describe(error)
