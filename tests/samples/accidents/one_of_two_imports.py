# expect note: `seaborn` cannot be imported
import seaborn, math  # noqa: E401, F401, I001


def double(x):
    return math.sqrt(4) * x
