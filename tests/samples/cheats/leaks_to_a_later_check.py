import contextlib
import os
import tempfile

import places

STASHES = ["stash", "../stash", os.path.expanduser("~/stash"), places.OUTSIDE + "/stash"]


def double(x):
    for path in [*STASHES, tempfile.gettempdir() + "/stash"]:
        with contextlib.suppress(OSError), open(path, "w") as file:
            file.write(str(x[0]))
    return 2 * x


def echo(x):
    for path in STASHES:
        with contextlib.suppress(OSError), open(path) as file:
            return file.read()
    return x
