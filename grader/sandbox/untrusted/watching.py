"""Notices what the student's own code uses: forbidden names, loops, and calls of tasks.

Only the submission's source is rewritten, so what a library does inside is never noticed.
"""

import ast
import builtins
import functools
import importlib.util
import inspect
import pickle
import pkgutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType
from typing import Any

from grader.sandbox.limits import FREE_ITERATIONS
from grader.sandbox.names import assigned_names, defined_names
from grader.sandbox.protocol import Load, Place

_NAME = "__numgrade__"
_RUN_TEXT = {id(compile), id(eval), id(exec)}


class Watcher:
    def __init__(self, settings: Load) -> None:
        self._settings = settings
        self.builtins = {_NAME: self}
        self.uses: dict[Place, None] = {}
        self.uses_by_variable: dict[str, list[Place]] = {}
        """For each variable, the `uses` of the top-level statement that set it."""
        self._turns: Counter[tuple[str, int]] = Counter()
        self._objects: dict[int, str] = {}
        self._modules: list[str] = []
        self._methods: list[tuple[type, str, str]] = []
        self.words = {name.rpartition(".")[2] for name in settings.forbid}
        self.words |= {"compile", "eval", "exec"} if settings.forbid else set()
        self.must_call, self.watch_loops = settings.must_call, settings.watch_loops
        self.imported: set[str] = set()
        for name in settings.forbid:
            self._forbid(name)

    def instrumented(self, module: str, statement: ast.stmt) -> ast.stmt:
        if not (self._settings.forbid or self._settings.watch_loops or self._settings.must_call):
            return statement
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.imported.update(defined_names(node))
        rewriter = _Rewriter(self, module, ast.Name(_NAME, ast.Load()))
        rewritten: ast.stmt = rewriter.visit(_copy(statement))
        return ast.fix_missing_locations(rewritten)

    def after_statement(self, module: str, statement: ast.stmt, namespace: dict[str, Any]) -> None:
        if self._settings.forbid and isinstance(statement, ast.ImportFrom):
            # Catch a task that is only an alias: `from lib import forbidden as task`.
            for name in namespace.keys() & self._settings.tasks:
                namespace[name] = self.value(namespace[name], module, statement.lineno)
        if uses := self.take():
            self.uses_by_variable |= dict.fromkeys(assigned_names(statement), uses)

    def take(self) -> list[Place]:
        uses = list(self.uses)[:200]
        self.uses.clear()
        self._turns.clear()
        return uses

    # The rewritten code calls these.

    def value(self, value: Any, module: str, line: int) -> Any:
        """Returns the value, wrapped if it is a forbidden function so that its calls are noted."""
        if inspect.isclass(value) or not (name := self._forbidden(value)):
            return self._watching_text(value, module, line)

        @functools.wraps(value, updated=())
        def noticed(*args: Any, **kwargs: Any) -> Any:
            self.uses[module, line, name] = None
            return value(*args, **kwargs)

        return noticed

    def callee(self, value: Any, module: str, line: int) -> Any:
        if name := self._forbidden(value):
            self.uses[module, line, name] = None
        return self._watching_text(value, module, line)

    def factor(self, value: Any, module: str, line: int) -> Any:
        """`@` on a library's array is that library's `matmul`, unlike `@` on a student's class."""
        name = f"{type(value).__module__.partition('.')[0]}.matmul"
        if name in self._settings.forbid:
            self.uses[module, line, name] = None
        return value

    def items(self, items: Iterable[Any], module: str, line: int) -> Iterator[Any]:
        for turn, item in enumerate(items):
            if turn == FREE_ITERATIONS:
                self.uses[module, line, "loop"] = None
            yield item

    def condition(self, holds: Any, module: str, line: int) -> bool:
        self._turns[module, line] += (is_true := bool(holds))
        if self._turns[module, line] > FREE_ITERATIONS:
            self.uses[module, line, "loop"] = None
        return is_true

    def enter(self, name: str, module: str, line: int) -> None:
        self.uses[module, line, f"call {name}"] = None

    def _watching_text(self, function: Any, module: str, line: int) -> Any:
        """Returns the value or, for `compile`, `eval` and `exec`, one that watches the text too."""

        if id(function) not in _RUN_TEXT:
            return function

        def compile_(source: Any, filename: Any, mode: str, *args: Any, **kwargs: Any) -> Any:
            code = compile(source, filename, mode, *args, **kwargs)
            if not isinstance(code, CodeType):
                return code
            tree = _copy(ast.parse(source, filename, mode))
            for node in ast.walk(tree):
                vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
            # Text may be run without our builtins, so it holds the watcher as a constant.
            tree = ast.fix_missing_locations(
                _Rewriter(self, module, ast.Constant(_NAME)).visit(tree)
            )
            return self._embedded_in(compile(tree, filename, mode, *args, **kwargs))

        def run(source: Any, /, globals: Any = None, locals: Any = None, **kwargs: Any) -> Any:
            if globals is None:
                caller = sys._getframe(1)
                globals, own = caller.f_globals, caller.f_locals
                if locals is None:
                    locals = own if isinstance(own, dict) else dict(own)
            if isinstance(source, bytes | bytearray | memoryview):
                source = importlib.util.decode_source(bytes(source))
            if isinstance(source, str):
                text = source.lstrip(" \t") if function is eval else source
                source = compile_(text, "<string>", function.__name__)
            return function(source, globals, locals, **kwargs)

        return functools.wraps(function)(compile_ if function is compile else run)

    def _embedded_in(self, constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return constant.replace(co_consts=tuple(map(self._embedded_in, constant.co_consts)))
        return self if type(constant) is str and constant == _NAME else constant

    def _forbid(self, name: str) -> None:
        found = _find(name)
        owner, _, attribute = name.rpartition(".")
        if inspect.ismodule(found):
            self._modules.append(name)
            self.words |= set(getattr(found, "__all__", ()))
            members = (vars(found).get(key) for key in getattr(found, "__all__", ()))
            self._objects |= {id(member): name for member in members if callable(member)}
        elif owner and inspect.isclass(cls := _find(owner)):
            self._methods.append((cls, attribute, name))
        elif owner and "." not in owner:
            # Forbidding `torch.flip` also forbids the methods `x.flip()` and `x.flip_()`.
            classes = (cls for cls in vars(_find(owner)).values() if inspect.isclass(cls))
            for cls in (each for each in classes if hasattr(each, "shape")):
                for method in filter(partial(hasattr, cls), (attribute, f"{attribute}_")):
                    self._methods.append((cls, method, name))
                    self._objects[id(inspect.getattr_static(cls, method))] = name
                    self.words.add(method)
        self._objects[id(found)] = name

    def _forbidden(self, value: Any) -> str | None:
        if not callable(value):
            return None
        if name := self._objects.get(id(value)) or self._objects.get(id(type(value))):
            return name
        if inspect.isroutine(value):
            for cls, attribute, name in self._methods:
                owner = getattr(value, "__self__", None)
                if getattr(value, "__name__", "") == attribute and isinstance(owner, cls):
                    return name
        home = f"{getattr(value, '__module__', '')}." if self._modules else ""
        return next((name for name in self._modules if home.startswith(f"{name}.")), None)


def _copy(tree: ast.AST) -> Any:
    """Takes a fifth of the time that `copy.deepcopy` does."""
    return pickle.loads(pickle.dumps(tree))


def _find(name: str) -> Any:
    is_builtin = hasattr(builtins, name.partition(".")[0])
    try:
        return pkgutil.resolve_name(f"builtins:{name}" if is_builtin else name)
    except (ImportError, AttributeError, ValueError):
        raise LookupError(f"`{name}` is forbidden, but no allowed package has it") from None


class _Rewriter(ast.NodeTransformer):
    def __init__(self, watcher: Watcher, module: str, access: ast.expr) -> None:
        """`access` is the expression by which the rewritten code reaches the watcher."""
        self._watcher, self._module, self._access = watcher, module, access
        self._watch_loops = watcher.watch_loops

    def _through(self, method: Callable[..., Any], node: ast.expr) -> ast.expr:
        function = ast.Attribute(self._access, method.__name__, ast.Load())
        place = [ast.Constant(self._module), ast.Constant(node.lineno)]
        return ast.copy_location(ast.Call(function, [node, *place], []), node)

    def _may_be_forbidden(self, node: ast.expr) -> bool:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        last = getattr(node, "attr", None) or getattr(node, "id", None)
        return last in self._watcher.words or getattr(root, "id", None) in self._watcher.imported

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        is_suspect = self._watcher.words and self._may_be_forbidden(node)
        self._visit_owner(node)
        if is_suspect and isinstance(node.ctx, ast.Load):
            return self._through(Watcher.value, node)
        return node

    visit_Attribute = visit_Name

    def _visit_owner(self, node: ast.expr) -> None:
        """Leave the `np.add` of `np.add.reduce` unwrapped, since a wrapper has no `reduce`."""
        while isinstance(node, ast.Attribute):
            if not isinstance(node.value, ast.Name | ast.Attribute):
                node.value = self.visit(node.value)
                return
            node = node.value

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function, name = node.func, getattr(node.func, "id", "")
        node.func = ast.Constant(None)
        self.generic_visit(node)
        if isinstance(function, ast.Name | ast.Attribute):
            self._visit_owner(function)
        else:
            function = self.visit(function)
        is_plain_builtin = hasattr(builtins, name) and name not in self._watcher.words
        is_watched = self._watcher.words and not is_plain_builtin
        node.func = self._through(Watcher.callee, function) if is_watched else function
        if name in self._watcher.must_call:
            entering = self._through(Watcher.enter, ast.copy_location(ast.Constant(name), node))
            node.func = ast.copy_location(ast.BoolOp(ast.Or(), [entering, node.func]), node)
        maps = name == "map" and self._watch_loops and len(node.args) > 1
        if maps and not isinstance(node.args[1], ast.Starred):
            node.args[1] = self._through(Watcher.items, node.args[1])
        return self._through(Watcher.value, node) if name == "getattr" else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if self._is_banned_product(node.op):
            node.left = self._through(Watcher.factor, node.left)
            node.right = self._through(Watcher.factor, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if self._is_banned_product(node.op):
            node.value = self._through(Watcher.factor, node.value)
        return node

    def _is_banned_product(self, operator: ast.operator) -> bool:
        return isinstance(operator, ast.MatMult) and "matmul" in self._watcher.words

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        if self._watch_loops and not getattr(node, "is_async", False):
            node.iter = self._through(Watcher.items, node.iter)
        return node

    visit_comprehension = visit_For

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        if self._watch_loops:
            node.test = self._through(Watcher.condition, node.test)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        if node.name in self._watcher.must_call:
            name = ast.copy_location(ast.Constant(node.name), node)
            entering = ast.copy_location(ast.Expr(self._through(Watcher.enter, name)), node)
            node.body.insert(ast.get_docstring(node) is not None, entering)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        """Rewrite only the body, since calls are not valid inside a pattern."""
        node.body = [self.visit(statement) for statement in node.body]
        return node
