"""Blackboard Learn."""

from grader.platforms.common.entry import Lazy, Platform

PLATFORM = Platform(
    download=Lazy("blackboard.download:take"),
    exports={"blackboard": Lazy("blackboard.export:export")},
)
