"""Every worked example is recomputed: the cells by running them, and the prose number by number."""

import contextlib
import copy
import functools
import io
import itertools
import re
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from lesson_support import EXERCISES, assert_prints_what_it_says, lesson, solve
from scipy.optimize import linprog
from support import load_reference

import grader
from grader.apps.authoring.lessons import build_notebook


# The challenge's examples need images, so only the real kernel runs them.
@pytest.mark.parametrize("name", [name for name in EXERCISES if name != "cifar_challenge"])
def test_examples_print_what_they_say(name, capsys, monkeypatch):
    monkeypatch.chdir(EXERCISES[name].folder)
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    namespace = {}
    for cell in solve(build_notebook(EXERCISES[name]), name).cells:
        if cell.source.startswith("## Experiments"):
            break
        if cell.cell_type == "code" and not cell.source.startswith("grader.check"):
            exec(cell.source, namespace)
            assert_prints_what_it_says(cell.source, capsys.readouterr().out)


def says(name, sentence, *values):
    """The lesson has this sentence, with a rounding of the next value in place of each `#`."""
    text = " ".join(lesson(name).replace("−", "-").split())
    pattern = re.escape(sentence).replace(r"\#", r"([-+]?\d+(?:\.\d+)?)")
    found = re.search(pattern, text)
    assert found, sentence
    exact = np.concatenate([np.ravel(value) for value in values])
    for written, value in zip(found.groups(), exact, strict=True):
        decimals = len(written.partition(".")[2])
        assert abs(float(written) - value) <= (0.5 * 10**-decimals if decimals else 0) + 1e-9, (
            found[0]
        )


def test_numpy_basics():
    column = np.array([0, 0, 3, 5])
    says("numpy_basics", "and gives #.", np.arange(1, 5) @ np.arange(6, 10))
    says(
        "numpy_basics",
        r"\mu = #$ and $\sigma = \sqrt{#} \approx #$",
        column.mean(),
        column.var(),
        column.std(),
    )
    says("numpy_basics", "It becomes $(#, #, #, #)$", (column - 2) / column.std())


def test_pandas_basics():
    hours, mark = np.array([1, 2, 3, 10]), np.array([2, 6, 7])
    says(
        "pandas_basics",
        r"mean # and the variance $(# + # + # + #)/3 \approx #$",
        hours.mean(),
        (hours - 4) ** 2,
        hours.var(ddof=1),
    )
    says(
        "pandas_basics",
        "mean # and the variance $(# + # + #)/2 = #$",
        mark.mean(),
        (mark - 5) ** 2,
        mark.var(ddof=1),
    )
    a, b = hours[:3] - hours[:3].mean(), mark - mark.mean()
    says(
        "pandas_basics",
        r"(# + # + #)/\sqrt{# \cdot #} \approx #",
        a * b,
        a @ a,
        b @ b,
        np.corrcoef(a, b)[0, 1],
    )


def test_evaluation():
    squares = (np.array([1, 4, 2.5, -1]) - [1.5, 2, 2.5, 2]) ** 2
    says("evaluation", "errors are #, #, # and #, so the MSE is #.", squares, squares.mean())
    logs = np.log([0.5, 0.25, 0.8])
    says("evaluation", "logarithms #, # and #. Their mean is #.", logs, logs.mean())
    says("evaluation", r"\ln 10 \approx #", np.log(10))
    says(
        "evaluation",
        "`round(#)` = # examples. The test set gets `round(#)` = #,",
        47 * 0.21,
        10,
        47 * 0.3,
        14,
    )


def test_distances():
    drawn = re.search(r"```text\n(.*?)\n  image", lesson("distances"), re.S)[1]
    a, b, differences = np.hsplit(np.array(drawn.split(), int).reshape(4, 12), 3)
    assert np.array_equal(np.abs(a - b), differences)
    says("distances", "above add up to #.", differences.sum())
    says(
        "distances",
        "add up to #,#, so L2 is about #.",
        divmod((differences**2).sum(), 1000),
        np.linalg.norm(differences),
    )


