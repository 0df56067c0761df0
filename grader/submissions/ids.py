"""Ids that can name a folder on any system."""

import re
import unicodedata
import zlib
from collections import defaultdict
from itertools import count

from msgspec.structs import replace

from grader.submissions.model import Submission
from grader.submissions.names import listed
from grader.text import plain

_LONGEST = 120
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\t\n\x85\u2028\u2029]|\A[. ]|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|\Z)", re.IGNORECASE)


def safe_id(name: str, suffix: str = "") -> str:
    safe = _FORBIDDEN.sub("_", plain(unicodedata.normalize("NFC", name))) or "_"
    if _DEVICE.match(safe):
        safe = "_" + safe
    encoded = safe.encode("utf-8")
    if len(encoded) + len(suffix) > _LONGEST:
        suffix = f"~{zlib.crc32(encoded):08x}{suffix}"
        safe = encoded[: _LONGEST - len(suffix)].decode("utf-8", "ignore")
    return safe + suffix


def _key(safe: str) -> str:
    return unicodedata.normalize("NFD", safe.upper().casefold())


def with_unique_ids(submissions: list[Submission], notes: list[str]) -> list[Submission]:
    """Entries that claim one id are graded apart, and staff are told."""
    claimants = defaultdict(list)
    for submission in submissions:
        claimants[_key(safe_id(submission.id))].append(submission)
    taken = set(claimants)
    unique = []
    for first, *rest in claimants.values():
        group = [replace(first, id=safe_id(first.id))]
        numbers = count(2)
        for submission in rest:
            spares = (safe_id(submission.id, f"~{number}") for number in numbers)
            spare = next(each for each in spares if _key(each) not in taken)
            taken.add(_key(spare))
            group.append(replace(submission, id=spare))
        if rest:
            graded = listed(f"{each.root.name} as {each.id}" for each in group)
            notes.append(
                f"Several entries claim the id {group[0].id}, and each is graded apart: {graded}. "
                "Remove or rename all but one."
            )
        unique += group
    return sorted(unique, key=lambda submission: submission.id)
