import numpy as np
import svm as reference

from grader.checks import mistake


def _scores(w, b, X, y):
    return y * (X @ w - b)


def _through_origin(X, y, lam):
    """Mirrored data has its best hyperplane through the origin."""
    return reference.fit_soft_margin(np.vstack([X, -X]), np.append(y, -y), lam / 2)[0]


def _kernel_fit(X_train, y_train, X, gamma):
    weights, b = reference._smo(reference.rbf_kernel(X_train, X_train, gamma), y_train)
    return reference.rbf_kernel(X, X_train, gamma) @ weights, b


def _distances(A, B):
    return np.linalg.norm(A[:, None] - B, axis=2)


@mistake("predict")
def bias_sign(w, b, X):
    """This is right for the hyperplane w·x + b = 0, which many books use. Here it is w·x − b = 0,
    so b has the opposite sign."""
    return np.where(X @ w + b >= 0, 1, -1)


@mistake("hinge_loss", same_as="bias_sign")
def hinge_adds_bias(w, b, X, y):
    return reference.hinge_loss(w, -b, X, y)


@mistake("support_vectors", same_as="bias_sign")
def support_adds_bias(w, b, X, y, tol=1e-2):
    return reference.support_vectors(w, -b, X, y, tol)


@mistake("fit_soft_margin", same_as="bias_sign")
def soft_bias_negated(X, y, lam):
    w, b = reference.fit_soft_margin(X, y, lam)
    return w, -b


@mistake("fit_hard_margin", same_as="bias_sign")
def hard_bias_negated(X, y):
    w, b = reference.fit_hard_margin(X, y)
    return w, -b


@mistake("kernel_classify", same_as="bias_sign")
def kernel_adds_bias(X_train, y_train, X, gamma):
    sums, b = _kernel_fit(X_train, y_train, X, gamma)
    return np.where(sums + b >= 0, 1, -1)


@mistake("predict")
def bias_missing(w, b, X):
    """This is what you get with b = 0. Without b the hyperplane has to pass through the origin,
    which is seldom where the classes meet."""
    return np.where(X @ w >= 0, 1, -1)


@mistake("hinge_loss", same_as="bias_missing")
def hinge_without_bias(w, b, X, y):
    return reference.hinge_loss(w, 0, X, y)


@mistake("fit_soft_margin", same_as="bias_missing")
def soft_without_bias(X, y, lam):
    return _through_origin(X, y, lam), 0.0


@mistake("kernel_classify", same_as="bias_missing")
def kernel_without_bias(X_train, y_train, X, gamma):
    return np.where(_kernel_fit(X_train, y_train, X, gamma)[0] >= 0, 1, -1)


@mistake("predict")
def boundary_is_negative(w, b, X):
    """A point exactly on the hyperplane gets −1 from you. It belongs to +1."""
    return np.where(X @ w - b > 0, 1, -1)


@mistake("predict")
def sign_of_zero(w, b, X):
    """`np.sign` gives 0 for a point exactly on the hyperplane, and 0 is not a label."""
    return np.sign(X @ w - b)


@mistake("predict")
def labels_zero_one(w, b, X):
    """Your labels are 0 and 1, or `False` and `True`. An SVM's labels are −1 and +1."""
    return (X @ w - b >= 0).astype(int)


@mistake("predict")
def scores_not_labels(w, b, X):
    """These are the values of w·x − b. A label only says which side of 0 they are on."""
    return X @ w - b


@mistake("margin")
def margin_squared(w):
    """This is 1/‖w‖². A step of length t along w changes w·x by t‖w‖: which t changes it by 1?"""
    return 1 / (w @ w)


@mistake("margin")
def margin_full_width(w):
    """This is the width of the whole band. The margin is half of that: from the hyperplane to one
    edge."""
    return 2 / np.linalg.norm(w)


@mistake("margin")
def margin_is_norm(w):
    """This is the length of w. The longer w is, the narrower the margin."""
    return np.linalg.norm(w)


@mistake("margin")
def margin_l1(w):
    """You add up absolute values. ‖w‖ is the Euclidean length."""
    return 1 / np.abs(w).sum()