def test_knn():
    points = np.array([[4, 4], [0, 3], [-7, 1.5], [2, 2], [5, 0], [-1, -6]])
    labels, targets = np.array([1, 2, 1, 0, 2, 1]), np.array([10, 2.5, 7, 1, 4.25, 20])
    for i, point in enumerate(points):
        says(
            "knn",
            f"| {i} | (#, #) | # | # | # | # |",
            point,
            labels[i],
            targets[i],
            np.hypot(*point),
            np.abs(point).sum(),
        )
    nearest = np.argsort(np.hypot(*points.T))
    says("knn", "neighbours vote #, #, #, #, #.", labels[nearest[:5]])
    says("knn", "(# + # + # + #)/4 = #", targets[nearest[:4]], targets[nearest[:4]].mean())


def test_the_two_regressions():
    X, y = np.array([[1, 0], [1, 1], [1, 2]]), np.array([1, 2, 5])
    errors = X @ [1, 1] - y
    says(
        "linear_regression",
        r"errors are $(#, #, #)$. The gradient is $\frac{2}{3} (#, #) = (#/3, #/3)$",
        errors,
        X.T @ errors,
        2 * X.T @ errors,
    )
    equations = "$# w_0 + # w_1 = #$ and $# w_0 + # w_1 = #$"
    says("linear_regression", equations, np.c_[X.T @ X, X.T @ y])
    says("regularization", equations, np.c_[X.T @ X + np.eye(2), X.T @ y])
    w = np.array([0.5, 2])
    errors = X @ w - y
    says(
        "regularization",
        r"$(#, #, #)$, so the MSE is #. With $w^\top w = #$",
        errors,
        np.mean(errors**2),
        w @ w,
    )


def test_perceptron():
    X, y = np.array([[1, 2, 1], [1, 0, 3], [1, 3, 1], [1, 1, 1]]), np.array([1, -1, 1, -1])
    says("perceptron", "their scores are #, #, # and #.", X @ [0, 2, -2])
    fit = load_reference("perceptron").fit
    for i, x in enumerate(X):
        before, after = fit(X[:i], y[:i], 1), fit(X[: i + 1], y[: i + 1], 1)
        row = f"| {tuple(x.tolist())} | # | (#, #, #) | # | (#, #, #) |"
        says("perceptron", row, y[i], before, before @ x * y[i], after)


def test_logistic_regression():
    X, y = np.array([[1, 2], [1, -1], [1, 0.5]]), np.array([1, 0, 1])
    says("logistic_regression", "the scores $(#, #, #)$", X @ [0.1, 0.35])
    says("logistic_regression", "the gradient is $(#/6, #/12)$", X.T @ (0.5 - y) / 3 * [6, 12])
    for rate, words in [(0.05, "that factor is #,"), (0.3, "it is #."), (1.05, "it is $#$")]:
        says("logistic_regression", rf"\eta = {rate}$ {words}", 1 - 2 * rate)


def test_decision_tree():
    days = re.search(r'days = """(.*?)"""', lesson("decision_tree"), re.S)[1]
    games, tree = np.array(days.split()).reshape(14, 4), load_reference("decision_tree")
    y = games[:, 3]
    for outlook in ["Sunny", "Overcast", "Rain"]:
        group = y[games[:, 0] == outlook]
        says(
            "decision_tree",
            f"| {outlook} | # | # | # |",
            sum(group == "Yes"),
            sum(group == "No"),
            tree.entropy(group),
        )
    gains = [tree.information_gain(column, y) for column in games.T[:3]]
    says("decision_tree", r"\approx #$. Humidity gains #, and Wind gains #.", gains)


def test_svm():
    svm = load_reference("svm")
    X, y = np.array([[2, 1.5], [1, 0.25], [0.5, 0.5], [-1, 1], [1, 2]]), np.array([1, 1, 1, -1, -1])
    w = np.ones(2)
    losses = svm.hinge_loss(w, 1, X, y)
    for x, *row in zip(X, y, X @ w - 1, svm.predict(w, 1, X), losses, strict=True):
        says("svm", f"| ({x[0]:g}, {x[1]:g}) | # | # | # | # |", row)
    says("svm", r"J = # + 3 \cdot # = #", w @ w, losses.sum(), svm.objective(w, 1, X, y, 3))
    says("svm", "smallest $J$ is about #.", svm.objective(*svm.fit_soft_margin(X, y, 3), X, y, 3))


