"""Choosing a reply among the engines' proposals, with the judge as the veto, and others to suggest.

Open chat ranks and judges in its own way (chat_choice.py), and shares `Entry` and `Choice`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from rejoinder.bot.chooser import Estimate, shipped_chooser
from rejoinder.bot.edits import Holding
from rejoinder.bot.filters import BLOCKED, Filters, is_draft
from rejoinder.bot.proposers import Proposers
from rejoinder.bot.reply import CHOSEN, SUGGESTED, Candidate
from rejoinder.engines import Proposal
from rejoinder.judge import DEFAULT_THRESHOLD
from rejoinder.wording import plain_wording

if TYPE_CHECKING:
    from rejoinder.judge import Judge

_CERTAIN = Estimate(1, 1, 1, 0)
_MOST_VETOES = 8  # after which the judge is not asked again
_ALIKE = 0.8  # the share of their wording at which two suggestions count as one
_COMPARED_CHARACTERS = 300


@dataclass(eq=False)
class Entry:
    """A proposal on its way to becoming a candidate."""

    proposal: Proposal
    confidence: float
    worth: float  # orders one turn's entries
    ruled_out: str | None = None  # why it may be neither said nor suggested
    doubt: str | None = None  # why the bot would not say it unaided
    score: float | None = None  # the judge's

    @property
    def is_sayable(self) -> bool:
        return not (self.ruled_out or self.doubt or is_draft(self.proposal))

    def candidate(self, outcome: str) -> Candidate:
        proposal, figures = self.proposal, (round(self.worth, 3), round(self.confidence, 4))
        return Candidate(proposal.text, proposal.engine, outcome, self.score, proposal.source, *figures)

    def loser(self, outranked: str) -> Candidate:
        otherwise = "has blanks for a person to fill" if is_draft(self.proposal) else outranked
        return self.candidate(self.ruled_out or self.doubt or otherwise)


AnyEntry = TypeVar("AnyEntry", bound=Entry)


@dataclass(eq=False)
class _Entry(Entry):
    relevance: float = 0

    @property
    def is_catch_all(self) -> bool:
        return self.proposal.engine == "rules" and not self.proposal.decisive


class Choice(NamedTuple):
    winners: list[Candidate]  # the reply, then other suggestions; none where the bot should abstain
    losers: list[Candidate]
    context_words: tuple[str, ...]

    @classmethod
    def of(
        cls, reply: Entry | None, picked: Sequence[Entry], entries: Sequence[Entry], outranked: str
    ) -> "Choice":
        """`picked` is the reply and the suggestions. Others that have no fault lose as `outranked`."""
        offered = [entry.candidate(CHOSEN if entry is reply else SUGGESTED) for entry in picked]
        losers = [entry.loser(outranked) for entry in entries if entry not in picked]
        context_words = context_words_of([entry.proposal for entry in entries])
        return cls(offered, losers, context_words) if reply else cls([], offered + losers, context_words)

    @property
    def suggestions(self) -> list[Candidate]:
        """For a human agent, who can use a reply that the bot is not sure enough of to say."""
        return self.winners or [loser for loser in self.losers if loser.outcome == SUGGESTED]


def choose(
    history: Sequence[str],
    proposers: Proposers,
    judge: "Judge",
    blocked: Holding,
    top: int,
    min_confidence: float | None,
) -> Choice:
    """With `min_confidence` None, the bot answers whenever the logs cover the turn."""
    proposals = proposers.propose(history, top) if history[-1].strip() else []
    entries = _ranked(proposals, Filters(history, blocked), min_confidence)
    reply = _first_to_pass(entries, history, judge)
    if not reply and min_confidence == 0:
        reply = last_resort(entries)
    picked = [reply] if reply else []
    if top > 1:
        least = shipped_chooser().thresholds.suggest
        relevant = [entry for entry in entries if entry.relevance >= least or not entry.doubt]
        _add_suggestions(picked, [each for each in relevant if each is not reply and not each.ruled_out], top)
    # A person will read these, so the judge's score is shown and is no veto.
    for entry in picked[bool(reply) :]:
        [entry.score] = judge.scores(history, [entry.proposal.text])
    return Choice.of(reply, picked, entries, "another reply is more likely to be right")


def last_resort(ranked: Sequence[AnyEntry]) -> AnyEntry | None:
    """For a caller who wants the best reply however poor it is."""
    return next((each for each in ranked if each.ruled_out != BLOCKED and not is_draft(each.proposal)), None)


def context_words_of(proposals: Sequence[Proposal]) -> tuple[str, ...]:
    return next((proposal.context_words for proposal in proposals if proposal.context_words), ())


def _ranked(proposals: Sequence[Proposal], filters: Filters, min_confidence: float | None) -> list[_Entry]:
    chooser, entries = shipped_chooser(), []
    for proposal, estimate in zip(proposals, chooser.estimates(proposals), strict=True):
        relevance, confidence, _, worth = _CERTAIN if proposal.decisive else estimate
        entry = _Entry(proposal, confidence, worth, filters.reason_against(proposal), relevance=relevance)
        if min_confidence is None:
            if relevance < chooser.thresholds.answer and not entry.is_catch_all:
                entry.doubt = "nothing in the logs is enough like this turn"
        elif confidence < min_confidence:
            entry.doubt = f"its confidence is under {min_confidence:g}"
        entries.append(entry)
    # The sort is stable, so the first of a rule's <random> choices stays first.
    entries.sort(key=lambda entry: (not entry.proposal.decisive, entry.is_catch_all, -entry.worth))
    if min_confidence is None:
        _trust_likelier(entries, chooser.thresholds.suggest)
    return entries


def _trust_likelier(ranked: Sequence[_Entry], least_relevance: float) -> None:
    """Lift the doubt from entries that outrank a relevant one, which shows that the logs cover the turn."""
    is_covered = False
    for entry in reversed(ranked):
        if is_covered and entry.relevance >= least_relevance:
            entry.doubt = None
        is_covered |= entry.is_sayable and not entry.is_catch_all


def _first_to_pass(ranked: Sequence[_Entry], history: Sequence[str], judge: "Judge") -> _Entry | None:
    """The best sayable entry that the judge does not veto. Those before it are ruled out."""
    for vetoes, entry in enumerate(entry for entry in ranked if entry.is_sayable):
        if vetoes >= _MOST_VETOES and not entry.is_catch_all:
            entry.ruled_out = "not checked, as too many likelier replies did not fit"
            continue
        [entry.score] = judge.scores(history, [entry.proposal.text])
        entry.ruled_out = None if entry.proposal.decisive else _veto(entry)
        if not entry.ruled_out:
            return entry
    return None


def _veto(entry: Entry) -> str | None:
    if entry.score is None:
        is_stored = entry.proposal.engine == "retrieval"
        return None if is_stored else "could not be checked, as the conversation is in another language"
    # The logs know this user's domain and the judge does not: the surer they are, the lower its bar.
    bar = min(DEFAULT_THRESHOLD, shipped_chooser().thresholds.veto / max(entry.confidence, 1e-9))
    return "does not fit the conversation" if entry.score < bar else None


def _add_suggestions(picked: list[_Entry], others: list[_Entry], top: int) -> None:
    while others and len(picked) < top:
        entry = max(others, key=lambda other: _gain(other, picked))
        others.remove(entry)
        if any(_alike(entry.proposal.text, other.proposal.text) for other in picked):
            entry.ruled_out = "much the same as a likelier reply"
        else:
            picked.append(entry)


def _gain(entry: Entry, picked: Sequence[Entry]) -> float:
    """The chance that it is right where those already picked are not."""
    coverage = entry.proposal.coverage
    if entry.proposal.decisive or coverage is None or not picked:
        return entry.confidence
    covered = np.max([other.proposal.coverage for other in picked], axis=0)  # type: ignore[arg-type]
    return entry.confidence * np.maximum(coverage - covered, 0).sum() / (coverage.sum() or 1)


def _alike(text: str, other: str) -> bool:
    first, second = (plain_wording(each)[:_COMPARED_CHARACTERS] for each in (text, other))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE
