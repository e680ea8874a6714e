"""Shin et al.'s (2015) comparison of the baseline and the two context models, on held-out English chat.

Context also makes a reply longer, which BLEU rewards by itself. So each system that reads context is asked
again with the earlier turns of another conversation, and the baseline again with a larger word bonus.
p-values are paired: a bootstrap for BLEU, and a t-test for the judge. `smt` is not reranked here, since the
judge would then grade its own network's choices.
"""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest
from scipy.stats import ttest_rel
from smt_chat import Chat, open_chat, parse_arguments

from rejoinder import Judge
from rejoinder.conversation import Conversation, Exchange
from rejoinder.engines.smt import SmtEngine
from rejoinder.engines.smt.tuning import sample_exchanges

TEST_PAIRS, JUDGED_PAIRS = 3000, 500
SHORT_TURN = 5  # words
_SAMPLED = 40_000
_LONGER = 1.25  # times the word bonus, which gives short turns about the context models' length
_REAL = "the real reply"

Histories = Sequence[Sequence[str]]
Replies = Mapping[str, list[str]]  # by system


class System(NamedTuple):
    engine: SmtEngine
    histories: Histories
    against: str  # the system that it is tested against


def test_sets(conversations: Sequence[Conversation]) -> dict[str, list[Exchange]]:
    sample = sample_exchanges(conversations, _SAMPLED)
    short = (each for each in sample if len(each.context[-1].split()) <= SHORT_TURN)
    return {"All turns": sample[:TEST_PAIRS], "Short turns": list(islice(short, TEST_PAIRS))}


def systems_of(chat: Chat, test: Sequence[Exchange]) -> dict[str, System]:
    right = [each.context for each in test]
    earlier = [each[:-1] for each in right if each[1:]]
    others = iter(earlier[1:] + earlier[:1])
    wrong = [(*next(others), each[-1]) if each[1:] else each for each in right]
    plain = chat.engine("none")
    longer = plain.with_weights(plain.weights | {"word_penalty": _LONGER * plain.weights["word_penalty"]})
    systems = {
        "none": System(plain.paper, right, "none"),
        "none, longer": System(longer.paper, right, "none"),
        "smt, last turn only": System(plain, [each[-1:] for each in right], "none"),
    }
    for name, engine, baseline in (
        ("pair", chat.engine("pair").paper, "none"),
        ("token", chat.engine("token").paper, "none"),
        ("smt", plain, "smt, last turn only"),
    ):
        systems[name] = System(engine, right, baseline)
        systems[f"{name}, wrong context"] = System(engine, wrong, name)
    return systems


def generate(system: System) -> list[str]:
    return ["".join(each.text for each in system.engine.propose(history, 1)) for history in system.histories]


def judged(replies: Replies, test: Sequence[Exchange]) -> dict[str, np.ndarray]:
    """The judge's score on the whole of the real history. No reply scores 0."""
    judge, rows = Judge.load("en").assuming_language(), []
    for exchange, *said in islice(zip(test, *replies.values(), strict=True), JUDGED_PAIRS):
        distinct = sorted(set(said) - {""})
        scores = dict(zip(distinct, judge.scores(exchange.context, distinct), strict=True))
        rows.append([scores.get(text) or 0 for text in said])
    return dict(zip(replies, np.array(rows).T, strict=True))


def taken_up(system: System, test: Sequence[Exchange]) -> float:
    """The share of the context model's words that the real reply has."""
    engine, found = system.engine, []
    for history, exchange in zip(system.histories, test, strict=True):
        found += np.isin(engine.stimulus(history).context, engine.encode(exchange.reply)).tolist()
    return float(np.mean(found))


def report(systems: Mapping[str, System], replies: Replies, test: Sequence[Exchange]) -> None:
    references = [each.reply for each in test]
    scores = judged({**replies, _REAL: references}, test)
    for name, system in systems.items():
        texts, other = replies[name], system.against
        pair, metrics = [(other, replies[other]), (name, texts)], {"BLEU": BLEU(lowercase=True)}
        bleu = PairedTest(pair, metrics, [references], test_type="bs")()[1]["BLEU"][1]
        if name == other:  # the bootstrap would call a difference of nothing significant
            bleu.p_value = np.nan
        print(
            f"  {name:21} against {other:20} BLEU {bleu.score:.2f} (p = {bleu.p_value:.3f})"
            f"  judge {scores[name].mean():.3f} (p = {ttest_rel(scores[name], scores[other]).pvalue:.3f})"
            f"  changed {np.mean(np.array(texts) != replies[other]):.0%}"
            f"  length {sum(map(len, texts)) / sum(map(len, references)):.2f}"
            + (f"  taken up {taken_up(system, test):.1%}" if system.engine.decoder.context_table else "")
        )
    print(f"  {_REAL}: judge {scores[_REAL].mean():.3f}")


def main() -> None:
    with open_chat("en", parse_arguments(__doc__)) as chat:
        for title, test in test_sets(chat.test).items():
            print(f"{title}: {len(test):,} pairs, after training on {len(chat.corpus.replies):,}")
            systems = systems_of(chat, test)
            report(systems, {name: generate(system) for name, system in systems.items()}, test)


if __name__ == "__main__":
    main()
