"""OpenAI's Responses API for a bot that speaks only chat: its requests as chat, and chat as its answers."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Annotated, Any
from uuid import uuid4

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rejoinder.messages import read_message
from rejoinder.upstream import response_events as events
from rejoinder.upstream.chunks import Events, chained, completion_from
from rejoinder.web.completions import EXTRA_FIELD, Record
from rejoinder.web.safety import RefusalError
from rejoinder.web.schemas import MOST_MESSAGES, ChatRequest

STATEFUL_FIELDS = ("previous_response_id", "conversation", "prompt", "background")
_SHARED_FIELDS = (
    "model",
    "stream",
    "explain",
    "temperature",
    "top_p",
    "user",
    "parallel_tool_calls",
    "slots",
)
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}

_Items = Annotated[list[dict[str, Any]], Field(max_length=MOST_MESSAGES, fail_fast=True)]


class ResponsesRequest(BaseModel):
    model_config = ConfigDict(
        extra="allow", json_schema_extra={"examples": [{"model": "rejoinder", "input": "Do you like music?"}]}
    )

    model: str | None = Field(None, description="Passed to an upstream. A Rejoinder bot answers to any name.")
    input: str | _Items = Field("", description="The user's turn, or the conversation's items, oldest first.")
    instructions: str | None = None
    tools: _Items | None = None
    text: dict[str, Any] | None = None
    reasoning: dict[str, Any] | None = None
    stream: bool | None = Field(None, description="Server-sent events.")
    explain: bool = Field(False, description="Add the candidates, the judge's reasons and the pair tree.")


def as_chat(request: Record) -> ChatRequest:
    if name := next(filter(request.get, STATEFUL_FIELDS), None):
        message = f"This bot stores nothing. Leave out {name}, and send the whole conversation as input."
        raise RefusalError(400, "unsupported_parameter", message, name)
    if any(tool.get("type") != "function" for tool in request.get("tools") or ()):
        message = "This bot has no tools of its own. Give only those of the type 'function'."
        raise RefusalError(400, "unsupported_parameter", message, "tools")
    choice, form = request.get("tool_choice"), (request.get("text") or {}).get("format")
    chat = {name: request.get(name) for name in _SHARED_FIELDS} | {
        "messages": as_messages(request.get("input", ""), request.get("instructions")),
        "max_tokens": request.get("max_output_tokens"),
        "reasoning_effort": (request.get("reasoning") or {}).get("effort"),
        "tools": [_nested(tool) for tool in request.get("tools") or ()] or None,
        "tool_choice": _nested(choice) if isinstance(choice, dict) else choice,
        "response_format": _nested(form) if isinstance(form, dict) else None,
        "stream_options": {"include_usage": True} if request.get("stream") else None,
    }
    try:
        return ChatRequest.model_validate({name: value for name, value in chat.items() if value is not None})
    except ValidationError as error:
        faults = [fault | {"loc": ("body", "input")} for fault in error.errors()]
        raise RequestValidationError(faults) from None


def as_messages(items: str | Iterable[Record], instructions: str | None = None) -> list[Record]:
    """Reasoning, and the traffic of the API's own tools, have no form in chat and are left out."""
    messages: list[Record] = [{"role": "system", "content": instructions}] if instructions else []
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if item.get("type") == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {name: item.get(name) for name in ("name", "arguments")}
            call = {"id": item.get("call_id"), "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif item.get("type") == "function_call_output":
            content = _content(item.get("output"))
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": content})
        elif "role" in item:
            # Many chat servers know no developer.
            role = "system" if item["role"] == "developer" else item["role"]
            messages.append({"role": role, "content": _content(item.get("content"))})
    return messages


def _content(content: Any) -> Any:
    read = read_message({"role": "user", "content": content})
    return (
        [_part(part) for part in content] if read.has_attachment and isinstance(content, list) else read.text
    )


def _part(part: Any) -> Any:
    match part:
        case {"type": "input_text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": url}:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "input_file", **file}:
            return {"type": "file", "file": file}
    return part


def _nested(flat: Record) -> Record:
    """A tool or a format in chat's shape, which holds the fields under the name of the type."""
    fields = {name: value for name, value in flat.items() if name != "type"}
    return {"type": flat.get("type")} | ({str(flat.get("type")): fields} if fields else {})


def response_of(completion: Record, request: Record) -> Record:
    choice: Record = next(iter(completion["choices"]), {"message": {}})
    reason = _INCOMPLETE.get(choice.get("finish_reason", ""))
    usage = completion.get("usage") or {}
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": completion.get("created"),
        "model": completion.get("model"),
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": list(_items(choice["message"])),
        "instructions": request.get("instructions"),
        "tools": request.get("tools") or [],
        "tool_choice": request.get("tool_choice") or "auto",
        "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
        "usage": _usage(usage) if usage else None,
        EXTRA_FIELD: completion.get(EXTRA_FIELD),
    }


def _items(message: Record) -> Iterator[Record]:
    if text := read_message({"content": message.get("content")}, is_piece=True).text:
        yield events.message_item(text)
    if message.get("refusal"):
        yield events.message_item("") | {"content": [{"type": "refusal", "refusal": message["refusal"]}]}
    for call in message.get("tool_calls") or ():
        item = {"type": "function_call", "id": f"fc_{uuid4().hex}", "call_id": call.get("id")}
        yield item | {"status": "completed", "name": "", "arguments": ""} | call.get("function", {})


def _usage(usage: Record) -> Record:
    read, written = (usage.get(f"{side}_tokens_details") or {} for side in ("prompt", "completion"))
    return {
        "input_tokens": usage.get("prompt_tokens", 0),
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0} | read,
        "output_tokens": usage.get("completion_tokens", 0),
        "output_tokens_details": {"reasoning_tokens": 0} | written,
        "total_tokens": usage.get("total_tokens", 0),
    }


async def response_events(chunks: Events, request: Record) -> Events:
    numbers = count()
    async for event in _unnumbered_events(chunks, request):
        yield event | {"sequence_number": next(numbers)}


async def _unnumbered_events(chunks: Events, request: Record) -> Events:
    """Text is passed on as it comes. Tool calls follow once they are whole."""
    first = await anext(chunks)
    opening = response_of(completion_from([first]), request)
    seen, message, has_text = [], events.message_item(""), False
    yield events.first_event(opening)
    async for chunk in chained(first, chunks):
        seen.append(chunk)
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if text := read_message({"content": delta.get("content")}, is_piece=True).text:
            for event in () if has_text else events.opening_events(message, 0):
                yield event
            has_text = True
            yield events.text_event(message, 0, text)
    response = response_of(completion_from(seen), request) | {"id": opening["id"]}
    for place, item in enumerate(response["output"]):
        is_begun = has_text and place == 0
        item["id"] = message["id"] if is_begun else item["id"]
        for event in (events.closing_events if is_begun else events.item_events)(item, place):
            yield event
    yield events.last_event(response)
