"""Streams the records of JSON Lines, of a JSON array, or of an object that wraps one."""

import json
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import orjson

from rejoinder.errors import InputError
from rejoinder.logs import limits
from rejoinder.logs.fields import listed, mapping
from rejoinder.logs.logfile import LogFile, Place

Record = tuple[Place, Any]
Events = Generator[tuple[str, Any], None, None]

MESSAGE_LISTS = (
    *("turns", "messages", "conversations", "conversation", "dialog", "dialogue", "utterances"),
    *("chat", "transcript", "comments", "contents"),
)
_WRAPPERS = (
    "data",
    "tickets",
    "records",
    "results",
    "items",
    "rows",
    "tweets",
    "statuses",
    "faqs",
    "faq",
    "runs",
    "traces",
    "spans",
)
_WRAPPERS_OF_CONVERSATIONS = ("conversations", "dialogues", "dialogs", "chats", "sessions", "threads")
_STREAMED = {*MESSAGE_LISTS, *_WRAPPERS, *_WRAPPERS_OF_CONVERSATIONS}
_ITEMS_IN_HAND = 1000
_BLOCK_CHARACTERS = 1 << 12
_PEEK_CHARACTERS = 1 << 22
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"]|\]\s*$))')
_RECORDING = '{"id":"exchange-'  # opens each line of `serve --record`
_TOO_DEEP = f"JSON nested more than {limits.NESTING} deep. Export it with less nesting."


class _LongList(list[Any]):
    """Holds the first items of an array. Iterating, which works once, goes on to read the rest."""

    rest: Iterator[Any]

    def __iter__(self) -> Iterator[Any]:
        return chain(super().__iter__(), self.rest)


def looks_like_json(head: str) -> bool:
    return bool(_OPENING.match(head))


def read_records(log: LogFile) -> Iterator[Record]:
    """Each record with its place. Finish with one before asking for the next."""
    if _is_json_lines(log):
        is_recording = log.head.startswith(_RECORDING)
        for number, line in log.lines():
            try:
                values = _unwrapped(parse_line(log, number, line)) if line.strip() else ()
            except InputError:
                if not is_recording:
                    raise
                log.skip("lines that a stopped server cut short")
                continue
            yield from ((number, record) for record in values)
    else:
        records = chain.from_iterable(map(_unwrapped, _document_values(log)))
        for number, record in enumerate(records, 1):
            yield f"record {number}", record


