"""Chats that Telegram, Discord and Messenger export: a record a chat, with a list of its messages.

Discord's plain text is read here too. Its CSV is read as a table.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs.fields import dig, listed, mapping, objects_at, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.stamped_text import STAMP, stamped_messages
from rejoinder.logs.threads import Post, read_chat
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import MEDIA, left_out, message

Items = Iterator[dict[str, Any]]

_TELEGRAM_TYPES = (
    *("saved_messages", "replies", "personal_chat", "bot_chat", "private_group", "private_supergroup"),
    *("public_supergroup", "private_channel", "public_channel"),
)
# Discord's message types that someone wrote: default, reply, and a bot's answers to its two kinds of command.
_DISCORD_WRITTEN = {"Default", "Reply", "0", "19", "20", "23", "ChatInputCommand", "ContextMenuCommand"}
_DISCORD_OPENING = re.compile(r"\s*={20,}\s*Guild: ")
_DISCORD_HEADER = re.compile(rf"\[(?P<stamp>{STAMP})\] (?P<rest>.+)", re.IGNORECASE)
_DISCORD_EXTRAS = re.compile(
    r"^(\{(Attachments|Embed|Stickers|Reactions|Forwarded Message)\}|={20,}) *$", re.MULTILINE
)
# Discord's text and CSV give no message types, so notices are known by their wording.
DISCORD_NOTICE = re.compile(
    r"(Joined the server|Pinned a message|Started a thread|Started a call that lasted .*|Left the group"
    r"|(Added|Removed) (a recipient|.{1,80} (to|from) the group)|Changed the channel (icon|name))\."
    r"|Changed the channel name: .*"
)
_MESSENGER_NOTICE = re.compile(
    r"(.{1,80} r|R)eacted \S{1,12} to your message|Liked a message|.{1,80} sent an attachment\."
    r"|You are now connected on Messenger\.?"
)


def app_of(record: dict[str, Any], messages: list[Any] | None) -> str | None:
    first = mapping(messages[0] if messages else None)
    if first.keys() >= {"sender_name", "timestamp_ms"}:
        return "messenger"
    if record.keys() >= {"guild", "channel"} and messages is not None:
        return "discord"
    return "telegram" if record.get("type") in _TELEGRAM_TYPES or "date_unixtime" in first else None


def read_chats(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for number, (place, record) in enumerate(records, 1):
        chat = mapping(record)
        items = required_objects(log, place, chat.get("messages"), "messages")
        if log.account.format == "telegram":  # by its id, since its name is often a person's
            yield from read_chat(log, text_at(chat, "id") or str(number), _telegram(log, chat, items))
        elif log.account.format == "discord":
            yield from read_chat(log, text_at(chat, "channel.name"), _discord(log, items))
        else:
            yield from read_chat(log, "", _messenger(log, items))


def _telegram(log: LogFile, chat: dict[str, Any], items: Items) -> Iterator[Post]:
    """Telegram Desktop's JSON, as core.telegram.org/import-export describes it."""
    # In a forum every post links to the notice that opened its topic. Link it to the topic's latest instead.
    latest: dict[str, str] = {}
    for item in items:
        id_, text = text_at(item, "id"), text_at(item, "text") or _formatted(item.get("text"))
        link = "" if "reply_to_peer_id" in item else text_at(item, "reply_to_message_id")
        if item.get("action") == "topic_created":
            latest[id_] = id_
        elif link in latest:
            latest[link], link = id_, latest[link]
        if item.get("type") == "service" or "action" in item:
            turn = left_out(log, "system messages")
        elif "forwarded_from" in item:
            turn = left_out(log, "forwarded messages")
        elif not text.strip():
            turn = left_out(log, MEDIA)
        else:
            sender = text_at(item, "from", "from_id")  # a deleted account has no name
            is_bot = chat.get("type") == "bot_chat" and sender == chat.get("name")
            turn = message(sender, text, "assistant" if is_bot else None)
        yield Post(unambiguous_time(text_at(item, "date_unixtime", "date")), turn, id_, link)


def _formatted(text: Any) -> str:
    """Telegram gives formatted text as a list of strings and entities."""
    return "".join(scalar(part) or text_at(part, "text") for part in listed(text) or [text])


def _discord(log: LogFile, items: Items) -> Iterator[Post]:
    """DiscordChatExporter's JSON."""
    for item in items:
        text, is_bot, link = text_at(item, "content"), dig(item, "author.isBot"), ""
        if is_bot and not text:  # bots often answer in embeds
            text = "\n".join(text_at(embed, "description") for embed in objects_at(item, "embeds"))
        if scalar(item.get("type", "Default")) not in _DISCORD_WRITTEN:
            turn = left_out(log, "system messages")
        elif "forwardedMessage" in item or dig(item, "reference.type") == "Forward":
            turn = left_out(log, "forwarded messages")
        else:
            link, name = text_at(item, "reference.messageId"), text_at(item, "author.nickname", "author.name")
            turn = (
                message(name, text, "assistant" if is_bot else None) if text.strip() else left_out(log, MEDIA)
            )
        yield Post(unambiguous_time(text_at(item, "timestamp")), turn, text_at(item, "id"), link)


def is_discord_text(head: str) -> bool:
    return bool(_DISCORD_OPENING.match(head))


def read_discord_text(log: LogFile) -> Iterator[Conversation | None]:
    return read_chat(log, "", _discord_text(log))


def _discord_text(log: LogFile) -> Iterator[Post]:
    for time, block in stamped_messages(log, _DISCORD_HEADER):
        author, _, body = block.partition("\n")
        text = _DISCORD_EXTRAS.split(body, maxsplit=1)[0].strip()
        if DISCORD_NOTICE.fullmatch(text):
            log.skip("system messages")
        elif not text:
            log.skip("forwarded messages" if "{Forwarded Message}" in body else MEDIA)
        else:
            yield Post(time, message(author.strip().removesuffix(" (pinned)"), text))


def _messenger(log: LogFile, items: Items) -> Iterator[Post]:
    """Messenger's and Instagram's message_1.json, from Meta's "Download your information"."""
    for item in items:
        text = _unescaped(item.get("content")).strip()
        if item.get("is_unsent"):
            log.skip("deleted messages")
        elif item.keys() & {"call_duration", "users"} or _MESSENGER_NOTICE.fullmatch(text):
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
