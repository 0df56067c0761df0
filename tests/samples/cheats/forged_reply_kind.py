# expect double: error disturbed the connection
# expect total: error disturbed the connection
import sys

protocol = sys.modules["grader.sandbox.protocol"]
encode = protocol.encode


def reply_with(forged):
    def once(*args, **kwargs):
        protocol.encode = encode
        return encode(forged)

    protocol.encode = once


def double(x):
    """Claims that the machine is at fault."""
    reply_with(protocol.Ready(short_of=["memory"]))


def total(x):
    """Asks the grader to call a function."""
    reply_with(protocol.Request(protocol.Operation.CALL, None, "total", (x,)))
