"""Remembers what policy was last applied to, so that one new mark does not redo the whole class.

A submission is skipped only if all of these are as they were when it was last saved: the grader,
the course's files, its rows in the sheets, their rubrics, its record, and its students' files.
`grader grade` does not use this cache, and deleting its file changes no result.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.classroom.jobs import Job
from grader.classroom.policy.marks import Mark
from grader.classroom.saving import Saved, Saver
from grader.files import write_whole
from grader.grading.fingerprints import digest, of_code, of_templates
from grader.grading.stamps import stamp_trees

_Entries = dict[str, tuple[str, Saved]]
"""By submission: the digest of its inputs, and the summary that the class pages need."""


class AppliedCache:
    def __init__(self, saver: Saver) -> None:
        course, rules = saver.course, saver.policy.rules
        self._saver = saver
        # The 1 is the format.
        self._path = saver.folder.staff / "applied-1.bin"
        settings = saver.covered, saver.publish_hidden, saver.feedback
        self._common = digest(
            of_code(),
            of_templates(course),
            ascii((course, settings, rules.folder, saver.policy.choices)),
            stamp_trees(_course_files(saver)),
        )
        self._rubrics = {key: digest(ascii(one)) for key, one in rules.rubrics.items()}
        self._earlier: _Entries = {}
        self._now: _Entries = {}
        with contextlib.suppress(OSError, msgspec.DecodeError, UnicodeError):
            self._earlier = msgspec.msgpack.decode(self._path.read_bytes(), type=_Entries)

    def get(self, job: Job) -> Saved | None:
        """What saving the job would return, if that would change nothing on disk."""
        entry = self._earlier.get(job.id)
        if entry is None or entry[0] != self._digest(job):
            return None
        self._now[job.id] = entry
        return entry[1]

    def add(self, job: Job, saved: Saved) -> None:
        """Call this once the job's record and files are written."""
        self._now[job.id] = self._digest(job), replace(saved, moved=[])

    def write(self) -> None:
        # As built-in types, times are text and keep their offsets. MessagePack's are in UTC.
        content = msgspec.msgpack.encode(msgspec.to_builtins(self._now))
        write_whole(self._path, content, private=True)

    def _digest(self, job: Job) -> str:
        """The job's `repr` has its times, its students, and all of their rows."""
        try:
            record = self._saver.folder.record_path(job.id).read_bytes()
        except FileNotFoundError:
            return ""
        files = self._saver.stamp_files(one.id for one in job.recipients)
        marks = (row for one in job.recipients for row in one.entries if isinstance(row, Mark))
        # A mark that only has points is the same under any rubric.
        rubrics = [self._rubrics.get(mark.key) for mark in marks if mark.breakdown]
        return digest(self._common, ascii((job, rubrics)), record, files)


def _course_files(saver: Saver) -> Iterator[Path]:
    """Policy reads hints and, to tell a blank answer, whatever was handed out."""
    for exercise in saver.course.exercises.values():
        yield saver.policy.rules.hints_path(exercise)
        yield from (exercise.folder, exercise.solution_folder)
