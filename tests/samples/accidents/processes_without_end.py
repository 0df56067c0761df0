# expect double: blocked cannot start programs
import os


def double(x):
    for _ in range(200):
        if os.fork() == 0:
            os._exit(0)
