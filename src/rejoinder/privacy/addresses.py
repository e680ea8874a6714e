"""An address in any format is a chain of short pieces between commas, so one piece gives the rest away."""

from collections.abc import Iterator
from itertools import groupby

from rejoinder.privacy.en import wording as en
from rejoinder.privacy.patterns import ADDRESS, LATIN_WORD, Cover, Line, Span, lazy

_GRAMMAR = "|".join(sorted(en.GRAMMAR | en.NOT_IN_AN_ADDRESS))
_WORD = rf"(?!(?:{_GRAMMAR})\b)#?\w[\w'/#-]{{0,24}}+(?:\.(?= [0-9]))?"
_PIECE = rf"(?:the )?{_WORD}(?: {_WORD}){{0,4}}"
_CHAIN = lazy(rf"(?<![\w'/#@.:$£€-]){_PIECE}(?:, {_PIECE}){{1,6}}")
_WRITTEN_WORD = lazy(r"[^ ,]+")


def whole_addresses(line: Line, private: list[Span]) -> Iterator[Span]:
    """The chains that hold part of an address, or a dwelling in a turn that speaks of where something is."""
    found = [span for span in private if span.kind == ADDRESS]
    if not found and en.DWELLINGS.isdisjoint(line.cues):
        return
    known = Cover(line, found)
    for chain in _CHAIN.regex.finditer(line.lower):
        for start, end in _written_alike(line, *chain.span()):
            if known.touches(start, end) or _places_a_dwelling(line, start, end):
                yield Span(start, end, ADDRESS)


def _places_a_dwelling(line: Line, start: int, end: int) -> bool:
    text = line.lower[start:end]
    if ", " not in text or en.DWELLINGS.isdisjoint(LATIN_WORD.findall(text)):
        return False
    is_a_destination = line.plain[start].isupper() and line.lower.endswith((" to ", " at "), 0, start)
    return is_a_destination or any(map(str.isdigit, text)) or not en.ADDRESS_CUES.isdisjoint(line.cues)


def _written_alike(line: Line, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Someone who gives an address its capitals marks where it ends with a word that has none."""
    if line.plain[start + 1 : end] == line.lower[start + 1 : end]:
        yield start, end
        return
    words = _WRITTEN_WORD.regex.finditer(line.plain, start, end)
    for is_small, run in groupby(
        words, lambda word: word[0].isalpha() and word[0].islower() and word[0] not in en.LINKS
    ):
        if not is_small:
            inside = list(run)
            yield inside[0].start(), inside[-1].end()
