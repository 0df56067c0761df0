"""The bulk downloads of learning management systems, recognised by their names."""

from grader.submissions.downloads import blackboard, brightspace, canvas, gradescope, moodle
from grader.submissions.downloads.common import Download


def recognise(download: Download) -> None:
    """Turn the entries that follow an LMS's scheme into submissions, and leave the others."""
    # Canvas comes last, as its scheme is the loosest.
    for system in (gradescope, moodle, blackboard, brightspace, canvas):
        system.take(download)
