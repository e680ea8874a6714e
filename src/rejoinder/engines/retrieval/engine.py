"""Retrieval as an engine: training its parts, opening them, and proposing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rejoinder.conversation import Conversation, Turn
from rejoinder.engines import Proposal
from rejoinder.engines.retrieval.answers import Answers, write_answers
from rejoinder.engines.retrieval.archive import Archive
from rejoinder.engines.retrieval.embeddings import write_embeddings
from rejoinder.engines.retrieval.evidence import ENGINE, Evidence
from rejoinder.engines.retrieval.index import TurnIndex, write_index
from rejoinder.engines.retrieval.neighbours import Neighbours
from rejoinder.lang import Language
from rejoinder.privacy import Screen
from rejoinder.runtime import progress
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.vocabulary import Vocabulary

_MAX_TURN_CHARACTERS = 5000
_RECALLED_TURNS = 24


def train_retrieval(corpus: Corpus, language: Language, memory: int, out: Path) -> None:
    """All but the next-reply model, which `write_next_reply` learns from this."""
    vocabulary = corpus.vocabulary()
    with progress.task("Indexing the turns"):
        write_answers(corpus.folder, out)
        answers = Answers.load(out, corpus.turns.rows)
        write_index(corpus, vocabulary, answers.turns - 1, memory, out)
    index = TurnIndex.load(out, vocabulary)
    write_embeddings(index, answers.turns - 1, language, out)


def write_next_reply(corpus_folder: Path, retrieval: Path, out: Path) -> None:
    """Fill the subfolder NEXT_REPLY."""
    from rejoinder.engines.retrieval.next_reply_training import train_next_reply

    index = TurnIndex.load(retrieval, Vocabulary.load(corpus_folder))
    answers = Answers.load(retrieval, index.arrays.turns.rows)
    train_next_reply(index, answers).save(out)


@dataclass(frozen=True)
class RetrievalEngine(Archive):
    name: ClassVar[str] = ENGINE

    def tokenise(self, history: Sequence[str]) -> list[list[str]]:
        """The recent turns, redacted as the logs were, so that one customer's name is like another's."""
        recent = history[-_RECALLED_TURNS:]
        turns = tuple(Turn("AB"[place % 2], text[:_MAX_TURN_CHARACTERS]) for place, text in enumerate(recent))
        screened = Screen(self.language.code).screen(Conversation("", turns), replies=())
        return [self.language.tokenise(turn.text) for turn in screened]

    def evidence(self, history: Sequence[str]) -> Evidence:
        return Evidence(self, Neighbours(self, self.tokenise(history)))

    def propose(self, history: Sequence[str], count: int) -> list[Proposal]:
        return self.evidence(history).proposals(history, count)
