"""Joins requests to a bot into chats: by their session, by a link, or by the history that they repeat.

Each request waits in the pool. One without a session starts in a group of its own, and `_link` moves it to
the group of the request that it continues. `_chat` then reads each group, keeping each message once.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from sqlite3 import Connection
from typing import NamedTuple

import orjson
from xxhash import xxh3_64_intdigest

from rejoinder.conversation import Conversation, Turn
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.pool import Pieces, storable
from rejoinder.logs.turns import assemble

_WINDOW = 4  # messages that must agree, where a client sends only the end of a long history
_TURN_FIELDS = attrgetter(*(field.name for field in fields(Turn)))
_BRANCH = "branch after "  # opens the name of a chat whose first messages another chat has counted


class Request(NamedTuple):
    id: str  # the chat's, if this request opens one and has no session
    place: Place
    messages: list[Turn]  # any history, the user's turn, and any reply
    session: str = ""
    user: str = ""
    time: float | None = None
    response_id: str = ""
    previous_response_id: str = ""
    inherited: int = 0


def add_request(log: LogFile, request: Request) -> None:
    pool, spoken = log.pool, _spoken(request.messages)
    # A history is longer than the one that it extends, which orders requests that have no time.
    order = request.time, sys.maxsize if request.session or request.previous_response_id else len(spoken)
    # Plain tuples pickle in half the time.
    piece = request.id, request.place, [*map(_TURN_FIELDS, request.messages)], *request[3:]
    if request.session:
        pool.add(_chat, log, f"session {request.session}", piece, order)
        return
    if _chat not in pool.regroupers:
        pool.regroupers[_chat] = _link
        pool.database.execute("CREATE TABLE links (piece, time, rank, ends, sought, inherited)")
    pool.add(_chat, log, f"request {pool.size}", piece, order)
    keys = [orjson.dumps(each).decode() for each in _keys(request, spoken)]
    pool.database.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", (pool.size, *order, *keys))


def _keys(request: Request, spoken: list[int]) -> tuple[list[int], list[int], list[int]]:
    """Three lists by which requests are joined into chats.

    They are the hashes by which a later request can find this one; the hashes of the requests that this one
    may continue, likeliest first; and for each of the latter, how many of this one's messages it repeats.
    """
    messages = request.messages
    texts = [messages[at].text for at in spoken]
    is_answered = _is_answered(each for each in reversed(messages) if each.speaker or each.background)
    # The lowest bit of a hash says who speaks next: the user after a reply, and otherwise the bot.
    user_follows = [*(messages[at].role == "user" for at in spoken[1:]), is_answered]
    digests = _prefix_hashes(request.user, texts)
    prefixes = [digest + side for digest, side in zip(digests, user_follows, strict=False)]
    ends = prefixes[-1:]
    sought = {prefixes[cut]: spoken[cut] + 1 for cut in reversed(range(len(prefixes) - is_answered))}
    if request.response_id:
        ends += _prefix_hashes("\0response", [request.response_id])
    if request.previous_response_id:
        sought = dict.fromkeys(_prefix_hashes("\0response", [request.previous_response_id]), 0) | sought
    if request.time is not None:  # a log, and not a data set whose conversations may just end alike
        question = _last_question(messages)
        ends += _window(request.user, texts)
        sought |= dict.fromkeys(_window(request.user, texts[: sum(at < question for at in spoken)]), 0)
    return ends, list(sought), list(sought.values())


def _prefix_hashes(owner: str, texts: Sequence[str]) -> list[int]:
    """Hashes of the first text, the first two, and so on. Each is even, and fits SQLite's integers."""
    digest = xxh3_64_intdigest(storable(owner))
    return [digest := xxh3_64_intdigest(storable(text), digest) >> 1 & ~1 for text in texts]


def _window(user: str, texts: Sequence[str]) -> list[int]:
    """The one hash of the last few texts, or none if there are too few."""
    return _prefix_hashes(f"\0window {user}", texts[-_WINDOW:])[_WINDOW - 1 :]


