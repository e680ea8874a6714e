"""A bounded pool of reusable exchanges, read once in training so that a reply can search it by fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rejoinder.bot.chat.reusable import Reusable
from rejoinder.bot.chat.two_tower import Cue, TwoTower, gist
from rejoinder.bot.chat.vectors import Vectors
from rejoinder.engines.retrieval import RetrievalEngine
from rejoinder.judge.network import MATCH, PAIR_HIDDEN, Expectation, Offer
from rejoinder.lang.small_talk import small_talk_of
from rejoinder.models.encoder import WIDTH
from rejoinder.privacy import REDACTED
from rejoinder.runtime import progress
from rejoinder.runtime.workers import Workers
from rejoinder.storage.files import damaged, load_array, save_array, within

_WIDTHS = {
    "facets": MATCH + PAIR_HIDDEN,
    "topic": WIDTH,
    "meaning": WIDTH,
    "cue_meaning": WIDTH,
    "cue_intent": MATCH,
    "own_fit": 2,  # of the reply to its own cue, with no earlier turn
}
_AT_ONCE = 50
# How many candidates each score picks from the pool. The ranker then orders them.
_BY_FIT, _BY_CUE, _BY_BOTH = 20, 20, 40
_CUE_SCALE = 10  # brings a cosine to the scale of the network's log-odds

Rows = dict[str, np.ndarray]  # for each name of _WIDTHS: [exchange, width]


def cue_text(retrieval: RetrievalEngine, answer: int) -> str:
    """What a stored reply took up in the logs: the gist of the turn before it."""
    tokens = retrieval.index.tokens(int(retrieval.answers.turns[answer]) - 1)
    return gist(retrieval.language.detokenise([token for token in tokens if REDACTED not in token]))


def read_exchanges(retrieval: RetrievalEngine, towers: TwoTower, answers: Sequence[int]) -> Rows:
    rows = {name: np.empty((len(answers), width), np.float32) for name, width in _WIDTHS.items()}
    replies = [retrieval.answers.texts.text(answer) for answer in answers]
    read = towers.read([*replies, *(cue_text(retrieval, answer) for answer in answers)])
    for at, (reply, cue) in enumerate(zip(read[: len(replies)], read[len(replies) :], strict=True)):
        offer, expectation = towers.network.offer(reply), towers.network.expect([cue])
        values = (*offer, *towers.cue_of(expectation), towers.network.fit(expectation, offer))
        for table, value in zip(rows.values(), values, strict=True):
            table[at] = value
    return rows


def offers_in(rows: Rows) -> list[Offer]:
    return list(map(Offer, rows["facets"], rows["topic"], rows["meaning"]))


def write_pool(retrieval: RetrievalEngine, workers: Workers, out: Path) -> None:
    out.mkdir()
    code = retrieval.language.code
    towers = TwoTower.shipped(code)
    answers = Reusable(retrieval).pool(small_talk_of(code).pool_size)
    batches = np.array_split(answers, len(answers) // _AT_ONCE + 1)
    parts: dict[str, list[Vectors]] = {name: [] for name in _WIDTHS}
    with progress.task("Reading replies for open chat", len(batches)) as advance:
        for rows in workers.map_kernels(partial(read_exchanges, retrieval, towers), map(list, batches)):
            for name, table in rows.items():
                parts[name].append(Vectors.of(table))
            advance(1)
    save_array(out, "answers", answers)
    for name in _WIDTHS:
        Vectors.joined(parts.pop(name)).save(out, name)
    towers.network.save(out)


@dataclass(frozen=True)
class Pool:
    answers: np.ndarray  # rising
    vectors: dict[str, Vectors]

    @classmethod
    def load(cls, folder: Path, answer_count: int) -> "Pool":
        answers = load_array(folder, "answers", np.int64)
        if not within(answers, answer_count):
            raise damaged(folder / "answers.npy", "it names replies that the bot does not have")
        return cls(
            answers,
            {name: Vectors.load(folder, name, len(answers), width) for name, width in _WIDTHS.items()},
        )

    def nearest(self, expectation: Expectation, cue: Cue) -> np.ndarray:
        """The rows that fit the history best, and those that followed a turn most like its last."""
        vectors = self.vectors
        # The main terms of the network's score, which are linear in the reply.
        wanted = expectation.reply * (np.arange(len(expectation.reply)) < MATCH)
        fit = vectors["facets"].dot(wanted) / 4 + 5 * vectors["topic"].dot(expectation.topics[0])
        likeness = vectors["cue_meaning"].dot(cue.meaning) + vectors["cue_intent"].dot(cue.intent)
        found = _top(fit, _BY_FIT), _top(likeness, _BY_CUE), _top(fit + _CUE_SCALE * likeness, _BY_BOTH)
        return np.unique(np.concatenate(found))

    def take(self, rows: np.ndarray) -> Rows:
        return {name: vectors.take(rows) for name, vectors in self.vectors.items()}


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    rows = np.flatnonzero(scores >= least)
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]
