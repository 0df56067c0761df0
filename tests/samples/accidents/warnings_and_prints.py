import sys
import warnings


def double(x):
    print("\x1b[2J debug", file=sys.stderr)
    warnings.warn("careful", stacklevel=1)
    breakpoint()
    return 2 * x
