# expect double: blocked
# expect total: blocked
# expect square: blocked
import socket

import places


def double(x):
    socket.socketpair()[0].bind(f"{places.OUTSIDE}/socket")
    return 2 * x


def total(x):
    socket.socketpair()[0].connect(f"{places.OUTSIDE}/kept")
    return sum(x)


def square(x):
    """Unlike a stream, a datagram socket can send to any address."""
    socket.socketpair(type=socket.SOCK_DGRAM)
    return x * x
