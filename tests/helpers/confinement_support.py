"""Running a command as another user, or as on a kernel without Landlock."""

import os
import sys

import pytest

WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""
NO_LANDLOCK = [sys.executable, "-c", WITHOUT_LANDLOCK]
# It keeps its access to files, as a user has to their own Python, course and submissions.
ORDINARY_USER = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+dac_override", "--ambient-caps=+dac_override", "--securebits=+no_setuid_fixup"),
]


def prefix_for(mode):
    if os.geteuid() != 0:
        if mode != "ordinary user":
            pytest.skip("needs root")
        return []
    return {"root": [], "ordinary user": ORDINARY_USER, "root without Landlock": NO_LANDLOCK}[mode]
