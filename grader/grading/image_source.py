"""The images for checks, loaded when one first asks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.checks.attempt import generator
from grader.datasets import Images, cifar, stand_in


@dataclass
class ImageSource:
    seed: str
    stand_in: bool
    course_root: Path

    def __call__(self, hidden: bool) -> Images:
        return self._hidden if hidden else self._public

    @cached_property
    def _public(self) -> Images:
        return (
            stand_in.generate()
            if self.stand_in
            else cifar.load(self.course_root / "datasets/cifar10")
        )

    @cached_property
    def _hidden(self) -> Images:
        return self._public.disguised(generator(self.seed, "images"))
