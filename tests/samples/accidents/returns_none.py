# expect double: failed `None`
def double(x):
    print(2 * x)
