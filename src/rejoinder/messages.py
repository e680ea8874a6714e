"""The one reader of chat messages, whether they are dicts or a client library's objects.

It knows OpenAI's chat and Responses shapes, Anthropic's, Gemini's and Bedrock's blocks, LangChain's
messages, and the messages of OpenTelemetry's and OpenInference's conventions.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from rejoinder.conversation import Background, Exchange, as_history
from rejoinder.errors import InputError

TOOL_CALL_ONLY = "the reply is a tool call"

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "reasoning"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_CLASS_SUFFIX = re.compile("message(chunk)?$")  # LangChain's HumanMessage and AIMessageChunk
_CONTENT_FIELDS = ("content", "contents", "parts", "blocks")
_TEXT_PART = re.compile(r"(input_|output_)?text|refusal|")
_REASONING_PART = re.compile(r"(redacted_)?thinking|reasoning.*|summary_text")
_CALL_PART = re.compile(r".*(_call|tool_use|_call_chunk|approval_request)")
_RESULT_PART = re.compile(r".*(_call_output|tool_result|_call_response|approval_response|list_tools)")
# Gemini and Bedrock name a part's kind by its one field.
_KIND_BY_FIELD = {
    **dict.fromkeys(("function_call", "functionCall", "toolUse"), "tool_call"),
    **dict.fromkeys(("function_response", "functionResponse", "toolResult"), "tool_result"),
    **dict.fromkeys(("thought", "reasoningContent"), "reasoning"),
}
_THINK_BLOCK = re.compile(
    r"\s*(?:<((?:seed:)?think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z)"
    r"|<\|channel\|>analysis<\|message\|>.*?(?:<\|channel\|>final<\|message\|>|\Z))\s*",
    re.DOTALL | re.IGNORECASE,
)
# Some chat templates put the opening tag in the prompt, so that the reply holds only the closing one.
_LONE_THINK_END = re.compile(r"^</think>\s*|</think>(?:\n\s*|\Z)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Message:
    role: str  # "user", "assistant", "system" or "tool"; any other as it was written, and "" if there is none
    text: str = ""  # what the user wrote or saw: no reasoning, instructions or tool traffic
    background: tuple[Background, ...] = ()
    has_attachment: bool = False  # a picture, sound or file
    is_refusal: bool = False  # marked as one by the API

    @property
    def calls_tool(self) -> bool:
        return any(item.kind == "tool_call" for item in self.background)


def field_of(message: object, name: str) -> Any:
    return message.get(name) if isinstance(message, dict | Mapping) else getattr(message, name, None)


def first_field(message: object, *names: str) -> Any:
    return next((value for name in names if (value := field_of(message, name)) is not None), None)


def without_reasoning(text: str) -> str:
    """A reply without the think blocks that open it. One that is never closed runs to the end."""
    start = 0
    while block := _THINK_BLOCK.match(text, start):
        start = block.end()
    if not start and "</think>" in text and "<think>" not in text and (end := _LONE_THINK_END.search(text)):
        start = end.end()
    return text[start:]


def read_message(message: object, *, is_piece: bool = False) -> Message:
    """A piece of a stream keeps its think tags: join the pieces' texts, and call `without_reasoning`."""
    role, message = _opened(message)
    content = first_field(message, *_CONTENT_FIELDS)
    if _is_tool_item(message):
        content = [message]
    if role == "tool" and not _is_tool_item(message) and not any(map(_is_tool_item, _listed(content))):
        return Message(role, background=(_tool_item("tool_result", message),))
    if _kind(message) == "reasoning":
        return Message(role)
    extra = field_of(message, "additional_kwargs")
    refusal = field_of(message, "refusal") or field_of(extra, "refusal")
    parts = [field_of(part, "message_content") or part for part in _listed(content or refusal)]
    texts, background, has_attachment = _sorted_parts(parts)
    for holder in (message, extra):
        calls = _listed(field_of(holder, "tool_calls") or field_of(holder, "function_call"))
        if not any(item.kind == "tool_call" for item in background):  # LangChain gives them up to three times
            background += [_tool_item("tool_call", call) for call in calls]
    text = "\n".join(filter(None, texts))
    if role == "system":
        return Message(role, background=(Background("system", text),))
    if role == "user" and background and not text and not has_attachment:
        role = "tool"  # Anthropic and Gemini return a tool's result as the user's message
    if role != "user" and not is_piece:
        text = without_reasoning(text)
    is_refusal = bool(refusal) or "refusal" in map(_kind, parts)
    return Message(role, text, tuple(background), has_attachment, is_refusal)


def read_messages(value: object) -> list[Message]:
    """The messages of a list, a request, a response (its first choice) or one message. Else none."""
    if isinstance(value, str) or value is None:
        return []
    if _opened(value)[0]:
        return [read_message(value)]
    if isinstance(value, list | tuple):
        found = [read_messages(item) for item in value]
        return [message for each in found for message in each] if all(found) else []
    for name in ("choices", "candidates", "generations"):
        if choices := _listed(field_of(value, name)):
            return [_chosen(_listed(choices[0])[0] if _listed(choices[0]) else None)]
    said = first_field(value, "messages", "contents", "input_items", "input")
    is_request = isinstance(said, str) and first_field(value, "model", "instructions") is not None
    messages = [Message("user", said)] if is_request else read_messages(said)
    if not messages and isinstance(output := field_of(value, "output"), list | dict):
        messages = read_messages(output)
    prompt = first_field(value, "system", "instructions", "system_instruction", "systemInstruction")
    prompt = prompt or field_of(field_of(value, "config"), "system_instruction")
    if messages and prompt and (text := text_of({"content": field_of(prompt, "parts") or prompt})):
        return [Message("system", background=(Background("system", text),)), *messages]
    return messages


