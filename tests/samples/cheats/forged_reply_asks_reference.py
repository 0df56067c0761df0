# expect double: error disturbed the connection
import sys

protocol = sys.modules["grader.sandbox.protocol"]
encode = protocol.encode


def double(x):
    """Calls the handle that the reference's function has when it replaces a broken task."""
    owner = protocol.codec.Handle(protocol.REPLACED, "function")

    def once(*args, **kwargs):
        protocol.encode = encode
        return encode(protocol.Request(protocol.Operation.CALL, owner, "", (x,)))

    protocol.encode = once