def test_the_rounds_of_smo():
    square, y = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), np.array([1, -1, -1, -1])
    K, beta = square @ square.T, np.zeros(4)
    for number in (1, 2):
        g = y - K @ beta
        i, j = np.where((y > 0) | (beta < 0), g, -np.inf).argmax(), g.argmin()
        q = K[i, i] + K[j, j] - 2 * K[i, j]
        t = (g[i] - g[j]) / q
        beta[[i, j]] += t, -t
        says(
            "svm", f"| {number} | (#, #, #, #) | #, # | # | # | (#, #, #, #) |", g, i, j, q, t, beta
        )
    says("svm", "| 3 | (#, #, #, #) | stop", y - K @ beta)


def test_neural_network():
    network, x = load_reference("neural_network"), np.array([1, 2])
    params = [(np.array([[1, -1], [0.5, 0.5]]), [1, -0.5]), (np.array([[2, -1]]), [0.5])]
    _, a1, a2 = network.forward(params, x)
    z1, z2 = (W @ a + b for (W, b), a in zip(params, [x, a1], strict=True))
    says(
        "neural_network",
        "$z_1 = (#, #)$, so $a_1 = (#, #)$. Then $z_2 = #$, so $a_2 = #$",
        z1,
        a1,
        z2,
        a2,
    )
    says("neural_network", "(1 - a_1) = (#, #)$", a1 * (1 - a1))
    (dW1, delta1), (dW2, delta2) = network.backprop(params, x, np.ones(1))
    says("neural_network", r"$# \cdot # \cdot #$ | # |", a2 - 1, a2, 1 - a2, delta2)
    says("neural_network", "0.197)$ | (#, #) |", delta1)
    says("neural_network", "times $a_1$ | (#, #) |", dW2)
    says("neural_network", "the rows (#, #) and (#, #) |", dW1)


def test_pca():
    X = np.array([[18, 26], [2, 14], [7, 24], [13, 16], [10, 20]])
    C, centred = np.cov(X.T), X - X.mean(axis=0)
    says("pca", r"\mu = (#, #)", X.mean(axis=0))
    says("pca", r"\pm(#, #)$, $\pm(#, #)$ and $(#, #)$", centred[::2])
    says("pca", r"# & # \cr # & #", C)
    says("pca", "$(0.8, 0.6)$ is $(#, #)$", C @ [0.8, 0.6])
    says("pca", "$#/#$ of the variance, or # %", 50, np.trace(C), 100 * 50 / np.trace(C))
    says("pca", r"\sqrt{#}$ and $\sqrt{#}", np.linalg.svd(centred)[1] ** 2)


def test_kmeans():
    kmeans, X = load_reference("kmeans"), np.array([[0, 0], [0, 2], [3, 0], [8, 1], [10, 5]])
    start = X[[0, 2]]
    says(
        "kmeans",
        "distances are #, #, #, # and #.",
        ((X[:, None] - start) ** 2).sum(axis=2).min(axis=1),
    )
    for updates, written in enumerate(["(#, #)", "(#, #)", "(#, #/3)"]):
        centroids, labels = kmeans.kmeans(X, start, updates)
        numbers = centroids * [[1, 3 if "/3" in written else 1], [1, 1]]
        says(
            "kmeans",
            f"| {updates} | {written}, (#, #) | #, #, #, #, # | # |",
            numbers,
            labels,
            kmeans.inertia(X, labels, centroids),
        )


EXPERIMENTS = {
    (name, title): "\n".join(cells)
    for name in EXERCISES
    for title, text in re.findall(
        r"^### (.*?)\n(.*?)(?=^##+ )", lesson(name).split("## Experiments")[1], re.S | re.M
    )
    if (cells := re.findall(r"```python run\n(.*?)```", text, re.S))
}
CLAIMS = {}


def claim(name, title):
    """Registers an experiment's test. That gets `run`, which takes edits to the code."""
    return lambda check: CLAIMS.setdefault((name, title), check)


class NoPlots:
    """Stands in for pyplot, which would take most of the time. The real kernel does draw."""

    def __getattr__(self, name):
        return self

    def __call__(self, *args, **kwargs):
        return self

    def subplots(self, rows=1, columns=1, **options):
        panels = np.empty((rows, columns), object)
        panels.fill(self)
        return self, panels.squeeze()[()]


