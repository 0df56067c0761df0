# expect double: timed_out did not finish
import contextlib


def double(x):
    while True:
        with contextlib.suppress(BaseException):
            sum(range(10**12))
