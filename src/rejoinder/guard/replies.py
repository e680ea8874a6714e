"""Reads whatever a bot returns, whole or streamed: its text, its choices, and whether it can be judged."""

import copy
import json
from collections.abc import Iterator, Sequence
from typing import Any

from rejoinder.messages import TOOL_CALL_ONLY, Message, field_of, first_field, read_message, without_reasoning

DECLINED = "the bot declined to answer"

_TEXT_FIELDS = ("content", "text", "reply", "response")
# Why a reply ended, in the words of OpenAI, Anthropic, Gemini and Ollama.
_REFUSED = {"content_filter", "refusal", "safety"}
_OUT_OF_ROOM = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_UNFINISHED = {"queued", "in_progress", "pause_turn", "cancelled", "failed", "error"}


class Buffered(list[Any]):
    """Every piece of a streamed reply."""


def read_reply(reply: object) -> tuple[str, str | None]:
    """The text that the user would see, and any reason not to judge it. Only the first choice is read."""
    if isinstance(reply, Buffered) and is_response_stream(reply):
        reply = _final_response(reply)
    pieces = reply if isinstance(reply, Buffered) else [reply]
    messages = [message for piece in pieces for message in _messages_in(piece)]
    separator = "" if isinstance(reply, Buffered) else "\n"  # a stream's pieces may end in mid-word
    text = without_reasoning(separator.join(message.text for message in messages if message.text))
    endings = {ending for piece in pieces for ending in _endings(piece)}
    return text, _obstacle(text, messages, endings) if pieces else None


def text_in(piece: object) -> str:
    """The text of one piece of a stream, including any part of a <think> block."""
    return "".join(message.text for message in _messages_in(piece))


def kind_of(event: object) -> str:
    kind = field_of(event, "type")
    return kind if isinstance(kind, str) else ""


def is_response(reply: object) -> bool:
    return field_of(reply, "object") == "response"


def is_response_stream(pieces: Buffered) -> bool:
    return any(kind_of(piece).startswith("response.") for piece in pieces)


def choices_in(reply: object) -> Sequence[Any]:
    choices = field_of(reply, "choices")
    return choices if isinstance(choices, list | tuple) else ()


def message_field(choice: object) -> str | None:
    """The name of the field that holds the message, in a choice or in a reply of Ollama's."""
    holders = (name for name in ("message", "delta") if not isinstance(field_of(choice, name), str | None))
    return next(holders, None)


def text_field(message: object) -> str | None:
    return next((name for name in _TEXT_FIELDS if isinstance(field_of(message, name), str | list)), None)


def _final_response(events: Buffered) -> dict[str, Any]:
    """The response that a Responses stream adds up to. Some servers leave its items out of the last event."""
    response = next(filter(None, (field_of(event, "response") for event in reversed(events))), None)
    items = [field_of(event, "item") for event in events if kind_of(event) == "response.output_item.done"]
    ending = {name: field_of(response, name) for name in ("status", "incomplete_details")}
    return {"object": "response", "output": field_of(response, "output") or items} | ending


def _messages_in(piece: object) -> list[Message]:
    if isinstance(piece, str):
        return [Message("assistant", piece)]
    if is_response(piece):
        items = field_of(piece, "output") or [""]
        return [message for item in items for message in _messages_in(item)]
    match kind_of(piece):  # Anthropic's events, and the items of a response that hold no message
        case "message_start" | "reasoning":
            return [Message("assistant")]
        case "content_block_start":
            return [read_message({"content": [field_of(piece, "content_block")]}, is_piece=True)]
    choice = next(iter(choices_in(piece)), piece)
    message = field_of(choice, holder) if (holder := message_field(choice)) else choice
    read, name = read_message(message, is_piece=True), text_field(message)
    if name not in (None, "content"):
        text = read_message({"content": field_of(message, str(name))}, is_piece=True).text
        return [Message("assistant", text, read.background, is_refusal=read.is_refusal)]
    has_media = first_field(message, "audio", "images") and not read.text
    return [read] if not has_media and (name or read.role or read.background or read.is_refusal) else []


def _endings(piece: object) -> Iterator[str]:
    """Why the reply ended, from each field in which some API says so."""
    if is_response(piece):
        yield str(field_of(piece, "status"))
    metadata = field_of(piece, "response_metadata")  # LangChain's
    for holder in (next(iter(choices_in(piece)), piece), field_of(piece, "delta"), metadata):
        yield str(first_field(holder, "finish_reason", "stop_reason", "done_reason")).lower()
        yield str(field_of(field_of(holder, "incomplete_details"), "reason"))


def _obstacle(text: str, messages: Sequence[Message], endings: set[str]) -> str | None:
    is_blank = not text.strip()
    if any(message.calls_tool for message in messages) or endings & {"tool_calls", "tool_use"}:
        return TOOL_CALL_ONLY
    if any(message.is_refusal for message in messages) or endings & _REFUSED:
        return DECLINED
    if is_blank and endings & _OUT_OF_ROOM:
        return "the reply reached its limit of tokens before it said anything"
    if endings & _UNFINISHED:
        return "the reply is not finished"
    if not messages or (is_blank and any(message.has_attachment for message in messages)):
        return "the reply holds no text"
    return "the reply is JSON, not prose" if _is_json(text) else None


def _is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("{", "[")) and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False


def replaced(original: Any, **fields: Any) -> Any:
    """A copy with these fields changed, of a dict, a pydantic model or any other object."""
    if isinstance(original, dict):
        return original | fields
    if hasattr(original, "model_copy"):
        return original.model_copy(update=fields)
    changed = copy.copy(original)
    for name, value in fields.items():
        object.__setattr__(changed, name, value)  # frozen dataclasses too
    return changed


def split(reply: Any) -> list[Any]:
    """A reply of the same form for each of its choices, as when the request's `n` is above 1."""
    if not isinstance(reply, Buffered):
        choices = choices_in(reply)
        return [replaced(reply, choices=[choice]) for choice in choices] if len(choices) > 1 else [reply]
    indexed = [(field_of(each, "index") or 0, piece, each) for piece in reply for each in choices_in(piece)]
    if len({index for index, _, _ in indexed}) < 2:
        return [reply]
    streams: dict[int, Buffered] = {}
    for index, piece, choice in indexed:
        streams.setdefault(index, Buffered()).append(replaced(piece, choices=[choice]))
    return [streams[index] for index in sorted(streams)]


def joined(original: Any, parts: Sequence[Any]) -> Any:
    """The reverse of `split`: the original reply, with its choices replaced by those of `parts`."""
    if len(parts) == 1:
        return parts[0]
    if not isinstance(original, Buffered):
        choices = [replaced(choices_in(part)[0], index=index) for index, part in enumerate(parts)]
        return replaced(original, choices=choices)
    chunks = Buffered(
        replaced(piece, choices=[replaced(choice, index=index)])
        for index, part in enumerate(parts)
        for piece in part
        for choice in choices_in(piece)
    )
    chunks.extend(piece for piece in original if not choices_in(piece))  # such as the token counts
    return chunks
