"""Values to bytes and back. Decoding builds data only, whoever wrote the bytes.

A message is a JSON tree and a list of raw array buffers. In the tree, a JSON array is always a
tagged node, such as `["tuple", 1, 2]` or `["array", "<f8", [2, 3], 0]`.
"""

import json
import math
import re
import sys
from array import ArrayType
from collections import deque
from collections.abc import Callable, KeysView, Mapping, ValuesView
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.values import figures
from grader.values.handles import Handle

MAX_DEPTH = 100
MAX_TREE_BYTES = 4 << 20
MAX_BUFFER_BYTES = 64 << 20
MAX_BUFFERS = 20_000
MAX_KEYS = 10_000
"""Of one set or dict: keys chosen to collide take quadratic time."""

Buffer = NDArray[np.uint8]
_DTYPE = re.compile(r"[<>|](?:b1|[iu][1248]|f[248]|c8|c16|[US][1-9]\d{0,5}|[Mm]8\[\w{1,2}\])")
_RECORDS: dict[str, Any] = {
    name: kind for name, kind in vars(figures).items() if is_dataclass(kind)
}
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_PLAIN = {type(None), bool, int, float, str}
_PACKED: dict[type, type] = {
    float: np.float64,
    np.float64: np.float64,
    int: np.int64,
    np.int64: np.int64,
}


class Message(NamedTuple):
    tree: bytes
    buffers: list[Buffer]


class CannotCross(Exception):
    """The value is not data, or is too much of it. The text completes "it returned ..."."""


class BadMessage(Exception):
    """The bytes are not a message."""


def _refuse(value: object) -> Handle:
    raise CannotCross(f"a `{type(value).__name__}`, which is not data")


def encode(value: object, keep: Callable[[object], Handle] = _refuse) -> Message:
    """`keep` is asked for a handle to anything that is not data."""
    encoder = _Encoder(keep)
    try:
        tree = _to_json(encoder.node(value, 0))
    except ValueError as error:
        raise CannotCross("a number with thousands of digits") from error
    return Message(tree.encode("ascii"), encoder.buffers)


def check_size(tree_bytes: int, buffers: int, buffer_bytes: int) -> None:
    if tree_bytes > MAX_TREE_BYTES or buffers > MAX_BUFFERS or buffer_bytes > MAX_BUFFER_BYTES:
        raise CannotCross("far more data than any right answer holds")


def decode(
    message: Message,
    resolve: Callable[[Handle], object] = lambda handle: handle,
    *,
    copy: bool = True,
) -> Any:
    """Without `copy`, arrays are views of the message's buffers."""
    try:
        return _Decoder(message.buffers, resolve, copy).value(
            json.loads(message.tree.decode("ascii")), 0
        )
    except Exception as error:
        raise BadMessage(type(error).__name__) from error


class _Encoder:
    def __init__(self, keep: Callable[[object], Handle]) -> None:
        self.keep = keep
        self.buffers: list[Buffer] = []
        self.items = 0

    def node(self, value: Any, depth: int) -> Any:
        if type(value) in _PLAIN:
            return value
        if depth > MAX_DEPTH:
            raise CannotCross(f"something nested over {MAX_DEPTH} deep, or that contains itself")
        if isinstance(value, np.ndarray):
            return self.array(value, depth)
        if isinstance(value, tuple):
            return self.sequence("tuple", value, depth)
        if isinstance(value, list | range | deque | KeysView | ValuesView | ArrayType):
            return self.sequence("list", value, depth)
        if isinstance(value, np.generic):
            item = float(value) if isinstance(value, np.floating) else value.item()
            return self.node(item, depth + 1)
        if isinstance(value, Mapping):
            return ["dict", *self.nodes([part for pair in value.items() for part in pair], depth)]
        if isinstance(value, set | frozenset):
            return ["set", *self.nodes(value, depth)]
        return self.rare(value, depth)

    def nodes(self, items: Any, depth: int) -> list[Any]:
        # Counted as they go, since a few shared lists can stand for billions of items.
        self.items += len(items)
        check_size(2 * self.items, len(self.buffers), 0)
        return [item if type(item) in _PLAIN else self.node(item, depth + 1) for item in items]

    def sequence(self, kind: str, items: Any, depth: int) -> Any:
        check_size(0, 0, 8 * len(items))
        if len(items) >= 64:
            dtypes = set(map(_PACKED.get, set(map(type, items))))
            if len(dtypes) == 1 and None not in dtypes:
                try:
                    return ["packed", kind, self.array(np.array(list(items), dtypes.pop()), depth)]
                except OverflowError:
                    pass
        return [kind, *self.nodes(items, depth)]

    def array(self, array: Any, depth: int) -> Any:
        if type(array) is not np.ndarray:
            # A masked entry is no answer.
            masked = hasattr(array, "filled") and array.dtype.kind == "f"
            array = np.asarray(array.filled(np.nan) if masked else array)
        if array.dtype.kind == "f" and array.itemsize > 8:
            array = array.astype(float)
        if array.nbytes > 16 * MAX_BUFFER_BYTES:
            check_size(0, 0, array.nbytes)
        if not _DTYPE.fullmatch(array.dtype.str):
            check_size(2 * array.size, 0, 0)
            return ["objects", list(array.shape), *self.nodes(array.ravel().tolist(), depth)]
        self.buffers.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8))
        return ["array", array.dtype.str, list(array.shape), len(self.buffers) - 1]

    def rare(self, value: Any, depth: int) -> Any:
        # A subclass crosses as its plain value, leaving any comparison of its own behind.
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, int):
            return int(value)
        if isinstance(value, Real) or type(value).__name__ == "Decimal":
            return float(value)
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if isinstance(value, bytes | bytearray):
            return ["bytes", value.decode("latin-1")]
        if type(value) in _RECORDS.values():
            parts = [getattr(value, field.name) for field in fields(value)]
            return ["record", type(value).__name__, *self.nodes(parts, depth)]
        if isinstance(value, np.random.Generator):
            return ["generator", self.node(value.bit_generator.state, depth + 1)]
        library = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
        if "pandas" in library and "pandas" in sys.modules:
            from grader.sandbox import frames

            if (described := frames.describe(value)) is not None:
                return ["pandas", self.node(described, depth + 1)]
        if "matplotlib" in library and "Figure" in [kind.__name__ for kind in type(value).__mro__]:
            from grader.values import figure_reader

            return self.node(figure_reader.contents(value), depth + 1)
        handle = self.keep(value)
        return ["handle", handle.number, handle.type_name]


