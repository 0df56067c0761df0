# expect note: asks for typed input
name = input("Your name? ")
