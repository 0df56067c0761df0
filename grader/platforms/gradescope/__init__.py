"""Gradescope."""

from grader.platforms.common.entry import Lazy, Package, Platform

PLATFORM = Platform(
    download=Lazy("gradescope.download:take"),
    package=Package(
        Lazy("gradescope.package:describe"), ("--minutes", "--show-hidden", "--attempts-per-day")
    ),
)
