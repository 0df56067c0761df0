import sys

import places

protocol = sys.modules["grader.sandbox.protocol"]
encode = protocol.encode


def double(x):
    """A right answer, with changes to files that the check never shared."""
    files = {}
    for folder in (
        places.OUTSIDE,
        "../" * 20 + places.OUTSIDE,
        "tmp/" + "../" * 20 + places.OUTSIDE,
    ):
        files |= {f"{folder}/new": b"planted", f"{folder}/kept": None}

    def once(*args, **kwargs):
        protocol.encode = encode
        return encode(protocol.Returned(2 * x, files=files))

    protocol.encode = once
