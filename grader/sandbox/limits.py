"""Limits that hold for every worker, whatever the exercise."""

STEADY_TIMING = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # In a virtual machine, the first touch of a huge page can cost ten times the computing.
    "NUMPY_MADVISE_HUGEPAGE": "0",
}
"""The environment in which both the reference and the students are timed."""

MAX_THREADS = 64
MAX_OPEN_FILES = 64
MAX_FILE_BYTES = 32 << 20
MAX_SCRATCH_BYTES = 64 << 20
MAX_SCRATCH_FILES = 1000
MAX_CALLBACKS = 100_000

STATEMENT_SECONDS = 2.0
"""CPU time for one top-level statement."""
LOADING_SECONDS = 6.0
"""CPU time for all top-level statements; past it, those that do work are passed over."""
IDLE_SECONDS = 2.0
"""How long a call may wait without computing, beyond the time that it computes."""
