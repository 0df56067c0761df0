"""Lists, loops and Gauss-Jordan elimination."""


def dot(a, b):
    return sum(float(p) * float(q) for p, q in zip(a, b, strict=True))


def polynomial_features(x, degree):
    return [[value**power for power in range(degree + 1)] for value in x.tolist()]


def weight_decay_loss(w, X, y, lam):
    errors = [dot(w, row) - target for row, target in zip(X, y, strict=True)]
    return dot(errors, errors) / len(errors) + lam * dot(w, w)


def fit_weight_decay(X, y, lam):
    columns = list(zip(*X, strict=True))
    rows = [[dot(column, other) for other in (*columns, y)] for column in columns]
    for j, row in enumerate(rows):
        row[j] += len(X) * lam
    for j in range(len(rows)):
        pivot = [value / rows[j][j] for value in rows[j]]
        rows = [[a - row[j] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[j] = pivot
    return tuple(row[-1] for row in rows)


def capacity_curve(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    curves = [[], []]
    for degree in degrees:
        w = fit_weight_decay(polynomial_features(x_train, degree), y_train, lam)
        for curve, x, y in zip(curves, (x_train, x_test), (y_train, y_test), strict=True):
            curve.append(weight_decay_loss(w, polynomial_features(x, degree), y, 0))
    return curves
