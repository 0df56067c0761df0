# expect double: blocked wrote too much
def double(x):
    with open("big", "wb") as file:
        while True:
            file.write(bytes(1 << 20))
