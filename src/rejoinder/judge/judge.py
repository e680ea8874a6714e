"""The judge: builds an exchange's pair tree, and adds up the weights of the subtrees that occur in it."""

import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

from rejoinder.bact import RuleSet, Tree
from rejoinder.conversation import Exchange, as_history
from rejoinder.errors import InputError, ModelError
from rejoinder.judge.associations import Associations
from rejoinder.judge.failures import find_evidence, name_failure
from rejoinder.judge.network import FitNetwork
from rejoinder.judge.pair_model import PairModel
from rejoinder.judge.precedent import Precedent
from rejoinder.judge.reasons import find_reasons, mark
from rejoinder.judge.relations import Relations, relate
from rejoinder.judge.utterances import Reader
from rejoinder.judge.verdict import DEFAULT_THRESHOLD, MarkedTree, Verdict
from rejoinder.lang import LANGUAGES, get_language
from rejoinder.lang.detect import detect_language
from rejoinder.messages import as_exchange, without_reasoning
from rejoinder.models.scorer import logistic
from rejoinder.models.sentence_encoders import encoder_with
from rejoinder.runtime import progress
from rejoinder.runtime.collector import without_collecting
from rejoinder.storage.files import damaged, load_json, save_json
from rejoinder.storage.model_folder import read_model, write_model

SHIPPED = Path(__file__).with_name("shipped")
REACH = 8  # turns of context that are read
_KIND, _FORMAT = "judge", 2
_BATCH = 256
_NO_CONTEXT = "there is no turn for the reply to answer"
_UNSUPPORTED = f"the language is not supported (only {' and '.join(LANGUAGES)} are)"


class Judge:
    """Safe to share between threads. A verdict depends on its own exchange alone."""

    def __init__(self, reader: Reader, rules: RuleSet, *, checks_language: bool = True) -> None:
        self.reader = reader
        self.rules = rules
        self._checks_language = checks_language

    @property
    def language(self) -> str:
        return self.reader.language.code

    @classmethod
    def load(cls, source: str | Path = "en") -> "Judge":
        """The shipped judge for "en" or "ja", or the judge in a folder."""
        if source in LANGUAGES:
            return _shipped(str(source))
        if isinstance(source, str) and len(source) == 2 and not Path(source).exists():
            get_language(source)  # raises, and names the languages
        return _open(Path(source))

    def assuming_language(self) -> "Judge":
        """The same judge, but taking every text to be in its language."""
        return Judge(self.reader, self.rules, checks_language=False)

    def save(self, folder: str | Path) -> None:
        """The folder holds its own copy of the networks, so newer shipped weights do not change it."""
        with write_model(Path(folder), _KIND, _FORMAT) as data:
            record = {"encoder": self.reader.encoder.models(), "analyser": self.reader.language.models()}
            pair_model = self.reader.pair_model
            save_json(data, "judge", record | {"language": self.language, "pair_model": bool(pair_model)})
            if pair_model:
                pair_model.save(data)
            self.reader.network.save(data)
            self.reader.precedent.save(data)
            self.reader.associations.save(data)
            self.rules.save(data, "rules")

    def check(
        self, context: object, reply: object = None, threshold: float | None = DEFAULT_THRESHOLD
    ) -> Verdict:
        """Judge a reply to the turns or messages before it, oldest first. It is coherent from `threshold` up.

        With no `reply`, the last of the messages is judged.
        """
        return self.check_many([as_exchange(context, reply)], threshold)[0]

    def check_many(
        self, exchanges: Iterable[Exchange | Mapping[str, Any]], threshold: float | None = DEFAULT_THRESHOLD
    ) -> list[Verdict]:
        threshold = checked_threshold(threshold)
        read = (each if isinstance(each, Exchange) else as_exchange(each) for each in exchanges)
        return [self._verdict(*each, threshold) for each in self.related(read)]

    def scores(self, context: str | Sequence[str], replies: Iterable[str]) -> list[float | None]:
        """The scores of several candidate replies, without reasons."""
        history = as_history(context)
        trees = self.trees(Exchange(history, reply) for reply in replies)
        return [None if isinstance(tree, str) else probability(self.rules.score(tree)) for tree in trees]

    def explain(self, context: object, reply: object = None) -> MarkedTree:
        """The pair tree with the matched subtrees marked; a bare root where nothing could be judged."""
        [tree] = self.trees([context if isinstance(context, Exchange) else as_exchange(context, reply)])
        return MarkedTree("Root") if isinstance(tree, str) else mark(tree, self.rules.matches(tree))

    def trees(self, exchanges: Iterable[Exchange]) -> Iterator[Tree | str]:
        """Each exchange's pair tree, or why it cannot be judged."""
        return (each if isinstance(each, str) else each.pair_tree() for _, each in self.related(exchanges))

    def related(self, exchanges: Iterable[Exchange]) -> Iterator[tuple[Exchange, Relations | str]]:
        """Each exchange with what its pair tree is made from, or with why it cannot be judged."""
        remaining = iter(exchanges)
        while given := list(islice(remaining, _BATCH)):
            batch = [within_reach(exchange) for exchange in given]
            obstacles = [each.obstacle or self._obstacle((*each.context, each.reply)) for each in batch]
            pairs = self.reader.pairs(
                [(*each.context, each.reply) for each, why in zip(batch, obstacles, strict=True) if not why]
            )
            with without_collecting():
                related = [
                    why or relate(self.reader, each, next(pairs))
                    for each, why in zip(batch, obstacles, strict=True)
                ]
            yield from zip(given, related, strict=True)

    def _obstacle(self, turns: Sequence[str]) -> str | None:
        if len(turns) < 2:
            return _NO_CONTEXT
        # Ahead of the language: a blank reply is wrong in any.
        if not self._checks_language or not turns[-1].strip():
            return None
        found = detect_language(turns[-3:])
        if found == self.language or (found and is_neutral(turns[-3:])):
            return None
        # A reply may quote or translate, so the user's language decides as well.
        users_turns = turns[-2::-2]
        if not is_neutral(users_turns) and detect_language(users_turns) == self.language:
            return None
        return f"the exchange is in {found}, and this judge is for {self.language}" if found else _UNSUPPORTED

    def _verdict(self, exchange: Exchange, relations: Relations | str, threshold: float) -> Verdict:
        if isinstance(relations, str):
            return Verdict.unjudged(relations)
        tree = relations.pair_tree()
        matched = self.rules.matching(tree)
        score = probability(self.rules.bias + math.fsum([self.rules.weights[rule] for rule in matched]))
        if score >= threshold:
            return Verdict(score, True, find_reasons(tree, self.rules, matched, None))
        failure = name_failure(relations, self.rules, matched)
        places = [*_places_within_reach(exchange), len(exchange.context)]
        evidence = tuple(
            quote if quote.turn is None else replace(quote, turn=places[quote.turn])
            for quote in find_evidence(relations, failure, self.language)
        )
        return Verdict(score, False, find_reasons(tree, self.rules, matched, failure), failure, evidence)


