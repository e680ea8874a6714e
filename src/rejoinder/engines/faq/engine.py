"""The FAQ as an engine: building it, opening it, editing it, and matching a history to its rows."""

import shutil
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from rejoinder.engines.faq.candidates import find_candidates
from rejoinder.engines.faq.confidence import confidences
from rejoinder.engines.faq.index import FaqIndex
from rejoinder.engines.faq.model import FaqModel
from rejoinder.engines.faq.rows import EncodedRow, Row, Shard
from rejoinder.runtime import progress
from rejoinder.runtime.workers import Workers

SHARD_ROWS = 10_000
_ROWS_A_JOB = 50
_FRAGMENTS_IN_A_ROW = 3
_TAUGHT = "taught"


class Match(NamedTuple):
    row: Row
    confidence: float
    exact: bool = False  # the message is the row's question


@dataclass(frozen=True)
class FaqEngine:
    model: FaqModel
    shards: tuple[Shard, ...] = ()
    taught: Shard | None = None

    @classmethod
    def train(cls, rows: Sequence[Row], model: FaqModel, threads: Workers, out: Path) -> "FaqEngine":
        """Each shard is written to `out` as soon as it is encoded. `save` there adds the rest."""
        out.mkdir()
        shards = []
        # The matrices are small, and between two of them BLAS's spare threads would spin.
        with threadpool_limits(1), progress.task("Reading the questions and answers", len(rows)) as advance:
            for number, part in enumerate(_parts(rows, SHARD_ROWS)):
                encoded: list[EncodedRow] = []
                for done in threads.map_kernels(partial(_encoded, model), _parts(part, _ROWS_A_JOB)):
                    encoded += done
                    advance(len(done))
                Shard.of(encoded).save(out / str(number))
                shards.append(Shard.load(out / str(number)))
        return cls(model, tuple(shards))

    @classmethod
    def load(cls, folder: Path) -> "FaqEngine":
        shards = tuple(map(Shard.load, takewhile(Path.is_dir, (folder / str(number) for number in count()))))
        taught = Shard.load(folder / _TAUGHT) if (folder / _TAUGHT).is_dir() else None
        return cls(FaqModel.load(folder), shards, taught)

    def save(self, folder: Path) -> None:
        """Write what has changed into `folder`, which already holds the files that this was loaded from."""
        if not (folder / "model.json").exists():
            folder.mkdir(exist_ok=True)
            self.model.copy_to(folder)
        for number, shard in enumerate(self.shards):
            if shard.folder is None:
                shard.save(folder / str(number))
        if self.taught:
            self.taught.save(folder / _TAUGHT)
        else:
            shutil.rmtree(folder / _TAUGHT, ignore_errors=True)

    @property
    def has_rows(self) -> bool:
        return bool(self.shards or self.taught)

    @cached_property
    def index(self) -> FaqIndex:
        return FaqIndex(self.shards, self.taught)

    def with_taught(self, rows: Iterable[Row]) -> "FaqEngine":
        """These in place of what was taught before. Only the new ones are encoded."""
        known = {(each.row.question, each.row.answer): each for each in self.taught or ()}
        encoded = [
            (known.get((row.question, row.answer)) or EncodedRow.of(row, self.model))._replace(row=row)
            for row in rows
        ]
        return replace(self, taught=Shard.of(encoded) if encoded else None)

    def without(self, blocked: Container[str]) -> "FaqEngine":
        """Erase these answers. Their questions stay, so that no other row's answer is given to them."""
        return self._changed(lambda row: row.answer in blocked, EncodedRow.without_answer)

    def with_answers_from(self, rows: Iterable[Row]) -> "FaqEngine":
        """Fill erased rows again, from those that have the same place and question."""
        answered = {(row.id, row.question): row for row in rows if row.answer}
        return self._changed(
            lambda row: not row.answer and (row.id, row.question) in answered,
            lambda old: EncodedRow.of(answered[old.row.id, old.row.question], self.model),
        )

    def _changed(
        self, is_due: Callable[[Row], bool], change: Callable[[EncodedRow], EncodedRow]
    ) -> "FaqEngine":
        def changed(shard: Shard) -> Shard:
            due = {at for at in range(len(shard)) if is_due(shard.row(at))}
            return (
                Shard.of([change(each) if at in due else each for at, each in enumerate(shard)])
                if due
                else shard
            )

        return replace(
            self, shards=tuple(map(changed, self.shards)), taught=self.taught and changed(self.taught)
        )

    def matches(self, message: str) -> list[Match]:
        """The rows that may answer it, likeliest first."""
        if not message.strip():
            return []
        rows, features = find_candidates(message, self.index, self.model)
        shares = confidences(features, self.model.confidence_weights).tolist()
        found = sorted(map(Match, rows, shares), key=lambda match: -match.confidence)
        if not (exact := self.exact_matches(message)):
            return found
        keys = {match.row.answer_key for match in exact}
        return exact + [Match(match.row, 0.0) for match in found if match.row.answer_key not in keys]

    def matches_in_context(self, history: Sequence[str]) -> list[Match]:
        """For a fragment read after the user's earlier question. Any other turn has none."""
        if len(history) < 3 or not self._is_fragment(history[-1]):
            return []
        earlier = history[-3::-2][:_FRAGMENTS_IN_A_ROW]
        question = next((turn for turn in earlier if not self._is_fragment(turn)), earlier[0])
        return self.matches(f"{question} {history[-1]}")

    def exact_matches(self, question: str) -> list[Match]:
        same = self.index.asking(question)
        return [Match(row, 1 / len(same), True) for row in same]

    def _is_fragment(self, message: str) -> bool:
        return self.model.verifier.is_fragment(self.model.encoder.encode(message))


def _encoded(model: FaqModel, rows: Sequence[Row]) -> list[EncodedRow]:
    return [EncodedRow.of(row, model) for row in rows]


def _parts(rows: Sequence[Row], size: int) -> list[Sequence[Row]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
