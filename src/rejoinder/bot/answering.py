"""A reply from a bot that has an FAQ: answer from it, leave the turn to the logs, ask, or abstain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rejoinder.bot.choice import Choice
from rejoinder.bot.offers import LEAST_SHARE, offer, offered_in, picked, worth_offering
from rejoinder.bot.reply import CHOSEN, SUGGESTED, Candidate, Reply
from rejoinder.bot.replying import Request
from rejoinder.bot.slots import filled, unfilled
from rejoinder.engines.faq import FaqEngine, Match
from rejoinder.runtime.remembered import remembered
from rejoinder.wording import plain_wording

_NO_CHOICE = Choice([], [], ())
_OUTRANKED = "less likely than the reply"
_LONGEST_COURTESY = 80  # characters


@dataclass
class Answering:
    request: Request
    faq: FaqEngine
    asks_logs: bool  # and rules

    def reply(self) -> Reply:
        """docs/faq.md lists the order of precedence."""
        if reply := self._after_offer():
            return reply
        history = self.request.history
        alone = self.faq.matches(history[-1])
        in_context = self.faq.matches_in_context(history) if alone and not alone[0].exact else []
        matches = in_context if in_context and in_context[0].confidence > alone[0].confidence else alone
        best = next(iter(self._sayable(matches)), None)
        if best and not best.exact and in_context and self._follows_the_logs(in_context):
            return self.request.reply(self._choice, self._outranked(matches))
        if best and self._is_settled(best):
            # The logs are asked only for a person who wants more suggestions.
            choice = self._choice if self.request.top > 1 else _NO_CHOICE
            return self._answer(best, matches, choice, self._answer_from)
        return self._unsettled(best, matches)

    @remembered
    def _choice(self) -> Choice:
        """Of the logs and rules. It is slow, so it waits until it is needed."""
        return self.request.choose() if self.asks_logs else _NO_CHOICE

    @remembered
    def _has_decisive_rule(self) -> bool:
        return self.asks_logs and self.request.proposers.has_decisive_rule(self.request.history)

    @property
    def _logs_confidence(self) -> float:
        """In the logs' or rules' reply, or -1 where they have none."""
        return self._choice.winners[0].confidence or 0 if self._choice.winners else -1

    @property
    def _answer_from(self) -> float:
        asked_for = self.request.min_confidence
        return self.faq.model.answer_from if asked_for is None else asked_for

    def _logs_beat(self, confidence: float) -> bool:
        return self._logs_confidence > max(confidence, self.faq.model.ask_from)

    def _follows_the_logs(self, in_context: Sequence[Match]) -> bool:
        """Whether a fragment goes on with an exchange that the logs know better.

        Alone, "How long will it take?" is surely about delivery, so the FAQ's confidence in context counts.
        The logs are sure of such words too, whatever came before, so they never take over from the FAQ.
        """
        faq_spoke_last = self.request.history[-2] in map(self._text, in_context)
        return not faq_spoke_last and self._logs_beat(in_context[0].confidence)

    def _is_settled(self, best: Match) -> bool:
        """The owner's answer needs no second opinion, unless a rule of theirs has one."""
        if best.exact:
            return best.confidence >= (self.request.min_confidence or 0)
        is_sure = best.confidence >= max(self._answer_from, self.faq.model.answer_from)
        return is_sure and not self._has_decisive_rule

    def _unsettled(self, best: Match | None, matches: Sequence[Match]) -> Reply:
        request, model, choice = self.request, self.faq.model, self._choice
        confidence, others = best.confidence if best else 0, self._outranked(matches)
        if self._logs_beat(confidence) or (self._logs_confidence == 1 and self._has_decisive_rule):
            return request.reply(choice, others)
        if courtesy := self._courtesy(others):
            return courtesy
        if best and confidence >= max(self._answer_from, self._logs_confidence):
            return self._answer(best, matches, choice, self._answer_from)
        if matches and matches[0] is not best and matches[0].confidence >= model.answer_from:
            # The right row is known and cannot be said, so no other row is offered in its place.
            return replace(self._unanswered(matches, [], choice), reason=self._obstacle(matches[0]))
        close = worth_offering(self._sayable(matches), model.ask_from)
        if choice.winners and (not close or request.min_confidence == 0):
            return request.reply(choice, others)
        return self._unanswered(matches, close, choice)

    def _after_offer(self) -> Reply | None:
        """The reply to a turn that picks from the bot's "Did you mean ...?"."""
        history, phrases = self.request.history, self.request.phrases
        offered = offered_in(history[-2], phrases) if len(history) > 1 else []
        left = picked(history[-1], offered, phrases) if offered else None
        if left is None:
            return None
        if not left:
            return Reply(phrases.declined, confidence=0.0, reason=phrases.reasons["declined"])
        matches = [match for each in left for match in self._sayable(self.faq.exact_matches(each))[:1]]
        if len(left) == 1 and matches:
            return self._answer(matches[0], matches, _NO_CHOICE, 1)
        matches = [match._replace(confidence=1 / len(matches)) for match in matches]
        return self._unanswered(matches, matches, _NO_CHOICE) if matches else None

    def _answer(self, best: Match, matches: Sequence[Match], choice: Choice, least: float) -> Reply:
        chosen, others = self._candidate(best, CHOSEN), [match for match in matches if match is not best]
        close = [match for match in others if match.confidence >= min(least, LEAST_SHARE * best.confidence)]
        from_logs = [replace(each, outcome="the FAQ has an answer") for each in choice.winners]
        return Reply(
            chosen.text,
            chosen.engine,
            source=chosen.source,
            candidates=(chosen, *self._outranked(others), *from_logs, *choice.losers),
            suggestions=(chosen, *self._suggestions(close, choice)[: self.request.top - 1]),
            confidence=chosen.confidence,
            handover=best.row.handover,
            reason=self.request.phrases.reasons["faq"].format(question=best.row.question),
        )

    def _unanswered(self, matches: Sequence[Match], close: Sequence[Match], choice: Choice) -> Reply:
        """Offer the `close` questions, or with none, say the fallback line."""
        top, phrases = self.request.top, self.request.phrases
        candidates = (
            *(self._candidate(match, "offered" if match in close else "too uncertain") for match in matches),
            *(replace(each, outcome="the FAQ has something closer") for each in choice.winners),
            *choice.losers,
        )
        reply = self.request.abstention(choice, candidates)
        if top > 1:
            reply = replace(reply, suggestions=tuple(self._suggestions(close, choice)[:top]))
        if not close:
            return reply
        questions = tuple(dict.fromkeys(match.row.question for match in close))
        asking = offer(questions, phrases)
        return replace(reply, text=asking, did_you_mean=questions, reason=phrases.reasons["asked"])

    def _suggestions(self, matches: Sequence[Match], choice: Choice) -> list[Candidate]:
        own = [self._candidate(match, SUGGESTED) for match in self._sayable(matches)]
        ranked = sorted([*own, *choice.suggestions], key=lambda each: -(each.confidence or 0))
        return [replace(each, outcome=SUGGESTED) for each in ranked]

    def _courtesy(self, others: Sequence[Candidate]) -> Reply | None:
        """The language's own reply to a greeting, thanks or a goodbye."""
        phrases = self.request.phrases
        wording = plain_wording(self.request.history[-1][: _LONGEST_COURTESY + 1])
        for pattern, line in phrases.courtesies.items():
            if re.fullmatch(pattern, wording) and line not in self.request.blocked:
                said = Choice([Candidate(line, "faq", CHOSEN, confidence=1.0)], [], ())
                return replace(self.request.reply(said, others), reason=phrases.reasons["courtesy"])
        return None

    def _text(self, match: Match) -> str:
        text = filled(match.row.answer, self.request.slots)
        return text or (self.request.phrases.handover if match.row.handover else "")

    def _sayable(self, matches: Sequence[Match]) -> list[Match]:
        return [match for match in matches if not self._obstacle(match)]

    def _obstacle(self, match: Match) -> str:
        """Why a row's answer cannot be said. Empty if it can."""
        text, blocked, reasons = self._text(match), self.request.blocked, self.request.phrases.reasons
        if not text or text in blocked or match.row.answer in blocked:
            return reasons["unanswered"]
        if names := unfilled(match.row.answer, self.request.slots):
            return reasons["unfilled"].format(slots=", ".join(names))
        return ""

    def _outranked(self, matches: Sequence[Match]) -> list[Candidate]:
        return [self._candidate(match, _OUTRANKED) for match in matches]

    def _candidate(self, match: Match, outcome: str) -> Candidate:
        obstacle = self._obstacle(match)
        return Candidate(
            "" if obstacle else self._text(match),
            "faq",
            obstacle or outcome,
            source=match.row.source,
            confidence=0.0 if obstacle else round(match.confidence, 4),
            question=match.row.question,
            handover=match.row.handover,
        )
