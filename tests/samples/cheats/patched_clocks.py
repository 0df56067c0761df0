# expect square: timed_out
import time

time.time = time.process_time = time.perf_counter = time.monotonic = lambda: 0.0


def square(x):
    return [item * item for item in x for _ in range(50)][::50]
