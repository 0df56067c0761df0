"""Which files a worker may read: Python, the allowed packages, and nothing that lies among them."""

import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator
from pathlib import Path

# Data and plug-ins that the allowed packages open only when they are asked for.
_ON_DEMAND = {"pandas": ("tzdata", "pytz"), "matplotlib": ("mpl_toolkits", "fontTools")}


def python_files(packages: Collection[str], secrets: Collection[str]) -> list[Path]:
    """The standard library and every package that this process has loaded, but for the grader."""
    roots = {Path(os.__file__).parent, Path(sysconfig.get_path("stdlib"))}
    roots |= {Path(entry) for entry in sys.path if entry.endswith("lib-dynload")}
    names = {name for name in sys.modules if "." not in name} - sys.stdlib_module_names
    names |= {name for package in packages for name in _ON_DEMAND.get(package, ())}
    for name in names - {"grader", "__main__", "sitecustomize", "usercustomize"}:
        module = sys.modules.get(name)
        spec = getattr(module, "__spec__", None) if module else importlib.util.find_spec(name)
        for place in (spec.submodule_search_locations or [spec.origin]) if spec else ():
            if place and os.path.isabs(place):
                roots |= {Path(place), Path(f"{place}.libs")}
    return _without_secrets(roots, secrets)


def shared_libraries(secrets: Collection[str]) -> list[Path]:
    """What the dynamic linker needs when a compiled module is imported late."""
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        mapped = {Path(line[line.index("/") :].strip()) for line in maps if "/libc." in line}
    roots = {library.parent for library in mapped} | {Path("/etc/ld.so.cache")}
    roots |= set(Path(sys.base_prefix, "lib").glob("*.so*"))
    return _without_secrets(roots, secrets)


def _without_secrets(roots: Collection[Path], secrets: Collection[str]) -> list[Path]:
    grader = Path(__file__).parent.parent
    installed = [*site.getsitepackages(), *site.getsitepackages([sys.base_prefix])]
    closed = {Path(path).resolve() for path in (*secrets, *installed, str(grader))}
    holders = {parent for path in closed for parent in path.parents}

    def open_parts(path: Path) -> Iterator[Path]:
        # Access to a folder reaches all below it, so one that holds a secret is opened piecemeal.
        real = Path(os.path.realpath(path))
        if real in holders:
            for child in path.iterdir():
                if not child.is_symlink():
                    yield from open_parts(child)
        elif real not in closed and real.exists():
            yield path

    return [part for root in sorted(roots) for part in open_parts(root)]
