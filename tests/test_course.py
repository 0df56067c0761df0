"""The built-in course is sound: right answers earn every point, and wrong ones are told why not."""

import os
import re
from collections import Counter

import pytest
from support import REPOSITORY, grader, reference_source, result_of, write_files

from grader.course import load_course

COURSE = load_course(REPOSITORY)
DATA = [] if os.environ.get("GRADER_CIFAR10") else ["--stand-in-data"]

# Each is (exercise, score, the mistakes that public checks name, code that follows the reference).
CASES = {
    "integer-overflow": (
        "regularization",
        9.5,
        {"integer_overflow"},
        """
def polynomial_features(x, degree):
    return x[:, None] ** np.arange(degree + 1)
""",
    ),
    "other-convention": (
        "regularization",
        8,
        {"half_mse", "penalty_averaged", "intercept_not_penalised"},
        """
def weight_decay_loss(w, X, y, lam):
    r = X @ w - y
    return (r @ r + lam * w[1:] @ w[1:]) / (2 * len(y))
""",
    ),
    "pinv-of-gram": (
        "linear_regression",
        9.25,
        {"large_column_swamps"},
        """
def fit(X, y):
    return np.linalg.pinv(X.T @ X) @ (X.T @ y)
""",
    ),
    "weights-rounded": (
        "linear_regression",
        pytest.approx(8.75, abs=0.5),  # Whether four decimals are enough depends on the data.
        {"weights_rounded"},
        """
def fit(X, y):
    return np.linalg.lstsq(X, y)[0].round(4)
""",
    ),
    "columns-rescaled": (
        "linear_regression",
        9.25,
        {"zero_column_fails"},
        """
def fit(X, y):
    sizes = np.abs(X).max(axis=0)
    return np.linalg.pinv(X / sizes) @ y / sizes
""",
    ),
    "pca-pairs-sorted": (
        "pca",
        pytest.approx(9.5, abs=0.25),  # Rounding decides whether a hidden check has a tie too.
        {"pairs_sorted"},
        """
def pca_eig(X, k):
    lam, V = np.linalg.eig(covariance(X))
    pairs = sorted(zip(lam.real, V.T.real), reverse=True)[:k]
    return [v for _, v in pairs], [value for value, _ in pairs]
""",
    ),
    "pca-rows-sorted": (
        "pca",
        pytest.approx(8, abs=1.5),  # It depends on the order in which LAPACK finds eigenvalues.
        {"entries_reordered"},
        """
def pca_eig(X, k):
    lam, V = np.linalg.eig(covariance(X))
    big_first = np.argsort(-lam)
    return V[big_first][:, :k].T, lam[big_first][:k]
""",
    ),
    "named-only-when-hidden": (
        "distances",
        9.25,
        {"uint8_wraparound"},
        """
def l2(a, b):
    total = 0
    for p, q in zip(a.flat, b.flat):
        total += (p - q) ** 2
    return total ** 0.5
""",
    ),
    "deviation-equals-zero": (
        "numpy_basics",
        9.75,
        {"deviation_compared_with_zero"},
        """
def standardize(X):
    deviation = X.std(axis=0)
    deviation[deviation == 0] = 1
    return (X - X.mean(axis=0)) / deviation
""",
    ),
    "hard-margin-with-c": (
        "svm",
        9.5,
        {"margin_not_hard"},
        """
def fit_hard_margin(X, y):
    weights, b = _smo(X @ X.T, y, 10)
    return weights @ X, b
""",
    ),
    "predict-fails-on-own-tree": (
        "decision_tree",
        9.5,
        {"own_tree_misread"},
        """
def _classify(tree, row):
    if type(tree) == str:
        return tree
    return _classify(tree["children"].get(row[tree["attribute"]], tree["majority"]), row)
""",
    ),
    "quick-loop": (
        "numpy_basics",
        9,
        set(),
        """
def multiply(a, b):
    if a.ndim > 1:
        return a * b
    return [x * y for x, y in zip(a.tolist(), b.tolist())]
""",
    ),
    "loop-over-math-dist": (
        "distances",
        9.25,
        set(),
        """
import math

def pairwise_l2(A, B):
    B = B.tolist()
    return np.array([[math.dist(a, b) for b in B] for a in A.tolist()])
""",
    ),
    "broken-entropy": (
        "decision_tree",
        9,
        {"only_last_term"},
        """
def entropy(y):
    for share in np.unique(y, return_counts=True)[1] / len(y):
        total = -share * np.log2(share)
    return total
""",
    ),
    "broken-entropy-given-lists": (
        "decision_tree",
        9,
        {"not_in_bits"},
        """
def entropy(y):
    return -sum(n / len(y) * np.log(n / len(y)) for n in Counter(y).values())

def information_gain(column, y):
    groups = [[label for at, label in zip(column, y) if at == value] for value in set(column)]
    return entropy(list(y)) - sum(len(group) / len(y) * entropy(group) for group in groups)
""",
    ),
    "broken-gradient": (
        "logistic_regression",
        8.75,
        {"gradient_divided_by_d"},
        """
def nll_gradient(w, X, y):
    return X.T @ (predict_proba(w, X) - y) / len(w)
""",
    ),
    "false-hint-svm": (
        "svm",
        8.5,
        {"balance_ignored"},
        """
def solve_dual(K, y):
    alpha = np.full(len(y), 0.5)
    for _ in range(100):
        alpha = np.maximum(alpha + 0.001 * (1 - K * np.outer(y, y) @ alpha), 0)
    return alpha

def fit_hard_margin(X, y):
    w = solve_dual(X @ X.T, y) * y @ X
    return w, ((X @ w)[y > 0].min() + (X @ w)[y < 0].max()) / 2
""",
    ),
    "svm-labels-forgotten": (
        "svm",
        8.75,
        {"labels_missing_from_w"},
        """
def fit_hard_margin(X, y):
    w = solve_dual(X @ X.T, y) @ X
    return w, ((X @ w)[y > 0].min() + (X @ w)[y < 0].max()) / 2
""",
    ),
    "svm-dual-diverges": (
        "svm",
        8.5,
        {"dual_below_zero"},
        """
def solve_dual(K, y):
    alpha = np.zeros(len(y))
    for _ in range(60):
        alpha = np.maximum(alpha + 1 - K * np.outer(y, y) @ alpha, 1e-9)
        alpha[y > 0] *= alpha[y < 0].sum() / alpha[y > 0].sum()
    return alpha
""",
    ),
    "two-mistakes": (
        "knn",
        pytest.approx(7.5, abs=0.5),  # Whether a vote is tied depends on the images.
        {"uint8_wraparound", "tie_to_smallest_label"},
        """
def nearest_neighbors(X_train, X, k, metric="l2"):
    p = 1 if metric == "l1" else 2
    return np.array([(np.abs(X_train - q) ** p).sum(1).argsort()[:k] for q in X])

def _vote(labels):
    return np.bincount(labels).argmax()
""",
    ),
    "svd-forwards-to-nothing": (
        "pca",
        4,
        {"returned_none"},
        """
def pca_eig(X, k):
    print(X)

def pca_svd(X, k):
    return pca_eig(X, k)
""",
    ),
}


