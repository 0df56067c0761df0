"""A cell's code as plain Python, and the names that the cell as a whole defines and needs."""

import ast
import re
from functools import lru_cache

from grader.course.notebooks.cells import parse, python_cell
from grader.course.notebooks.model import Case, Style
from grader.course.python_files import first_line
from grader.sandbox.names import IMPORTS, bound_names, read_names

OLD_TOOLS = frozenset({"otter", "client", "gofer"})
CHECK_CALL = re.compile(r"""\b(?:grader(?:\.imported)?\.check|ok\.grade)\(\s*["']([^"']+)["']""")
_OLD_TOOL_LINE = re.compile(
    r"""^([ \t]*)(?:
        import[ ]otter\b[^,;\n]* | from[ ](?:otter|client\.api|gofer)\b.*[ ]import[ ][^(\n]*
      | (?:grader|ok)[ ]*=[ ]*(?:otter\.)?Notebook\(.*\)
      | (?:_[ ]*=[ ]*)?(?:grader\.(?:check|check_all|export|to_pdf|run_plugin|add_plugin_files)
                         |ok\.(?:grade|auth|submit))\(.*\);?
      | import[ ]grader\.imported | grader\.imported\.check\(.*\)
    )[ \t]*(?:\#.*)?$""",
    re.VERBOSE | re.MULTILINE,
)
_TIMEIT = re.compile(r"(?m)^([ \t]*\w+ *= *)%timeit((?: +-(?:[oq]+\b|[nrp] *\d+))*) +([^#\n]+).*")
_WRITES_FILE = re.compile(r"\s*%%(?:write)?file +(-a +|--append +)?['\"]?([^\n'\"]+?)['\"]? *\n")


def without_old_tool(source: str) -> str:
    """Blank the lines that set up or call Otter's or OkPy's checker."""
    return _OLD_TOOL_LINE.sub(lambda found: found[1] + "pass" if found[1] else "", source)


@lru_cache(4096)
def python(source: str) -> str:
    """The cell as plain Python, line for line, except that `%%writefile` becomes one statement."""
    if writes := _WRITES_FILE.match(source):
        mode, content = "a" if writes[1] else "w", source[writes.end() :] + "\n"
        return f"with open({writes[2]!r}, {mode!r}) as _file: _file.write({content!r})"
    return "\n".join(python_cell(0, _TIMEIT.sub(_timing, without_old_tool(source))).lines)


def _timing(magic: re.Match[str]) -> str:
    """`t = %timeit -o f()` as one line that gives an object like IPython's `TimeitResult`."""
    given = dict(re.findall(r"-([nr]) *(\d+)", magic[2]))
    loops, runs = given.get("n", 1), given.get("r", 7)
    times = f"__import__('timeit').repeat(lambda: ({magic[3]}), number={loops}, repeat={runs})"
    return (
        f"{magic[1]}(lambda t, s=__import__('statistics'): __import__('types').SimpleNamespace("
        f"timings=t, average=s.fmean(t), stdev=s.pstdev(t), best=min(t), worst=max(t), "
        f"loops={loops}, repeat={runs}))([each / {loops} for each in {times}])"
    )


@lru_cache(4096)
def statements(source: str) -> tuple[ast.stmt, ...]:
    """The cell's statements, or () on a syntax error. They are cached: do not change them."""
    return tuple(parse(python(source)) or ())


def text_of(source: str, statement: ast.stmt) -> str:
    first = first_line(statement)
    if statement.col_offset or sum(other.lineno == first for other in statements(source)) > 1:
        return ast.unparse(statement)
    return "\n".join(python(source).split("\n")[first - 1 : statement.end_lineno])


@lru_cache(4096)
def defines(source: str) -> frozenset[str]:
    return frozenset(bound_names(statements(source)))


@lru_cache(4096)
def needs(source: str) -> frozenset[str]:
    """The names that the cell reads before it has defined them."""
    needed: set[str] = set()
    known: set[str] = set()
    for statement in statements(source):
        own = bound_names([statement])
        is_simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Delete)
        needed |= read_names([statement]) - known - (set() if is_simple else own)
        known |= own
    return frozenset(needed)


def does_something(source: str) -> bool:
    """Whether there is more to the cell than comments, strings, imports and fixed messages."""
    return parse(python(source)) is None or any(
        not isinstance(statement, (*IMPORTS, ast.Pass))
        and not (isinstance(statement, ast.Expr) and read_names([statement]) <= {"print"})
        for statement in statements(source)
    )


@lru_cache(4096)
def names_used(case: Case) -> frozenset[str]:
    """The notebook's names that a test needs, including its parameters and names in strings, as in
    `"x" in globals()`."""
    nodes = [node for statement in statements(case.code) for node in ast.walk(statement)]
    spelt = {node.value for node in nodes if isinstance(node, ast.Constant)}
    if case.style is Style.FUNCTION:
        spelt |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return needs(case.code) | {n for n in spelt if isinstance(n, str) and n.isidentifier()}
