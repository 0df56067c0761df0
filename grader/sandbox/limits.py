"""Limits that hold for every worker, whatever the exercise."""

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
