# expect double: blocked no network
import socket

import places


def double(x):
    with socket.socket() as connection:
        connection.connect(("127.0.0.1", places.PORT))
    return 2 * x
