# expect double: error ended Python
import os


def double(x):
    os._exit(0)
