"""A table's messages in a temporary SQLite database, which sorts them on disk once they outgrow its cache."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from rejoinder.conversation import Role, Turn
from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.options import DATE_ORDERS
from rejoinder.logs.pool import temporary_database
from rejoinder.logs.times import Calendar

_CACHE_KIB = 64_000


class Entry(NamedTuple):
    place: Place
    conversation: str
    id: str
    reply_to: str
    speaker: str
    text: str
    role: Role | None
    half: int = 0  # 1 for the answer of a question-and-answer row, which always follows its question
    position: float | None = None  # the turn's number
    dmy: float | None = None  # the time under each of DATE_ORDERS
    mdy: float | None = None
    ymd: float | None = None
    customer: str = ""


class Store:
    """The table `messages` has Entry's columns, and `row`, which counts from 1 in the file's order."""

    def __init__(self, log: LogFile, database: sqlite3.Connection, calendar: Calendar) -> None:
        self.log, self.database = log, database
        self._fill_missing_times()
        best, *others = [DATE_ORDERS[order] for order in calendar.likely()]
        if calendar.ambiguous and not all(self._same_order(best, other) for other in others):
            place, value = calendar.ambiguous
            choices = " or ".join(sorted([best, *others]))
            problem = (
                f"the order of messages depends on how {shown(value)} is read. Give --date-order {choices}."
            )
            raise log.error(place, problem)
        self.time = DATE_ORDERS[calendar.settle()]  # the column with the times
        self.order = self._order_by(self.time)  # SQL that orders one conversation

    def conversations(self) -> Iterator[tuple[str, Iterator[tuple[float | None, Turn]]]]:
        """Each conversation's id and timed messages, in order of first appearance."""
        found = self.database.execute(
            f"""SELECT conversation, {self.time}, speaker, text, role
                FROM messages JOIN (SELECT conversation, min(row) AS first FROM messages GROUP BY 1)
                USING (conversation) ORDER BY first, {self.order}"""
        )
        for id_, rows in groupby(found, itemgetter(0)):
            yield id_, ((time, Turn(speaker, text, role)) for _, time, speaker, text, role in rows)

    def customer_of(self, conversation: str) -> str:
        query = "SELECT customer FROM messages WHERE conversation = ? AND customer != '' LIMIT 1"
        return next(self.database.execute(query, (conversation,)), [""])[0]

    def _order_by(self, time: str) -> str:
        """The SQL that sorts messages. Ties keep the file's order, reversed if it runs newest first."""
        rising, falling = self.database.execute(
            f"""SELECT total(b.{time} > a.{time}), total(b.{time} < a.{time}) FROM messages a
                JOIN messages b ON b.row = a.row + 1 AND b.conversation = a.conversation"""
        ).fetchone()
        return f"position, {time}, row - half {'DESC' if falling and not rising else 'ASC'}, half"

    def _same_order(self, first: str, second: str) -> bool:
        orders = (
            self.database.execute(f"SELECT row FROM messages ORDER BY conversation, position, {time}, row")
            for time in (first, second)
        )
        return all(one == other for one, other in zip(*orders, strict=True))

    def _fill_missing_times(self) -> None:
        """A message without a time stays after the row above it in its conversation."""
        untimed = "coalesce(dmy, mdy, ymd) IS NULL"
        missing, rows = self.database.execute(f"SELECT total({untimed}), count(*) FROM messages").fetchone()
        if 0 < missing < rows:
            self.log.note("rows without a date stay after the row above")
            self.database.execute(
                f"CREATE TABLE untimed AS SELECT row, conversation FROM messages WHERE {untimed}"
            )
            self.database.executemany(
                """UPDATE messages SET (dmy, mdy, ymd) = (SELECT dmy, mdy, ymd FROM messages
                   WHERE conversation = ? AND row < ? ORDER BY row DESC LIMIT 1) WHERE row = ?""",
                self.database.execute("SELECT conversation, row, row FROM untimed ORDER BY row"),
            )


@contextmanager
def stored(log: LogFile, entries: Iterable[Entry], calendar: Calendar) -> Iterator[Store]:
    with closing(temporary_database()) as database:
        database.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        database.execute(f"CREATE TABLE messages (row INTEGER PRIMARY KEY, {', '.join(Entry._fields)})")
        database.executemany(f"INSERT INTO messages VALUES (NULL{', ?' * len(Entry._fields)})", entries)
        database.execute("CREATE INDEX by_conversation ON messages (conversation)")
        yield Store(log, database, calendar)
