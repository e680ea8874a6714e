"""Exchanges to reply to, judge or learn from: JSON Lines, and DBDC's labelled dialogues."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rejoinder.conversation import Exchange, Turn
from rejoinder.errors import InputError
from rejoinder.logs import dbdc, limits
from rejoinder.logs.fields import decoded, mapping, text_at
from rejoinder.logs.grids import is_workbook, tables_in
from rejoinder.logs.json_records import Record, looks_like_json, parse_line, read_records
from rejoinder.logs.logfile import LogFile, Place
from rejoinder.logs.message_lists import checked_label
from rejoinder.logs.options import ReadOptions
from rejoinder.logs.reading import read_each
from rejoinder.logs.report import LogReport
from rejoinder.logs.sources import Finder
from rejoinder.logs.turns import check_length
from rejoinder.logs.words import plain, word_list
from rejoinder.messages import as_exchange, read_messages, turns_to_answer

_EXAMPLE = '{"context": ["Where do you live?"], "reply": "In Osaka."}'
_REMEDY = f"Give one record a line, such as {_EXAMPLE}."
_HISTORIES = {"context", "messages"}
_COLUMNS = {
    **{name: name for name in ("messages", "label", "dialogue", "id")},
    **dict.fromkeys(word_list("context history question prompt user said_before 質問 文脈"), "context"),
    **dict.fromkeys(word_list("reply answer response bot bot_said 回答 応答"), "reply"),
    "ラベル": "label",
}


def read_exchanges(
    path: str | Path, *, need_reply: bool = True, need_label: bool = False, report: LogReport | None = None
) -> Iterator[Exchange]:
    """One exchange a record, in order, with its text untouched. The path "-" is standard input.

    A label is read only with `need_label`. A DBDC dialogue gives an exchange for each labelled turn.
    """
    read = partial(_exchanges, need_reply=need_reply, need_label=need_label)
    if str(path) == "-" and _is_plain(sys.stdin.buffer):
        # A line at a time, so that a program at the other end of the pipe can wait for each answer.
        log = LogFile("standard input", lambda: nullcontext(sys.stdin.buffer), ReadOptions(encoding="utf-8"))
        return read(log, _piped_records(log))
    finder = Finder(ReadOptions(), LogReport() if report is None else report)
    return read_each(finder, [Path(path)], lambda log: read(log, _file_records(log)))


def _is_plain(stream: Any) -> bool:
    """Whether a pipe starts as UTF-8 JSON does, rather than as gzip or UTF-16."""
    if hasattr(stream, "peek"):
        first = stream.peek(1)[:1]
    else:
        first = stream.read(1)
        stream.seek(-len(first), 1)
    return first not in (b"\x1f", b"\xff", b"\xfe")


def _piped_records(log: LogFile) -> Iterator[Record]:
    with log.binary() as stream:
        for number, data in enumerate(iter(partial(stream.readline, limits.LINE_CHARACTERS), b""), 1):
            try:
                line = data.decode("utf-8-sig")
            except UnicodeDecodeError:
                raise log.error(number, "not UTF-8 text. Send UTF-8, or give a file's path.") from None
            if line.strip():
                yield number, parse_line(log, number, line)


def _file_records(log: LogFile) -> Iterator[Record]:
    if not is_workbook(log) and (looks_like_json(log.head) or not log.head.strip()):
        return read_records(log)
    for table in tables_in(log, lambda cell: plain(cell) in _COLUMNS):
        names = [_COLUMNS.get(plain(heading), heading) for heading in table.header]
        if _HISTORIES.intersection(names):
            return ((place, _row_as_record(names, row)) for place, row in table.rows)
    problem = f"not JSON Lines, nor a table with the columns context and reply. {_REMEDY}"
    raise log.error(1, problem) if log.named else log.not_a_log("not JSON.")


def _row_as_record(names: Sequence[str], row: Sequence[str]) -> dict[str, Any]:
    """A cell of context is one turn, or a list of them in JSON."""
    record: dict[str, Any] = dict(zip(names, row, strict=True))
    for name in _HISTORIES:
        if isinstance(turns := decoded(record.get(name)), list):
            record[name] = turns
    return record


def _exchanges(
    log: LogFile, records: Iterator[Record], need_reply: bool, need_label: bool
) -> Iterator[Exchange]:
    for number, (place, record) in enumerate(records):
        turns = mapping(record).get("turns")
        if isinstance(turns, list) and dbdc.is_dbdc(record, turns[0] if turns else None):
            yield from _labelled_turns(*dbdc.dialogue(log, place, record))
        elif mapping(record).keys() & _HISTORIES:
            yield exchange_in(log, place, record, need_reply, need_label)
        else:
            problem = f'no "context" or "messages". {_REMEDY}'
            raise log.error(place, problem) if log.named or number else log.not_a_log(problem)


def _labelled_turns(dialogue: str, turns: Sequence[Turn]) -> Iterator[Exchange]:
    context: list[str] = []
    for position, turn in enumerate(turns):
        if turn.label is not None and turn.text and context:
            yield Exchange(tuple(context), turn.text, turn.label, dialogue, f"{dialogue}/{position}")
        if turn.text:
            context.append(turn.text)


def exchange_in(
    log: LogFile,
    place: Place | None,
    record: dict[str, Any],
    need_reply: bool = True,
    need_label: bool = False,
) -> Exchange:
    try:
        exchange = (_from_turns if "context" in record else _from_messages)(record, need_reply)
    except InputError as error:
        raise log.error(place, str(error)) from None
    check_length(log, place, [*exchange.context, exchange.reply])
    label = checked_label(log, place, record.get("label")) if need_label else None
    if need_label and label is None:
        raise log.error(place, 'no "label". Give a number from 0 (incoherent) to 1 (coherent).')
    if not isinstance(slots := record.get("slots"), dict | None) and not need_reply:
        raise log.error(place, '"slots" is not an object. Give one such as {"name": "Sam"}.')
    dialogue = text_at(record, "dialogue") or None
    return replace(
        exchange, slots=mapping(slots) or None, label=label, dialogue=dialogue, id=record.get("id")
    )


def _from_turns(record: dict[str, Any], need_reply: bool) -> Exchange:
    context, reply = record["context"], record.get("reply")
    context = [context] if isinstance(context, str) else context
    if not isinstance(context, list) or not all(isinstance(turn, str) for turn in context):
        raise InputError('"context" is not a list of strings. Give the turns\' texts, oldest first.')
    if need_reply and not isinstance(reply, str):
        raise InputError(f'"reply" is missing or not a string. Give a record such as {_EXAMPLE}.')
    return Exchange(tuple(context), reply if isinstance(reply, str) else "")


def _from_messages(record: dict[str, Any], need_reply: bool) -> Exchange:
    reply = record.get("reply", record.get("response"))
    messages = read_messages(record)
    if not need_reply and reply is None and messages and messages[-1].role != "assistant":
        return Exchange(turns_to_answer(messages), "")
    return as_exchange(record, reply)
