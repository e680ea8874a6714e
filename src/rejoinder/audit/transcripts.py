"""Finds the bot's replies, and sets their conversations aside on disk until they are judged.

Reading is hundreds of times quicker than judging. So everything is read first: a broken file or a mistyped
speaker stops the audit at once rather than after an hour, and progress has a total.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from rejoinder.audit.turns import clipped
from rejoinder.conversation import Background, Conversation, Exchange, Turn
from rejoinder.errors import InputError
from rejoinder.judge.in_context import exchanges_in
from rejoinder.plurals import counted
from rejoinder.runtime import progress

_MOST_SPEAKERS = 10_000
_SPEAKERS_NAMED = 6
_LONGEST_NAME = 40


class Transcript(NamedTuple):
    conversation: Conversation
    replies: list[int]  # positions of the bot's replies

    def exchanges(self) -> Iterator[Exchange]:
        return exchanges_in(self.conversation, self.replies)


def _turn(record: dict[str, Any]) -> Turn:
    background = tuple(Background(**item) for item in record.pop("background", ()))
    return Turn(background=background, outcome=record.pop("rejoinder", None), **record)


class Transcripts:
    """The conversations in which the bot replied, and an account of the others."""

    def __init__(self, spool: IO[str], speakers: str | Sequence[str], name: str) -> None:
        speakers = [speakers] if isinstance(speakers, str) else speakers
        self.name = name  # as in "Nothing was judged in the logs"
        self.kept = self.replies = 0  # the conversations in the spool, and the bot's replies in them
        self.files: dict[str, None] = {}
        self._spool = spool
        self._wanted = {speaker.strip().casefold(): speaker for speaker in speakers}
        self._unheard = dict(self._wanted)
        self._speakers: Counter[str] = Counter()
        self._conversations = self._without_roles = self._without_replies = self._openings = 0

    def read(self, conversations: Iterable[Conversation]) -> None:
        with progress.task(f"Reading {self.name}") as advance:
            for conversation in conversations:
                if not isinstance(conversation, Conversation):
                    raise InputError("An audit takes conversations. For files, pass read_logs(path).")
                self._add(conversation)
                advance(len(conversation.turns))
        if not self.replies:
            raise InputError(f"Nothing was judged in {self.name}: {self._why_no_replies()}")

    def __iter__(self) -> Iterator[Transcript]:
        self._spool.seek(0)
        for id_, file, turns, replies in map(json.loads, self._spool):
            yield Transcript(Conversation(id_, tuple(map(_turn, turns)), file), replies)

    def omissions(self) -> list[str]:
        """A sentence for each kind of thing that holds no reply to judge."""
        notes = [f"Nobody is called {name!r}. {self._cast()}" for name in self._unheard.values()]
        if self._without_roles:
            notes.append(
                f"Left out {counted(self._without_roles, 'conversation')} with no roles. "
                "--as SPEAKER names the bot."
            )
        if self._without_replies:
            notes.append(
                f"Left out {counted(self._without_replies, 'conversation')} with no reply by the bot."
            )
        if self._openings:
            notes.append(f"Left out {counted(self._openings, 'opening line')}, with no turn to answer.")
        return notes

    def _add(self, conversation: Conversation) -> None:
        self._conversations += 1
        self.files[conversation.file] = None
        self._note_speakers(conversation)
        replies = list(conversation.reply_positions(self._wanted, doubtful=True))
        if not replies:
            self._without_replies += 1
        elif not self._wanted and not any(turn.role for turn in conversation.turns):
            # Every turn would count as a reply, and the people's would blur the bot's rate.
            self._without_roles += 1
        else:
            self.replies += len(replies)
            self._openings += not conversation.inherited and self._is_bots(conversation.turns[0])
            self.kept += 1
            # JSON makes every text a plain str. A subclass, such as Markup, would reach the page unescaped.
            turns = [turn.to_record() for turn in conversation.turns]
            record = str(conversation.id), conversation.file, turns, replies
            self._spool.write(json.dumps(record, ensure_ascii=False) + "\n")

    def _is_bots(self, turn: Turn) -> bool:
        if not self._wanted:
            return turn.role == "assistant"
        return turn.speaker.casefold() in self._wanted or turn.role in self._wanted

    def _note_speakers(self, conversation: Conversation) -> None:
        for turn in conversation.turns:
            if turn.speaker in self._speakers or len(self._speakers) < _MOST_SPEAKERS:
                self._speakers[turn.speaker] += 1
            if self._unheard:
                self._unheard.pop(turn.speaker.casefold(), None)
                self._unheard.pop(turn.role or "", None)

    def _cast(self) -> str:
        commonest = self._speakers.most_common(_SPEAKERS_NAMED)
        named = (f"{clipped(name, _LONGEST_NAME)} ({counted(turns, 'turn')})" for name, turns in commonest)
        return (
            f"The speakers are {', '.join(named)}{' and others' * (len(self._speakers) > _SPEAKERS_NAMED)}."
        )

    def _why_no_replies(self) -> str:
        if not self._conversations:
            return "no conversation was found. `rejoinder logs` shows what is read."
        if self._without_roles:
            return f"no roles say which speaker is the bot. {self._cast()} Name the bot with --as SPEAKER."
        if self._unheard:
            names = " or ".join(map(repr, self._unheard.values()))
            return f"nobody is called {names}. {self._cast()} Give one of them to --as."
        return (
            f"no turn of the bot's follows someone else's. {self._cast()} "
            "Give transcripts with both sides, or name the bot with --as SPEAKER."
        )
