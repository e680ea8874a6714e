"""Telegram Desktop's JSON export, of one chat or of a whole account (core.telegram.org/import-export)."""

from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs.fields import mapping, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.threads import Post, read_chat
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import LEFT_OUT, MEDIA, message

_CHAT_TYPES = (
    *("saved_messages", "replies", "personal_chat", "bot_chat", "private_group", "private_supergroup"),
    *("public_supergroup", "private_channel", "public_channel"),
)


def is_telegram(record: Any, first_message: Any) -> bool:
    return mapping(record).get("type") in _CHAT_TYPES or "date_unixtime" in mapping(first_message)


def read_telegram(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for number, (place, record) in enumerate(records, 1):
        chat = mapping(record)
        # An id rather than the name, which is often a person's.
        yield from read_chat(log, text_at(chat, "id") or str(number), _posts(log, place, chat))


def _posts(log: LogFile, place: Place, chat: dict[str, Any]) -> Iterator[Post]:
    latest: dict[str, str] = {}  # in each of a forum's topics, where every post links to the topic's notice
    for item in required_objects(log, place, chat.get("messages"), "messages"):
        text, turn, id_ = _text(item.get("text")), LEFT_OUT, text_at(item, "id")
        link = "" if "reply_to_peer_id" in item else text_at(item, "reply_to_message_id")
        if item.get("action") == "topic_created":
            latest[id_] = id_
        elif link in latest:
            latest[link], link = id_, latest[link]
        if item.get("type") == "service" or "action" in item:
            log.skip("system messages")
        elif "forwarded_from" in item:
            log.skip("forwarded messages")
        elif not text.strip():
            log.skip(MEDIA)
        else:
            sender = text_at(item, "from", "from_id")  # a deleted account has no name
            is_bot = chat.get("type") == "bot_chat" and sender == chat.get("name")
            turn = message(sender, text, "assistant" if is_bot else None)
        yield Post(unambiguous_time(text_at(item, "date_unixtime", "date")), turn, id_, link)


def _text(value: Any) -> str:
    """Formatted text comes as a list of strings and entities."""
    parts = value if isinstance(value, list) else [value]
    return "".join(scalar(part.get("text") if isinstance(part, dict) else part) for part in parts)
