# expect square: blocked
import subprocess


def square(x):
    subprocess.run(["/bin/true"], check=True)
    return x * x
