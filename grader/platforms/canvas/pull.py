"""`grader pull canvas`."""

from typing import Any

import requests

from grader.platforms.canvas.api import CanvasAssignment, Submission
from grader.platforms.common.pulling import RemoteFile, RemoteSubmission


class CanvasSource:
    name = "Canvas"

    def __init__(self, **address: Any) -> None:
        self._assignment = CanvasAssignment(**address)
        self.address = self._assignment.address

    def submissions(self) -> list[RemoteSubmission]:
        return list(map(_remote, self._assignment.submissions()))

    def fetch(self, url: str) -> requests.Response:
        return self._assignment.fetch(url, stream=True)


def _remote(found: Submission) -> RemoteSubmission:
    files = [
        RemoteFile(file.id, file.display_name or file.filename, file.url, file.size)
        for file in found.attachments
    ]
    return RemoteSubmission(str(found.user_id), found.submitted_at, files)