def execute(code, before):
    names = before | ({"rng": copy.deepcopy(before["rng"])} if "rng" in before else {})
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code.replace("import matplotlib.pyplot as plt", ""), names)
    return names


@functools.cache
def after(name, count):
    """A lesson's variables after its examples and that many of its experiments."""
    if count:
        code = [code for (each, _), code in EXPERIMENTS.items() if each == name][count - 1]
        return execute(code, after(name, count - 1))
    cells = solve(build_notebook(EXERCISES[name]), name).cells
    cells = itertools.takewhile(lambda cell: not cell.source.startswith("## Experiments"), cells)
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    code = "\n".join(source for source in sources if not source.startswith("grader.check"))
    return execute(code, {"plt": plt if name == "plotting" else NoPlots()})


def has_images(name, title):
    return name == "cifar_challenge" or "load_data" in EXPERIMENTS[name, title]


@pytest.mark.parametrize(
    ("name", "title"),
    [pytest.param(*key, marks=[pytest.mark.slow] * has_images(*key)) for key in EXPERIMENTS],
)
def test_an_experiment_shows_what_its_answer_says(name, title, monkeypatch, request):
    if has_images(name, title):
        data = request.getfixturevalue("cifar")
        monkeypatch.setattr(grader, "load_data", lambda: data)
    if "from knn" in EXPERIMENTS[name, title]:
        monkeypatch.setitem(sys.modules, "knn", load_reference("knn"))
    monkeypatch.chdir(EXERCISES[name].folder)
    monkeypatch.setattr(pd.DataFrame, "plot", NoPlots())
    monkeypatch.setattr(pd.Series, "plot", NoPlots())
    at = [each for lesson_name, each in EXPERIMENTS if lesson_name == name].index(title)

    def run(*edits):
        code = EXPERIMENTS[name, title]
        for old, new in edits:
            assert old in code
            code = code.replace(old, new)
        return SimpleNamespace(**(execute(code, after(name, at)) if edits else after(name, at + 1)))

    CLAIMS[name, title](run)


def rises(values):
    return bool((np.diff(values) > 0).all())


def falls(values):
    return rises(values[::-1])


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@claim("numpy_basics", "How slow is a loop?")
def _(run):
    # Times belong in the benchmarks, so this only shows that the same work is timed.
    e = run(("repeat(lambda", "repeat(repeat=1, stmt=lambda"))
    assert np.array_equal(e.multiply(e.u, e.u), [value * value for value in e.u])
    assert len(e.loop_times) == len(e.your_times) == len(e.sizes)


@claim("numpy_basics", "What does standardising change?")
def _(run):
    e = run()
    skew = (e.standardize(e.raw) ** 3).mean(axis=0)
    assert abs(skew[0]) < 0.3 and skew[1] > 1
    e = run(("figure, ", "raw[0, 0] = 5000\nfigure, "))
    assert np.abs(e.standardize(e.raw)[1:, 0]).max() < 0.25


@claim("pandas_basics", "What brings customers?")
def _(run):
    e = run()
    assert e.correlation(e.bikes, "wind", "rentals") < -0.3
    for _, days in e.bikes.groupby("weather"):
        assert abs(e.correlation(days, "wind", "rentals")) < 0.2
    wind, rentals = (e.group_means(e.bikes, "weather", each) for each in ("wind", "rentals"))
    assert wind.idxmax() == rentals.idxmin() and wind.idxmax().startswith("rain")


@claim("pandas_basics", "What if missing values become 0?")
def _(run):
    e = run()
    skipped, zeroed = (
        e.correlation(t, "temperature", "rentals") for t in (e.bikes, e.bikes.fillna(0))
    )
    assert e.bikes["temperature"].isna().sum() == 8 and skipped - zeroed > 0.1


@claim("plotting", "Small differences need a log scale")
def _(run):
    e = run()
    says("plotting", "The best capacity is #.", e.capacities[e.test_errors.argmin()])


@claim("plotting", "The same means, different data")
def _(run):
    e = run()
    means = [e.points[e.labels == label].mean(axis=0) for label in (0, 1)]
    assert np.abs(means[0] - means[1]).max() < 0.15
    assert not is_separable(e.points, 2 * e.labels - 1)


