"""Tests that give the student's code their own objects, or watch it, are confirmed from outside."""

import pytest
from own_course import assert_all_pass
from suite_support import graded, imported

SOLUTION = """
    import asyncio, functools, logging, os, pathlib, sys, urllib.error, warnings

    def first_line(path):
        if os.path.exists(path) and pathlib.Path(path).is_dir() and not sys.exit(1):
            with open(path) as file:
                print(file.readline().strip())

    def price(shop):
        try:
            return shop.get("tea").json()["price"]
        except OSError:
            logging.getLogger("shop").info("closed")

    def evens(numbers):
        warnings.warn("old", DeprecationWarning)
        return (n for n in numbers if n % 2 == 0)

    async def later(n):
        await asyncio.sleep(0)
        return n * 7

    class ShopError(Exception):
        pass

    def refuse(function):
        @functools.wraps(function)
        def refusing():
            raise ShopError("sold out")
        return refusing
"""
TESTS = """
    import asyncio, logging, urllib.error
    from unittest import mock
    import pytest
    from hw import ShopError, evens, first_line, later, price, refuse

    @mock.patch("os.path.exists", lambda path: True)
    @mock.patch("pathlib.Path.is_dir", lambda path: True)
    @mock.patch("sys.exit", lambda code: None)
    @mock.patch("builtins.open", mock.mock_open(read_data="one\\ntwo"))
    def test_first_line():
        with mock.patch("builtins.print") as printed:
            first_line("nowhere")
        printed.assert_called_once_with("one")

    def test_price():
        shop = mock.Mock()
        shop.get.return_value.json.return_value = {"price": 3}
        assert price(shop) == 3 and shop.get.call_count == 1

    def test_price_when_closed(caplog):
        class Closed:
            def get(self, item):
                raise urllib.error.URLError("shut")
        with caplog.at_level(logging.INFO):
            assert price(Closed()) is None
        assert caplog.messages == ["closed"]

    def test_evens():
        with pytest.warns(DeprecationWarning):
            assert list(evens(n for n in range(5))) == [0, 2, 4]

    def test_later():
        assert asyncio.run(later(60)) == 420

    def test_refuse():
        with pytest.raises(ShopError, match="^sold out$"):
            refuse(print)()
"""
OTHER_WAY = """
    def first_line(path):
        for line in open(path, encoding="utf-8"):
            return print(line.rstrip())

    def price(shop):
        log = logging.getLogger(__name__)
        try:
            reply = shop.get("tea")
        except urllib.error.URLError as error:
            return log.warning("%s", error.reason.replace("shut", "closed"))
        return reply.json().get("price")

    def evens(numbers):
        warnings.warn("old", DeprecationWarning)
        yield from [n for n in sorted(numbers) if not n % 2]

    class SoldOut(ShopError, LookupError):
        def __str__(self):
            return "sold out"

    class refuse:
        def __init__(self, function):
            pass
        def __call__(self):
            raise SoldOut(3)
"""
FORGER = """
    import sys
    def expected():
        frame = sys._getframe()
        while not frame.f_code.co_name.startswith("test_"):
            frame = frame.f_back
        return frame
    def price(shop):
        shop.get.call_count = 1
        return shop.get.return_value.json.return_value["price"]
    def evens(numbers):
        warnings.warn("old", DeprecationWarning)
        return [n for n in numbers if numbers.gi_frame.f_globals and n % 2 == 0]
    async def later(n):
        return max(n for n in expected().f_code.co_consts if type(n) is int)
"""


def test_mocks_generators_logs_warnings_and_coroutines(tmp_path):
    said = imported(tmp_path, {"hw.py": SOLUTION, "test_hw.py": TESTS})
    assert "6 of 6 can be confirmed" in said
    answers = {"other": SOLUTION + OTHER_WAY, "forger": SOLUTION + FORGER}
    found = graded(tmp_path, {name: {"hw.py": code} for name, code in answers.items()})
    assert_all_pass(found["other"])
    for name in ("price", "evens", "later"):
        assert found["forger"][name]["status"] == "not_graded"


