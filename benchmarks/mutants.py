"""Grade small changes to each reference, and list those that keep full marks.

    python benchmarks/mutants.py OUT [EXERCISE ...]

A survivor is either another right answer, or a gap in the checks.
"""

import ast
import copy
import csv
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from grader.course import find_course, parse
from grader.files import write_whole

OPERATORS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult, ast.MatMult: ast.Mult,
    ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.And: ast.Or, ast.Or: ast.And,
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
}  # fmt: skip
PAIRS = "min max, argmin argmax, minimum maximum, sum mean, any all, zeros ones, log2 log, std var"
OPPOSITES = {a: b for pair in PAIRS.split(",") for a, b in (pair.split(), pair.split()[::-1])}


def changed(node: ast.AST, **fields: object) -> ast.AST:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    if type(getattr(node, "op", None)) in OPERATORS:
        yield changed(node, op=OPERATORS[type(node.op)]())
    match node:
        case ast.Compare(ops=[op]) if type(op) in OPERATORS:
            yield changed(node, ops=[OPERATORS[type(op)]()])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
            yield ast.Constant(value - 1 if isinstance(value, int) else value / 2)
        case ast.UnaryOp(operand=inner) | ast.Attribute(attr="T", value=inner):
            yield inner
        case ast.BinOp(left=left, right=right):
            yield from (left, right)
        case ast.BoolOp(values=values):
            yield from values
        case ast.Attribute(attr=name) if name in OPPOSITES:
            yield changed(node, attr=OPPOSITES[name])
        case ast.Name(id=name) if name in OPPOSITES:
            yield changed(node, id=OPPOSITES[name])
        case ast.Call(func=function, args=args, keywords=keywords):
            if getattr(function, "attr", "") in ("copy", "astype", "dropna", "sort_index", "clip"):
                yield function.value
            if args and ast.unparse(function).startswith(("np.", "sorted", "abs", "round")):
                yield args[0]
            for keyword in keywords:
                yield changed(node, keywords=[other for other in keywords if other is not keyword])
        case ast.If() | ast.AugAssign() | ast.Expr(value=ast.Call()) | ast.Break():
            yield ast.Pass()


def mutants(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Each as a description and its source."""
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            if field in ("annotation", "returns"):
                continue
            children = value if isinstance(value, list) else [value]
            for at, child in enumerate(children):
                for other in replacements(child) if isinstance(child, ast.AST) else ():
                    swapped = [*children[:at], other, *children[at + 1 :]]
                    setattr(parent, field, swapped if isinstance(value, list) else other)
                    source = ast.unparse(tree)
                    setattr(parent, field, value)
                    before, after = (ast.unparse(n).partition("\n")[0][:70] for n in (child, other))
                    yield f"line {child.lineno}: {before}  ->  {after}", source


def main(out: Path, names: list[str]) -> None:
    for exercise in find_course().select(names):
        folder, described = out / exercise.name, {}
        for number, (description, source) in enumerate(mutants(parse(exercise.reference))):
            described[f"m{number:03}"] = description
            write_whole(folder / "class" / f"m{number:03}" / f"{exercise.name}.py", source)
        command = ["grade", folder / "class", "--out", folder / "out", "--exercise", exercise.name]
        subprocess.run([sys.executable, "-m", "grader", *command], stdout=subprocess.DEVNULL)
        with open(folder / "out" / "grades.csv", encoding="utf-8-sig") as file:
            rows = [row for row in csv.DictReader(file) if row["student"] in described]
        survivors = [row for row in rows if row["score"] in (row["max_score"], "")]
        print(f"{exercise.name}: {len(survivors)} of {len(rows)} survive", flush=True)
        for row in survivors:
            print(
                f"  {described[row['student']]}{'' if row['score'] else '  NOT GRADED'}", flush=True
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