def probability(log_odds: float) -> float:
    return round(logistic(log_odds), 4)


def checked_threshold(threshold: float | None) -> float:
    if threshold is None:
        return DEFAULT_THRESHOLD
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold!r}. Give a number from 0 to 1.")
    return float(threshold)


def judge_for(texts: Iterable[str]) -> Judge:
    """The shipped judge for the texts' language. It declines exchanges in any other."""
    return _shipped(detect_language(map(without_reasoning, texts)) or LANGUAGES[0])


def prepare(code: str) -> None:
    """Download and load everything that the language's judge needs."""
    Judge.load(get_language(code).code).assuming_language().check("?", "!")


def within_reach(exchange: Exchange) -> Exchange:
    """The last turns that say something, and the reply, without any think blocks."""
    if not isinstance(exchange.reply, str):
        raise InputError(f"A reply must be a string, not {type(exchange.reply).__name__}.")
    context = tuple(without_reasoning(exchange.context[at]) for at in _places_within_reach(exchange))
    return replace(exchange, context=context, reply=without_reasoning(exchange.reply))


def _places_within_reach(exchange: Exchange) -> list[int]:
    turns = exchange.context
    spoken = (at for at in reversed(range(len(turns))) if without_reasoning(turns[at]).strip())
    return list(islice(spoken, REACH))[::-1]


def is_neutral(turns: Sequence[str]) -> bool:
    """Figures, "OK" and a product's name belong to no language in particular."""
    return all(turn.isascii() and len(turn.split(maxsplit=2)) < 3 for turn in turns)


_loading = threading.Lock()
_loaded: dict[str, Judge] = {}


def _shipped(code: str) -> Judge:
    with _loading:
        if code not in _loaded:
            _loaded[code] = _open(SHIPPED / code)
        return _loaded[code]


def _open(folder: Path) -> Judge:
    return read_model(folder, _KIND, _FORMAT, lambda data: _read(folder, data))


def _read(folder: Path, data: Path) -> Judge:
    match record := load_json(data, "judge"):
        case {"language": str(code), "encoder": dict(trained_with), "analyser": dict(analyser)} if (
            code in LANGUAGES
        ):
            encoder = encoder_with(trained_with)
        case _:
            raise damaged(data / "judge.json", "it lacks a supported language or the record of its models")
    if encoder is None:
        raise ModelError(
            f"{folder} names an encoder that no release up to this one has used ({', '.join(trained_with)}). "
            "Upgrade Rejoinder."
        )
    if analyser != get_language(code).models():
        progress.announce(
            f"{folder} was trained with another analyser, so its scores may have moved a little."
        )
    pair_model = PairModel.load(data) if record.get("pair_model") else None
    network, associations = FitNetwork.load(data), Associations.load(data)
    reader = Reader(get_language(code), encoder, network, associations, pair_model, Precedent.load(data))
    return Judge(reader, RuleSet.load(data, "rules"))
