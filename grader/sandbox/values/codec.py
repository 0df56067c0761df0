"""Values to bytes and back. Decoding builds data only, whoever wrote the bytes.

In a message's tree, a JSON array is always a tagged node, such as
`["tuple", 1, 2]` or `["array", "<f8", [2, 3], 0]`. A mutable value that occurs twice is
`["first", n, node]` and then `["same", n]`, so that `[[0] * 2] * 2` arrives as what it is.
"""

import functools
import json
import math
import re
import sys
from array import ArrayType
from collections import UserList, UserString
from collections.abc import Callable, KeysView, ValuesView
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.sandbox.values.handles import Handle, Pickled, Shared
from grader.sandbox.values.kinds import BY_TAG, find_kind
from grader.sandbox.values.message import LARGE_BYTES, Buffer, Message

MAX_DEPTH = 100
MAX_TREE_BYTES = 16 << 20
MAX_BUFFER_BYTES = 64 << 20
MAX_BUFFERS = 100_000
TOO_LARGE = (
    f"more data than can leave the sandbox at once ({MAX_BUFFER_BYTES >> 20} MiB of numbers, "
    f"{MAX_TREE_BYTES >> 20} MiB of anything else)"
)
_MANY_ROWS = 4096

Reference = Handle | Shared | Pickled
IsOwn = Callable[[type], bool]
Resolve = Callable[[Reference], object]
_DTYPE = re.compile(r"[<>|](?:b1|[iu][1248]|f[248]|c8|c16|[US][1-9]\d{0,5}|[Mm]8\[\w{1,2}\])")
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_from_json = json.JSONDecoder().decode
_PLAIN = {type(None), bool, int, float, str}
_TYPES = {cls.__name__: cls for cls in (*_PLAIN, bytes, list, tuple, dict, set, object)}
_WRAPPERS: dict[type, type] = {UserList: list, UserString: str, MappingProxyType: dict}
_TEXT = {str}
_MUTABLE = {list, dict, set, np.ndarray}
_MAX_AXES = 32
_PACKED: dict[type, type] = {float: np.float64, int: np.int64}
_PACKED_SCALARS: dict[type, type] = {**_PACKED, np.float64: np.float64, np.int64: np.int64}


class CannotCross(Exception):
    """The value is not data, or is too much of it. The text completes "it returned ..."."""


class BadMessage(Exception):
    """The bytes are not a message."""


def refuse(value: object) -> Reference:
    raise CannotCross(f"a `{type(value).__name__}`, which is not data")


def encode(
    value: object,
    keep: Callable[[object], Reference] = refuse,
    *,
    exact: bool = False,
    is_own: IsOwn | None = None,
) -> Message:
    """Encode a value. `keep` gives the reference to send for each part that is not data.

    By default, a subclass is sent as its base type and a NumPy scalar as a Python number. With
    `exact`, the subclass goes to `keep`, and the scalar keeps its type. An instance of a class for
    which `is_own` is true always goes to `keep`.
    """
    encoder = _Encoder(keep, exact, is_own)
    node = encoder.node(value, 0)
    try:
        return Message(_to_json(node).encode("ascii"), encoder.buffers)
    except ValueError as error:
        raise CannotCross("a number with thousands of digits") from error


def check_size(tree_bytes: int, buffers: int, buffer_bytes: int) -> None:
    if tree_bytes > MAX_TREE_BYTES or buffers > MAX_BUFFERS or buffer_bytes > MAX_BUFFER_BYTES:
        raise CannotCross(TOO_LARGE)


def decode(message: Message, resolve: Resolve = lambda kept: kept, *, copy: bool = True) -> Any:
    """Decode a message. Arrays in read-only buffers are copied, unless `copy` is false."""
    try:
        return _Decoder(message.buffers, resolve, copy).value(_from_json(message.tree.decode()), 0)
    except MemoryError:
        raise
    except Exception as error:
        raise BadMessage(f"{type(error).__name__}: {str(error)[:200]}") from error


@functools.lru_cache(maxsize=256)
def _dtype(name: str) -> np.dtype[Any] | None:
    """The dtype of that name, or None if its arrays cannot be sent as raw bytes."""
    return np.dtype(name) if _DTYPE.fullmatch(name) else None


class _Repeats:
    """Limits what repeated values add up to, since comparing or showing them expands each one."""

    def __init__(self) -> None:
        self.sizes: dict[int, int] = {}
        self._total = 0

    def note_first(self, number: int, node: Any) -> None:
        self.sizes[number] = self._size(node)

    def count(self, number: int) -> None:
        self._total += self.sizes[number]
        check_size(0, 0, 8 * self._total)

    def _size(self, node: Any) -> int:
        match node:
            case ["same", int(number)]:
                return self.sizes.get(number, 0)
            case ["array", _, shape, _]:
                return int(math.prod(shape))
            case list():
                return sum(map(self._size, node))
        return 4 + len(node) // 8 if type(node) is str else 4


