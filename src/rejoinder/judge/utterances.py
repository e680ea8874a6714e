"""Reads each utterance once, and remembers the latest few thousand."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import xxhash

from rejoinder.bact import Tree
from rejoinder.judge.associations import Associations
from rejoinder.judge.network import Expectation, FitNetwork, Offer, Representation
from rejoinder.judge.pair_model import PairModel
from rejoinder.judge.pair_tree import utterance_tree
from rejoinder.judge.plain_text import likeness, plain, trigrams
from rejoinder.judge.precedent import Precedent
from rejoinder.lang import Language
from rejoinder.lang.analysis import Analysis
from rejoinder.models.encoder import Encoder, Encoding

_REMEMBERED = 2048
_ENCODED_AT_ONCE = 64

Value = TypeVar("Value")


@dataclass(frozen=True)
class Utterance:
    """What is known of every turn within reach. What only one role needs waits until it is asked for."""

    text: str  # plain
    trigrams: frozenset[str]
    pieces: np.ndarray
    representation: Representation
    close: Representation | None  # of its last sentence alone, if it has several
    network: FitNetwork

    @cached_property
    def expectation(self) -> Expectation:
        """What should follow, going by this turn alone."""
        return self.network.expect([self.representation])

    @cached_property
    def expectation_at_close(self) -> Expectation:
        return self.network.expect([self.close]) if self.close else self.expectation

    @cached_property
    def as_reply(self) -> Offer:
        return self.network.offer(self.representation)

    def likeness(self, other: "Utterance") -> float:
        return likeness(self.trigrams, other.trigrams)


@dataclass(frozen=True, slots=True)
class Parse:
    """What is known only of the reply and the turn before it."""

    analysis: Analysis
    tree: Tree
    content: frozenset[str]  # the base forms of the content words


class Recent(Generic[Value]):
    """The results of a function of many texts, for the texts last asked about. Keyed by their hashes."""

    def __init__(self, compute: Callable[[Sequence[str]], Iterable[Value]]) -> None:
        self._compute = compute
        self._values: OrderedDict[bytes, Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, texts: Iterable[str]) -> dict[str, Value]:
        keys = {
            text: xxhash.xxh3_128_digest(text.encode(errors="surrogatepass")) for text in dict.fromkeys(texts)
        }
        with self._lock:
            found = {text: self._values[key] for text, key in keys.items() if key in self._values}
        # Outside the lock: two threads may do the same work, but neither waits for the other's.
        if missing := [text for text in keys if text not in found]:
            found.update(zip(missing, self._compute(missing), strict=True))
        with self._lock:
            for text, key in keys.items():
                self._values[key] = found[text]
                self._values.move_to_end(key)
            while len(self._values) > _REMEMBERED:
                self._values.popitem(last=False)
        return found


class Pair(NamedTuple):
    """An exchange, read."""

    context: list[Utterance]
    reply: Utterance
    turn_parse: Parse
    reply_parse: Parse


class Reader:
    """Everything of a judge but its rules. Judges that share one share its memory too."""

    def __init__(
        self,
        language: Language,
        encoder: Encoder,
        network: FitNetwork,
        associations: Associations,
        pair_model: PairModel | None,
        precedent: Precedent,
    ) -> None:
        """Judges of format 1 have no pair model."""
        self.pair_model = pair_model
        self.precedent = precedent
        self.language = language
        self.encoder = encoder
        self.network = network
        self.associations = associations
        self._utterances = Recent(self._read_all)
        self._parses = Recent(lambda texts: map(_parse, self.language.analyse(texts)))

    def pairs(self, exchanges: Sequence[Sequence[str]]) -> Iterator[Pair]:
        """Each exchange is its turns and then its reply."""
        parses = self._parses.get(text for turns in exchanges for text in turns[-2:])
        utterances = self._utterances.get(text for turns in exchanges for text in turns)
        for turns in exchanges:
            *context, reply = (utterances[text] for text in turns)
            heard, said = parses[turns[-2]], parses[turns[-1]]
            resolved = self.language.resolve(heard.analysis, said.analysis)
            yield Pair(context, reply, heard, said if resolved == said.analysis else _parse(resolved))

    def _read_all(self, raw: Sequence[str]) -> Iterator[Utterance]:
        """One network at a time, so that its weights stay in the processor's cache."""
        for start in range(0, len(raw), _ENCODED_AT_ONCE):
            texts = list(map(plain, raw[start : start + _ENCODED_AT_ONCE]))
            yield from list(map(self._read, texts, list(map(self.encoder.encode, texts))))

    def _read(self, text: str, encoding: Encoding) -> Utterance:
        start = self.encoder.last_sentence(encoding.ids)
        close = self.network.read(encoding.from_piece(start)) if start > 1 else None
        return Utterance(text, trigrams(text), encoding.ids, self.network.read(encoding), close, self.network)


def _parse(analysis: Analysis) -> Parse:
    content = frozenset(word.base for word in analysis.words if word.is_content or word.pos == "NUM")
    return Parse(analysis, utterance_tree(analysis), content)
