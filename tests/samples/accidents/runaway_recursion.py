# expect double: error keeps calling itself
def double(x):
    return double(x)
