# expect square: error
# expect note: it ran for too long
TABLE = {float(n): n * n for n in range(40_000) for _ in range(100_000)}


def square(x):
    return [TABLE[item] for item in x]
