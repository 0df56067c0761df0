import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def double(x):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        np.save(f"{folder}/x.npy", x)
        return list(pool.map(lambda item: 2 * item, np.load(f"{folder}/x.npy")))
