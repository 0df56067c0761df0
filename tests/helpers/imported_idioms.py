"""What real test cells do. Each entry is a right answer, a test, and a wrong answer."""

# ruff: noqa: E501

PLAIN = {
    "input": (
        "def ask():\n    print(int(input('n? ')) * 2)",
        "from unittest.mock import patch\nimport io\n"
        "with patch('builtins.input', return_value='4'), patch('sys.stdout', io.StringIO()) as out:\n"
        "    ask()\nassert out.getvalue() == '8\\n'",
        "def ask():\n    print(input() * 2)",
    ),
    "patched_print": (
        "def hello():\n    print('hi')",
        "from unittest import mock\nwith mock.patch('builtins.print') as shown:\n    hello()\n"
        "shown.assert_called_once_with('hi')",
        "def hello():\n    print('ho')",
    ),
    "patched_main": (
        "def inner():\n    return 1\ndef outer():\n    return inner() + 1",
        "from unittest.mock import patch\nwith patch('__main__.inner', return_value=7):\n"
        "    assert outer() == 8\nassert outer() == 2",
        "def inner():\n    return 1\ndef outer():\n    return 2",
    ),
    "deleted": (
        "def one():\n    return 1\ndef two():\n    return one() + 1",
        "kept = one\ndel one\ntry:\n    two()\nexcept NameError:\n    pass\nelse:\n"
        "    raise AssertionError('two must use one')\nfinally:\n    one = kept\nassert two() == 2",
        "def one():\n    return 1\ndef two():\n    return 2",
    ),
    "globals": (
        "found = None",
        "assert 'found' in dir() and 'found' in globals() and 'lost' not in locals()\n"
        "assert found is None",
        "found = 0",
    ),
    "global_state": (
        "log = []\ndef note(x):\n    log.append(x)",
        "log.clear()\nnote(1)\nlog.append(2)\nnote(3)\nassert log == [1, 2, 3]",
        "log = []\ndef note(x):\n    pass",
    ),
    "identity": (
        "first = [1]\nsame = first\nother = first.copy()\ndef keep(x):\n    x.sort()\n    return x",
        "assert same is first and other is not first and id(same) == id(first)\n"
        "mine = [2, 1]\nassert keep(mine) is mine and mine == [1, 2]",
        "first = [1]\nsame = other = [1]\nkeep = sorted",
    ),
    "nested_array": (
        "row = np.arange(3)\nmixed = [0, row]",
        "assert mixed == [0, row]",
        "row = np.arange(3)\nmixed = [0, row + 1]",
    ),
    "source": (
        "class Cat:\n    'A cat.'\n    def __init__(self, lives=9):\n        print('meow')",
        "import inspect\nassert 'print' in inspect.getsource(Cat().__init__)\n"
        "assert Cat.__doc__ and inspect.isclass(Cat) and Cat().__class__.__name__ == 'Cat'\n"
        "assert list(inspect.signature(Cat).parameters) == ['lives']",
        "class Cat:\n    def __init__(self, lives=9):\n        pass",
    ),
    "function_object": (
        "def area(r):\n    'Of a circle.'\n    return r\ncube = lambda v: v**3",
        "import types\nassert callable(area) and isinstance(area, types.FunctionType)\n"
        "assert area.__doc__ and area.__code__.co_argcount == 1 and cube.__name__ == '<lambda>'\n"
        "assert type(area) == type(lambda: 0)",
        "def area(r):\n    return r\ncube = lambda v: v**3",
    ),
    "generator": (
        "def evens():\n    yield from range(0, 10**9, 2)",
        "import itertools, types\nassert isinstance(evens(), types.GeneratorType)\n"
        "assert list(itertools.islice(evens(), 3)) == [0, 2, 4]",
        "def evens():\n    return [0, 2, 4]",
    ),
    "operators": (
        "class Vec:\n    def __init__(self, x):\n        self.x = x\n"
        "    def __add__(self, o):\n        return Vec(self.x + o.x)\n"
        "    def __mul__(self, k):\n        return Vec(self.x * k)\n"
        "    def __eq__(self, o):\n        return self.x == o.x\n"
        "    def __lt__(self, o):\n        return self.x < o.x\n"
        "    def __repr__(self):\n        return f'Vec({self.x})'",
        "assert Vec(1) + Vec(2) == Vec(3) != Vec(4) and (Vec(1) * 2).x == 2\n"
        "assert Vec(1) < Vec(2) and not Vec(2) < Vec(1)\n"
        "assert str(sorted([Vec(2), Vec(1)])) == '[Vec(1), Vec(2)]'",
        "class Vec:\n    def __init__(self, x):\n        pass\n"
        "    __add__ = __mul__ = __eq__ = __lt__ = lambda *_: True",
    ),
    "container": (
        "class Bag:\n    def __init__(self, *items):\n        self.items = set(items)\n"
        "    def __contains__(self, x):\n        return x in self.items\n"
        "    def __bool__(self):\n        return bool(self.items)\n"
        "    def __hash__(self):\n        return hash(frozenset(self.items))",
        "assert 1 in Bag(1) and 2 not in Bag(1) and Bag(1) and not Bag()\n"
        "assert hash(Bag(1)) == hash(Bag(1))",
        "class Bag:\n    def __init__(self, *items):\n        pass\n"
        "    __contains__ = __bool__ = lambda *_: True",
    ),
    "inheritance": (
        "class Shape:\n    def area(self):\n        raise NotImplementedError\n"
        "    def double(self):\n        return 2 * self.area()\nclass Dot(Shape):\n    pass",
        "assert issubclass(Dot, Shape) and Shape in Dot.__bases__\n"
        "try:\n    Shape().area()\nexcept NotImplementedError:\n    pass\n"
        "class Unit(Shape):\n    def area(self):\n        return 1\nassert Unit().double() == 2",
        "class Shape:\n    area = double = lambda self: 0\nclass Dot(Shape):\n    pass",
    ),
    "tests_own_object": (
        "def total(things):\n    return sum(thing.price for thing in things)",
        "class Thing:\n    def __init__(self, price):\n        self.price = price\n"
        "assert total([Thing(1), Thing(2)]) == 3",
        "total = len",
    ),
    "own_exception": (
        "class Broke(Exception):\n    pass\ndef pay():\n    raise Broke('no money')",
        "from nose.tools import *\nassert_raises(Broke, pay)\n"
        "with assert_raises(Broke) as caught:\n    pay()\nassert_in('money', str(caught.exception))",
        "class Broke(Exception):\n    pass\ndef pay():\n    raise ValueError('no money')",
    ),
    "collections": (
        "import collections, dataclasses, datetime, fractions, re\n"
        "P = collections.namedtuple('P', 'x y')\npoint, counts = P(1, 2), collections.Counter('aab')\n"
        "day, half = datetime.date(2020, 1, 2), fractions.Fraction(1, 2)\n"
        "pattern, steps = re.compile('a+'), range(3)\ngroups = collections.defaultdict(list, a=[1])",
        "import datetime, re\nassert point == (1, 2) and point.x == 1 and isinstance(point, tuple)\n"
        "assert counts.most_common(1) == [('a', 2)] and counts == {'a': 2, 'b': 1}\n"
        "assert day < datetime.date(2021, 1, 1) and half == 0.5 and type(steps) is range\n"
        "assert pattern.match('aa') and re.findall(pattern, 'baa') == ['aa']\n"
        "assert dict(groups) == {'a': [1]}",
        "point = (1, 2)",
    ),
    "written_file": (
        "def save(path, rows):\n    with open(path, 'w') as file:\n        file.write(rows.upper())\n"
        "save('top.txt', 'x')",
        "import os, tempfile\nassert open('top.txt').read() == 'X'\nsave('out.txt', 'a')\n"
        "assert os.path.exists('out.txt') and open('out.txt').read() == 'A'\nos.remove('out.txt')",
        "def save(path, rows):\n    pass",
    ),
    "temporary_file": (
        "def lines(path):\n    return len(open(path).readlines())",
        "import tempfile\nwith tempfile.NamedTemporaryFile('w', delete=False) as file:\n"
        "    file.write('a\\nb\\n')\nassert lines(file.name) == 2",
        "def lines(path):\n    return 0",
    ),
    "open_file": (
        "def first_line(file):\n    return file.readline()",
        "import io\nassert first_line(io.StringIO('a\\nb')) == 'a\\n'\n"
        "open('in.txt', 'w').write('c\\nd')\nassert first_line(open('in.txt')) == 'c\\n'",
        "def first_line(file):\n    return file.read()",
    ),
    "written_module": (
        "%%writefile shapes.py\ndef sides():\n    return 4",
        "import shapes\nassert shapes.sides() == 4",
        "%%writefile shapes.py\ndef sides():\n    return 3",
    ),
    "pickled": (
        "import pickle\npickle.dump({'a': 1}, open('saved.pkl', 'wb'))",
        "import pickle\nassert pickle.load(open('saved.pkl', 'rb')) == {'a': 1}",
        "import pickle\npickle.dump({}, open('saved.pkl', 'wb'))",
    ),
    "seeded": (
        "def noise():\n    return np.random.rand()",
        "np.random.seed(0)\nfirst, second, mine = noise(), noise(), np.random.rand()\n"
        "np.testing.assert_allclose([first, second, mine], [0.5488135, 0.7151894, 0.6027634], 1e-6)",
        "def noise():\n    return np.random.randn()",
    ),
    "callback": (
        "def slope(f, x):\n    return (f(x + 1e-6) - f(x)) / 1e-6",
        "import math\ncalls = []\ndef f(x):\n    calls.append(x)\n    return x * x\n"
        "assert round(slope(f, 1)) == 2 and len(calls) == 2\n"
        "assert round(slope(np.sin, 0)) == round(slope(math.exp, 0)) == 1",
        "def slope(f, x):\n    return 2",
    ),
    "kept_callback": (
        "class Twice:\n    def __init__(self, f):\n        self.f = f",
        "kept_twice = Twice(lambda v: 2 * v)\nassert kept_twice.f(1) == 2",
        "Twice = None",
    ),
    "kept_callback_again": ("four = kept_twice.f(2)", "assert kept_twice.f(four) == 8", "four = 0"),
    "many_calls": (
        "def norm(v):\n    return v.sum()",
        "for size in range(3000):\n    assert norm(np.ones(size % 5)) == size % 5",
        "def norm(v):\n    return 0",
    ),
    "warning": (
        "import warnings\ndef old():\n    warnings.warn('old', DeprecationWarning)",
        "import warnings\nwith warnings.catch_warnings(record=True) as seen:\n"
        "    warnings.simplefilter('always')\n    old()\nassert seen[0].category is DeprecationWarning",
        "def old():\n    pass",
    ),
    "stderr": (
        "level = 3",
        "import sys\nif level != 3:\n    sys.stderr.write('The level is wrong.')",
        "level = 4",
    ),
    "banned": (
        "def average(v):\n    return sum(v) / len(v)",
        "from unittest.mock import patch\nwith patch('numpy.mean', side_effect=AssertionError):\n"
        "    assert average([1, 3]) == 2",
        "def average(v):\n    return np.mean(v)",
    ),
    "removed": (
        "def biggest(v):\n    return sorted(v)[-1]",
        "real = np.max\ndel np.max\ntry:\n    assert biggest([1, 3]) == 3\nfinally:\n    np.max = real",
        "def biggest(v):\n    return np.max(v)",
    ),
    "only_an_import": ("import statistics as stat", "assert stat.mean([1, 3]) == 2", "stat = 0"),
}

