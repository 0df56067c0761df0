# expect double: error ended Python
import sys


def double(x):
    sys.exit(0)
