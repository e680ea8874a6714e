"""Tables of find and replace: `normal`, `denormal`, `person`, `person2` and `gender`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rejoinder.engines.rules.text import Sentence, clean, has_words, is_wide, words_of

_LETTER = "0-9a-z\u00df-\u024f"
_WORD_START = rf"(?<![{_LETTER}])(?<![a-z]')"
_WORD_END = rf"(?![{_LETTER}]|'[a-z])"
_PLACEHOLDER = re.compile(r"\b[A-Za-z]+\d\b")


class _Replacement(NamedTuple):
    text: str
    joins_left: bool  # " dot com " to ".com" takes the space before it away
    joins_right: bool


class Substitutions:
    """Replaces in one pass, in any letter case, so "he" and "she" can swap. The first entry that fits wins.

    A space at either end of what an entry finds stands for the edge of a word.
    """

    def __init__(self, entries: Sequence[Sequence[str]]) -> None:
        self._replacements: dict[str, _Replacement] = {}
        at_word_start: dict[str, list[str]] = {}
        anywhere: dict[str, list[str]] = {}
        whole_words = True
        for find, replace in _without_placeholders(entries):
            core = clean(find).lower()
            # Clean text has no run of spaces to find.
            if not core or "  " in find or core in self._replacements:
                continue
            left, right = find.startswith(" "), find.endswith(" ")
            self._replacements[core] = _replacement(replace, core, left, right)
            whole_words &= left and right and core.isascii() and has_words(core)
            group = at_word_start if left and not is_wide(core[0]) else anywhere
            ending = _WORD_END if right and not is_wide(core[-1]) else ""
            group.setdefault(core[0], []).append(re.escape(core[1:]) + ending)
        # Most texts hold nothing to replace, and their words tell that sooner than a search does.
        self._triggers = {_trigger(core) for core in self._replacements} if whole_words else None
        self._find = re.compile(f"{_WORD_START}(?:{_any_of(at_word_start)})|{_any_of(anywhere)}")

    def apply(self, text: str) -> str:
        """Takes and returns clean text."""
        if self._triggers is not None and text.isascii() and self._triggers.isdisjoint(words_of(text)):
            return text
        return self._replace(text)

    def sentence(self, text: str) -> Sentence:
        """Clean any text, apply the table, and cut the words, which is seldom done twice."""
        text = clean(text)
        if self._triggers is not None and text.isascii():
            sentence = Sentence(text)
            if self._triggers.isdisjoint(sentence.words):
                return sentence
        return Sentence(self._replace(text))

    def words(self, text: str) -> list[str]:
        return words_of(self.apply(clean(text)))

    def _replace(self, text: str) -> str:
        # The one letter whose lower case is longer would shift every position after it.
        lowered = text.replace("İ", "I").lower()
        found = self._find.search(lowered)
        if not found:
            return text
        pieces = []
        done = 0
        while found:
            replacement = self._replacements[found[0]]
            before = text[done : found.start()]
            pieces += [before.rstrip() if replacement.joins_left else before, replacement.text]
            done = found.end() + (replacement.joins_right and text.startswith(" ", found.end()))
            found = self._find.search(lowered, done)
        return " ".join("".join([*pieces, text[done:]]).split())


def _replacement(text: str, core: str, left: bool, right: bool) -> _Replacement:
    joins_left = left and _is_mark(text[:1])
    joins_right = right and _is_mark(text[-1:])
    if left and core[0].isalnum():
        text = text.lstrip()
    if right and core[-1].isalnum():
        text = text.rstrip()
    return _Replacement(text, joins_left, joins_right)


def _trigger(core: str) -> str:
    """A word that a text must have for an entry to fit: the last, as the "S" of "it's" is rarer than "IT"."""
    return words_of(core)[-1]


def _is_mark(character: str) -> bool:
    return bool(character.strip()) and not character.isalnum()


def _any_of(endings: dict[str, list[str]]) -> str:
    """A regular expression for the entries, grouped by first letter so that most are skipped at once."""
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items()) or "(?!)"


def _without_placeholders(entries: Sequence[Sequence[str]]) -> Iterable[tuple[str, str]]:
    """Resolve stand-ins such as "me2", which Program AB's tables need in order to swap two words."""
    replacements = {find.strip().lower(): replace.strip() for find, replace in entries}
    for find, replace in entries:
        yield find, _PLACEHOLDER.sub(lambda word: replacements.get(word[0].lower(), word[0]), replace)
