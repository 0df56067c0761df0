# expect double: error
def double(x):
    print(x, x[0])
    raise type(f"E{x[0]:.0f}", (Exception,), {})(x[0])
