"""The conversations.json of ChatGPT's and Claude's data exports. Of edited chats, the branch last shown."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs.fields import dig, listed, mapping, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.turns import assemble, turns_of
from rejoinder.messages import Message, read_message

_OWNER = "account owner"  # one person wrote all of an export's questions
_CITATION = re.compile(" ?(?:\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】)")
_UNSEEN = ("thoughts", "reasoning_recap", "model_editable_context")


def assistant_of(record: Any) -> str | None:
    keys = mapping(record).keys()
    if "mapping" in keys and keys & {"current_node", "create_time", "title"}:
        return "chatgpt"
    return "claude" if keys >= {"uuid", "chat_messages"} else None


def read_exported_chats(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    read = _chatgpt if log.account.format == "chatgpt" else _claude
    for number, (place, record) in enumerate(records, 1):
        owner = text_at(record, "account.uuid") or _OWNER
        turns = [turn for each in read(log, place, mapping(record)) for turn in turns_of(log, each, "user")]
        id_ = text_at(record, "conversation_id", "id", "uuid") or str(number)
        yield assemble(log, id_, turns, place=place, customer=owner)


def _branch(log: LogFile, nodes: dict[str, Any], leaf: Any, parent: str) -> list[dict[str, Any]]:
    path, at = [], scalar(leaf) if scalar(leaf) in nodes else next(reversed(nodes), "")
    while at in nodes:
        path.append(mapping(nodes.pop(at)))
        at = scalar(path[-1].get(parent))
    log.skip("messages that were edited or asked for again", len(nodes))
    return path[::-1]


def _chatgpt(log: LogFile, place: Place, chat: dict[str, Any]) -> Iterator[Message]:
    if not isinstance(chat.get("mapping"), dict):
        raise log.error(place, 'no "mapping" of messages. Check the export, and --format if you gave it.')
    for node in _branch(log, chat["mapping"], chat.get("current_node"), "parent"):
        item = mapping(node.get("message"))
        role, tool = text_at(item, "author.role"), text_at(item, "recipient")
        parts = listed(dig(item, "content.parts")) or [dig(item, "content.text", "content.result") or ""]
        parts = [_CITATION.sub("", part) if isinstance(part, str) else part for part in parts]
        if dig(item, "content.content_type") == "user_editable_context":
            yield read_message({"role": "system", "content": dig(item, "content.user_instructions")})
        elif role == "assistant" and tool not in ("", "all"):
            yield read_message({"type": "function_call", "name": tool, "arguments": parts[0]})
        elif role == "tool":
            yield read_message({"role": role, "name": dig(item, "author.name"), "content": parts[0]})
        elif role and not _is_unseen(item):
            yield read_message({"role": role, "content": parts})


def _is_unseen(item: dict[str, Any]) -> bool:
    flags = "metadata.is_visually_hidden_from_conversation", "metadata.is_thinking_preamble_message"
    is_reasoning = dig(item, "content.content_type") in _UNSEEN or item.get("channel") == "analysis"
    return is_reasoning or any(dig(item, flag) for flag in flags)


def _claude(log: LogFile, place: Place, chat: dict[str, Any]) -> Iterator[Message]:
    items = list(required_objects(log, place, chat.get("chat_messages"), "chat messages"))
    nodes = {text_at(item, "uuid"): item for item in items}
    if any(text_at(item, "parent_message_uuid") in nodes.keys() - {""} for item in items[1:2]):
        items = _branch(log, nodes, chat.get("current_leaf_message_uuid"), "parent_message_uuid")
    for item in items:  # `text` runs the thinking and the answer together, so `content` comes first
        files = [{"type": "file"}] * bool(item.get("files") or item.get("attachments"))
        parts = listed(item.get("content")) or [text_at(item, "text")]
        yield read_message({"role": text_at(item, "sender"), "content": parts + files})
