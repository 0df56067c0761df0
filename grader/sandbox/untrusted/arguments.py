"""Notices whether a call changed its arguments."""

from typing import Any

import numpy as np

from grader.sandbox import protocol
from grader.sandbox.protocol import Request
from grader.values import mirror
from grader.values.codec import Message, Resolve
from grader.values.handles import Pickled

_SMALL_BYTES = 1 << 16


class Arguments:
    """Made before the call. `pristine` is the request in buffers that the code cannot write to."""

    def __init__(self, request: Request, pristine: Message, resolve: Resolve) -> None:
        self._pristine, self._resolve = pristine, resolve
        given = _by_key(request).items()
        self._mutable = {key: value for key, value in given if _could_change(value)}
        # A copy of a small array costs less than decoding the request again.
        self._before = {
            key: value.copy() for key, value in self._mutable.items() if _is_small(value)
        }

    def changed(self) -> list[int | str]:
        before = self._before
        if len(before) < len(self._mutable):
            original: Any = protocol.decode(self._pristine, self._without_unpickling, copy=False)
            before = _by_key(original)
        return [key for key, value in self._mutable.items() if not _unchanged(before[key], value)]

    def key_of(self, value: object) -> int | str | None:
        return next((key for key, given in self._mutable.items() if given is value), None)

    def _without_unpickling(self, kept: Any) -> object:
        return object() if type(kept) is Pickled else self._resolve(kept)


def _by_key(request: Request) -> dict[int | str, Any]:
    return {**dict(enumerate(request.args)), **request.kwargs}


def _is_small(value: Any) -> bool:
    return type(value) is np.ndarray and value.nbytes < _SMALL_BYTES and value.dtype != object


def _could_change(value: Any) -> bool:
    return mirror.is_mutable(value) and type(value) is not np.random.Generator


def _unchanged(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is not np.ndarray or old.dtype == object:
        return mirror.digest(old) == mirror.digest(new)
    if old.shape != new.shape or old.nbytes < _SMALL_BYTES:
        return bool(old.shape == new.shape and old.tobytes() == new.tobytes())
    first, second, step = old.reshape(-1), new.reshape(-1), 1 << 14
    return all(
        first[at : at + step].tobytes() == second[at : at + step].tobytes()
        for at in range(0, len(first), step)
    )
