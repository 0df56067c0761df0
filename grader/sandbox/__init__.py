"""Runs untrusted Python in confined workers. Only data comes back.

- `confinement`: what shuts a worker in.
- `untrusted`: runs beside student code, so nothing that it says is believed unchecked.
- `trusted`: runs in the grader, and starts, times and talks to workers.
- The modules here are what both sides agree on.
"""
