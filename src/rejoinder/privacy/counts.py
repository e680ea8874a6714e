"""How many different customers have each word, sentence and frame: noted in shards, then merged."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import xxhash

from rejoinder.storage.files import load_array, save_array, save_chunks

_BYTES_A_PAIR = 64  # while a range of keys is sorted
_KEYS = 1 << 63


def key_of(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace")) >> 1


def save_customers(customers: Mapping[str, Set[int]], out: Path) -> None:
    """One shard's pairs of key and customer, sorted by key."""
    keys = np.repeat(np.array([*map(key_of, customers)], np.int64), [*map(len, customers.values())])
    order = np.argsort(keys)
    save_array(out, "keys", keys[order])
    save_array(out, "customers", np.fromiter(chain.from_iterable(customers.values()), np.int64)[order])


def merge_customers(shards: Sequence[Path], memory: int, out: Path) -> None:
    """The keys that more than one customer has, with their counts. A range of keys at a time."""
    pairs = sum(len(load_array(shard, "keys")) for shard in shards)
    ranges = pairs * _BYTES_A_PAIR // memory + 1
    bounds = [(_KEYS - 1) * number // ranges for number in range(ranges + 1)]
    save_chunks(out, "counts", (_count(shards, *each) for each in pairwise(bounds)), np.int64, (2,))


def _count(shards: Sequence[Path], first: int, end: int) -> np.ndarray:
    def parts() -> Iterator[np.ndarray]:
        for shard in shards:
            keys = load_array(shard, "keys")
            part = slice(*np.searchsorted(keys, [first, end]))
            yield np.stack([keys[part], load_array(shard, "customers")[part]])

    keys, customers = np.concatenate([*parts()], axis=1)
    order = np.lexsort((customers, keys))
    keys, customers = keys[order], customers[order]
    is_new = np.ones(len(keys), np.bool_)
    is_new[1:] = (keys[1:] != keys[:-1]) | (customers[1:] != customers[:-1])
    keys, counts = np.unique(keys[is_new], return_counts=True)
    return np.stack([keys, counts], axis=1)[counts > 1]


class Counts:
    """The merged counts of one shard's keys. Any other key has one customer."""

    def __init__(self, shard: Path, merged: Path) -> None:
        table, keys = load_array(merged, "counts"), np.unique(load_array(shard, "keys"))
        places = np.searchsorted(table[:, 0], keys)
        rows = table[places[places < len(table)]]
        self._counts: dict[int, int] = dict(rows[rows[:, 0] == keys[: len(rows)]].tolist())

    def __getitem__(self, text: str) -> int:
        return self._counts.get(key_of(text), 1)