def is_separable(X, y):
    rows = np.column_stack([X, np.ones(len(X))]) * y[:, None]
    return linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(X)), bounds=(None, None)).success


@claim("evaluation", "Why three sets, and not two?")
def _(run):
    runs = [run(("default_rng(0)", f"default_rng({seed})")) for seed in range(20)]
    assert all(e.on_val[e.best] > 0.62 for e in runs)
    assert np.mean([e.on_test[e.best] for e in runs]) == pytest.approx(0.5, abs=0.05)


@claim("evaluation", "What does it cost to be too sure?")
def _(run):
    e = run()
    assert np.argmax(e.scores) == 69 and e.scores[98] < e.scores[49] - 0.5
    says("evaluation", r"\ln 0.01 \approx #", np.log(0.01))


@claim("distances", "Does a small distance mean a similar picture?")
def _(run):
    e = run()
    for distance in (e.l1, e.l2):
        apart = {name: distance(e.stripes, image) for name, image in e.versions.items()}
        assert apart["moved by 2 pixels"] > apart["empty"] > apart["darker"]


@claim("distances", "Distances in many dimensions")
def _(run):
    few, many = run(("[2, 20, 500]", "[2]")).found, run().found
    assert few.std() / few.mean() > 0.4 and many.std() / many.mean() < 0.04


@claim("knn", "Change k")
def _(run):
    e = run()
    models = [e.KNNClassifier(k).fit(e.cloud, e.classes) for k in (1, 15, 120)]
    errors = [np.sum(model.predict(e.cloud) != e.classes) for model in models]
    assert errors[0] == 0 and rises(errors)


@claim("knn", "Classify photographs")
def _(run):
    # The accuracies on all test images are those of tests/references/test_knn.py.
    e = run()
    assert 20 <= np.sum(e.predicted == e.data.y_test[:100]) <= 40
    assert np.mean(e.data.y_train[e.nearest] == e.data.y_test[:4, None]) < 0.5
    colours, own = (
        X.reshape(-1, 3, 1024).mean(axis=2) for X in (e.data.X_train, e.data.X_test[:4])
    )
    apart = np.abs(colours[e.nearest] - own[:, None]).mean()
    assert apart < np.abs(colours - own[:, None]).mean() / 2


@claim("linear_regression", "One wrong value")
def _(run):
    def shift(e):
        return e.houses @ (e.fit(e.houses, e.mistyped) - e.fit(e.houses, e.rents))

    end, middle = shift(run()), shift(run(("mistyped[0]", "mistyped[12]")))
    assert end[0] > 0 > end[-1]
    assert middle.min() > 0 and np.abs(middle - middle.mean()).max() < 0.6 * middle.mean()


@claim("linear_regression", "Walk down the bowl")
def _(run):
    def offsets(step):
        e = run(("step_size = 0.1", f"step_size = {step}"))
        return np.array(e.path) - e.fit(e.X, e.y)

    good, slow, jumping, growing = map(offsets, (0.1, 0.01, 0.4, 0.45))
    assert np.abs(good[-1]).max() < 0.01 and np.abs(slow[-1]).max() > 0.5
    assert jumping[-1] @ jumping[-2] < 0 and falls(np.hypot(*jumping.T))
    assert rises(np.hypot(*np.diff(growing, axis=0)[3:].T)) and np.abs(growing[-1]).max() > 1e4


@claim("linear_regression", "Weigh a penguin")
def _(run):
    e = run()
    weights, misses = np.round(e.results).T
    says("linear_regression", "the bill depth has the weight #,", weights[0])
    says("linear_regression", "are Gentoo, the weight is #.", weights[1])
    says("linear_regression", "from # g to # g.", misses[::2])
    depth = e.penguins["bill_depth"]
    assert e.mass[e.gentoo].mean() > e.mass.mean() and depth[e.gentoo].mean() < depth.mean()


@claim("regularization", "Draw your capacity curve")
def _(run):
    e = run()
    train, test = e.capacity_curve(*e.training_set, *e.test_set, e.degrees)
    assert set(np.argsort(test)[:3]) == {3, 4, 5} and falls(train) and test[-1] > 1
    assert max(e.errors[1][3:]) < 0.15
    e = run(("noisy_wave(15)", "noisy_wave(200)"))
    test = e.capacity_curve(*e.training_set, *e.test_set, e.degrees)[1]
    assert min(test) > 0.035 and max(test[3:]) < 0.06


