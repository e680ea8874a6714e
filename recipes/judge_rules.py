"""Learns the shipped judge's word associations and its rules."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from faq_data import written_faqs
from judge_corpora import EncodedCorpus
from judge_examples import has_written, written
from judge_faqs import faq_group
from judge_grammar import Grammar
from judge_lessons import PASSES
from judge_negatives import REAL, WRONG, Negatives, cut_off, is_distinctive
from judge_sources import (
    CHAT,
    DESKS,
    LABELLED,
    MEASURING,
    RATED,
    RULES,
    SUPPORT,
    WRITTEN_FOR_RULES,
    corpus_replies,
    is_bare_fallback,
    labelled,
    part_of,
    support_replies,
)
from scipy import sparse

from rejoinder.association.fisher import log_p_values
from rejoinder.bact import RuleSet, Tree, boost_logistic
from rejoinder.conversation import Exchange
from rejoinder.judge.answers_and_repeats import SAID_AGAIN
from rejoinder.judge.associations import PIECE_BITS, Associations
from rejoinder.judge.reasons import SIGNS
from rejoinder.judge.training import GIVEN_RULES

FALSE_ALARMS = 0.025
# Of an example, against 1 for the rest. ConTurE's labels are overall impressions, not quite coherence.
WEIGHTS = {
    "en-dbdc3": 2,
    "ja-dbdc2": 2,
    "written": 2,
    "en-conture": 0.4,
    "corrupted": 0.5,
    "broken": 3,
    "repeated": 3,
}
_GROUPS = {"en": 60, "ja": 120}  # from each corpus
_REAL, _BROKEN, _FAQS, _REPEATS = 400, 200, 150, 160
# Single leaves: rules that joined two of them fitted these examples better, and other bots worse.
_BOOSTING = {"rounds": 800, "max_nodes": 1, "min_support": 3, "l2": 3}
_LOG_P = -12


def find_associations(corpora: list[EncodedCorpus]) -> Associations:
    """From chat only: a support desk's templates tie every word in them to every other."""
    turns, replies = [], []
    for corpus in corpora:
        if not corpus.name.startswith("task-"):
            ids, offsets = map(np.array, corpus.ids)
            holds = sparse.csr_array(
                (np.ones(len(ids), np.int32), ids, offsets), (corpus.ids.rows, 1 << PIECE_BITS)
            )
            holds.sum_duplicates()
            holds.data[:] = 1
            starts = np.cumsum([0, *map(len, corpus.dialogues)])
            answered = np.setdiff1d(np.arange(starts[corpus.held_out], starts[-1]), starts)
            turns.append(holds[corpus.text_of_turn[answered - 1]])
            replies.append(holds[corpus.text_of_turn[answered]])
    turns, replies = sparse.vstack(turns), sparse.vstack(replies)
    meetings, total = (turns.T @ replies).tocoo(), turns.shape[0]
    first, second, count = (array.astype(np.int64) for array in (meetings.row, meetings.col, meetings.data))
    left, right = turns.sum(axis=0)[first], replies.sum(axis=0)[second]
    lift = count * total / (left * right)
    kept = np.flatnonzero((count >= 5) & (lift > 2) & (first != second))
    kept = kept[log_p_values(count[kept], left[kept], right[kept], total) < _LOG_P]
    pairs = first[kept] << PIECE_BITS | second[kept]
    strengths = np.log(lift[kept]) / -np.log(count[kept] / total)
    return Associations(np.sort(pairs), strengths[np.argsort(pairs)].astype(np.float16))


def training_exchanges(data: Path, language: str) -> list[tuple[Exchange, str]]:
    """Exchanges that the pair model has not seen, each with the name of its source."""
    chance = random.Random(language)
    found = [
        (each, name)
        for name in LABELLED[language]
        for each in part_of(labelled(data, name), RULES, MEASURING)
    ]
    for name in (*CHAT[language], *(DESKS if language == "en" else ())):
        real = corpus_replies(data, language, name, held_out=True)
        negatives = Negatives(real, language, is_chat=name in CHAT[language])
        found += [(each, "corrupted") for _ in range(_GROUPS[language]) for each in negatives.group()]
    for name in SUPPORT[language]:
        if name != "en-doc2dial":  # its licence lets it measure only
            real = [
                each for each in part_of(support_replies(data, name), RULES) if not is_bare_fallback(each)
            ]
            found += [
                (replace(each, label=REAL), name) for each in chance.sample(real, min(len(real), _REAL))
            ]
    seen_in_part = [name for name in PASSES[language][-1][language] if has_written(language, name)]
    examples = written(language, "rules", "check") + part_of(
        written(language, *seen_in_part), WRITTEN_FOR_RULES
    )
    found += [(each, "written") for each in examples]
    found += [(each, "broken") for each in broken(examples, language, chance)]
    faqs, phrases = written_faqs(language)[1], Grammar(language, "phrases", chance)
    found += [(each, "faqs") for _ in range(_FAQS) for each in faq_group(faqs, phrases, chance)]
    good = [
        each for each, source in found if each.label == REAL and source in ("written", "faqs", "corrupted")
    ]
    return found + [(each, "repeated") for each in repeated(chance.sample(good, _REPEATS))]


def repeated(exchanges: list[Exchange]) -> Iterator[Exchange]:
    """The user's turn said back, whole or nearly, and each earlier reply again."""
    for each in exchanges:
        for text in (each.context[-1], *each.context[-2:0:-2]):
            if is_distinctive(text):
                yield replace(each, reply=text, label=WRONG, id="repeat")
        if is_distinctive(each.context[-1]):
            nearly = (*each.context[:-1], f"OK {each.context[-1]}")
            yield replace(each, context=nearly, reply=each.context[-1], label=WRONG, id="repeat")


def broken(examples: list[Exchange], language: str, chance: random.Random) -> Iterator[Exchange]:
    """Labelled sets hardly ever hold what a crashed program says."""
    phrases = Grammar(language, "phrases", chance)
    for each in chance.choices([each for each in examples if each.label == REAL], k=_BROKEN):
        text = phrases.expand("broken").replace("@", each.reply).replace("\\n", "\n")
        yield replace(
            each, reply=cut_off(each.reply, chance) if text == "cut" else text, label=0.0, id="broken"
        )


def _signed(relations: Tree) -> Tree:
    return Tree(relations.label, tuple(leaf for leaf in relations.children if leaf.label in SIGNS))


def _weight(relations: Tree, source: str) -> float:
    """Raters of small talk half forgive a turn that is said again, which the owner of a bot does not."""
    if source in RATED and any(leaf.label in SAID_AGAIN for leaf in relations.children):
        return 0
    return WEIGHTS.get(source, 1)


def learn_rules(trees: list[Tree], sourced: list[tuple[Exchange, str]]) -> RuleSet:
    """One fit, and then the shift that leaves the wanted share of good replies flagged.

    It sees the relations alone: from words and acts, it would learn which corpus a reply is from.
    """
    trees = [_signed(tree.children[-1]) for tree in trees]
    labels = np.array([each.label for each, _ in sourced])
    weights = [_weight(tree, source) for tree, (_, source) in zip(trees, sourced, strict=True)]
    start = [GIVEN_RULES.score(tree) for tree in trees]
    rules = GIVEN_RULES + boost_logistic(
        trees, labels, weights=weights, start=start, signs=SIGNS, **_BOOSTING
    )
    good = [
        rules.score(tree)
        for tree, (each, source) in zip(trees, sourced, strict=True)
        if each.label == REAL and source != "corrupted"
    ]
    return rules + RuleSet(bias=-np.quantile(good, FALSE_ALARMS))