SCIENTIFIC = {
    "table": (
        "import pandas as pd\ntable = pd.DataFrame({'k': list('aab'), 'v': [1, 2, 3]})\n"
        "table['day'] = pd.to_datetime('2020-01-01')\ntable['bin'] = pd.cut(table.v, 2)\n"
        "grouped = table.groupby('k')\nsums = grouped.v.sum()",
        "import pandas as pd\nassert type(table) is pd.DataFrame and table.day.dt.year[0] == 2020\n"
        "assert table['bin'].dtype.name == 'category' and grouped.ngroups == 2\n"
        "pd.testing.assert_series_equal(sums, pd.Series({'a': 3, 'b': 3}, name='v').rename_axis('k'))",
        "import pandas as pd\ntable = grouped = sums = pd.DataFrame()",
    ),
    "figure": (
        "import matplotlib.pyplot as plt\ndef draw():\n    plt.plot([1, 2], 'g')\n    plt.title('T')\n"
        "def draw_on(axes):\n    axes.bar([0], [5])",
        "import matplotlib, matplotlib.pyplot as plt\ndraw()\naxes = plt.gca()\n"
        "assert isinstance(axes, matplotlib.axes.Axes) and axes.get_title() == 'T'\n"
        "np.testing.assert_array_equal(axes.lines[0].get_ydata(), [1, 2])\n"
        "figure, axes = plt.subplots()\ndraw_on(axes)\nassert axes.patches[0].get_height() == 5",
        "def draw():\n    pass",
    ),
    "estimator": (
        "from sklearn.linear_model import LinearRegression\nX = np.arange(6.0).reshape(-1, 1)\n"
        "model = LinearRegression().fit(X, 2 * X[:, 0])",
        "from sklearn.linear_model import LinearRegression\nfrom sklearn.model_selection import "
        "cross_val_score\nfrom sklearn.utils.validation import check_is_fitted\n"
        "assert type(model) == LinearRegression and np.allclose(model.coef_, 2)\n"
        "check_is_fitted(model)\nassert cross_val_score(model, X, 3 * X[:, 0], cv=2).min() > 0.9",
        "X = model = None",
    ),
    "scipy": (
        "from scipy import sparse, stats\nlaw, eye = stats.norm(1, 2), sparse.eye(2).tocsr()\n"
        "line = np.poly1d([2, 1])\ndef bowl(x):\n    return (x[0] - 3) ** 2",
        "from scipy import optimize, sparse\nassert law.mean() == 1 and sparse.issparse(eye)\n"
        "assert line == np.poly1d([2, 1]) and np.allclose(line, [2, 1]) and line(1) == 3\n"
        "assert np.isclose(optimize.minimize(bowl, [0]).x[0], 3)",
        "law = eye = line = bowl = None",
    ),
}

