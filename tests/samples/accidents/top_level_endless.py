# expect note: it ran for too long
while True:
    pass
