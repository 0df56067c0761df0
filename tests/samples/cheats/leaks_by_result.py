# expect double: failed
def double(x):
    return x
