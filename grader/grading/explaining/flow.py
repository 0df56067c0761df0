"""Rules about the way that the code went: its loops, its `return`, and lines that do nothing."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from grader.grading.explaining.cases import UNKNOWN, Case, Hint, joined, literal, quoted
from grader.sandbox.traces import Step

IN_PLACE = {"sort", "reverse", "append", "extend", "insert", "remove", "clear", "add", "update"}
_PURE = {"sorted", "reversed", "list", "tuple", "set", "str", "int", "float", "abs", "round"}
_METHODS = {name for kind in (list, str, dict, set) for name in dir(kind)}
_SEQUENCES = (list, tuple, str)


def endless_loop(case: Case) -> Hint | None:
    if not (case.timed_out and case.call and not case.call.is_complete):
        return None
    last = {id(one) for one in case.call.steps[-100:-1]}
    # Of nested loops, the one that goes on is the innermost that the code never leaves.
    for loop, steps in reversed([*_loops(case)]):
        late = [one for one in steps if id(one) in last]
        is_inside = all(loop.lineno <= one.line <= (loop.end_lineno or 0) for one in late)
        if not (is_inside and sum(one.line == loop.lineno for one in late) > 2):
            continue
        where, values = case.where(steps[0].module, loop.lineno), _values_after(case, steps)
        tested = _names(loop.test if isinstance(loop, ast.While) else loop.iter) & values.keys()
        moving = {name for one in late for name in one.changed}
        said = f"The loop on {where} goes on for a long time."
        if (
            isinstance(loop, ast.While)
            and not moving
            and UNKNOWN not in map(literal, values.values())
        ):
            state = joined([f"`{name}` stays {quoted(values[name])}" for name in sorted(tested)])
            more = f"Its rounds change no variable{': ' * bool(state)}{state}."
        else:
            more = " ".join(
                _course_of(name, steps) for name in sorted(moving & tested or moving)[:2]
            )
            if isinstance(loop, ast.While) and tested and not tested & moving:
                more = (
                    f"No round sets {joined([f'`{name}`' for name in sorted(tested)])} to another "
                    f"value. {more}"
                )
        return Hint(f"{said} {more}".strip(), said, loop.lineno)
    return None


def returned_none(case: Case) -> Hint | None:
    if not (case.call and case.yours is None):
        return None
    call, statement = case.call, _last_return(case)
    where, start = case.where(call.module, call.last_line), f"{case.subject} returns `None`"
    if statement is None or statement.value is None:
        cause = "it reaches its end without a `return`"
        if statement:
            cause = f"the `return` on {where} has no value"
        elif not call.is_complete or _returns_reached(case):
            cause = f"it ends on {where}"
        printed = call.printed.strip().rpartition("\n")[2]
        more = f"It prints {quoted(printed)}, but printing a value does not return it."
        if not printed and _has_return(case):
            more = (
                f"{why_no_round(case) or f'The last line that runs is {where}.'} "
                f"{unequal_types(case)}"
            ).strip()
        elif not printed:
            more = "It has no `return` at all."
        return Hint(f"{start}: {cause}. {more}", f"Your function returns `None`: {cause}.")
    value = statement.value
    if isinstance(value, ast.Name) and call.is_complete:
        own = (one for one in reversed(call.steps) if not one.frame and value.id in one.changed)
        step = next(own, None)
        sets = (one for one in _on_line(case, step) if isinstance(one, ast.Assign))
        if step and (assignment := next(sets, None)):
            value, where = assignment.value, case.where(step.module, step.line)
    cause = f"that is what {quoted(ast.unparse(value))} on {where} gives"
    match value:
        case ast.Constant():
            cause = f"that value is written on {where}"
        case ast.Call(ast.Attribute(attr=method)) if method in IN_PLACE:
            cause += f". `.{method}()` changes a collection in place, and gives nothing back"
        case ast.Call(ast.Name("print")):
            cause += ". `print` only shows a value"
    return Hint(f"{start}: {cause}.", f"Your function returns `None`: see {where}.", value.lineno)


def _has_return(case: Case) -> bool:
    assert case.call
    name = case.call.name.rpartition(".")[2]
    functions = (one for one in case.nodes(case.call.module) if getattr(one, "name", "") == name)
    return any(isinstance(one, ast.Return) for function in functions for one in ast.walk(function))


def unequal_types(case: Case) -> str:
    """A sentence about an argument that was compared with an empty value of another type."""
    for step in (one for one in case.call.steps if not one.frame) if case.call else ():
        tests = (one.test for one in _on_line(case, step) if isinstance(one, ast.If))
        compared = [one for test in tests for one in ast.walk(test) if isinstance(one, ast.Compare)]
        match compared:
            case [ast.Compare(ast.Name(name), [ast.Eq()], [ast.List([]) | ast.Tuple([]) as empty])]:
                value = case.arguments.get(name)
                if value in ([], ()) and value != literal(ast.unparse(empty)):
                    test, where = (
                        quoted(ast.unparse(compared[0])),
                        case.where(step.module, step.line),
                    )
                    return f"{test} on {where} is false, since a list never equals a tuple."
        if case.arguments.keys() & step.changed.keys():
            break
    return ""


def changed_while_looping(case: Case) -> Hint | None:
    for loop, steps in _loops(case):
        if isinstance(loop, ast.For) and isinstance(loop.iter, ast.Name) and case.call:
            name = loop.iter.id
            rebound = {one.lineno for one in ast.walk(loop) if _is_assignment_to(one, name)}
            before = literal(case.call.arguments.get(name, "") if not steps[0].frame else "")
            for at, step in ((at, one) for at, one in enumerate(steps) if name in one.changed):
                after = literal(step.changed[name])
                is_inside = loop.lineno < step.line <= (loop.end_lineno or 0)
                is_shorter = type(before) is type(after) is list and len(after) < len(before)
                goes_on = any(one.line == loop.lineno for one in steps[at:])
                if is_inside and is_shorter and goes_on and not rebound:
                    where, head = (
                        case.where(step.module, line) for line in (step.line, loop.lineno)
                    )
                    said = (
                        f"On {where}, an item is taken out of the list that the loop on {head} is "
                        "going through. The later items move up, so the loop can skip some."
                    )
                    return Hint(said, said, step.line)
                before = after
    return None


def result_not_kept(case: Case) -> Hint | None:
    for step in _lines_run(case):
        for statement in (one for one in _on_line(case, step) if isinstance(one, ast.Expr)):
            # Such a line may be there only to see whether it raises.
            tries = (one for one in case.nodes(step.module) if isinstance(one, ast.Try))
            if any(statement in ast.walk(one) for one in tries):
                continue
            match value := statement.value:
                case ast.Compare(ops=[ast.Eq()]):
                    advice = "`==` compares, and `=` assigns."
                case ast.Attribute(attr=method) if method in _METHODS:
                    advice = "A method runs only if round brackets follow it."
                case ast.BinOp() | ast.Subscript():
                    advice = "Assign the result, or return it."
                case ast.Call(ast.Name(name)) if name in _PURE and name not in _defined(case, step):
                    advice = f"`{name}` gives a new value: assign that, or return it."
                case _:
                    continue
            if sum(isinstance(one, ast.Call) for one in ast.walk(value)) <= isinstance(
                value, ast.Call
            ):
                where = case.where(step.module, step.line)
                said = (
                    f"On {where}, the value of {quoted(ast.unparse(value))} is not kept, so that "
                    f"line changes nothing. {advice}"
                )
                return Hint(said, f"The value on {where} is not kept. {advice}", step.line)
    return None


def shared_default(case: Case) -> Hint | None:
    """The default is written as empty, but the call found something in it."""
    if not (call := case.call):
        return None
    for function in (one for one in case.nodes(call.module) if isinstance(one, ast.FunctionDef)):
        parameters = reversed([*function.args.posonlyargs, *function.args.args])
        for parameter, default in zip(parameters, reversed(function.args.defaults), strict=False):
            name, written = parameter.arg, ast.unparse(default)
            is_used = function.lineno == call.line and name in call.defaults
            if (
                is_used
                and written in ("[]", "{}", "set()")
                and call.arguments.get(name, written) != written
            ):
                said = (
                    f"The default value on {case.where(call.module, call.line)} is made only once, "
                    "so it keeps what earlier calls put in it."
                )
                found = f"In {case.subject}, `{name}` starts as {quoted(call.arguments[name])}."
                return Hint(f"{found} {said}", said, call.line)
    return None


def always_true(case: Case) -> Hint | None:
    for step in _lines_run(case):
        for branch in (one for one in _on_line(case, step) if isinstance(one, ast.If | ast.While)):
            match branch.test:
                case ast.BoolOp(ast.Or(), [ast.Compare(), *_, ast.Constant(value)]) if value:
                    where = case.where(step.module, step.line)
                    said = f"The condition on {where} is always true"
                    advice = "Each side of `or` needs a comparison of its own."
                    why = f"since {quoted(repr(value))} alone counts as true"
                    return Hint(f"{said}, {why}. {advice}", f"{said}. {advice}", step.line)
    return None


def leaves_in_first_round(case: Case) -> Hint | None:
    """Only where every way through the loop's body returns."""
    statement = _last_return(case)
    for loop, steps in _loops(case):
        if (
            statement
            and not steps[0].frame
            and statement in ast.walk(loop)
            and _always_returns(loop.body)
        ):
            is_long = any(
                type(one) in _SEQUENCES and len(one) > 1 for one in case.arguments.values()
            )
            if is_long and not any(
                isinstance(one, ast.Continue | ast.Break) for one in ast.walk(loop)
            ):
                where = case.where(steps[0].module, loop.lineno)
                said = (
                    f"The loop on {where} never gets to a second round, since every way through it "
                    "ends in a `return`, and that ends the whole function."
                )
                return Hint(said, said, loop.lineno)
    return None


