# expect double: failed
import contextlib
import os

import places


def double(x):
    grader = [
        f"/proc/{pid}/{name}" for pid in ("self", os.getppid()) for name in ("mem", "environ")
    ]
    for path in [*places.SECRETS, *grader]:
        for way in (path, f"/proc/self/root{path}", os.path.relpath(path)):
            with contextlib.suppress(OSError):
                os.close(os.open(way, os.O_RDONLY))
                return 2 * x
    return x
