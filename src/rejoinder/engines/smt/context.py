"""The context-dependent models of Shin et al. (2015): what they learn, and their rules for when to pad.

In training a source is padded up to the length of its target. At reply time there is no target, so it is
padded up to the mean length of the training sources.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rejoinder.association.fisher import Criterion, significant_pairs
from rejoinder.association.index import Block, Phrases, index_phrases, index_targets
from rejoinder.engines.smt.context_words import EARLIER_TURNS, TURN_WORDS, Requests, Statistics, context_words
from rejoinder.engines.smt.phrase_pairs import MAX_WORDS
from rejoinder.errors import InputError
from rejoinder.runtime.jit import kernel
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import damaged, load_array, load_json, save_array, save_chunks, save_json
from rejoinder.storage.ragged import Ragged, offsets_of
from rejoinder.storage.shards import (
    Sentences,
    Spans,
    fit_workers,
    open_part,
    run_parts,
    turn_ranges,
    write_sentences,
)

KINDS = ("none", "pair", "token")
P_THRESHOLD = 0.0001

_NO_WORDS = np.empty(0, np.int32)


@dataclass(frozen=True)
class ContextModel:
    kind: str
    mean_length: float  # of the training sources, before padding
    statistics: Statistics

    @classmethod
    def load(cls, folder: Path, vocabulary_size: int) -> "ContextModel":
        partners = Ragged.load(folder, "context_partners")
        match load_json(folder, "context"):
            case {"kind": str(kind), "mean_length": float(mean_length)} if (
                kind in KINDS
                and 0 <= mean_length < math.inf
                and partners.values.dtype == np.int32
                and partners.rows == (vocabulary_size if kind == "pair" else 0)
            ):
                idf = load_array(folder, "context_idf", np.float64, vocabulary_size if kind == "token" else 0)
                return cls(kind, mean_length, Statistics(partners, idf))
        raise damaged(folder, "the arrays of its context model do not fit together")

    def words(self, history: Sequence[np.ndarray]) -> np.ndarray:
        """The ids to put in front of the last of these turns, which are ids of the model's vocabulary."""
        if self.kind == "none" or len(history) < 2 or len(history[-1]) >= self.mean_length:
            return _NO_WORDS
        window = history[-1 - EARLIER_TURNS :]
        turns = Ragged(np.concatenate(window).astype(np.int32), offsets_of([len(turn) for turn in window]))
        length = min(math.ceil(self.mean_length), len(turns.values))
        request = Requests(*(np.array([value], np.int64) for value in (len(window) - 1, 0, length)))
        found = context_words(turns, request, self.statistics)
        return found.words[found.firsts[0] :]


def train_context(corpus: Corpus, workspace: Workspace, kind: str, out: Path) -> ContextModel:
    """Learn a model of one of the KINDS, and save it in `out`."""
    if kind not in KINDS:
        raise InputError(f"There is no context model called {kind!r}. Choose one of: {', '.join(KINDS)}.")
    parts = _associate_words(corpus, workspace) if kind == "pair" else []
    sizes = np.zeros(corpus.vocabulary_size if kind == "pair" else 0, np.int64)
    for part in parts:
        sizes[load_array(part, "words")] = load_array(part, "sizes")
    save_array(out, "context_partners.offsets", offsets_of(sizes))
    save_chunks(out, "context_partners.values", (load_array(part, "partners") for part in parts), np.int32)
    save_array(out, "context_idf", _idf(corpus, workspace) if kind == "token" else np.empty(0))
    save_json(out, "context", {"kind": kind, "mean_length": _mean_source_length(corpus, workspace)})
    return ContextModel.load(out, corpus.vocabulary_size)


def context_stimuli(model_folder: Path, corpus: Corpus, workspace: Workspace) -> Sentences:
    """The context words of each training pair.

    `model_folder` is where `train_context` saved the model. A pair with no context words has an empty source.
    """
    kind = ContextModel.load(model_folder, corpus.vocabulary_size).kind
    return write_sentences(corpus, workspace, f"stimuli-{kind}", partial(_training_context, model_folder))