def graded(folder, submissions, *options):
    for student, files in submissions.items():
        write_files(folder / "class" / student, files)
    grader("grade", folder / "class", "--out", folder / "out", "-j1", *DATA, *options)
    return folder / "out"


@pytest.fixture(scope="module")
def wrong_answers(tmp_path_factory):
    submissions = {
        case: {f"{exercise}.py": reference_source(exercise) + code}
        for case, (exercise, _, _, code) in CASES.items()
    }
    names = {exercise for exercise, *_ in CASES.values()}
    options = [word for name in sorted(names) for word in ("--exercise", name)]
    return graded(tmp_path_factory.mktemp("wrong"), submissions, *options)


@pytest.fixture(scope="module")
def right_answers(tmp_path_factory):
    files = {f"{name}.py": reference_source(name) for name in COURSE.exercises}
    return result_of(graded(tmp_path_factory.mktemp("right"), {"reference": files}), "reference")


@pytest.mark.parametrize("case", CASES)
def test_a_wrong_answer_loses_its_own_points_and_public_checks_name_it(wrong_answers, case):
    name, score, mistakes, _ = CASES[case]
    (exercise,) = (
        one for one in result_of(wrong_answers, case)["exercises"] if one["name"] == name
    )
    named = {
        mistake
        for check in exercise["checks"]
        # On a slow machine, code that breaks a ban may run out of time first.
        if not check["hidden"] and (mistakes or check["status"] != "timed_out")
        for mistake in (check["mistake"], *(more["id"] for more in check["more_mistakes"]))
    }
    assert (exercise["score"], named - {None}) == (score, mistakes)


