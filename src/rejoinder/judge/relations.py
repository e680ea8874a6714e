"""The node that the paper's tree lacks: how the reply relates to what was said before.

What each utterance is like says much about the bots that a judge was trained on, and little about others.
Relations carry over. A number becomes a leaf for each threshold that it passes on its way out from the
unremarkable middle, so that a subtree can say "at least" or "below": a fit of 1.2 is Fit>=0.5 and Fit>=1.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rejoinder.bact import Tree
from rejoinder.conversation import Exchange
from rejoinder.judge.answers_and_repeats import (
    ECHOES,
    SAID_AGAIN,
    answer_label,
    echo_label,
    find_repeat,
    is_due,
)
from rejoinder.judge.checks import Finding, findings
from rejoinder.judge.network import Expectation, FitNetwork
from rejoinder.judge.pair_tree import join_utterances
from rejoinder.judge.precedent import PrecedentFeatures, precedent_features
from rejoinder.judge.utterances import Pair, Reader, Utterance
from rejoinder.judge.verdict import FAILURES
from rejoinder.lang import cues_of
from rejoinder.lang.analysis import Analysis
from rejoinder.lang.cues import narrowed
from rejoinder.models.encoder import unit

RELATIONS = "Relations"
EMPTY = "Empty"
_LOOP_WORDS = 12


class Scale(NamedTuple):
    below: tuple[float, ...]
    at_least: tuple[float, ...]
    sign: int  # +1 where more speaks for the reply, -1 where against; 0 for a mere circumstance


def _steps(first: float, last: float, step: float) -> tuple[float, ...]:
    return tuple(round(first + step * count, 3) + 0.0 for count in range(round((last - first) / step) + 1))


_TIMING = Scale((*_steps(0, -3, -0.5), -4, -5), _steps(0.5, 4, 0.5), +1)
_FIT = Scale((*_steps(0, -4, -1), -6), (*_steps(0.5, 4, 0.5), 5, 6), +1)
SCALES = {
    "Fit": _FIT,
    "LastFit": _FIT,
    "Timing": _TIMING,
    "LastTiming": _TIMING,
    "CloseTiming": _TIMING,
    "Meaning": Scale(_steps(0.2, 0, -0.05), _steps(0.25, 0.65, 0.05), +1),
    "Topic": Scale(_steps(0.2, 0, -0.05), _steps(0.25, 0.65, 0.05), +1),
    "Precedent": Scale(_steps(0, -0.3, -0.025), _steps(0.025, 0.3, 0.025), +1),
    "Association": Scale((), (0.02, 0.05, 0.1, 0.15), +1),
    "Overlap": Scale((), (1, 2, 3), +1),
    "Stale": Scale((), (1, 2, 3, 5), -1),
    "Restates": Scale((), (0.6, 0.7, 0.8, 0.9), -1),
    "Loops": Scale((), (0.1, 0.15, 0.2, 0.3, 0.5), -1),
    "Length": Scale((8, 4), (16, 32, 48, 96), 0),
    "Pair": Scale(_steps(0, -5, -0.25), _steps(0.25, 4, 0.25), +1),
    **{failure.capitalize(): Scale((), _steps(-3, 4, 1), -1) for failure in FAILURES},
}
_LEAVES = {
    name: (
        [(cut, Tree(f"{name}<{cut:g}")) for cut in scale.below],
        [(cut, Tree(f"{name}>={cut:g}")) for cut in scale.at_least],
    )
    for name, scale in SCALES.items()
}


class Relations(NamedTuple):
    exchange: Exchange  # what is within reach of it
    pair: Pair
    facts: list[str]
    measures: dict[str, float]
    findings: Sequence[Finding] = ()
    features: PrecedentFeatures | None = None

    def pair_tree(self) -> Tree:
        leaves = [Tree(fact) for fact in self.facts]
        for name, value in self.measures.items():
            below, at_least = _LEAVES[name]
            leaves += [leaf for cut, leaf in below if value < cut]
            leaves += [leaf for cut, leaf in at_least if value >= cut]
        node = Tree(RELATIONS, tuple(leaves))
        return join_utterances(self.pair.turn_parse.tree, self.pair.reply_parse.tree, [node])


def relate(reader: Reader, exchange: Exchange, pair: Pair) -> Relations:
    context, reply, turn_parse, reply_parse = pair
    if not reply.text:
        return Relations(exchange, pair, [EMPTY], {})
    heard, said = turn_parse.analysis, reply_parse.analysis
    turns, wants_again = exchange.context, cues_of(reader.language.code).wants_again
    is_wanted = bool(reader.pair_model and wants_again.search(narrowed(context[-1].text)))
    repeat = find_repeat(pair, is_wanted=is_wanted)
    if repeat and repeat.is_fitting:
        # A repeat with a reason is as good as it was the first time.
        context = context[: repeat.position] or context[-1:]
        turns = turns[: repeat.position] or turns[-1:]
        facts = [repeat.label]
    else:
        found = echo_label(pair), repeat and repeat.label, answer_label(heard, said)
        # The two acts again, side by side: a subtree that joined them through the root needs seven nodes.
        facts = [*filter(None, found), f"Turn_{heard.act}", f"Reply_{said.acts[0]}"]
    turn, representations = context[-1], [each.representation for each in context]
    expected = reader.network.expect(representations) if context[1:] else turn.expectation
    measures = _expectedness(reader.network, context, expected, reply) | _closeness(context, reply)
    if repeat and is_due(repeat, pair, measures["Timing"], measures["LastTiming"]):
        facts[facts.index(repeat.label)] = "Repeat_due"
        del measures["Restates"]
    measures |= {
        "Association": reader.associations.between(turn.pieces, reply.pieces),
        "Overlap": len(turn_parse.content & reply_parse.content),
        "Length": len(said.words),
    }
    if reader.pair_model and SAID_AGAIN.intersection(facts):
        # A copy of an earlier turn is on the topic and in the right words, so these would favour it.
        measures, features = {}, None
    else:
        features = precedent_features(
            representations, turn.expectation, expected, reply.representation, reply.as_reply, measures
        )
        measures["Precedent"] = reader.precedent.estimate(features)
    if not reader.pair_model:
        measures["Loops"] = _looping(said)
    elif ECHOES.isdisjoint(facts):
        # Only a reader of the user's turn can tell whether a repeat has a purpose. An echo has none.
        odds = reader.pair_model.log_odds(replace(exchange, context=turns))
        measures |= {failure.capitalize(): value for failure, value in odds.items()}
        measures["Pair"] = -np.logaddexp.reduce(list(odds.values()))
    checked = findings(exchange, reader.language.code)
    facts += dict.fromkeys(finding.label for finding in checked)
    in_order = {name: measures[name] for name in SCALES if name in measures}
    return Relations(exchange, pair, facts, in_order, checked, features)


def _expectedness(
    network: FitNetwork, context: Sequence[Utterance], expected: Expectation, reply: Utterance
) -> dict[str, float]:
    def fit(expectation: Expectation) -> list[float]:
        return network.fit(expectation, reply.as_reply).tolist()

    measures = {"CloseTiming": fit(context[-1].expectation_at_close)[1]}
    measures["Fit"], measures["Timing"] = fit(expected)
    measures["LastFit"], measures["LastTiming"] = fit(context[-1].expectation)
    if len(context) > 2:
        measures["Stale"] = fit(context[-3].expectation)[0] - max(measures["LastFit"], 0)
    return measures


def _closeness(context: Sequence[Utterance], reply: Utterance) -> dict[str, float]:
    embeddings = np.array([turn.representation.embedding for turn in context])
    topic = unit(embeddings[-1] + embeddings[-3:-1].sum(axis=0) / 2)
    *earlier, last = (embeddings @ reply.representation.embedding).tolist()
    # Every other turn back is the replier's own.
    restates = max(earlier[::-2], default=0.0)
    return {"Meaning": last, "Topic": float(topic @ reply.representation.embedding), "Restates": restates}


def _looping(reply: Analysis) -> float:
    """The share of its pairs of words that the reply has used just before."""
    pairs = list(pairwise(word.surface for word in reply.words if word.pos != "PUNCT"))
    again = sum(pair in pairs[max(0, at - _LOOP_WORDS) : at] for at, pair in enumerate(pairs))
    return again / max(len(pairs), 1)
