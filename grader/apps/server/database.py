"""The server's SQLite database: its tables, their migrations, and transactions."""

import contextlib
import errno
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from grader.errors import GraderError
from grader.files import open_private

Value = TypeVar("Value")

MIGRATIONS = [
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE tokens (
        digest TEXT PRIMARY KEY, person TEXT NOT NULL, is_session INTEGER NOT NULL,
        issued REAL NOT NULL, expires REAL NOT NULL
    );
    CREATE INDEX tokens_of_person ON tokens (person);
    CREATE TABLE nonces (nonce TEXT PRIMARY KEY, used REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE assignments (name TEXT PRIMARY KEY, state TEXT NOT NULL);
    CREATE TABLE attempts (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, assignment TEXT NOT NULL,
        author TEXT NOT NULL, team TEXT NOT NULL, arrived REAL NOT NULL, kind TEXT NOT NULL,
        digest TEXT NOT NULL, size INTEGER NOT NULL, outcome TEXT, proposed TEXT
    );
    CREATE INDEX attempts_in_order ON attempts (assignment, arrived);
    CREATE INDEX attempts_of_author ON attempts (author, arrived);
    CREATE INDEX attempts_regraded ON attempts (assignment) WHERE proposed IS NOT NULL;
    CREATE TABLE uploads (
        attempt INTEGER NOT NULL REFERENCES attempts, path TEXT NOT NULL, stored TEXT NOT NULL,
        PRIMARY KEY (attempt, path)
    ) WITHOUT ROWID;
    CREATE TABLE members (
        assignment TEXT NOT NULL, student TEXT NOT NULL,
        attempt INTEGER NOT NULL REFERENCES attempts, PRIMARY KEY (assignment, student, attempt)
    ) WITHOUT ROWID;
    CREATE TABLE records (
        attempt INTEGER NOT NULL REFERENCES attempts, is_regrade INTEGER NOT NULL,
        record BLOB NOT NULL, PRIMARY KEY (attempt, is_regrade)
    );
    CREATE TABLE queue (
        attempt INTEGER NOT NULL REFERENCES attempts, is_regrade INTEGER NOT NULL,
        assignment TEXT NOT NULL, since REAL NOT NULL, tries INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (attempt, is_regrade)
    );
    CREATE INDEX queue_in_order ON queue (assignment, is_regrade, since, attempt);
    CREATE TABLE finals (
        assignment TEXT NOT NULL, student TEXT NOT NULL, final TEXT NOT NULL,
        PRIMARY KEY (assignment, student)
    ) WITHOUT ROWID;
    CREATE TABLE requests (
        id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, student TEXT NOT NULL,
        result TEXT NOT NULL, exercise TEXT NOT NULL, item TEXT NOT NULL, title TEXT NOT NULL,
        text TEXT NOT NULL, asked REAL NOT NULL, score REAL, marker TEXT NOT NULL,
        reply TEXT NOT NULL DEFAULT '', replied REAL, replier TEXT NOT NULL DEFAULT '',
        new_score REAL,
        UNIQUE (assignment, student, exercise, item)
    );
    CREATE INDEX requests_open ON requests (marker) WHERE replied IS NULL
    """,
    """
    CREATE INDEX members_by_student ON members (student);
    CREATE TABLE lms_members (subject TEXT PRIMARY KEY, member TEXT NOT NULL);
    INSERT INTO lms_members SELECT each.key, each.value
        FROM settings, json_each(settings.value) AS each WHERE name = 'lms members';
    DELETE FROM settings WHERE name = 'lms members';
    UPDATE assignments
        SET state = json_set(state, '$.published_version', json_extract(state, '$.version'))
    """,
]
"""Each takes the database to the next version. Append one, and never edit one that is released."""


class Database:
    """Any thread may use it. A full or failing disk raises OSError, as it does for files."""

    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path
        self._local = threading.local()
        # SQLite's own lock makes writers sleep and retry, which is slower and not in order.
        self._writing = threading.RLock()
        if not path.exists():
            os.close(open_private(str(path), os.O_CREAT | os.O_WRONLY))
        try:
            self._migrate(migrations)
        except sqlite3.DatabaseError as error:
            raise GraderError(f"{path} cannot be opened ({error}). Restore a backup.") from error

    def rows(self, sql: str, *values: object) -> Iterator[Any]:
        return self._connection().execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return next(self.rows(sql, *values), [None])[0]

    def distinct(self, table: str, column: str) -> list[str]:
        """The values of an indexed column. SQL's DISTINCT would read every row."""
        found, sql = [""], f"SELECT min({column}) FROM {table} WHERE {column} > ?"
        while following := self.value(sql, found[-1]):
            found.append(following)
        return found[1:]

    def change(self, sql: str, *values: object) -> int:
        """Run a statement that writes, and return how many rows it changed."""
        with self.transaction():
            return self._connection().execute(sql, values).rowcount

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All changes in it are on disk when it ends, or none is. It may be nested."""
        connection = self._connection()
        if connection.in_transaction:
            yield
            return
        try:
            with self._writing, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error).capitalize(), str(self.path)) from error

    def setting(self, name: str, default: str = "") -> str:
        return self.value("SELECT value FROM settings WHERE name = ?", name) or default

    def set(self, name: str, value: str) -> None:
        if self.setting(name) != value:
            self.change("REPLACE INTO settings VALUES (?, ?)", name, value)

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy, even while others write."""
        os.close(open_private(str(path), os.O_CREAT | os.O_WRONLY))
        try:
            with contextlib.closing(sqlite3.connect(path)) as copy:
                self._connection().backup(copy)
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error).capitalize(), str(path)) from error

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            opened = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            # Each thread has a cache of its own, so it is small. The OS caches the file.
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "cache_size = -256"):
                opened.execute(f"PRAGMA {pragma}")
            self._local.connection = opened
        connection: sqlite3.Connection = self._local.connection
        return connection

    def _migrate(self, migrations: Sequence[str]) -> None:
        if self.value("PRAGMA user_version") > len(migrations):
            raise GraderError(f"{self.path} was written by a newer numgrade. Upgrade to open it.")
        if self.value("PRAGMA user_version") == len(migrations):
            return
        self.value("PRAGMA journal_mode = WAL")
        with self.transaction():
            # Read again under the lock, since another command may just have migrated it.
            for script in migrations[self.value("PRAGMA user_version") :]:
                for statement in script.split(";"):
                    self.change(statement)
            self.change(f"PRAGMA user_version = {len(migrations)}")


class Setting(Generic[Value]):
    """A value that is stored as JSON in the table of settings. Call it to read it."""

    def __init__(self, database: Database, name: str, kind: Any, empty: str) -> None:
        self._database, self._name, self._kind, self._empty = database, name, kind, empty

    def __call__(self) -> Value:
        stored = self._database.setting(self._name, self._empty)
        value: Value = msgspec.json.decode(stored, type=self._kind)
        return value

    def set(self, value: Value) -> None:
        self._database.set(self._name, msgspec.json.encode(value).decode())