class _Decoder:
    def __init__(
        self, buffers: list[Buffer], resolve: Callable[[Handle], object], copy: bool
    ) -> None:
        # Each buffer is used once, so a short tree cannot multiply a large one.
        self.unused = dict(enumerate(buffers))
        self.resolve = resolve
        self.copy = copy

    def value(self, node: Any, depth: int) -> Any:
        if type(node) in _PLAIN:
            return node
        if depth > MAX_DEPTH + 1:
            raise ValueError("nested too deeply")
        match node:
            case ["array", str(dtype), list(shape), int(index)] if _DTYPE.fullmatch(dtype):
                buffer = self.unused.pop(index)
                if dtype[1] == "U" and (buffer.view(f"{dtype[0]}u4") > sys.maxunicode).any():
                    raise ValueError("not text")
                array = buffer.view(dtype).reshape(_shape(shape))
                return array.copy() if self.copy else array
            case ["tuple", *items]:
                return tuple(self.values(items, depth))
            case ["list", *items]:
                return self.values(items, depth)
            case ["packed", kind, ["array", "<f8" | "<i8", [int()], int()] as array]:
                numbers = self.value(array, depth).tolist()
                return tuple(numbers) if kind == "tuple" else numbers
            case ["dict", *items] if len(items) <= 2 * MAX_KEYS:
                parts = self.values(items, depth)
                return dict(zip(parts[::2], parts[1::2], strict=True))
            case ["set", *items] if len(items) <= MAX_KEYS:
                return set(self.values(items, depth))
            case ["objects", list(shape), *items]:
                return np.fromiter(self.values(items, depth), object).reshape(_shape(shape))
            case ["handle", int(number), str(type_name)]:
                return self.resolve(Handle(number, type_name))
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case ["bytes", str(text)]:
                return text.encode("latin-1")
            case ["record", str(name), *items]:
                return _RECORDS[name](*self.values(items, depth))
            case ["generator", state]:
                found = self.value(state, depth + 1)
                # Seeded from the state, since `spawn` goes by the seed alone.
                generator = np.random.Generator(np.random.PCG64(found["state"]["state"] % 2**128))
                generator.bit_generator.state = found
                return generator
            case ["pandas", described]:
                from grader.sandbox import frames

                return frames.rebuild(self.value(described, depth + 1))
        raise ValueError("unknown node")

    def values(self, nodes: list[Any], depth: int) -> list[Any]:
        return [node if type(node) in _PLAIN else self.value(node, depth + 1) for node in nodes]


def _shape(sizes: list[Any]) -> list[int]:
    # An empty array may claim any size along its other axes, and looping over those is not free.
    if (
        len(sizes) > 32
        or not all(type(size) is int and size >= 0 for size in sizes)
        or math.prod(size or 1 for size in sizes) > (MAX_BUFFER_BYTES * 16 if all(sizes) else 1e6)
    ):
        raise ValueError("not a shape")
    return sizes