def parse_line(log: LogFile, number: int, line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    # Python writes NaN, and a text cut off in mid-emoji holds half a surrogate pair. orjson takes neither.
    try:
        value = json.loads(line, parse_constant=lambda _: None)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise log.error(number, _TOO_DEEP) from None
    except ValueError as error:
        cause = (
            f"{error.msg} at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
        )
        raise log.error(number, f"not valid JSON ({cause}). Mend or remove the line.") from error


def message_list(record: Any) -> list[Any] | None:
    """The messages that a record holds, under whichever of the usual keys."""
    if isinstance(record, dict):
        for key in MESSAGE_LISTS:
            if isinstance(record.get(key), list):
                return record[key]
    return record if isinstance(record, list) else None


def has_expansions(page: dict[str, Any]) -> bool:
    """Whether this is an answer of Twitter's API that gives authors or other tweets beside its data."""
    return "data" in page and bool(mapping(page.get("includes")).keys() & {"users", "tweets", "posts"})


def _unwrapped(value: Any) -> Iterable[Any]:
    if (
        isinstance(value, dict)
        and "turns" not in value
        and "messages" not in value
        and "processes" not in value  # a trace of Jaeger's
        and not has_expansions(value)
    ):
        for key in _WRAPPERS + _WRAPPERS_OF_CONVERSATIONS:
            items = value.get(key)
            if isinstance(items, list) and items:
                first = items[0]
                if (
                    key in _WRAPPERS
                    or message_list(first) is not None
                    or "conversation_parts" in mapping(first)
                ):
                    return items
    return (value,)


def _is_json_lines(log: LogFile) -> bool:
    with log.text() as text:
        lines = (line.lstrip("\ufeff") for line in iter(lambda: text.readline(_PEEK_CHARACTERS), ""))
        first, second = islice(chain((line for line in lines if line.strip()), ["", ""]), 2)
    opening = first.strip()
    if len(opening) < 2 or len(first) >= _PEEK_CHARACTERS - 1:
        return False
    if log.suffix in (".jsonl", ".ndjson") and opening[0] == "{":
        return True
    return second.startswith(opening[0]) and not opening.endswith(("[", ","))


def _document_values(log: LogFile) -> Iterator[Any]:
    events = _events(log)
    for event, value in events:
        if event == "start_array":
            yield from _items(events)
        elif event == "start_map":
            yield from _streamed_object(events)
        else:
            yield value


def _events(log: LogFile, by_line: bool = False) -> Events:
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    line, piece = 0, "\n"
    with log.text() as text:
        try:
            while following := (text.readline if by_line else text.read)(_BLOCK_CHARACTERS):
                line, piece = line + piece.endswith("\n"), following
                parser.send(piece.replace("\ufeff", " ").encode())
                yield from events
                events.clear()
            parser.close()
            yield from events
        except RecursionError:
            raise log.error(None, _TOO_DEEP) from None
        except (ijson.JSONError, ArithmeticError) as error:
            if not by_line:  # ijson does not say where it failed, so let it fail again a line at a time
                deque(_events(log, by_line=True), maxlen=0)
            cause = str(error).partition("\n")[0].partition("\\n")[0].removeprefix("b'").rstrip(".")
            raise log.error(line or None, f"not valid JSON ({cause}). Mend it, or export again.") from error


def _streamed_object(events: Events) -> Iterator[dict[str, Any]]:
    """One object, or each chat of a Telegram account, with the chats that it has left last.

    An object is handed over as soon as a long array starts in it, so its reader sees no later fields.
    """
    record: dict[str, Any] = {}
    handed_over = False
    for key, event, value in _members(events):
        if event == "start_map" and (key == "chats" or (key == "left_chats" and handed_over)):
            handed_over = True
            yield from _telegram_chats(events)
        elif key in _STREAMED and event == "start_array" and not handed_over:
            items = _items(events)
            record[key] = first = list(islice(items, _ITEMS_IN_HAND))
            if len(first) == _ITEMS_IN_HAND and not _needs_later_fields(record, key, first[0]):
                record[key] = _LongList(first)
                record[key].rest = items
                handed_over = True
                yield record
                deque(items, maxlen=0)  # pass over whatever the reader left
            else:
                first += items
        else:
            record[key] = _value(event, value, events)
    if isinstance(left := record.get("left_chats"), dict):
        yield from listed(left.get("list"))
    elif not handed_over:
        yield record


def _needs_later_fields(record: dict[str, Any], key: str, first: Any) -> bool:
    """Whether a list is one conversation, whose reply may follow, or a Telegram chat not yet identified."""
    keys = mapping(first).keys()
    if key == "messages" and keys & {"date_unixtime", "from_id", "actor_id"}:
        return not record.keys() >= ({"id", "name"} if record.get("type") == "bot_chat" else {"id", "type"})
    is_turn = isinstance(first, str) or keys & {"role", "speaker", "value"}
    return key in MESSAGE_LISTS and bool(is_turn)


def _telegram_chats(events: Events) -> Iterator[dict[str, Any]]:
    for key, event, value in _members(events):
        if key == "list" and event == "start_array":
            while (item := next(events))[0] != "end_array":
                yield from _streamed_object(events) if item[0] == "start_map" else [_value(*item, events)]
        else:
            _value(event, value, events)


def _members(events: Events) -> Iterator[tuple[str, str, Any]]:
    """Each key of an object, with the first event of its value."""
    for event, key in events:
        if event == "end_map":
            return
        yield key, *next(events)


def _items(events: Events, depth: int = 1) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield _value(event, value, events, depth + 1)


def _value(event: str, value: Any, events: Events, depth: int = 2) -> Any:
    if event not in ("start_map", "start_array"):
        return float(value) if type(value) is Decimal else value
    if depth > limits.NESTING:
        events.throw(RecursionError)  # to where the file is known
    if event == "start_array":
        return list(_items(events, depth))
    fields = {}
    while (key := next(events)[1]) is not None:  # the object's end has no value
        event, value = next(events)
        fields[key] = value if event == "string" else _value(event, value, events, depth + 1)
    return fields
