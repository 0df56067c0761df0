"""GitLab CI."""

from grader.platforms.common.entry import Lazy, Package, Platform

PLATFORM = Platform(package=Package(Lazy("gitlab.package:describe")))
