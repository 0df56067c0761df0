"""Canvas: `NAME[_LATE]_USER_ATTACHMENT_FILE`, all in one folder."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.submissions.download import Download, renamed
from grader.classroom.submissions.entries import Folder, folder_of
from grader.classroom.submissions.names import OTHER_ATTEMPTS, listed, original, split
from grader.classroom.submissions.submission import Submission
from grader.classroom.submissions.wanted import Wanted
from grader.results.model import Identity
from grader.text import one_line

ANONYMOUS = "canvas_anonymous"
"""The kind of id that the zip of an anonymous assignment has."""
_NUMBER = r"[1-9][0-9]{0,19}"
_TAIL = rf"_(?:(?P<attachment>{_NUMBER})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))\Z"
_ANONYMOUS_NAME = re.compile(rf"(?P<late>LATE_)?anon_(?P<user>[A-Za-z0-9]+){_TAIL}")
_AFTER_NAME = re.compile(rf"(?=(?P<late>_LATE|_late)?_(?P<user>{_NUMBER}){_TAIL})")


class _Upload(Struct, frozen=True):
    name: str | None
    """None when grading is anonymous."""
    user: str
    attachment: int
    file: str
    late: bool
    guessed: bool = False


def take(download: Download) -> None:
    parsed = {
        entry.name: upload
        for entry in download.entries
        if not isinstance(entry, Folder) and (upload := _parse(entry.name, download.known_ids))
    }
    # Real uploads have distinct attachment ids. Names like `ml_2026_1_NAME.zip` all share one.
    attachments = {(each.user, each.attachment) for each in parsed.values()}
    if len(attachments) * 2 <= len(parsed) and not any(
        download.exercises.of_file(each.file) for each in parsed.values()
    ):
        return
    students = defaultdict(list)
    for upload, entry in download.take(parsed.get):
        students[upload.name, upload.user].append((upload, entry))
        if upload.guessed:
            download.notes.append(
                f"{one_line(entry.name)} can be read in several ways, and was taken as Canvas "
                f"user {upload.user}. A roster with Canvas ids settles it."
            )
    for (name, user), uploads in students.items():
        uploads.sort(key=lambda pair: pair[0].attachment)
        latest = _latest([upload for upload, _ in uploads], download.exercises)
        files = [renamed(entry, upload.file) for upload, entry in uploads if upload in latest]
        earlier = [renamed(entry, upload.file) for upload, entry in uploads if upload not in latest]
        if earlier:  # One of them counts if the later upload has no work in it.
            numbered = (folder_of(str(number), [one]) for number, one in enumerate(earlier, 1))
            files.append(folder_of(OTHER_ATTEMPTS, list(numbered)))
        note = f"Later uploads replace {listed(one.name for one in earlier)}, if they hold work."
        download.submissions.append(
            Submission(
                user,
                folder_of(uploads[0][1].name, files),
                Identity(ids={ANONYMOUS: user})
                if name is None
                else Identity(one_line(name), ids={"canvas": user}),
                lms_attempt=attempt_name(upload.attachment for upload in latest),
                late=any(upload.late for upload in latest),
                notes=(note,) if earlier else (),
            )
        )


def attempt_name(attachments: Iterable[int]) -> str:
    """Name an attempt by its highest attachment id: the zip has no times, but ids only rise."""
    return f"attachment {max(attachments, default=0)}"


def _parse(name: str, known_ids: Collection[str]) -> _Upload | None:
    if found := _ANONYMOUS_NAME.match(name):
        return _upload(found, None)
    readings = [
        _upload(found, name[: found.start()])
        for found in _AFTER_NAME.finditer(name)
        if re.fullmatch(r"[^\s.]*", name[: found.start()])
    ]
    # Names and files may hold numbers too: team_2_4021_88317_a.py.
    readings = [each for each in readings if each.late] or readings
    readings = [each for each in readings if each.user in known_ids] or readings
    if len(readings) < 2:
        return readings[0] if readings else None
    best = next((each for each in readings if len(each.user) > 2), readings[0])
    return replace(best, guessed=True)


def _upload(found: re.Match[str], name: str | None) -> _Upload:
    file = found["file"] or found["entry"]
    return _Upload(name, found["user"], int(found["attachment"] or 0), file, bool(found["late"]))


def _latest(uploads: list[_Upload], exercises: Wanted) -> set[_Upload]:
    """Each file's last version in `uploads`. Canvas calls a second knn.py `knn-1.py`."""
    names = {split(upload.file) for upload in uploads}
    latest = {}
    for upload in uploads:
        stem, kind = split(upload.file)
        if exercises.with_stem(stem) or (original(stem), kind) in names:
            stem = original(stem)
        latest[stem, upload.file.rpartition(".")[2]] = upload
    return set(latest.values())
