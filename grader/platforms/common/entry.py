"""What a platform can do: its entry in the table."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import click


@dataclass(frozen=True)
class Lazy:
    """A function of a platform, imported when it is first called."""

    name: str
    """Below `grader.platforms`, such as `canvas.export:export`."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return pkgutil.resolve_name(f"grader.platforms.{self.name}")(*arguments, **options)


class Subcommand(NamedTuple):
    """`grader pull NAME` or `grader push NAME`."""

    help: str
    options: Sequence[click.Option]
    connect: Lazy
    """Takes the options' values as keywords."""
    secret: str | None = None
    """The environment variable with its credential, if that is not `NAME_TOKEN`."""
    connections: int = 1
    """How many students may be under way at once, each in a thread."""


class Package(NamedTuple):
    describe: Lazy
    """Returns the platform's `packages.Autograder` or `packages.Pipelines`."""
    options: Sequence[str] = ()
    """Those options of `grader package` that not every platform takes."""


class Platform(NamedTuple):
    download: Lazy | None = None
    """Takes its own entries out of a `Download`, and adds their submissions to it."""
    exports: Mapping[str, Lazy] = {}
    """By format name. Each takes an `exporting.Export`, and records its outcome there."""
    pull: Subcommand | None = None
    """`connect(**options)` returns a `pulling.PullSource`."""
    push: Subcommand | None = None
    """`connect(results_folder, results, **options)` returns a `passback.PushTarget`."""
    package: Package | None = None


def setting(name: str, variable: str, help: str, **more: Any) -> click.Option:
    """An option that an environment variable can also give."""
    return click.Option([name], envvar=variable, show_envvar=True, help=help, **more)
