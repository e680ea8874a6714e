"""The phrase table of Ritter, Cherry and Dolan (2011).

There is no word alignment: any phrase of a stimulus may pair with any phrase of its response, and Fisher's
exact test over utterance pairs decides which pairs are kept.
"""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rejoinder.association.fisher import Criterion
from rejoinder.association.index import Phrases, index_phrases, index_targets
from rejoinder.association.postings import Postings
from rejoinder.engines.smt import phrase_pairs_ranking as ranking
from rejoinder.engines.smt.phrase_pairs_ranking import PHRASE_WORDS, Selection
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import load_array, load_json, save_array, save_chunks, save_json
from rejoinder.storage.ragged import Ragged, offsets_of
from rejoinder.storage.shards import Sentences, Spans, fit_workers, run_parts, sort_rows, write_sentences
from rejoinder.storage.vocabulary import FIRST_WORD

MAX_PAIRS = 5_000_000
MAX_WORDS = 40  # of a stimulus's end and a response's start; a pair costs the product of the two lengths
FORWARD, BACKWARD, OVERLAP, SIGNIFICANCE = range(4)

_TOO_SMALL_TO_TEST = 12_000  # words of responses; with so few, the test would leave hardly any pair
_SAMPLED_SOURCES = 1 << 15


class PhrasePairs(NamedTuple):
    """Phrases are rows of word ids, padded with 0."""

    sources: np.ndarray  # int32 [sources, PHRASE_WORDS], in lexicographic order
    offsets: np.ndarray  # int64; source s has the pairs offsets[s]:offsets[s + 1], most significant first
    targets: np.ndarray  # int32 [pairs, PHRASE_WORDS]
    features: np.ndarray  # float32 [pairs, 4]: ln p(target | source), ln p(source | target), Jaccard, -ln p


def train_phrase_pairs(
    corpus: Corpus, stimuli: Sentences, workspace: Workspace, selection: Selection
) -> PhrasePairs:
    """Find up to about MAX_PAIRS pairs. `stimuli` has a sentence for each of the corpus's replies."""
    responses = response_openings(corpus, workspace)
    workspace = fit_workers(workspace, stimuli, responses)
    sources, blocks, criterion = prepare_counting(stimuli, responses, workspace, selection)
    name = stimuli.stage_name(f"pairs-{selection.options}")
    parts = run_parts(
        workspace, name, "Pairing phrases", partial(_pair_shard, blocks, criterion, selection), sources
    )
    table = workspace.stage(f"{name}-table", partial(_join_parts, parts))
    return PhrasePairs(*(load_array(table, field) for field in PhrasePairs._fields))


def turn_stimuli(corpus: Corpus, workspace: Workspace) -> Sentences:
    return write_sentences(corpus, workspace, "stimuli", _endings)


def response_openings(corpus: Corpus, workspace: Workspace) -> Sentences:
    return write_sentences(corpus, workspace, "responses", _openings)


def prepare_counting(
    stimuli: Sentences, responses: Sentences, workspace: Workspace, selection: Selection
) -> tuple[list[Path], list[Path], Criterion]:
    """The shards of source phrases, the blocks of target phrases, and the test that a pair must pass."""
    criterion = _least_criterion(responses)
    sources = index_phrases(stimuli, workspace, PHRASE_WORDS, criterion.together)
    blocks = index_targets(responses, workspace, PHRASE_WORDS, criterion.together)
    name = stimuli.stage_name(f"threshold-{selection.options}")
    return sources, blocks, _tighten(criterion, sources, blocks, selection, workspace, name)


def _endings(corpus: Corpus, replies: np.ndarray) -> Spans:
    return Spans.of(corpus.turns, replies - 1).tail(MAX_WORDS)


def _openings(corpus: Corpus, replies: np.ndarray) -> Spans:
    return Spans.of(corpus.turns, replies).head(MAX_WORDS)


