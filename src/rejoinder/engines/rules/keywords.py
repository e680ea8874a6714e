"""Telling a rule that looks for a subject, such as `^ HUMAN ^`, from a catch-all such as `WHAT IS *`."""

from collections.abc import Sequence
from functools import lru_cache

from rejoinder.engines.rules.graph import SET
from rejoinder.engines.rules.matcher import INPUT, Step
from rejoinder.lang import Language


def is_keyword_match(words: Sequence[str], captures: Sequence[Step], language: Language) -> bool:
    spans = [(start, end) for kind, section, start, end, _ in captures if section == INPUT and kind != SET]
    if not spans:
        return False
    edges = [0, *(edge for span in spans for edge in span), len(words)]
    names_something: tuple[bool, ...] = ()
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        names_something += _are_content_words(tuple(words[start:end]), language)
    looks_anywhere = spans[0][0] == 0
    return any(names_something) and (looks_anywhere or all(names_something))


@lru_cache(maxsize=1024)
def _are_content_words(run: tuple[str, ...], language: Language) -> tuple[bool, ...]:
    """Japanese rules match by character, so a run of the pattern's own words is cut into words again."""
    tokens = language.tokenise(language.detokenise(run))
    return tuple(token.lower() not in language.function_words for token in tokens)
