"""The images that checks grade on: CIFAR-10, or generated stand-ins for it."""

from grader.datasets.images import Images

__all__ = ["Images"]