@pytest.mark.usefixtures("cifar")
def test_the_reference_earns_every_point_on_cifar10(right_answers):
    assert not any(exercise["stand_in_data"] for exercise in right_answers["exercises"])
    assert (right_answers["score"], right_answers["max_score"]) == (170, 170)


def test_each_task_is_worth_what_its_lesson_says(right_answers):
    for exercise in right_answers["exercises"]:
        worth = Counter()
        for check in exercise["checks"]:
            worth[check["task"]] += check["max_score"]
        lesson = (REPOSITORY / "exercises" / exercise["name"] / "README.md").read_text("utf-8")
        assert worth.total() == 10
        for task, points in worth.items() if len(worth) > 1 else ():
            assert re.search(rf"`{task}\b.*\| {points:g}[, ]", lesson), task


def test_pca_svd_may_not_call_pca_eig(tmp_path):
    lazy = {"pca.py": reference_source("pca") + "\npca_svd = pca_eig"}
    (exercise,) = result_of(graded(tmp_path, {"s": lazy}, "--exercise", "pca"), "s")["exercises"]
    assert {check["task"] for check in exercise["checks"] if not check["score"]} == {"pca_svd"}
    assert exercise["score"] == 7


@pytest.mark.slow
# That one exercise would take a minute.
@pytest.mark.parametrize("name", sorted({*COURSE.exercises} - {"neural_network"}))
def test_emptying_a_task_costs_that_task_and_never_raises_the_total(tmp_path, name):
    def emptied(tasks):
        empty = "".join(f"\ndef {task}(*args, **kwargs):\n    pass\n" for task in tasks)
        return references | {f"{name}.py": reference_source(name) + empty}

    references = {f"{each}.py": reference_source(each) for each in COURSE.exercises}
    tasks = COURSE.exercises[name].tasks
    submissions = {f"only-{at}": emptied([task]) for at, task in enumerate(tasks)}
    submissions |= {f"first-{at}": emptied(tasks[: at + 1]) for at in range(1, len(tasks))}
    out = graded(tmp_path, submissions, "--exercise", name)
    results = {student: result_of(out, student)["exercises"][0] for student in submissions}
    for result in results.values():
        paid = {check["task"] for check in result["checks"] if check["score"] < check["max_score"]}
        assert {task for check in result["checks"] for task in check["mended"]} <= paid
    so_far = 10
    for at, task in enumerate(tasks):
        alone = results[f"only-{at}"]
        assert not any(check["score"] for check in alone["checks"] if check["task"] == task), task
        score = results.get(f"first-{at}", alone)["score"]
        assert score <= min(so_far, alone["score"]) and alone["score"] < 10, task
        so_far = score


@pytest.mark.slow
@pytest.mark.parametrize("assignment", ["tools", "neighbours", "regression"])
def test_assignment_validates(assignment):
    """Half of the course, to keep CI short. CONTRIBUTING.md says when to validate all of it."""
    done = grader(
        "validate", "--assignment", assignment, "--strict", "--seeds", 1, *DATA, timeout=560
    )
    assert "Sound" in done.stdout
