"""A matplotlib figure as plain data. Every dataclass here can cross the trust boundary."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Line:
    """What `Axes.plot` drew."""

    label: str
    points: NDArray[Any]
    """(n, 2)"""
    color: tuple[float, ...]
    """RGBA; of the markers if they are not joined."""
    joined: bool
    marked: bool


@dataclass(frozen=True)
class Scatter:
    """What `Axes.scatter` drew."""

    label: str
    points: NDArray[Any]
    """(n, 2)"""
    colors: NDArray[Any]
    """(n, 4): each point's RGBA."""


@dataclass(frozen=True)
class Axes:
    title: str
    xlabel: str
    ylabel: str
    legend: list[str] | None
    lines: list[Line]
    scatters: list[Scatter]


@dataclass(frozen=True)
class Figure:
    """The visible contents of a matplotlib figure, without its colour bars."""

    axes: list[Axes]
