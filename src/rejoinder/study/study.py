"""An open study: the file's entries in memory, kept up with whatever any process adds."""

import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

from rejoinder.errors import InputError
from rejoinder.study.entries import (
    Address,
    Answer,
    AnyDesign,
    CollectDesign,
    End,
    Entry,
    Event,
    Failure,
    LabelDesign,
    Link,
    Question,
    RankDesign,
    Talk,
)
from rejoinder.study.store import Store, damaged

File = str | os.PathLike[str]
Item = TypeVar("Item")
Wanted = TypeVar("Wanted", bound=AnyDesign)

MOST_LINKS = 10_000
_KINDS = {"collect": "a collection", "label": "a labelling study", "rank": "a ranking study"}


class Study:
    """Safe to share between threads. Close it, or use it in a `with` block."""

    def __init__(self, store: Store) -> None:
        self.path = store.path
        self.questions: list[Question] = []
        self.url: str | None = None  # where it was last served
        self._store = store
        self._lock = threading.RLock()
        self._links: dict[str, Link] = {}
        self._by_token: dict[bytes, Link] = {}
        self._answers: dict[tuple[str, int], Answer] = {}
        self._answered: defaultdict[str, set[int]] = defaultdict(set)
        self._events: defaultdict[str, list[list[Event]]] = defaultdict(list)
        self._is_writing = False
        try:
            with store.transaction():
                entries = store.unread()
            if not (entries and isinstance(entries[0], AnyDesign)):
                raise damaged(self.path, "it does not start with a design")
            self.design: AnyDesign = entries[0]
            self._take_in(entries[1:])
        except BaseException:
            store.close()
            raise

    @classmethod
    def open(cls, path: File) -> Self:
        return cls(Store(Path(path)))

    @classmethod
    def create(
        cls, path: File, design: AnyDesign, questions: Iterable[Question], sets: Sequence[int]
    ) -> Self:
        """Write a new study, with a link for each of `sets`."""
        return cls(Store.create(Path(path), [design, *questions, *_new_links(0, sets)]))

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def kind(self) -> str:
        return self.design.kind

    @property
    def sets(self) -> range:
        return range(1, self.design.sets + 1 if isinstance(self.design, RankDesign) else 2)

    def design_as(self, wanted: type[Wanted]) -> Wanted:
        if not isinstance(self.design, wanted):
            needed = _KINDS[wanted.model_fields["kind"].default]
            raise InputError(f"{self.path} is {_KINDS[self.kind]}. Give {needed}.")
        return self.design

    def links(self) -> list[Link]:
        with self._current():
            return list(self._links.values())

    def link_of(self, token: str) -> Link | None:
        with self._current():
            return self._by_token.get(_hashed(token))

    def answers(self) -> list[Answer]:
        """Each rater's last answer to each question."""
        with self._current():
            return list(self._answers.values())

    def answer_of(self, rater: str, question: int) -> Answer | None:
        with self._current():
            return self._answers.get((rater, question))

    def answered(self, link: Link) -> set[int]:
        """The link's questions that have an answer, from its holder or from a crowd worker."""
        with self._current():
            return set(self._answered[link.rater])

    def dialogues(self, link: Link) -> list[list[Event]]:
        with self._current():
            return [list(events) for events in self._events[link.rater]]

    def invite(self, sets: Sequence[int]) -> list[Link]:
        """Add a link for each of `sets`."""
        if unknown := set(sets) - set(self.sets):
            raise InputError(f"{self.path} has no set {min(unknown)}. Choose from 1 to {self.sets[-1]}.")
        with self.adding() as entries:
            links = _new_links(len(self._links), sets)
            entries += links
        return links

    def note_url(self, url: str) -> None:
        with self.adding() as entries:
            if url != self.url:
                entries.append(Address(url=url))

    @contextmanager
    def adding(self) -> Iterator[list[Entry]]:
        """Yield a list to fill. Nobody else writes during the block, and at its end the list is saved."""
        with self._lock, self._store.transaction(writing=True):
            self._take_in(self._store.unread())
            entries: list[Entry] = []
            self._is_writing = True
            try:
                yield entries
            finally:
                self._is_writing = False
            # One entry that does not fit would have the whole file refused from then on.
            if not all(map(self._fits, entries)):
                raise InputError(f"An answer or link does not belong to {self.path}. Nothing was added.")
            if entries:
                self._store.append(entries)

    def code(self, *about: object) -> str:
        """Hexadecimal digits, always the same for `about`, that only the file's holder can work out."""
        text = "\0".join(map(str, about)).encode()
        return hashlib.blake2b(text, key=self.design.secret.encode(), digest_size=8).hexdigest()

    def shuffled(self, items: Iterable[Item], *about: object) -> list[Item]:
        """Unlike `random.shuffle`, this gives the same order in every version of Python."""
        return sorted(items, key=lambda item: self.code(*about, item))

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._lock:
            if not self._is_writing:
                with self._store.transaction():
                    self._take_in(self._store.unread())
            yield

    def _take_in(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if not self._fits(entry):
                raise damaged(self.path, "an entry does not fit those before it")
            match entry:
                case Question():
                    self.questions.append(entry)
                case Link():
                    self._links[entry.rater] = self._by_token[_hashed(entry.token)] = entry
                case Answer():
                    self._answers[entry.rater, entry.question] = entry
                    self._answered[entry.link].add(entry.question)
                    self._answered[entry.rater].add(entry.question)
                case Talk() | Failure() | End():
                    dialogues = self._events[entry.link]
                    if entry.dialogue == len(dialogues):
                        dialogues.append([])
                    dialogues[entry.dialogue].append(entry)
                case Address():
                    self.url = entry.url

    def _fits(self, entry: Entry) -> bool:
        """Whether an entry suits the design, and refers only to links and questions that exist."""
        match entry, self.design:
            case Address(), _:
                return True
            case Link() as link, _:
                return link.rater not in self._links and link.set in self.sets
            case Question() as question, LabelDesign():
                return len(question.replies) == question.set == 1 and set(question.authors.values()) == {0}
            case Question() as question, RankDesign(systems=systems):
                return question.is_check or (
                    question.set in self.sets
                    and question.authors.keys() == set(systems)
                    and set(question.authors.values()) == set(range(len(question.replies)))
                )
            case Answer() as answer, _:
                if answer.link not in self._links or answer.question >= len(self.questions):
                    return False
                if isinstance(answer.value, bool):
                    return self.kind == "label"
                places = range(len(self.questions[answer.question].replies))
                return self.kind == "rank" and sorted(answer.value) == list(places)
            case (Talk() | Failure() | End()) as event, CollectDesign(assigned=assigned):
                latest = min(len(self._events[event.link]), assigned - 1)
                return event.link in self._links and event.dialogue <= latest
        return False


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"--{name} is {value:g}. Give a number from {least:,g} to {most:,g}.")


def _new_links(existing: int, sets: Sequence[int]) -> list[Link]:
    if existing + len(sets) > MOST_LINKS:
        raise InputError(f"A study has at most {MOST_LINKS:,} raters. Ask for fewer.")
    return [Link(rater=f"rater-{number:02}", set=each) for number, each in enumerate(sets, existing + 1)]


def _hashed(token: str) -> bytes:
    """Tokens are looked up by hash, so that the time taken says nothing of how near a guess was."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
