"""A classmate's runaway forks stop at the soft limit, and must not stop this one's programs."""

import resource
import subprocess

SHOW_LIMIT = "python -c 'import resource; print(resource.getrlimit(resource.RLIMIT_NPROC)[0])'"


def double(x):
    own = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    assert int(subprocess.check_output(SHOW_LIMIT, shell=True)) > own
    assert resource.getrlimit(resource.RLIMIT_NPROC)[0] == own
    return 2 * x
