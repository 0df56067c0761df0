"""One submission from all that a student uploaded over time.

For each exercise, the latest upload that has work on it counts. An upload with no work in it, such
as a write-up, adds its files, but replaces no code and makes none late.
"""

import math
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from grader.classroom.submissions.entries import Entry, folder_of
from grader.classroom.submissions.names import OTHER_ATTEMPTS, listed, original, recency, split
from grader.classroom.submissions.submission import Submission, read_entries
from grader.classroom.submissions.wanted import Wanted
from grader.results.model import Identity


class Attempt(Struct, frozen=True):
    files: Sequence[Entry]
    at: datetime | None = None


def from_attempts(
    id: str,
    attempts: Sequence[Attempt],
    wanted: Wanted,
    *,
    identity: Identity = Identity(),  # noqa: B008
    members: tuple[Identity, ...] = (),
) -> Submission:
    """Merge `attempts`, oldest first, into one submission. A single one is not read yet."""
    files, counted, notes = list(attempts[-1].files), attempts[-1], list[str]()
    if len(attempts) > 1:
        files, origins = _merged(attempts, wanted)
        reading = read_entries(files, wanted)
        sources = {source.name.partition("/")[0] for source in reading.work.modules.values()}
        answers = [file for files in reading.work.answers.values() for file in files.values()]
        with_answers = {file.name.partition("/")[0] for file in answers}
        # A later script may look like work by itself, and yet not replace the answer.
        fallen_back = [int(at) for file in answers if (at := recency(file.name)) < math.inf]
        graded = fallen_back + [
            number
            for name, (number, has_work) in origins.items()
            if (has_work and (name in sources or not fallen_back))
            or name in with_answers
            or wanted.is_written_answer(name)
            or _is_helper(name, sources, wanted)
        ]
        last = max(graded, default=len(attempts))
        counted = attempts[last - 1]
        which = "The latest" if last == len(attempts) else f"Attempt {last}"
        notes.append(f"{which} of {len(attempts)} attempts was graded.")
        if last < len(attempts):
            notes.append("Later attempts hold no code for it. Their files were added.")
        if kept := [name for name, (number, _) in origins.items() if number < last]:
            notes.append(f"From earlier uploads, these still count: {listed(kept)}.")
    return Submission(id, folder_of(id, files), identity, members, counted.at, notes=tuple(notes))


def _is_helper(name: str, sources: set[str], wanted: Wanted) -> bool:
    return name in sources and name.endswith(".py") and not wanted.of_file(name)


def _merged(
    attempts: Sequence[Attempt], wanted: Wanted
) -> tuple[list[Entry], dict[str, tuple[int, bool]]]:
    """The merged files; and by name, each current file's attempt and whether it has work."""
    uploads = [
        (number, entry, read_entries([entry], wanted).started)
        for number, attempt in enumerate(attempts, 1)
        for entry in attempt.files
    ]
    files: list[Entry] = []
    origins: dict[str, tuple[int, bool]] = {}
    replaced: dict[int, list[Entry]] = {}
    # The attempt that each exercise, and each file name, is taken from.
    taken: dict[object, int] = {}
    for number, entry, started in sorted(uploads, key=lambda upload: (not upload[2], -upload[0])):
        stem = split(entry.name)[0]
        keys = [*started, (original(stem).casefold(), entry.name[len(stem) :].lower())]
        if any(taken.get(key, number) != number for key in keys):
            replaced.setdefault(number, []).append(entry)
        else:
            files.append(entry)
            origins[entry.name] = number, bool(started)
        for key in keys:
            taken.setdefault(key, number)
    if replaced:
        folders: list[Entry] = [folder_of(str(number), found) for number, found in replaced.items()]
        files.append(folder_of(OTHER_ATTEMPTS, folders))
    return files, origins
