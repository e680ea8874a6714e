"""What an audit found. Its size does not grow with the transcripts'."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rejoinder.audit.excerpts import Excerpt
from rejoinder.audit.statistics import Comparison
from rejoinder.audit.turns import CAUSES, AuditedTurn
from rejoinder.plurals import counted


class Band(NamedTuple):
    """The replies in one bar of a chart."""

    flagged: int
    judged: int

    @property
    def rate(self) -> float:
        return self.flagged / (self.judged or 1)


@dataclass(frozen=True)
class Report:
    files: list[str]
    threshold: float
    judge: str  # such as "Rejoinder's own judge"
    judged: int  # never 0
    flagged: int
    interval: tuple[float, float] | None  # 95%, of `rate`; None for a single conversation
    unjudged: dict[str, int]  # replies, by why they could not be judged
    omissions: list[str]  # sentences on what held no reply to judge
    conversations: int  # with a reply by the bot, judged or not
    judged_conversations: int
    flagged_conversations: int
    causes: dict[str, int]  # flagged replies by their heaviest fault's kind: commonest first, "unclear" last
    failures: dict[str, int]  # flagged replies by their verdict's failure, commonest first
    reactions: dict[str, Band]  # replies by what the user did next, and how many of those were flagged
    faultless: int | None  # the flags that a bot with no failures would get; None for a judge of one's own
    recurring: dict[str, int]  # replies that were flagged more than once, and at least how often
    by_score: list[Band]  # equal bands from 0 to 1
    by_depth: list[Band]  # the bot's first replies, its second ones, and so on; the last holds all later ones
    worst: list[AuditedTurn]  # the lowest-scoring flagged replies, no two alike
    excerpts: list[Excerpt]  # the most troubled conversations, worst first
    baseline: "Report | None" = None
    comparison: Comparison | None = None

    @property
    def rate(self) -> float:
        """The breakdown rate: flagged replies as a share of those judged."""
        return self.flagged / self.judged

    def caveats(self) -> list[str]:
        """A sentence for each thing that the rates do not cover."""
        unjudged = [
            f"Could not judge {counted(count, 'reply')}: {why}." for why, count in self.unjudged.items()
        ]
        before = [f"Baseline: {note}" for note in self.baseline.caveats()] if self.baseline else []
        return unjudged + self.omissions + before

    def cause_table(self) -> list[tuple[str, str, int]]:
        """Each cause's kind, words and count, with those that only the baseline had."""
        gone = [kind for kind in (self.baseline.causes if self.baseline else ()) if kind not in self.causes]
        return [(kind, CAUSES[kind], self.causes.get(kind, 0)) for kind in (*self.causes, *gone)]

    def to_record(self) -> dict[str, Any]:
        """The figures, without any transcript's text."""
        record = {
            "rate": self.rate,
            "interval": self.interval,
            "threshold": self.threshold,
            "judged": self.judged,
            "flagged": self.flagged,
            "unjudged": sum(self.unjudged.values()),
            "conversations": self.conversations,
            "flagged_conversations": self.flagged_conversations,
            "causes": self.causes,
            "failures": self.failures,
            "reactions": {name: band.judged for name, band in self.reactions.items()},
            "faultless": self.faultless,
        }
        if self.baseline and self.comparison:
            record |= {"baseline": self.baseline.to_record(), "comparison": self.comparison.to_record()}
        return record

    def __repr__(self) -> str:
        return f"<Report: {self.flagged:,} of {self.judged:,} judged replies flagged>"
