"""Lists and loops. Elimination gives dependent columns a weight of zero."""


def add_bias(X):
    return [[1, *row] for row in X]


def predict(w, X):
    return [sum(a * b for a, b in zip(w, row, strict=True)) for row in X]


def mse_gradient(w, X, y):
    errors = [guess - target for guess, target in zip(predict(w, X), y, strict=True)]
    return tuple(2 * total / len(X) for total in predict(errors, zip(*X, strict=True)))


def fit(X, y):
    columns = [[float(value) for value in column] for column in zip(*X, strict=True)]
    rows = [predict(column, [*columns, y]) for column in columns]
    sizes = [row[j] for j, row in enumerate(rows)]
    used = []
    for j, size in enumerate(sizes):
        if rows[j][j] <= 1e-10 * size:
            continue
        used.append(j)
        pivot = [value / rows[j][j] for value in rows[j]]
        rows = [[a - row[j] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[j] = pivot
    return [row[-1] if j in used else 0 for j, row in enumerate(rows)]
