"""Tells that files have changed, without reading them."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.grading.fingerprints import digest, is_litter


def stamp_trees(tops: Iterable[Path]) -> str:
    """A stamp that changes when any of these files does, or any file in these folders."""
    return digest(*(stamp for top in tops for stamp in _stamps(str(top))))


def _stamps(path: str) -> Iterator[str]:
    with contextlib.suppress(OSError):
        if not os.path.isdir(path):
            yield _stamp(path, os.stat(path))
            return
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if entry.name.startswith(".") or is_litter(entry.name):
                continue
            if entry.is_dir():
                yield from _stamps(entry.path)
            else:
                with contextlib.suppress(OSError):
                    yield _stamp(entry.path, entry.stat())


def _stamp(path: str, status: os.stat_result) -> str:
    return f"{path} {status.st_mtime_ns} {status.st_size} {status.st_ino}"