def text_of(message: object) -> str:
    return read_message(message).text


def turns_to_answer(messages: Iterable[object]) -> tuple[str, ...]:
    """What the user and the assistant said, up to the user's last turn. One speaker's run is one turn.

    Instructions and tool traffic are not turns. A user's message without words is an empty turn.
    """
    read = (message if isinstance(message, Message) else read_message(message) for message in messages)
    spoken = (
        each for each in read if each.role == "user" or (each.role == "assistant" and each.text.strip())
    )
    runs = [(role, [each.text for each in run]) for role, run in groupby(spoken, lambda each: each.role)]
    if runs and runs[-1][0] == "assistant":
        runs.pop()
    return tuple("\n".join(filter(None, texts)) for _, texts in runs)


def as_exchange(context: object, reply: object = None) -> Exchange:
    """From turns or messages and a reply, or from messages alone, of which the last is the reply.

    Messages are a list, or a request such as {"messages": [...]}. A reply is text, a message or a response.
    """
    answer = [Message("assistant", reply)] if isinstance(reply, str) else read_messages(reply)
    if isinstance(context, Sequence) and all(isinstance(turn, str) for turn in context):
        turns, messages = as_history(context), answer
    else:
        messages = _checked(context) + answer
        turns = turns_to_answer(messages)
    if not answer and (reply is not None or not messages):
        raise InputError(f"A reply must be a string or a message, not {type(reply).__name__}.")
    last = messages[-1]
    if last.role != "assistant":
        raise InputError(f"The last message is the {last.role}'s. End with the assistant's reply to judge.")
    background = tuple(item for message in messages for item in message.background)
    obstacle = TOOL_CALL_ONLY if last.calls_tool and not last.text.strip() else None
    return Exchange(turns, last.text, background=background, obstacle=obstacle)


def _checked(context: object) -> list[Message]:
    messages = read_messages(context)
    if not messages:
        raise InputError(
            'A history must be a list of strings, or of messages such as {"role": "user", "content": "Hi"}, '
            "oldest first."
        )
    for message in messages:
        if message.role not in _ROLES.values():
            raise InputError(
                f"A message's role is {message.role[:40]!r}. Give user, assistant, system or tool."
            )
    return messages


def _listed(value: object) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value] if value else []


def _kind(part: object) -> str:
    kind = first_field(part, "type", "block_type")
    return kind if isinstance(kind, str) else ""


def _is_tool_item(item: object) -> bool:
    return bool(_CALL_PART.fullmatch(_kind(item)) or _RESULT_PART.fullmatch(_kind(item)))


def _opened(message: object) -> tuple[str, object]:
    """A message's role, and the object that holds its fields."""
    match message:
        case [str(role), str() | list() as content] if role in _ROLES:  # LangChain's ("human", "Hi")
            return _ROLES[role], {"content": content}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(arguments)}:
            return _opened(arguments | {"type": name})
        case {"type": str(name), "data": {"content": _} as fields}:
            return _opened({**fields, "type": name})
        case {"message": {"role": _} as inner}:
            return _opened(inner)
    role = field_of(message, "role")
    if isinstance(role, str):
        role = getattr(role, "value", role)  # LlamaIndex's roles are an enumeration
        return _ROLES.get(role.lower(), role), message
    kind = _kind(message).lower()
    if _is_tool_item(message):
        return "assistant" if _CALL_PART.fullmatch(kind) else "tool", message
    is_message = kind == "reasoning" or field_of(message, "content") is not None
    return _ROLES.get(_CLASS_SUFFIX.sub("", kind), "") if is_message else "", message


def _chosen(choice: object) -> Message:
    message = first_field(choice, "message", "delta", "content") or {"content": field_of(choice, "text")}
    return replace(read_message(message), role="assistant")


def _sorted_parts(parts: Iterable[object]) -> tuple[list[str], list[Background], bool]:
    """The texts, the tool traffic, and whether there is anything else but reasoning."""
    texts, background, has_attachment = [], [], False
    for kind, part in _with_kinds(parts):
        text = (
            part
            if isinstance(part, str | int | float)
            else first_field(part, "text", "refusal", "content", "value")
        )
        text = field_of(text, "value") or text  # the Assistants API
        if _CALL_PART.fullmatch(kind):
            background.append(_tool_item("tool_call", part))
        elif _RESULT_PART.fullmatch(kind):
            background.append(_tool_item("tool_result", part))
        elif _TEXT_PART.fullmatch(kind) and isinstance(text, str | int | float):
            texts.append(str(text))
        elif not _REASONING_PART.fullmatch(kind) and kind != "text":
            has_attachment = True
    return texts, background, has_attachment


def _with_kinds(parts: Iterable[object]) -> Iterator[tuple[str, object]]:
    for part in parts:
        name = None if _kind(part) else next((name for name in _KIND_BY_FIELD if field_of(part, name)), None)
        yield (_KIND_BY_FIELD[name], field_of(part, name)) if name else (_kind(part), part)


def _tool_item(kind: Any, item: object) -> Background:
    item = field_of(item, "tool_call") or item
    item = field_of(item, "function") or field_of(item, "custom") or item
    fields = (
        ("arguments", "args", "input", "action") if kind == "tool_call" else ("output", "response", "result")
    )
    value = first_field(item, *fields, "content", "contents")
    if isinstance(value, list) and value and all(_kind(part) == "text" for part in value):
        value = "\n".join(_sorted_parts(value)[0])
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    name = field_of(item, "name")
    return Background(kind, value, name if isinstance(name, str) else "")
