"""Slack's workspace export: a folder a channel, a file a day, and the names in users.json."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any

from rejoinder.conversation import Conversation, Turn
from rejoinder.logs.fields import mapping, objects_at, required_objects, text_at
from rejoinder.logs.json_records import Record, message_list
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.pool import Pieces
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import MEDIA, assemble, message, split_at_silences

_WRITTEN = ("", "bot_message", "thread_broadcast", "file_share", "me_message")
_NAMES = ("user_profile.real_name", "user_profile.name", "bot_profile.name", "username")
_TIMESTAMP = re.compile(r"\d{9,10}\.\d{6}")
_REFERENCE = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")


def is_slack(record: Any, first_message: Any) -> bool:
    keys = mapping(record).keys()
    is_user = keys >= {"id", "profile"} and keys & {"team_id", "is_bot", "real_name"}
    items = (item for item in map(mapping, (record, first_message)) if "type" in item)
    return bool(is_user) or any(_TIMESTAMP.fullmatch(text_at(item, "ts")) for item in items)


def read_slack(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    names, folder = log.pool.names, PurePath(log.name).parent
    for place, record in records:
        for item in required_objects(log, place, message_list(record) or [record], "messages"):
            user = text_at(item, "user")
            if "profile" in item:
                names[text_at(item, "id")] = text_at(item, "profile.real_name", "real_name", "name")
            elif text_at(item, "subtype") not in _WRITTEN:
                log.skip("system messages")
            else:
                if name := text_at(item, *_NAMES):
                    user = user or name
                    names.setdefault(user, name)
                is_bot = bool(item.get("bot_id")) or item.get("subtype") == "bot_message"
                text = text_at(item, "text")
                if not text and is_bot:  # bots often answer in cards
                    cards = objects_at(item, "attachments", "blocks")
                    text = "\n".join(text_at(card, "text.text", "text") for card in cards)
                thread, time = text_at(item, "thread_ts"), unambiguous_time(text_at(item, "ts"))
                piece = folder.name, thread, time, user or text_at(item, "bot_id"), text, is_bot
                log.pool.add(_slack_thread, log, f"{folder}/{thread}", piece, (time, 0))
    yield from ()


def _slack_thread(_: str, pieces: Pieces) -> Iterator[Conversation | None]:
    """A thread is one conversation. What a channel holds outside its threads is divided at silences."""
    log, (channel, thread, *_rest) = first = next(pieces)
    timed = _messages(chain([first], pieces))
    if thread:
        yield assemble(log, f"{channel}/{thread}".lstrip("/"), [turn for _time, turn in timed])
    else:
        yield from split_at_silences(log, channel, timed)


def _messages(pieces: Pieces) -> Iterator[tuple[float | None, Turn]]:
    for log, (_, _, time, user, text, is_bot) in pieces:
        if text.strip():
            names = log.pool.names
            yield time, message(names.get(user) or user, _plain(text, names), "assistant" if is_bot else None)
        else:
            log.skip(MEDIA)


def _plain(text: str, names: dict[str, str]) -> str:
    def shown(reference: re.Match[str]) -> str:
        mark, target, label = reference.groups()
        if mark:
            return mark.replace("!", "@") + (label or names.get(target) or target).lstrip("@")
        address = target.removeprefix("mailto:").removeprefix("tel:")
        return address if not label else label if label in address else f"{label} ({address})"

    return html.unescape(_REFERENCE.sub(shown, text))
