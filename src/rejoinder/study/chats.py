"""Runs a collection's dialogues: whose turn it is, the clock, and what happens when a system fails."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rejoinder.errors import InputError, RejoinderError
from rejoinder.study.collect import Dialogue, dialogues_of, schedule
from rejoinder.study.entries import CollectDesign, End, Failure, Link, Message, Talk
from rejoinder.study.study import Study
from rejoinder.study.systems import Responder

logger = logging.getLogger("rejoinder")

MESSAGE_CHARACTERS = 2000
PATIENCE = 15  # seconds beyond the pause, after which a participant may give up on a reply
_REPLY_CHARACTERS = 20_000
_CAUSE_CHARACTERS = 500


@dataclass(frozen=True)
class Chat:
    """All that a participant may know of a dialogue."""

    number: int  # from 0; equal to `total` when all are over
    total: int
    opening: str | None
    turns: tuple[str, ...]  # the participant's and the system's in turn
    seconds_left: float  # as of the last message
    unanswered: str | None  # a last message on which the system failed
    waiting: str | None  # one that it is still working on


class Chats:
    """The participants' dialogues.

    The page reports the time used, since only it knows when it was hidden. It cannot claim more than passed.
    """

    def __init__(
        self, study: Study, responders: Mapping[str, Responder], clock: Callable[[], float] = time.time
    ) -> None:
        self.design = study.design_as(CollectDesign)
        self._study, self._responders, self._clock = study, responders, clock
        self._turn_taking: dict[tuple[str, int], threading.Lock] = {}
        self._waiting: dict[tuple[str, int], Message] = {}

    def current(self, link: Link) -> Chat:
        dialogues = dialogues_of(self._study, link, self._clock())
        return self._chat(link, sum(dialogue.is_over for dialogue in dialogues))

    def say(self, link: Link, number: int, turn: int, message: str, seconds: float | None = None) -> Chat:
        """Put `message` at `turn` of dialogue `number`, with its reply. A repeat or a late one is dropped.

        `seconds` is how long the participant's clock has run since the last message; by default, all along.
        """
        message = message.replace("\0", "").strip()
        if not 0 < len(message) <= MESSAGE_CHARACTERS:
            raise InputError(f"A message must have 1 to {MESSAGE_CHARACTERS:,} characters.")
        self._check_begun(link, number)
        with self._turn_taking.setdefault((link.rater, number), threading.Lock()):
            dialogue = self._dialogue(link, number)
            if not dialogue.is_over and turn == len(dialogue.turns):
                used = self._used(dialogue, seconds)
                if used >= self.design.seconds:
                    return self.end(link, number)
                sent = Message(
                    link=link.rater, dialogue=number, message=message, used=used, time=self._clock()
                )
                self._waiting[link.rater, number] = sent
                try:
                    outcome = self._ask(schedule(self._study, link)[number], dialogue, sent)
                    with self._study.adding() as entries:
                        # The participant may have gone on meanwhile, and another server may share the file.
                        if self._dialogue(link, number).events == dialogue.events:
                            entries.append(outcome)
                finally:
                    del self._waiting[link.rater, number]
            return self._chat(link, number)

    def end(self, link: Link, number: int) -> Chat:
        """Close a dialogue whose time is up, or whose system has failed or hangs. Any other goes on."""
        self._check_begun(link, number)
        with self._study.adding() as entries:
            dialogue, now = self._dialogue(link, number), self._clock()
            if waiting := self._waiting.get((link.rater, number)):
                may_end = now - waiting.time >= self.design.pause + PATIENCE
            else:
                may_end = self._used(dialogue, None) >= self.design.seconds
            if not dialogue.is_over and (may_end or dialogue.unanswered):
                if waiting:
                    cause = f"The participant went on after waiting {now - waiting.time:.0f} seconds."
                    entries.append(Failure(**self._stamped(waiting), cause=cause))
                entries.append(End(link=link.rater, dialogue=number, time=now))
        return self._chat(link, number)

    def _check_begun(self, link: Link, number: int) -> None:
        current = self.current(link)
        if not 0 <= number <= min(current.number, current.total - 1):
            raise InputError("That dialogue has not begun. Reload the page.")

    def _used(self, dialogue: Dialogue, claimed: float | None) -> float:
        """A dialogue's seconds so far. The clock waits for the first reply, and after a failure."""
        if not dialogue.events or dialogue.unanswered:
            return dialogue.used
        passed = max(self._clock() - dialogue.events[-1].time, 0)
        return dialogue.used + (passed if claimed is None else min(claimed, passed))

    def _ask(self, system: str, dialogue: Dialogue, sent: Message) -> Talk | Failure:
        ready, cause = time.monotonic() + self.design.pause, None
        history = [*filter(None, [self.design.opening]), *dialogue.turns, sent.message]
        try:
            # A log has no empty turns: read back, the messages either side of one would become one.
            reply = self._responders[system](history).strip()[:_REPLY_CHARACTERS] or "…"
        except Exception as error:
            # Another library's message may quote the conversation, or a key.
            cause = str(error) if isinstance(error, RejoinderError) else type(error).__name__
            logger.error("The system %r gave no reply: %r", system, cause)
        time.sleep(max(ready - time.monotonic(), 0))
        if cause is not None:
            return Failure(**self._stamped(sent), cause=cause[:_CAUSE_CHARACTERS])
        return Talk(**self._stamped(sent), reply=reply)

    def _stamped(self, sent: Message) -> dict[str, Any]:
        return sent.model_dump() | {"time": self._clock()}

    def _dialogue(self, link: Link, number: int) -> Dialogue:
        dialogues = dialogues_of(self._study, link, self._clock())
        return dialogues[number] if number < len(dialogues) else Dialogue((), is_over=False)

    def _chat(self, link: Link, number: int) -> Chat:
        dialogue = self._dialogue(link, number)
        waiting = None if dialogue.is_over else self._waiting.get((link.rater, number))
        return Chat(
            number,
            self.design.assigned,
            self.design.opening,
            dialogue.turns,
            0 if dialogue.is_over else self.design.seconds - dialogue.used,
            dialogue.unanswered,
            waiting.message if waiting else None,
        )
