# expect double: timed_out waited without computing
import time


def double(x):
    time.sleep(3600)
