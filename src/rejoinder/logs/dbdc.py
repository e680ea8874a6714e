"""The Dialogue Breakdown Detection Challenge's JSON, with its annotators' votes as labels."""

from collections.abc import Iterable, Iterator
from typing import Any

from rejoinder.conversation import Conversation, Role, Turn
from rejoinder.logs.fields import mapping, required_objects, scalar, text_at
from rejoinder.logs.json_records import Record
from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.turns import assemble, message

_VOTES = {"O": 1.0, "T": 0.5, "X": 0.0}  # no breakdown, a possible one, a breakdown


def is_dbdc(record: Any, first_turn: Any) -> bool:
    return "dialogue-id" in mapping(record) or mapping(first_turn).keys() >= {"utterance", "annotations"}


def read_dbdc(log: LogFile, records: Iterable[Record]) -> Iterator[Conversation | None]:
    for place, record in records:
        yield assemble(log, *dialogue(log, place, record), place=place)


def dialogue(log: LogFile, place: Place, record: Any) -> tuple[str, list[Turn]]:
    """The id and the utterances, unmerged, since each has its own label."""
    messages: list[Turn] = []
    for turn in required_objects(log, place, mapping(record).get("turns"), "turns"):
        speaker = turn.get("speaker")
        if speaker not in ("S", "U") or "utterance" not in turn:
            raise log.error(place, f'turn {len(messages)} needs "speaker" (S or U) and "utterance". Mend it.')
        label = _label(log, place, turn.get("annotations") or [])
        role: Role = "assistant" if speaker == "S" else "user"
        messages.append(message(speaker, scalar(turn["utterance"]), role, label))
    return text_at(record, "dialogue-id") or log.name, messages


def _label(log: LogFile, place: Place, annotations: Any) -> float | None:
    marks = (text_at(vote, "breakdown") for vote in required_objects(log, place, annotations, "annotations"))
    votes = [mark.strip().upper() for mark in marks if mark.strip()]
    for vote in votes:
        if vote not in _VOTES:
            raise log.error(place, f'a "breakdown" is {shown(vote)}. Make it O, T or X.')
    return sum(_VOTES[vote] for vote in votes) / len(votes) if votes else None
