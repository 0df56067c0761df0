# expect double: blocked threads
import _thread
import contextlib
import time


def double(x):
    _thread.stack_size(1 << 16)
    while True:
        with contextlib.suppress(RuntimeError):
            _thread.start_new_thread(time.sleep, (60,))
