"""The table of platforms. Each has a folder here, whose `__init__.py` holds its entry.

An entry names its code without importing it, so that reading the table is instant.
"""

from grader.platforms import (
    blackboard,
    brightspace,
    canvas,
    github,
    gitlab,
    gradescope,
    junit,
    lti,
    moodle,
    prairielearn,
    pytest_json,
)
from grader.platforms.common.entry import Lazy

# Downloads are recognised in this order. Canvas is the last, as its file names are the loosest.
PLATFORMS = {
    "gradescope": gradescope.PLATFORM,
    "moodle": moodle.PLATFORM,
    "blackboard": blackboard.PLATFORM,
    "brightspace": brightspace.PLATFORM,
    "canvas": canvas.PLATFORM,
    "lti": lti.PLATFORM,
    "prairielearn": prairielearn.PLATFORM,
    "github": github.PLATFORM,
    "gitlab": gitlab.PLATFORM,
    "junit": junit.PLATFORM,
    "pytest-json": pytest_json.PLATFORM,
}
DOWNLOAD_READERS = [
    Lazy("common.pulled:take"),
    *(each.download for each in PLATFORMS.values() if each.download),
]
EXPORTS = {name: export for each in PLATFORMS.values() for name, export in each.exports.items()}
PULLS = {name: each.pull for name, each in PLATFORMS.items() if each.pull}
PUSHES = {name: each.push for name, each in PLATFORMS.items() if each.push}
PACKAGES = {name: each.package for name, each in PLATFORMS.items() if each.package}
