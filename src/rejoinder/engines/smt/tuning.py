"""Choosing the weights: minimum-risk training on growing lists of each turn's best replies.

Against one real reply, BLEU hangs on a handful of 4-gram matches, and it rewards strings of common words and
repeating the question. So the objective is the expected BLEU-3, less a charge for each of those faults.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, minimize

from rejoinder.conversation import Conversation, Exchange
from rejoinder.engines.smt.decoder import Beam, Decoder, Derivation
from rejoinder.engines.smt.engine import HISTORY_TURNS, SmtEngine, Stimulus
from rejoinder.engines.smt.nbest import Words
from rejoinder.engines.smt.reply_quality import attested, echoed_share, repeated_share
from rejoinder.engines.smt.weights import DISTORTION, LANGUAGE_MODEL
from rejoinder.errors import InputError
from rejoinder.runtime import progress
from rejoinder.storage.ragged import offsets_of

FEWEST_PAIRS = 40
_CHECKING_SHARE = 4  # one pair in this many is held out, to check the result
_BEAM = Beam(100, 20)
_LIST_SIZE = 6
_JITTER = 0.25  # each turn is also decoded with weights perturbed by this share, to diversify its n-best list
_STEP_COST = 0.05  # the L2 penalty on a round's change of weights
_BLEU_ORDER = 3
# Columns of a reply's tally, after the matches and then the counts of its 1- to 3-grams.
_REPLIES, _REFERENCE_WORDS, _ECHO, _REFERENCE_ECHO, _UNATTESTED, _REPEATED = range(6, 12)


class Quality(NamedTuple):
    bleu: float  # of 1- to 3-grams, lower-cased and smoothed; 0 to 100
    length_ratio: float  # to the real replies
    excess_echo: float  # how much more of the turn the replies repeat than the real ones do
    unattested: float  # share of words that end no known 4-gram
    repeated: float  # share of word pairs that the reply has already said

    @property
    def objective(self) -> float:
        faults = (
            np.log(self.length_ratio) ** 2
            + 2 * max(self.excess_echo, 0)
            + self.unattested / 2
            + 3 * self.repeated
        )
        return float(np.log(self.bleu) - faults)


class Tuned(NamedTuple):
    """`before` and `after` are measured on pairs that the search for weights did not see."""

    weights: dict[str, float]
    before: Quality
    after: Quality
    pairs: int

    @property
    def improved(self) -> bool:
        return self.after.objective > self.before.objective


class _Example(NamedTuple):
    stimulus: Stimulus
    reference: Words


def sample_exchanges(
    conversations: Iterable[Conversation], count: int, speakers: Sequence[str] = ()
) -> list[Exchange]:
    """An even, repeatable sample of the replies in any number of conversations, in random order."""
    random = np.random.default_rng(0)
    positions = ((each, position) for each in conversations for position in each.reply_positions(speakers))
    exchanges = []
    for conversation, position in heapq.nsmallest(count, positions, key=lambda _: random.random()):
        *context, reply = (
            turn.text for turn in conversation.turns[max(position - HISTORY_TURNS, 0) : position + 1]
        )
        exchanges.append(Exchange(tuple(context), reply))
    return exchanges


def tune(
    engine: SmtEngine, exchanges: Sequence[Exchange], rounds: int = 6, held: Collection[str] = ()
) -> Tuned:
    """Search for better decoder weights, but for those `held`, on exchanges that it was not trained on."""
    decoder = replace(engine.decoder, beam=_BEAM)
    examples = [
        _Example(engine.stimulus(each.context), tuple(engine.encode(each.reply).tolist()))
        for each in exchanges
    ]
    examples = [each for each in examples if each.reference and len(decoder.covered(each.stimulus.turn))]
    if len(examples) < FEWEST_PAIRS:
        raise InputError(
            f"Tuning needs at least {FEWEST_PAIRS} pairs with words that the bot knows, and these logs have "
            f"{len(examples)}. Give more conversations like those it was trained on."
        )
    split = len(examples) // _CHECKING_SHARE
    checking, fitting = examples[:split], examples[split:]
    lists: list[dict[bytes, np.ndarray]] = [{} for _ in fitting]
    random = np.random.default_rng(0)
    weights, bounds = decoder.weights, _bounds(engine.weights, held)
    with progress.task("Tuning the weights", rounds * len(fitting)) as advance:
        for _ in range(rounds):
            for example, candidates in zip(fitting, lists, strict=True):
                for tried in weights, _jittered(weights, bounds, random):
                    _add_candidates(replace(decoder, weights=tried), example, candidates)
                advance(1)
            weights = _minimise_risk(lists, weights, bounds).round(4)
    before, after = (
        _measure(replace(engine.decoder, weights=tried), checking) for tried in (decoder.weights, weights)
    )
    return Tuned(dict(zip(engine.weights, weights.tolist(), strict=True)), before, after, len(examples))


def _bounds(weights: dict[str, float], held: Collection[str]) -> np.ndarray:
    """The lower and upper bound of each weight."""
    bounds = np.array([(-np.inf, np.inf)] * len(weights))
    bounds[DISTORTION, 0] = 0  # the search assumes that jumps are not rewarded
    for place, (name, weight) in enumerate(weights.items()):
        if place == LANGUAGE_MODEL or name in held:  # only the ratios matter, so one is always held
            bounds[place] = weight
    return bounds


def _jittered(weights: np.ndarray, bounds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    spread = _JITTER * np.maximum(abs(weights), abs(weights[LANGUAGE_MODEL]))
    return np.clip(random.normal(weights, spread), *bounds.T)


def _decode(decoder: Decoder, stimulus: Stimulus, count: int) -> list[Derivation]:
    return decoder.decode(stimulus.source, count, len(stimulus.context))


def _add_candidates(decoder: Decoder, example: _Example, candidates: dict[bytes, np.ndarray]) -> None:
    for derivation in _decode(decoder, example.stimulus, _LIST_SIZE):
        features = decoder.features(derivation)
        if (key := features.tobytes()) not in candidates:
            candidates[key] = np.concatenate([features, _tally(decoder, derivation.words, example)])


def _measure(decoder: Decoder, examples: Sequence[_Example]) -> Quality:
    tallies = (_tally(decoder, _decode(decoder, each.stimulus, 1)[0].words, each) for each in examples)
    return _quality(np.sum(list(tallies), axis=0))


def _tally(decoder: Decoder, reply: Words, example: _Example) -> np.ndarray:
    """A reply's sufficient statistics: counts whose sum over replies gives a Quality."""
    orders, turn = range(1, _BLEU_ORDER + 1), example.stimulus.turn.tolist()
    return np.array(
        [
            *((_ngrams(reply, n) & _ngrams(example.reference, n)).total() for n in orders),
            *(max(len(reply) - n + 1, 0) for n in orders),
            1,
            len(example.reference),
            echoed_share(reply, turn),
            echoed_share(example.reference, turn),
            1 - attested(decoder.language_model.score(reply)),
            repeated_share(reply),
        ]
    )


