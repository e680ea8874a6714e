"""Reads what a bot was asked, and writes the changed request that asks it again."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rejoinder.conversation import Background
from rejoinder.errors import InputError
from rejoinder.guard.note import note
from rejoinder.messages import Message, field_of, first_field, read_message, text_of, turns_to_answer

Options = dict[str, Any]


class Request:
    """A history, and the other keywords or fields that went with it.

    `is_api_call` means that these go straight to an API, so the bot has no tools but those that they name.
    `takes_tool_choice` means that the bot accepts that keyword, with which a retry turns its tools off.
    """

    def __init__(
        self, history: object, options: Options, is_api_call: bool = True, takes_tool_choice: bool = True
    ) -> None:
        self._options, self._is_api_call = options, is_api_call
        self._given = _copy_of(history)  # a copy, since a bot may add to the list that it is handed
        self._messages = _read(self._given)
        self._handed, self._handed_length = history, len(self._given)  # to see what it has added
        self._tools_off = _tools_off(options) if takes_tool_choice else {}
        self.turns = turns_to_answer(self._messages) if self._messages else tuple(_listed(self._given))

    def background(self) -> tuple[Background, ...]:
        """The system prompt, tool calls and tool results, including those that the bot added to its list."""
        prompt = text_of({"content": first_field(self._options, "system", "instructions")})
        found = (item for each in self._messages + self._added() for item in each.background)
        return (Background("system", prompt), *found) if prompt else tuple(found)

    @property
    def obstacle(self) -> str | None:
        """Why no reply to it can be judged."""
        if not (self.turns and self.turns[-1].strip()):
            return "the user has said nothing in words for the reply to answer"
        if self._messages and self._messages[-1].role == "assistant":
            return "the reply continues the assistant's own message"
        if self._messages and self._latest_exchange()[0].has_attachment:
            return "the user sent a picture, sound or file, which the judge cannot see"
        return "the caller asked for structured output" if _wants_structured_output(self._options) else None

    @property
    def is_safe_to_repeat(self) -> bool:
        """A retry repeats the user's request, so it must not be able to run a tool for a second time."""
        if self._options.get("conversation"):  # the API would store the note as the user's message
            return False
        if _has_tool_traffic(self._added()):
            return False
        return self._is_api_call or bool(self._tools_off) or not _has_tool_traffic(self._latest_exchange())

    def again(self, rejected: Sequence[tuple[str, str]]) -> tuple[Any, Options]:
        """The history and the options for a retry, from each rejected reply's text and the complaint."""
        self._handed = history = self._history_after(rejected)
        self._handed_length = len(history)
        dropped = "n" if self._is_api_call else None  # one choice is asked for at a time
        options = {name: value for name, value in self._options.items() if name != dropped}
        return history, options | self._tools_off

    def _history_after(self, rejected: Sequence[tuple[str, str]]) -> str | list[Any]:
        turn = self.turns[-1]
        if isinstance(self._given, str):
            drafts = " and then ".join(json.dumps(text, ensure_ascii=False) for text, _ in rejected)
            return note(f"{rejected[-1][1]}. You wrote {drafts}", turn)
        added: list[Any] = []
        for place, (text, complaint) in enumerate(rejected):
            if self._messages:
                # Many chat templates refuse an empty message, or a system message after the first.
                added.append({"role": "assistant", "content": text if text.strip() else "..."})
                added.append({"role": "user", "content": note(complaint, turn)})
            else:
                # Such a bot may be no language model, so it is first just asked again, as a person would.
                added += [text, note(complaint, turn) if place else turn]
        return self._given + _in_the_form_of(self._given[-1], added)

    def _added(self) -> list[Message]:
        added = self._handed[self._handed_length :] if isinstance(self._handed, list) else []
        return [read_message(each) for each in added if not isinstance(each, str)]

    def _latest_exchange(self) -> Sequence[Message]:
        """The user's last message, and what has followed it."""
        places = [place for place, message in enumerate(self._messages) if message.role == "user"]
        return self._messages[max(places, default=0) :]


def _copy_of(history: Any) -> str | list[Any]:
    if hasattr(history, "to_messages"):  # what a LangChain prompt gives
        return history.to_messages()
    if isinstance(history, Sequence):
        return history if isinstance(history, str) else list(history)
    raise _unreadable(history)


def _listed(given: str | list[Any]) -> list[Any]:
    return [given] if isinstance(given, str) else given


def _read(given: str | list[Any]) -> list[Message]:
    """The history's messages, or none if it holds only strings."""
    if all(isinstance(turn, str) for turn in _listed(given)):
        return []
    messages = [read_message(each) for each in given]
    # Some items of the Responses API, such as references to stored ones, have only a type.
    if not all(message.role or field_of(each, "type") for message, each in zip(messages, given, strict=True)):
        raise _unreadable(given)
    return messages


def _unreadable(history: object) -> InputError:
    return InputError(
        f"The guard cannot read a history from this {type(history).__name__}. As the first argument, "
        'give a string, a list of strings, or a list of {"role": ..., "content": ...} messages.'
    )


def _in_the_form_of(example: object, messages: list[Any]) -> list[Any]:
    if isinstance(example, tuple):
        return [(message["role"], message["content"]) for message in messages]
    if any(base.__module__.startswith("langchain_core.") for base in type(example).__mro__):
        from langchain_core.messages import convert_to_messages

        return convert_to_messages(messages)
    return messages


def _has_tool_traffic(messages: Sequence[Message]) -> bool:
    return any(item.kind != "system" for message in messages for item in message.background)


def _tools_off(options: Options) -> Options:
    if options.get("functions"):
        return {"function_call": "none"}
    tools = options.get("tools")
    if not (isinstance(tools, Collection) and tools):
        return {}
    return {"tool_choice": {"type": "none"} if any(map(_is_anthropic_tool, tools)) else "none"}


def _is_anthropic_tool(tool: object) -> bool:
    """Anthropic's tools have an input schema or, if built in, a dated type such as "bash_20250124"."""
    is_built_in = field_of(tool, "name") and str(field_of(tool, "type"))[-8:].isdigit()
    return bool(is_built_in) or field_of(tool, "input_schema") is not None


def _wants_structured_output(options: Options) -> bool:
    formats = [options.get(name) for name in ("response_format", "text_format", "output_format")]
    formats += [
        each.get("format")
        for name in ("text", "output_config")
        if isinstance(each := options.get(name), Mapping)
    ]
    return any(each and not isinstance(each, str) and each != {"type": "text"} for each in formats)