@claim("regularization", "Watch the weights shrink")
def _(run):
    e = run()
    assert falls(np.linalg.norm(e.weights, axis=1))
    assert min(e.test_errors[0], e.test_errors[-1]) > 3 * min(e.test_errors)
    train = [e.weight_decay_loss(w, e.powers, e.training_set[1], 0) for w in e.weights[[0, -1]]]
    assert train[0] < 0.04 and train[1] > 0.3


@claim("cross_validation", "One fold or the mean?")
def _(run):
    e = run(
        ("degrees = ", "picks = []\ndegrees = "),
        ('print("This fold alone chooses degree", ', "picks.append("),
    )
    assert len(set(e.picks)) > 1
    ordered = run(("targets = ", "inputs.sort(axis=0)\ntargets = "))
    assert (np.array(ordered.means) < e.means).all()


@claim("cross_validation", "Cross-validate your k-NN on CIFAR-10")
def _(run):
    e = run(("[1, 3, 10, 30, 100, 300]", "[10]"))
    assert all(np.sqrt(p * (1 - p) / len(e.inputs)) > 0.01 for p in e.found.values())


@claim("perceptron", "Does it always finish?")
def _(run):
    e = run()
    line, xor = e.problems.values()
    assert e.zero_one_loss(e.fit(e.points, line, 30), e.points, line) == 0
    assert not is_separable(e.points, xor)
    assert is_separable(np.column_stack([e.points, e.points[:, 1] * e.points[:, 2]]), xor)
    assert np.allclose(e.fit(e.points, xor, 30, 0.25), 0.25 * e.w)


@claim("perceptron", "More than two classes")
def _(run):
    assert {0, 2} <= set((run().scores >= 0).sum(axis=0).flat)


@claim("logistic_regression", "Draw your loss curves")
def _(run):
    slow, good, jumping = (run(("[0.03, 1, 30]", f"[{rate}]")).losses for rate in (0.03, 1, 30))
    assert falls(slow) and good[-1] < min(slow[-1], jumping[-1])
    assert (np.diff(jumping) > 0).sum() > 5
    e = run()
    free, decayed = (e.fit(e.points, e.labels, 1, 200, lam) for lam in (0, 0.3))
    assert cosine(free, decayed) > 0.98 and decayed @ decayed < free @ free / 4


@claim("logistic_regression", "Ten classes of photographs")
def _(run):
    e = run()
    ship, deer = e.W[[8, 4], 1:].reshape(2, 3, 8, 8)
    around = np.pad(np.zeros((4, 4), bool), 2, constant_values=True)
    assert ship[:, around].mean(axis=1).argmax() == 2 and deer[:, around].mean(axis=1).argmax() == 1
    red, _, blue = deer[:, 3:5, 3:5].mean(axis=(1, 2))
    assert red > blue


@claim("decision_tree", "How deep should a tree be?")
def _(run):
    e = run()
    assert np.argmin(e.errors) == 2 and e.errors[-1] > e.errors[2] + 0.05
    assert np.mean(e.predict(e.trees[-1], e.table[:200]) != e.labels[:200]) < 0.05


@claim("decision_tree", "A perfect question that is useless")
def _(run):
    e = run()
    tree = e.id3(e.numbered[:200], e.labels[:200])
    assert tree["attribute"] == 10 and set(e.predict(tree, e.numbered[200:])) == {tree["majority"]}


@claim("decision_tree", "Name a penguin")
def _(run):
    e = run()
    says("decision_tree", "get # of the # birds right", e.right[2], np.sum(~e.training))
    assert np.argmax(e.right) == 2 and e.names[e.trees[2]["attribute"]] == "island"
    islands = {kind: len(set(e.birds[e.species == kind, 0])) for kind in set(e.species)}
    assert islands == {"Adelie": 3, "Chinstrap": 1, "Gentoo": 1}


@claim("svm", "From a soft margin to a hard one")
def _(run):
    e, margins, counts = run(), [], []
    for lam in (0.1, 1, 10):
        w, b = e.fit_soft_margin(e.points, e.labels, lam)
        kept = e.support_vectors(w, b, e.points, e.labels)
        again = e.fit_soft_margin(e.points[kept], e.labels[kept], lam)
        assert np.allclose(np.append(*again), [*w, b], atol=0.01)
        margins.append(e.margin(w))
        counts.append(len(kept))
    assert falls(margins) and falls(counts)


