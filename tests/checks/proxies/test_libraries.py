"""scikit-learn, SciPy, pandas and PyTorch across the boundary, and code that asks for processes."""

import pytest
from own_course import assert_all_pass, grade, lost, write_class, write_course
from warm_grader import grader

PARALLEL = """
import asyncio, multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor

def _square(x):
    return x * x

def _report(queue, value):
    with value.get_lock():
        value.value += 1
    queue.put(4)

def pooled(xs):
    spawning = mp.get_context("spawn")
    with mp.Pool(2) as pool, ProcessPoolExecutor() as executor, spawning.Pool() as more:
        return [pool.map(_square, xs), list(executor.map(_square, xs)), more.starmap(pow, [(2, 3)])]

def spawned():
    queue, value = mp.Queue(), mp.Value("i", 0)
    process = mp.Process(target=_report, args=(queue, value))
    process.start()
    process.join()
    return queue.get() + value.value

def managed(xs):
    with mp.Manager() as manager, mp.Pool() as pool:
        pool.map((shared := manager.list()).append, xs)
        return sorted(shared)

def in_another_python():
    import subprocess, sys
    code = "import multiprocessing, numpy; print(*multiprocessing.Pool().map(numpy.abs, [-1]))"
    return int(subprocess.check_output([sys.executable, "-c", code]))

def awaited():
    async def both():
        return await asyncio.gather(asyncio.sleep(0.01, 1), asyncio.to_thread(abs, -2))
    return asyncio.run(both())

def update(parameters):
    parameters["w"] -= 1

def step(w, gradient, state):
    w -= gradient
    state["steps"].append(len(state["steps"]))
"""
PARALLEL_CHECKS = """
def test_pools(student, reference):
    assert student.pooled([1, 2]) == reference.pooled([1, 2]) == [[1, 4], [1, 4], [8]]

def test_process(student):
    assert student.spawned() == 5
    assert student.managed([2, 1]) == [1, 2]
    assert student.in_another_python() == 1

def test_asyncio(student):
    assert student.awaited() == [1, 2]

def test_not_rebound(student):
    student.update({"w": (w := np.ones(1))})
    assert w == 0

@pytest.mark.parametrize("w", [np.ones(2)])
def test_in_place(student, reference, w):
    expected, state = w.copy(), {"steps": []}
    for _ in range(2):
        student.step(w, np.array([0.5, 1]), state)
        reference.step(expected, np.array([0.5, 1]), {"steps": []})
    assert_close(w, expected)
    assert_close(w, [0, -1])
    assert state == {"steps": [0, 1]}
"""


def test_processes_asyncio_and_changed_arguments(tmp_path):
    write_course(tmp_path, PARALLEL, PARALLEL_CHECKS, settings="may_change_arguments = true")
    rebinding = "def step(w, gradient, state):\n    w = w - gradient"
    rebinding += "\ndef update(p):\n    p['w'] = p['w'] - 1"
    write_class(tmp_path, PARALLEL, {"a": "", "b": rebinding, "c": ""})
    graded = grade(tmp_path, "-j1")
    assert_all_pass(graded["a"])
    assert_all_pass(graded["c"])
    assert lost(graded["b"]) == {"in_place[w0]": "failed", "not_rebound": "failed"}


SKLEARN = """
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

def forest(X, y):
    return RandomForestClassifier(5, random_state=0, n_jobs=-1).fit(X, y)

def fit_this(model, X, y):
    model.fit(X, y)

def doubled(matrix):
    return sparse.csc_matrix(2 * matrix)

def same(table):
    return table
"""
SKLEARN_CHECKS = """
import pandas as pd
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression

X, y = np.arange(8.0)[:, None], np.arange(8) // 4

def test_estimator(student, reference):
    model = student.forest(X, y)
    assert isinstance(model, RandomForestClassifier) and isinstance(model, ClassifierMixin)
    assert model.n_estimators == len(model.estimators_) == 5
    assert_equal(model.predict(X), reference.forest(X, y).predict(X))

def test_passed_in(student):
    student.fit_this(model := LinearRegression(), X, 2 * X[:, 0])
    assert_close(model.coef_, [2])

def test_sparse(student):
    result = student.doubled(sparse.eye_array(3, format="csr"))
    assert sparse.issparse(result) and result.format == "csc"
    assert_close(result, 2 * np.eye(3))

def test_tables(student):
    days = pd.date_range("2027-01-01", periods=3, tz="Europe/Berlin")
    columns = {"bin": pd.cut([1, 5, 9], 2), "n": pd.array([1, None, 3]), "t": days}
    table = pd.DataFrame(columns, days)
    pd.testing.assert_frame_equal(student.same(table), table)
    assert_close(student.same(table), table)
"""


