"""The script's example turns as vectors, so that a turn finds those that mean the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from rejoinder.bot.chat.two_tower import TwoTower, asks
from rejoinder.bot.chat.vectors import Vectors
from rejoinder.bot.starter.script import SLOT, Script
from rejoinder.judge.network import MATCH
from rejoinder.lang.small_talk import small_talk_of
from rejoinder.models.encoder import WIDTH, unit
from rejoinder.runtime import progress
from rejoinder.runtime.workers import Workers
from rejoinder.wording import plain_wording

_AT_ONCE = 250
_BUCKETS = 384
_WIDTHS = {"meaning": WIDTH, "intent": MATCH, "spelling": _BUCKETS, "form": 2}
# These pick each group's nearest example. The ranker then weighs the four for itself.
_SHARES = np.array([0.5, 0.2, 0.2, 0.1], np.float32)
VIEWS = tuple(_WIDTHS)


def views_of(text: str, towers: TwoTower) -> list[np.ndarray]:
    """A unit vector for each of VIEWS. The encoder hardly tells "I do" from "I don't" or from "Do I?"."""
    rules = small_talk_of(towers.code)
    spaced, spelling = f" {plain_wording(text)} ", np.zeros(_BUCKETS, np.float32)
    for start in range(len(spaced) - rules.ngram + 1):
        code = crc32(spaced[start : start + rules.ngram].encode(errors="replace"))
        spelling[code % _BUCKETS] += 1 if code >> 31 else -1
    form = np.where([asks(text), bool(rules.negation.search(text))], 1.0, -1.0)
    return [*towers.cue(text), unit(spelling), unit(form)]


class Nearest(NamedTuple):
    """For each group: its example nearest to a text."""

    cosines: np.ndarray  # [group, view]

    @property
    def likeness(self) -> np.ndarray:
        return self.cosines @ _SHARES

    def features(self, prefix: str, group: int) -> dict[str, float]:
        return {f"{prefix}_{view}": cosine for view, cosine in zip(VIEWS, self.cosines[group], strict=True)}


@dataclass(frozen=True)
class Examples:
    """Groups of texts, such as each entry's ways of saying a turn. No group is empty."""

    groups: list[list[str]]
    vectors: list[Vectors]  # for each view

    @classmethod
    def load(cls, folder: Path, name: str, groups: list[list[str]]) -> "Examples":
        rows = sum(map(len, groups))
        return cls(groups, [Vectors.load(folder, f"{name}.{view}", rows, _WIDTHS[view]) for view in VIEWS])

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *map(len, self.groups)])

    def nearest(self, views: Sequence[np.ndarray]) -> Nearest:
        every = Nearest(
            np.column_stack([each.dot(view) for each, view in zip(self.vectors, views, strict=True)])
        )
        likeness, starts = every.likeness, self._starts
        is_best = likeness == np.repeat(np.maximum.reduceat(likeness, starts[:-1]), np.diff(starts))
        return Nearest(every.cosines[np.maximum.reduceat(np.arange(len(likeness)) * is_best, starts[:-1])])


def groups_of(script: Script, code: str) -> dict[str, list[list[str]]]:
    placeholder = small_talk_of(code).placeholder
    return {
        "ways": [entry.ways for entry in script.entries if entry.ways],
        "questions": [entry.after for entry in script.entries if entry.after],
        "frames": [[frame.replace(SLOT, placeholder) for frame in group] for group in script.frames.values()],
        "kinds": list(script.kinds.values()),
    }


def write_examples(script: Script, towers: TwoTower, workers: Workers, out: Path) -> None:
    texts = {
        name: [text for group in groups for text in group]
        for name, groups in groups_of(script, towers.code).items()
    }
    distinct = list(dict.fromkeys(text for part in texts.values() for text in part))
    batches = [distinct[at : at + _AT_ONCE] for at in range(0, len(distinct), _AT_ONCE)]

    def read(batch: Sequence[str]) -> dict[str, list[np.ndarray]]:
        return {text: views_of(text, towers) for text in batch}

    views: dict[str, list[np.ndarray]] = {}
    with progress.task("Reading the small talk", len(batches)) as advance:
        for part in workers.map_kernels(read, batches):
            views |= part
            advance(1)
    for name, group in texts.items():
        for at, view in enumerate(VIEWS):
            Vectors.of(np.array([views[text][at] for text in group])).save(out, f"{name}.{view}")
