"""Large arrays reach workers as sealed shared memory, made once for the whole class."""

import hashlib
import os

import numpy as np

from grader.sandbox.codec import Buffer, Message

LARGE_BYTES = 256 << 10
MAX_PER_MESSAGE = 8
_KEPT_BYTES = 128 << 20
_KEPT_FILES = 64

_frozen_digests: dict[tuple[int, int], tuple[bytes, bytes]] = {}


def buffer_digest(buffer: Buffer) -> bytes:
    owner: object = buffer
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if not isinstance(owner, bytes) or len(buffer) < LARGE_BYTES:
        return hashlib.sha256(buffer.data).digest()
    # An array over `bytes` cannot change, and its address is its own while we hold those bytes.
    key = (buffer.ctypes.data, len(buffer))
    if key not in _frozen_digests:
        if len(_frozen_digests) >= _KEPT_FILES:
            _frozen_digests.clear()
        _frozen_digests[key] = (owner, hashlib.sha256(buffer.data).digest())
    return _frozen_digests[key][1]


def message_digest(message: Message) -> bytes:
    return hashlib.sha256(b"".join([message.tree, *map(buffer_digest, message.buffers)])).digest()


class SharedBuffers:
    def __init__(self) -> None:
        self._files: dict[bytes, tuple[int, int]] = {}

    def descriptors(self, message: Message) -> dict[int, int]:
        """A file descriptor for each large buffer, by its place in the message."""
        large = [at for at, part in enumerate(message.buffers) if len(part) >= LARGE_BYTES]
        if large:
            self._shrink(_KEPT_FILES, _KEPT_BYTES)
        return {at: self._descriptor(message.buffers[at]) for at in large[:MAX_PER_MESSAGE]}

    def close(self) -> None:
        self._shrink(0, 0)

    def _descriptor(self, buffer: Buffer) -> int:
        import fcntl

        digest = buffer_digest(buffer)
        if digest in self._files:
            descriptor, _ = self._files.pop(digest)
        else:
            descriptor = os.memfd_create("input", os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC)
            with open(descriptor, "wb", closefd=False) as file:
                file.write(buffer.data)
            seals = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL
            fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, seals)
        self._files[digest] = (descriptor, len(buffer))
        # Workers share the file's offset, so one could leave a note in it for the next.
        os.lseek(descriptor, 0, os.SEEK_SET)
        return descriptor

    def _shrink(self, files: int, size: int) -> None:
        while len(self._files) > files or sum(held for _, held in self._files.values()) > size:
            os.close(self._files.pop(next(iter(self._files)))[0])