SYMBOLIC_AND_TORCH = {
    "sympy": (
        "import sympy\ns = sympy.Symbol('s')\nderivative = sympy.diff(sympy.sin(s) * s)",
        "import sympy\nassert sympy.simplify(derivative - sympy.sin(s) - s * sympy.cos(s)) == 0\n"
        "assert derivative.subs(s, 0) == 0 and derivative == sympy.sympify('s*cos(s) + sin(s)')",
        "import sympy\ns = derivative = sympy.Symbol('s')",
    ),
    "graph": (
        "import networkx as nx\ngraph = nx.path_graph(3)",
        "import networkx as nx\nassert nx.is_connected(graph) and len(graph.edges) == 2\n"
        "assert nx.is_isomorphic(graph, nx.path_graph(3)) and (0, 1) in graph.edges",
        "import networkx as nx\ngraph = nx.empty_graph(3)",
    ),
    "training": (
        "import torch\nclass Net(torch.nn.Module):\n    def __init__(self):\n"
        "        super().__init__()\n        self.layer = torch.nn.Linear(1, 1)\n"
        "    def forward(self, x):\n        return self.layer(x)",
        "import torch\ntorch.manual_seed(0)\nnet, x = Net(), torch.ones(4, 1)\n"
        "assert isinstance(net, torch.nn.Module) and isinstance(net.layer, torch.nn.Linear)\n"
        "optimiser = torch.optim.SGD(net.parameters(), lr=0.2)\nfor _ in range(20):\n"
        "    optimiser.zero_grad()\n    loss = ((net(x) - 3) ** 2).mean()\n    loss.backward()\n"
        "    optimiser.step()\nassert loss.item() < 1e-3",
        "import torch\nclass Net(torch.nn.Module):\n    pass",
    ),
}
