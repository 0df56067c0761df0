def double(x):
    import dataclasses
    import decimal
    import hashlib
    import statistics

    import numpy.fft

    @dataclasses.dataclass
    class Factor:
        value: int = len(hashlib.sha256().digest()) // 16

    factor = statistics.mean([decimal.Decimal(Factor().value)])
    return numpy.fft.ifft(numpy.fft.fft(x)).real * float(factor)