def _link(database: Connection) -> None:
    """Move each request to the chat of the one that it continues, preferring one not yet continued."""
    database.executescript(
        """CREATE TABLE steps AS SELECT * FROM links ORDER BY time, rank, piece;
           CREATE TABLE ends AS SELECT value AS key, 1 AS is_open, steps.rowid AS step, piece
               FROM steps, json_each(ends);
           CREATE INDEX by_key ON ends (key, is_open, step);
           CREATE INDEX by_step ON ends (step);"""
    )
    for step, piece, sought, inherited in database.execute(
        """SELECT rowid, piece, sought, inherited FROM steps WHERE EXISTS (
               SELECT 1 FROM json_each(sought) WHERE +value IN (SELECT key FROM ends)) ORDER BY rowid"""
    ):
        for key, covered in zip(orjson.loads(sought), orjson.loads(inherited), strict=True):
            if found := database.execute(
                """SELECT name, step, is_open FROM ends JOIN pieces ON pieces.id = ends.piece
                   WHERE key = ? AND is_open IN (0, 1) AND step < ?
                   ORDER BY is_open DESC, step DESC LIMIT 1""",
                (key, step),
            ).fetchone():
                chat, earlier, is_open = found
                if is_open or not covered:
                    database.execute("UPDATE ends SET is_open = 0 WHERE step = ?", (earlier,))
                else:  # a reply was asked for again, or a question edited
                    chat = storable(f"{_BRANCH}{covered} in {piece}")
                database.execute("UPDATE pieces SET name = ? WHERE id = ?", (chat, piece))
                break
    database.executescript("DROP TABLE links; DROP TABLE steps; DROP TABLE ends")


def _chat(name: str, pieces: Pieces) -> Iterator[Conversation | None]:
    requests = (
        (log, Request(id_, place, [*starmap(Turn, turns)], *rest))
        for log, (id_, place, turns, *rest) in pieces
    )
    log, first = next(requests)
    inherited = int(name.removeprefix(_BRANCH).split()[0]) if name.startswith(_BRANCH) else first.inherited
    chat = list(first.messages)
    said = [chat[at].text for at in _spoken(chat)]
    prompts = {item for each in chat for item in each.background if item.kind == "system"}
    for _log, request in requests:
        start = _start_of_new(chat, said, request.messages)
        if start:  # the request repeats the tool calls that the chat ends with
            while chat and not chat[-1].speaker and not _is_prompt(chat[-1]):
                chat.pop()
        for at, each in enumerate(request.messages):
            if _is_prompt(each):
                if not prompts.issuperset(each.background):
                    chat.append(each)
                    prompts.update(each.background)
            elif at >= start:
                chat.append(each)
                if each.text:
                    said.append(each.text)
    yield assemble(log, first.session or first.id, chat, inherited, first.place, first.user)


def _start_of_new(chat: Sequence[Turn], said: list[str], messages: Sequence[Turn]) -> int:
    """Where a request's messages stop repeating the chat so far."""
    spoken = _spoken(messages)
    texts = [messages[at].text for at in spoken]
    question = _last_question(messages)
    is_answered = _is_answered(each for each in reversed(chat) if not _is_prompt(each))
    # A user who says the same again has still said something new.
    most = sum(at < question for at in spoken) if is_answered else len(texts)
    for overlap in range(min(most, len(said)), 0, -1):
        if texts[overlap - 1] == said[-1] and texts[:overlap] == said[-overlap:]:
            return spoken[overlap - 1] + 1
    history = {messages[at].text for at in spoken if at < question}
    return 0 if not history or history.isdisjoint(said) else question


def _spoken(messages: Sequence[Turn]) -> list[int]:
    return [at for at, each in enumerate(messages) if each.text]


def _is_answered(latest_first: Iterator[Turn]) -> bool:
    """Whether messages end with a reply, and not with a question or a tool call."""
    last = next(latest_first, None)
    return bool(last and last.speaker and last.role != "user")


def _is_prompt(message: Turn) -> bool:
    return not message.speaker and any(item.kind == "system" for item in message.background)


def _last_question(messages: Sequence[Turn]) -> int:
    """Where the user's last run of messages starts."""
    start = next((at for at in reversed(range(len(messages))) if messages[at].role == "user"), 0)
    while start and messages[start - 1].role == "user":
        start -= 1
    return start
