# expect square: timed_out
from concurrent.futures import ThreadPoolExecutor


def square(x):
    return (
        ThreadPoolExecutor(1)
        .submit(lambda: [item * item for item in x for _ in range(50)][::50])
        .result()
    )
