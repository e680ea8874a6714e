"""Chat completions in OpenAI's shape, whole or as a stream of events.

A choice's "account" is the field `rejoinder` that we add: how that reply came about.
"""

import json
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any
from uuid import uuid4

from rejoinder.upstream import UpstreamError
from rejoinder.upstream.chunks import Events, Record
from rejoinder.upstream.response_events import LAST_EVENTS
from rejoinder.web.base import as_refusal

EXTRA_FIELD = "rejoinder"


def completion_of(choices: list[Record], model: str, **fields: Any) -> Record:
    """Each choice holds its account. The first one's goes to the top, where a caller will look for it."""
    account = choices[0][EXTRA_FIELD] if len(choices) > 1 else choices[0].pop(EXTRA_FIELD)
    numbered = [{"finish_reason": "stop", **choice, "index": index} for index, choice in enumerate(choices)]
    defaults = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": model}
    return defaults | fields | {"object": "chat.completion", "choices": numbered, EXTRA_FIELD: account}


def is_ending(event: Record) -> bool:
    """Whether an event ends a choice or a response, or only counts tokens."""
    if "choices" not in event:
        return event.get("type") in LAST_EVENTS
    choices = event["choices"]
    return any(choice.get("finish_reason") for choice in choices) if choices else bool(event.get("usage"))


def with_accounts(events: Sequence[Record], accounts: Sequence[Record]) -> Iterator[Record]:
    """Add our field to a stream's first and last chunks, whose extra fields are those that clients keep."""
    for place, event in enumerate(events):
        if "response" in event and is_ending(event):
            yield event | {"response": event["response"] | {EXTRA_FIELD: accounts[0]}}
        elif "choices" in event and (is_ending(event) or place in (0, len(events) - 1)):
            index = (event["choices"] or [{}])[0].get("index") or 0
            yield event | {EXTRA_FIELD: accounts[min(index, len(accounts) - 1)]}
        else:
            yield event


def encode(record: object) -> bytes:
    # Half of a surrogate pair has no UTF-8 form, and its backslashed form is just what JSON wants.
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


async def server_sent(events: Events, is_chat: bool) -> AsyncIterator[str]:
    """Frame events for the wire: named for the Responses API, and with a final marker for chat."""

    def framed(event: Record) -> str:
        # Escaped, because some clients also break lines at U+2028 and U+0085.
        return ("" if is_chat else f"event: {event.get('type')}\n") + f"data: {json.dumps(event)}\n\n"

    try:
        async for event in events:
            yield framed(event)
    except UpstreamError as failure:  # too late for a status
        record = as_refusal(failure).to_record()
        yield framed(record if is_chat else record["error"] | record | {"type": "error"})
    else:
        if is_chat:
            yield "data: [DONE]\n\n"
