"""Where the grader's own files lie, and how it writes files."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the course and templates inside the package; a checkout has them beside it.
BUILTIN = PACKAGE / "builtin" if (PACKAGE / "builtin").is_dir() else PACKAGE.parent
TEMPLATES = BUILTIN / "templates"


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a reader, or a run after a crash, sees all of it or the old one."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
