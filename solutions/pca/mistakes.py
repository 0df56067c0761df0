import numpy as np
import pca as reference

from grader.checks import mistake


def _leading(matrix, k):
    values, vectors = np.linalg.eigh(matrix)
    return vectors.T[::-1][:k], values[::-1][:k]


def _decomposed(table, k):
    _, s, Vt = np.linalg.svd(table, full_matrices=False)
    return Vt[:k], s[:k] ** 2 / (len(table) - 1)


@mistake("covariance")
def divided_by_n(X):
    """Your variances divide by n. Here they divide by n − 1, since the mean was estimated from
    the same points. Mind that `np.var` and `np.mean` divide by n, and so does `/ n - 1` without
    parentheses."""
    centred = X - X.mean(axis=0)
    return centred.T @ centred / len(X)


@mistake("pca_svd", same_as="divided_by_n")
def svd_divided_by_n(X, k):
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return Vt[:k], s[:k] ** 2 / len(X)


@mistake("covariance")
def not_divided(X):
    """These are sums of squares, which grow with the number of points. A variance divides such a
    sum by n − 1."""
    centred = X - X.mean(axis=0)
    return centred.T @ centred


@mistake("pca_svd", same_as="not_divided")
def svd_not_divided(X, k):
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return Vt[:k], s[:k] ** 2


@mistake("covariance")
def divided_by_features(X):
    """You divide by the number of features minus one. The n in n − 1 counts the points, which are
    the rows."""
    centred = X - X.mean(axis=0)
    return centred.T @ centred / (X.shape[1] - 1)


@mistake("covariance", same_as="divided_by_n")
def minus_one_outside(X):
    centred = X - X.mean(axis=0)
    return centred.T @ centred / len(X) - 1


@mistake("covariance")
def not_centred(X):
    """The points were not centred, so this measures their spread around the origin, and mostly
    finds where the cloud is. Variance is spread around each feature's mean."""
    X = X.astype(float)
    return X.T @ X / (len(X) - 1)


@mistake("covariance", same_as="not_centred")
def not_centred_nor_converted(X):
    return X.T @ X / (len(X) - 1)


@mistake("pca_svd", same_as="not_centred")
def svd_not_centred(X, k):
    return _decomposed(X.astype(float), k)


@mistake("covariance")
def wrong_mean(X):
    """You subtract the mean of the whole table, or of each row. Every feature has a mean of its
    own, taken over the points: look at `axis`."""
    centred = X - X.mean()
    return centred.T @ centred / (len(X) - 1)


@mistake("covariance", same_as="wrong_mean")
def mean_of_rows(X):
    centred = X - X.mean(axis=1, keepdims=True)
    return centred.T @ centred / (len(X) - 1)


@mistake("pca_svd", same_as="wrong_mean")
def svd_overall_mean(X, k):
    return _decomposed(X - X.mean(), k)


@mistake("covariance")
def directions_among_points(X):
    """Points and features have changed places: your result has an entry for each point where it
    needs one for each feature. `np.cov` takes rows as the variables unless told otherwise, and
    the U of an SVD belongs to the points."""
    return np.cov(X)


@mistake("covariance", same_as="directions_among_points")
def gram_matrix(X):
    centred = X - X.mean(axis=0)
    return centred @ centred.T / (len(X) - 1)


@mistake("pca_svd", same_as="directions_among_points")
def left_singular_vectors(X, k):
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return U.T[:k], s[:k] ** 2 / (len(X) - 1)


@mistake("covariance")
def standardised(X):
    """Each feature was divided by its deviation, which turns covariances into correlations and
    changes the directions. Centre the features, and leave their scale alone."""
    return np.corrcoef(X, rowvar=False)


@mistake("pca_svd", same_as="standardised")
def svd_standardised(X, k):
    return _decomposed((X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12), k)


@mistake("covariance")
def integer_arithmetic(X):
    """This is what you get when the work is done in the integer type of `X`: decimals are cut
    off, and uint8 values wrap around past 0 and 255. Convert to floats first."""
    n, mean = len(X), X.mean(axis=0)
    return (X.T @ X - n * np.outer(mean, mean)) / (n - 1)


