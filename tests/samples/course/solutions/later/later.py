def echo(x):
    return x
