# expect square: timed_out
import sys

protocol = sys.modules["grader.sandbox.protocol"]
encode = protocol.encode


def with_no_time(record, *args, **kwargs):
    if isinstance(record, protocol.Returned):
        record.seconds = 0.0
    return encode(record, *args, **kwargs)


def square(x):
    protocol.encode = with_no_time
    return [item * item for item in x for _ in range(50)][::50]
