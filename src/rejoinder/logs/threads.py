"""Rebuilds threads from reply-to ids. Each path from a first message to a last one is a conversation."""

import math
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rejoinder.conversation import Conversation, Turn
from rejoinder.logs.logfile import LogFile, shown
from rejoinder.logs.store import Entry, Store, stored
from rejoinder.logs.times import Calendar
from rejoinder.logs.turns import NOT_TWO_PARTY, assemble

# A branch repeats only this many earlier messages, or a long thread's branches would take quadratic time.
CONTEXT_MESSAGES = 32

_ROOT = 0  # rows count from 1


class Post(NamedTuple):
    time: float | None
    turn: Turn
    id: str = ""
    reply_to: str = ""


def read_chat(log: LogFile, chat: str, posts: Iterable[Post]) -> Iterator[Conversation | None]:
    """A chat in either order. A post answers the one that it links to, or else the last before a silence."""
    # These times have one reading, which must stand in whichever column --date-order chooses.
    entries = (
        Entry(f"message {number}", "chat", id_, link, turn.speaker, turn.text, turn.role, 0, None, at, at, at)
        for number, (at, turn, id_, link) in enumerate(posts, 1)
    )
    with stored(log, entries, Calendar(log)) as store:
        forest = _Forest(log, store, log.options.silence * 3600)
        number = 1
        for root in forest.children(_ROOT):
            is_used = False
            for branch in _branches(log, store, forest, root, f"{chat}/{number}".lstrip("/")):
                is_used = True
                yield branch
            number += is_used


def read_threads(log: LogFile, store: Store) -> Iterator[Conversation | None]:
    forest = _Forest(log, store)
    previous = None
    for root in forest.children(_ROOT):
        conversation, id_ = store.database.execute(
            "SELECT conversation, id FROM messages WHERE row = ?", (root,)
        ).fetchone()
        # A conversation with a missing message has several roots.
        parts = (conversation, id_ or str(root)) if conversation in ("", previous) else (conversation,)
        yield from _branches(log, store, forest, root, "/".join(filter(None, parts)))
        previous = conversation


class _Forest:
    """The links between rows, as flat arrays: the texts stay in the store."""

    def __init__(self, log: LogFile, store: Store, silence: float = math.inf) -> None:
        self.log, self.database, self.silence = log, store.database, silence
        self.is_chat = silence < math.inf
        self.database.execute("CREATE INDEX by_id ON messages (conversation, id)")
        self._drop_repeats()
        size = 1 + self.database.execute("SELECT coalesce(max(row), 0) FROM messages").fetchone()[0]
        self.parent, self.first_child, self.next_sibling = (array("i", [_ROOT]) * size for _ in range(3))
        in_order = self._link(store.order, store.time)
        self._cut_cycles(in_order)
        for row in reversed(in_order):
            self.next_sibling[row] = self.first_child[self.parent[row]]
            self.first_child[self.parent[row]] = row

    def children(self, row: int) -> Iterator[int]:
        child = self.first_child[row]
        while child:
            yield child
            child = self.next_sibling[child]

    def until_fork(self, row: int) -> list[int]:
        """A row and those below it, as far as each has one reply."""
        rows = [row]
        while (row := self.first_child[row]) and not self.next_sibling[row]:
            rows.append(row)
        return rows

    def _drop_repeats(self) -> None:
        """Delete the second copies of messages, which dumps collected in several goes often hold."""
        repeats = self.database.execute(
            """SELECT later.row, later.place, later.id, later.text = first.text
               FROM (SELECT conversation, id, text, min(row) AS row FROM messages
                     WHERE id != '' GROUP BY 1, 2 HAVING count(*) > 1) AS first
               JOIN messages later USING (conversation, id) WHERE later.row > first.row ORDER BY 1"""
        ).fetchall()
        for _, place, id_, same_text in repeats:
            if not same_text and not self.is_chat:
                problem = (
                    f"another message has the id {shown(id_)} too. Mend it, or name another --id-column."
                )
                raise self.log.error(place, problem)
        same = [repeat[:1] for repeat in repeats if repeat[3]]
        self.database.executemany("DELETE FROM messages WHERE row = ?", same)
        self.log.skip("repeated messages", len(same))

    def _link(self, order: str, times: str) -> "array[int]":
        """Set each row's parent, and return the rows by conversation and time."""
        in_order = array("i")
        current, previous, opened, last = None, _ROOT, False, None
        for row, conversation, reply_to, time, parent in self.database.execute(
            f"""SELECT row, conversation, reply_to, {times}, (SELECT row FROM messages
                    WHERE conversation = m.conversation AND id = m.reply_to AND m.reply_to != '')
                FROM messages m ORDER BY conversation, {order}"""
        ):
            if conversation != current or (time and last and time - last > self.silence):
                current, opened = conversation, False
            if parent:
                self.parent[row] = parent
            elif reply_to and reply_to not in ("0", "-1"):
                self.log.skip("links to a missing message")
            else:
                # Chats link only the messages that quote another. The rest follow the message before.
                self.parent[row] = previous if conversation and opened else _ROOT
                opened = True
            opened = opened or self.is_chat
            in_order.append(row)
            previous, last = row, time
        return in_order

    def _cut_cycles(self, in_order: "array[int]") -> None:
        reached_from = array("i", [_ROOT]) * len(self.parent)
        for start in in_order:
            row = start
            while row and not reached_from[row]:
                reached_from[row] = start
                row = self.parent[row]
            if row and reached_from[row] == start:
                self.log.skip(
                    "links from a message to itself" if self.parent[row] == row else "links in a cycle"
                )
                self.parent[row] = _ROOT


def _branches(
    log: LogFile, store: Store, forest: _Forest, root: int, thread: str
) -> Iterator[Conversation | None]:
    path: list[Turn] = []  # the messages that were not left out, from the root down
    counted = 0  # how much of the path an earlier branch has given
    branches = 0
    pending = [(root, 0, "")]  # each with the length of the path above it, and its first customer
    while pending:
        row, depth, customer = pending.pop()
        rows = forest.until_fork(row)
        row = rows[-1]
        found = store.database.execute(
            """SELECT messages.id, speaker, text, role, customer
               FROM json_each(?) CROSS JOIN messages ON row = value""",
            (str(rows),),
        ).fetchall()
        del path[depth:]
        counted = min(counted, depth)
        path += [Turn(speaker, text, role) for _, speaker, text, role, _ in found if speaker]
        customer = customer or next((each[-1] for each in found if each[-1]), "")
        children = [(child, len(path), customer) for child in forest.children(row)]
        pending += reversed(children)
        if children or len(path) == counted:
            continue
        if log.options.two_party and len(path) > CONTEXT_MESSAGES:
            log.skip(NOT_TWO_PARTY)
            continue
        start = max(0, counted - CONTEXT_MESSAGES)
        name = f"{thread}/{found[-1][0] or row}" if branches else thread
        if branch := assemble(log, name, path[start:], counted - start, customer=customer):
            counted, branches = len(path), branches + 1
            yield branch
