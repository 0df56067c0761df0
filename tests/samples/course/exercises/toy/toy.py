def double(x):
    raise NotImplementedError


def total(x):
    raise NotImplementedError


def square(x):
    raise NotImplementedError
