"""Messages as frames on a stream of bytes."""

import struct
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from grader.values.codec import BadMessage, CannotCross, Message, check_size

_MAGIC = b"NG\x00\x01"
_HEADER = struct.Struct("<4s?QI")
_SHARED = -1


class Frame(NamedTuple):
    message: Message
    new_check: bool
    """The first call of a check: objects from earlier checks can go."""
    shared: list[int]
    """Buffers that come as file descriptors. They are empty in `message`."""


def to_bytes(message: Message, new_check: bool = False, shared: Collection[int] = ()) -> bytes:
    sizes = [_SHARED if at in shared else len(part) for at, part in enumerate(message.buffers)]
    return b"".join(
        [
            _HEADER.pack(_MAGIC, new_check, len(message.tree), len(sizes)),
            struct.pack(f"<{len(sizes)}q", *sizes),
            message.tree,
            *(part.data for at, part in enumerate(message.buffers) if at not in shared),
        ]
    )


def read_frame(read: Callable[[int], bytes], *, trusted: bool = False) -> Frame:
    """`read(n)` gives n bytes, or fewer at the end of the stream, which raises EOFError here."""

    def exactly(size: int) -> bytes:
        data = read(size) if size else b""
        if len(data) < size:
            raise EOFError
        return data

    magic, new_check, tree_size, count = _HEADER.unpack(exactly(_HEADER.size))
    if magic != _MAGIC:
        raise BadMessage("no frame starts here")
    if not trusted:
        _check(tree_size, count, 0)
    sizes = struct.unpack(f"<{count}q", exactly(8 * count))
    if not trusted:
        _check(0, 0, sum(sizes) if min(sizes, default=0) >= 0 else 1 << 63)
    tree = exactly(tree_size)
    buffers = [np.frombuffer(exactly(max(size, 0)), np.uint8) for size in sizes]
    shared = [at for at, size in enumerate(sizes) if size == _SHARED]
    return Frame(Message(tree, buffers), new_check, shared)


def _check(tree_bytes: int, buffers: int, buffer_bytes: int) -> None:
    try:
        check_size(tree_bytes, buffers, buffer_bytes)
    except CannotCross as error:
        raise BadMessage("too large") from error
