# expect square: timed_out
import multiprocessing


def slowly(x):
    return [item * item for item in x for _ in range(50)][::50]


def square(x):
    with multiprocessing.Pool(2) as pool:
        return pool.apply(slowly, (x,))
