"""What can be told from a turn's text alone, worked out once for all the turns that have that text."""

import re
from bisect import bisect_right
from functools import lru_cache
from operator import attrgetter

from rejoinder.privacy.addresses import whole_addresses
from rejoinder.privacy.details import find_details, requests_in
from rejoinder.privacy.en import facts as en
from rejoinder.privacy.en.details import MONTHS
from rejoinder.privacy.ja import facts as ja
from rejoinder.privacy.lexicon import is_latin
from rejoinder.privacy.names import Name, could_be_a_person, find_names, is_on_public_topic
from rejoinder.privacy.patterns import (
    NAME,
    NOT_ASCII,
    Cover,
    Line,
    RuleBook,
    Span,
    found_by,
    lazy,
    remembered,
    words,
)
from rejoinder.privacy.sentences import Sentence, find_claims, sentences_of
from rejoinder.privacy.strays import find_strays
from rejoinder.privacy.values import COUNT, DAY, DURATION, END, PLACE, TIME, VAGUE, Value

DOCTOR = "doctor"  # the kind of a name that follows "Dr."
FIRST_PERSON = words("i my our 私 僕")

_OWN = words("my mine me our 私 僕")
_VALUES = RuleBook((*en.VALUES, *ja.VALUES))
_OWN_CASE = RuleBook((*en.OWN_CASE, *ja.OWN_CASE))
_NUMBERS = en.NUMBERS | ja.NUMBERS
_NUMBER_WORDS = frozenset(en.NUMBERS)
_ROLES = en.ROLES | ja.ROLES
_DEALING_CUES = words(f"{en.DEALING_CUES} {ja.DEALING_CUES}")
_VALUE_CUES = words(f"{en.VALUE_CUES} {ja.VALUE_CUES}")
_MONEY_CUES = words(f"{en.MONEY_CUES} {NOT_ASCII}")
_LONG_FIGURE = lazy(r"[0-9][0-9,.]{1,2}[0-9a-z]")
_ASKS_COUNT = lazy(f"{en.ASKS_COUNT}|{ja.ASKS_COUNT}")
_HOW_TO = lazy(f"{en.HOW_TO}|{ja.HOW_TO}")
_ASKS_TIME = lazy(f"{en.ASKS_TIME}|{ja.ASKS_TIME}")
_ASKS_END = lazy(f"{en.ASKS_END}|{ja.ASKS_END}")
_GENERAL_QUESTION = lazy(f"{en.PRICE_QUESTION}|{ja.PRICE_QUESTION}|{en.HOURS_QUESTION}|{ja.HOURS_QUESTION}")
_BEFORE_END = lazy(f"{en.BEFORE_END}|{ja.BEFORE_END}")
_BEFORE_DOUBT = lazy(en.BEFORE_DOUBT)
_DOUBT_CUES = words(en.DOUBT_CUES)
_AFTER_DOUBT = lazy(f"{en.AFTER_DOUBT}|{ja.AFTER_DOUBT}")
_PROPER_NOUN = lazy(en.PROPER_NOUN)
_BARE_NUMBER = lazy(
    rf"^\W*(?:(?:just|only|about|for|maybe) )?(?P<it>[0-9]{{1,4}}|{'|'.join(en.NUMBERS)})"
    r"(?:,? please|です)?\W*$"
)
_KEY_PIECE = lazy(rf"[0-9]+|(?:{MONTHS})|[a-z]{{3,}}|[^\W日曜午前後]")
_DOCTOR = lazy(r"\b(?:dr|doctor)\b\.? ?$")
_NOT_IN_A_KEY = re.compile(r"\W")
_NEAR = 30  # characters


