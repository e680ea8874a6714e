"""From a format's messages to a conversation: the rules that all formats share."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from rejoinder.conversation import Background, Conversation, Role, Turn
from rejoinder.logs import limits
from rejoinder.logs.logfile import LogFile, Place, shown
from rejoinder.logs.words import NOTICES, TOOLS, plain, role_of, role_of_name
from rejoinder.messages import Message, without_reasoning

UNNAMED = "(unnamed)"
LEFT_OUT = Turn("", "")  # stands for a message that is no part of the dialogue, and has been counted
MEDIA = "media without text"
NOT_TWO_PARTY = "conversations that fail --two-party"
TWO_PARTY_TURNS = range(3, 9)  # Shin et al. (2015), section 4.1

_NOT_SPEAKERS = NOTICES | TOOLS


def clean(text: str) -> str:
    if "\r" in text or "\0" in text:
        text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.strip())


def message(speaker: str, text: str, role: Role | None = None, label: float | None = None) -> Turn:
    """One message, tidied, and without the think block that a model may have put before it."""
    return Turn(_name(speaker), clean(text if role == "user" else without_reasoning(text)), role, label)


@lru_cache(maxsize=4096)
def _name(speaker: str) -> str:
    return clean(speaker) or UNNAMED


def left_out(log: LogFile, reason: str) -> Turn:
    """Count a message that is no part of the dialogue. What is returned keeps its place in a thread."""
    log.skip(reason)
    return LEFT_OUT


def check_length(log: LogFile, place: Place | None, texts: Iterable[str]) -> None:
    if max(map(len, texts)) > limits.TURN_CHARACTERS:
        raise log.error(
            place, f"a turn is over the limit of {limits.TURN_CHARACTERS:,} characters. Shorten or remove it."
        )


def turns_of(log: LogFile, read: Message, user: str, speaker: str = "") -> list[Turn]:
    """A message's words as one turn, and its background as another with no speaker.

    The words are `speaker`'s if that is given. Otherwise a user's are `user`'s, and others go by their role.
    """
    role = role_of(read.role)
    turns = []
    if read.role not in ("system", "tool"):
        if read.text.strip() or not (read.background or read.has_attachment):
            name = speaker or (role == "user" and user) or read.role
            turns.append(message(name, read.text, role))
        elif not read.background:
            log.skip(MEDIA)
    background = tuple(item for item in read.background if item.text or item.kind != "system")
    return [*turns, Turn("", "", background=background)] if background else turns


def assemble(
    log: LogFile,
    id_: str,
    messages: Sequence[Turn],
    inherited: int = 0,
    place: Place | None = None,
    customer: str = "",
) -> Conversation | None:
    """Give messages their roles and merge each speaker's runs. `inherited` counts messages, not turns."""
    runs, old_runs = _runs(log, _with_roles(log, _with_one_spelling(messages)), inherited)
    turns = tuple([run[0] if len(run) == 1 else _merged(run) for run in runs])
    if not any(turn.text for turn in turns):
        log.skip("conversations with no text")
        return None
    check_length(log, place or f"conversation {shown(id_)}", [turn.text for turn in turns])
    if log.options.two_party and not _is_two_party(turns):
        log.skip(NOT_TWO_PARTY)
        return None
    return Conversation(id_, turns, log.name, old_runs, customer)


def split_at_silences(
    log: LogFile, chat: str, timed: Iterable[tuple[float | None, Turn]]
) -> Iterator[Conversation | None]:
    """The conversations of a chat that has no ends of its own. Times are in seconds."""
    longest = log.options.silence * 3600
    prefix = f"{chat}/" if chat else ""
    number, last = 1, None
    messages: list[Turn] = []
    for time, this in timed:
        if not this.speaker:
            continue
        if time is not None:
            if last is not None and abs(time - last) > longest:
                yield assemble(log, f"{prefix}{number}", messages)
                number, messages = number + 1, []
            last = time
        messages.append(this)
    if messages:
        yield assemble(log, f"{prefix}{number}", messages)


