"""Text to the words that patterns match, and a template's output to a reply.

As AIML 2.0 suggests, each Japanese character counts as a word. A tokeniser cuts a keyword differently in
different sentences, and a pattern would then miss it.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial

_UNSPACED = (
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
_WORD = re.compile(rf"[A-Za-z0-9]+(?![^\W_])|[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+")
_ASCII_WORDS = re.sub(rb"[^A-Z0-9]", b" ", bytes(range(256)).upper())
_SYMBOL = re.compile(r"\S")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_GAP = re.compile(r"(?<=(\S)) (?=(\S))")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?](?:\s|$))")
_LINE_BREAK = re.compile(r" ?\n[ \n]*")
_CUT_AFRESH = 500  # characters; a longer sentence keeps the places of its words

# A template's own tabs and line ends are collapsed when it is read, and a user's by `clean`.
HARD_SPACE = "\t"
SENTENCE_ENDS = ".!?。！？"


def clean(text: str) -> str:
    """One spelling for full-width and half-width forms, for quotes and for white space."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES)
    return " ".join(text.split())


def is_plain(text: str) -> bool:
    return text.isascii() and text.replace(" ", "").isalnum()


def is_wide(character: str) -> bool:
    return (
        character >= "\u3000"
        and unicodedata.east_asian_width(character) in "WFH"
        and (
            unicodedata.category(character) != "So"  # an emoji
        )
    )


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def words_of(text: str) -> list[str]:
    """The words of clean text, in capitals. Marks and emoji count only in a text that has no words."""
    if text.isascii() and (words := text.encode().translate(_ASCII_WORDS).decode().split()):
        return words
    return [word.upper() for word in _WORD.findall(text) or _SYMBOL.findall(text)]


def spellings_of(text: str) -> list[str]:
    return _WORD.findall(text)


class Sentence:
    """Clean text and its words. An empty one has a single empty word, so that `*` matches it."""

    __slots__ = ("_spans", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = words_of(text) or [""]
        self._spans: Sequence[tuple[int, int]] = ()

    def between(self, start: int, end: int) -> str:
        """Some of the words as they were written, with the marks among them."""
        text = self.text
        if len(text) < _CUT_AFRESH and text.isascii() and self.words[0].isalnum():
            blanked = text.encode().translate(_ASCII_WORDS)
            from_start, to_end = (
                blanked.split(None, start)[-1],
                blanked.rsplit(None, len(self.words) - end)[0],
            )
            return text[-len(from_start) : len(to_end)]
        if not self._spans:
            found = list(_WORD.finditer(text)) or _SYMBOL.finditer(text)
            self._spans = [word.span() for word in found] or [(0, 0)]
        return text[self._spans[start][0] : self._spans[end - 1][1]]


NO_SENTENCE = Sentence("")


class Splitter:
    """Cuts text into sentences. A full stop inside "3.14" or "example.com" ends none."""

    def __init__(self, ends: str | None) -> None:
        self.ends = ends or SENTENCE_ENDS
        marks = f"[{re.escape(self.ends)}]"
        self._end = re.compile(rf"({marks}(?<!\.(?=[A-Za-z0-9])){marks}*[\"')」』]*)")

    def split(self, text: str) -> list[str]:
        """The sentences that have words, with their end marks; failing those, the whole text."""
        pieces = self._end.split(text)
        if len(pieces) == 1:
            return [text] if text else []
        if len(pieces) == 3 and not pieces[2]:
            return [text]
        pairs = zip(pieces[::2], [*pieces[1::2], ""], strict=True)
        return [body.lstrip() + end for body, end in pairs if has_words(body)] or [text]


def squeeze(text: str) -> str:
    """Collapse the spaces of rendered text, and keep its line breaks."""
    while "  " in text:
        text = text.replace("  ", " ")
    return text.strip(" ")


def tidy(text: str, detokenise: Callable[[Sequence[str]], str]) -> str:
    """Remove the spaces that the layout of an AIML file leaves in a reply."""
    text = _SPACE_BEFORE_MARK.sub("", squeeze(text))
    if not text.isascii():
        text = _GAP.sub(partial(_closed_gap, detokenise), text)
    if "\n" in text:
        text = _LINE_BREAK.sub("\n", text)
    if HARD_SPACE in text:
        text = squeeze(text.replace(HARD_SPACE, " "))
    return text.strip()


def _closed_gap(detokenise: Callable[[Sequence[str]], str], gap: re.Match[str]) -> str:
    wide = is_wide(gap[1]) + is_wide(gap[2])
    return "" if wide == 2 or (wide and " " not in detokenise(gap.groups())) else " "