def _least_criterion(responses: Sentences) -> Criterion:
    """Require p < 1 / N over N utterance pairs, which is the p of two phrases seen once, together."""
    if responses.word_counts()[FIRST_WORD:].sum() <= _TOO_SMALL_TO_TEST:
        return Criterion(significance=-1.0)
    return Criterion(significance=math.log(len(responses)), together=2)


def _tighten(
    criterion: Criterion,
    sources: Sequence[Path],
    blocks: Sequence[Path],
    selection: Selection,
    workspace: Workspace,
    name: str,
) -> Criterion:
    """Raise the threshold until about MAX_PAIRS pass, judging by evenly spaced sources.

    Knowing it beforehand lets the count skip rare phrases, and bounds what it has to keep.
    """
    firsts = offsets_of([len(Phrases.load(part).words) for part in sources])
    if firsts[-1] * selection.options <= MAX_PAIRS:
        return criterion
    stride = max(1, int(firsts[-1]) // _SAMPLED_SOURCES)
    jobs = [(part, int(-first % stride)) for part, first in zip(sources, firsts, strict=False)]

    def build(folder: Path) -> None:
        pieces = workspace.workers.map_kernels(partial(_sample_shard, stride), jobs)
        words, observations, counts = map(np.concatenate, zip(*pieces, strict=True))
        Phrases(words, Postings.from_rows(Ragged(observations, offsets_of(counts)))).save(folder)
        found = workspace.workers.map_kernels(partial(_pair_sample, folder, criterion, selection), blocks)
        best = ranking.keep_best(sort_rows(np.concatenate(list(found)), [ranking.SOURCE]), words, selection)
        falling = np.sort(best[:, ranking.SIGNIFICANCE_BITS].view(np.float32))[::-1]
        room = MAX_PAIRS // stride
        threshold = float(falling[room]) if len(falling) > room else criterion.significance
        save_json(folder, "threshold", threshold)

    return criterion._replace(significance=load_json(workspace.stage(name, build), "threshold"))


def _sample_shard(stride: int, job: tuple[Path, int]) -> tuple[np.ndarray, ...]:
    part, first = job
    phrases = Phrases.load(part)
    chosen = np.arange(first, len(phrases.words), stride)
    return phrases.words[chosen], phrases.postings.rows(chosen).values, phrases.postings.counts[chosen]


def _pair_sample(sample: Path, criterion: Criterion, selection: Selection, block: Path) -> np.ndarray:
    return ranking.best_candidates(Phrases.load(sample), [block], criterion, selection)


def _pair_shard(
    blocks: Sequence[Path], criterion: Criterion, selection: Selection, part: Path, out: Path
) -> None:
    sources = Phrases.load(part)
    candidates = ranking.best_candidates(sources, blocks, criterion, selection)
    source, together = candidates[:, ranking.SOURCE], candidates[:, ranking.TOGETHER]
    features = np.empty((len(candidates), 4), np.float32)
    features[:, FORWARD] = np.log(together / sources.postings.counts[source])
    features[:, BACKWARD] = np.log(together / candidates[:, ranking.TARGET_COUNT])
    features[:, OVERLAP] = ranking.overlaps(candidates, sources.words)
    features[:, SIGNIFICANCE] = candidates[:, ranking.SIGNIFICANCE_BITS].view(np.float32)
    sizes = np.bincount(source, minlength=len(sources.words))
    save_array(out, "sources", sources.words[sizes > 0])
    save_array(out, "sizes", sizes[sizes > 0])
    save_array(out, "targets", candidates[:, :PHRASE_WORDS])
    save_array(out, "features", features)


def _join_parts(parts: Sequence[Path], out: Path) -> None:
    for name, kind in ("sources", np.int32), ("targets", np.int32), ("features", np.float32):
        width = load_array(parts[0], name).shape[1:]
        save_chunks(out, name, (load_array(part, name) for part in parts), kind, width)
    save_array(out, "offsets", offsets_of(np.concatenate([load_array(part, "sizes") for part in parts])))
