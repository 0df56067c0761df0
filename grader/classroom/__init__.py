"""Grading a whole class into a results folder, and only what changed since the last time."""
