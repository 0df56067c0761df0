"""Moodle."""

from grader.platforms.common.entry import Lazy, Platform

PLATFORM = Platform(
    download=Lazy("moodle.download:take"),
    exports={
        "moodle": Lazy("moodle.export:export"),
        "moodle-feedback": Lazy("moodle.feedback:export"),
    },
)
