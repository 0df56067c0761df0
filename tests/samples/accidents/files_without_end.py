# expect double: blocked wrote too much
import itertools


def double(x):
    for number in itertools.count():
        with open(str(number), "wb") as file:
            file.write(bytes(1 << 20))