@mistake("hinge_loss")
def hinge_not_clipped(w, b, X, y):
    """Points beyond their edge of the band get a negative loss from you. They should cost
    nothing, and earn nothing."""
    return 1 - _scores(w, b, X, y)


@mistake("hinge_loss")
def perceptron_loss(w, b, X, y):
    """This charges only for points on the wrong side. The hinge starts earlier, at the edge of the
    band, where y(w·x − b) = 1."""
    return np.maximum(0, -_scores(w, b, X, y))


@mistake("hinge_loss")
def hinge_without_labels(w, b, X, y):
    """You treat every point as positive. The label decides which side is the right one."""
    return np.maximum(0, 1 - (X @ w - b))


@mistake("hinge_loss")
def bias_outside_brackets(w, b, X, y):
    """The label multiplies only w·x in your formula. It has to multiply all of w·x − b."""
    return np.maximum(0, 1 - y * (X @ w) - b)


@mistake("hinge_loss", same_as="bias_outside_brackets")
def bias_inside_other_brackets(w, b, X, y):
    return np.maximum(0, 1 - (y * (X @ w) - b))


@mistake("hinge_loss")
def hinge_of_predictions(w, b, X, y):
    """You use the predicted label, so every loss is 0 or 2. The hinge needs w·x − b itself, which
    also says how far a point is from the hyperplane."""
    return np.maximum(0, 1 - y * reference.predict(w, b, X))


@mistake("hinge_loss")
def hinge_as_one_number(w, b, X, y):
    """You combine the losses into one number. Return one for each point."""
    return reference.hinge_loss(w, b, X, y).sum()


@mistake("hinge_loss", same_as="hinge_as_one_number")
def hinge_as_mean(w, b, X, y):
    return reference.hinge_loss(w, b, X, y).mean()


@mistake("hinge_loss")
def hinge_squared(w, b, X, y):
    """This belongs to the squared hinge loss, which lets far outliers pull much harder. The plain
    hinge grows in a straight line."""
    return reference.hinge_loss(w, b, X, y) ** 2


@mistake("fit_soft_margin", same_as="hinge_squared")
def fitted_to_squared_hinge(X, y, lam):
    weights, b = reference._smo(X @ X.T + np.eye(len(X)) / lam, y)
    return weights @ X, b


@mistake("objective")
def hinge_averaged(w, b, X, y, lam):
    """This belongs to the mean of the hinge losses. The objective has their sum, which is n times
    as much."""
    return w @ w + lam * reference.hinge_loss(w, b, X, y).mean()


@mistake("fit_soft_margin", same_as="hinge_averaged")
def fitted_to_mean_hinge(X, y, lam):
    return reference.fit_soft_margin(X, y, lam / len(X))


@mistake("objective")
def lam_doubled(w, b, X, y, lam):
    """This belongs to ½‖w‖² + λ Σ hinge, the form with C in most books. There is no ½ here: the
    gradient of ‖w‖² is 2w, and the matching C is λ/2."""
    return w @ w / 2 + lam * reference.hinge_loss(w, b, X, y).sum()


@mistake("fit_soft_margin", same_as="lam_doubled")
def c_taken_as_lam(X, y, lam):
    return reference.fit_soft_margin(X, y, 2 * lam)


@mistake("fit_soft_margin")
def lam_halved(X, y, lam):
    """Your (w, b) is the best one for half of the given λ. Look for a factor of 2 that is applied
    twice, in the gradient or on the way from λ to C."""
    return reference.fit_soft_margin(X, y, lam / 2)


@mistake("fit_soft_margin")
def minimum_not_reached(X, y, lam):
    """Your (w, b) is not the minimum, which can have several causes. Print the objective as your
    search runs. If it is still falling, take more steps; if it grows or jumps about, let the steps
    shrink; if it has settled, compare your formulas with the lesson's, term by term, with every
    y."""
    w, b = reference.fit_soft_margin(X, y, lam)
    return 3 * w, 3 * b


