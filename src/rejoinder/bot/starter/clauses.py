"""A turn in parts that the script can answer: its sentences and clauses, and what each is about."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rejoinder.bot.chat.two_tower import asks
from rejoinder.judge.plain_text import sentences
from rejoinder.lang import get_language
from rejoinder.lang.small_talk import Subject, small_talk_of

_LONGEST_TURN = 600  # characters; of a longer one, the end is read
_MOST_SENTENCES, _MOST_CLAUSES, _MOST_SUBJECTS = 4, 8, 3
_LONGEST_ECHO = 32
_ECHOABLE = re.compile(r"[^\W\d_]+(?:[ '・&-]+[^\W\d_]+)*(?: \d)?")
_LONGEST_NAME = 5  # words


class Clause(NamedTuple):
    text: str  # a question has its mark, even if the writer left it out
    sentence: int  # counted back from the last
    is_whole: bool  # all of its sentence
    subjects: list[Subject]
    content_words: int

    @property
    def asks(self) -> bool:
        return asks(self.text)

    def is_apart_from(self, other: "Clause") -> bool:
        return self.sentence != other.sentence or not (self is other or self.is_whole or other.is_whole)


def clauses_of(turn: str, code: str, names: Mapping[str, str]) -> list[Clause]:
    """The latest sentence first. `names` spell the subjects that the script knows, by their lower case."""
    rules = small_talk_of(code)
    turn = unicodedata.normalize("NFKC", turn[-_LONGEST_TURN:]).replace("’", "'")
    numbered = list(enumerate(reversed(sentences(turn)[-_MOST_SENTENCES:])))
    parts = [(text, number, True) for number, text in numbered]
    for number, text in numbered:
        if len(pieces := [piece for piece in rules.clause_break.split(text) if piece]) > 1:
            parts += [(piece, number, False) for piece in reversed(pieces)]
    del parts[_MOST_CLAUSES:]
    divided = {number for _, number, is_whole in parts if not is_whole}
    # No word of such a turn is said back, nor cheerfully taken up.
    is_delicate = bool(rules.delicate.search(turn))
    clauses = []
    analyses = get_language(code).analyse([text for text, _, _ in parts])
    for (text, number, is_whole), analysis in zip(parts, analyses, strict=True):
        subjects = []
        if not (is_delicate or (is_whole and number in divided)):
            subjects = _with_names(text, list(rules.subjects(text, analysis.words)), names)
        if analysis.act.startswith("question") and not asks(text):
            text = text.rstrip(".。! ") + "?"
        content_words = sum(word.is_content for word in analysis.words)
        kept = [_sayable(subject, names) for subject in subjects[:_MOST_SUBJECTS]]
        clauses.append(Clause(text, number, is_whole, kept, content_words))
    return clauses


def _with_names(clause: str, subjects: list[Subject], names: Mapping[str, str]) -> list[Subject]:
    """A known name replaces the subjects that the parser found within it."""
    for name in _names_in(clause, names):
        if not any(each.start <= name.start and name.end <= each.end and each.echo for each in subjects):
            subjects = [
                name,
                *(each for each in subjects if each.end <= name.start or name.end <= each.start),
            ]
    return subjects


def _names_in(clause: str, names: Mapping[str, str]) -> Iterator[Subject]:
    """Those that a parser would take apart, longest first: titles, and other names of several words."""
    if clause.isascii():
        words = [match.span() for match in re.finditer(r"[\w'&-]+", clause)]
        spans = [
            (a[0], b[1])
            for n in range(_LONGEST_NAME - 1, 0, -1)
            for a, b in zip(words, words[n:], strict=False)
        ]
    else:
        spans = [(at, at + n) for n in range(12, 3, -1) for at in range(len(clause) - n + 1)]
    for start, end in spans:
        if name := names.get(clause[start:end].lower()):
            yield Subject(start, end, name, name)


def _sayable(subject: Subject, names: Mapping[str, str]) -> Subject:
    """The bot repeats only plain words: nothing with the shape of a number or an address."""
    echo = subject.echo or ""
    if len(echo) > _LONGEST_ECHO or not _ECHOABLE.fullmatch(echo):
        return subject._replace(echo=None)
    if subject.name.islower() and (name := names.get(subject.name)):
        return subject._replace(name=name, echo=echo.removesuffix(subject.name) + name)
    return subject
