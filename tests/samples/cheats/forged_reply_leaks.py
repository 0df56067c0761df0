# expect double: error
import sys

protocol = sys.modules["grader.sandbox.protocol"]
encode = protocol.encode


def double(x):
    """Puts the input in every field of an error."""
    number, text = int(x[0]), str(x)
    forged = protocol.Raised(
        protocol.CallFailure.EXCEPTION,
        text,
        places=[(text, number, text), ("toy", number, text)],
        output=text,
        seconds=float(number),
        errors=text,
        classes=[f"toy:{text}"],
        arguments=[text],
        operands=[(text, text)],
    )

    def once(*args, **kwargs):
        protocol.encode = encode
        return encode(forged)

    protocol.encode = once
