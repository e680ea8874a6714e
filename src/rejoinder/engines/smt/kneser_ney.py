"""Estimates the 5-gram model of the responses: interpolated modified Kneser-Ney, as KenLM's `lmplz` does.

Each of three passes runs over the shards of `kneser_ney_counts`. The first counts, which fixes the discounts
and the unigrams. The second interpolates. The third fetches each n-gram's back-off weight from the shard that
has it as a context. Their results, end to end, are the trie of `language_model`.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from rejoinder.engines.smt.kneser_ney_counts import LONGER_ORDERS, ORDER, Level, count_ngrams
from rejoinder.runtime.jit import kernel
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import load_array, load_json, save_array, save_chunks, save_json
from rejoinder.storage.ragged import offsets_of
from rejoinder.storage.shards import (
    Sentences,
    Spans,
    fit_workers,
    run_parts,
    sort_rows,
    word_ranges,
    write_sentences,
)
from rejoinder.storage.vocabulary import END, START, UNKNOWN

FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)  # those of `lmplz --discount_fallback`

_MIDDLE_ORDERS = range(2, ORDER)
_TALLIED_COUNTS = 5  # the discounts depend on how many n-grams have each count below this


def train_language_model(corpus: Corpus, workspace: Workspace, out: Path) -> None:
    """Write the model of the corpus's responses into `out`. A redacted detail counts as the word UNKNOWN."""
    sentences = write_sentences(corpus, workspace, "ngrams", _responses)
    workspace, name = fit_workers(workspace, sentences), sentences.stage_name
    shards = word_ranges(sentences.word_counts(), workspace)
    counted = run_parts(workspace, name("counts"), "Counting n-grams", partial(_count, sentences), shards)
    tallies = np.sum([load_json(part, "tallies") for part in counted], axis=0)
    unigrams = workspace.stage(name("unigrams"), partial(_estimate_unigrams, counted, corpus.vocabulary_size))
    interpolate = partial(_interpolate, unigrams, [discounts(tally) for tally in tallies])
    smoothed = run_parts(workspace, name("probabilities"), "Smoothing n-grams", interpolate, counted)
    fetch = partial(_fetch_backoffs, smoothed)
    fetched = run_parts(workspace, name("backoffs"), "Placing back-off weights", fetch, counted)
    _assemble(unigrams, counted, smoothed, fetched, out)


def discounts(tally: np.ndarray) -> np.ndarray:
    """What to take off counts of 0, 1, 2, and 3 or more, given that `tally[k]` n-grams have the count k.

    Chen and Goodman's estimate fails on small or repetitive text, and there the fallback is used.
    """
    if tally[1:4].all():
        y = tally[1] / (tally[1] + 2 * tally[2])
        estimate = np.array([0, *(k - (k + 1) * y * tally[k + 1] / tally[k] for k in (1, 2, 3))])
        if (estimate[1:] > 0).all():
            return estimate
    return np.array(FALLBACK_DISCOUNTS)


def _responses(corpus: Corpus, replies: np.ndarray) -> Spans:
    return Spans.of(corpus.turns, replies)


def _tally(counts: np.ndarray) -> list[int]:
    return [int(np.count_nonzero(counts == count)) for count in range(_TALLIED_COUNTS)]


def _count(sentences: Sentences, shard: range, out: Path) -> None:
    levels, second_words = count_ngrams(sentences, shard)
    for order, level in zip(LONGER_ORDERS, levels, strict=True):
        for field, array in level._asdict().items():
            save_array(out, f"{field}-{order}", array)
    for order, words in zip(_MIDDLE_ORDERS, second_words, strict=True):
        save_array(out, f"second-words-{order}", words)
    save_array(out, "children-1", np.bincount(levels[0].contexts, minlength=len(shard)).astype(np.int32))
    save_json(out, "tallies", [_tally(level.counts) for level in levels])
    save_json(out, "shard", [shard.start, shard.stop])


def _load_level(part: Path, order: int) -> Level:
    return Level(*(load_array(part, f"{field}-{order}") for field in Level._fields))


def _estimate_unigrams(counted: Sequence[Path], vocabulary_size: int, out: Path) -> None:
    counts = np.zeros(vocabulary_size, np.int64)
    for part in counted:
        counts += np.bincount(load_array(part, "words-2"), minlength=vocabulary_size)
    taken = discounts(np.array(_tally(counts)))[np.minimum(counts, 3)]
    # What the discounts free is spread evenly over the words seen and UNKNOWN, which stands for all the rest.
    even_share = taken.sum() / (np.count_nonzero(counts) + (counts[UNKNOWN] == 0))
    probabilities = (counts - taken + even_share) / counts.sum() if counts.any() else np.ones(len(counts))
    probabilities[counts == 0] = probabilities[UNKNOWN]
    probabilities[START] = 1  # never predicted
    save_array(out, "probabilities", probabilities)


