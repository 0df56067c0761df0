"""The pytest side of a check: its fixtures, its marks, and what they say about it."""

import inspect
import math
import re
from dataclasses import dataclass

import numpy as np
import pytest

from grader.checks.attempt import Module, current, generator
from grader.datasets import Images
from grader.errors import GraderError


@dataclass(frozen=True, eq=False)
class Check:
    item: pytest.Item
    id: str
    title: str
    hidden: bool
    points: float
    time_limit: tuple[float, float] | None
    """A multiple of the reference's time, and the least seconds."""
    uses_images: bool

    @property
    def is_cheap(self) -> bool:
        return not self.uses_images and not self.time_limit


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(worth): what the check is worth")
    config.addinivalue_line("markers", "time_limit(times, seconds): a tight limit on CPU time")


@pytest.fixture(scope="session")
def student() -> Module:
    """The submission's module. Calls run in the sandbox, and only data comes back."""
    return Module(of_student=True)


@pytest.fixture(scope="session")
def reference() -> Module:
    """The reference solution. Each answer is computed once for the whole class."""
    return Module(of_student=False)


@pytest.fixture
def rng() -> np.random.Generator:
    """Seeded for this check alone; in a hidden check, from the course's secret."""
    return generator(current().seed)


@pytest.fixture
def data() -> Images:
    """CIFAR-10. In a hidden check it is shuffled and lightly altered."""
    attempt = current()
    images = attempt.images()
    attempt.stand_in_data = images.stand_in
    return images


def describe(item: pytest.Item, *, hidden: bool, case: int) -> Check:
    """`case` counts the cases of a parametrised check from 1."""
    if not isinstance(item, pytest.Function):
        raise GraderError(f"{item.nodeid} is not a function. Write each check as one.")
    words = item.originalname.removeprefix("test_").replace("_", " ").capitalize()
    title = " ".join((inspect.getdoc(item.function) or words).split("\n\n")[0].split())
    name = item.nodeid.partition("::")[2]
    if hasattr(item, "callspec"):
        values = item.callspec.params
        filled = re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), title)
        title = filled if filled != title else f"{title.removesuffix('.')} (case {case})."
        # pytest's own id spells out the parameters.
        name = f"{name.partition('[')[0]}[{case}]" if hidden else name
    mark = item.get_closest_marker("points")
    worth = next(iter(mark.args), None) if mark else 1
    if not isinstance(worth, int | float) or not 0 <= worth < math.inf:
        raise GraderError(f"{item.nodeid} is worth {worth!r}. Give `points` a number, 0 or more.")
    limit = item.get_closest_marker("time_limit")
    return Check(
        item=item,
        id=f"{'hidden' if hidden else 'public'}::{name}",
        title=title,
        hidden=hidden,
        points=float(worth),
        time_limit=(limit.args[0], limit.kwargs.get("seconds", 0.02)) if limit else None,
        uses_images="data" in item.fixturenames,
    )
