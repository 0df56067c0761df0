"""What an exercise's tests ask of the student, judged by their text, without running them."""

import re
from functools import cached_property

_NAME_IN_CHECK = re.compile(r"\bstudent\.(\w+)")
_READS_TOP_LEVEL = re.compile(r"\b(?:printed|figures|written)\(")
_PRINTED_BY_CALL = re.compile(r"(?m)^ +(?:\w+ = )?student\.\w+\(.*\n(?:(?: .*)?\n)*")
"""From a check's call of the student's code to the end of that check."""
_IMPORT_OR_EXAMPLE = re.compile(r"(?m)(?:^ *(?:from \S+ )?import|>>>) (\([^)]*|.*)")
_COMPUTED_NAME = re.compile(r"""\bgetattr\([\w.]+, *+(?!["']\w+["'] *[,)])|\bvars\(\w+\)\[""")
_ATTRIBUTE = re.compile(r"\b([A-Z]\w*)(?=\.(\w+))")
_ASSERTED = re.compile(r"(?:\bassert |\bassert\w+\(\s*)(?:\w+\.)*(\w+)\s*(?:==|,|is\b)")


class TestText:
    def __init__(self, text: str, module: str) -> None:
        """`module` is the name of the student's main file."""
        self.text, self._module = text, module

    @cached_property
    def words(self) -> set[str]:
        return _words(self.text)

    @cached_property
    def names_in_main_file(self) -> set[str]:
        """What the tests take from `student`, or from the main file by its name."""
        text = self.text
        quoted = re.findall(r"[\"'](\w+)[\"']", text) if "getattr(student" in text else []
        imported = re.findall(rf"\b{self._module}(?:\.(\w+)| import (\([^)]*|.*))", text)
        return {*_NAME_IN_CHECK.findall(text), *quoted, *_words(" ".join(map(" ".join, imported)))}

    @property
    def names_in_any_module(self) -> set[str]:
        """What ordinary tests import or read from a module, and the private names that they use."""
        if "import *" in self.text:
            return self.words
        names = imported_or_shown(self.text)
        attributes = re.findall(r"\b(\w+)(?=\.(\w+))", self.text)
        quoted = re.findall(r"attr\([\w.]+, *[\"'](\w+)", self.text)
        private = re.findall(r"\.(_\w+)", self.text)
        return {*names, *(name for owner, name in attributes if owner in names), *quoted, *private}

    @cached_property
    def computes_names(self) -> bool:
        """Whether a test looks a name up that is only known when it runs."""
        return bool(_COMPUTED_NAME.search(self.text))

    @cached_property
    def attributes(self) -> set[str]:
        """Each `Class.name` that a test reads, unless the tests need it in order to be loaded."""
        loading = "\n".join(re.findall(r"(?m)^(?: *@|\w+ *=).*", self.text))
        in_tests, needed = ({*_ATTRIBUTE.findall(text)} for text in (self.text, loading))
        return set(map(".".join, in_tests - needed))

    @property
    def asserted_names(self) -> set[str]:
        """The variables whose value a test compares."""
        return set(_ASSERTED.findall(self.text))

    @property
    def reads_top_level(self) -> bool:
        """Whether a check looks at what the file printed, drew or wrote while it was loaded."""
        # After a call, `printed` is about that call.
        text = _PRINTED_BY_CALL.sub(lambda found: found[0].replace("printed(", ""), self.text)
        return bool(_READS_TOP_LEVEL.search(text))

    @property
    def runs_programs(self) -> bool:
        return "run_program(" in self.text


def imported_or_shown(code: str) -> set[str]:
    """The names in the code's imports and doctests."""
    return _words(" ".join(_IMPORT_OR_EXAMPLE.findall(code)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
