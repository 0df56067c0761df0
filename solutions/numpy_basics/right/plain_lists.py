"""Lists everywhere, and loops wherever there is no runtime limit."""

import statistics


def multiply(a, b):
    return (a * b).tolist()


def standardize(X):
    columns = []
    for column in X.T.tolist():
        mean, deviation = statistics.fmean(column), statistics.pstdev(column)
        columns.append([(x - mean) / deviation if deviation else 0 for x in column])
    return list(zip(*columns, strict=True))


def flatten_images(images):
    return [[value / 255 for row in image for pixel in row for value in pixel] for image in images]


def one_hot(y, n_classes):
    return [[int(label == column) for column in range(n_classes)] for label in y]
