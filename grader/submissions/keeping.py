"""The files of a submission that are kept for staff to read and mark."""

from collections.abc import Iterator

from grader.submissions import limits
from grader.submissions.entries import Entry, Folder
from grader.submissions.inventory import Inventory
from grader.submissions.limits import MB, Allowance, Unreadable, check_size
from grader.submissions.names import is_source
from grader.text import plain


def files_to_keep(root: Entry) -> Iterator[tuple[str, bytes | Unreadable]]:
    try:
        inventory = Inventory(root.children() if isinstance(root, Folder) else [root])
    except Unreadable as error:
        yield plain(root.name), error
        return
    for obstacle in inventory.obstacles[: limits.KEPT_FILES]:
        yield plain(obstacle.path), Unreadable(obstacle.reason)
    room = Allowance(limits.KEPT_BYTES, "MB kept for one submission", MB)
    code_first = sorted(inventory.files, key=lambda found: not is_source(found.path))
    for found in code_first[: limits.KEPT_FILES]:
        try:
            check_size(found.entry.size, limits.KEPT_FILE_BYTES)
            room.spend(found.entry.size)
            yield plain(found.path), found.entry.load()
        except Unreadable as error:
            yield plain(found.path), error