@pytest.mark.slow
def test_scikit_learn_scipy_and_pandas(tmp_path):
    packages = 'packages = ["numpy", "pandas", "scipy", "sklearn"]'
    write_course(tmp_path, SKLEARN, SKLEARN_CHECKS, settings=packages)
    write_class(tmp_path, SKLEARN, {"right": "", "wrong": "def doubled(m):\n    return m.tocsc()"})
    graded = grade(tmp_path, "-j1")
    assert_all_pass(graded["right"])
    assert lost(graded["wrong"]) == {"sparse": "failed"}


TORCH = """
import torch
from torch import nn
from torch.utils.data import DataLoader

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 1)

    def forward(self, x):
        return self.layer(x)

def cube(x):
    return (x**3).sum()

def train(model, x, y):
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(60):
        optimiser.zero_grad()
        nn.functional.mse_loss(model(x), y).backward()
        optimiser.step()

def step(model, optimiser):
    optimiser.zero_grad()
    model(torch.ones(1, 1)).sum().backward()
    optimiser.step()

def batches(n):
    return [batch.tolist() for batch in DataLoader(range(n), batch_size=2, num_workers=2)]
"""
TORCH_CHECKS = """
import torch

X, Y = torch.eye(2), torch.tensor([[1.0], [-1.0]])

def test_module(student, reference):
    torch.manual_seed(1)
    ours = student.Net()
    torch.manual_seed(1)
    assert isinstance(ours, torch.nn.Module)
    assert_close(ours(X), reference.Net()(X))
    with torch.no_grad():
        ours.layer.weight.fill_(1)
        ours.layer.bias.zero_()
    assert_close(ours(X), [[1], [1]])
    assert sum(p.numel() for p in ours.parameters()) == 3

def test_gradient(student):
    x = torch.tensor([1.0, 2.0], requires_grad=True)
    (2 * student.cube(x)).backward()
    assert_close(x.grad, [6, 24])

def test_optimiser_in_the_check(student):
    model = student.Net()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    for _ in range(30):
        optimiser.zero_grad()
        ((model(X) - Y) ** 2).mean().backward()
        optimiser.step()
    assert_close(model(X), Y, atol=0.01)

def test_model_of_the_check(student):
    student.train(model := torch.nn.Linear(2, 1), X, Y)
    assert_close(model(X), Y, atol=0.2)

def test_model_and_optimiser_of_the_check(student):
    model = torch.nn.Sequential(torch.nn.Linear(1, 1, bias=False))
    torch.nn.init.zeros_(model[0].weight)
    optimiser = torch.optim.SGD(model.parameters(), lr=1, momentum=0.5)
    for _ in range(2):
        student.step(model, optimiser)
    assert_close(model[0].weight, [[-2.5]])

def test_loader(student):
    assert student.batches(3) == [[0, 1], [2]]
"""


@pytest.mark.slow
def test_pytorch(tmp_path):
    pytest.importorskip("torch")
    write_course(tmp_path, TORCH, TORCH_CHECKS, settings='packages = ["numpy", "torch"]')
    detached = (
        "def cube(x):\n    return (x**2 * x.detach()).sum()\ndef train(model, x, y): model(x)"
    )
    write_class(tmp_path, TORCH, {"right": "", "wrong": detached})
    graded = grade(tmp_path, "-j1")
    assert_all_pass(graded["right"])
    assert lost(graded["wrong"]) == {"gradient": "failed", "model_of_the_check": "failed"}
    grader("release", "--out", "handout", cwd=tmp_path)
