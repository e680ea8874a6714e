"""What a turn mentions, and what a conversation has mentioned so far: the values that fill slots."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rejoinder.lang.privacy_rules import COUNT, DAY, DURATION, NAME, TIME, VAGUE
from rejoinder.privacy.details import find_details, requests_in
from rejoinder.privacy.names import find_names
from rejoinder.privacy.patterns import Cover, Line, RuleBook, compiled, every, found_by, table
from rejoinder.privacy.words import has_sensitive_word, is_latin
from rejoinder.runtime.remembered import remembered

LOOK_BACK = 40  # turns
DOCTOR = "doctor"  # the kind of a name that follows "Dr."
PLACE = "place"  # the kind of a capitalised phrase: a venue, a town, a product
_END = "end"  # the role of the second of two times or days

_VALUES, _SECRET_TOPICS = RuleBook(every("VALUES")), RuleBook(every("SECRET_TOPICS"))
_NUMBERS, _ROLES = table("NUMBERS"), table("ROLES")
_ASKS_COUNT, _ASKS_TIME, _ASKS_END = compiled("ASKS_COUNT"), compiled("ASKS_TIME"), compiled("ASKS_END")
_BEFORE_END, _BEFORE_DOUBT = compiled("BEFORE_END"), compiled("BEFORE_DOUBT")
_AFTER_DOUBT, _DOCTOR = compiled("AFTER_DOUBT"), compiled("DOCTOR")
_ASKS_OWN, _ASKS_GENERAL = compiled("ASKS_OWN"), compiled("ASKS_GENERAL")
_PROPER_NOUN = compiled("PROPER_NOUN")
_SENTENCE_END = compiled("SENTENCE_END")
LEANING = compiled("LEANING")  # the start of a sentence that depends on the one before it
LIST_MARKER = re.compile(r"(?m)^ {0,12}(?:[0-9]{1,2}[.)] |[-*•] |・)")
_BARE_NUMBER = re.compile(
    rf"\W*(?:(?:just|only|about|for|maybe) )?(?P<it>[0-9]{{1,4}}|{'|'.join(_NUMBERS)})(?:,? please|です)?\W*$"
)
_KEY_PIECE = re.compile(r"[0-9]+|[a-z]{3,}|[^\W日曜午前後]")
_NEAR = 30  # characters
_LONGEST_SENTENCE = 1000  # characters; a longer one is read in pieces


class Value(NamedTuple):
    start: int
    end: int
    kind: str
    text: str
    key: str = ""  # equal for two spellings of one value
    role: str = ""  # what it counts, or that it is an end
    form: str = ""
    is_doubtful: bool = False  # negated, or one of several alternatives


def sentence_edges(plain: str) -> list[int]:
    """Where each sentence starts, and then the end. A sentence keeps the space that follows it."""
    ends = [match.end() for match in _SENTENCE_END.finditer(plain) if match.end() < len(plain)]
    if ends and ("\n" in plain or plain[0].isdigit()):  # the "1." of a list ends nothing
        markers = {match.end() for match in LIST_MARKER.finditer(plain)}
        ends = [end for end in ends if end not in markers]
    if len(plain) <= _LONGEST_SENTENCE:
        return [0, *ends, len(plain)]
    runs = pairwise([0, *ends, len(plain)])
    return [*(start for run in runs for start in range(*run, _LONGEST_SENTENCE)), len(plain)]


def split_sentences(text: str) -> list[str]:
    line = Line(text)
    return [line.text[start:end] for start, end in pairwise(sentence_edges(line.plain))]


class Passage:
    """What is found in a text, given the kinds of detail that the turn before `asked` for.

    Turns with the same text share one, so it must not be changed.
    """

    def __init__(self, text: str, asked: tuple[str, ...]) -> None:
        self.line = line = Line(text)
        self.requests = requests_in(line)
        self.details = find_details(line, asked)
        self.names = find_names(line, NAME in asked)
        self.is_near_secrets = bool(_SECRET_TOPICS.matches(line))

    @remembered
    def is_about_oneself(self) -> bool:
        return bool(self.details or self.names or _ASKS_OWN.search(self.line.lower)) or has_sensitive_word(
            self.line
        )

    @remembered
    def asks_generally(self) -> bool:
        return bool(_ASKS_GENERAL.search(self.line.lower))

    @remembered
    def places(self) -> list[Value]:
        line = self.line
        matches = () if line.plain[1:] == line.lower[1:] else _PROPER_NOUN.finditer(line.plain)
        return [
            Value(*match.span("it"), PLACE, line.text[slice(*match.span("it"))], match["it"].lower())
            for match in matches
        ]

    @remembered
    def values(self) -> list[Value]:
        """Its amounts, times, days and counts, in order."""
        if not (matches := _VALUES.matches(self.line)):
            return []
        plain = self.line.plain
        may_be_listed = "\n" in plain or not plain[0].isalpha()
        markers = [match.span() for match in LIST_MARKER.finditer(plain)] if may_be_listed else []
        taken, values = Cover(self.line, [*self.details, *markers]), []
        for rule, match in matches:
            start, end = found_by(match)
            if not taken.touches(start, end):
                taken.add(start, match.end())
                unit = match.groupdict().get("unit") or ""
                values.append(self._value(start, end, rule.kind, rule.form, unit))
        return sorted(values)

    def values_after(self, question: "Passage | None") -> list[Value]:
        """A question may say what a bare number is, or that a day is the last one."""
        if question is None:
            return self.values
        values, asking = self.values, question.line.lower[-200:]
        if len(self.line.lower) < _NEAR and (bare := _BARE_NUMBER.match(self.line.lower)):
            counted = _ASKS_COUNT.search(asking)
            if not self.details and (counted or _ASKS_TIME.search(asking)):
                kind, unit = (COUNT, counted[str(counted.lastgroup)]) if counted else (TIME, "")
                values = [self._value(*bare.span("it"), kind, "", unit)]
        if values and any(value.kind in (TIME, DAY) for value in values) and _ASKS_END.search(asking):
            return [value._replace(role=_END) if value.kind in (TIME, DAY) else value for value in values]
        return values

    def _value(self, start: int, end: int, kind: str, form: str, unit: str) -> Value:
        lower = self.line.lower
        key = _key(lower[start:end], kind)
        role = _ROLES.get(unit, unit)
        if kind in (TIME, DAY) and _BEFORE_END.search(lower, max(start - 14, 0), start):
            role = _END
        if kind in (COUNT, DURATION) and key == "1" and is_latin(unit):
            form = "singular"
        is_doubtful = form == VAGUE or self._follows_doubt(start) or bool(_AFTER_DOUBT.match(lower, end))
        return Value(start, end, kind, self.line.text[start:end], key, role, form, is_doubtful)

    def _follows_doubt(self, start: int) -> bool:
        return bool(_BEFORE_DOUBT.search(self.line.lower, max(start - _NEAR, 0), start))

    def as_value(self, start: int, end: int, kind: str) -> Value:
        lower = self.line.lower
        if kind == NAME and _DOCTOR.search(lower, max(start - 9, 0), start):
            kind = DOCTOR
        key = re.sub(r"\W", "", lower[start:end])
        return Value(start, end, kind, self.line.text[start:end], key, is_doubtful=self._follows_doubt(start))


@lru_cache(maxsize=1024)
def _key(text: str, kind: str) -> str:
    pieces = [_NUMBERS.get(piece, piece) for piece in _KEY_PIECE.findall(text.replace("半", "30"))]
    if kind == TIME and (clock := [int(piece) for piece in pieces if piece.isdecimal()]):
        # "7", "7 pm" and "19:00" are one time.
        return f"{clock[0] % 12}:{sum(clock[1:])}"
    return " ".join(sorted(piece[:3] if piece.isalpha() else piece for piece in pieces if piece != "the"))


class Utterance:
    """A passage at its place in a conversation."""

    def __init__(self, passage: Passage, speaker: str, question: Passage | None) -> None:
        self.passage, self.speaker, self.question = passage, speaker, question

    @remembered
    def mentions(self) -> list[Value]:
        """Everything in it that could fill a slot."""
        passage = self.passage
        values = [
            *passage.values_after(self.question),
            *(passage.as_value(*span) for span in passage.details),
        ]
        for name in passage.names:
            value = passage.as_value(name.start, name.end, NAME)
            if name.own or value.kind == DOCTOR:
                values.append(value._replace(kind=NAME) if name.own else value)
        return values


def read(
    turns: Iterable[tuple[str, str]], passage_of: Callable[[str, tuple[str, ...]], Passage] = Passage
) -> list[Utterance]:
    """`turns` holds each turn's speaker and text."""
    utterances: list[Utterance] = []
    question = None
    for speaker, text in turns:
        # A speaker may answer one question over several messages.
        if utterances and utterances[-1].speaker != speaker:
            question = utterances[-1].passage
        utterances.append(
            Utterance(passage_of(text, question.requests if question else ()), speaker, question)
        )
    return utterances


class Past:
    """The turns before a reply, oldest first. The last of them is by the person being answered."""

    def __init__(self, conversation: list[Utterance], position: int) -> None:
        self.utterances = recent = conversation[max(position - LOOK_BACK, 0) : position]
        while recent and recent[-1].speaker == conversation[position].speaker:
            recent.pop()

    def latest(self, kind: str, role: str = "") -> Value | None:
        """The value of a kind that the user gave last, unless there is any doubt which is meant."""
        for each in reversed(self.utterances):
            if each.speaker == self.utterances[-1].speaker and (
                found := [value for value in each.mentions if value.kind == kind and value.role == role]
            ):
                is_clear = all(value.key == found[0].key and not value.is_doubtful for value in found)
                return found[0] if is_clear else None
        return None


@lru_cache(maxsize=8)  # a bot tries many templates on one history
def past_of(history: tuple[str, ...]) -> Past:
    turns = [("user" if (len(history) - at) % 2 else "bot", text) for at, text in enumerate((*history, ""))]
    return Past(read(turns), len(history))