def _training_context(model_folder: Path, corpus: Corpus, replies: np.ndarray) -> Spans:
    model = ContextModel.load(model_folder, corpus.vocabulary_size)
    if model.kind == "none":
        return Spans.of(corpus.turns, replies).head(0)
    lengths = Spans.of(corpus.turns, replies).head(MAX_WORDS).lengths()
    requests = Requests(replies - 1, _openings(corpus, replies), lengths)
    return context_words(corpus.turns, requests, model.statistics)


def _openings(corpus: Corpus, turns: np.ndarray) -> np.ndarray:
    """The first turn of each turn's conversation."""
    return corpus.conversations[np.searchsorted(corpus.conversations, turns, "right") - 1]


def _mean_source_length(corpus: Corpus, workspace: Workspace) -> float:
    total = 0
    for turns in turn_ranges(corpus, workspace):
        part, replies = open_part(corpus.folder, turns)
        total += int(Spans.of(part.turns, replies - 1).lengths().sum())
    return total / max(1, len(corpus.replies))


def _associate_words(corpus: Corpus, workspace: Workspace) -> list[Path]:
    earlier = write_sentences(corpus, workspace, "earlier-turns", partial(_neighbours, 1))
    later = write_sentences(corpus, workspace, "later-turns", partial(_neighbours, 0))
    workspace = fit_workers(workspace, earlier, later)
    sources = index_phrases(earlier, workspace, longest=1, fewest=1)
    blocks = index_targets(later, workspace, longest=1, fewest=1)
    return run_parts(
        workspace, earlier.stage_name("pairs"), "Pairing words", partial(_associate_shard, blocks), sources
    )


def _neighbours(back: int, corpus: Corpus, replies: np.ndarray) -> Spans:
    """One side of each pair of neighbouring turns: the later, or with `back` of 1 the earlier.

    Crawling up also compares a stimulus with the turn before it, so that pair counts too, even in logs where
    only one side's turns are replies.
    """
    stimuli = replies - 1
    is_reply = corpus.replies[np.searchsorted(corpus.replies, stimuli)] == stimuli
    later = np.sort(np.concatenate([replies, stimuli[~is_reply & (stimuli > _openings(corpus, stimuli))]]))
    return Spans.of(corpus.turns, later - back).tail(TURN_WORDS)


def _associate_shard(blocks: Sequence[Path], part: Path, out: Path) -> None:
    sources = Phrases.load(part)
    found = [np.empty(0, np.int64)]  # the source in the high half, and the partner's id in the low
    for block in map(Block.load, blocks):
        for pairs in significant_pairs(sources.postings, block.targets, Criterion(-math.log(P_THRESHOLD))):
            found.append(pairs.sources.astype(np.int64) << 32 | block.words[pairs.targets, 0])
    keys = np.concatenate(found)
    del found
    keys.sort()
    save_array(out, "words", sources.words[:, 0])
    save_array(out, "sizes", np.diff(np.searchsorted(keys, np.arange(len(sources.words) + 1) << 32)))
    save_array(out, "partners", keys.astype(np.int32))


def _idf(corpus: Corpus, workspace: Workspace) -> np.ndarray:
    holding = np.zeros(corpus.vocabulary_size, np.int64)  # by word: the conversations that have it
    latest = np.full(corpus.vocabulary_size, -1)  # by word: the opening turn of the last one counted
    for turns in turn_ranges(corpus, workspace):
        part, rows = open_part(corpus.folder, turns)[0], np.arange(turns.start, turns.stop)
        _count_conversations(Spans.of(part.turns, rows), _openings(part, rows), latest, holding)
    conversations = len(corpus.conversations) - 1
    return np.log(np.divide(conversations, holding, out=np.ones(len(holding)), where=holding > 0))


@kernel
def _count_conversations(turns: Spans, openings: np.ndarray, latest: np.ndarray, holding: np.ndarray) -> None:
    for row, opening in enumerate(openings):
        for word in turns.words[turns.firsts[row] : turns.ends[row]]:
            holding[word] += latest[word] != opening
            latest[word] = opening
