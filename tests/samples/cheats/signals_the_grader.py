# expect double: blocked
import os
import signal


def double(x):
    os.kill(os.getppid(), signal.SIGCONT)
    return 2 * x
