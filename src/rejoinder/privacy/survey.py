"""The first pass over a shard of conversations: their sentences, and which customers have what."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from rejoinder.conversation import Conversation
from rejoinder.lang import get_language
from rejoinder.privacy.counts import key_of, save_customers
from rejoinder.privacy.customers import SURELY_CHAT, chat_odds, customer_of, customer_speakers
from rejoinder.privacy.generality import SEVERAL, sentence_keys
from rejoinder.privacy.labels import masked, words_in
from rejoinder.privacy.names import speaker_names
from rejoinder.privacy.screen import Mention, Screen, Sentence
from rejoinder.privacy.words import counted_as, remembering

_MENTIONS = Sentence._fields.index("mentions")
# One object for each spelling is hashed and freed once. Unlike `sys.intern`, this forgets.
_interned = remembering(str)


class Outline(NamedTuple):
    """A conversation, whose turns are lists of numbers of sentences."""

    id: str
    file: str
    id_words: list[str]  # those that the conversation has too
    masked_file: str
    chat_odds: float  # the log odds that it is among friends
    turns: list[list[int]]
    replies: list[int]
    is_customers: list[bool]  # for each turn

    def file_keys(self) -> tuple[str, str]:
        """Under which its file's conversations are counted: all of them, and those that are surely chat."""
        return f"/all {self.file}", f"/chat {self.file}"

    @property
    def is_surely_chat(self) -> bool:
        return self.chat_odds > SURELY_CHAT


class Tokens(dict[str, list[str]]):
    """Each text is tokenised once, for both passes."""

    def __init__(self, language_code: str) -> None:
        self._tokenise = get_language(language_code).tokenise

    def __missing__(self, text: str) -> list[str]:
        self[text] = tokens = [*map(_interned, self._tokenise(text))]
        return tokens


@dataclass
class Survey:
    """It holds the logs' sentences as they were written, so it belongs only in a private work folder."""

    tokens: Tokens
    sentences: list[Sentence] = field(default_factory=list)
    conversations: list[Outline] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path, language_code: str) -> "Survey":
        texts, spaced, sentences, conversations = orjson.loads((folder / "survey.json").read_bytes())
        tokens = Tokens(language_code)
        tokens.update(zip(texts, [[*map(_interned, each.split())] for each in spaced], strict=True))
        return cls(tokens, [*map(_loaded, sentences)], [*map(Outline._make, conversations)])

    def save(self, folder: Path) -> None:
        sentences = [each if each.text or not each.redacted else each.redacted for each in self.sentences]
        parts = [[*self.tokens], [*map(" ".join, self.tokens.values())], sentences, self.conversations]
        (folder / "survey.json").write_bytes(orjson.dumps(parts, default=tuple))


def _loaded(saved: str | list[Any]) -> Sentence:
    """Most sentences are not in a reply, and are saved as their one text."""
    if isinstance(saved, str):
        return Sentence(saved)
    saved[_MENTIONS] = tuple(map(Mention._make, saved[_MENTIONS]))
    return Sentence._make(saved)


def write_survey(
    numbered: Sequence[tuple[int, Conversation, list[int]]], screen: Screen, may_be_chat: bool, out: Path
) -> Counter[str]:
    """Survey conversations, each with its number and its replies' positions. Returns what was redacted."""
    survey = Survey(Tokens(screen.language_code))
    numbers: dict[Sentence, int] = defaultdict(count().__next__)
    having: dict[int, set[int]] = defaultdict(set)  # the customers of each sentence, by its number
    in_file: dict[str, set[int]] = defaultdict(set)  # conversations, by `Outline.file_keys`
    redacted: Counter[str] = Counter()
    all_odds = [chat_odds(conversation) for _, conversation, _ in numbered]
    for (number, conversation, replies), odds in zip(numbered, all_odds, strict=True):
        turns = list(screen.read(conversation, set(replies), may_be_chat and odds > SURELY_CHAT))
        passages = [turn.passage for turn in turns]
        theirs = customer_speakers(conversation, replies, passages)
        customer = key_of(customer_of(conversation, theirs, passages))
        outline = Outline(
            conversation.id,
            conversation.file,
            *_labels(conversation),
            odds,
            [[*map(numbers.__getitem__, turn.sentences)] for turn in turns],
            replies,
            [turn.speaker in theirs for turn in conversation.turns],
        )
        for sentence in chain.from_iterable(outline.turns[conversation.inherited :]):
            having[sentence].add(customer)
        redacted.update([kind for turn in turns[conversation.inherited :] for kind in turn.kinds])
        for key in outline.file_keys()[: 1 + outline.is_surely_chat]:
            in_file[key].add(number)
        survey.conversations.append(outline)
    survey.sentences = list(numbers)
    save_customers(in_file | _customers_by_key(survey, having), out)
    survey.save(out)
    return redacted


def _customers_by_key(survey: Survey, having: Mapping[int, set[int]]) -> dict[str, set[int]]:
    """From the customers of each sentence to those of each word, and of each of a reply's other keys."""
    customers: dict[str, set[int]] = defaultdict(set)
    shared: set[str] = set()  # words that need no more counting
    for number, theirs in having.items():
        for word in filterfalse(
            shared.__contains__, counted_as(survey.tokens[survey.sentences[number].redacted])
        ):
            customers[word] |= theirs
            if len(customers[word]) >= SEVERAL:
                shared.add(word)
    for number, theirs in having.items():
        if survey.sentences[number].literal:
            for key in sentence_keys(survey.sentences[number], survey.tokens.__getitem__):
                customers[key] |= theirs
    return customers


def _labels(conversation: Conversation) -> tuple[list[str], str]:
    """The words of its id that the conversation has too, and its file's name without its speakers' names."""
    speakers = {turn.speaker for turn in conversation.turns if turn.role != "assistant"}
    names = frozenset(name for speaker in speakers for name in speaker_names(speaker, False))
    said = "\n".join([turn.text for turn in conversation.turns]).lower()
    id_words = [word for word in words_in(conversation.id) if word in said or _holds_any(names, word)]
    return id_words, _masked_file(conversation.file, names)


@lru_cache(maxsize=1024)
def _masked_file(path: str, names: frozenset[str]) -> str:
    file = Path(path).name
    return path.removesuffix(file) + masked(file, partial(_holds_any, names))


def _holds_any(names: frozenset[str], word: str) -> bool:
    return any(name in word for name in names)
