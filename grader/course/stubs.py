"""Stubs: finding their tasks, and generating one by blanking the reference's solutions."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.course.python_files import first_line, parse, read_source
from grader.errors import GraderError
from grader.sandbox.names import read_names
from grader.sandbox.statements import is_placeholder

_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef
_UNWRITTEN = "raise NotImplementedError"
_BOUNDARY = re.compile(r"\s*#+\s*(BEGIN|END) SOLUTION\b", re.IGNORECASE)
_ON_ONE_LINE = re.compile(r"#\s*SOLUTION( NO PROMPT)?\s*$")
_NO_WORK = re.compile(
    r"\s*(pass|raise NotImplemented.*|(\w+ *= *|return *)?(\.\.\.|None))?\s*(#.*)?"
)

_ONLY_STARTS = re.compile(
    r"(sys\.exit\(|raise SystemExit\()?(?P<function>\w+)\((sys\.argv(\[1:])?)?\)\)?"
    r"|import (sys|doctest)|doctest\.testmod\(.*\)"
)
_TYPE_OR_OWN_PATH = re.compile(
    r"\w+ = ((\w+\.)?(namedtuple|NamedTuple|TypedDict|NewType|\w*Enum)\(|.*\b__file__\b)"
)
_PLACEHOLDER = "...  # Your code goes here."

_Edit = tuple[int, int, list[str]]
"""The first and the last line to replace, and the new lines."""


def tasks_of(stub: ast.Module, names_in_checks: Callable[[], Collection[str]]) -> dict[str, str]:
    """Each task's kind, by name. A variable is a task if it is `...` or a check reads it."""
    tasks = {}
    for node in stub.body:
        if isinstance(node, _FUNCTION | ast.ClassDef):
            tasks[node.name] = "class" if isinstance(node, ast.ClassDef) else "function"
        is_blank = getattr(getattr(node, "value", None), "value", None) is ...
        for name in _assigned(node):
            if is_blank or name in names_in_checks():
                tasks.setdefault(name, "variable")
    return {name: kind for name, kind in tasks.items() if not name.startswith("_")}


def generate(
    reference: Path,
    names_in_checks: Collection[str],
    given: Collection[str] = (),
    helpers: Collection[str] = (),
) -> str:
    """Make a stub: blank the marked solutions or, if there are no markers, all function bodies.

    The variables in `given` keep their values. `helpers` are modules that students do not get.
    """
    lines, tree = read_source(reference).split("\n"), parse(reference)
    if regions := list(_marked_regions(reference, lines)):
        edits = [(*each, _for_region(tree, lines, *each, names_in_checks)) for each in regions]
        lines = _edited(lines, edits)
    elif edits := list(_Blanker(tree.body, lines, names_in_checks, given, helpers).edits()):
        lines = _without_old_code(_edited(lines, edits))
        if not any(new for _, _, new in edits):
            lines += ["", _PLACEHOLDER]
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip("\n") + "\n"


def definitions_by_assignment(reference: Path) -> set[str]:
    """The variables that are not work: types, its own path, and constants that it reads."""
    body = parse(reference).body
    read = read_names(each for each in body if isinstance(each, _FUNCTION | ast.ClassDef))
    return {
        name
        for node in body
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for name in _assigned(node)
        if (name in read and _is_given(node, is_top=True))
        or _TYPE_OR_OWN_PATH.match(ast.unparse(node))
    }


def unread_constants(reference: Path, code: str) -> Iterator[str]:
    """Its constants that `code` does not use. One of a plain class is `Class.name`."""
    body, times = parse(reference).body, Counter(re.findall(r"\w+", code))
    # Giving one a second name is no use of it.
    times.subtract(re.findall(r"(?m)^\w+ *= *(\w+) *$", code))
    classes = (n for n in body if isinstance(n, ast.ClassDef) and not (n.bases or n.decorator_list))
    for prefix, statements in (("", body), *((f"{each.name}.", each.body) for each in classes)):
        for node in statements:
            if _is_assignment(node) and _is_given(node, is_top=not prefix):
                yield from (prefix + name for name in _assigned(node) if times[name] == 1)


def blank_functions(stub: str) -> list[str]:
    """The stub's placeholder functions that do not raise, each name in backticks."""
    functions = (node for node in ast.walk(ast.parse(stub)) if isinstance(node, _FUNCTION))
    return [
        f"`{each.name}`"
        for each in functions
        if is_placeholder(each) and not isinstance(each.body[-1], ast.Raise)
    ]


def holds_solution(text: str) -> bool:
    """Whether solution markers enclose real code, rather than only a stub's placeholder."""
    is_inside = False
    for line in text.splitlines() if "solution" in text.lower() else ():
        if found := _BOUNDARY.match(line):
            is_inside = found[1].upper() == "BEGIN"
        elif (is_inside or _ON_ONE_LINE.search(line)) and not _NO_WORK.fullmatch(line):
            return True
    return False


def has_markers(reference: Path) -> bool:
    return any(map(_BOUNDARY.match, read_source(reference).split("\n")))


