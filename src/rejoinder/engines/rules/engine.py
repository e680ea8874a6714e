"""The rules engine: replays a history to find the conversation's state, then answers its last turn."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from rejoinder.engines import Proposal
from rejoinder.engines.rules.interpreter import Answer, Turn
from rejoinder.engines.rules.keywords import is_keyword_match
from rejoinder.engines.rules.limits import MAX_STEPS, LimitError
from rejoinder.engines.rules.memory import Memory
from rejoinder.engines.rules.rulebook import Rulebook
from rejoinder.engines.rules.tags import TAGS
from rejoinder.engines.rules.text import tidy
from rejoinder.errors import ModelError
from rejoinder.lang import Language
from rejoinder.runtime import progress
from rejoinder.storage.files import MALFORMED

Clock = Callable[[], datetime]
History = list[str]
Outline = tuple[int | str, ...]

DECISIVE_SHARE = 0.5
MAX_ATTEMPTS = 8  # at one turn, each with other choices for <random>

_CACHED_TURNS = 4096
_CACHED_CHARACTERS = 50_000_000
_NOTHING_YET = Memory()
_TURNS_SEARCHED = 8  # how far back to look for a cached turn


def _local_time() -> datetime:
    return _local_second(int(time.time()))


@lru_cache(maxsize=1)
def _local_second(second: int) -> datetime:
    return datetime.fromtimestamp(second).astimezone()


@dataclass(slots=True)
class _Attempt:
    text: str
    rule: int  # the one to credit
    share: float  # of the input's words, those that no wildcard took
    decisive: bool
    in_context: bool
    memory: Memory  # afterwards
    choices: int  # how many attempts could differ
    fault: tuple[int, str] | None  # the rule that ran away, and how


@dataclass(slots=True)
class _Played:
    """The last turn of a history, and the attempts made at it."""

    history: History
    before: Memory
    attempts: tuple[_Attempt, ...]
    at: datetime
    # The cache fills in the rest.
    outline: Outline = ()
    resumed_from: Outline = ()
    characters: int = 0  # roughly what it takes to keep


class RulesEngine:
    name: ClassVar[str] = "rules"

    def __init__(self, book: Rulebook, language: Language, clock: Clock = _local_time) -> None:
        self._book = book
        self._language = language
        self._clock = clock
        self._recent = _RecentTurns()
        self._announced: set[tuple[int, str]] = set()

    @classmethod
    def load(cls, folder: Path, language: Language, clock: Clock = _local_time) -> "RulesEngine":
        book = Rulebook(folder)
        if book.language != language.code:
            raise ModelError(
                f"{folder} holds rules compiled for {book.language!r}, not {language.code!r}. Train again."
            )
        return cls(book, language, clock)

    def propose(self, history: Sequence[str], count: int) -> list[Proposal]:
        """The rules' reply, then others that `<random>` allows. Turns alternate, the user's last."""
        history = list(history)
        if not history or count < 1:
            return []
        now = self._clock()
        earlier = self._resume(history, now) if len(history) > 2 else None
        last, before = len(history) - 1, self._replay(history, earlier, now)
        attempts: tuple[_Attempt, ...] = (self._attempt(history, last, before, 0, now),)
        while len(attempts) < count and len(attempts) < attempts[0].choices:
            attempts += (self._attempt(history, last, before, len(attempts), now),)
        self._recent.add(_Played(history, before, attempts, now), earlier)
        proposals: dict[str, Proposal] = {}
        for attempt in attempts:
            if attempt.fault:
                self._announce(attempt.fault)
            if attempt.text and attempt.text not in proposals:
                proposals[attempt.text] = self._proposal(attempt)
        return list(proposals.values())

    def _resume(self, history: History, now: datetime) -> _Played | None:
        for length in range(len(history) - 2, 0, -2)[:_TURNS_SEARCHED]:
            played = self._recent.get(history, length)
            if played and (played.at is now or self._still_holds(played, now)):
                return played
        return None

    def _still_holds(self, played: _Played, now: datetime) -> bool:
        """Whether a cached state is still valid: every date that it read must read the same now."""
        return all(
            query.at(now, self._book.properties) == shown
            for attempt in played.attempts
            for query, shown in attempt.memory.readings
        )

    def _replay(self, history: History, earlier: _Played | None, now: datetime) -> Memory:
        """The state that the turns before the last one left."""
        if earlier:
            first, before, attempts = len(earlier.history) - 1, earlier.before, earlier.attempts
        else:
            first, before, attempts = 1 - len(history) % 2, _NOTHING_YET, ()
        for position in range(first, len(history) - 1, 2):
            said = history[position + 1]
            # Find the choices of <random> that led to what was really said, as they may have set things.
            while not attempts or (
                len(attempts) < attempts[0].choices and said not in [each.text for each in attempts]
            ):
                attempts += (self._attempt(history, position, before, len(attempts), now),)
            if first < position == len(history) - 3:  # for the same history, asked again
                self._recent.add(_Played(history[:-2], before, attempts, now), None)
            before, attempts = _memory_after(attempts, said), ()
        return before

    def _attempt(
        self, history: History, position: int, before: Memory, number: int, now: datetime
    ) -> _Attempt:
        """Answer the user's turn at `position`. Each `number` makes other choices for `<random>`."""
        said, request = history[position - 1] if position else None, history[position]
        turn = Turn(self._book, TAGS, before, before.hear(said, request), now, number)
        try:
            answers, memory = turn.respond(), turn.memory
            fault = (turn.cycle, "its <srai> calls go round in a cycle") if turn.cycle >= 0 else None
        except LimitError as limit:
            answers, memory = [], before.hear(said, request)
            fault = (turn.rule, str(limit))
        except MALFORMED as error:  # templates are decoded on first use, so loading cannot check them
            raise ModelError(
                f"This bot's rules cannot be run ({error!r}). Restore it from a copy, or train again."
            ) from error
        if turn.readings and (turn.used_clock or turn.choices > 1 or number):
            memory.readings = memory.readings.union(turn.readings)
        answer = answers[0] if len(answers) == 1 else _joined(answers)
        text = tidy(answer.text, self._language.detokenise)
        share = (len(answer.words) - len(answer.loose)) / len(answer.words)
        choices = turn.choices
        if choices > 1:
            choices = min(choices, MAX_ATTEMPTS, 1 + MAX_STEPS // (1 + MAX_ATTEMPTS * turn.steps))
        decisive = not turn.lacks_property and (
            share >= DECISIVE_SHARE
            or any(each.text and is_keyword_match(*each.match, self._language) for each in answers)
        )
        return _Attempt(text, answer.rule, share, decisive, answer.in_context, memory, choices, fault)

    def _proposal(self, attempt: _Attempt) -> Proposal:
        features = {"own_words": attempt.share, "in_context": float(attempt.in_context)}
        source = self._book.source(attempt.rule)
        return Proposal(attempt.text, self.name, attempt.share, source, (), attempt.decisive, features)

    def _announce(self, fault: tuple[int, str]) -> None:
        if fault not in self._announced:
            self._announced.add(fault)
            rule, cause = fault
            culprit = f"The rule at {self._book.source(rule)} was" if rule >= 0 else "The rules were"
            progress.announce(f"{culprit} stopped, because {cause}.")


def _joined(answers: list[Answer]) -> Answer:
    """The answers to a turn's sentences, credited to the rule that matched the most words of its own."""
    spoken = [answer for answer in answers if answer.text]
    if not spoken:
        return Answer("", -1, [""], [""], False)
    best = max(spoken, key=lambda answer: len(answer.words) - len(answer.loose))
    words = [word for answer in answers for word in answer.words]
    loose = [word for answer in answers for word in answer.loose]
    return Answer(" ".join([answer.text for answer in spoken]), best.rule, words, loose, best.in_context)


def _memory_after(attempts: tuple[_Attempt, ...], said: str) -> Memory:
    first = attempts[0]
    if len(attempts) == 1:
        return first.memory
    chosen = next((attempt for attempt in attempts if attempt.text == said), first)
    readings = first.memory.readings.union(*(attempt.memory.readings for attempt in attempts))
    return replace(chosen.memory, readings=readings)


class _RecentTurns:
    """Played turns by their history, so that a conversation's next turn replays nothing. Oldest out first."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Outline, _Played] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def get(self, history: History, length: int) -> _Played | None:
        """The entry for the first `length` turns."""
        with self._lock:
            entry = self._entries.get(_outline(history, length))
        # Cheaper than a slice, which would copy a long history once more.
        rest = history[length:]
        del history[length:]
        same = entry and entry.history == history
        history += rest
        return entry if same else None

    def add(self, played: _Played, earlier: _Played | None) -> None:
        """Cache a turn. Only a conversation's last two stay: the earlier serves a retry or an edit."""
        history, memory = played.history, played.attempts[0].memory
        played.characters = memory.heard + 8 * len(history) + memory.stored * len(played.attempts)
        outline = played.outline = _outline(history, len(history))
        with self._lock:
            if earlier:
                played.resumed_from = earlier.outline
                if spent := self._entries.pop(earlier.resumed_from, None):
                    self._characters -= spent.characters
            replaced = self._entries.pop(outline, None)
            self._entries[outline] = played
            self._characters += played.characters - (replaced.characters if replaced else 0)
            while len(self._entries) > _CACHED_TURNS or self._characters > _CACHED_CHARACTERS:
                self._characters -= self._entries.popitem(last=False)[1].characters


def _outline(history: History, length: int) -> Outline:
    """A cache key from a history's length and ends, as hashing all of a long one would be slow."""
    if length <= 12:
        return tuple(history[:length])
    return length, *history[:6], *history[length - 6 : length]
