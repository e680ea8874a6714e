"""Decides, turn by turn, what the engines may see and what the bot may say."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rejoinder.conversation import Conversation, Turn
from rejoinder.privacy import facts, templates
from rejoinder.privacy.allowed import Allowed
from rejoinder.privacy.en.names import BEFORE_OWN_NAME
from rejoinder.privacy.known import Known
from rejoinder.privacy.mentions import LOOK_BACK, Past, Reading, past_of, read
from rejoinder.privacy.passage import DOCTOR, Passage
from rejoinder.privacy.patterns import FIGURE, NAME, REDACTED, Cover, Line, Span, merged, replaced
from rejoinder.privacy.sentences import Sentence, sentences_of
from rejoinder.privacy.values import COUNT, MONEY, Value

_WRITES_LATIN = {"en": True, "ja": False}
_TOPIC_REACH = 8  # turns on either side of a mention of a film, a song or a team
_MOST_SLOTS = 12
_NO_REPLY = "not a reply"
_REMEMBERED = 4096  # turns


class ScreenedTurn(NamedTuple):
    """With neither `withheld` nor `template`, anyone may be told `text`."""

    text: str  # each private detail has become the one character REDACTED
    redacted: tuple[str, ...] = ()  # the kinds of those details
    withheld: str | None = None  # why the turn must never be a reply
    template: str | None = None  # the reply, for `fill` to complete from the present conversation


class Screen:
    """Every language's patterns apply to every turn, since a log may mix scripts.

    It remembers the turns that it has seen lately, private details and all, for as long as it is kept.
    """

    def __init__(self, language_code: str, allow: Sequence[str] = ()) -> None:
        self.language_code = language_code
        self._allowed = Allowed([allow] if isinstance(allow, str) else allow)
        # Support desks repeat themselves.
        self._passage = lru_cache(_REMEMBERED)(Passage)
        self._without_names = lru_cache(_REMEMBERED)(templates.without_names)

    def screen(self, conversation: Conversation, replies: Container[int] | None = None) -> list[ScreenedTurn]:
        """Given the positions of the `replies`, it saves time on the other turns: they are only redacted."""
        readings = read([(turn.speaker, turn.text) for turn in conversation.turns], self._passage)
        known = Known(conversation.turns)
        found: dict[int, list[Span]] = {}
        for position, reading in enumerate(readings):
            if reading.names or reading.passage.private:
                _drop_public_names(readings, position)
                found[position] = self._allowed.without(reading.passage.line, _spans(reading))
                known.learn(reading.passage, found[position])
        screened = []
        for position, reading in enumerate(readings):
            repeats = known.find(reading.passage)
            is_reply = replies is None or position in replies
            if repeats or not reading.passage.is_plain or (is_reply and reading.passage.in_errand):
                screened.append(
                    self._screened(readings, position, found.get(position, []), repeats, is_reply)
                )
            else:
                screened.append(ScreenedTurn(reading.passage.line.text, (), None if is_reply else _NO_REPLY))
        return screened

    def _screened(
        self, readings: list[Reading], position: int, spans: list[Span], repeats: list[Span], is_reply: bool
    ) -> ScreenedTurn:
        reading = readings[position]
        passage = reading.passage
        line = passage.line
        if passage.unknown_words and (reading.is_in_a_case or passage.raises_case):
            repeats = repeats + passage.unannounced_names
        spans = merged(spans + self._allowed.without(line, repeats)) if spans or repeats else spans
        has_values = passage.may_hold_values and (
            is_reply or (passage.may_hold_amounts and any(map(_is_telling, reading.values)))
        )
        past = Past(readings, position)
        values = self._personal_values(reading, past, spans) if has_values else []
        text, kinds = _redacted(line.text, spans, values) if spans or values else (line.text, ())
        if not is_reply:
            return ScreenedTurn(text, kinds, _NO_REPLY)
        template, obstacle = self._template(reading, past, spans, values) if spans or values else (None, None)
        if not obstacle and (passage.claims or passage.in_errand):
            filled = [value for value, _ in _pieces(passage, spans, values) if value.kind != NAME]
            claims = facts.claims_in_force(reading, self._sentences(passage), filled)
            if claims := self._allowed.without(line, claims):
                template, obstacle = None, claims[0].kind
        return ScreenedTurn(text, kinds, obstacle, template)

    def _sentences(self, passage: Passage) -> list[Sentence]:
        """Without the owner's details, which would make "Call us on …" read as one customer's figure."""
        private = set(self._allowed.without(passage.line, passage.private))
        allowed = [span for span in passage.private if span not in private]
        if not allowed:
            return passage.sentences
        blanks = [(start, end, " " * (end - start)) for start, end, _ in merged(allowed)]
        return list(sentences_of(Line(replaced(passage.line.text, blanks))))

    def _personal_values(self, reading: Reading, past: Past, spans: list[Span]) -> list[Value]:
        values = self._allowed.without(reading.passage.line, facts.personal_values(reading, past))
        if not (values and spans):
            return values
        taken = Cover(reading.passage.line, spans)
        return [value for value in values if not taken.touches(value.start, value.end)]

    def _template(
        self, reading: Reading, past: Past, spans: list[Span], values: list[Value]
    ) -> tuple[str | None, str | None]:
        """A turn's template, or else the kind of thing that stands in the way of one."""
        if reading.names and reading.question and NAME in reading.question.passage.requests:
            return None, NAME  # without the name it would be no answer
        if len(spans) + len(values) > _MOST_SLOTS:
            return None, spans[0].kind if spans else FIGURE
        slots: list[tuple[int, int, str]] = []
        for value, kind in _pieces(reading.passage, spans, values):
            slot = templates.slot_for(value, past) if _may_be_filled(reading.passage, value) else None
            if slot is None and kind != NAME:
                return None, kind
            slots.append((value.start, value.end, slot or REDACTED))
        draft = templates.drafted(reading.passage.line.text, sorted(slots))
        template = self._without_names(draft) if REDACTED in draft else draft
        return template, None if template else NAME