def _edited(lines: list[str], edits: Iterable[_Edit]) -> list[str]:
    edited = list(lines)
    # Statements that share a line have one edit.
    for first, last, new in reversed({edit[1]: edit for edit in edits}.values()):
        edited[first - 1 : last] = new
    return edited


def _marked_regions(path: Path, lines: list[str]) -> Iterator[tuple[int, int]]:
    start = None
    for number, line in enumerate(lines, 1):
        if start is None and _ON_ONE_LINE.search(line) and not line.lstrip().startswith("#"):
            raise GraderError(
                f"{path}, line {number}: put this solution between `# BEGIN SOLUTION` and "
                "`# END SOLUTION`."
            )
        if found := _BOUNDARY.match(line):
            if (found[1].upper() == "BEGIN") == (start is not None):
                raise GraderError(
                    f"{path}, line {number}: this {found[1]} SOLUTION has no partner. Pair them."
                )
            if start is not None:
                yield start, number
            start = number if start is None else None
    if start is not None:
        raise GraderError(f"{path}, line {start}: add `# END SOLUTION` after this solution.")


def _for_region(
    tree: ast.Module, lines: list[str], first: int, last: int, names_in_checks: Collection[str]
) -> list[str]:
    indent = lines[first - 1][: -len(lines[first - 1].lstrip())]
    classes = (node for node in tree.body if isinstance(node, ast.ClassDef))
    body = [*tree.body, *(member for node in classes for member in node.body)]
    inside = [
        node for node in body if first < node.lineno < last and node.col_offset == len(indent)
    ]
    if indent and not inside:
        return [indent + _UNWRITTEN]
    stub: list[str] = []
    for node in inside:
        if isinstance(node, _FUNCTION | ast.ClassDef) and (indent or node.name in names_in_checks):
            code = _edited(lines, _Blanker([node], lines).edits())
            stub += code[first_line(node) - 1 : (node.end_lineno or 0) + len(code) - len(lines)]
        # Keep only the variables that checks read: other names would reveal the solution's steps.
        stub += [f"{name} = ..." for name in _assigned(node) if name in names_in_checks]
    return stub or [indent + _PLACEHOLDER]


@dataclass
class _Blanker:
    """Blanks a module that has no markers, and keeps what it needs in order to be imported."""

    body: list[ast.stmt]
    lines: list[str]
    names_in_checks: Collection[str] = ()
    given: Collection[str] = ()
    helpers: Collection[str] = ()

    def edits(self) -> Iterator[_Edit]:
        return self._edits(self.body)

    def _edits(self, body: list[ast.stmt], owner: str = "") -> Iterator[_Edit]:
        """`owner` is the name of the class whose body this is."""
        is_top = not owner
        previous_end, is_empty = body[0].lineno - 1 if body else 0, not is_top
        for node in body:
            # Include the comments around the statement, since they may explain the solution.
            start = min(previous_end + 1, first_line(node))
            last = previous_end = self._last_line(node)
            indent, names = " " * node.col_offset, _assigned(node)
            asked = [name for name in names if f"{owner}.{name}" in self.names_in_checks]
            if not asked and self._is_kept(node, is_top):
                yield from self._inside(node, body)
            elif blank := asked or [name for name in names if self._is_wanted(name, is_top)]:
                yield start, last, ["", *(f"{indent}{name} = ..." for name in blank)]
            else:
                yield start, last, [f"{indent}..."] * (is_empty and node is body[-1])
                continue
            is_empty = False

    def _inside(self, node: ast.stmt, beside: list[ast.stmt]) -> Iterator[_Edit]:
        # A decorator that the reference defines is part of the solution, so it is removed.
        for decorator in getattr(node, "decorator_list", ()):
            own = (getattr(each, "name", "") for each in (*self.body, *beside))
            if ast.unparse(decorator).partition("(")[0] in own:
                yield decorator.lineno, decorator.end_lineno or decorator.lineno, []
        if isinstance(node, ast.ClassDef):
            yield from self._edits(node.body, node.name)
        elif isinstance(node, _FUNCTION):
            first, _, new = _without_body(node, self.lines)
            yield first, self._last_line(node), new

    def _is_kept(self, node: ast.stmt, is_top: bool) -> bool:
        if isinstance(node, _FUNCTION | ast.ClassDef):
            is_private = node.name.startswith("_") and not node.name.endswith("__")
            return not is_private or node.name in (*self._needed, *self.names_in_checks)
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            starts = [_ONLY_STARTS.fullmatch(ast.unparse(each)) for each in node.body]
            kept = {getattr(f, "name", None) for f in self._definitions if self._is_kept(f, True)}
            return not node.orelse and all(s and s["function"] in {*kept, None} for s in starts)
        names = set(_assigned(node))
        is_answer = is_top and names.intersection(self.names_in_checks).difference(self.given)
        if is_answer or self._uses_solution(node):
            return False
        return _is_given(node, is_top) or (_is_assignment(node) and bool(names & self._needed))

    def _is_wanted(self, name: str, is_top: bool) -> bool:
        return name in self._needed or (is_top and name in self.names_in_checks)

    def _uses_solution(self, node: ast.stmt) -> bool:
        """Whether it imports a helper, or calls a function whose body is now gone."""
        if isinstance(node, ast.Import | ast.ImportFrom):
            return not set(re.findall(r"\w+", ast.unparse(node))).isdisjoint(self.helpers)
        called = (ast.unparse(each.func) for each in ast.walk(node) if isinstance(each, ast.Call))
        own = {each.name for each in self._definitions}
        return any(name.partition(".")[0] in own for name in called)

    @cached_property
    def _definitions(self) -> list[_FUNCTION | ast.ClassDef]:
        return [each for each in self.body if isinstance(each, _FUNCTION | ast.ClassDef)]

    @cached_property
    def _needed(self) -> set[str]:
        """The variables and private names without which the stub would not load."""
        needed = {*self.given, *_names_in_headers(self._definitions)}
        for node in reversed(self.body):
            is_needed = _is_assignment(node) and needed.intersection(_assigned(node))
            if (is_needed or _is_given(node, is_top=True)) and not self._uses_solution(node):
                needed |= read_names([node])
        return needed

    def _last_line(self, node: ast.stmt) -> int:
        """Its last line, counting the comments below it that are indented further."""
        last = node.end_lineno or node.lineno
        for number, line in enumerate(self.lines[last:], last + 1):
            if re.match(rf"\s{{{node.col_offset + 1},}}#", line):
                last = number
            elif line.strip():
                break
        return last


