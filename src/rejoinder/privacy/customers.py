"""Who the customer of a conversation is, so that one person's many tickets count once."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from rejoinder.conversation import Conversation
from rejoinder.lang.privacy_rules import ACCOUNT, EMAIL, PHONE
from rejoinder.privacy.models import OPENING, odds, opening_features
from rejoinder.privacy.names import speaker_names
from rejoinder.privacy.passage import Passage
from rejoinder.privacy.patterns import listed

# Log odds. Below NOT_CHAT a conversation is a customer's even in a file of chats.
SURELY_CHAT, NOT_CHAT, _NEVER_CHAT = 1.0, -2.0, -100.0

_FIRST_PERSON, _AGENT_WORDS = listed("FIRST_PERSON"), listed("AGENT_WORDS")
_SERVICE_SPEAKERS = listed("SERVICE_SPEAKERS")
_AN_ID = re.compile(r"\d{2}|@")
_IDENTIFYING_OPENING = 80  # characters


def customer_speakers(
    conversation: Conversation, replies: Collection[int], passages: Sequence[Passage]
) -> set[str]:
    """The speakers who get replies. Where everyone's turns are replies, the one who most says "I"."""
    turns = conversation.turns
    if any(turn.role for turn in turns):
        return {turn.speaker for turn in turns if turn.role != "assistant"}
    if others := {turn.speaker for turn in turns} - {turns[position].speaker for position in replies}:
        return others
    scores: Counter[str] = Counter()
    for turn, passage in zip(turns[: 2 * OPENING], passages, strict=False):
        cues = passage.line.cues
        scores[turn.speaker] += len(cues & _FIRST_PERSON) - len(cues & _AGENT_WORDS)
    return {speaker for speaker, _ in scores.most_common(1)}


def customer_of(conversation: Conversation, speakers: Collection[str], passages: Sequence[Passage]) -> str:
    """What identifies the customer, by the surest sign there is. A copied conversation gives the same."""
    if conversation.customer:
        return f"id {conversation.customer}"
    if labels := sorted(filter(_is_personal, speakers)):
        return f"speaker {labels[0].casefold()}"
    own = [each for each, turn in zip(passages, conversation.turns, strict=True) if turn.speaker in speakers]
    for kind in EMAIL, PHONE, ACCOUNT:
        for passage in own:
            for span in passage.details:
                if span.kind == kind:
                    return f"{kind} {passage.as_value(*span).key}"
    for passage in own:
        for start, end, is_own in passage.names:
            if is_own:
                return f"name {passage.line.lower[start:end]}"
    # A thread's branches, and a ticket that was exported again with more turns, open alike.
    return "opening " + " ".join([passage.line.lower for passage in own[:OPENING]])[:_IDENTIFYING_OPENING]


@lru_cache(maxsize=1024)
def _is_personal(speaker: str) -> bool:
    return bool(_AN_ID.search(speaker) or speaker_names(speaker, False))


def chat_odds(conversation: Conversation) -> float:
    """The log odds that it is among friends."""
    opening = conversation.turns[:OPENING]
    if conversation.customer or any(turn.role or _is_at_a_desk(turn.speaker) for turn in opening):
        return _NEVER_CHAT
    return odds("chat", opening_features([turn.text for turn in opening]))


@lru_cache(maxsize=1024)
def _is_at_a_desk(speaker: str) -> bool:
    return not _SERVICE_SPEAKERS.isdisjoint(re.findall(r"[^\W\d_]+", speaker.lower()))
