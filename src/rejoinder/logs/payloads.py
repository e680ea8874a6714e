"""Finds the messages in what a program logged as its input or output, in whatever wrapping."""

import re
from typing import Any

from rejoinder.logs.fields import decoded, dig, mapping
from rejoinder.messages import Message, read_message, read_messages, without_reasoning

# JSON, whole or cut short, or an object as Python prints it.
LOGGED_OBJECT = re.compile(r"""\[?\s*\{\s*["']|\[?[A-Z]\w+\(\w+=|content=["']|<[\w.]+ object """)
_SHARED_FIELDS = ("messages", "message", "content", "parts", "text", "body", "data", "value")
_FIELDS = {
    "user": (
        *("question", "query", "user_input", "user_message", "new_message", "input", "inputs", "prompt"),
        *(*_SHARED_FIELDS, "kwargs", "args"),
    ),
    "assistant": (
        *("answer", "reply", "response", "output", "outputs", "final_output", "output_text", "result"),
        *("completion", *_SHARED_FIELDS),
    ),
}


def messages_in(payload: Any, role: str) -> list[Message]:
    """`role` is that of bare text: "user" in an input, and "assistant" in an output. Empty if unknown."""
    value = decoded(payload)
    if isinstance(value, str):
        if LOGGED_OBJECT.match(value):
            return []
        return [Message(role, value if role == "user" else without_reasoning(value))]
    if found := read_messages(value):
        return found
    if isinstance(value, list):
        if value and all(isinstance(part, dict) and "text" in part and "type" in part for part in value):
            return [read_message({"role": role, "content": value})]
        readable = [found for item in value if (found := messages_in(item, role))]
        return readable[0] if len(readable) == 1 else []
    fields = mapping(value)
    for name in _FIELDS[role]:
        if name in fields and (found := messages_in(fields[name], role)):
            return read_messages(dig(fields, "chat_history", "history")) * (role == "user") + found
    # A function's one argument is its question, and a graph's node puts its result under its own name.
    inner = next(iter(fields.values())) if len(fields) == 1 else None
    return messages_in(inner, role) if isinstance(inner, dict) or (inner and role == "user") else []
