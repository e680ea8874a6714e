"""Taking a text out of a bot: its corpus is read back from its own folder, and written again without it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from rejoinder.bot.ingest import Kept, merge_shards, write_shard
from rejoinder.engines.retrieval.answers import Answers
from rejoinder.lang import Language
from rejoinder.privacy import REDACTED, could_say
from rejoinder.privacy.generality import SEVERAL
from rejoinder.privacy.passage import split_sentences
from rejoinder.privacy.sifting import runs_of
from rejoinder.privacy.templates import ANY_SLOT, drafted, has_slots, unfilled
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.ragged import Ragged
from rejoinder.storage.shards import split_by_weight
from rejoinder.storage.vocabulary import UNKNOWN, Vocabulary
from rejoinder.wording import plain_wording

_SHARD_TOKENS = 200_000


@dataclass(frozen=True)
class Match:
    """A turn that holds the text, as a whole reply or as whole sentences."""

    turn: int
    is_answer: bool
    found: list[str]  # the templates that matched
    rest: str  # the template of what is left


@dataclass(frozen=True)
class StoredTurns:
    turns: Ragged
    answers: Answers
    vocabulary: Vocabulary
    language: Language

    @classmethod
    def load(cls, data: Path, language: Language) -> "StoredTurns":
        turns = Ragged.load(data / "retrieval", "turns")
        return cls(turns, Answers.load(data / "retrieval", turns.rows), Vocabulary.load(data), language)

    def matches(self, texts: Sequence[str]) -> list[Match]:
        """In replies, and in the turns that are kept as their context."""
        found = []
        for turn in sorted({turn for text in texts for turn in self._candidates(text)}):
            answer = self._answer(turn)
            sentences = split_sentences(answer or self._context(turn))
            runs = {run: "".join(sentences[run.start : run.stop]).strip() for run in runs_of(len(sentences))}
            runs = {run: each for run, each in runs.items() if any(_says(each, text) for text in texts)}
            if runs:
                rest = (each for at, each in enumerate(sentences) if not any(at in run for run in runs))
                found.append(Match(turn, bool(answer), list(runs.values()), "".join(rest).strip()))
        return found

    def without(self, matches: Sequence[Match], work: Path) -> Corpus:
        """The corpus, less what matched and less the words that came with it and few conversations have."""
        rests = {match.turn: match.rest for match in matches}
        spellings = [spelling or REDACTED for spelling in self.vocabulary.spellings]
        for word in self._left_behind(np.array(list(rests))):
            spellings[word] = REDACTED
        starts = self.answers.conversations
        shards = []
        for number, run in enumerate(split_by_weight(np.diff(self.turns.offsets[starts]), _SHARD_TOKENS)):
            shards.append(work / f"shard-{number}")
            shards[-1].mkdir(parents=True)
            write_shard([self._kept(conversation, spellings, rests) for conversation in run], shards[-1])
        (work / "corpus").mkdir()
        merge_shards(shards, work / "corpus")
        return Corpus.load(work / "corpus")

    def _kept(self, conversation: int, spellings: list[str], rests: dict[int, str]) -> Kept:
        answers = self.answers
        first, end = answers.conversations[conversation : conversation + 2].tolist()
        edges = (self.turns.offsets[first : end + 1] - self.turns.offsets[first]).tolist()
        words = [
            spellings[word] for word in self.turns.values[slice(*self.turns.offsets[[first, end]])].tolist()
        ]
        turns = [words[start:stop] for start, stop in pairwise(edges)]
        for turn in rests.keys() & range(first, end):
            turns[turn - first] = self.language.tokenise(unfilled(rests[turn])) or [REDACTED]
        said, checksums = {}, {}
        for answer in range(*np.searchsorted(answers.turns, [first, end])):
            turn = int(answers.turns[answer])
            if template := rests.get(turn, self._template(answer)):
                said[turn - first] = template
                checksums[turn - first] = 0 if turn - 1 in rests else int(answers.checksums[answer])
        file = answers.files[answers.conversation_files[conversation]]
        return Kept(answers.conversation_ids.text(conversation), file, turns, said, checksums)

    def _left_behind(self, turns: np.ndarray) -> Iterator[int]:
        """The words of these turns that no other reply has, and too few conversations to be public."""
        words = np.unique(self.turns.take(turns).values)
        places = np.flatnonzero(np.isin(self.turns.values, words))
        having, ids = np.searchsorted(self.turns.offsets, places, "right") - 1, self.turns.values[places]
        for word in words:
            rows = having[ids == word]
            is_said = np.isin(np.setdiff1d(rows, turns), self.answers.turns).any()
            if not is_said and len(np.unique(self.answers.conversations_of(rows))) < SEVERAL:
                yield int(word)

    def _candidates(self, text: str) -> list[int]:
        """The turns that have at least half of the text's known words."""
        tokens = self.language.tokenise(text)
        words = self.vocabulary.encode([token for token in tokens if token[0].isalnum()] or tokens)
        words = np.unique(words[words != UNKNOWN])
        places = np.flatnonzero(np.isin(self.turns.values, words))
        turns, hits = np.unique(np.searchsorted(self.turns.offsets, places, "right") - 1, return_counts=True)
        return list(turns[2 * hits >= len(words)].tolist())

    def _answer(self, turn: int) -> str | None:
        answer = int(np.searchsorted(self.answers.turns, turn))
        return self._template(answer) if turn in self.answers.turns[answer : answer + 1] else None

    def _template(self, answer: int) -> str:
        return self.answers.template(answer) or drafted(self.answers.texts.text(answer), ())

    def _context(self, turn: int) -> str:
        """A word that was not kept may have been any."""
        tokens = [self.vocabulary.spellings[word] or REDACTED for word in self.turns.row(turn).tolist()]
        return drafted(self.language.detokenise(tokens), ()).replace(REDACTED, ANY_SLOT)


def _says(template: str, text: str) -> bool:
    is_same = plain_wording(unfilled(template)).replace(" ", "") == plain_wording(text).replace(" ", "")
    return is_same or (has_slots(template) and could_say(template, text))