def _interpolate(unigrams: Path, all_discounts: Sequence[np.ndarray], part: Path, out: Path) -> None:
    """Write each order's log probabilities, and the back-off weights of the contexts that it follows."""
    lower = load_array(unigrams, "probabilities")[load_array(part, "words-2")]
    for order, order_discounts in zip(LONGER_ORDERS, all_discounts, strict=True):
        level = _load_level(part, order)
        keys = load_array(part, f"second-words-{order - 1}" if order > 2 else "children-1")
        totals = np.zeros((len(keys), 2))
        _smooth(level, order_discounts, totals, lower)
        save_array(out, f"log-probs-{order}", np.log10(lower, dtype=np.float32))
        weights = np.divide(totals[:, 1], totals[:, 0], out=np.ones(len(keys)), where=totals[:, 0] > 0)
        backoffs = np.log10(weights, dtype=np.float32)
        if order == 2:
            save_array(out, "backoffs-1", backoffs)
        else:
            save_array(
                out, f"sent-{order - 1}", sort_rows(np.column_stack([keys, backoffs.view(np.int32)]), [0])
            )
        if order < ORDER:
            lower = np.repeat(lower, level.children)


def _fetch_backoffs(smoothed: Sequence[Path], part: Path, out: Path) -> None:
    """Move each back-off weight from the shard that computed it to the shard that stores its n-gram.

    The context `c3 c2 c1` gets its weight in the shard of `c1`, but as an n-gram it is in that of `c2`.
    Contexts come sorted by `c1 c2 c3`, so a stable sort by `c2` puts them in the order of the n-grams.
    """
    shard = load_json(part, "shard")
    is_context = load_array(part, "words-2") != END
    for order in _MIDDLE_ORDERS:
        received = np.concatenate(
            [_rows_between(load_array(sender, f"sent-{order}"), *shard) for sender in smoothed]
        )
        backoffs = np.zeros(len(is_context), np.float32)
        backoffs[is_context] = sort_rows(received, [0])[:, 1].view(np.float32)
        save_array(out, f"backoffs-{order}", backoffs)
        if order < ORDER - 1:
            is_context = np.repeat(is_context, load_array(part, f"children-{order}"))


def _rows_between(rows: np.ndarray, first: int, end: int) -> np.ndarray:
    # `np.searchsorted` would copy the whole column first.
    return rows[bisect_left(rows[:, 0], first) : bisect_left(rows[:, 0], end)].copy()


def _assemble(
    unigrams: Path, counted: Sequence[Path], smoothed: Sequence[Path], fetched: Sequence[Path], out: Path
) -> None:
    log_probs = np.log10(load_array(unigrams, "probabilities"), dtype=np.float32)
    sizes = [sum(map(len, _arrays(counted, "words", [order]))) for order in LONGER_ORDERS]
    save_json(out, "ngrams", {"order": ORDER, "starts": offsets_of([len(log_probs), *sizes]).tolist()})
    words = chain([np.arange(len(log_probs))], _arrays(counted, "words", LONGER_ORDERS))
    save_chunks(out, "ngram_words", words, np.int32)
    all_log_probs = chain([log_probs], _arrays(smoothed, "log-probs", LONGER_ORDERS))
    save_chunks(out, "ngram_log_probs", all_log_probs, np.float32)
    backoffs = chain(_arrays(smoothed, "backoffs", [1]), _arrays(fetched, "backoffs", _MIDDLE_ORDERS))
    save_chunks(out, "ngram_backoffs", backoffs, np.float32)
    children = _running_sums(len(log_probs), _arrays(counted, "children", range(1, ORDER)))
    save_chunks(out, "ngram_children", children, np.uint32)


def _arrays(parts: Sequence[Path], name: str, orders: Sequence[int]) -> Iterator[np.ndarray]:
    return (load_array(part, f"{name}-{order}") for order in orders for part in parts)


def _running_sums(total: int, chunks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    yield np.array([total])
    for chunk in filter(len, chunks):
        sums = np.cumsum(chunk.view(np.uint32), dtype=np.uint32)
        sums += total
        total = int(sums[-1])
        yield sums


@kernel
def _smooth(level: Level, discounts: np.ndarray, totals: np.ndarray, probabilities: np.ndarray) -> None:
    """Turn the probabilities that the order below gives these n-grams into their own.

    Each context's row of `totals` becomes the sum of its counts and the sum of their discounts.
    """
    counts, contexts = level.counts, level.contexts
    for i in range(len(counts)):
        totals[contexts[i], 0] += counts[i]
        totals[contexts[i], 1] += discounts[min(counts[i], 3)]
    for i in range(len(counts)):
        kept = counts[i] - discounts[min(counts[i], 3)]
        probabilities[i] = (kept + totals[contexts[i], 1] * probabilities[i]) / totals[contexts[i], 0]
