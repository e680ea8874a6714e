"""Choosing in open chat: the ranker orders the candidates, and the judge reorders the first few."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rejoinder.bot.chat.ranker import Chat, Ranker
from rejoinder.bot.choice import Choice, Entry, last_resort
from rejoinder.bot.edits import Holding
from rejoinder.bot.filters import Filters
from rejoinder.bot.settings import Settings
from rejoinder.engines import Engine
from rejoinder.judge.judge import is_neutral
from rejoinder.judge.plain_text import likeness, plain, trigrams
from rejoinder.lang.detect import detect_language

if TYPE_CHECKING:
    from rejoinder.judge import Judge

_JUDGED = 3  # candidates at most, since the judge is the slowest step
_LIKELY = 0.7  # the chance of fitting from which no further shortlist is asked for
_LISTED = 20  # candidates that an explanation shows
_ALIKE = 0.75  # the share of their wording at which two suggestions count as one


@dataclass(eq=False)
class _Entry(Entry):
    logits: Sequence[float] = ()  # the ranker's, without the judge's score


@dataclass(frozen=True)
class ChatChooser:
    chat: Chat
    ranker: Ranker
    generator: Engine | None
    judge: "Judge"
    settings: Settings

    def choose(self, history: Sequence[str], top: int, min_confidence: float | None) -> Choice:
        entries = self._ranked(history) if history[-1].strip() else []
        least = self.ranker.answer_from if min_confidence is None else min_confidence
        if min_confidence != 0 and _is_foreign(history[-1], self.settings.language):
            for entry in entries:
                entry.doubt = "the turn is in another language"
        reply = self._best([entry for entry in entries if entry.is_sayable], history, least)
        if not reply and min_confidence == 0:
            reply = last_resort(entries)
        picked = [reply] if reply else []
        if top > 1:
            _add_suggestions(picked, entries, top)
        for entry in picked:
            self._judge(entry, history)
        for entry in entries:
            if entry.confidence < least and not entry.doubt:
                entry.doubt = f"its confidence is under {least:g}"
        return Choice.of(reply, picked, entries[:_LISTED], "another reply is more likely to fit")

    def _ranked(self, history: Sequence[str]) -> list[_Entry]:
        filters, entries = Filters(history, Holding(self.settings.edits.blocked)), dict[str, _Entry]()
        for shortlist in self.chat.shortlists(history, self.generator):
            listed = []
            for proposal, logits in zip(
                shortlist.proposals, self.ranker.logits(shortlist).tolist(), strict=True
            ):
                fits, worth = self.ranker.estimate(logits)
                listed.append(_Entry(proposal, fits, worth, filters.reason_against(proposal), logits=logits))
            for entry in _by_worth(listed):
                entries.setdefault(entry.proposal.text, entry)
            if any(entry.confidence >= _LIKELY and not entry.ruled_out for entry in entries.values()):
                break
        return _by_worth(entries.values())

    def _best(self, sayable: Sequence[_Entry], history: Sequence[str], least: float) -> _Entry | None:
        """The judge reads only those that a perfect score would put first."""
        best, judged = None, 0
        for entry in sayable:
            at_best, is_decisive = self.ranker.estimate(entry.logits, 1), entry.proposal.decisive
            if (at_best.fits < least and not is_decisive) or (best and at_best.worth <= best.worth):
                continue
            self._judge(entry, history)
            if entry.confidence >= least or is_decisive:
                best = _by_worth([best or entry, entry])[0]
            if (judged := judged + 1) == _JUDGED:
                break
        return best

    def _judge(self, entry: _Entry, history: Sequence[str]) -> None:
        if entry.score is None:
            [entry.score] = self.judge.scores(history, [entry.proposal.text])
            entry.confidence, entry.worth = self.ranker.estimate(entry.logits, entry.score)


def _by_worth(entries: Iterable[_Entry]) -> list[_Entry]:
    return sorted(entries, key=lambda entry: -entry.worth)


def _is_foreign(turn: str, code: str) -> bool:
    return any(map(str.isalpha, turn)) and not is_neutral([turn]) and detect_language([turn]) != code


def _add_suggestions(picked: list[_Entry], ranked: Sequence[_Entry], top: int) -> None:
    for entry in ranked:
        if len(picked) == top or entry in picked or entry.ruled_out:
            continue
        wording = trigrams(plain(entry.proposal.text))
        if any(likeness(wording, trigrams(plain(other.proposal.text))) >= _ALIKE for other in picked):
            entry.ruled_out = "much the same as a likelier reply"
        else:
            picked.append(entry)
