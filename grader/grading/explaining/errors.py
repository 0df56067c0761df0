"""Rules for an exception: what it means, on which line, and with which values."""

import ast
import builtins
import contextlib
import difflib
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from grader.grading.explaining.cases import (
    UNKNOWN,
    Case,
    Hint,
    joined,
    kind_of,
    literal,
    parsed,
    quoted,
)
from grader.grading.explaining.flow import IN_PLACE, unequal_types, why_no_round
from grader.text import count

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {ast.Add: operator.add, ast.Sub: operator.sub}


class _Scene:
    """The expression that raised, and the values of the variables around it."""

    def __init__(self, case: Case, module: str, line: int) -> None:
        self.case, self.module, self.line = case, module, line
        moment = case.call.raised if case.call else None
        self.values: Mapping[str, str] = {}
        self.node: ast.AST | None = None
        if moment and (moment.module, moment.line) == (module, line):
            self.values = moment.values
            self.node = next(
                (one for one in case.nodes(module) if _span(one) == (line, moment.span)), None
            )

    def value(self, node: ast.AST) -> Any:
        """What a simple expression came to, or `UNKNOWN`."""
        with contextlib.suppress(TypeError, LookupError):
            match node:
                case ast.Name(name):
                    return literal(self.values[name])
                case ast.BinOp(left, sign, right) if type(self.value(left)) is int:
                    return _OPERATORS[type(sign)](self.value(left), self.value(right))
                case ast.Call(ast.Name("len"), [argument]):
                    return len(self.value(argument))
                case ast.Subscript(whole, index):
                    return self.value(whole)[self.value(index)]
            return literal(ast.unparse(node))
        return UNKNOWN

    def variables(self) -> str:
        names = (one.id for one in ast.walk(self.node or ast.Pass()) if isinstance(one, ast.Name))
        known = [name for name in dict.fromkeys(names) if name in self.values and name != "self"]
        said = [
            f"`{name}` is {quoted(self.values[name])}{self._origin(name)}" for name in known[:4]
        ]
        found = f"There, {joined(said)}." if said else ""
        calls = (one.func for one in ast.walk(self.node or ast.Pass()) if isinstance(one, ast.Call))
        methods = [
            one.attr for one in calls if isinstance(one, ast.Attribute) and one.attr in IN_PLACE
        ]
        if "'NoneType'" in self.case.error and methods and "`None`" not in found:
            found += f" `.{methods[0]}()` changes a collection in place, and gives `None`."
        return found

    def _origin(self, name: str) -> str:
        """Where a variable became None, which is seldom on the line that fails."""
        call = self.case.call
        if self.values[name] != "None" or not (call and call.is_complete and call.steps):
            return ""
        own = (one for one in reversed(call.steps) if one.frame == call.steps[-1].frame)
        step = next((one for one in own if name in one.changed), None)
        if step is None:
            return ""
        code = quoted(self.case.code(step.module, step.line))
        return f" (since {code}, on {self.case.where(step.module, step.line)})"


def _span(node: Any) -> object:
    if not isinstance(node, ast.expr | ast.stmt):
        return None
    return node.lineno, (node.col_offset, node.end_lineno, node.end_col_offset)


def _similar_name(scene: _Scene, name: str) -> str:
    own = {one.name for one in scene.case.nodes(scene.module) if isinstance(one, ast.FunctionDef)}
    known = {one.lower(): one for one in (*vars(builtins), *own, *scene.values) if one != name}
    close = difflib.get_close_matches(name.lower(), known, 1, 0.8) if scene.node else []
    if close:
        return f"There is a `{known[close[0]]}`: is that what you meant?"
    here = joined([f"`{one}`" for one in scene.values][:8])
    return f"The variables there: {here}." if here else ""