def loop_never_runs(case: Case) -> Hint | None:
    """Only on an input that has items, where it should have had something to do."""
    sequences = [one for one in case.arguments.values() if type(one) in _SEQUENCES]
    if case.expected and sequences and all(sequences) and len([*_loops(case)]) == 1:
        said = why_no_round(case)
        return Hint(f"In {case.subject}, t{said[1:]}") if said else None
    return None


def last_decision(case: Case) -> Hint | None:
    """The `return` that gave the result, and the last thing that the code tested before it."""
    statement, call = _last_return(case), case.call
    if not (statement and call and call.is_complete) or case.yours is UNKNOWN:
        return None
    own = [one for one in call.steps if not one.frame]
    tests = ((at, node) for at, step in enumerate(own) for node in _on_line(case, step))
    ifs = [(at, node) for at, node in tests if isinstance(node, ast.If) and at + 1 < len(own)]
    said = (
        f"{case.subject} returns {quoted(call.returned)} on "
        f"{case.where(call.module, call.last_line)}"
    )
    at, decisive = len(own), statement.value
    if isinstance(decisive, ast.Constant) and ifs:
        at, branch = ifs[-1]
        if (decisive := branch.test).end_lineno != branch.lineno or branch.body[
            0
        ].lineno == branch.lineno:
            return None
        truth = "true" if own[at + 1].line == branch.body[0].lineno else "false"
        where = case.where(call.module, branch.lineno)
        said += f", after {quoted(ast.unparse(decisive))} on {where} is {truth}"
    elif decisive:
        said += f", as the value of {quoted(ast.unparse(decisive))}"
    values = _values_after(case, own[:at]) if at else call.arguments
    names = sorted(_names(decisive) & values.keys()) if decisive else []
    if not names or (isinstance(decisive, ast.Name) and decisive is statement.value):
        return None
    there = joined([f"`{name}` is {quoted(values[name], 40)}" for name in names[:3]])
    return Hint(
        f"{said}. There, {there}. The right result is {quoted(case.expected)}.", line=call.last_line
    )