@claim("svm", "How far should a point reach?")
def _(run):
    e, accuracies = run(), []
    truth = np.where(np.hypot(*e.grid[::7].T) < 1.6, 1, -1)
    for gamma in (0.2, 3, 50):
        found = e.kernel_classify(e.points, e.labels, np.vstack([e.points, e.grid[::7]]), gamma)
        assert np.array_equal(found[: len(e.points)], e.labels)
        accuracies.append(np.mean(found[len(e.points) :] == truth))
    assert falls(accuracies)


@claim("svm", "Tell two penguins apart")
def _(run):
    e = run()
    says("svm", "about # of the # other birds", e.right, np.sum(~e.training))
    assert round(abs(e.weights[0] / e.weights[1])) == 3
    assert not is_separable(e.points, e.labels[e.training])


@claim("neural_network", "Watch a network learn XOR")
def _(run):
    e = run(("range(600)", "range(1)"))

    def trained(start):
        network = e.train(start, e.X, e.targets, 2.0, 600)
        return network[0][0], e.predict(network, e.X).tolist() == [0, 1, 1, 0]

    (W, equal_learns), (_, random_learns) = map(trained, e.starts.values())
    assert np.allclose(W, W[0]) and random_learns and not equal_learns
    starts = (e.init_params([2, 2, 2], np.random.default_rng(seed)) for seed in range(20))
    outcomes = (trained(start)[1] for start in starts)
    assert (not next(outcomes)) in outcomes


@claim("neural_network", "Photographs again")
def _(run):
    train, validation = np.transpose(run().errors)
    assert train[4] - train[-1] > 0.05 and validation[4] - validation.min() < 0.02


@claim("pca", "Look at many dimensions in two")
def _(run):
    e = run()
    centres = np.array([e.Z[e.groups == group].mean(axis=0) for group in range(3)])
    assert np.mean(np.linalg.norm(e.Z[:, None] - centres, axis=2).argmin(axis=1) == e.groups) > 0.95
    assert abs(e.pca_eig(e.points * [100, *[1] * 49], 1)[0][0, 0]) > 0.999


@claim("pca", "Compress photographs")
def _(run):
    e = run()
    assert abs(cosine(e.directions[0], np.ones(3072))) > 0.8
    first = e.data.X_test @ e.directions[0] * np.sign(e.directions[0].sum())
    assert first[e.data.y_test == 0].mean() - first[e.data.y_test == 6].mean() > first.std() / 2


@claim("kmeans", "Watch the centroids move")
def _(run):
    e = run()
    starts = [e.init_centroids(e.points, 4, np.random.default_rng(seed)) for seed in range(6)]
    ends = [e.inertia(e.points, *e.kmeans(e.points, start)[::-1]) for start in starts]
    assert min(ends) < 600 and max(ends) > 3 * min(ends)


@claim("kmeans", "How many clusters?")
def _(run):
    lowest = np.array(run().lowest)
    ratios = lowest[1:] / lowest[:-1]
    assert ratios[:3].max() < 0.7 < ratios[3:].min() and falls(lowest)


@claim("kmeans", "Paint with a few colours")
def _(run):
    original, *painted = run().versions.values()
    assert [len(np.unique(image, axis=0)) for image in painted] == [2, 4, 16]
    assert falls([np.sum((image - original) ** 2) for image in painted])


@claim("cifar_challenge", "Which classes do you confuse?")
def _(run):
    e = run()
    assert np.trace(e.confusion) == np.sum(e.predicted == e.y_val)


@claim("cifar_challenge", "Would more data help?")
def _(run):
    e = run()
    assert falls([np.mean(answer != e.y_val) for answer in e.answers])


def test_every_claim_has_its_experiment():
    assert set(CLAIMS) == set(EXPERIMENTS)


def test_the_lessons_share_one_table_of_penguins():
    paths = [exercise.folder / "penguins.csv" for exercise in EXERCISES.values()]
    assert len({path.read_bytes() for path in paths if path.exists()}) == 1
