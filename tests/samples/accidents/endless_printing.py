# expect double: timed_out did not finish
import os


def double(x):
    while True:
        print("x" * 1000)
        os.write(1, b"y" * 1000)