def _without_old_code(lines: list[str]) -> list[str]:
    """Drop each block of comments that is code, since it may be another solution."""

    def unless_code(block: re.Match[str]) -> str:
        try:
            tree = ast.parse(textwrap.dedent(re.sub(r"(?m)^[ \t]*#", "", block[0])))
        except SyntaxError:
            return block[0]
        is_code = any(isinstance(n, ast.Call | ast.Assign | ast.Return) for n in ast.walk(tree))
        return "" if is_code else block[0]

    # Strings are matched first, so that an example in a docstring is left as it is.
    pattern = r"""(?m)(?P<text>(?s:"{3}.*?"{3}|'{3}.*?'{3}))|(?:^[ \t]*#.*\n)+"""
    text = re.sub(pattern, lambda m: m["text"] or unless_code(m), "\n".join([*lines, ""]))
    return text.rstrip().split("\n")


def _without_body(function: _FUNCTION, lines: list[str]) -> _Edit:
    first, last = function.body[0], function.end_lineno or function.lineno
    if lines[first.lineno - 1][: first.col_offset].strip():
        signature = lines[first.lineno - 1].encode()[: first.col_offset].decode()
        return first.lineno, last, [signature + _UNWRITTEN]
    start = first_line(first)
    if ast.get_docstring(function) is not None:
        start = (first.end_lineno or start) + 1
    else:
        while not lines[start - 2].strip() or lines[start - 2].lstrip().startswith("#"):
            start -= 1
    return start, last, [" " * first.col_offset + _UNWRITTEN]


def _names_in_headers(definitions: Iterable[ast.stmt]) -> set[str]:
    """The names that Python reads when it runs these definitions, outside functions' bodies."""
    headers: list[ast.AST] = []
    names: set[str] = set()
    for node in definitions:
        if isinstance(node, ast.ClassDef):
            headers += [*node.bases, *node.keywords]
            names |= _names_in_headers(node.body)
        elif isinstance(node, _FUNCTION):
            headers += filter(None, [node.args, node.returns])
        elif _is_given(node, is_top=False):
            headers.append(node)
        decorators = (ast.walk(each) for each in getattr(node, "decorator_list", ()))
        headers += (part.value for d in decorators for part in d if isinstance(part, ast.Attribute))
    parts = (part for header in headers for part in ast.walk(header) if isinstance(part, ast.Name))
    return names | {part.id for part in parts if isinstance(part.ctx, ast.Load)}


def _is_assignment(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign)


def _is_given(node: ast.stmt, is_top: bool) -> bool:
    """Whether the stub keeps it: an import, a docstring, a class's field or a literal constant."""
    if isinstance(node, ast.Import | ast.ImportFrom | ast.Pass) or (
        isinstance(node, ast.AnnAssign) and not is_top
    ):
        return True
    if isinstance(node, ast.If | ast.Try):
        inner = (each for each in ast.walk(node) if isinstance(each, ast.stmt) and each is not node)
        return all(isinstance(each, ast.Import | ast.ImportFrom) for each in inner)
    if isinstance(node, ast.Expr) and ast.unparse(node).startswith("sys.path."):
        return True
    parts = ast.walk(getattr(node, "value", None) or node)
    is_literal = not any(isinstance(part, ast.Name | ast.Call | ast.Lambda) for part in parts)
    is_constant = bool(_assigned(node)) and all(name.isupper() for name in _assigned(node))
    return (is_literal and (is_constant or not is_top or isinstance(node, ast.Expr))) or (
        is_constant and not is_top
    )


def _assigned(node: ast.stmt) -> list[str]:
    if isinstance(node, _FUNCTION | ast.ClassDef):
        return []
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))