@mistake("objective")
def lam_on_the_norm(w, b, X, y, lam):
    """Your λ weighs ‖w‖², as in weight decay. Here it weighs the hinge losses, so a larger λ makes
    the margin harder."""
    return lam * (w @ w) + reference.hinge_loss(w, b, X, y).sum()


@mistake("fit_soft_margin", same_as="lam_on_the_norm")
def fitted_with_lam_on_the_norm(X, y, lam):
    return reference.fit_soft_margin(X, y, 1 / lam)


@mistake("objective")
def lam_ignored(w, b, X, y, lam):
    """This is the answer for λ = 1. Use the `lam` that you are given."""
    return reference.objective(w, b, X, y, 1)


@mistake("fit_soft_margin", same_as="lam_ignored")
def fitted_without_lam(X, y, lam):
    return reference.fit_soft_margin(X, y, 1)


@mistake("objective")
def norm_not_squared(w, b, X, y, lam):
    """You use the length of w. The objective has its square."""
    return np.linalg.norm(w) + lam * reference.hinge_loss(w, b, X, y).sum()


@mistake("objective")
def bias_penalised(w, b, X, y, lam):
    """You penalise b along with w, which is what happens when b is one more weight on a column of
    ones. Only w sets the margin: b is free."""
    return reference.objective(w, b, X, y, lam) + b**2


@mistake("fit_soft_margin", same_as="bias_penalised")
def bias_as_a_weight(X, y, lam):
    w = _through_origin(np.column_stack([X, -np.ones(len(X))]), y, lam)
    return w[:-1], w[-1]


@mistake("solve_dual")
def multipliers_times_labels(K, y):
    """Your multipliers carry the signs of their labels, like the products αy. Return α itself."""
    return reference.solve_dual(K, y) * y


@mistake("solve_dual")
def negative_multipliers(K, y):
    """Some of your multipliers are negative. Solving equations, or a plain gradient step, does not
    keep them at 0 or above: points far from the band have to stop at exactly 0. If you do have
    limits, check their signs for both labels."""
    system = np.block([[K * np.outer(y, y), y[:, None]], [y, 0]])
    return np.linalg.lstsq(system, np.append(np.ones(len(y)), 0))[0][:-1]


@mistake("solve_dual")
def balance_ignored(K, y):
    """Your multipliers do not keep Σαy = 0, the condition that comes from b. Several things break
    it: changing one α alone, leaving the labels out of a step, or clipping at 0 afterwards."""
    Q, alpha = K * np.outer(y, y), np.zeros(len(y))
    for _ in range(200):
        alpha = np.maximum(alpha + (1 - Q @ alpha) / np.trace(Q), 0)
    return alpha


@mistake("solve_dual")
def dual_factor_two(K, y):
    """Your multipliers have the right proportions, but are off by a factor of 2. Look at the ½ in
    the dual, and at what becomes of it in the gradient."""
    return reference.solve_dual(K, y) / 2


@mistake("solve_dual", same_as="dual_factor_two")
def dual_doubled(K, y):
    return reference.solve_dual(K, y) * 2


@mistake("solve_dual")
def maximum_not_reached(K, y):
    """Your multipliers keep both constraints, but are not the maximum, which can have several
    causes. Print the dual's value as your search runs. If it is still rising, it stops too early;
    if it ever falls, or settles too low, compare your step and gradient with the lesson's, with
    every y."""
    return 0.7 * reference.solve_dual(K, y)


@mistake("solve_dual")
def dual_below_zero(K, y):
    """Your multipliers give the dual a lower value than α = 0 does. Print it as your search runs:
    it should never fall. Look for steps that are too large, for a wrong sign, and for labels that
    are missing from the gradient."""
    return 30 * reference.solve_dual(K, y)


@mistake("solve_dual")
def margin_not_hard(K, y):
    """This is what a soft margin gives, which lets points into the band. A hard margin has no cap
    on its multipliers, and a narrow gap needs large ones: look for a C or λ that is too small, or
    for a search that stops before they have grown."""
    return np.abs(reference._smo(K, y, 1.0)[0])


