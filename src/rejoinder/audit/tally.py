"""Adds up verdicts as they come, keeping only counts and the worst cases."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from rejoinder.audit.excerpts import PAGE_CHARACTERS, Excerpt, excerpt, severity
from rejoinder.audit.judging import JudgeChoice
from rejoinder.audit.reactions import REACTIONS
from rejoinder.audit.report import Band, Report
from rejoinder.audit.statistics import Counts, rate_interval
from rejoinder.audit.transcripts import Transcript, Transcripts
from rejoinder.audit.turns import UNCLEAR, AuditedTurn, clipped

MOST_EXCERPTS = 1000
_SCORE_BANDS = 20
_DEPTHS = 10
_MOST_WORST = 6
_MOST_RECURRING = 5
_WORDINGS_KEPT = 10_000
_LONGEST_WORDING = 240

Trouble = tuple[float, bool, float, int]  # sorts conversations, the most troubled last


class Tally:
    def __init__(self, transcripts: Transcripts) -> None:
        self.transcripts = transcripts
        self.counts: Counts = Counter()
        self.unjudged: Counter[str] = Counter()
        self._conversations = 0
        self._causes: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._reactions: Counter[tuple[str, bool]] = Counter()
        self._wordings: Counter[str] = Counter()
        self._by_score: Counter[tuple[int, bool]] = Counter()
        self._by_depth: Counter[tuple[int, bool]] = Counter()
        self._worst: list[AuditedTurn] = []
        self._excerpts: list[tuple[Trouble, Excerpt]] = []  # a heap, with the least troubled on top
        self._room = PAGE_CHARACTERS
        self._left_out: Trouble | None = None  # the most troubled that found no room
        self._worst_by_cause: dict[str, tuple[Trouble, Excerpt]] = {}

    def add(self, transcript: Transcript, replies: Sequence[AuditedTurn]) -> None:
        self._conversations += 1
        judged = 0
        for depth, reply in enumerate(replies):
            if reply.reaction:
                self._reactions[reply.reaction, reply.flagged] += 1
            if reply.verdict.score is None:
                self.unjudged[reply.faults[0]] += 1
                continue
            judged += 1
            self._by_score[min(int(reply.verdict.score * _SCORE_BANDS), _SCORE_BANDS - 1), reply.flagged] += 1
            self._by_depth[min(depth, _DEPTHS - 1), reply.flagged] += 1
            if failure := reply.verdict.failure:
                self._failures[failure] += 1
            if cause := reply.cause:
                self._causes[cause] += 1
                self._note_wording(reply.reply)
                self._keep_if_worst(reply)
        if judged:
            self.counts[sum(reply.flagged for reply in replies), judged] += 1
        self._keep_if_troubled(transcript, replies, has_unjudged=judged < len(replies))

    def report(self, threshold: float, judge: JudgeChoice) -> Report:
        false_alarms = judge.false_alarms(threshold)
        kept = dict([*self._excerpts, *self._worst_by_cause.values()])
        return Report(
            files=[file for file in self.transcripts.files if file],
            threshold=threshold,
            judge=judge.name,
            judged=self._by_score.total(),
            flagged=self._causes.total(),
            interval=rate_interval(self.counts),
            unjudged=dict(self.unjudged.most_common()),
            omissions=self.transcripts.omissions(),
            conversations=self._conversations,
            judged_conversations=self.counts.total(),
            flagged_conversations=sum(times for (flagged, _), times in self.counts.items() if flagged),
            causes=dict(sorted(self._causes.most_common(), key=lambda cause: cause[0] == UNCLEAR)),
            failures=dict(self._failures.most_common()),
            reactions={name: band for name in REACTIONS if (band := _band(self._reactions, name)).judged},
            faultless=None if false_alarms is None else round(false_alarms * self._by_score.total()),
            recurring={
                text: times for text, times in self._wordings.most_common(_MOST_RECURRING) if times > 1
            },
            by_score=[_band(self._by_score, number) for number in range(_SCORE_BANDS)],
            by_depth=[_band(self._by_depth, depth) for depth in range(_DEPTHS)],
            worst=self._worst,
            excerpts=[kept[trouble] for trouble in sorted(kept, reverse=True)],
        )

    def _note_wording(self, reply: str) -> None:
        self._wordings[clipped(reply, _LONGEST_WORDING)] += 1
        if len(self._wordings) > 2 * _WORDINGS_KEPT:
            # A forgotten wording that comes again starts from nothing, so counts are lower bounds.
            self._wordings = Counter(dict(self._wordings.most_common(_WORDINGS_KEPT)))

    def _keep_if_worst(self, reply: AuditedTurn) -> None:
        if len(self._worst) == _MOST_WORST and severity(reply) >= severity(self._worst[-1]):
            return
        # One stock reply would otherwise fill the list.
        distinct: dict[str, AuditedTurn] = {}
        for each in sorted([*self._worst, reply], key=severity):
            distinct.setdefault(each.reply, each)
        self._worst = list(distinct.values())[:_MOST_WORST]

    def _keep_if_troubled(
        self, transcript: Transcript, replies: Sequence[AuditedTurn], has_unjudged: bool
    ) -> None:
        # How many of the flagged replies people would be expected to call breakdowns, and how many
        # replies the user objected to.
        expected = math.fsum(1 - severity(reply) for reply in replies if reply.flagged)
        expected += sum(bool(reply.reaction) for reply in replies)
        trouble = expected, has_unjudged, -min(map(severity, replies)), -self._conversations
        # However rare a cause is, the page has a conversation to show for it.
        causes = [
            cause
            for cause in {reply.cause for reply in replies}
            if cause and (cause not in self._worst_by_cause or trouble > self._worst_by_cause[cause][0])
        ]
        has_a_chance = self._left_out is None or trouble > self._left_out
        if not (causes or has_a_chance):
            return
        kept = trouble, excerpt(*transcript, replies)
        self._worst_by_cause |= dict.fromkeys(causes, kept)
        if has_a_chance:
            heapq.heappush(self._excerpts, kept)
            self._room -= kept[1].size
        while self._room < 0 or len(self._excerpts) > MOST_EXCERPTS:
            self._left_out, dropped = heapq.heappop(self._excerpts)
            self._room += dropped.size


def _band(counts: Counter[tuple[Any, bool]], key: object) -> Band:
    """From counts by key, and by whether the reply was flagged."""
    return Band(counts[key, True], counts[key, True] + counts[key, False])
