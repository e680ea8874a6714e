"""A name, number or secret that is private once is private wherever its conversation repeats it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from rejoinder.conversation import Turn
from rejoinder.privacy import names
from rejoinder.privacy.en.wording import DWELLINGS
from rejoinder.privacy.lexicon import is_latin, is_ordinary
from rejoinder.privacy.passage import Passage
from rejoinder.privacy.patterns import (
    ACCOUNT,
    ADDRESS,
    CARD,
    LATIN_WORD,
    NAME,
    REFERENCE,
    SECRET,
    Cover,
    Line,
    Span,
)

_LONGEST_JAPANESE_NAME = 12
_A_RULE_BELOW = -1.5  # log odds
_STREET = re.compile(r"[0-9]\w?,? ([a-z]{3,20}) ([a-z]{2,20})")
# A name in hiragana is also part of many words, so it counts only before an honorific or a pause.
_IN_PLAIN_KANA = re.compile("[ぁ-ん]+(?<![さちく])")
_THING = re.compile(r"[Tt]he [A-Z]\w+(?: [A-Z]| is | has |[.,?!]|$)")  # the Lucca, but not the Okafor booking
_speaker_names = lru_cache(maxsize=1024)(names.speaker_names)


class Known:
    def __init__(self, turns: Iterable[Turn]) -> None:
        self._kinds: dict[str, str] = {}  # by lower-cased word
        self._cues: set[str] = set()
        self._sure: set[str] = set()  # the names that a pattern or a speaker's label gave
        self._next_words: dict[str, str] = {}  # "road" for the "elm" of Elm Road
        for speaker, role in dict.fromkeys([(turn.speaker, turn.role) for turn in turns]):
            self._add(parts := _speaker_names(speaker, role == "assistant"), NAME)
            self._sure.update(parts)

    def learn(self, passage: Passage, spans: Iterable[Span]) -> None:
        strays = {name.start for name in passage.names if name.is_stray}
        for start, end, kind in spans:
            text = passage.line.lower[start:end]
            if kind == NAME:
                self._add(parts := names.name_parts(text), kind)
                if start not in strays:
                    self._sure.update(parts)
            elif kind == ADDRESS:
                homes = (pair for pair in pairwise(LATIN_WORD.findall(text)) if pair[1] in DWELLINGS)
                for first, second in (*_STREET.findall(text)[:1], *homes):
                    if first.isalpha() and first != "the":
                        self._add([first], kind)
                        self._next_words[first] = second
            elif kind in (ACCOUNT, CARD, REFERENCE, SECRET):
                found = LATIN_WORD.findall(text) if is_latin(text) else [text]
                if kind == REFERENCE and " " in text:  # "Economy 1234" makes no secret of "economy"
                    found = [word for word in found if not is_ordinary(word)]
                self._add(
                    (word for word in found if len(word) > 3 or (len(word) == 3 and len(found) == 1)), kind
                )

    def _add(self, words: Iterable[str], kind: str) -> None:
        for word in words:
            self._kinds.setdefault(word, kind)
            self._cues.add(word if is_latin(word) else word[0])

    def find(self, passage: Passage) -> list[Span]:
        line = passage.line
        if self._cues.isdisjoint(line.cues):
            return []
        found = [*self._latin(passage), *self._japanese(line)]
        if not passage.public:
            return found
        shielded = Cover(line, passage.public)
        return [span for span in found if not shielded.touches(span.start, span.end)]

    def _latin(self, passage: Passage) -> Iterator[Span]:
        line = passage.line
        for match in LATIN_WORD.finditer(line.lower):
            if not (kind := self._kinds.get(word := match[0])):
                continue
            start, end = match.span()
            if kind == ADDRESS:
                if line.lower.startswith(following := f" {self._next_words[word]}", end):
                    yield Span(start, end + len(following), kind)
            elif kind == NAME and word not in self._sure and _reads_as_a_thing(passage, start):
                continue
            elif not is_ordinary(word) or _stands_out(line, start, end):
                yield Span(start, names.with_surname(line, start, end) if kind == NAME else end, kind)

    def _japanese(self, line: Line) -> Iterator[Span]:
        if line.lower.isascii():
            return
        for start, letter in enumerate(line.lower):
            if letter in self._cues and not is_latin(letter):
                for end in range(min(start + _LONGEST_JAPANESE_NAME, len(line.lower)), start + 1, -1):
                    kind = self._kinds.get(line.lower[start:end])
                    if kind and not _IN_PLAIN_KANA.fullmatch(line.lower, start, end + 1):
                        yield Span(start, end, kind)
                        break


def _reads_as_a_thing(passage: Passage, start: int) -> bool:
    """A word that was taken for a name may turn out to be a venue, or a brand in a general rule."""
    return (
        bool(_THING.match(passage.line.plain, max(start - 4, 0)))
        or passage.sentence_at(start).odds < _A_RULE_BELOW
    )


def _stands_out(line: Line, start: int, end: int) -> bool:
    """Whether a word that is also an ordinary one is used as a name: "ask Will", but not "Will you"."""
    before, after = line.lower[max(start - 2, 0) : start], line.lower[end : end + 2]
    if after == "'t":
        return False
    is_set_off = after[:1] in ("", ",", ".", "!", "?", "'", '"')
    if line.plain[start].isupper():
        return is_set_off or before[:1].isalnum()
    return is_set_off and (before[-1:] in ("", "'", '"') or before == ", ")
