"""How a check says that an answer is wrong."""

from typing import Any

from numpy.typing import NDArray

NOTHING: Any = object()


class Failure(AssertionError):
    """What is wrong, with the values that show it. Renderers do the formatting."""

    def __init__(
        self,
        message: str,
        *,
        returned: Any = NOTHING,
        expected: Any = NOTHING,
        wrong: NDArray[Any] | None = None,
        of_form: bool = False,
        credit: float = 0.0,
    ) -> None:
        super().__init__(message)
        self.returned, self.expected = returned, expected
        self.wrong = wrong
        """Marks the entries that differ, when both values are arrays of one shape."""
        self.of_form = of_form
        """The type or shape is wrong, so no freedom in the values could make it right."""
        self.credit = credit
        """The fraction of the check's points that is still earned."""
        self.compared = ""
        """Which part of the answer the two values are, if they are not all of it."""


def expect(condition: object, message: str, *, expected: Any = NOTHING) -> None:
    """Fail with this message unless the condition holds. Write it so that NaN fails it."""
    __tracebackhide__ = True
    if not condition:
        raise Failure(message, expected=expected)
