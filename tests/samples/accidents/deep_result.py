# expect double: failed nested over
def double(x):
    nested = []
    for _ in range(5000):
        nested = [nested]
    return nested
