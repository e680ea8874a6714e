"""Runs a spaCy pipeline's networks over tokens that a language has already cut and normalised."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

Result = TypeVar("Result")

# A long turn is read at its start, which meets the turn before, and its end, which the next one meets.
HEAD_TOKENS, TAIL_TOKENS = 120, 40
_BATCH_TEXTS = 200
_MOST_REMEMBERED_WORDS = 100_000


@dataclass(slots=True, eq=False)
class Token:
    text: str  # what the networks read
    norm: str  # what the rules read: lower-cased and in a standard spelling
    space_after: bool = False
    starts_sentence: bool = False  # for certain; the parser may find more
    may_be_entity: bool = False
    is_name: bool = False  # part of a name that the lexicon knows
    base: str = ""
    tag: str = ""  # in the language's own tag set
    inflection: str = ""
    pos: str = ""
    dep: str = ""
    entity: str = ""  # the recogniser's label
    starts_entity: bool = False
    index: int = 0
    head: int = -1
    children: list["Token"] = field(default_factory=list)

    def child(self, *deps: str) -> "Token | None":
        return next((child for child in self.children if child.dep in deps), None)


class Parser:
    """Loads on first use. A spaCy pipeline is not safe to share, so threads take turns, batch by batch."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self._load = load
        self._pipeline: Any = None
        self._encoder: Any = None
        self._recogniser: Any = None
        self._lock = threading.Lock()

    def analyse(
        self, texts: Sequence[str], cut: Callable[[str], list[Token]], read: Callable[[list[Token]], Result]
    ) -> list[Result]:
        """`read` the parsed tokens of each text. A text that repeats is parsed once."""
        distinct = list(dict.fromkeys(texts))
        results: dict[str, Result] = {}
        for start in range(0, len(distinct), _BATCH_TEXTS):
            batch = distinct[start : start + _BATCH_TEXTS]
            utterances = [_shorten(cut(text)) for text in batch]
            if worded := [tokens for tokens in utterances if tokens]:
                with self._lock:
                    self._annotate(worded)
            results.update(zip(batch, map(read, utterances), strict=True))
        return [results[text] for text in texts]

    def _annotate(self, utterances: list[list[Token]]) -> None:
        from rejoinder.lang.networks import Recogniser, TokenEncoder

        if self._pipeline is None:
            pipeline = _with_numpy_blas(self._load())
            self._encoder = TokenEncoder(pipeline.get_pipe("tok2vec").model)
            self._pipeline, self._recogniser = pipeline, Recogniser(pipeline.get_pipe("ner"))
        vocab = self._pipeline.vocab
        # spaCy keeps every word that it sees, which a server cannot afford for ever.
        with self._pipeline.memory_zone() if len(vocab) > _MOST_REMEMBERED_WORDS else nullcontext():
            docs = [make_doc(vocab, tokens) for tokens in utterances]
            self._parse(docs)
            for doc, tokens in zip(docs, utterances, strict=True):
                _copy_annotations(doc, tokens)
            self._recognise(docs, utterances)

    def _parse(self, docs: list[Any]) -> None:
        for name, component in self._pipeline.pipeline:
            if name == "tok2vec":
                component.set_annotations(docs, self._encoder.vectors(docs))
            elif name != "ner":
                component.set_annotations(docs, component.predict(docs))

    def _recognise(self, docs: list[Any], utterances: list[list[Token]]) -> None:
        # Many turns hold nothing that could be a name or a number.
        chosen = [n for n, tokens in enumerate(utterances) if any(token.may_be_entity for token in tokens)]
        tokens = [token for n in chosen for token in utterances[n]]
        for start, end, label in self._recogniser.find([docs[n] for n in chosen]) if chosen else ():
            tokens[start].starts_entity = True
            for token in tokens[start:end]:
                token.entity = label


def sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    starts = [token.index for token in tokens if token.starts_sentence]
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        yield tokens[start:end]


def entity_spans(tokens: list[Token]) -> Iterator[list[Token]]:
    for first in tokens:
        if first.starts_entity:
            end = first.index + 1
            while end < len(tokens) and tokens[end].entity and not tokens[end].starts_entity:
                end += 1
            yield tokens[first.index : end]


def _shorten(tokens: list[Token]) -> list[Token]:
    if len(tokens) <= HEAD_TOKENS + TAIL_TOKENS:
        return tokens
    starts = [position for position, token in enumerate(tokens) if token.starts_sentence]
    head = max((start for start in starts if HEAD_TOKENS // 2 < start <= HEAD_TOKENS), default=HEAD_TOKENS)
    earliest = len(tokens) - TAIL_TOKENS
    tail = min((start for start in starts if start >= earliest), default=earliest)
    tokens[tail].starts_sentence = True
    return tokens[:head] + tokens[tail:]


def _with_numpy_blas(pipeline: Any) -> Any:
    """NumPy's BLAS is twice as fast as Thinc's. Set layer by layer, it leaves other pipelines alone."""
    from thinc.api import NumpyOps

    ops = NumpyOps(use_blis=False)
    for _, component in pipeline.pipeline:
        for layer in component.model.walk():
            layer.ops = ops
    return pipeline


def make_doc(vocab: Any, tokens: list[Token]) -> Any:
    from spacy.tokens import Doc

    doc = Doc(vocab, words=[token.text for token in tokens], spaces=[token.space_after for token in tokens])
    for position, token in enumerate(tokens):
        if token.starts_sentence:
            doc[position].is_sent_start = True
        if "'" in token.text:
            doc[position].norm_ = token.norm
    return doc


def _copy_annotations(doc: Any, tokens: list[Token]) -> None:
    for parsed, token in zip(doc, tokens, strict=True):
        token.index = parsed.i
        token.tag = token.tag or parsed.tag_
        token.pos = parsed.pos_
        # GiNZA marks the head of each phrase in its label.
        token.dep = parsed.dep_.removesuffix("_bunsetu")
        token.starts_sentence = bool(parsed.is_sent_start)
        if (head := parsed.head.i) != token.index:
            token.head = head
            tokens[head].children.append(token)