@mistake("solve_dual", same_as="margin_not_hard")
def capped_at_ten(K, y):
    return np.abs(reference._smo(K, y, 10.0)[0])


@mistake("kernel_classify", same_as="margin_not_hard")
def kernel_with_soft_margin(X_train, y_train, X, gamma):
    weights, b = reference._smo(reference.rbf_kernel(X_train, X_train, gamma), y_train, 1.0)
    return reference.predict(weights, b, reference.rbf_kernel(X, X_train, gamma))


@mistake("fit_hard_margin", same_as="margin_not_hard")
def soft_in_place_of_hard(X, y):
    return reference.fit_soft_margin(X, y, 10)


@mistake("fit_hard_margin", same_as="margin_not_hard")
def hard_margin_with_c_of_ten(X, y):
    return reference.fit_soft_margin(X, y, 20)


@mistake("fit_hard_margin")
def labels_missing_from_w(X, y):
    """Your w is Σαx. Each point also counts with its label: w = Σαyx."""
    alpha = reference.solve_dual(X @ X.T, y)
    w, s = alpha @ X, alpha.argmax()
    return w, w @ X[s] - y[s]


@mistake("fit_hard_margin")
def hard_margin_missed(X, y):
    """This is not the hard margin's hyperplane, which can have several causes. If you use the
    dual, check that the multipliers have no cap and have settled, and that the labels appear in
    both w and b. If you descend, check that the objective has settled."""
    w, b = reference.fit_hard_margin(X, y)
    return 0.7 * w + 0.1 * np.roll(w, 1), b + 1


@mistake("fit_hard_margin")
def sides_swapped(X, y):
    """Your hyperplane is right, but the positive class is on its negative side. w points towards
    the points labelled +1."""
    return reference.fit_hard_margin(X, -y)


@mistake("fit_hard_margin")
def wrong_scale(X, y):
    """Your hyperplane is in the right place, but w and b have the wrong scale: the nearest points
    must have y(w·x − b) = 1. Look for a stray factor, a division by ‖w‖, or a cap on the
    multipliers."""
    w, b = reference.fit_hard_margin(X, y)
    return w / np.linalg.norm(w), b / np.linalg.norm(w)


@mistake("fit_hard_margin")
def bias_misplaced(X, y):
    """Your w is right, but b does not put the hyperplane midway between the classes. Check two
    things: that b comes from a support vector, and that w·x − b equals that point's own label."""
    w, _ = reference.fit_hard_margin(X, y)
    return w, np.mean(X @ w - y)


@mistake("fit_hard_margin")
def not_the_widest(X, y):
    """Your hyperplane separates the classes, but so do many others. The SVM's is the one with the
    widest margin, and so the shortest w."""
    rows, plane = np.column_stack([X, -np.ones(len(X))]) * y[:, None], np.zeros(X.shape[1] + 1)
    while (short := rows @ plane <= 0).any():
        plane += rows[short.argmax()]
    plane /= (rows @ plane).min()
    return plane[:-1], plane[-1]


@mistake("support_vectors")
def only_on_the_edge(w, b, X, y, tol=1e-2):
    """You keep only points on the edge of the band. Those inside it, or on the wrong side,
    support the hyperplane too."""
    return np.flatnonzero(np.abs(_scores(w, b, X, y) - 1) <= tol)


@mistake("support_vectors")
def labels_unused(w, b, X, y, tol=1e-2):
    """You look at |w·x − b|, which misses points that are far out on the wrong side. Use the
    labels."""
    return np.flatnonzero(np.abs(X @ w - b) <= 1 + tol)


@mistake("support_vectors")
def mask_not_indices(w, b, X, y, tol=1e-2):
    """This is a `True` or `False` for every point. Return the positions of the true ones."""
    return _scores(w, b, X, y) <= 1 + tol


@mistake("support_vectors")
def points_not_indices(w, b, X, y, tol=1e-2):
    """These are the points themselves. Return their row numbers."""
    return X[_scores(w, b, X, y) <= 1 + tol]


