"""Finding a person by ids, email or name, without guessing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.people import ROSTER
from grader.classroom.sheets import folded
from grader.results.model import Identity

Key = TypeVar("Key", bound=Hashable)

_EMAIL = "email"
# Institutions use these interchangeably: a username is often the student number or the email.
_INSTITUTIONAL = ("sis", "username", _EMAIL)
_ACCENTS = re.compile("[\u0300-\u036f]")
_MAX_NAME_PARTS = 12


def id_key(value: str) -> str:
    # Some gradebooks put # before an id, and people put ' there to keep a leading zero.
    return unicodedata.normalize("NFKC", value).strip().lstrip("#'").casefold()


def merged(first: Identity, second: Identity) -> Identity:
    """Merge two identities of one person. Where they differ, the first wins."""
    return Identity(
        first.name or second.name, first.email or second.email, {**second.ids, **first.ids}
    )


def have_a_part_in_common(run_together: str, name: str) -> bool:
    letters = "".join(_name_parts(run_together))
    return any(part in letters for part in _name_parts(name) if len(part) > 1 or not part.isascii())


class Directory(Generic[Key]):
    """People under keys of the caller's choice. A key may be given with several identities."""

    def __init__(self, people: Iterable[tuple[Key, Identity]], lms: LmsKnowledge) -> None:
        # An instructor may well key a sheet by these. An LMS's other numbers are seldom seen.
        self._seen_by_staff = {ROSTER, *_INSTITUTIONAL, "lti", *lms.seen_by_staff}
        self._ids: dict[Key, dict[str, set[str]]] = {}
        self._named: set[Key] = set()
        self._by_id: dict[str, list[tuple[str, Key]]] = defaultdict(list)
        self._by_loose_id: dict[str, list[tuple[str, Key]]] = defaultdict(list)
        self._by_name: dict[str, list[Key]] = defaultdict(list)
        self._by_id_as_name: dict[str, list[Key]] = defaultdict(list)
        for key, identity in people:
            self._add(key, identity)

    def _add(self, key: Key, identity: Identity) -> None:
        known = self._ids.setdefault(key, {})
        for kind, value in _ids_of(identity):
            known.setdefault(kind, set()).add(value)
            self._by_id[value].append((kind, key))
            self._by_loose_id[_loose(value)].append((kind, key))
            if kind == ROSTER:
                for spelling in _name_orders(value):
                    self._by_id_as_name[spelling].append(key)
        for spelling in _name_orders(identity.name or ""):
            self._by_name[spelling].append(key)
            self._named.add(key)

    def find(self, identity: Identity, label: str | None = None) -> list[Key]:
        """Everyone who fits best: one key is a match, and several are an ambiguity.

        `label` is a folder's name or the like, which may be any kind of id, or a name.
        """
        ids = list(_ids_of(identity))
        exact = [
            key
            for kind, value in ids
            for other, key in self._by_id.get(value, ())
            if kind == other != ROSTER
        ]
        if exact:
            return _distinct(exact)
        if label and all(id_key(label) != value for _, value in ids):
            ids.append((ROSTER, id_key(label)))
        named = self._find_name(identity.name, ids)
        for loosely in (False, True):
            if found := self._find_across_kinds(ids, identity.name, named, loosely):
                # Two numbers of unknown kinds can be equal by chance; then the name decides.
                return [key for key in found if key in named] or _distinct([*found, *named])
        return named

    def _find_across_kinds(
        self, ids: list[tuple[str, str]], name: str | None, named: list[Key], loosely: bool
    ) -> list[Key]:
        found, same_kind = [], []
        index = self._by_loose_id if loosely else self._by_id
        for kind, value in ids:
            for other, key in index.get(_loose(value) if loosely else value, ()):
                comparable = ROSTER in (kind, other) or {kind, other} <= {*_INSTITUTIONAL}
                if not (comparable or kind == other) or self._differs(key, ids, _INSTITUTIONAL):
                    continue
                if loosely and "@" in value and self._has_address(key):
                    continue
                seen_by_staff = kind in self._seen_by_staff and other in self._seen_by_staff
                if not seen_by_staff and name and key in self._named and key not in named:
                    continue
                found.append(key)
                if kind == other:
                    same_kind.append(key)
        return _distinct(same_kind or found)

    def _find_name(self, name: str | None, ids: list[tuple[str, str]]) -> list[Key]:
        if name:
            spelling = "".join(_name_parts(name))
            found = [*self._by_name.get(spelling, ()), *self._by_id_as_name.get(spelling, ())]
        else:
            labels = ("".join(_name_parts(value)) for kind, value in ids if kind == ROSTER)
            found = [key for label in labels for key in self._by_name.get(label, ())]
        return [key for key in _distinct(found) if not self._differs(key, ids)]

    def _has_address(self, key: Key) -> bool:
        return any("@" in value for values in self._ids[key].values() for value in values)

    def _differs(self, key: Key, ids: list[tuple[str, str]], ignoring: Iterable[str] = ()) -> bool:
        """Whether the person has a different id of the same kind, and so is someone else."""
        known = self._ids[key]
        return any(
            unpadded(value) not in map(unpadded, known[kind])
            for kind, value in ids
            if kind in known and kind != ROSTER and kind not in ignoring
        )


def _ids_of(identity: Identity) -> Iterator[tuple[str, str]]:
    for kind, value in (*identity.ids.items(), (_EMAIL, identity.email or "")):
        if not kind.endswith("_group") and (key := id_key(value)):
            yield kind, key


def unpadded(value: str) -> str:
    """Normalise a number as a spreadsheet would: 00123 and 123.0 both become 123."""
    number = re.fullmatch(r"(\d+)(?:\.0+)?", value)
    return number[1].lstrip("0") or "0" if number else value


def _loose(value: str) -> str:
    """An id without leading zeros, or an email without its domain."""
    return unpadded(value.partition("@")[0] or value)


def _name_parts(name: str) -> list[str]:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", name))
    return [part for part in map(folded, re.split(r"[\s,_.-]+", bare)) if part]


def _name_orders(name: str) -> set[str]:
    """Each rotation of the name's parts, joined, since the family name may be first or last."""
    parts = _name_parts(name)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts[:_MAX_NAME_PARTS]))}


def _distinct(keys: Iterable[Key]) -> list[Key]:
    return list(dict.fromkeys(keys))


class _Labelled(Hashable, Protocol):
    @property
    def id(self) -> str: ...
    @property
    def identity(self) -> Identity: ...


Student = TypeVar("Student", bound=_Labelled)


def directory_of(students: Iterable[Student], lms: LmsKnowledge) -> Directory[Student]:
    """Finds each by their identity, or by the id that their results go under."""
    known = (
        (one, who) for one in students for who in (one.identity, Identity(ids={ROSTER: one.id}))
    )
    return Directory(known, lms)
