"""JUnit XML, which most CI services read."""

from grader.platforms.common.entry import Lazy, Platform

PLATFORM = Platform(exports={"junit": Lazy("junit.export:export")})
