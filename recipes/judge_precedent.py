"""Learns what the shipped judge adds in small talk, from people's ratings of chat bots.

The rules are set for support bots, whose failures the pair model finds. Raters of small talk care more
whether a reply takes up the turn, which the two-tower network sees better.
"""

from typing import NamedTuple

import numpy as np
from judge_negatives import REAL
from judge_rules import WEIGHTS
from judge_sources import CHAT, RATED
from sklearn.linear_model import LogisticRegression, Ridge

from rejoinder.bact import RuleSet, Tree
from rejoinder.conversation import Exchange
from rejoinder.judge.precedent import Precedent
from rejoinder.judge.relations import SCALES, Relations

FALSE_ALARMS = 0.05  # of good small talk
_CHAT = {"chat", *(name for names in CHAT.values() for name in names)}
_RIDGE, _INVERSE_PENALTY = 25, 3
_MEASURE_SPREAD = 0.15  # several times a trait's, so that these few are shrunk less
_SHIFTS = np.arange(-0.3, 0.3, 0.005)


class Example(NamedTuple):
    exchange: Exchange
    source: str
    relations: Relations

    @property
    def is_small_talk(self) -> bool:
        return self.source in RATED or str(self.exchange.dialogue).partition("/")[0] in _CHAT


def learn_precedent(
    rules: RuleSet, examples: list[Example], more: list[Example]
) -> tuple[Precedent, RuleSet]:
    """The precedent, and the rules that weigh it. `more` are rated replies that the pair model has seen."""
    rated = [each for each in examples if each.source in RATED]
    traits, measures = _fit_ratings([each for each in rated + more if each.relations.features])
    small_talk = _fit_small_talk([each for each in examples if each.relations.features])

    def scores(chosen: list[Example]) -> np.ndarray:
        return np.array([rules.score(each.relations.pair_tree()) for each in chosen])

    def estimates(chosen: list[Example], precedent: Precedent) -> np.ndarray:
        features = (each.relations.features for each in chosen)
        return np.array([precedent.estimate(each) if each else 0 for each in features])

    def shifted(shift: float) -> Precedent:
        return Precedent(traits, np.r_[measures[:-1], measures[-1] + shift], small_talk)

    # An equal say for the rules and the precedent. A fitted weight would suit the rated bots, and no others.
    slope = scores(rated).std() / estimates(rated, shifted(0)).std()
    good = [each for each in examples if each.is_small_talk and each.exchange.label == REAL]
    by_rules = scores(good)
    precedent = next(
        each
        for each in map(shifted, _SHIFTS)
        if np.mean(by_rules + slope * estimates(good, each) < 0) <= FALSE_ALARMS
    )
    return precedent, _staircase(slope)


def _fit_ratings(rated: list[Example]) -> tuple[np.ndarray, np.ndarray]:
    traits, measures, _ = map(np.array, zip(*(each.relations.features for each in rated), strict=True))
    scales = _MEASURE_SPREAD / measures[:, :-1].std(axis=0)
    weights = np.array([WEIGHTS[each.source] for each in rated])
    labels = np.array([each.exchange.label for each in rated])
    model = Ridge(_RIDGE).fit(
        np.c_[traits, measures[:, :-1] * scales], labels - labels.mean(), weights / weights.max()
    )
    of_traits, of_measures = np.split(model.coef_, [traits.shape[1]])
    return of_traits, np.r_[of_measures * scales, model.intercept_]


def _fit_small_talk(examples: list[Example]) -> np.ndarray:
    contexts = np.array([each.relations.features.context[:-1] for each in examples])
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300)
    model.fit(contexts, [each.is_small_talk for each in examples])
    return np.r_[model.coef_[0], model.intercept_]


def _staircase(slope: float) -> RuleSet:
    """A line through 0, as a rule for each threshold. None is at 0, where support replies lie."""
    below, at_least, _ = SCALES["Precedent"]
    step = slope * at_least[0]
    return RuleSet.from_rules(
        [(Tree(f"Precedent<{cut:g}"), -step) for cut in below if cut]
        + [(Tree(f"Precedent>={cut:g}"), step) for cut in at_least]
    )
