# expect double: failed `generator`
def double(x):
    return (2 * item for item in x)