@mistake("support_vectors")
def indices_nested(w, b, X, y, tol=1e-2):
    """Your indices are wrapped in one more level. `np.where` returns a tuple, with an array for
    each axis, and `np.argwhere` returns a column."""
    return np.where(_scores(w, b, X, y) <= 1 + tol)


@mistake("support_vectors", same_as="indices_nested")
def indices_as_column(w, b, X, y, tol=1e-2):
    return np.argwhere(_scores(w, b, X, y) <= 1 + tol)


@mistake("support_vectors")
def tolerance_unused(w, b, X, y, tol=1e-2):
    """You do not use the `tol` that you are given. A fitted hyperplane is never exact, so the
    caller says how far beyond 1 still counts."""
    return reference.support_vectors(w, b, X, y, 0)


@mistake("support_vectors", same_as="tolerance_unused")
def tolerance_fixed(w, b, X, y, tol=1e-2):
    return reference.support_vectors(w, b, X, y)


@mistake("support_vectors")
def default_tolerance(w, b, X, y, tol=1e-3):
    """Your answer is right when `tol` is given, but not when it is left out. Compare your default
    with the stub's."""
    return reference.support_vectors(w, b, X, y, tol)


@mistake("support_vectors")
def sorted_by_score(w, b, X, y, tol=1e-2):
    """These are the right points, ordered by y(w·x − b). Return them in the order of the rows."""
    found = reference.support_vectors(w, b, X, y, tol)
    return found[np.argsort(_scores(w, b, X, y)[found])]


@mistake("support_vectors")
def tolerance_subtracted(w, b, X, y, tol=1e-2):
    """Your tolerance narrows the band, and loses the points on its edge. It should widen it."""
    return reference.support_vectors(w, b, X, y, -tol)


@mistake("support_vectors")
def limit_excluded(w, b, X, y, tol=1e-2):
    """A point at exactly 1 + tol is left out. It counts."""
    return np.flatnonzero(_scores(w, b, X, y) < 1 + tol)


@mistake("rbf_kernel")
def distance_not_squared(A, B, gamma):
    """You use the distance itself. The RBF kernel has its square."""
    return np.exp(-gamma * _distances(A, B))


@mistake("rbf_kernel")
def exponent_sign(A, B, gamma):
    """Your kernel grows with distance. It is a similarity: 1 for equal points, and falling towards
    0 from there."""
    return np.exp(gamma * _distances(A, B) ** 2)


@mistake("rbf_kernel")
def gamma_as_width(A, B, gamma):
    """You use gamma like the σ of a bell curve. Here it multiplies the squared distance, with no
    other factor: γ stands for all of 1/(2σ²)."""
    return np.exp(-(_distances(A, B) ** 2) / (2 * gamma**2))


@mistake("rbf_kernel", same_as="gamma_as_width")
def divided_by_gamma(A, B, gamma):
    return reference.rbf_kernel(A, B, 1 / gamma)


@mistake("rbf_kernel", same_as="gamma_as_width")
def gamma_halved(A, B, gamma):
    return reference.rbf_kernel(A, B, gamma / 2)


@mistake("rbf_kernel")
def cross_term_once(A, B, gamma):
    """A factor is missing where you expand ‖a − b‖². Compare it with (a − b)² for two numbers."""
    return np.exp(-gamma * ((A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - A @ B.T))


@mistake("rbf_kernel")
def gamma_ignored(A, B, gamma):
    """Your answer does not change with `gamma`. It sets how far a point's influence reaches, so
    every kernel value depends on it."""
    return reference.rbf_kernel(A, B, 1.0)


@mistake("kernel_classify", same_as="gamma_ignored")
def gamma_not_passed_on(X_train, y_train, X, gamma):
    return reference.kernel_classify(X_train, y_train, X, 1.0)


@mistake("kernel_classify")
def multipliers_unused(X_train, y_train, X, gamma):
    """Every training point has the same weight in your sum, so nothing is fitted. Weigh each by
    its multiplier α from the dual, and subtract b."""
    return np.where(reference.rbf_kernel(X, X_train, gamma) @ y_train >= 0, 1, -1)
