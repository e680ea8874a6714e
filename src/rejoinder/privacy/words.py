"""What is known of a word before any log is read: the lists and weights that recipes/privacy_*.py build."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from rejoinder.lang import LANGUAGES
from rejoinder.lang.privacy_rules import REDACTED
from rejoinder.privacy.patterns import Line, listed, narrowed, of_languages, table

COMMON = "common"  # a frequent given name; in Japanese, any name that is not also a word
RARE = "rare"  # any other given name
FAMILY = "family"  # a surname, or a name mostly heard of celebrities and brands
EITHER = "either"  # a given name that is also a word or a place: Will, Austin
SURNAME = "surname"  # a surname that is also a word: Brown
ORDINARY = "ordinary"
UNLISTED = "unlisted"
NAMES = (COMMON, RARE, FAMILY)

NUMBER, MONTH, KIN, SENSITIVE = "<number>", "<month>", "<kin>", "<matter>"  # tags
_GRAMMAR = listed("GRAMMAR")
_TAGS = {
    word: tag
    for classes in of_languages("CLASSES", "privacy_words")
    for tag, members in classes.items()
    for word in members.split()
}
_SENSITIVE_WORDS = frozenset(word for word, tag in _TAGS.items() if tag in (KIN, SENSITIVE))
_UNSPACED_SENSITIVE = re.compile("|".join(sorted(word for word in _SENSITIVE_WORDS if not word.isascii())))
_SUFFIXES = table("SUFFIXES", "privacy_words")
_INFLECTION = re.compile(r"'s$|(?<=[a-z]{2}[a-rt-z])s$|(?<=[一-龥々])[ぁ-ん]+$")
_PARTICLE = re.compile("[ぁ-ん]")
_REMEMBERED = 1 << 16  # tokens
_KANA = re.compile("[ぁ-ん]+")


Found = TypeVar("Found")


class _Memory(dict[str, Found]):
    """A bounded cache, several times as quick as `lru_cache`, for functions that every token goes through."""

    def __init__(self, find: Callable[[str], Found]) -> None:
        self._find = find

    def __missing__(self, token: str) -> Found:
        if len(self) >= _REMEMBERED:
            self.clear()
        self[token] = found = self._find(token)
        return found


def remembering(find: Callable[[str], Found]) -> Callable[[str], Found]:
    return _Memory(find).__getitem__


class Word(NamedTuple):
    lower: str
    stem: str  # what is counted: "kettle" for "Kettles", 届 for 届き
    tag: str  # a grammar word itself, or else its class
    is_grammar: bool  # or a mark

    @property
    def is_figure(self) -> bool:
        return self.tag in (NUMBER, MONTH)


@remembering
def word_of(token: str) -> Word:
    lower = token.lower() if token.isascii() or REDACTED in token else narrowed(token).lower()
    stem = _INFLECTION.sub("", lower)
    if any(map(str.isdigit, lower)):
        return Word(lower, lower, NUMBER, False)
    if tag := _TAGS.get(lower) or _TAGS.get(stem):
        return Word(lower, stem, tag, False)
    if lower in _GRAMMAR or _PARTICLE.fullmatch(lower) or not any(map(str.isalpha, lower)):
        return Word(lower, lower, lower, True)
    if _KANA.fullmatch(lower):
        return Word(lower, lower, lower, False)
    ending = next((tag for suffix, tag in _SUFFIXES.items() if lower.endswith(suffix)), "<word>")
    return Word(lower, stem, ending if stem == lower or lower.isascii() else "<verb>", False)


def has_sensitive_word(line: Line) -> bool:
    """Whether it speaks of relatives, health, money troubles or the like."""
    return not _SENSITIVE_WORDS.isdisjoint(line.cues) or (
        not line.lower.isascii() and bool(_UNSPACED_SENSITIVE.search(line.lower))
    )


def is_revealing(word: Word) -> bool:
    """Relatives, troubles, figures and names: so few are likely that even a checksum could confirm one."""
    return word.tag in (KIN, SENSITIVE) or word.is_figure or name_class(word.lower) in NAMES


def checksum_of(tokens: Iterable[str]) -> int:
    """One byte, by which a turn is recognised although its rare words were not kept. 0 says nothing.

    One guess in 256 has the same, so it cannot single out a word from a dictionary.
    """
    return sum(map(_word_checksum, tokens)) % 256


@remembering
def _word_checksum(token: str) -> int:
    word = word_of(token)
    is_skipped = word.is_grammar or REDACTED in token or is_revealing(word)
    return 0 if is_skipped else zlib.crc32(word.stem.encode(errors="replace"))


def counted_as(tokens: Sequence[str]) -> list[str]:
    """The key under which each token's customers are counted: its stem.

    A figure means little alone, so it is counted together with the word before it.
    """
    stems = list(map(_stem_unless_a_figure, tokens))
    while not all(stems):
        at = stems.index("")
        stems[at] = f"{word_of(tokens[at - 1]).stem if at else ''} {word_of(tokens[at]).stem}"
    return stems


@remembering
def _stem_unless_a_figure(token: str) -> str:
    word = word_of(token)
    return "" if word.is_figure else word.stem


def _shipped(package: str, name: str) -> dict[str, Any]:
    tables: dict[str, Any] = json.loads(gzip.decompress((files(package) / f"{name}.json.gz").read_bytes()))
    return tables


@cache
def weights() -> dict[str, dict[str, int]]:
    """In whole hundredths, so that the order of a set cannot change their sum."""
    return _shipped("rejoinder.privacy", "weights")


@cache
def desk_words() -> frozenset[str]:
    """Stems that are usual at any service desk, and so are no one customer's."""
    return _stems("desk")


@cache
def everyday() -> frozenset[str]:
    """The desk words, and the other common stems that name no creature, place, relative or trouble."""
    return desk_words() | _stems("common")


def _stems(name: str) -> frozenset[str]:
    return frozenset(
        " ".join(_shipped(f"rejoinder.lang.{code}", "everyday")[name] for code in LANGUAGES).split()
    )


@cache
def _name_classes() -> dict[str, str]:
    return {
        word: name
        for code in LANGUAGES
        for name, members in _shipped(f"rejoinder.lang.{code}", "names").items()
        for word in members.split()
    }


@cache
def given_names() -> frozenset[str]:
    return frozenset(word for word, name in _name_classes().items() if name in (COMMON, RARE, EITHER))


def name_class(lower_case_word: str) -> str:
    return _name_classes().get(lower_case_word, UNLISTED)


def is_latin(word: str) -> bool:
    return word[-1:] < "\u0250"
