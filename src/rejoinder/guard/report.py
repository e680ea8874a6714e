"""What the guard did with a reply, and how the reply carries that report as its attribute `guard`."""

import copy
from dataclasses import dataclass
from typing import Any, Literal

from wrapt import ObjectProxy

from rejoinder.judge import Verdict

Outcome = Literal["passed", "retried", "exhausted", "fallback", "observed", "unjudged"]


@dataclass(frozen=True, slots=True)
class Attempt:
    text: str
    verdict: Verdict
    flagged: bool  # it scored below the guard's threshold


@dataclass(frozen=True, slots=True)
class GuardReport:
    outcome: Outcome
    attempts: tuple[Attempt, ...]  # every reply that the bot gave, in order
    chosen: int | None  # which of them was returned; None for the fallback line
    other_choices: tuple["GuardReport", ...] = ()  # where `n` asked for several replies

    @property
    def verdict(self) -> Verdict:
        if self.chosen is None:
            return Verdict.unjudged("this is the fallback line")
        return self.attempts[self.chosen].verdict

    @property
    def score(self) -> float | None:
        return self.verdict.score

    @property
    def flagged(self) -> bool:
        """Whether the reply that was returned is one that the guard objects to."""
        return self.chosen is not None and self.attempts[self.chosen].flagged

    def to_record(self, attempts: bool = True) -> dict[str, Any]:
        record: dict[str, Any] = {
            "outcome": self.outcome,
            "flagged": self.flagged,
            "tries": len(self.attempts),
        }
        if attempts:
            record["attempts"] = [
                {"reply": attempt.text, "chosen": place == self.chosen} | attempt.verdict.to_record()
                for place, attempt in enumerate(self.attempts)
            ]
        return record


class GuardedText(str):
    guard: GuardReport


class GuardedDict(dict[Any, Any]):
    guard: GuardReport


class GuardedObject(ObjectProxy):
    """A proxy, since the reply itself may be frozen, shared, or later sent to an API with all its fields."""

    def __init__(self, wrapped: object, report: GuardReport) -> None:
        super().__init__(wrapped)
        self._self_report = report

    @property
    def guard(self) -> GuardReport:
        return self._self_report

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return marked, (self.__wrapped__, self.guard)

    def __copy__(self) -> Any:
        return marked(copy.copy(self.__wrapped__), self.guard)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return marked(copy.deepcopy(self.__wrapped__, memo), self.guard)


def marked(reply: Any, report: GuardReport) -> Any:
    """The reply, with the report as its attribute `guard`."""
    if reply is None:
        return None
    # Real subclasses where possible: json.dumps and str.join refuse a proxy.
    if isinstance(reply, str) or type(reply) in (dict, GuardedDict):
        result = GuardedText(reply) if isinstance(reply, str) else GuardedDict(reply)
        result.guard = report
        return result
    return GuardedObject(reply, report)
