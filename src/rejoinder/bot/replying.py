"""One request to a bot: the reply from its logs and rules, or the abstention where they have none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rejoinder.bot.choice import Choice, choose, context_words_of
from rejoinder.bot.edits import Holding
from rejoinder.bot.filters import is_blocked
from rejoinder.bot.proposers import Proposers, is_safe
from rejoinder.bot.reply import CHOSEN, SUGGESTED, Candidate, Reply
from rejoinder.bot.settings import Settings
from rejoinder.engines import Engine
from rejoinder.errors import InputError
from rejoinder.lang.detect import detect_language
from rejoinder.lang.phrases import Phrases, phrases_of

if TYPE_CHECKING:
    from rejoinder.judge import Judge

MOST_SUGGESTIONS = 50
_SPARE_PROPOSALS = 4  # to replace blocked ones


@dataclass(frozen=True)
class Request:
    """What the caller asks, and the parts of the bot that answer."""

    history: Sequence[str]
    top: int
    min_confidence: float | None
    slots: Mapping[str, str]
    settings: Settings
    proposers: Proposers
    judge: "Callable[[], Judge]"  # a function, so that a reply from an FAQ never loads the judge

    def __post_init__(self) -> None:
        if not self.history:
            raise InputError("The history is empty. Give at least the turn to reply to.")
        if not 1 <= self.top <= MOST_SUGGESTIONS:
            raise InputError(f"`top` is {self.top}. Ask for 1 to {MOST_SUGGESTIONS} suggestions.")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"The least confidence is {self.min_confidence}. Give a number from 0 to 1.")

    @property
    def phrases(self) -> Phrases:
        return phrases_of(self.settings.language)

    @cached_property
    def blocked(self) -> Holding:
        return Holding(self.settings.edits.blocked)

    def choose(self) -> Choice:
        """Among all the engines' proposals."""
        proposers, top, least = self.proposers, self.top, self.min_confidence
        if proposers.open_chat and not proposers.has_decisive_rule(self.history):
            from rejoinder.bot.chat.ranker import shipped_ranker
            from rejoinder.bot.chat_choice import ChatChooser

            ranker = shipped_ranker(proposers.open_chat.ranker, self.settings.language)
            chooser = ChatChooser(proposers.open_chat, ranker, proposers.smt, self.judge(), self.settings)
            choice = chooser.choose(self.history, top, least)
            if choice.winners or not proposers.rules:
                return choice
            proposers = Proposers(rules=proposers.rules)  # a catch-all rule may still have a reply
        return choose(self.history, proposers, self.judge(), self.blocked, top, least)

    def ask(self, engine: Engine) -> Choice:
        """One engine's own best proposals, with no judge."""
        for count in (self.top, self.top + len(self.settings.edits.blocked) + _SPARE_PROPOSALS):
            proposals = engine.propose(self.history, count)
            allowed = [each for each in proposals if is_safe(each) and not is_blocked(each, self.blocked)]
            if len(allowed) == len(proposals):
                break
        winners = [
            Candidate(each.text, each.engine, SUGGESTED if place else CHOSEN, source=each.source)
            for place, each in enumerate(allowed[: self.top])
        ]
        return Choice(winners, [], context_words_of(allowed))

    def reply(self, choice: Choice, others: Sequence[Candidate] = ()) -> Reply:
        """The choice's winner, or else an abstention. `others` are listed after its own candidates."""
        candidates = (*choice.winners, *choice.losers, *others)
        if not choice.winners:
            return self.abstention(choice, candidates)
        best = choice.winners[0]
        return Reply(
            best.text,
            best.engine,
            best.score,
            best.source,
            choice.context_words,
            candidates,
            tuple(choice.winners),
            best.confidence,
            reason=self.phrases.reasons[best.engine],
        )

    def abstention(self, choice: Choice, candidates: tuple[Candidate, ...]) -> Reply:
        confidence = max((each.confidence or 0.0 for each in candidates), default=0.0)
        return Reply(
            self._fallback(),
            context_words=choice.context_words,
            candidates=candidates,
            suggestions=tuple(choice.suggestions),
            confidence=confidence,
            reason=self.phrases.reasons[self._why_abstain(confidence)],
        )

    def _fallback(self) -> str:
        """The owner's line; failing that, one of the script's; failing that, the language's."""
        chat = self.proposers.open_chat
        lines = chat.fallbacks(self.history) if chat and self.settings.edits.fallback is None else []
        return next((line for line in lines if line not in self.blocked), self.settings.fallback)

    def _why_abstain(self, confidence: float) -> str:
        if not (turn := self.history[-1].strip()):
            return "empty"
        if any(map(str.isalpha, turn)) and detect_language([turn]) != self.settings.language:
            return "foreign"
        return "unsure" if self.min_confidence and confidence >= 0.5 else "unknown"
