"""The stored replies, and where each came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rejoinder.conversation import Source
from rejoinder.lang import Language
from rejoinder.privacy import fill
from rejoinder.privacy.shortening import without_blanks
from rejoinder.privacy.templates import blanks_in
from rejoinder.storage.files import copy_file, damaged, load_array, load_json, save_array, within
from rejoinder.storage.ragged import Ragged

_KEPT_FROM_CORPUS = ("answer*", "is_template.npy", "conversation*", "files.json")


def write_answers(corpus_folder: Path, out: Path) -> None:
    for pattern in _KEPT_FROM_CORPUS:
        for path in corpus_folder.glob(pattern):
            copy_file(path, out / path.name)
    keys, firsts, counts = np.unique(load_array(out, "answer_keys"), return_index=True, return_counts=True)
    repeated = counts > 1
    save_array(out, "repeated", np.stack([keys[repeated], firsts[repeated], counts[repeated]]))


@dataclass(frozen=True)
class Answers:
    """Answer `i` is the turn `turns[i]`. Answers with one key have the same wording."""

    texts: Ragged  # a template where `is_template`
    is_template: np.ndarray
    turns: np.ndarray  # rising
    keys: np.ndarray
    spellings: np.ndarray  # equal for answers that also agree in case and punctuation
    checksums: np.ndarray  # of the turn that each answers, from before its rare words were hidden
    repeated: np.ndarray  # rows: the keys that recur (rising), the first answer with each, and their counts
    conversations: np.ndarray  # each one's first turn, then the number of turns
    conversation_ids: Ragged
    conversation_files: np.ndarray
    files: list[str]

    @classmethod
    def load(cls, folder: Path, turn_count: int) -> "Answers":
        texts, ids = Ragged.load(folder, "answers"), Ragged.load(folder, "conversation_ids")
        answers = cls(
            texts,
            load_array(folder, "is_template", np.bool_, texts.rows),
            load_array(folder, "answer_turns", np.int64, texts.rows),
            load_array(folder, "answer_keys", np.int64, texts.rows),
            load_array(folder, "answer_spellings", np.uint32, texts.rows),
            load_array(folder, "answer_checksums", np.uint8, texts.rows)
            if (folder / "answer_checksums.npy").exists()
            else np.zeros(texts.rows, np.uint8),  # format 1 has none
            load_array(folder, "repeated"),
            load_array(folder, "conversations", np.int64, ids.rows + 1),
            ids,
            load_array(folder, "conversation_files", np.int32, ids.rows),
            load_json(folder, "files"),
        )
        if not answers._is_sound(turn_count):
            raise damaged(folder, "the arrays of its replies do not fit together")
        return answers

    def _is_sound(self, turn_count: int) -> bool:
        starts = self.conversations
        return bool(
            within(self.turns, turn_count)
            and (starts[0], starts[-1]) == (0, turn_count)
            and (starts[:-1] <= starts[1:]).all()
            and (self.repeated.dtype, self.repeated.shape[:-1]) == (np.int64, (3,))
            and isinstance(self.files, list)
            and all(isinstance(file, str) for file in self.files)
            and within(self.conversation_files, len(self.files))
        )

    def __len__(self) -> int:
        return len(self.turns)

    def to_stimuli(self, stimuli: np.ndarray) -> np.ndarray:
        """The answer that follows each of these turns."""
        return np.searchsorted(self.turns, stimuli + 1)

    def counts(self, keys: np.ndarray) -> np.ndarray:
        """How often each wording was said, taking one that never recurs as said once."""
        known, _, counts = self.repeated
        if not len(known):
            return np.ones(len(keys), np.int64)
        places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        return np.where(known[places] == keys, counts[places], 1)

    def say(self, answer: int, history: Sequence[str], language: Language) -> str | None:
        """What the bot may say of it: None if it needs details that this conversation has not given."""
        text = self.texts.text(answer)
        if not self.is_template[answer]:
            return text
        template = without_blanks(text, language.tokenise) if blanks_in(text) else text
        return fill(template, history, language.code) or None

    def template(self, answer: int) -> str | None:
        return self.texts.text(answer) if self.is_template[answer] else None

    def conversations_of(self, turns: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.conversations, turns, "right") - 1

    def source(self, answer: int) -> Source:
        conversation = int(self.conversations_of(self.turns[answer]))
        return Source(
            self.files[self.conversation_files[conversation]],
            self.conversation_ids.text(conversation),
            int(self.turns[answer] - self.conversations[conversation]),
        )
