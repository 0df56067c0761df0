"""D2L Brightspace."""

from grader.platforms.common.entry import Lazy, Platform

PLATFORM = Platform(
    download=Lazy("brightspace.download:take"),
    exports={"brightspace": Lazy("brightspace.export:export")},
)
