# expect double: out_of_memory ran out of memory
import numpy as np


def double(x):
    kept = []
    while True:
        kept.append(np.empty(10**7))
