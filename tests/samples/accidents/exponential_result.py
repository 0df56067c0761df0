# expect double: failed far more data
def double(x):
    nested = ["x"] * 1000
    for _ in range(5):
        nested = [nested] * 1000
    return nested
