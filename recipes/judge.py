"""Builds a shipped judge from the public data. Needs the extra `recipes`.

    python recipes/judge.py --data DIR --lang en --work /tmp/judge

The encoded conversations (3 GB for English) and the trained networks are kept in the work folder, so a second
run learns only the rules again. Delete the folder after changing the encoder or a network.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from judge_corpora import EncodedCorpus, encoded, public_corpora
from judge_examples import generated_dialogues, written_dialogues
from judge_lessons import PASSES, lessons, sources_of
from judge_measure import MOST, measuring_replies, show_flagged
from judge_precedent import Example, learn_precedent
from judge_rules import find_associations, learn_rules, training_exchanges
from judge_sources import LABELLED, PAIR_MODEL, SUPPORT, labelled, part_of
from judge_wordnet import wordnet_dialogues

from rejoinder.bact import RuleSet
from rejoinder.conversation import Exchange
from rejoinder.judge.associations import Associations
from rejoinder.judge.judge import SHIPPED, Judge
from rejoinder.judge.network import FitNetwork
from rejoinder.judge.pair_input import PairInput
from rejoinder.judge.pair_model import PairModel
from rejoinder.judge.precedent import Precedent
from rejoinder.judge.utterances import Reader
from rejoinder.lang import LANGUAGES, encoder_of, get_language
from rejoinder.models.catalogue import MULTILINGUAL_MINILM, NLI_DEBERTA
from rejoinder.runtime.workspace import Workspace

STEPS = {"en": (7000, 2000), "ja": (2800, 1000)}
GENERATED = {"en": 2500, "ja": 1200}
_LATE_RATE = 7e-4
PAIR_BASES = {"en": NLI_DEBERTA, "ja": MULTILINGUAL_MINILM}
# For each of judge_lessons.PASSES: its steps, and its first and last learning rates.
PAIR_STEPS = {"en": ((1500, 1.2e-3, 9e-4), (2500, 1e-3, 0)), "ja": ((1700, 1.5e-3, 0),)}

Weights = dict[str, np.ndarray]


def kept(folder: Path, name: str, train: Callable[[], Weights]) -> Weights:
    stage = Workspace(folder).stage(name, lambda out: np.savez(out / "weights.npz", **train()))
    return dict(np.load(stage / "weights.npz"))


def network_weights(corpora: list[EncodedCorpus], language: str) -> Weights:
    """The generated dialogues, the last corpus, join for a gentler second pass, being soon memorised."""
    from judge_network import train_network

    first, second = STEPS[language]
    return train_network(corpora, second, _LATE_RATE, train_network(corpora[:-1], first))


def pair_weights(data: Path, language: str, number: int, before: Weights | None, folder: Path) -> Weights:
    import judge_pair_model
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    chance, base = random.Random(number), PAIR_BASES[language]
    model = judge_pair_model.PairModel(base.weights.fetch())
    if before:
        model.start_from(before)
    groups = lessons(sources_of(data, PASSES[language][number], chance), chance)
    steps, *rates = PAIR_STEPS[language][number]
    stream = judge_pair_model.batches(groups, PairInput(base), chance)
    judge_pair_model.tune(model, stream, steps, rates, folder / f"pair-model-{number}.checkpoint")
    return model.weights()


def tuned_pair_model(data: Path, language: str, work: Path) -> PairModel:
    weights = None
    for number in range(len(PASSES[language])):
        train = partial(pair_weights, data, language, number, weights, work / language)
        weights = kept(work / language, f"pair-model-{number}", train)
    return PairModel(PAIR_BASES[language].weights.repo, weights)


def two_towers(data: Path, language: str, work: Path) -> tuple[FitNetwork, Associations]:
    corpora = [
        *public_corpora(data, language, work),
        encoded("wordnet", lambda: wordnet_dialogues(data, language), language, work),
        encoded("written", lambda: written_dialogues(language), language, work),
        encoded("generated", lambda: generated_dialogues(language, GENERATED[language]), language, work),
    ]
    network = FitNetwork(kept(work / language, "network", lambda: network_weights(corpora, language)))
    return network, find_associations(corpora[:-1])


def shipped_networks(language: str) -> tuple[FitNetwork, Associations, PairModel]:
    [data] = (SHIPPED / language).glob("data-*")
    return FitNetwork.load(data), Associations.load(data), PairModel.load(data)


def build(data: Path, reader_with: Callable[[Precedent], Reader]) -> Judge:
    untrained = Judge(reader_with(Precedent.neutral()), RuleSet(), checks_language=False)
    language = untrained.language

    def read(sourced: list[tuple[Exchange, str]]) -> list[Example]:
        related = untrained.related(each for each, _ in sourced)
        return [Example(*each, relations) for each, (_, relations) in zip(sourced, related, strict=True)]

    def learn(examples: list[Example]) -> Judge:
        trees = [each.relations.pair_tree() for each in examples]
        rules = learn_rules(trees, [(each.exchange, each.source) for each in examples])
        precedent, its_rules = learn_precedent(rules, examples, more_rated)
        return Judge(reader_with(precedent), rules + its_rules)

    examples = read(training_exchanges(data, language))
    more_rated = read(
        [(each, name) for name in LABELLED[language] for each in part_of(labelled(data, name), PAIR_MODEL)]
    )
    for name in SUPPORT[language]:
        # What a desk that the judge has never seen can expect. The networks saw none of these sets.
        without = learn([each for each in examples if each.source != name])
        show_flagged(without, f"{name}, left out", measuring_replies(data, name, MOST))
    return learn(examples)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="laid out as docs/data.md says")
    parser.add_argument("--lang", choices=LANGUAGES, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--keep-networks", action="store_true", help="learn only the rules and the precedent")
    options = parser.parse_args()
    where = options.data, options.lang, options.work
    if options.keep_networks:
        networks = shipped_networks(options.lang)
    else:
        networks = *two_towers(*where), tuned_pair_model(*where)
    judge = build(
        options.data, partial(Reader, get_language(options.lang), encoder_of(options.lang), *networks)
    )
    judge.save(SHIPPED / options.lang)
    (SHIPPED / options.lang / ".rejoinder-lock").unlink(missing_ok=True)
    print(f"{len(judge.rules)} rules, saved in {SHIPPED / options.lang}")


if __name__ == "__main__":
    main()