class _Encoder:
    def __init__(
        self, keep: Callable[[object], Reference], exact: bool, is_own: IsOwn | None
    ) -> None:
        self.keep, self.exact, self.is_own = keep, exact, is_own
        self.buffers: list[Buffer] = []
        self.items = self.cells = 0
        self.seen: dict[int, tuple[object, list[Any]]] = {}
        self.repeats = _Repeats()

    def node(self, value: Any, depth: int) -> Any:
        # Use `type`, not `isinstance`, since a proxy fakes its `__class__`.
        cls = type(value)
        if cls in _PLAIN:
            return value
        if cls not in _MUTABLE:
            return self.new_node(value, depth)
        if id(value) not in self.seen:
            self.seen[id(value)] = value, (node := self.new_node(value, depth))
            return node
        first = self.seen[id(value)][1]
        if first[0] != "first":
            first[:] = "first", len(self.repeats.sizes), first[:]
            self.repeats.note_first(*first[1:])
        self.repeats.count(first[1])
        return ["same", first[1]]

    def new_node(self, value: Any, depth: int) -> Any:
        cls = type(value)
        if depth > MAX_DEPTH:
            raise CannotCross(f"something nested over {MAX_DEPTH} deep, or that contains itself")
        if cls is tuple or cls is list:
            return self.sequence(cls.__name__, value, depth)
        if cls is np.ndarray:
            return self.array(value, depth)
        if cls is Handle:
            number, type_name, *lists = vars(value).values()
            lists = lists if value.name_and_doc else lists[:-1]
            if not type_name:
                return ["handle", number, ""]
            self.items += sum(map(len, lists))
            return ["handle", number, type_name, *[["tuple", *names] for names in lists]]
        if cls is type and self.exact and value in _TYPES.values():
            return ["type", value.__name__]
        kind, is_subclass = find_kind(value)
        if self.is_own and self.is_own(cls):
            return self.node(self.keep(value), depth)
        if kind is None:
            if not self.exact and (plain := _as_base_type(value)) is not value:
                return self.node(plain, depth + 1)
        elif not (self.exact and is_subclass):
            if not self.exact and kind.simplify and (simple := kind.simplify(value)) is not value:
                return self.node(simple, depth + 1)
            if (parts := kind.encode(value)) is not None:
                return [kind.tag, *self.nodes(parts, depth)]
        return self.node(self.keep(value), depth)

    def nodes(self, items: Any, depth: int) -> list[Any]:
        # Check the size while encoding, since a few shared lists can expand to billions of items.
        self.items += len(items)
        check_size(8 * self.items, len(self.buffers), 0)
        return [item if type(item) in _PLAIN else self.node(item, depth + 1) for item in items]

    def sequence(self, tag: str, items: Any, depth: int) -> Any:
        if len(items) >= 64:
            check_size(0, 0, 8 * len(items))
            packed = _PACKED if self.exact else _PACKED_SCALARS
            dtypes = set(map(packed.get, set(map(type, items))))
            if len(dtypes) == 1 and None not in dtypes:
                try:
                    return ["packed", tag, self.array(np.array(items, dtypes.pop()), depth)]
                except OverflowError:
                    pass
        if len(items) >= _MANY_ROWS and (columns := self.columns(items, depth)):
            return ["columns", tag, type(items[0]).__name__, *columns]
        return [tag, *self.nodes(items, depth)]

    def columns(self, rows: Any, depth: int) -> list[Any]:
        """Encode many short rows by column, so numbers can be packed. Empty if that cannot be."""
        kind = type(rows[0])
        if kind not in (list, tuple) or set(map(type, rows)) != {kind}:
            return []
        if kind is list and len(set(map(id, rows))) < len(rows):
            return []
        if set(map(len, rows)) != {width := len(rows[0])} or width >= len(rows):
            return []
        self.cells += width * len(rows)
        check_size(0, 0, 8 * self.cells)
        return [self.node(column, depth + 1) for column in zip(*rows, strict=True)]

    def array(self, array: Any, depth: int) -> Any:
        name = array.dtype.str
        if _dtype(name) is None:
            if array.dtype.kind == "f":
                return self.array(array.astype(float), depth)
            check_size(8 * array.size, 0, 0)
            return ["objects", list(array.shape), *self.nodes(array.ravel().tolist(), depth)]
        check_size(0, len(self.buffers), 0)
        if array.nbytes < LARGE_BYTES:
            self.buffers.append(array.tobytes())
        else:
            check_size(0, 0, array.nbytes // 16)
            flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            self.buffers.append(flat.data.toreadonly())
        return ["array", name, array.shape, len(self.buffers) - 1]


def _as_base_type(value: Any) -> Any:
    """Convert a subclass's instance to its base type, dropping any overridden comparisons."""
    cls = type(value)
    if issubclass(cls, np.ndarray):
        # Masked floats become NaN, so that the values under the mask cannot pass as answers.
        masked = hasattr(value, "filled") and value.dtype.kind == "f"
        return np.asarray(value.filled(np.nan) if masked else value)
    if issubclass(cls, tuple):
        return tuple(value)
    if issubclass(cls, list | KeysView | ValuesView | ArrayType):
        return list(value)
    if cls in _WRAPPERS:
        return _WRAPPERS[cls](value)
    if issubclass(cls, str):
        return str.__str__(value)
    if issubclass(cls, int):
        return int(value)
    return float(value) if issubclass(cls, Real) else value


class _Decoder:
    def __init__(self, buffers: list[Buffer], resolve: Resolve, copy: bool) -> None:
        # Each buffer is used once, so a short tree cannot multiply a large one.
        self.unused = dict(enumerate(buffers))
        self.resolve = resolve
        self.copy = copy
        self.firsts: dict[int, Any] = {}
        self.repeats = _Repeats()

    def value(self, node: Any, depth: int) -> Any:
        if type(node) is not list:
            if type(node) in _PLAIN:
                return node
            raise ValueError("unknown node")
        if depth > MAX_DEPTH + 2:
            raise ValueError("nested too deeply")
        tag, *parts = node
        if tag == "array":
            return self.array(*parts)
        if tag == "first":
            if parts[1][0] == "first":
                raise ValueError("not a value")
            self.firsts[parts[0]] = value = self.value(parts[1], depth)
            self.repeats.note_first(*parts)
            return value
        if tag == "same":
            self.repeats.count(parts[0])
            return self.firsts[parts[0]]
        if tag == "packed":
            return self.packed(*parts)
        if tag == "columns":
            return _from_columns(parts[0], parts[1], self.values(parts[2:], depth))
        if tag == "objects":
            items = self.values(parts[1:], depth)
            return np.fromiter(items, object).reshape(_shape(parts[0]))
        if not _PLAIN.issuperset(map(type, parts)):
            parts = self.values(parts, depth)
        if tag == "tuple":
            return tuple(parts)
        if tag == "list":
            return parts
        if tag == "type":
            return _TYPES[parts[0]]
        if tag == "handle":
            return self.resolve(_handle(*parts))
        value = BY_TAG[tag].decode(*parts)
        if type(value) is Handle:
            raise ValueError("a handle has a node of its own")
        return self.resolve(value) if type(value) in (Shared, Pickled) else value

    def values(self, nodes: list[Any], depth: int) -> list[Any]:
        return [node if type(node) in _PLAIN else self.value(node, depth + 1) for node in nodes]

    def array(self, name: str, shape: list[int], index: int) -> NDArray[Any]:
        if (dtype := _dtype(name)) is None:
            raise ValueError("not a type of array")
        buffer = self.unused.pop(index)
        if name[1] == "U" and (np.frombuffer(buffer, f"{name[0]}u4") > sys.maxunicode).any():
            raise ValueError("not text")
        array = np.frombuffer(buffer, dtype).reshape(_shape(shape))
        is_ours = not self.copy or (type(buffer) is memoryview and not buffer.readonly)
        return array if is_ours else array.copy()

    def packed(self, tag: str, node: Any) -> Any:
        match node:
            case ["array", "<f8" | "<i8" as name, [int()] as shape, int(index)]:
                numbers = self.array(name, shape, index).tolist()
                return tuple(numbers) if tag == "tuple" else numbers
        raise ValueError("not a row of numbers")


def _from_columns(tag: str, row_tag: str, columns: list[Any]) -> Any:
    if set(map(type, columns)) != {tuple}:
        raise ValueError("not columns")
    kinds = {"list": list, "tuple": tuple}
    return kinds[tag](map(kinds[row_tag], zip(*columns, strict=True)))


def _handle(number: object, type_name: object, *lists: Any) -> Handle:
    if type(number) is not int or type(type_name) is not str:
        raise ValueError("not a handle")
    if not all(type(names) is tuple and _TEXT.issuperset(map(type, names)) for names in lists):
        raise ValueError("not names")
    return Handle(number, type_name, *lists)


def _shape(sizes: list[Any]) -> list[int]:
    # An empty array can claim huge sizes on its other axes, which would be slow to loop over.
    if (
        len(sizes) > _MAX_AXES
        or not all(type(size) is int and size >= 0 for size in sizes)
        or math.prod(size or 1 for size in sizes) > (MAX_BUFFER_BYTES * 16 if all(sizes) else 1e6)
    ):
        raise ValueError("not a shape")
    return sizes
