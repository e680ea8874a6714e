"""Every language's patterns, run only on the turns that could match them. A log may mix scripts."""

import re
import string
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from rejoinder.lang import LANGUAGES
from rejoinder.lang.privacy_rules import (
    DIGIT,
    DIGIT_BY_LETTER,
    FOUR_DIGITS,
    NOT_ASCII,
    REDACTED,
    SEVEN_DIGITS,
    Rule,
    cue_set,
)

_NOT_CUES = bytes(set(range(256)) - set(b"@/#$:"))
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_HAS_DIGIT_BY_LETTER = re.compile(r"[0-9](?:(?<=[a-z_+/-].)|[a-z_+/-])").search
_MARKS_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
LATIN_WORD = re.compile(r"[a-z0-9ß-öø-ž]+")
# One character for one, so that positions hold for the original. "İ" alone grows when lower-cased.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "‘’“”‐‑‒–—―−\u00a0\u2009\u202f\u3000İ", "''\"\"-------    I"
)
_UNPLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}]+")  # `translate` is slow on what it leaves alone


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def narrowed(text: str) -> str:
    """With ASCII in place of full-width characters, curly quotes, dashes and special spaces."""
    return text if text.isascii() else _UNPLAIN.sub(lambda run: run[0].translate(_PLAIN), text)


class Line:
    """A turn's text in the forms that patterns read. All have the same length."""

    __slots__ = ("cues", "lower", "plain", "text")

    def __init__(self, text: str) -> None:
        if text.isascii():
            self.text = self.plain = text
            self.lower = lower = text.lower()
            encoded = lower.encode()
            cues = set(encoded.translate(_MARKS_TO_SPACES).decode().split())
            if marks := encoded.translate(None, _NOT_CUES):
                cues.update(marks.decode())
        else:
            self.text = text.replace(REDACTED, "")
            self.plain = narrowed(self.text)
            self.lower = lower = self.plain.lower()
            cues = {NOT_ASCII, *lower, *LATIN_WORD.findall(lower)}
            encoded = lower.encode(errors="ignore")
        if digits := len(encoded.translate(None, _NOT_DIGITS)):
            cues.update((DIGIT, FOUR_DIGITS, SEVEN_DIGITS)[: 1 + (digits >= 4) + (digits >= 7)])
            if _HAS_DIGIT_BY_LETTER(lower):
                cues.add(DIGIT_BY_LETTER)
        self.cues = cues  # its Latin words, its other characters, and a few marks


class RuleBook:
    """Rules, indexed by their cues so that a line is searched only with those that could match it."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = tuple(rules)
        self._by_cue: dict[str, list[int]] = {}
        for number, rule in enumerate(self._rules):
            for cue in cue_set(rule.cues):
                self._by_cue.setdefault(cue, []).append(number)
        self._cues = frozenset(self._by_cue)
        self._all_cues = self._cues.union(*(rule.second_cues for rule in self._rules))
        self._cued_by = lru_cache(maxsize=4096)(self._select)

    def _select(self, cues: frozenset[str]) -> list[Rule]:
        cued = sorted({number for cue in cues for number in self._by_cue.get(cue, ())})
        rules = (self._rules[number] for number in cued)
        return [rule for rule in rules if not (rule.also and rule.second_cues.isdisjoint(cues))]

    def matches(self, line: Line) -> list[tuple[Rule, re.Match[str]]]:
        found: list[tuple[Rule, re.Match[str]]] = []
        if self._cues.isdisjoint(line.cues):
            return found
        # The hottest loop: most rules find nothing, and `search` says so sooner than `finditer`.
        for rule in self._cued_by(self._all_cues & line.cues):
            text = line.plain if rule.cased else line.lower
            match = rule.regex.search(text)
            while match:
                found.append((rule, match))
                match = rule.regex.search(text, match.end())
        return found


def found_by(match: re.Match[str]) -> tuple[int, int]:
    """The span of a rule's group `it`, or else of its whole match."""
    return match.span("it" if "it" in match.re.groupindex else 0)


def merged(spans: Iterable[Span]) -> list[Span]:
    """Join spans that overlap. The one that starts first names the kind, or at a tie the one given first."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


class Cover:
    """The characters of a line that some spans cover."""

    def __init__(self, line: Line, spans: Iterable[tuple[Any, ...]] = ()) -> None:
        self._covered = bytearray(len(line.text))
        for span in spans:
            self.add(span[0], span[1])

    def add(self, start: int, end: int) -> None:
        self._covered[start:end] = b"\1" * (end - start)

    def touches(self, start: int, end: int) -> bool:
        return self._covered.find(1, start, end) >= 0

    def holds(self, start: int, end: int) -> bool:
        return self._covered.find(0, start, end) < 0


def replaced(
    text: str, replacements: Iterable[tuple[int, int, str]], keep: Callable[[str], str] = str
) -> str:
    """`text` with each span replaced, and the rest put through `keep`. Spans are in order and apart."""
    pieces: list[str] = []
    done = 0
    for start, end, replacement in replacements:
        pieces += keep(text[done:start]), replacement
        done = end
    return "".join(pieces) + keep(text[done:])


def of_languages(name: str, module: str = "privacy") -> list[Any]:
    """What each language that needs it defines under this name."""
    modules = (import_module(f"rejoinder.lang.{code}.{module}") for code in LANGUAGES)
    return [getattr(each, name) for each in modules if hasattr(each, name)]


def every(name: str) -> list[Any]:
    return [item for items in of_languages(name) for item in items]


def either(name: str) -> str:
    """A pattern that matches what any language's pattern of this name does."""
    return f"(?:{'|'.join(of_languages(name))})"


def compiled(name: str) -> re.Pattern[str]:
    return re.compile(either(name))


def table(name: str, module: str = "privacy") -> dict[str, str]:
    return {key: value for each in of_languages(name, module) for key, value in each.items()}


def listed(name: str) -> frozenset[str]:
    return cue_set(" ".join(of_languages(name, "privacy_words")))
