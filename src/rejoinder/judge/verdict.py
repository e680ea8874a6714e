"""What a judge answers."""

from dataclasses import dataclass
from typing import Any

DEFAULT_THRESHOLD = 0.5
CONFIDENT_BELOW = 0.4  # few good replies score lower; docs/model-card.md gives the rates
# The share of good support replies that the shipped judges flag, by threshold. See docs/model-card.md.
FALSE_ALARMS = {0.0: 0.0, 0.4: 0.015, 0.5: 0.024, 0.7: 0.072, 0.9: 0.3, 1.0: 1.0}

# Each description completes "The reply ...".
FAILURES = {
    "off_topic": "answers something else",
    "non_answer": "is a fallback, where the request was clear",
    "asks_again": "asks for what the user has given",
    "wrong_detail": "has another detail than was asked for",
    "contradiction": "goes against what was said before",
    "repeat": "says an earlier turn again",
    "broken": "is broken",
}


@dataclass(frozen=True, slots=True)
class Reason:
    text: str
    weight: float = 0.0  # how far it moved the score, in log-odds; negative speaks against the reply
    subtree: str | None = None  # the heaviest of the matched subtrees that say this, in bact's notation
    kind: str = "other"  # a stable name to group by, such as "echo"; docs/judge.md lists them

    def to_record(self) -> dict[str, Any]:
        return {"text": self.text, "weight": self.weight, "kind": self.kind, "subtree": self.subtree}


@dataclass(frozen=True, slots=True)
class Quote:
    role: str  # "user", "assistant", "system", "tool", or "reply" for the reply that is judged
    turn: int | None  # its place in the context, from 0; the reply comes next. None for a prompt or a tool
    text: str  # as it was written

    def to_record(self) -> dict[str, Any]:
        return {"role": self.role, "turn": self.turn, "text": self.text}


@dataclass(frozen=True, slots=True)
class Verdict:
    """`score` and `coherent` are None when nothing could be judged, and the one reason says why."""

    score: float | None  # the probability that people would call the reply coherent
    coherent: bool | None
    reasons: tuple[Reason, ...] = ()  # those that agree with the verdict first, heaviest first
    failure: str | None = None  # for a flagged reply, one of FAILURES
    evidence: tuple[Quote, ...] = ()  # the words that show it

    @classmethod
    def unjudged(cls, why: str) -> "Verdict":
        return cls(None, None, (Reason(why, kind="unjudged"),))

    def to_record(self) -> dict[str, Any]:
        reasons = [reason.to_record() for reason in self.reasons]
        return {
            "score": self.score,
            "coherent": self.coherent,
            "failure": self.failure,
            "evidence": [quote.to_record() for quote in self.evidence],
            "reasons": reasons,
        }


@dataclass(frozen=True, slots=True)
class MarkedTree:
    """A pair tree. Each matched subtree's weight is shared among the nodes at its tips."""

    label: str
    weight: float | None = None  # None outside every match; 0 on the way to a tip
    children: tuple["MarkedTree", ...] = ()

    def to_record(self) -> dict[str, Any]:
        children = [child.to_record() for child in self.children]
        return {"label": self.label, "weight": self.weight, "children": children}
