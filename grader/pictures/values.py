"""Reading what a student's code returned, which may be anything, at a bounded cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.text import one_line

Floats = NDArray[np.float64]
MOST_ENTRIES = 1_000_000
MOST_LISTED = 100_000
LARGEST = 1e100
_SCALARS = (int, float, np.integer, np.floating, np.bool_)


class Undrawable(Exception):
    """The value has no sensible picture."""


def require(condition: object) -> None:
    if not condition:
        raise Undrawable


def array(value: object, deepest: int) -> NDArray[Any]:
    """Finite numbers in at most `deepest` dimensions, in their own dtype."""
    found = _stacked(value, deepest, MOST_ENTRIES)
    require(found.dtype.kind != "f" or (np.abs(found, dtype=np.float64) <= LARGEST).all())
    return found


def floats(value: object, *shape: int | None) -> Floats:
    """Finite numbers of this shape, where None stands for any length."""
    found = array(value, len(shape))
    if found.size == 0 and shape[0] is None and None not in shape[1:]:
        return np.empty([length or 0 for length in shape])
    require(found.ndim == len(shape))
    require(all(want in (None, got) for want, got in zip(shape, found.shape, strict=True)))
    return found.astype(np.float64, copy=False)


def word(value: Any, limit: int = 24) -> str:
    """A label or a number as short, unescaped text."""
    require(isinstance(value, (str, *_SCALARS)))
    return one_line(str(value)[: 4 * limit], limit)


def words(value: Any, most: int, limit: int = 24) -> list[str]:
    require(isinstance(value, list | tuple | range | np.ndarray) and len(value) <= most)
    return [word(item, limit) for item in value]


def _stacked(value: Any, depth: int, room: int) -> NDArray[Any]:
    # np.asarray alone would follow a cycle, or pad a million strings to the longest one's length.
    if isinstance(value, list | tuple | range):
        require(depth > 0 and len(value) <= min(room, MOST_LISTED))
        if all(isinstance(item, _SCALARS) for item in value):
            found = np.asarray(value)
        else:
            require(len(value) <= MOST_LISTED // 10)
            found = np.stack([_stacked(item, depth - 1, room // len(value)) for item in value])
    else:
        from_pandas = type(value).__module__.partition(".")[0] == "pandas"
        require(from_pandas or isinstance(value, (np.ndarray, *_SCALARS)))
        found = np.asarray(value)
    require(found.dtype.kind in "biuf" and found.ndim <= depth and found.size <= room)
    return found
