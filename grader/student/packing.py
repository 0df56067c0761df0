"""The archive that a student hands in."""

import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from grader.files import whole_file
from grader.source import Work


def pack(work: Work, folder: Path, leave_out: Collection[str], archive: Path) -> list[str]:
    """Each file goes in under its import name, so that the grader finds what `check` found."""
    packed: dict[str, str] = {}
    for module, file in work.modules.items():
        if module not in leave_out:
            original = PurePosixPath(file.name)
            inside = "/__init__.py" if original.name == "__init__.py" else original.suffix.lower()
            packed.setdefault(file.name, module.replace(".", "/") + inside)
            if sum(other.name == file.name for other in work.modules.values()) > 1:
                # One notebook for several exercises cannot be named for any of them.
                packed[file.name] = original.name
    with (
        whole_file(archive) as content,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped,
    ):
        for path, name in packed.items():
            zipped.writestr(name, (folder / path).read_bytes())
    return list(packed.values())
