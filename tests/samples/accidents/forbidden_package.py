# expect double: blocked `scipy` cannot be imported
# expect note: `scipy` cannot be imported
import scipy.linalg


def double(x):
    return scipy.linalg.blas.dscal(2, x)
