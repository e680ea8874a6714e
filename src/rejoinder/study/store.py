"""The SQLite file: a list of entries that only grows, and a digest of them all.

It uses the rollback journal, not the write-ahead log, so that every committed entry is in the one file.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import xxhash
from pydantic import ValidationError

from rejoinder.errors import InputError, ModelError
from rejoinder.study.entries import ENTRY, Entry

FORMAT_VERSION = 2  # it added kinds of entries and fields with defaults, so format 1 is read as it is
_APPLICATION_ID = b"RjSt"
_SQLITE_SIGNATURE = b"SQLite format 3\0"
_SCHEMA = (
    "CREATE TABLE entries (number INTEGER PRIMARY KEY, entry TEXT NOT NULL)",
    "CREATE TABLE seal (digest TEXT NOT NULL)",
)
_PATIENCE = 30  # seconds to wait for another process


class Store:
    """For one thread at a time. Any number of processes may share the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last, self._digest = 0, xxhash.xxh3_128()
        if not path.is_file():
            cause = "is not a file" if path.exists() else "does not exist"
            raise ModelError(f"{path} {cause}. Give a file that `rejoinder study` made.")
        with _explained(path):
            self._database = _connect(path)
        try:
            with self.transaction():
                self._verify()
        except ModelError:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path, entries: Iterable[Entry]) -> "Store":
        refuse_to_replace(path)
        try:
            path.touch(mode=0o600, exist_ok=False)  # it holds the raters' links and people's words
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
        try:
            with _explained(path), closing(_connect(path)) as database:
                database.execute("BEGIN")
                database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
                for statement in _SCHEMA:
                    database.execute(statement)
                database.execute("INSERT INTO seal VALUES ('')")
                _append(database, entries, xxhash.xxh3_128())
                database.execute("COMMIT")
        except BaseException:
            path.unlink()
            raise
        return cls(path)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        """What the block appends is on the disk, whole, when it ends; or else none of it is."""
        with _explained(self.path), self._database:
            self._database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield

    def unread(self) -> list[Entry]:
        """The entries added since the last call, by anyone. Call it within a transaction."""
        rows = self._database.execute(
            "SELECT number, CAST(entry AS BLOB) FROM entries WHERE number > ? ORDER BY number", [self._last]
        ).fetchall()
        digest = self._digest.copy()
        for _, entry in rows:
            digest.update(entry or b"")
        if self._database.execute("SELECT digest FROM seal").fetchall() != [(digest.hexdigest(),)]:
            raise damaged(self.path, "its entries were altered, added to or removed by another program")
        try:
            entries = [ENTRY.validate_json(entry, strict=True) for _, entry in rows]
        except ValidationError as error:
            raise damaged(self.path, f"an entry is malformed: {error.errors()[0]['msg']}") from error
        self._last, self._digest = rows[-1][0] if rows else self._last, digest
        return entries

    def append(self, entries: Iterable[Entry]) -> None:
        """Call it once in a writing transaction, after `unread`."""
        _append(self._database, entries, self._digest.copy())

    def _verify(self) -> None:
        def pragma(name: str) -> int:
            return self._database.execute(f"PRAGMA {name}").fetchone()[0]

        if not pragma("page_count"):
            raise damaged(self.path, "it is empty")
        if pragma("application_id") != int.from_bytes(_APPLICATION_ID):
            raise _not_a_study(self.path)
        if (version := pragma("user_version")) > FORMAT_VERSION:
            raise ModelError(
                f"{self.path} is a study of format {version}, and this release reads formats up to "
                f"{FORMAT_VERSION}. Upgrade Rejoinder."
            )
        if self.path.stat().st_size < pragma("page_count") * pragma("page_size"):
            raise damaged(self.path, "it was cut short")
        # A view or a trigger is its author's code, and would run at our first query.
        schema = self._database.execute("SELECT sql FROM sqlite_master").fetchall()
        if schema != [(statement,) for statement in _SCHEMA]:
            raise damaged(self.path, "its tables were altered, or a view or trigger was added")


def is_study(path: Path) -> bool:
    """Whether the file starts as a study does. It may still be damaged."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(_SQLITE_SIGNATURE) and header.endswith(_APPLICATION_ID)


def refuse_to_replace(path: Path) -> None:
    if path.exists():
        raise InputError(
            f"{path} exists and may hold people's answers, so it was left alone. Choose a new name."
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")


def damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"{path} is damaged ({cause}). Restore it from a copy.")


def _not_a_study(path: Path) -> ModelError:
    return ModelError(f"{path} is not a study. Give a file that `rejoinder study` made.")


def _connect(path: Path) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?mode=rw"  # never creates; read-only where the file is
    database = sqlite3.connect(
        address, timeout=_PATIENCE, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        for setting in ("trusted_schema = OFF", "cell_size_check = ON", "synchronous = EXTRA"):
            database.execute(f"PRAGMA {setting}")
    except BaseException:
        database.close()
        raise
    return database


def _append(database: sqlite3.Connection, entries: Iterable[Entry], digest: xxhash.xxh3_128) -> None:
    for entry in entries:
        text = entry.model_dump_json()
        digest.update(text.encode())
        database.execute("INSERT INTO entries (entry) VALUES (?)", [text])
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    database.execute("UPDATE seal SET digest = ?", [digest.hexdigest()])


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged schema
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code == sqlite3.SQLITE_NOTADB and not is_study(path):
            raise _not_a_study(path) from error
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            raise damaged(path, f"it was cut short or altered: {error}") from error
        raise ModelError(
            f"Cannot use {path}: {error}. What it held is unchanged. Check its permissions, the free disk "
            "space, and that no other program holds it."
        ) from error
