"""What went wrong in conversations: questions that got no answer, and replies that the judge flags."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import xxhash

from rejoinder.bot import Bot
from rejoinder.bot.offers import offered_in, picked
from rejoinder.conversation import Conversation, Source, Turn
from rejoinder.engines.faq.rows import question_key
from rejoinder.judge.in_context import exchanges_in
from rejoinder.judge.judge import REACH
from rejoinder.lang.phrases import Phrases, phrases_of
from rejoinder.review.drafts import COMMON_FROM
from rejoinder.wording import plain_wording, wording_key

Kind = Literal["unanswered", "flagged"]

_ID_DIGITS = 12
_LONGEST_COURTESY = 80  # characters


def id_of(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(parts).encode())[-_ID_DIGITS:]


@dataclass
class Finding:
    """One question, or one reply to it, as it first came."""

    kind: Kind
    turns: tuple[Turn, ...]  # the last few, ending with the question
    place: Source
    customers: set[str]  # the first few; each conversation is another, unless the log says who it was
    reply: str = ""
    verdict: dict[str, Any] = field(default_factory=dict)
    is_own: bool = False  # a Rejoinder bot was recorded giving the reply
    times: int = 1

    def __post_init__(self) -> None:
        self.id = id_of(self.kind, question_key(self.question), wording_key(self.reply))

    @property
    def question(self) -> str:
        return self.turns[-1].text

    def add(self, again: "Finding") -> None:
        self.times += 1
        if len(self.customers) < COMMON_FROM:
            self.customers |= again.customers

    def stands(self, bot: Bot, min_confidence: float | None) -> bool:
        """Whether the bot, as it is now, still needs the owner for this."""
        if self.kind == "flagged" and self.reply in bot.settings.blocked:
            return False
        reply = bot.reply([turn.text for turn in self.turns], min_confidence=min_confidence)
        if self.kind == "flagged":
            return (
                wording_key(reply.text) == wording_key(self.reply) if self.is_own else reply.engine != "faq"
            )
        return reply.abstained and not _lacks_only_a_slot(bot, self.question)


def _lacks_only_a_slot(bot: Bot, question: str) -> bool:
    """Whether a question has one usable FAQ answer, so that only a missing slot explains an abstention."""
    rows = bot.faq.index.asking(question) if bot.faq else []
    return len(rows) == 1 and bool(rows[0].answer) and rows[0].answer not in bot.settings.blocked


def is_recorded(conversation: Conversation) -> bool:
    return any(turn.outcome for turn in conversation.turns)


def findings_in(conversation: Conversation, bot: Bot) -> Iterator[Finding]:
    turns, phrases = conversation.turns, phrases_of(bot.language)

    def found(kind: Kind, at: int, *details: Any) -> Finding:
        recent = turns[max(at + 1 - REACH, 0) : at + 1]
        customer = conversation.customer or f"{conversation.file} {conversation.id}"
        return Finding(kind, recent, Source(conversation.file, conversation.id, at), {customer}, *details)

    misses, verdicts = (
        _as_recorded(conversation) if is_recorded(conversation) else _as_read(conversation, bot)
    )
    for at in sorted(misses):
        if _is_question(turns, at, phrases) and not _was_picked(turns, at + 1, phrases):
            yield found("unanswered", at)
    for at, verdict in verdicts.items():
        if isinstance(verdict, dict) and verdict.get("coherent") is False:
            is_own = bool(turns[at].outcome) and "guard" not in (turns[at].outcome or ())
            yield found("flagged", at - 1, turns[at].text, verdict, is_own)


def _as_recorded(conversation: Conversation) -> tuple[set[int], dict[int, Any]]:
    """The positions of the questions that were missed, and the verdict on each reply."""
    outcomes = {
        at: conversation.turns[at].outcome or {} for at in conversation.reply_positions(doubtful=True)
    }
    misses = {at - 1 for at, outcome in outcomes.items() if outcome.get("abstained")}
    return misses, {at: outcome.get("verdict") for at, outcome in outcomes.items()}


def _as_read(conversation: Conversation, bot: Bot) -> tuple[set[int], dict[int, Any]]:
    """The possible misses (opening turns and questions) and the verdicts, for a log not from `--record`."""
    turns, phrases = conversation.turns, phrases_of(bot.language)
    users = [at for at, turn in enumerate(turns) if turn.text and turn.role != "assistant"]
    opening = next((at for at in users if not _is_courtesy(turns[at].text, phrases)), None)
    misses = {at for at in users if at == opening or re.search("[?？]", turns[at].text)}
    replies = []
    for at in conversation.reply_positions(doubtful=True):
        said = turns[at]
        if said.text in ("", bot.settings.fallback) or offered_in(said.text, phrases):
            misses.add(at - 1)
        elif said.role == "assistant":
            replies.append(at)
    judged = bot.judge.check_many(exchanges_in(conversation, replies)) if replies else []
    verdicts = {at: verdict.to_record() for at, verdict in zip(replies, judged, strict=True)}
    return {at for at in misses if at >= conversation.inherited - 1}, verdicts


def _is_question(turns: Sequence[Turn], at: int, phrases: Phrases) -> bool:
    """Whether it could be taught an answer, unlike a bare number, a greeting or the reply to an offer."""
    text = turns[at].text
    return (
        any(map(str.isalpha, text)) and not _is_courtesy(text, phrases) and _pick(turns, at, phrases) is None
    )


def _is_courtesy(text: str, phrases: Phrases) -> bool:
    wording = plain_wording(text[: _LONGEST_COURTESY + 1])
    return any(re.fullmatch(pattern, wording) for pattern in phrases.courtesies)


def _pick(turns: Sequence[Turn], at: int, phrases: Phrases) -> Sequence[str] | None:
    """The questions of a "Did you mean" that the turn may have chosen. None if it follows no offer."""
    offered = offered_in(turns[at - 1].text, phrases) if 0 < at < len(turns) else []
    if not offered:
        return None
    repeated = [each for each in offered if question_key(each) == question_key(turns[at].text)]
    return repeated or picked(turns[at].text, offered, phrases)


def _was_picked(turns: Sequence[Turn], offer_at: int, phrases: Phrases) -> bool:
    """Whether the user chose one offered question, perhaps after a bare yes brought the offer again."""
    while len(left := _pick(turns, offer_at + 1, phrases) or ()) > 1:
        offer_at += 2
    return len(left) == 1
