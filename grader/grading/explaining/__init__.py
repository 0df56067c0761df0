"""Hints for any failure, on any exercise, from general rules.

`following` runs a task's checks again in a spare worker, line by line. A `Case` holds what was seen
of one check, and the rules in `errors`, `results`, `flow` and `output` read only that. A rule says
what was seen, and names a cause only where no other could give the same.
"""