def _assigning_lines(scene: _Scene, name: str) -> str:
    functions = (one for one in scene.case.nodes(scene.module) if isinstance(one, ast.FunctionDef))
    around = [one for one in functions if one.lineno <= scene.line <= (one.end_lineno or 0)]
    names = (
        one for one in ast.walk(around[-1] if around else ast.Pass()) if isinstance(one, ast.Name)
    )
    lines = sorted(
        {one.lineno for one in names if one.id == name and isinstance(one.ctx, ast.Store)}
    )
    places = joined([scene.case.where(scene.module, line) for line in lines[:4]])
    said = f"This function sets `{name}` on {places}, but has not done so yet." * bool(lines)
    outside = parsed(scene.case.sources[scene.module].text).body
    targets = (target for one in outside if isinstance(one, ast.Assign) for target in one.targets)
    if name in map(ast.unparse, targets):
        return f"{said} The `{name}` outside the function is another variable."
    others = [one for one in scene.values if one != name]
    if close := difflib.get_close_matches(name, others, 1, 0.85):
        return f"{said} There is a `{close[0]}`: is that what you meant?"
    return f"{said} {why_no_round(scene.case)} {unequal_types(scene.case)}"


def _position(scene: _Scene, _: str) -> str:
    if isinstance(node := scene.node, ast.Subscript):
        whole, index = scene.value(node.value), scene.value(node.slice)
        if type(whole) in (list, tuple, str) and type(index) is int:
            name, size = quoted(ast.unparse(node.value)), len(whole)
            if not size:
                return (
                    f"{name} is empty there, so it has no position {index}. "
                    f"{unequal_types(scene.case)}"
                )
            has = f"{quoted(repr(whole))}, with {count(size, 'item')}"
            return f"It asks for position {index}, but {name} is {has}, so its last is {size - 1}."
    return scene.variables()


def _similar_attribute(scene: _Scene, name: str) -> str:
    node = scene.node.func if isinstance(scene.node, ast.Call) else scene.node
    value = scene.value(node.value) if isinstance(node, ast.Attribute) else UNKNOWN
    if value is None or not kind_of(value):
        return scene.variables()
    close = difflib.get_close_matches(name, [one for one in dir(value) if one[0] != "_"], 1, 0.75)
    instead = f", but it has `{close[0]}`" if close else ""
    return f"{kind_of(value).capitalize()} has no `{name}`{instead}. {scene.variables()}"


def _values(scene: _Scene, _: str) -> str:
    return scene.variables()


_MEANINGS: list[tuple[str, str, Callable[[_Scene, str], str]]] = [
    (r"NameError: name '(\w+)' is not", "uses a name that is not defined", _similar_name),
    (r"UnboundLocalError: .*'(\w+)'", "uses a variable before it has a value", _assigning_lines),
    (r"IndexError: pop from empty", "takes an item from an empty list", _values),
    (r"IndexError: .*out of (?:range|bounds)", "uses a position that does not exist", _position),
    (r"KeyError", "looks up a key that is not there", _values),
    (r"ZeroDivisionError", "divides by zero", _values),
    (r"(?:Attribute|Type)Error: .*'NoneType'", "works on `None`, where it needs a value", _values),
    (
        r"AttributeError: .* no attribute '(\w+)'",
        "asks a value for a method or attribute that it does not have",
        _similar_attribute,
    ),
    (
        r"TypeError: .*(?:function|method)(?:_or_method)?' (?:object is not|has no len)",
        "uses a function as if it were its result. A call needs round brackets",
        _values,
    ),
    (
        r"TypeError: .* not callable",
        "calls something that is no function. Round brackets call, and square ones pick an item",
        _values,
    ),
    (
        r"TypeError: .* not subscriptable",
        "uses square brackets on a single value, such as a number",
        _values,
    ),
    (
        r"TypeError: .*not iterable",
        "needs something with items, such as a list, but gets a single value",
        _values,
    ),
    (r"TypeError: .* has no len", "asks for the length of a value that has none", _values),
    (
        r"TypeError: .* indices must be",
        "needs a whole number as a position, but gets something else",
        _values,
    ),
    (
        r"TypeError: .* interpreted as an integer",
        "needs a whole number, but gets something else",
        _values,
    ),
    (
        r"TypeError: '(?:tuple|str)' object .*support item",
        "tries to change a tuple or a string, which cannot be changed",
        _values,
    ),
    (
        r"TypeError: .* not supported between",
        "compares two kinds of value that have no order between them",
        _values,
    ),
    (
        r"TypeError: (?:unsupported operand|can only concatenate|can't multiply)",
        "combines two kinds of value that do not go together",
        _values,
    ),
    (
        r"TypeError: unhashable",
        "uses a list, or the like, as a key or as a member of a set",
        _values,
    ),
    (
        r"TypeError: .*(?:takes|missing|expected) .*arguments?",
        "calls a function with the wrong arguments",
        _values,
    ),
    (r"ValueError: .*not in (?:list|tuple)", "looks for an item that is not there", _values),
    (
        r"ValueError: .*(?:empty sequence|argument is empty)",
        "asks for the largest or smallest of no items",
        _values,
    ),
    (r"ValueError: .* values to unpack", "has a different number of names than of values", _values),
    (
        r"ValueError: (?:invalid literal|could not convert string)",
        "makes a number of a text that is not written as one",
        _values,
    ),
    (
        r"RuntimeError: .* changed size during",
        "changes a collection while a loop goes through it",
        _values,
    ),
    (r"EOFError", "reads more input than there is", _values),
]
"""The start of an exception's text, what the line then does, and what more to say of it."""


