"""Moodle."""

from grader.platforms.common.entry import Lazy, Platform, Subcommand, setting

CONNECTIONS = 4
_OPTIONS = (setting("--url", "MOODLE_URL", "The assignment's address in Moodle.", required=True),)

PLATFORM = Platform(
    download=Lazy("moodle.download:take"),
    exports={
        "moodle": Lazy("moodle.export:export"),
        "moodle-feedback": Lazy("moodle.feedback:export"),
    },
    pull=Subcommand(
        "Fetch work, times, extensions and groups. The token comes from MOODLE_TOKEN.",
        _OPTIONS,
        Lazy("moodle.pull:MoodleSource"),
        connections=CONNECTIONS,
    ),
    push=Subcommand(
        "Set grades, comment and attach reports. The token comes from MOODLE_TOKEN.",
        _OPTIONS,
        Lazy("moodle.push:MoodleTarget"),
        connections=CONNECTIONS,
    ),
)
