import numpy as np
import numpy_basics as reference

from grader.checks import mistake


def scaled(centred, scale):
    return centred / np.where(scale < 1e-12, 1, scale)


@mistake("multiply")
def dot_product(a, b):
    """This is the dot or matrix product, which adds products up. The task keeps each product in
    its own place."""
    return np.dot(a, b)


@mistake("multiply", same_as="dot_product")
def summed_products(a, b):
    return np.sum(a * b)


@mistake("multiply")
def outer_product(a, b):
    """This multiplies every entry of `a` by every entry of `b`. Pair only those in one position."""
    return np.outer(a, b)


@mistake("multiply")
def added_not_multiplied(a, b):
    """These are the sums of the entries, not their products."""
    return a + b


@mistake("multiply")
def product_truncated(a, b):
    """Your products lost their decimals. An integer array, such as a copy of an integer `a`, cuts
    off whatever is stored in it."""
    return (a * b).astype(a.dtype)


@mistake("multiply", same_as="product_truncated")
def product_as_int(a, b):
    return (a * b).astype(int)


@mistake("multiply", slow=True)
def python_loop(a, b):
    """A Python loop or comprehension handles one entry at a time. NumPy's arithmetic takes whole
    arrays, and runs the loop in compiled code."""
    return np.array([x * y for x, y in zip(a.ravel(), b.ravel(), strict=True)]).reshape(a.shape)


@mistake("standardize")
def sample_deviation(X):
    """You used the sample deviation, which divides by n − 1. The population deviation divides by
    n: see `ddof` in NumPy's documentation."""
    return scaled(X - X.mean(axis=0), X.std(axis=0, ddof=1))


@mistake("standardize")
def divided_by_variance(X):
    """You divided by the variance. The standard deviation is its square root."""
    return scaled(X - X.mean(axis=0), X.var(axis=0))


@mistake("standardize")
def standardized_rows(X):
    """You standardised each row. A feature is a column, and its statistics run down the rows."""
    return reference.standardize(X.T).T


@mistake("standardize")
def standardized_whole_table(X):
    """You used one mean and one deviation for the whole table. Without `axis`, a reduction takes
    in every entry; each column needs its own."""
    return scaled(X - X.mean(), X.std())


@mistake("standardize")
def one_deviation_for_all(X):
    """Your columns are centred, but all divided by the deviation of the whole table. Each needs
    its own."""
    return scaled(X - X.mean(axis=0), X.std())


@mistake("standardize")
def only_centred(X):
    """Your columns have mean 0, but they keep their spread. They still need to be scaled."""
    return X - X.mean(axis=0)


@mistake("standardize")
def not_centred(X):
    """Your columns are scaled, but their means were not taken away."""
    return scaled(X, X.std(axis=0))


@mistake("standardize")
def missing_brackets(X):
    """Only the mean was divided by the deviation. Division binds tighter than subtraction."""
    return X - scaled(X.mean(axis=0), X.std(axis=0))


@mistake("standardize")
def min_max_scaling(X):
    """This squeezes each column into [0, 1]. Standardising uses the mean and the deviation, not
    the least and the greatest value."""
    return scaled(X - X.min(axis=0), np.ptp(X, axis=0))


@mistake("standardize")
def constant_column_nan(X):
    """A constant column has deviation 0, and 0 / 0 is NaN. Such a column needs special care."""
    return (X - X.mean(axis=0)) / X.std(axis=0)


@mistake("standardize")
def constant_column_kept(X):
    """You left a constant column as it was. It cannot be scaled, but it must still become zeros."""
    return np.where(X.std(axis=0) == 0, X, reference.standardize(X))


@mistake("standardize")
def constant_column_ones(X):
    """A constant column came out as ones. Like every other column, it needs a mean of 0."""
    return np.where(X.std(axis=0) == 0, 1, reference.standardize(X))


@mistake("standardize")
def constant_column_dropped(X):
    """You removed the constant columns. They stay in their places, as zeros."""
    return reference.standardize(X)[:, X.std(axis=0) > 0]


@mistake("standardize")
def deviation_compared_with_zero(X):
    """A column of 2.5s becomes zeros, but one of 0.1s does not. Its mean is rounded, which leaves
    a deviation near 1e-17, so `== 0` misses it. Ask whether the column's values are all equal."""
    deviation = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(deviation == 0, 1, deviation)


@mistake("standardize")
def narrow_column_taken_for_constant(X):
    """A column whose values differ only a little is not scaled up. It is not constant: in other
    units its values would be far apart. Your cut-off for a deviation of 0 is too high."""
    return np.where(X.std(axis=0) < 1e-3, 0, reference.standardize(X))


@mistake("standardize")
def small_deviation_raised(X):
    """You raised every deviation below 1 to 1, so a narrow column stays narrow. Only a deviation
    of 0 needs special care."""
    return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1)


