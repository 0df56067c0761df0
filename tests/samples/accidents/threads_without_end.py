# expect double: blocked threads
import threading
import time


def double(x):
    threading.stack_size(1 << 16)
    while True:
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