def raised(case: Case) -> Hint | None:
    if not case.place:
        return None
    scene, where = _Scene(case, *case.place), case.where(*case.place)
    is_expression = isinstance(scene.node, ast.expr)
    code = quoted(
        ast.unparse(scene.node) if scene.node and is_expression else case.code(*case.place)
    )
    # A test's stand-in for `input` raises whatever it does when it runs out.
    has_run_out = code.startswith("`input(") and case.error.startswith(("IndexError", "StopIter"))
    error = "EOFError" if has_run_out else case.error
    # The text of an exception that the student raises could say anything.
    for pattern, meaning, more in () if case.code(*case.place).startswith("raise") else _MEANINGS:
        if found := re.match(pattern, error):
            detail = more(scene, found[1] if found.groups() else "")
            said = f"On {where}, {code} {meaning}. {detail}".strip()
            return Hint(said, f"On {where}, your code {meaning}.", scene.line)
    if values := scene.variables():
        return Hint(f"On {where}, {code} stops with that error. {values}", line=scene.line)
    return None


def endless_recursion(case: Case) -> Hint | None:
    if not (case.error.startswith("RecursionError") and case.call and case.call.calls):
        return None
    name = case.call.calls[-1][0]
    own = [(case.call.name, case.call.arguments), *case.call.calls]
    calls = [f"{name}({', '.join(values.values())})" for called, values in own if called == name]
    if len(calls) < 4:
        return None
    if calls[-1] == calls[-2] and "<" not in calls[-1] and "…" not in calls[-1]:
        return Hint(
            f"`{name}` calls itself with the same arguments again and again: {quoted(calls[-1])}."
        )
    first = ", ".join(quoted(one, 50) for one in calls[:4])
    return Hint(
        f"`{name}` calls itself until Python stops it: {first}, and so on. Which case should "
        "end it?"
    )


def no_constructor(case: Case) -> Hint | None:
    if not (found := re.match(r"TypeError: (\w+)\(\) takes no arguments", case.error)):
        return None
    for kind in (node for module in case.sources for node in case.nodes(module)):
        if isinstance(kind, ast.ClassDef) and kind.name == found[1]:
            methods = [one.name for one in kind.body if isinstance(one, ast.FunctionDef)]
            close = difflib.get_close_matches("__init__", methods, 1, 0.6)
            said = "has no `__init__` to take the arguments."
            more = f" It has `{close[0]}`: is that what you meant?" if close else ""
            return Hint(f"`{kind.name}` {said}{more}", f"A class of yours {said}")
    return None


def wrong_parameters(case: Case) -> Hint | None:
    found = re.match(r"TypeError: ([\w.]+)\(\) (?:takes|missing|got an unexpected)", case.error)
    if (
        case.place
        or not found
        or not any(
            f"def {found[1].rpartition('.')[2]}(" in one.text for one in case.sources.values()
        )
    ):
        return None
    said = (
        "is called with other arguments than its `def` line takes. Compare that line with the task."
    )
    return Hint(f"`{found[1]}` {said}", f"A function of yours {said}")
