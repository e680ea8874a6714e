"""Sets aside the pieces of conversations that are spread over a file, or over several, until all are read."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

from rejoinder.conversation import Conversation

Pieces = Iterator[tuple[Any, Any]]  # each with the LogFile that it came from
Finisher = Callable[[str, Pieces], Iterator[Conversation | None]]  # given a group's name and its pieces


class Pool:
    """Readers add each piece to a named group, with the function (a finisher) that will read that group."""

    def __init__(self) -> None:
        self.logs: dict[str, Any] = {}
        self.names: dict[str, str] = {}  # people's, by id, where an export lists them in a file of their own
        # A regrouper moves pieces between groups, before the finisher that is its key reads them.
        self.regroupers: dict[Finisher, Callable[[sqlite3.Connection], None]] = {}
        self.size = 0  # the pieces added so far, and the id of the last
        self._waiting: list[Finisher] = []

    @cached_property
    def database(self) -> sqlite3.Connection:
        database = temporary_database()
        database.execute("CREATE TABLE pieces (id INTEGER PRIMARY KEY, stage, name, time, rank, piece)")
        return database

    def add(
        self,
        finish: Finisher,
        log: Any,
        group: str,
        piece: object,
        order: tuple[float | None, int] = (None, 0),
    ) -> None:
        """A group's pieces come back by `order`, and then as added. Groups come as they were begun."""
        self.logs[log.name] = log
        if finish not in self._waiting:
            self._waiting.append(finish)
        self.size += 1
        row = self.size, finish.__name__, storable(group), *order, pickle.dumps((log.name, piece))
        self.database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?)", row)

    def drain(self) -> Iterator[Conversation | None]:
        """Finish every group. A finisher may add pieces for another."""
        while self._waiting:
            finish = self._waiting.pop(0)
            if regroup := self.regroupers.pop(finish, None):
                regroup(self.database)
            self.database.execute(
                """CREATE TABLE queue AS SELECT id FROM pieces WHERE stage = ?
                   ORDER BY min(id) OVER (PARTITION BY name), time, rank, id""",
                (finish.__name__,),
            )
            rows = self.database.execute(
                "SELECT name, piece FROM queue JOIN pieces USING (id) ORDER BY queue.rowid"
            )
            for group, found in groupby(rows, itemgetter(0)):
                loaded = (pickle.loads(piece) for _, piece in found)
                pieces = ((self.logs[name], piece) for name, piece in loaded)
                yield from finish(group.decode(errors="surrogatepass"), pieces)
            self.database.execute("DELETE FROM pieces WHERE id IN queue")
            self.database.execute("DROP TABLE queue")

    def close(self) -> None:
        if self.logs:
            self.database.close()


def temporary_database() -> sqlite3.Connection:
    """SQLite unlinks its file at once, so a process that is killed leaves no customer's text behind."""
    # A generator that holds this may be resumed on another thread, though never on two at once.
    database = sqlite3.connect("", check_same_thread=False)
    database.execute("PRAGMA journal_mode = OFF")
    return database


def storable(text: str) -> bytes:
    """A string as bytes for SQLite, which refuses text with half a surrogate pair."""
    return text.encode(errors="surrogatepass")
