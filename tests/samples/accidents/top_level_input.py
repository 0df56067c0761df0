# expect note: EOFError
name = input("Your name? ")
