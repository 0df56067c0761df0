# expect note: ZeroDivisionError
print(1 / 0)
