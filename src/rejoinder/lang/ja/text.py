"""Japanese text to tokens and back, with Sudachi."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from rejoinder.runtime.extras import needing_extra

# Sudachi refuses over 49,149 bytes, or 65,535 once normalised, and one character (ﷺ) can grow to 33 bytes.
_LONGEST_PIECE = 1900
_PIECE = re.compile(rf".{{1,{_LONGEST_PIECE}}}(?:\Z|(?<=[。！？!?\s]))|.{{{_LONGEST_PIECE}}}", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_LATIN = "A-Za-zÀ-ÖØ-öø-ɏ"
# Latin runs are whole tokens, so two that meet (at the NUL) had a space between them.
_SPACED = re.compile(rf"[{_LATIN}0-9]\0[{_LATIN}0-9]|[{_LATIN}][,.!?]\0[{_LATIN}]")
_LATIN_RUN = re.compile(rf"https?://[!-~]+|[{_LATIN}0-9]+(?:(?:['&@._\-:/]|,(?=\d\d\d))[{_LATIN}0-9]+)*")
_per_thread = threading.local()


@cache
def dictionary() -> Any:
    with needing_extra("ja", "Japanese"):
        from sudachipy import Dictionary

        return Dictionary(dict="core")


def tokenisers() -> Any:
    """This thread's, since Sudachi's must not be shared: `full` analyses, and `quick` only cuts."""
    if not hasattr(_per_thread, "full"):
        _per_thread.quick = dictionary().create(mode="C", fields=set())
        _per_thread.full = dictionary().create(mode="C")
    return _per_thread


def pieces(text: str) -> list[str]:
    """The text in lengths that Sudachi accepts, cut after a sentence where there is one."""
    return _PIECE.findall(text) if len(text) > _LONGEST_PIECE else [text]


def tokenise(text: str) -> list[str]:
    """Sudachi's longest units. A run of Latin letters and digits, such as an address, stays whole."""
    text = _SURROGATE.sub("\ufffd", text)
    tokens: list[str] = []
    for piece in pieces(text):
        surfaces = [morpheme.raw_surface() for morpheme in tokenisers().quick.tokenize(piece)]
        if runs := list(_LATIN_RUN.finditer(piece)):
            surfaces = list(_join_within(runs, surfaces))
        tokens += " ".join(surfaces).split()
    return tokens


def detokenise(tokens: Sequence[str]) -> str:
    parts: list[str] = []
    before = ""
    for token in tokens:
        if _SPACED.search(f"{before}\0{token[:1]}"):
            parts.append(" ")
        parts.append(token)
        before = (before + token)[-2:]
    return "".join(parts)


def _join_within(runs: list[re.Match[str]], surfaces: list[str]) -> Iterator[str]:
    inside = {position for run in runs for position in range(run.start() + 1, run.end())}
    token, position = "", 0
    for surface in surfaces:
        token += surface
        position += len(surface)
        if position not in inside:
            yield token
            token = ""
