"""Puts the fallback line in the place of a rejected reply, in that reply's own form."""

from functools import cache
from importlib import import_module
from typing import Any

from rejoinder.guard import replies
from rejoinder.guard.replies import Buffered, choices_in, kind_of, replaced
from rejoinder.messages import field_of
from rejoinder.upstream.response_events import LAST_EVENTS, item_events, message_item

# Fields from which the rejected text could be read or inferred. They are cleared.
_REVEALING_FIELDS = (
    *("logprobs", "token_ids", "annotations", "output_text", "incomplete_details"),
    *("reasoning_content", "reasoning_details", "thinking", "thinking_blocks"),
)
_EVENT_TYPES = {
    "openai": ("openai.types.responses", "ResponseStreamEvent"),
    "anthropic": ("anthropic.types", "RawMessageStreamEvent"),
}


def saying(reply: Any, line: str) -> Any:
    """A copy of the reply, whole or streamed, whose only text is `line`."""
    if replies.is_response(reply):
        return _response_saying(reply, message_item(line))
    if not isinstance(reply, Buffered):
        return _saying(reply, line)
    if replies.is_response_stream(reply):
        return _response_events_saying(reply, line)
    if reply and kind_of(reply[0]) == "message_start":
        return _anthropic_events_saying(reply, line)
    # The first piece with any text gets the whole line, and the others are emptied.
    worded = [place for place, piece in enumerate(reply) if replies.text_in(piece)]
    first = next(iter(worded or [place for place, piece in enumerate(reply) if choices_in(piece)]), 0)
    lines = dict.fromkeys(worded, "") | {first: line}
    pieces = (_saying(piece, lines.get(place)) for place, piece in enumerate(reply or [""]))
    return Buffered(piece for piece in pieces if piece != "")


def _saying(reply: Any, line: str | None) -> Any:
    """A reply or a piece of a stream with `line` as its text. With None, it keeps its text."""
    if isinstance(reply, str):
        return line or ""
    if choices := choices_in(reply):
        ending = {"finish_reason": "stop"} if field_of(choices[0], "finish_reason") else {}
        return replaced(reply, choices=[replaced(_saying(choices[0], line), **ending)])
    changes: dict[str, Any] = {
        name: None for name in (*_REVEALING_FIELDS, "reasoning") if field_of(reply, name)
    }
    if holder := replies.message_field(reply):
        changes[holder] = _saying(field_of(reply, holder), line)
    elif line is not None:
        name = replies.text_field(reply) or "content"
        parts = [{"type": "text", "text": line}] if line else []
        changes[name] = _typed(reply, name, parts) if isinstance(field_of(reply, name), list) else line
    try:
        return replaced(reply, **changes)
    except AttributeError:  # a named tuple
        return line or ""


def _response_saying(response: Any, item: dict[str, Any]) -> Any:
    stored = response if isinstance(response, dict) else vars(response)  # `output_text` may be a property
    cleared = {name: None for name in _REVEALING_FIELDS if stored.get(name)}
    return replaced(response, output=_typed(response, "output", [item]), status="completed", **cleared)


def _response_events_saying(events: Buffered, line: str) -> Buffered:
    first, last = events[0], next(event for event in reversed(events) if field_of(event, "response"))
    item = message_item(line)
    said = [event | {"sequence_number": at} for at, event in enumerate(item_events(item, 0), start=1)]
    response = _response_saying(field_of(last, "response"), item)
    ending = replaced(last, type=LAST_EVENTS[0], response=response, sequence_number=len(said) + 1)
    return Buffered([first, *(_event_like(first, event) for event in said), ending])


def _anthropic_events_saying(events: Buffered, line: str) -> Buffered:
    said: list[dict[str, Any]] = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": line}},
        {"type": "content_block_stop", "index": 0},
    ]
    first, *ending = (event for event in events if kind_of(event).startswith("message_"))
    return Buffered([first, *(_event_like(first, event) for event in said), *ending])


def _typed(holder: Any, name: str, value: Any) -> Any:
    """The value as the holder's library would have read it: the clients turn dicts into objects."""
    if hasattr(holder, "model_construct"):
        return getattr(holder.model_construct(**{name: value}), name)
    return value


def _event_like(example: object, event: dict[str, Any]) -> Any:
    """The event as an object of the client library that made `example`, or else as the dict that it is."""
    library = type(example).__module__.partition(".")[0]
    return _event_reader(library).validate_python(event) if library in _EVENT_TYPES else event


@cache
def _event_reader(library: str) -> Any:
    from pydantic import TypeAdapter

    module, name = _EVENT_TYPES[library]
    return TypeAdapter(getattr(import_module(module), name))