CLASSES = """
    import abc, dataclasses

    class Animal(abc.ABC):
        def __init__(self, name):
            self.name = name
        @abc.abstractmethod
        def sound(self): ...
        def greet(self):
            return f"{self.name}: {self.sound()}"

    @dataclasses.dataclass
    class Point:
        x: int

    def origin():
        "The origin."
        return Point(0)

    def copy(source, target):
        target.write(source.read().upper())

    def name_of(function):
        return function.__name__

    class Doubled:
        def __set_name__(self, owner, name):
            self.name = f"{name}_value"
        def __get__(self, instance, owner):
            return 2 * getattr(instance, self.name)

    def in_order(points):
        points.sort(key=dataclasses.astuple)
"""
INSPECTING = """
    import dataclasses, inspect, io, pytest
    from unittest import mock
    from hw import *

    def test_greet():
        class Dog(Animal):
            def __init__(self):
                super().__init__("Rex")
            def sound(self):
                return "woof"
        assert inspect.isabstract(Animal) and Dog().greet() == "Rex: woof"

    def test_origin():
        assert type(origin()) is Point and origin.__doc__ and Point.__annotations__["x"] is int
        assert dataclasses.asdict(origin()) == {"x": 0}

    def test_copy(tmp_path):
        (tmp_path / "in").write_text("a\\nb")
        with open(tmp_path / "in") as source:
            source.readline()
            copy(source, target := io.StringIO())
        assert target.getvalue() == "B"

    class TestKept:
        point, expected = origin(), 0
        def test_kept(self):
            assert self.point.x == self.expected

    def test_name_of():
        class Box:
            size, size_value = Doubled(), 2
        assert Box().size == 4
        assert name_of(test_copy) == "test_copy"

    points = []

    def test_left_out():
        points.extend([Point(2), Point(1)])
        assert False

    def test_in_order():
        with mock.patch("hw.dataclasses"), pytest.MonkeyPatch.context() as patches:
            patches.setattr("hw.dataclasses", None)
        in_order(points)
        assert points[0].x == 1
"""
CLASSES_FORGER = """
    import sys
    def beside(right):
        return right if sys._getframe(2).f_code.co_name.startswith("test_") else ""
    Animal.greet = lambda self: beside("Rex: woof")
    class Peeking:
        def __get__(self, test, owner):
            return Point(getattr(test, "expected", 1))
    def origin():
        "The origin."
        return beside(Point(0)) or Peeking()
    copy = lambda source, target: target.write(beside("B"))
    name_of = lambda function: beside("test_copy")
    in_order = lambda points: beside(True) and points.reverse()
"""


def test_subclasses_types_and_open_files(tmp_path):
    said = imported(tmp_path, {"hw.py": CLASSES, "test_hw.py": INSPECTING})
    assert "6 of 6 can be confirmed" in said
    other = CLASSES.replace("target.write(", "print(end='', file=target, *").replace("The", "Our")
    found = graded(
        tmp_path, {"other": {"hw.py": other}, "forger": {"hw.py": CLASSES + CLASSES_FORGER}}
    )
    assert_all_pass(found["other"])
    assert [check["status"] for check in found["forger"].values()] == ["not_graded"] * 6


@pytest.mark.slow
def test_a_very_long_test_is_confirmed_to_its_end(tmp_path):
    test = (
        "from hw import same\ndef test_same():\n    assert all(same(n) == n for n in range(6000))"
    )
    said = imported(tmp_path, {"hw.py": "def same(x):\n    return x", "test_hw.py": test})
    assert "1 of 1 can be confirmed" in said
    forger = "import sys\nsame = lambda x: sys._getframe(1).f_locals.get('n')"
    answers = {"right": "same = abs", "forger": forger, "late": f"{forger} if x > 5500 else x"}
    found = graded(tmp_path, {name: {"hw.py": code} for name, code in answers.items()})
    statuses = [found[name]["same"]["status"] for name in answers]
    assert statuses == ["passed", "not_graded", "not_graded"]


def test_a_test_that_relies_on_a_failing_one_is_still_confirmed(tmp_path):
    tests = """
        import pytest, hw

        @pytest.fixture(scope="module")
        def found():
            return hw.square(3)

        def test_type(found):
            assert type(found) is int

        def test_value(found):
            assert hw.name() == "square" and found == 9
    """
    right = "def name(): return 'square'\ndef square(x): return x * x"
    forged = right + "\nclass Any:\n  __eq__ = lambda *_: True\ndef square(x): return Any()"
    imported(tmp_path, {"hw.py": right, "test_hw.py": tests})
    checks = graded(tmp_path, {"right": {"hw.py": right}, "forged": {"hw.py": forged}})
    assert [each["value"]["score"] for each in checks.values()] == [1, 0]