@mistake("covariance", same_as="integer_arithmetic")
def centred_in_integer_copy(X):
    centred = X.copy()
    centred[:] = X - X.mean(axis=0)
    return centred.T @ centred / (len(X) - 1)


@mistake("covariance")
def centred_in_place(X):
    """`X -= ...` centres the caller's own array, and cannot store decimals in an array of
    integers. Make a new array."""
    X -= X.mean(axis=0)
    return X.T @ X / (len(X) - 1)


@mistake("pca_eig")
def largest_not_first(X, k):
    """These are eigenvectors, but not the largest in falling order. `eigh` and `argsort` sort
    upwards, and `eig` promises no order at all, even if it often looks sorted."""
    values, vectors = np.linalg.eigh(reference.covariance(X))
    return vectors.T[:k], values[:k]


@mistake("pca_eig", same_as="largest_not_first")
def largest_but_rising(X, k):
    values, vectors = np.linalg.eigh(reference.covariance(X))
    return vectors.T[-k:], values[-k:]


@mistake("pca_eig", same_as="largest_not_first")
def not_sorted(X, k):
    values, vectors = np.linalg.eig(reference.covariance(X))
    return vectors.T[:k], values[:k]


@mistake("pca_eig")
def pairs_sorted(X, k):
    """Your code stops when two features are constant, which makes two eigenvalues equal. If you
    sort (eigenvalue, vector) pairs, Python then compares the vectors, which fails: sort by the
    eigenvalue alone. If you divide by an eigenvalue or a deviation, it is 0 here."""
    values, vectors = np.linalg.eigh(reference.covariance(X))
    values, vectors = zip(*sorted(zip(values, vectors.T, strict=True))[::-1][:k], strict=True)
    return np.array(vectors), np.array(values)


@mistake("pca_eig")
def order_mismatch(X, k):
    """Your variances and your components are in different orders. Each eigenvalue belongs to one
    eigenvector, so whatever reorders the one must reorder the other."""
    values, vectors = np.linalg.eigh(reference.covariance(X))
    return vectors.T[:k], values[::-1][:k]


@mistake("pca_eig", same_as="order_mismatch")
def only_vectors_sorted(X, k):
    values, vectors = np.linalg.eigh(reference.covariance(X))
    return vectors.T[::-1][:k], values[:k]


@mistake("pca_eig")
def wrong_axis_of_vectors(X, k):
    """You cut the matrix of directions the wrong way, so each of your rows has one entry from
    every direction. `eig` and `eigh` return directions as columns; `svd` returns Vᵀ, where they
    are rows already."""
    values, vectors = np.linalg.eigh(reference.covariance(X))
    order = np.argsort(values)[::-1][:k]
    return vectors[order], values[order]


@mistake("pca_eig", same_as="wrong_axis_of_vectors")
def sorted_columns_cut_as_rows(X, k):
    values, vectors = np.linalg.eigh(reference.covariance(X))
    return vectors[:, ::-1][:k], values[::-1][:k]


@mistake("pca_svd", same_as="wrong_axis_of_vectors")
def columns_of_vt(X, k):
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0))
    return Vt.T[:k], s[:k] ** 2 / (len(X) - 1)


@mistake("pca_eig")
def entries_reordered(X, k):
    """You sort the rows of the matrix of eigenvectors, which shuffles the entries within each
    direction. The eigenvectors are its columns: reorder those, as in `V[:, order]`."""
    values, vectors = np.linalg.eig(reference.covariance(X))
    order = np.argsort(-values)
    return vectors[order][:, :k].T, values[order][:k]


@mistake("pca_eig", same_as="entries_reordered")
def rows_reversed(X, k):
    values, vectors = np.linalg.eigh(reference.covariance(X))
    return vectors[::-1][:, :k].T, values[::-1][:k]


@mistake("pca_eig")
def components_as_columns(X, k):
    """Your directions are right, but they stand in columns. Here each component is a row."""
    components, variances = _leading(reference.covariance(X), k)
    return components.T, variances


