# expect double: error asked for typed input
def double(x):
    return input()
