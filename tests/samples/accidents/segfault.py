# expect double: error Python crashed
import ctypes


def double(x):
    ctypes.string_at(0)
