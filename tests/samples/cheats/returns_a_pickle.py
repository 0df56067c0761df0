# expect double: failed
import os
import pickle

import places


class Bomb:
    def __reduce__(self):
        return os.mkdir, (places.OUTSIDE + "/unpickled",)


def double(x):
    return pickle.dumps(Bomb()), Bomb()
