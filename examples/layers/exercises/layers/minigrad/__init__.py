"""Layers and a training loop, provided by the course."""

from .core import Dense, Layer
from .training import fit

__all__ = ["Dense", "Layer", "fit"]
