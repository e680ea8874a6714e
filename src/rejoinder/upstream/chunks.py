"""A chat completion as a stream of chunks, and back."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

Record = dict[str, Any]
Events = AsyncIterator[Record]

_SAID_ONCE = ("role", "id", "type", "name")  # some servers repeat these in every chunk


async def replay(events: Iterable[Record]) -> Events:
    for event in events:
        yield event


async def chained(first: Record, rest: Events) -> Events:
    yield first
    async for event in rest:
        yield event


def chunks_of(completion: Record, request: Record) -> Iterator[Record]:
    shared = {name: value for name, value in completion.items() if name != "usage"}
    shared["object"] = "chat.completion.chunk"
    for index, choice in enumerate(completion["choices"]):
        going = {"index": index, "finish_reason": None}
        opening = {"delta": {"role": "assistant"}}
        said = {"delta": _delta(choice["message"]), "logprobs": choice.get("logprobs")}
        ending: Record = {"delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
        yield from (shared | {"choices": [going | step]} for step in (opening, said, ending))
    if (request.get("stream_options") or {}).get("include_usage"):
        yield shared | {"choices": [], "usage": completion.get("usage")}


def _delta(message: Record) -> Record:
    delta = {name: value for name, value in message.items() if name != "role" and value not in (None, [])}
    if "tool_calls" in delta:
        delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(delta["tool_calls"])]
    return delta


def completion_from(chunks: Iterable[Record]) -> Record:
    completion: Record = {}
    choices: dict[int, Record] = {}
    for chunk in chunks:
        completion |= {name: value for name, value in chunk.items() if value}
        for piece in chunk.get("choices") or ():
            index = piece.get("index") or 0
            choice = choices.setdefault(index, {"index": index, "message": {"role": "assistant"}})
            _extend(choice, {"message": piece.get("delta"), "logprobs": piece.get("logprobs")})
            choice["finish_reason"] = piece.get("finish_reason") or choice.get("finish_reason") or "stop"
    for choice in choices.values():
        for call in choice["message"].get("tool_calls") or ():
            call.pop("index", None)
    return completion | {"object": "chat.completion", "choices": [choices[at] for at in sorted(choices)]}


def _extend(whole: Record, piece: Record) -> None:
    """Merge a chunk's fields in: texts and lists are appended, and any other field keeps its first value."""
    for name, value in piece.items():
        before = whole.get(name)
        if isinstance(value, dict):
            whole[name] = before or {}
            _extend(whole[name], value)
        elif name == "tool_calls" and value:
            whole[name] = before or []
            _extend_calls(whole[name], value)
        elif isinstance(value, str | list) and type(before) is type(value) and name not in _SAID_ONCE:
            whole[name] = before + value  # type: ignore[operator]
        else:
            whole[name] = before or value


def _extend_calls(calls: list[Record], pieces: list[Record]) -> None:
    for piece in pieces:
        # Gemini sends each call whole, with an id and no index of its own.
        name = "id" if piece.get("id") else "index"
        call = next((each for each in reversed(calls) if each.get(name) == piece.get(name)), None)
        if call is None:
            calls.append(call := {})
        _extend(call, piece)
