"""Other systems that grades and submissions pass through, and the table of what each can do.

An entry names its code without importing it, so that reading the table is instant.
"""

import click

from grader.platforms.common.entry import Lazy, Package, Platform, Subcommand, setting

CONNECTIONS = 4
"""Requests that an LMS gets at once. Canvas throttles a token that has many under way."""

_ID = click.IntRange(min=1)
_CANVAS_OPTIONS = (
    setting("--url", "CANVAS_URL", "The assignment's address in Canvas.", required=True),
    setting("--course-id", "CANVAS_COURSE_ID", "If --url has none.", type=_ID),
    setting("--assignment-id", "CANVAS_ASSIGNMENT_ID", "If --url has none.", type=_ID),
)
_MOODLE_OPTIONS = (
    setting("--url", "MOODLE_URL", "The assignment's address in Moodle.", required=True),
)
_LTI_OPTIONS = (
    setting("--client-id", "LTI_CLIENT_ID", "The tool's id on the platform.", required=True),
    setting("--token-url", "LTI_TOKEN_URL", "The platform's token endpoint.", required=True),
    setting("--line-item-url", "LTI_LINE_ITEM_URL", "The gradebook column.", required=True),
    setting(
        "--column", "LTI_COLUMN", "Find or make this column; --line-item-url lists the columns."
    ),
    setting("--roster-url", "LTI_ROSTER_URL", "The memberships service, to find user ids."),
    setting("--key-id", "LTI_KEY_ID", "The key's `kid`. Default: as `grader lti` prints it."),
    setting("--audience", "LTI_AUDIENCE", "The assertion's `aud`. Default: the token URL."),
)

# Downloads are recognised in this order. Canvas is the last, as its file names are the loosest.
PLATFORMS = {
    "gradescope": Platform(
        download=Lazy("gradescope.download:take"),
        package=Package(
            Lazy("gradescope.autograder:describe"),
            ("--minutes", "--show-hidden", "--attempts-per-day"),
        ),
    ),
    "moodle": Platform(
        download=Lazy("moodle.download:take"),
        exports={
            "moodle": Lazy("moodle.export:export_grades"),
            "moodle-feedback": Lazy("moodle.export:export_feedback"),
        },
        pull=Subcommand(
            "Fetch work, times, extensions and groups. The token comes from MOODLE_TOKEN.",
            _MOODLE_OPTIONS,
            Lazy("moodle.pull:MoodleSource"),
            connections=CONNECTIONS,
        ),
        push=Subcommand(
            "Set grades, comment and attach reports. The token comes from MOODLE_TOKEN.",
            _MOODLE_OPTIONS,
            Lazy("moodle.push:MoodleTarget"),
            connections=CONNECTIONS,
        ),
    ),
    "blackboard": Platform(
        download=Lazy("blackboard:take"), exports={"blackboard": Lazy("blackboard:export")}
    ),
    "brightspace": Platform(
        download=Lazy("brightspace:take"), exports={"brightspace": Lazy("brightspace:export")}
    ),
    "canvas": Platform(
        download=Lazy("canvas.download:take"),
        exports={"canvas": Lazy("canvas.export:export")},
        pull=Subcommand(
            "Fetch each student's latest attempt and its time. The token comes from CANVAS_TOKEN.",
            _CANVAS_OPTIONS,
            Lazy("canvas.pull:CanvasSource"),
            connections=CONNECTIONS,
        ),
        push=Subcommand(
            "Set grades and attach reports. The token comes from CANVAS_TOKEN.",
            _CANVAS_OPTIONS,
            Lazy("canvas.push:CanvasTarget"),
            connections=CONNECTIONS,
        ),
    ),
    "lti": Platform(
        push=Subcommand(
            "Send scores by LTI 1.3. The tool's key comes from LTI_PRIVATE_KEY.",
            _LTI_OPTIONS,
            Lazy("lti.push:connect"),
            secret="LTI_PRIVATE_KEY",
        ),
    ),
    "prairielearn": Platform(
        package=Package(Lazy("prairielearn:describe"), ("--minutes", "--image"))
    ),
    "github": Platform(package=Package(Lazy("git_hosts:github"))),
    "gitlab": Platform(package=Package(Lazy("git_hosts:gitlab"))),
    "junit": Platform(exports={"junit": Lazy("ci_reports:export_junit")}),
    "pytest-json": Platform(exports={"pytest-json": Lazy("ci_reports:export_pytest_json")}),
}
DOWNLOAD_READERS = [
    Lazy("common.pulled:take"),
    *(each.download for each in PLATFORMS.values() if each.download),
]
EXPORTS = {name: export for each in PLATFORMS.values() for name, export in each.exports.items()}
PULLS = {name: each.pull for name, each in PLATFORMS.items() if each.pull}
PUSHES = {name: each.push for name, each in PLATFORMS.items() if each.push}
PACKAGES = {name: each.package for name, each in PLATFORMS.items() if each.package}
