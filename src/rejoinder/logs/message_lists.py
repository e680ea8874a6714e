"""A list of messages a record: Rejoinder's own, ShareGPT, and logged requests to a model's API."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rejoinder.conversation import Background, Conversation, Turn
from rejoinder.logs.fields import decoded, dig, listed, mapping, scalar, text_at
from rejoinder.logs.json_records import Record, message_list
from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.payloads import messages_in
from rejoinder.logs.request_logs import Request, add_request
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import LEFT_OUT, assemble, left_out, message, turns_of
from rejoinder.logs.words import NOTES, TOOLS, plain, role_of, truth, why_not_a_turn
from rejoinder.messages import Message, read_message, read_messages

_ID_KEYS = ("id", "conversation_id", "dialogue_id", "session_id")
_CUSTOMERS = ("customer", "customer_id", "user_id", "userId", "user", "safety_identifier", "metadata.user_id")
_TEXT_KEYS = ("text", "content", "value", "parts")
_OWN_KEYS = ("label", "background", "trace", "span", "rejoinder")  # as `Turn.to_record` writes them
_OPENAI_KEYS = {
    "role",
    "content",
    "name",
    "tool_calls",
    "tool_call_id",
    "refusal",
    "type",
    "reasoning_content",
}
_BODIES = ("request.body", "request", "request_body", "body", "kwargs")
_REQUESTS = (*_BODIES, "messages", "input", "prompt")
_RESPONSES = ("response", "response_body", "completion", "output")
_REPLIES = ("choices", *_RESPONSES, "reply", "answer")
_PROMPTS = ("system", "instructions", "systemInstruction.parts")
_TIMES = ("timestamp", "created_at", "created", "time", "ts", "start_time")
_SESSIONS = tuple(
    f"{place}{name}"
    for place in ("", "metadata.")
    for name in ("conversation_id", "session_id", "sessionId", "thread_id", "conversation.id", "conversation")
)


def format_of(item: Any) -> str | None:
    """Which of these formats a message belongs to."""
    keys = mapping(item).keys()
    if isinstance(item, str) or keys >= {"speaker", "text"}:
        return "conversations"
    if keys >= {"from", "value"}:
        return "sharegpt"
    is_message = keys & {"content", "parts", "tool_calls"} if "role" in keys else read_messages(item)
    return "openai" if is_message else None


def is_bare_message(record: Any) -> bool:
    """Whether a file that starts with this record is the messages of one conversation."""
    keys = mapping(record).keys()
    if keys & {"lc", "additional_kwargs"} or keys == {"type", "data"}:  # LangChain's
        return bool(read_messages(record))
    return keys == {"from", "value"} or (
        "role" in keys and format_of(record) == "openai" and keys <= _OPENAI_KEYS
    )


def is_request(record: Any) -> bool:
    """Whether messages lie deeper in a record than `message_list` looks, or it is a Responses call."""
    fields = mapping(record)
    if read_messages({"output": dig(fields, "response.output", "response.body.output", "output")}):
        return True
    return any(read_messages(decoded(dig(fields, path))) for path in _REQUESTS)


def read_message_lists(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for number, (place, record) in enumerate(records, 1):
        fields = mapping(record)
        id_ = text_at(fields, *_ID_KEYS) or str(number)
        inherited = fields.get("inherited", 0)
        if type(inherited) is not int or inherited < 0:
            raise log.error(place, f'"inherited" is {shown(inherited)}. Give a number of turns.')
        if log.account.format == "openai":
            add_request(log, _request(log, place, record, id_, inherited))
        else:
            messages = _listed_turns(log, place, message_list(record), "")
            messages += _response(log, place, fields, messages)
            yield assemble(log, id_, messages, inherited, place, text_at(fields, *_CUSTOMERS))


def text_of(content: Any) -> str:
    return "" if content is None else read_message({"role": "user", "content": content}).text


def checked_label(log: LogFile, place: Place | None, label: Any) -> float | None:
    if label is None or label == "":
        return None
    try:
        number = float(label.replace(",", ".") if isinstance(label, str) else label)
    except (TypeError, ValueError, OverflowError):
        number = {"true": 1.0, "false": 0.0}.get(scalar(label).lower(), -1.0)
    if 0 <= number <= 1:
        return number
    raise log.error(place, f'"label" is {shown(label)}. Give a number from 0 (incoherent) to 1 (coherent).')


def _request_in(fields: dict[str, Any]) -> dict[str, Any]:
    for path in _BODIES:
        if path.partition(".")[0] in fields and isinstance(body := decoded(dig(fields, path)), dict):
            return body
    return fields


def _request(log: LogFile, place: Place, record: Any, id_: str, inherited: int) -> Request:
    fields = mapping(record)
    request = _request_in(fields)
    response = mapping(decoded(dig(fields, "response.body", *_RESPONSES)))
    everywhere = response | fields | request

    user = text_at(fields, *_CUSTOMERS) or text_at(request, *_CUSTOMERS)
    items = message_list(record) or message_list(request)
    given = dig(request, "input_items.data", "input_items", *_REQUESTS) if items is None else None
    if given is None and items is None and message_list(record) != [] and is_request(record):
        raise log.error(place, 'a response without its request. Log the request\'s "input" beside it.')
    if given is None:
        turns = _listed_turns(log, place, message_list(record) if items is None else items, user)
    else:
        turns = [turn for each in messages_in(given, "user") for turn in turns_of(log, each, user)]
    if prompt := text_of(dig(request, *_PROMPTS)):
        turns.insert(0, _prompt(prompt))
    turns += _response(log, place, fields, turns)
    if isinstance(outcome := fields.get("rejoinder"), dict):  # from `serve --record`
        # The server vouches only for its own reply. The caller may have made up the history.
        turns = [
            replace(turn, outcome=outcome if at == len(turns) - 1 else {"recorded": False})
            if turn.role == "assistant"
            else turn
            for at, turn in enumerate(turns)
        ]
    time = unambiguous_time(text_at(everywhere, *_TIMES))
    link = scalar(response.get("id") or fields.get("id")), scalar(everywhere.get("previous_response_id"))
    return Request(id_, place, turns, text_at(everywhere, *_SESSIONS), user, time, *link, inherited)


def _response(log: LogFile, place: Place, fields: dict[str, Any], before: list[Turn]) -> list[Turn]:
    """The reply, where a log keeps it beside the request. A null one, or an error, is a blank reply."""
    name = next((name for name in _REPLIES if name in fields), None)
    if name is None:
        return []
    last = next((turn for turn in reversed(before) if turn.speaker or turn.background), LEFT_OUT)
    # If the conversation already ends with a reply, a data set's "answer" is the solution, and no turn.
    if last.speaker and last.role != "user" and name not in ("choices", "response"):
        return []
    value = decoded(fields if name == "choices" else fields[name])
    failed = not value or dig(value, "error", "body.error") or dig(value, "output", "choices") == []
    found = [Message("assistant")] if failed else messages_in(value, "assistant")
    if not found and name == "response":
        raise log.error(place, "\"response\" holds no message. Log the API's response, or the reply's text.")
    turns = [turn for each in found if each.role != "system" for turn in turns_of(log, each, "")]
    return [] if turns == [last] else turns


def _listed_turns(log: LogFile, place: Place, items: list[Any] | None, user: str) -> list[Turn]:
    if items is None:
        raise log.error(place, 'no list of "turns", "messages" or "conversations". Mend or remove it.')
    return [turn for position, item in enumerate(items) for turn in _turns(log, place, position, item, user)]


def _turns(log: LogFile, place: Place, position: int, item: Any, user: str) -> list[Turn]:
    """One item of a list of messages, as its words and then its background."""
    if isinstance(item, str):
        return [message("AB"[position % 2], item)]
    fields = mapping(item)
    if len(fields) == 2:  # short cuts for the plainest shapes, which make up nearly all of a large log
        speaker, text = fields.get("speaker"), fields.get("text")
        if type(speaker) is str and type(text) is str:
            return [message(speaker, text)]
        role, content = fields.get("role"), fields.get("content")
        if role in ("user", "assistant") and type(content) is str:
            return [message(user if user and role == "user" else role, content, role)]
        if role == "system" and type(content) is str and content:
            return [_prompt(content)]
    role = text_at(fields, "role", "from")
    public, private, internal = (truth(scalar(fields.get(key))) for key in ("public", "private", "internal"))
    if plain(scalar(fields.get("type"))) in NOTES or public is False or private or internal:
        return [left_out(log, "internal notes")]
    speaker = text_at(fields, "speaker", "name")
    if not (role or text_at(fields, "speaker")) and (found := read_messages(item)):  # LangChain's, or a call
        return [turn for each in found for turn in turns_of(log, each, user)]
    if not isinstance(item, dict):
        raise log.error(place, f"message {position + 1} is not an object. Mend or remove it.")
    content = next((item[key] for key in _TEXT_KEYS if item.get(key) is not None), None)
    read = read_message(item | {"role": role, "content": content})
    if plain(role) in TOOLS and read.role != "tool":  # ShareGPT's function_call and observation
        kind: Any = "tool_call" if plain(role).endswith(("call", "calls", "use")) else "tool_result"
        read = Message("tool", background=(Background(kind, read.text),) * (plain(role) != "reasoning"))
    elif (reason := why_not_a_turn(role)) and not read.background:
        return [left_out(log, reason)]
    if not read.background and not ((speaker or role) and item.keys() & {*_TEXT_KEYS, "refusal"}):
        lacks = '"text", "content" or "value"' if speaker or role else '"speaker", "role" or "from"'
        raise log.error(place, f"message {position + 1} has no {lacks}. Mend or remove it.")
    side = role_of(role)
    speaker = speaker or (user if side == "user" else "") or role
    turns = turns_of(log, replace(read, role=side or read.role), user, speaker)
    if turns and turns[0].speaker and not item.keys().isdisjoint(_OWN_KEYS):
        turns[0] = replace(
            turns[0],
            label=checked_label(log, place, item.get("label")),
            background=tuple(map(_background, listed(item.get("background")))),
            trace=scalar(item.get("trace")) or None,
            span=scalar(item.get("span")) or None,
            outcome=mapping(item.get("rejoinder")) or None,
        )
    return turns


def _prompt(text: str) -> Turn:
    return Turn("", "", background=(Background("system", text),))


def _background(item: Any) -> Background:
    kind: Any = dig(item, "kind")
    kind = kind if kind in ("tool_call", "tool_result") else "system"
    return Background(kind, text_at(item, "text"), text_at(item, "name"))
