def double(x):
    return 2 * x


double = double(3)
