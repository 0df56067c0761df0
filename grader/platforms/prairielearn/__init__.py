"""PrairieLearn."""

from grader.platforms.common.entry import Lazy, Package, Platform

PLATFORM = Platform(
    package=Package(Lazy("prairielearn.package:describe"), ("--minutes", "--image")),
)