def _ngrams(words: Words, n: int) -> Counter[Words]:
    return Counter(words[start : start + n] for start in range(len(words) - n + 1))


def _quality(tally: np.ndarray) -> Quality:
    matches, counts = tally[:_BLEU_ORDER], tally[_BLEU_ORDER : 2 * _BLEU_ORDER]
    length_ratio = counts[0] / tally[_REFERENCE_WORDS]
    log_bleu = np.log((matches + 1) / (counts + 1)).mean() + min(1 - 1 / length_ratio, 0)
    shares = (
        np.array([tally[_ECHO] - tally[_REFERENCE_ECHO], tally[_UNATTESTED], tally[_REPEATED]])
        / tally[_REPLIES]
    )
    return Quality(100 * float(np.exp(log_bleu)), float(length_ratio), *shares.tolist())


def _minimise_risk(
    lists: Sequence[dict[bytes, np.ndarray]], start: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """The weights near `start` that do best if each reply is drawn from its list by a softmax of scores."""
    sizes = [len(candidates) for candidates in lists]
    firsts = offsets_of(sizes)[:-1]
    rows = np.array([row for candidates in lists for row in candidates.values()])
    features, tallies = np.split(rows, [len(start)], axis=1)

    def loss(tally: np.ndarray) -> float:
        return -_quality(tally).objective

    def risk(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = features @ weights
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes))
        chances /= np.repeat(np.add.reduceat(chances, firsts), sizes)
        expected, step = chances @ tallies, weights - start
        costs = tallies @ approx_fprime(expected, loss, 1e-5)
        costs -= np.repeat(np.add.reduceat(chances * costs, firsts), sizes)
        return loss(expected) + _STEP_COST * step @ step, (chances * costs) @ features + 2 * _STEP_COST * step

    return minimize(risk, start, jac=True, method="L-BFGS-B", bounds=bounds).x
