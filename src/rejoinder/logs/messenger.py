"""Messenger's and Instagram's message_1.json, from Meta's "Download your information"."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs.fields import mapping, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.threads import Post, read_chat
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import MEDIA, message

_NOTICE = re.compile(
    r"(.{1,80} r|R)eacted \S{1,12} to your message|Liked a message|.{1,80} sent an attachment\."
    r"|You are now connected on Messenger\.?"
)


def is_messenger(first_message: Any) -> bool:
    return mapping(first_message).keys() >= {"sender_name", "timestamp_ms"}


def read_messenger(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for place, record in records:
        yield from read_chat(log, "", _posts(log, place, mapping(record)))


def _posts(log: LogFile, place: Place, chat: dict[str, Any]) -> Iterator[Post]:
    for item in required_objects(log, place, chat.get("messages"), "messages"):
        text = _unescaped(item.get("content")).strip()
        if item.get("is_unsent"):
            log.skip("deleted messages")
        elif item.keys() & {"call_duration", "users"} or _NOTICE.fullmatch(text):
            log.skip("system messages")
        elif not text:
            log.skip(MEDIA)
        else:
            time = unambiguous_time(text_at(item, "timestamp_ms"))
            yield Post(time, message(_unescaped(item.get("sender_name")), text))


def _unescaped(value: Any) -> str:
    """Repair Meta's JSON, which escapes each byte of UTF-8 as though it were a character."""
    try:
        return scalar(value).encode("latin-1").decode()
    except UnicodeError:
        return scalar(value)
