"""The exchange in a conversation that someone pasted: `Name: text` lines, one turn a line, or JSON."""

import io
from itertools import groupby

from rejoinder.conversation import Exchange
from rejoinder.errors import InputError
from rejoinder.logs.exchanges import exchange_in
from rejoinder.logs.fields import mapping
from rejoinder.logs.json_records import looks_like_json, read_records
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.options import ReadOptions
from rejoinder.logs.transcript import is_transcript, named_messages
from rejoinder.logs.words import NOTES, SYSTEM, TOOLS, plain
from rejoinder.messages import read_messages


def read_pasted(text: str, reply: str = "") -> Exchange:
    """With no `reply`, the last turn is the reply. A speaker's name before either is not part of it."""
    text, reply = (each.replace("\r\n", "\n").replace("\r", "\n").strip() for each in (text, reply))
    if looks_like_json(text):
        return _from_json(_as_file(text), reply)
    lines = text.split("\n")
    whole = _as_file(f"{text}\n{reply}")
    named = named_messages(whole) if is_transcript(whole) else []
    # The reply is one turn, whatever its later lines look like.
    if any(line == len(lines) + 1 for line, _, _ in named):
        others = reply.split("\n")[1:]
        reply = "\n".join(
            [next(said for line, _, said in named if line > len(lines)).split("\n")[0], *others]
        )
        named = [each for each in named if each[0] <= len(lines)]
    else:
        named = named_messages(alone) if is_transcript(alone := _as_file(text)) else []
    turns = [line.strip() for line in lines[: named[0][0] - 1 if named else None] if line.strip()]
    turns += _turns([(who, said) for _, who, said in named])
    if reply:
        turns.append(reply.strip())
    if len(turns) < 2:
        raise InputError("Give at least one turn and the reply to it.")
    return Exchange(tuple(turns[:-1]), turns[-1])


def _as_file(text: str) -> LogFile:
    data = text.encode(errors="replace")
    return LogFile("The pasted text", lambda: io.BytesIO(data), ReadOptions(encoding="utf-8"))


def _turns(messages: list[tuple[str, str]]) -> list[str]:
    unseen = NOTES | TOOLS
    if len({who for who, _ in messages if plain(who) not in unseen}) > 2:  # or else "System" is the bot
        unseen |= SYSTEM
    spoken = (each for each in messages if plain(each[0]) not in unseen)
    return ["\n".join(said for _, said in run) for _, run in groupby(spoken, lambda each: each[0])]


def _from_json(log: LogFile, reply: str) -> Exchange:
    records = [record for _, record in read_records(log)]
    record = mapping(records[0]) if len(records) == 1 else {}
    if records and all(isinstance(each, str) for each in records):
        record = {"context": records} if reply else {"context": records[:-1], "reply": records[-1]}
    elif not record.keys() & {"context", "messages"}:
        if not read_messages(records):
            raise log.error(None, 'JSON, but not a list of messages, nor "context" and "reply".')
        record = {"messages": records}
    return exchange_in(log, None, record | ({"reply": read_pasted("?", reply).reply} if reply else {}))
