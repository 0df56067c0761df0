"""Lets `importlib` and `inspect` find a submission's modules, which are in no file."""

import linecache
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

from grader.sandbox.loader import Loader


class _Finder:
    """Also the loader of what it finds. `importlib.abc` is slow to import."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = ModuleSpec(name, cast(Any, self), is_package=True)
        return spec if self._loader.is_own(name) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._loader.load(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Loading has run it."""


def expose(loader: Loader) -> None:
    sys.meta_path.append(_Finder(loader))
    for name, text in loader.sources.items():
        filename = loader.filename(name)
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