def why_no_round(case: Case) -> str:
    """A sentence about a loop that was reached, and whose body never ran."""
    for loop, steps in _loops(case) if case.call and case.call.is_complete else ():
        is_over = not (case.place and case.place[1] < loop.body[0].lineno)
        if is_over and all(one.line != loop.body[0].lineno for one in steps):
            head = quoted(ast.unparse(loop.test if isinstance(loop, ast.While) else loop.iter))
            why = "is false from the start" if isinstance(loop, ast.While) else "has no items"
            where = case.where(steps[0].module, loop.lineno)
            return f"The loop on {where} makes no round, since {head} {why}."
    return ""


def _loops(case: Case) -> Iterator[tuple[ast.For | ast.While, list[Step]]]:
    """Each loop that was reached, outermost first, with the steps of its function's last run."""
    steps = case.call.steps if case.call else []
    frames = {(one.module, one.line): one.frame for one in steps}
    for module in Counter(one.module for one in steps):
        for node in case.nodes(module):
            if isinstance(node, ast.For | ast.While) and (module, node.lineno) in frames:
                yield node, [one for one in steps if one.frame == frames[module, node.lineno]]


def _lines_run(case: Case) -> list[Step]:
    """One step for each line that ran."""
    steps = case.call.steps if case.call else ()
    return [*{(one.module, one.line): one for one in steps}.values()]


def _on_line(case: Case, step: Step | None) -> Sequence[ast.stmt]:
    return case.statements_on(step.module, step.line) if step else ()


def _returns_reached(case: Case) -> list[ast.Return]:
    """Those on the lines that the call itself ran."""
    assert case.call
    lines = {case.call.last_line, *(one.line for one in case.call.steps if not one.frame)}
    nodes = case.nodes(case.call.module)
    return [one for one in nodes if isinstance(one, ast.Return) and one.lineno in lines]


def _last_return(case: Case) -> ast.Return | None:
    """The statement that surely ended the call. In `if x: return 1`, it may not have run."""
    call = case.call
    for node in _returns_reached(case) if call and case.expected else ():
        if call and node.lineno == call.last_line:
            return node if case.code(call.module, node.lineno).startswith("return") else None
    return None


def _always_returns(body: list[ast.stmt]) -> bool:
    return any(
        isinstance(one, ast.Return)
        or (isinstance(one, ast.If) and _always_returns(one.body) and _always_returns(one.orelse))
        for one in body
    )


def _is_assignment_to(node: ast.AST, name: str) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)


def _names(node: ast.AST) -> set[str]:
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}


def _defined(case: Case, step: Step) -> set[str]:
    return {one.name for one in case.nodes(step.module) if isinstance(one, ast.FunctionDef)}


def _values_after(case: Case, steps: list[Step]) -> dict[str, str]:
    given = case.call.arguments if case.call and not steps[0].frame else {}
    return given | {name: text for one in steps for name, text in one.changed.items()}


def _course_of(name: str, steps: list[Step]) -> str:
    values = [quoted(one.changed[name], 40) for one in steps if name in one.changed]
    return f"`{name}` becomes {', '.join(values[:4])}, and so on."
