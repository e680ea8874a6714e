"""A Discord channel as DiscordChatExporter saves it, in JSON or plain text. Its CSV is read as a table."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs.fields import dig, mapping, objects_at, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.stamped_text import STAMP, stamped_messages
from rejoinder.logs.threads import Post, read_chat
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import LEFT_OUT, MEDIA, message

# Discord's message types that someone wrote: default, reply, and a bot's answers to its two kinds of command.
_WRITTEN = {"Default", "Reply", "0", "19", "20", "23", "ChatInputCommand", "ContextMenuCommand"}
_TEXT_OPENING = re.compile(r"\s*={20,}\s*Guild: ")
_TEXT_HEADER = re.compile(rf"\[(?P<stamp>{STAMP})\] (?P<rest>.+)", re.IGNORECASE)
_TEXT_EXTRAS = re.compile(
    r"^(\{(Attachments|Embed|Stickers|Reactions|Forwarded Message)\}|={20,}) *$", re.MULTILINE
)
# Text and CSV have no types, only the exporter's words for them.
NOTICE = re.compile(
    r"(Joined the server|Pinned a message|Started a thread|Started a call that lasted .*|Left the group"
    r"|(Added|Removed) (a recipient|.{1,80} (to|from) the group)|Changed the channel (icon|name))\."
    r"|Changed the channel name: .*"
)


def is_discord(record: Any) -> bool:
    return mapping(record).keys() >= {"guild", "channel"}


def is_discord_text(head: str) -> bool:
    return bool(_TEXT_OPENING.match(head))


def read_discord(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for place, record in records:
        export = mapping(record)
        channel = text_at(export, "channel.name")
        yield from read_chat(log, channel, _posts(log, place, export))


def read_discord_text(log: LogFile) -> Iterator[Conversation | None]:
    return read_chat(log, "", _text_posts(log))


def _posts(log: LogFile, place: Place, export: dict[str, Any]) -> Iterator[Post]:
    for item in required_objects(log, place, export.get("messages"), "messages"):
        author = mapping(item.get("author"))
        text = text_at(item, "content")
        if not text and author.get("isBot"):  # bots often answer in embeds
            text = "\n".join(text_at(embed, "description") for embed in objects_at(item, "embeds"))
        turn, link = LEFT_OUT, ""
        if scalar(item.get("type", "Default")) not in _WRITTEN:
            log.skip("system messages")
        elif "forwardedMessage" in item or dig(item, "reference.type") == "Forward":
            log.skip("forwarded messages")
        else:
            link = text_at(item, "reference.messageId")
            if text.strip():
                name = text_at(author, "nickname", "name")
                turn = message(name, text, "assistant" if author.get("isBot") else None)
            else:
                log.skip(MEDIA)
        yield Post(unambiguous_time(text_at(item, "timestamp")), turn, text_at(item, "id"), link)


def _text_posts(log: LogFile) -> Iterator[Post]:
    for time, block in stamped_messages(log, _TEXT_HEADER):
        author, _, body = block.partition("\n")
        text = _TEXT_EXTRAS.split(body, maxsplit=1)[0].strip()
        if NOTICE.fullmatch(text):
            log.skip("system messages")
        elif not text:
            log.skip("forwarded messages" if "{Forwarded Message}" in body else MEDIA)
        else:
            yield Post(time, message(author.strip().removesuffix(" (pinned)"), text))