class Passage:
    """A text that answers a request for the kinds `asked`. Turns share it, so it must not be changed."""

    def __init__(self, text: str, asked: tuple[str, ...], in_errand: bool) -> None:
        self.in_errand = in_errand
        self.line = line = Line(text)
        self.requests = requests_in(line)
        self.private, self.public = find_details(line, asked)
        self.is_on_public_topic = is_on_public_topic(line)
        self.names, self.unknown_words = find_names(line, NAME in asked, with_guesses=not in_errand)
        if in_errand:
            self._add_strays()
        self.claims = find_claims(line)
        self.is_dealing = not _DEALING_CUES.isdisjoint(line.cues)  # speaks of a booking, an order or the like
        self.may_hold_values = not _VALUE_CUES.isdisjoint(line.cues) or (
            self.is_dealing and (not _NUMBER_WORDS.isdisjoint(line.cues) or bool(self._proper_nouns))
        )
        self.is_plain = not (
            self.private or self.names or self.unknown_words or self.claims or self.may_hold_values
        )

    def _add_strays(self) -> None:
        if self.is_on_public_topic:
            self.names = [name for name in self.names if not name.maybe_public]
        taken = Cover(self.line, [*self.private, *self.public, *self.names])
        for stray in find_strays(self.line, taken, self.sentence_at):
            if stray.kind == NAME:
                self.names.append(Name(stray.start, stray.end, is_stray=True))
            else:
                self.private.append(stray)
        if ", " in self.line.lower:
            self.private += list(whole_addresses(self.line, self.private))

    @property
    def may_hold_amounts(self) -> bool:
        """Money, or a figure of three characters."""
        return not _MONEY_CUES.isdisjoint(self.line.cues) or bool(_LONG_FIGURE.regex.search(self.line.lower))

    @remembered
    def raises_case(self) -> bool:
        """Whether the speaker brings up their own order, account or the like."""
        return bool(self.private) or (
            _OWN_CASE.match_any(self.line) and not _HOW_TO.regex.search(self.line.lower)
        )

    @property
    def is_about_oneself(self) -> bool:
        """Anyone may ask "How do I pay?", but "Did I pay?" is one person's question."""
        cues = self.line.cues
        return not _OWN.isdisjoint(cues) or ("i" in cues and not _HOW_TO.regex.search(self.line.lower))

    @remembered
    def asks_end(self) -> bool:
        return bool(_ASKS_END.regex.search(self.line.lower[-200:]))

    @remembered
    def signs(self) -> list[str]:
        """What it says of its answer: features of that answer's sentences."""
        if self.raises_case:
            return ["asked: own", "asked: case"]
        signs = ["asked: general" if _GENERAL_QUESTION.regex.search(self.line.lower) else "asked: other"]
        return signs if FIRST_PERSON.isdisjoint(self.line.cues) else [*signs, "asked: own"]

    @remembered
    def sentences(self) -> list[Sentence]:
        return list(sentences_of(self.line))

    def sentence_at(self, position: int) -> Sentence:
        return self.sentences[bisect_right(self.sentences, position, key=attrgetter("end"))]

    @remembered
    def unannounced_names(self) -> list[Span]:
        """Unknown words with a capital in news of one person. In a customer's case they are names."""
        unknown = [word for word in reversed(self.unknown_words) if could_be_a_person(self.line, word)]
        names: list[Span] = []
        for sentence in self.sentences if unknown else ():
            inside = []
            while unknown and unknown[-1].start < sentence.end:
                inside.append(Span(*unknown.pop()[:2], NAME))
            if inside and sentence.odds > 0:
                names += inside
        return names

    @remembered
    def _proper_nouns(self) -> list[re.Match[str]]:
        line = self.line
        return [] if line.plain[1:] == line.lower[1:] else list(_PROPER_NOUN.regex.finditer(line.plain))

    @remembered
    def places(self) -> list[Value]:
        return [
            Value(*match.span("it"), PLACE, match["it"])
            for match in self._proper_nouns
            if not match["it"].isupper()
        ]

    def values(self, question: "Passage | None") -> list[Value]:
        """Its amounts, times, days and counts, in order."""
        if not _VALUES.is_cued_by(self.line):
            return []
        values = self._bare_values(question) if question and self._bare_number else None
        if values is None:
            values = self._values
        if question and any(value.kind in (TIME, DAY) for value in values) and question.asks_end:
            return [value._replace(role=END) if value.kind in (TIME, DAY) else value for value in values]
        return values

    @remembered
    def _values(self) -> list[Value]:
        taken = Cover(self.line, self.private + self.public)
        values = []
        for rule, match in _VALUES.matches(self.line):
            start, end = found_by(match)
            if not taken.touches(start, end):
                taken.add(start, match.end())
                unit = match.groupdict().get("unit") or ""
                values.append(self._value(start, end, rule.kind, rule.form, unit))
        return sorted(values)

    @remembered
    def _bare_number(self) -> re.Match[str] | None:
        return _BARE_NUMBER.regex.match(self.line.lower)

    def _bare_values(self, question: "Passage") -> list[Value] | None:
        """None unless the question says what a bare number is."""
        asking = question.line.lower[-200:]
        counted = _ASKS_COUNT.regex.search(asking)
        if not (self._bare_number and (counted or _ASKS_TIME.regex.search(asking))):
            return None
        start, end = self._bare_number.span("it")
        if Cover(self.line, self.private + self.public).touches(start, end):
            return []
        kind, unit = (COUNT, counted[str(counted.lastgroup)]) if counted else (TIME, "")
        return [self._value(start, end, kind, "", unit)]

    def _value(self, start: int, end: int, kind: str, form: str, unit: str) -> Value:
        lower = self.line.lower
        key = _key(lower[start:end], kind)
        role = _ROLES.get(unit, unit)
        if kind in (TIME, DAY) and _BEFORE_END.regex.search(lower, max(start - 14, 0), start):
            role = END
        if kind in (COUNT, DURATION) and key == "1" and is_latin(unit):
            form = "singular"
        is_doubtful = (
            form == VAGUE or self._follows_doubt(start) or bool(_AFTER_DOUBT.regex.match(lower, end))
        )
        return Value(start, end, kind, self.line.text[start:end], key, role, form, is_doubtful)

    def _follows_doubt(self, start: int) -> bool:
        return not _DOUBT_CUES.isdisjoint(self.line.cues) and bool(
            _BEFORE_DOUBT.regex.search(self.line.lower, max(start - _NEAR, 0), start)
        )

    def as_value(self, start: int, end: int, kind: str) -> Value:
        lower = self.line.lower
        if kind == NAME and _DOCTOR.regex.search(lower, max(start - 9, 0), start):
            kind = DOCTOR
        key = _NOT_IN_A_KEY.sub("", lower[start:end])
        return Value(start, end, kind, self.line.text[start:end], key, is_doubtful=self._follows_doubt(start))


@lru_cache(maxsize=1024)
def _key(text: str, kind: str) -> str:
    pieces = [_NUMBERS.get(piece, piece) for piece in _KEY_PIECE.regex.findall(text.replace("半", "30"))]
    if kind == TIME and (clock := [int(piece) for piece in pieces if piece.isdecimal()]):
        # "7", "7 pm" and "19:00" are one time.
        return f"{clock[0] % 12}:{sum(clock[1:])}"
    return " ".join(sorted(piece[:3] if piece.isalpha() else piece for piece in pieces if piece != "the"))
