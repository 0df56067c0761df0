"""GitHub Actions."""

from grader.platforms.common.entry import Lazy, Package, Platform

PLATFORM = Platform(package=Package(Lazy("github.package:describe")))
