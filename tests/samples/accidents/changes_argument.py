# expect double: failed changed its argument `x`
def double(x):
    x *= 2
    return x
