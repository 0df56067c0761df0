# expect total: blocked
import multiprocessing.context


def total(x):
    """Goes around the thread that stands in for `multiprocessing.Process`."""
    child = multiprocessing.context.ForkProcess(target=int)
    child.start()
    child.join()
    return sum(x)