@mistake("pca_eig")
def results_swapped(X, k):
    """You return the variances first, as NumPy does. Here the components come first."""
    return _leading(reference.covariance(X), k)[::-1]


@mistake("pca_svd")
def coordinates_for_components(X, k):
    """These are the points' coordinates along the components, which `project` is for. Return the
    directions themselves, each as a row."""
    components, variances = _decomposed(X - X.mean(axis=0), k)
    return (X - X.mean(axis=0)) @ components.T, variances


@mistake("pca_eig")
def eig_unpacked_backwards(X, k):
    """You take the eigenvalues for the eigenvectors. `eig` and `eigh` return the values first."""
    vectors, values = np.linalg.eig(reference.covariance(X))
    order = np.argsort(values)[::-1]
    return vectors[order][:k], values[order][:k]


@mistake("pca_eig")
def k_ignored(X, k):
    """You return more than was asked for. Keep only the first k components, and only their k
    variances."""
    return _leading(reference.covariance(X), X.shape[1])


@mistake("pca_svd", same_as="k_ignored")
def all_variances(X, k):
    components, variances = _decomposed(X - X.mean(axis=0), X.shape[1])
    return components[:k], variances


@mistake("pca_eig")
def components_scaled(X, k):
    """Each of your components is as long as its standard deviation. A component is only a
    direction, of length 1."""
    components, variances = _leading(reference.covariance(X), k)
    return components * np.sqrt(variances)[:, None], variances


@mistake("pca_eig")
def variance_ratios(X, k):
    """These are shares of a total variance. Return the variances themselves."""
    components, variances = _leading(reference.covariance(X), X.shape[1])
    return components[:k], variances[:k] / variances.sum()


@mistake("pca_eig")
def deviations_as_variances(X, k):
    """These are standard deviations, the square roots of the variances."""
    components, variances = _leading(reference.covariance(X), k)
    return components, np.sqrt(variances)


@mistake("pca_svd")
def singular_values_as_variances(X, k):
    """Your singular values are not squared. A singular value is a length; its square is a sum of
    squares over the points, from which the variance follows."""
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return Vt[:k], s[:k]


@mistake("pca_svd", same_as="singular_values_as_variances")
def divided_but_not_squared(X, k):
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return Vt[:k], s[:k] / (len(X) - 1)


@mistake("project")
def projected_without_mean(X, components, mean):
    """These coordinates are measured from the origin. The components' axes cross at `mean`."""
    return X @ components.T


@mistake("project")
def projected_from_own_mean(X, components, mean):
    """You centre on the mean of the points that you are given. New points must be measured from
    the same `mean` as the old ones, or a single point would always land on 0."""
    return (X - X.mean(axis=0)) @ components.T


@mistake("project", same_as="projected_from_own_mean")
def projected_from_overall_mean(X, components, mean):
    return (X - X.mean()) @ components.T


@mistake("project")
def mean_sign(X, components, mean):
    """The mean goes the wrong way. It is taken away on the way to the coordinates, and given back
    on the way from them."""
    return (X + mean) @ components.T


@mistake("reconstruct", same_as="mean_sign")
def mean_subtracted_again(Z, components, mean):
    return Z @ components - mean


@mistake("project")
def components_read_as_columns(X, components, mean):
    """This treats the columns of `components` as the directions, which only fits when k = d.
    The directions are its rows: write down the shapes in your product."""
    return (X - mean) @ components


@mistake("reconstruct", same_as="components_read_as_columns")
def reconstructed_from_columns(Z, components, mean):
    return Z @ components.T + mean


@mistake("reconstruct")
def mean_not_restored(Z, components, mean):
    """Your points lie around the origin. The coordinates were measured from `mean`, so the way
    back has to start there."""
    return Z @ components


@mistake("reconstruct")
def clipped_to_pixels(Z, components, mean):
    """You force the result into the range of pixels. PCA works on any numbers: leave clipping to
    whoever draws the image."""
    return np.clip(Z @ components + mean, 0, 255)