def fill(template: str, history: Sequence[str], language_code: str) -> str | None:
    """The reply with its slots filled from `history`, whose last turn is the user's. None if in any doubt."""
    return templates.filled(
        template, past_of(tuple(history[-LOOK_BACK:])), _WRITES_LATIN.get(language_code, True)
    )


def is_safe_generated(text: str) -> bool:
    """A generator can join harmless words into an address, a greeting by name or someone's balance."""
    (turn,) = Screen("en").screen(Conversation("", (Turn("", text),)))
    return turn == ScreenedTurn(text)


def _is_telling(value: Value) -> bool:
    """A balance is worth hiding from the index and the exports; "Friday" is not."""
    return value.kind == MONEY or (value.kind == COUNT and len(value.text) >= 3 and value.text[0].isdigit())


def _spans(reading: Reading) -> list[Span]:
    passage, names = reading.passage, reading.names
    if passage.public:
        shielded = Cover(passage.line, passage.public)
        names = [name for name in names if not shielded.touches(name.start, name.end)]
    return passage.private + [Span(name.start, name.end, NAME) for name in names]


def _drop_public_names(readings: list[Reading], position: int) -> None:
    reading = readings[position]
    private = [name for name in reading.names if not name.maybe_public]
    if len(private) < len(reading.names) and not reading.passage.in_errand:
        nearby = readings[max(position - _TOPIC_REACH, 0) : position + _TOPIC_REACH + 1]
        if any(turn.passage.is_on_public_topic for turn in nearby):
            reading.names = private


def _redacted(text: str, spans: list[Span], values: list[Value]) -> tuple[str, tuple[str, ...]]:
    hidden = sorted(spans + [Span(value.start, value.end, FIGURE) for value in values if _is_telling(value)])
    kinds = tuple(dict.fromkeys([span.kind for span in hidden]))
    return replaced(text, [(span.start, span.end, REDACTED) for span in hidden]), kinds


def _pieces(passage: Passage, spans: list[Span], values: list[Value]) -> Iterator[tuple[Value, str]]:
    for span in spans:
        yield passage.as_value(*span), span.kind
    for value in values:
        yield value, FIGURE


def _may_be_filled(passage: Passage, value: Value) -> bool:
    """What is said of one person may be false of another, so a name is filled only in a booking."""
    if value.kind not in (NAME, DOCTOR):
        return not facts.is_in_first_person(passage.line)
    if not passage.is_dealing:
        return False
    return value.kind == DOCTOR or bool(
        re.search(BEFORE_OWN_NAME, passage.line.lower[max(value.start - 10, 0) : value.start])
    )
