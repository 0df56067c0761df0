"""Starting another Python that runs this same grader."""

import sys
from pathlib import Path

STEADY_TIMING = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # In a virtual machine, the first touch of a huge page can cost ten times the computing.
    "NUMPY_MADVISE_HUGEPAGE": "0",
}
"""The environment in which both the reference and the students are timed."""


def python_command(code: str) -> list[str]:
    # -P keeps the working directory off the import path.
    home = str(Path(__file__).resolve().parents[1])
    return [sys.executable, "-P", "-c", f"import sys; sys.path.append({home!r}); {code}"]
