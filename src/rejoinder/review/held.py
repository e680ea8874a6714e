"""The sentences that privacy held. A bot does not store them, so they are read from its logs again."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from rejoinder.bot import Bot
from rejoinder.bot.screening import Screening, sift_shard, survey_logs
from rejoinder.conversation import Conversation, Source, Turn
from rejoinder.errors import InputError
from rejoinder.logs import read_logs
from rejoinder.review.findings import is_recorded
from rejoinder.runtime import progress
from rejoinder.runtime.workspace import DEFAULT_MEMORY, Workspace
from rejoinder.wording import wording_key

_PLACES_LISTED = 5
_ID_DIGITS = 12


@dataclass(frozen=True)
class HeldSentence:
    key: int
    text: str  # as it would be said: without the names that it greets
    reason: str
    customers: int  # how many different ones were told it
    times: int
    places: tuple[Source, ...]  # the first few
    approved: bool

    @property
    def id(self) -> str:
        """A short hash of the wording, and so the same in every review of any logs."""
        return f"{self.key:016x}"[-_ID_DIGITS:]

    def to_record(self) -> dict[str, Any]:
        plain = {
            name: getattr(self, name) for name in ("id", "text", "reason", "customers", "times", "approved")
        }
        return plain | {"places": [place.to_record() for place in self.places]}


class Review:
    """The held sentences of the bot in `folder`, and its owner's approvals.

    `logs` are paths, with `read_logs`'s `options`, or conversations. Without them it reads the logs that
    `rejoinder train` was given. They are read once, on first use.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        logs: Iterable[str | Path] | Iterable[Conversation] = (),
        *,
        memory: int = DEFAULT_MEMORY,
        **options: Any,
    ) -> None:
        self._folder, self._memory = Path(folder), memory
        self._settings = Bot.load(folder).settings
        given: list[Any] = [logs] if isinstance(logs, str | Path) else list(logs)
        self._named = [Path(each) for each in given if not isinstance(each, Conversation)]
        self._read: Callable[[], Iterable[Conversation]] = partial(iter, given)
        if not (given and isinstance(given[0], Conversation)):
            origin = self._settings.origin
            paths: dict[str, Any] = {"paths": given} if given else origin.paths(self._folder)
            named = list(chain.from_iterable(paths.values()))
            if given or (named and all(path.exists() for path in named)):
                self._read = partial(read_logs, **paths | origin.options | options)
            elif self._settings.report.conversations:
                raise InputError(f"The logs that {folder} learned from cannot be found. Name them.")

    @classmethod
    def find(cls, folder: Path, logs: Sequence[Path], memory: int, **options: Any) -> "Review":
        """Use the training logs if they are still there, or else those of `logs` that no server recorded."""
        try:
            return cls(folder, memory=memory, **({} if logs else options))
        except InputError:
            if others := [path for path in logs if not _is_record(path, options)]:
                return cls(folder, others, memory=memory, **options)
            raise

    def learned_paths(self, bot: Bot) -> set[Path]:
        """The paths that are known to hold what the bot learned from."""
        if self._named:
            return {path.resolve() for path in self._named if self._held[1] == bot.report.digest}
        return {path.resolve() for some in bot.settings.origin.paths(self._folder).values() for path in some}

    def turns_before(self, places: set[Source]) -> dict[Source, tuple[Turn, ...]]:
        """What each of these replies answered."""
        wanted = {(place.file, place.conversation) for place in places}
        return {
            place: conversation.turns[at - 1 : at]
            for conversation in (self._read() if places else ())
            if (conversation.file, conversation.id) in wanted
            for at in range(1, len(conversation.turns))
            if (place := Source(conversation.file, conversation.id, at)) in places
        }

    def sentences(self) -> list[HeldSentence]:
        """Those that await the owner and those approved, the most written first."""
        edits = Bot.load(self._folder).settings.edits
        approved, blocked = set(edits.approved), set(edits.blocked)
        return [
            replace(each, approved=each.key in approved) for each in self._held[0] if each.key not in blocked
        ]

    def approve(self, wanted: Collection[str]) -> bool:
        """Let the bot say these sentences, given by id or text, now and after any retraining.

        Returns False if the logs are not those that it learned from, so that it learns them only when it is
        next trained.
        """
        return self._decide(wanted, approved=True)

    def withdraw(self, wanted: Collection[str]) -> None:
        """Hold approved sentences again, and erase them from the folder."""
        self._decide(wanted, approved=False)

    def restore(self, bot: Bot) -> bool:
        """As `relearn`, for a bot that has had a block lifted, which its FAQ may also have to learn again."""
        return self.relearn(bot.with_restored(self._read()))

    def relearn(self, bot: Bot) -> bool:
        """Save a bot with new edits, and have it learn these logs again if they are its own."""
        is_own = bool(bot.report.conversations) and self._held[1] == bot.report.digest
        bot.save(self._folder, relearn=self._read() if is_own else None, memory=self._memory)
        return is_own

    def _decide(self, wanted: Collection[str], approved: bool) -> bool:
        bot = Bot.load(self._folder)
        by_id, by_key = ({getattr(each, name): each for each in self._held[0]} for name in ("id", "key"))
        for name in [wanted] if isinstance(wanted, str) else wanted:
            if not (sentence := by_id.get(name) or by_key.get(wording_key(name))):
                raise InputError(f"No held sentence has the id or text {name!r}. Nothing was changed.")
            bot = bot.with_approved(sentence.text, approved)
        return self.relearn(bot)

    @cached_property
    def _held(self) -> tuple[list[HeldSentence], int]:
        """The held sentences, and the digest of the logs that they came from."""
        settings = self._settings
        screening = Screening(
            settings.language, settings.speakers, settings.kind, replace(settings.edits, approved=[])
        )
        if settings.trained_in_format == 1:
            progress.announce(
                f"{self._folder} is from an earlier release, and may say these. Train it again."
            )
        held: dict[int, HeldSentence] = {}
        with tempfile.TemporaryDirectory(prefix="rejoinder-") as work:  # which only its owner can open
            surveys = survey_logs(self._read(), screening, Workspace(Path(work), memory=self._memory))
            for shard in surveys.shards:
                for outline, sifted in sift_shard(shard, surveys.counts, screening):
                    for turn, text, reason, customers, is_allowed in sifted.held:
                        if not is_allowed:
                            key = wording_key(text)
                            known = held.get(key) or HeldSentence(key, text, reason, customers, 0, (), False)
                            places = (*known.places, Source(outline.file, outline.id, turn))[:_PLACES_LISTED]
                            held[key] = replace(known, times=known.times + 1, places=places)
            digest = surveys.digest()
        return sorted(held.values(), key=lambda each: (-each.customers, -each.times)), digest


def _is_record(path: Path, options: dict[str, Any]) -> bool:
    first = next(read_logs(unless_empty([path]), **options), None)
    return first is None or is_recorded(first)


def unless_empty(paths: Sequence[Path]) -> list[Path]:
    """Leave out empty files, since a server's record is empty until its first request."""
    return [path for path in paths if not (path.is_file() and path.stat().st_size == 0)]
