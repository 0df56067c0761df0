"""Canvas."""

import click

from grader.platforms.common.entry import Lazy, Platform, Subcommand, setting

_CONNECTIONS = 4  # Canvas throttles a token that has many requests under way.
_ID = click.IntRange(min=1)
_OPTIONS = (
    setting("--url", "CANVAS_URL", "The assignment's address in Canvas.", required=True),
    setting("--course-id", "CANVAS_COURSE_ID", "If --url has none.", type=_ID),
    setting("--assignment-id", "CANVAS_ASSIGNMENT_ID", "If --url has none.", type=_ID),
)

PLATFORM = Platform(
    download=Lazy("canvas.download:take"),
    exports={"canvas": Lazy("canvas.export:export")},
    pull=Subcommand(
        "Fetch each student's latest attempt and its time. The token comes from CANVAS_TOKEN.",
        _OPTIONS,
        Lazy("canvas.pull:CanvasSource"),
        connections=_CONNECTIONS,
    ),
    push=Subcommand(
        "Set grades and attach reports. The token comes from CANVAS_TOKEN.",
        _OPTIONS,
        Lazy("canvas.push:CanvasTarget"),
        connections=_CONNECTIONS,
    ),
)