def _runs(log: LogFile, messages: Sequence[Turn], inherited: int) -> tuple[list[list[Turn]], int]:
    """Each speaker's runs of messages, and how many runs are inherited. Background joins the next reply.

    A bot's blank message is kept, so that an audit can flag it. It is dropped if a tool call follows.
    """
    runs: list[list[Turn]] = []
    waiting: list[Background] = []
    old_runs = 0
    for position, this in enumerate(messages):
        if not this.speaker:
            waiting += this.background
            for item in this.background:
                log.skip("system messages" if item.kind == "system" else "tool calls and results")
                if item.kind == "tool_call" and runs and not any(part.text for part in runs[-1]):
                    waiting[:0] = [kept for part in runs.pop() for kept in part.background]
            continue
        if not this.text and not (runs and _is_bots(log, this)):
            log.skip("empty messages")
            continue
        if waiting and this.role != "user":
            this, waiting = replace(this, background=(*waiting, *this.background)), []
        previous = runs[-1][-1] if runs else None
        if previous and (this.speaker == previous.speaker or this.role == previous.role == "assistant"):
            runs[-1].append(this)
        else:
            runs.append([this])
        old_runs = len(runs) if position < inherited else min(old_runs, len(runs) - 1)
    if waiting and runs and runs[-1][-1].role == "assistant":
        runs[-1].append(Turn("", "", background=tuple(waiting)))
    return runs, min(old_runs, len(runs))


def _is_bots(log: LogFile, this: Turn) -> bool:
    return this.role == "assistant" or _folded(this.speaker) in map(_folded, log.options.bots)


def _merged(run: list[Turn]) -> Turn:
    label = min((part.label for part in run if part.label is not None), default=None)
    worded = [part for part in run if part.text] or run[:1]
    text, last = "\n".join(part.text for part in worded), worded[-1]
    background = tuple(item for part in run for item in part.background)
    outcome = next((part.outcome for part in worded if part.outcome and part.is_doubtful), last.outcome)
    return Turn(worded[0].speaker, text, run[0].role, label, background, last.trace, last.span, outcome)


def _is_two_party(turns: Sequence[Turn]) -> bool:
    """Whether this is a dialogue of ordinary length between two parties. All agents count as one."""
    parties = {None if turn.role == "assistant" else turn.speaker for turn in turns}
    return len(turns) in TWO_PARTY_TURNS and len(parties) == 2


def _with_one_spelling(messages: Sequence[Turn]) -> Sequence[Turn]:
    """Spell each speaker as at first, so that Ben, BEN and Ｂｅｎ are one."""
    speakers = dict.fromkeys([this.speaker for this in messages if this.speaker])
    first = {_folded(speaker): speaker for speaker in reversed(speakers)}
    if len(first) == len(speakers):
        return messages
    return [replace(this, speaker=first.get(_folded(this.speaker), this.speaker)) for this in messages]


@lru_cache(maxsize=4096)
def _folded(speaker: str) -> str:
    return unicodedata.normalize("NFKC", speaker).casefold()


def _with_roles(log: LogFile, messages: Sequence[Turn]) -> Sequence[Turn]:
    """Complete the roles, so that either every message has one or none has."""
    if log.options.agents:
        agents = {plain(agent) or agent for agent in log.options.agents}
        messages = [
            replace(this, role="assistant") if (plain(this.speaker) or this.speaker) in agents else this
            for this in messages
        ]
    cast = {(this.speaker, this.role) for this in messages if this.speaker}
    if all(role for _, role in cast):
        return _with_sides_apart(messages, cast)
    stated = {speaker: role for speaker, role in sorted(cast, key=str) if role}
    speakers = {speaker for speaker, _ in cast}
    machinery = {speaker for speaker in speakers - stated.keys() if plain(speaker) in _NOT_SPEAKERS}
    # Where "System" talks with one other speaker, it is the bot.
    if machinery and (len(speakers - machinery) > 1 or "assistant" in map(role_of_name, speakers)):
        log.skip("system messages", sum(this.speaker in machinery for this in messages))
        messages = [LEFT_OUT if this.speaker in machinery else this for this in messages]
    # Speakers without a role take the side that is missing. If both are there, those whom the log gave no
    # role are customers, and those whose name tells nothing are agents.
    roles = stated or {speaker: role for speaker in speakers if (role := role_of_name(speaker))}
    if not roles:
        if not log.options.agents:
            return messages
        others: Role = "user"
    elif stated:
        others = "user" if "assistant" in roles.values() else "assistant"
    else:
        others = "assistant" if "user" in roles.values() else "user"
    messages = [
        this if this.role or not this.speaker else replace(this, role=roles.get(this.speaker, others))
        for this in messages
    ]
    return _with_sides_apart(messages, cast)


def _with_sides_apart(messages: Sequence[Turn], cast: set[tuple[str, Role | None]]) -> Sequence[Turn]:
    """Name speakers by role where an export puts the customer's name on both sides' messages."""
    shared = {speaker for speaker, role in cast if role == "user" and (speaker, "assistant") in cast}
    if not shared:
        return messages
    return [replace(this, speaker=str(this.role)) if this.speaker in shared else this for this in messages]
