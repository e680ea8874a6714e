"""Rasa's trackers, and its events as a list, from an event broker, or as rows of the SQL tracker store."""

from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation, Turn
from rejoinder.logs.fields import decoded, dig, mapping, objects_at, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.pool import Pieces
from rejoinder.logs.times import unambiguous_time
from rejoinder.logs.turns import MEDIA, assemble, message

_NEW_SESSION = ("session_started", "restart")
_NOT_SAID = ("/restart", "/session_start", "EXTERNAL:")


def is_rasa(record: Any) -> bool:
    keys = mapping(record).keys()
    is_event = mapping(record).get("event") in ("user", "bot", "action", "slot", *_NEW_SESSION)
    has_marks = keys & {"sender_id", "parse_data", "policy"} or dig(record, "name") == "action_session_start"
    is_stored = keys >= {"sender_id", "events"} or keys >= {"sender_id", "type_name", "data"}
    return bool(is_event and has_marks) or is_stored


def read_rasa(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for place, record in records:
        fields = mapping(record)
        alone = [decoded(fields.get("data")) if "type_name" in fields else record]
        for event in required_objects(log, place, fields.get("events", alone), "events"):
            kind = scalar(event.get("name" if event.get("event") == "action" else "event"))
            if kind in ("user", "bot", "action_listen", *_NEW_SESSION) or kind.startswith("utter_"):
                sender = text_at(fields, "sender_id")
                piece = sender, kind, text_at(event, "text"), mapping(event.get("data"))
                # A tracker's own order is right, and its times need not be.
                time = unambiguous_time(text_at(fields, "timestamp"))
                log.pool.add(_rasa_sessions, log, sender or log.name, piece, (time, 0))
    yield from ()


def _rasa_sessions(_: str, pieces: Pieces) -> Iterator[Conversation | None]:
    sessions: list[tuple[LogFile, list[Turn]]] = []
    titles: dict[str, str] = {}
    is_new, is_owed = True, False
    for log, (sender, kind, text, data) in pieces:
        turn = None
        if kind in _NEW_SESSION:
            is_new, is_owed = True, False
        elif kind == "user" and text.startswith(_NOT_SAID):
            log.skip("system messages")
        elif kind == "user":  # a button sends its payload, such as /check_balance{"account": 1}
            intent = text[1:].partition("{")[0].replace("_", " ") if text.startswith("/") else text
            turn, is_owed = message(sender or "user", titles.get(text) or intent, "user"), True
        elif kind == "bot":
            for button in objects_at(data, "buttons"):
                titles[text_at(button, "payload")] = text_at(button, "title")
            text, is_owed = text or text_at(data, "custom.text"), False
            if text or not any(data.values()):
                turn = message("bot", text, "assistant")
            else:
                log.skip(MEDIA)
        elif kind.startswith("utter_"):  # it spoke, whether or not the words were logged
            is_owed = False
        elif is_owed:  # the bot listens again, having said nothing
            turn, is_owed = message("bot", "", "assistant"), False
        if turn:
            sessions += [(log, [])] * is_new
            sessions[-1][1].append(turn)
            is_new = False
    for number, (log, turns) in enumerate(sessions, 1):
        yield assemble(log, f"{sender}/{number}".lstrip("/"), turns, customer=sender)
