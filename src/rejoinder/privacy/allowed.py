"""The owner's own details, which are never redacted or withheld however they are spaced or cased."""

import re
from collections.abc import Sequence
from typing import TypeVar

from rejoinder.privacy.en.details import ABBREVIATIONS
from rejoinder.privacy.patterns import ADDRESS, NAME, Cover, Line, Span
from rejoinder.privacy.values import Value

Stretch = TypeVar("Stretch", Span, Value)

_PIECE = re.compile(r"[a-z]+|[0-9]+|\w")
_JAPANESE_BLOCK_WORDS = re.compile(r"丁目|番地?|号|(?<=[0-9])[ーｰの](?=[0-9])")
_SHORTEST_PHONE_NUMBER = 7
_LONGEST_COUNTRY_CODE = 3


def _pieces(lower: str) -> list[str]:
    found = _PIECE.findall(_JAPANESE_BLOCK_WORDS.sub(" ", lower))
    return [ABBREVIATIONS.get(piece, piece) for piece in found]


def _dialled(lower: str) -> str:
    return "".join(re.findall("[0-9]", lower.replace("(0)", ""))).lstrip("0")


class Allowed:
    def __init__(self, texts: Sequence[str]) -> None:
        entries = [lower for text in texts if _pieces(lower := Line(text).lower)]
        self._spelt = [f" {' '.join(_pieces(entry))} " for entry in entries]
        self._numbers = [
            number for entry in entries if len(number := _dialled(entry)) >= _SHORTEST_PHONE_NUMBER
        ]
        loosely = (
            r"[\W_]{0,3}".join(re.findall(r"[^\W_]", entry))
            for entry in sorted(entries, key=len, reverse=True)
        )
        self._written = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(loosely)})(?![a-z0-9])") if entries else None

    def without(self, line: Line, spans: list[Stretch]) -> list[Stretch]:
        """The spans that are not allowed."""
        if self._written is None or not spans:
            return spans
        cover = Cover(line, (Span(*match.span(), "") for match in self._written.finditer(line.lower)))
        allowed = Cover(
            line, [span for span in spans if self._allows(line.lower[span.start : span.end], span, cover)]
        )
        # The postcode within an allowed address is allowed with it.
        return [span for span in spans if not allowed.holds(span.start, span.end)]

    def _allows(self, text: str, span: Span | Value, cover: Cover) -> bool:
        core = re.search(r"[^\W_](?:.*[^\W_])?", text, re.DOTALL)
        if core and cover.holds(span.start + core.start(), span.start + core.end()):
            return True
        if span.kind in (ADDRESS, NAME):
            spelt = f" {' '.join(_pieces(text))} "
            # An address may be given with or without its town, and a name without its surname.
            return any(
                spelt in entry or (span.kind == ADDRESS and entry in spelt and re.search("[0-9]", entry))
                for entry in self._spelt
            )
        return not re.search("[a-z]", text) and any(
            _same_number(_dialled(text), known) for known in self._numbers
        )


def _same_number(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) >= max(_SHORTEST_PHONE_NUMBER, len(long) - _LONGEST_COUNTRY_CODE) and long.endswith(
        short
    )
