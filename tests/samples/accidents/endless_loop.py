# expect double: timed_out did not finish within
def double(x):
    while True:
        pass
