"""A category's pattern, `that` and topic as one path through the graph."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rejoinder.engines.rules.graph import NEXT, PRIORITY, SET, STAR, WILDCARDS, WORD, Edge
from rejoinder.engines.rules.markup import Content
from rejoinder.engines.rules.substitutions import Substitutions
from rejoinder.engines.rules.text import SENTENCE_ENDS, clean, has_words, is_plain, words_of

# "C#" and "USER_ID" hold no wildcard.
_OPERATOR = re.compile(r"([*^]|(?<![A-Za-z0-9])(?:[_#](?![A-Za-z0-9])|\$(?=[^\W\d_])))")
_ANYTHING: list[Edge] = [(STAR, "")]


class PatternError(Exception):
    """Why a category can never match."""


class PatternPath(NamedTuple):
    edges: list[Edge]
    rewritten: bool  # the author's text had marks, or words that `normal` replaces


class PatternReader:
    """Normalises patterns as inputs are normalised, so that "I DON'T KNOW!" matches what it says."""

    def __init__(self, normal: Substitutions, properties: Mapping[str, str]) -> None:
        self._normal = normal
        self._properties = properties

    def path(self, parts: Mapping[str, Content]) -> PatternPath:
        edges, rewritten = self.pattern(parts.get("pattern", ""))
        if not edges:
            raise PatternError("its pattern is missing or empty")
        context = [self.pattern(parts[name]) if name in parts else None for name in ("that", "topic")]
        sections = [part.edges if part and part.edges else _ANYTHING for part in context]
        while sections and sections[-1] == _ANYTHING:
            sections.pop()
        for section in sections:
            edges += [(NEXT, ""), *section]
        return PatternPath(edges, rewritten)

    def pattern(self, content: Content) -> PatternPath:
        edges: list[Edge] = []
        rewritten = False
        for node in [content] if isinstance(content, str) else content:
            if isinstance(node, str):
                rewritten |= self._add_text(node, edges)
                continue
            tag, attributes, inner = node
            name = attributes.get("name", inner)
            if tag not in ("set", "bot") or not isinstance(name, str):
                raise PatternError(f"its pattern holds a <{tag}> that AIML does not allow there")
            name = name.strip().lower()
            if tag == "set":
                edges.append((SET, name))
            elif words := self._normal.words(self._properties.get(name, "")):
                edges += [(WORD, word) for word in words]
            else:
                raise PatternError("its pattern holds a bot property that has no value")
        return PatternPath(edges, rewritten)

    def _add_text(self, text: str, edges: list[Edge]) -> bool:
        rewritten = False
        pieces = _OPERATOR.split(clean(text))
        for operator, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            if operator in WILDCARDS:
                edges.append((WILDCARDS[operator], ""))
            if not (piece := piece.strip()):
                continue
            normal = self._normal.apply(piece)
            words = words_of(normal)
            if normal != piece or not is_plain(piece):
                rewritten |= "".join(words) != piece.upper().replace(" ", "") or normal != piece
                if edges and not has_words(normal):
                    # The "?" of "WHO IS *?" is decoration, but "* + *" must not come to mean "* *".
                    words = [word for word in words if word not in SENTENCE_ENDS + ",、\"'「」"]
            kind = PRIORITY if operator == "$" else WORD
            edges += [(WORD if position else kind, word) for position, word in enumerate(words)]
        return rewritten
