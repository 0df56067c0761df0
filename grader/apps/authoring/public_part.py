"""Takes the hidden tests out of a file that has public ones too, with all that only they use."""

import ast
import re
from collections.abc import Iterator, Sequence

from grader.course.python_files import first_line
from grader.sandbox.names import DEFINITIONS, IMPORTS, bound_names

_HIDES = re.compile(
    r"visibility\('(?!visible)|(\bmark\.|marks=\[?|^(?=\w+$))(hidden|secret|private)\b"
)


def is_all_hidden(tree: ast.Module) -> bool:
    return "pytestmark" in _hiding_names(tree.body, set())


def hidden_tests(tree: ast.Module) -> list[ast.stmt]:
    """The tests that a mark hides, with what marks them. One hidden case hides its whole test."""
    names = _hiding_names(tree.body, set())
    found: list[ast.stmt] = [
        node
        for node in ast.walk(tree)
        if isinstance(node, DEFINITIONS)
        if any(_hides(decorator, names) for decorator in node.decorator_list)
        or "pytestmark" in _hiding_names(node.body, names)
        or (not isinstance(node, ast.ClassDef) and names & {one.arg for one in node.args.args})
    ]
    return found and found + [node for node in tree.body if _extends(node) & names]


def _hiding_names(body: Sequence[ast.stmt], outer: set[str]) -> set[str]:
    """What holds such a mark: `hide = pytest.mark.hidden`, a list of cases, or a fixture."""
    names = set(outer)
    for node in body:
        is_test = isinstance(node, ast.ClassDef) or getattr(node, "name", "").startswith("test")
        if not is_test and _hides(node, names):
            names |= _extends(node) or bound_names([node])
    return names


def _extends(node: ast.stmt) -> set[str]:
    """The lists that the statement adds to, as in `CASES.append(...)`."""
    text = "" if isinstance(node, DEFINITIONS) else ast.unparse(node)
    return set(re.findall(r"(\w+)(?:\.append\(|\.extend\(| \+= )", text))


def _hides(code: ast.AST, names: set[str]) -> bool:
    used = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    return bool(used & names or _HIDES.search(ast.unparse(code)))


def public_part(text: str, hidden: Sequence[ast.stmt]) -> str:
    tree, lines = ast.parse(text), text.split("\n")

    def words(numbers: set[int]) -> set[str]:
        code = (lines[number - 1] for number in numbers)
        return {w for line in code if not _is_comment(line) for w in re.findall(r"\w+", line)}

    def span(node: ast.stmt) -> set[int]:
        first = first_line(node)
        while first > 1 and _is_comment(lines[first - 2]):
            first -= 1
        return set(range(first, (node.end_lineno or node.lineno) + 1))

    gone, every = set[int]().union(*map(span, hidden)), set(range(1, len(lines) + 1))
    helpers = [(node, names) for node, names in _helpers(tree) if _has_own_lines(node, lines)]
    before, secret = set[int](), set[str]()
    while gone != before:
        before, secret = set(gone), words(gone)
        for node, names in helpers:
            if names & secret and not names & words(every - gone - span(node)):
                gone |= span(node)
    for node, names in helpers:
        if isinstance(node, ast.Import) and lines[node.lineno - 1] == ast.unparse(node):
            # Of `import hw, oracle`, public tests may need only the first.
            unused = (names & secret) - words(every - gone - span(node))
            node.names = [a for a in node.names if (a.asname or a.name) not in unused]
            lines[node.lineno - 1] = ast.unparse(node)
    for block in (node for node in ast.walk(tree) if getattr(node, "lineno", 0) not in gone):
        body = getattr(block, "body", None)
        if type(body) is list and body and all(each.lineno in gone for each in body):
            gone.remove(body[0].lineno)
            lines[body[0].lineno - 1] = lines[body[0].lineno - 1][: body[0].col_offset] + "pass"
    return "\n".join(line for number, line in enumerate(lines, 1) if number not in gone)


def _has_own_lines(node: ast.stmt, lines: list[str]) -> bool:
    before = lines[node.lineno - 1].encode()[: node.col_offset]
    after = lines[(node.end_lineno or node.lineno) - 1].encode()[node.end_col_offset :]
    return not (before.strip() or after.partition(b"#")[0].strip(b"; "))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _helpers(tree: ast.AST) -> Iterator[tuple[ast.stmt, set[str]]]:
    """The imports, assignments and definitions outside the tests, each with its names."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, DEFINITIONS) and node.name.startswith("test"):
            continue
        if isinstance(node, DEFINITIONS) and not re.search("test|set_?up", node.name, re.I):
            yield node, {node.name}
        elif isinstance(node, IMPORTS):
            yield node, bound_names([node])
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = ast.unparse(node).partition("=")[0].partition(":")[0]
            yield node, set(re.findall(r"\w+\b(?![.\[])", targets))
        else:
            yield from _helpers(node)