@mistake("standardize")
def standardized_into_integers(X):
    """Floats work, but integers do not. `X.copy()` and `zeros_like(X)` are integer arrays whenever
    `X` is one, and cannot hold decimals."""
    return reference.standardize(X).astype(X.dtype)


@mistake("flatten_images")
def pixels_not_scaled(images):
    """The shape is right, but the values still run from 0 to 255."""
    return images.reshape(len(images), -1).astype(float)


@mistake("flatten_images")
def divided_by_256(images):
    """You divided by 256. A byte has 256 values, but the greatest is one less, and it must
    become exactly 1."""
    return images.reshape(len(images), -1) / 256


@mistake("flatten_images")
def divided_by_brightest(images):
    """You scaled by the pixel values that happen to occur, which brightens dark images. The scale
    comes from the range of `uint8`, and is the same for every image."""
    return images.reshape(len(images), -1) / images.max()


@mistake("flatten_images", same_as="divided_by_brightest")
def divided_by_own_brightest(images):
    rows = images.reshape(len(images), -1)
    return rows / rows.max(axis=1, keepdims=True)


@mistake("flatten_images", same_as="divided_by_brightest")
def stretched_to_range(images):
    return (images.reshape(len(images), -1) - images.min()) / np.ptp(images)


@mistake("flatten_images")
def pixels_rounded_down(images):
    """Every value below 255 became 0. `//`, or storing the result in an integer array, drops the
    fraction."""
    return images.reshape(len(images), -1) // 255


@mistake("flatten_images")
def pixels_centred(images):
    """Your values run from −1 to 1. This task asks for 0 to 1."""
    return images.reshape(len(images), -1) / 127.5 - 1


@mistake("flatten_images")
def fortran_order(images):
    """Your rows are in Fortran order, where the first index changes fastest. In C order the last
    one does."""
    return images.reshape(len(images), -1, order="F") / 255


@mistake("flatten_images")
def channels_first(images):
    """You listed each channel's whole plane in turn. C order keeps a pixel's channels together."""
    return images.transpose(0, 3, 1, 2).reshape(len(images), -1) / 255


@mistake("flatten_images")
def batch_flattened(images):
    """You ran all images together into one vector. The first axis stays: one row for each image."""
    return images.flatten() / 255


@mistake("flatten_images")
def channels_not_flattened(images):
    """The channels still have an axis of their own. They go into the row with the rest."""
    return images.reshape(len(images), -1, images.shape[3]) / 255


@mistake("flatten_images")
def images_not_flattened(images):
    """The values are scaled, but each image still has its three axes. It should be one row."""
    return images / 255


@mistake("one_hot")
def width_from_labels(y, n_classes):
    """You took the number of columns from the labels. A class may not occur in `y`, which is why
    `n_classes` is given."""
    return np.eye(y.max() + 1)[y]


@mistake("one_hot", same_as="width_from_labels")
def columns_for_present_labels(y, n_classes):
    return (y[:, None] == np.unique(y)).astype(float)


@mistake("one_hot", same_as="width_from_labels")
def width_from_count_of_labels(y, n_classes):
    return np.eye(len(np.unique(y)))[y]


@mistake("one_hot", same_as="width_from_labels")
def zeros_from_count_of_labels(y, n_classes):
    rows = np.zeros((len(y), len(np.unique(y))))
    rows[np.arange(len(y)), y] = 1
    return rows


@mistake("one_hot")
def labels_renumbered(y, n_classes):
    """You renumbered the labels that occur. A label is its own column number, even if smaller
    labels are absent."""
    return np.eye(n_classes)[np.unique(y, return_inverse=True)[1]]


@mistake("one_hot")
def whole_columns_set(y, n_classes):
    """Indexing with `[:, y]` picks those columns in every row. Each label has to be paired with
    its own row number."""
    rows = np.zeros((len(y), n_classes))
    rows[:, y] = 1
    return rows


@mistake("one_hot")
def labels_from_one(y, n_classes):
    """Each 1 is a column too far left, and label 0 wraps round to the last. Labels start at 0."""
    return np.eye(n_classes)[y.astype(int) - 1]


@mistake("one_hot")
def one_hot_columns(y, n_classes):
    """You have a column for each example. Examples are the rows, and classes the columns."""
    return reference.one_hot(y, n_classes).T


@mistake("one_hot")
def label_in_place_of_one(y, n_classes):
    """You stored the label itself. Its position already tells the class; the value is always 1."""
    return reference.one_hot(y, n_classes) * y[:, None]


@mistake("flatten_images")
def three_channels_assumed(images):
    """Your code works for three channels only. Take their number from the shape of `images`."""
    n, h, w, _ = images.shape
    return images.reshape(n, h * w * 3) / 255
