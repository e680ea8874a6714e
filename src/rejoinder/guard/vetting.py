"""Whether to pass a reply, ask again or fall back. `Guard` and `serve --upstream` both decide here."""

import asyncio
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from rejoinder.conversation import Background, Exchange
from rejoinder.errors import InputError, SetupError
from rejoinder.guard.fallback import saying
from rejoinder.guard.replies import DECLINED, joined, read_reply, split
from rejoinder.guard.report import Attempt, GuardReport
from rejoinder.guard.request import Options, Request
from rejoinder.judge import CONFIDENT_BELOW, Reason, Verdict

if TYPE_CHECKING:
    from rejoinder.judge import Judge

DEFAULT_RETRIES = 2

Ask = Callable[[Any, Options], Any]  # calls the bot with this history and these other fields


@dataclass(frozen=True)
class Policy:
    threshold: float = CONFIDENT_BELOW
    retries: int = DEFAULT_RETRIES
    fallback: str | None = None
    observe: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.threshold, Real) or not 0 <= self.threshold <= 1:
            raise InputError(f"The guard's threshold is {self.threshold!r}. Give a number from 0 to 1.")
        if not isinstance(self.retries, int) or self.retries < 0:
            raise InputError(f"The guard's retries are {self.retries!r}. Give a whole number from 0 up.")
        if self.fallback is not None and not (isinstance(self.fallback, str) and self.fallback.strip()):
            raise InputError(
                f"The guard's fallback is {self.fallback!r}. Give a line of text, or leave it out."
            )


class Vetted(NamedTuple):
    reply: Any  # in the form that the bot gave, with a stream as its pieces
    report: GuardReport


class Vetting:
    """Judges the reply to one request, and asks for another until one passes or the retries run out.

    `ask` calls the bot again. Its result, like the first reply, is whole: a stream must be `Buffered`.
    """

    def __init__(self, request: Request, judge: "Judge | None", policy: Policy) -> None:
        self._request, self._judge, self.policy = request, judge, policy
        self._background: tuple[Background, ...] = ()

    def finish(self, reply: Any, ask: Ask) -> Vetted:
        steps = self._steps(reply)
        step = next(steps)
        while not isinstance(step, Vetted):
            step = steps.send(ask(*step))
        return step

    async def finish_async(
        self, reply: Any, ask: Ask, on_thread: Callable[..., Awaitable[Any]] = asyncio.to_thread
    ) -> Vetted:
        """Judging takes milliseconds, and loading the judge seconds: neither may stall the event loop."""
        steps = self._steps(reply)
        step = await on_thread(next, steps)
        while not isinstance(step, Vetted):
            step = await on_thread(steps.send, await ask(*step))
        return step

    def exchange(self, text: str) -> Exchange:
        """What is judged: always the real conversation, since the user never sees what a retry adds to it."""
        return Exchange(self._request.turns, text, background=self._background)

    def _steps(self, original: Any) -> Generator[tuple[Any, Options] | Vetted, Any, None]:
        """Yields each retry's history and options, is sent the bot's reply to them, and last yields `Vetted`.

        It never calls the bot itself, so that one loop serves both plain and async functions.
        """
        self._background = self._request.background()
        replies, reports = [], []
        for choice in split(original):
            tries, attempts = [choice], [self._attempt(choice, [])]
            while self._should_retry(attempts):
                retry = yield self._request.again([(each.text, _complaint(each)) for each in attempts])
                tries.append(split(retry)[0])
                attempts.append(self._attempt(tries[-1], attempts))
            reports.append(self._report(tuple(attempts)))
            chosen = reports[-1].chosen
            replies.append(saying(choice, self.policy.fallback or "") if chosen is None else tries[chosen])
        reply = original if self.policy.observe else joined(original, replies)
        yield Vetted(reply, replace(reports[0], other_choices=tuple(reports[1:])))

    def _should_retry(self, attempts: list[Attempt]) -> bool:
        may_retry = not self.policy.observe and len(attempts) <= self.policy.retries
        return attempts[-1].flagged and may_retry and self._request.is_safe_to_repeat

    def _attempt(self, reply: object, earlier: list[Attempt]) -> Attempt:
        text, obstacle = read_reply(reply)
        if earlier and obstacle not in (None, DECLINED):
            # The first reply was text, so a tool call here was caused by our note, and must not be run.
            return _rejected(text, f"was no answer in words: {obstacle}")
        if obstacle := obstacle or self._request.obstacle:
            return Attempt(text, Verdict.unjudged(obstacle), False)
        try:
            return self._judged(text, earlier)
        except SetupError as missing:
            # One user's Japanese must not break a bot that was installed without the `ja` extra.
            if self._judge:
                raise
            return Attempt(text, Verdict.unjudged(str(missing)), False)

    def _judged(self, text: str, earlier: list[Attempt]) -> Attempt:
        from rejoinder.guard.note import gives_note_away
        from rejoinder.guard.refusals import is_refusal
        from rejoinder.judge.choice import judge_of

        exchange = self.exchange(text)
        if earlier and gives_note_away(text, map(_complaint, earlier), exchange.context):
            return _rejected(text, "spoke of a note that the user never saw")
        [verdict] = judge_of(exchange, self._judge).check_many([exchange])
        flagged = verdict.score is not None and verdict.score < self.policy.threshold
        instructions = "\n".join(item.text for item in self._background if item.kind == "system")
        if flagged and is_refusal(text, instructions):
            # Asking again would be an attempt to talk the bot out of its refusal.
            return Attempt(text, Verdict.unjudged(DECLINED), False)
        return Attempt(text, verdict, flagged)

    def _report(self, attempts: tuple[Attempt, ...]) -> GuardReport:
        last = len(attempts) - 1
        if attempts[last].verdict.score is None:
            return GuardReport("unjudged", attempts, last)
        if self.policy.observe:
            return GuardReport("observed", attempts, last)
        if not attempts[last].flagged:
            return GuardReport("retried" if last else "passed", attempts, last)
        if self.policy.fallback is not None:
            return GuardReport("fallback", attempts, None)
        # A tie goes to the earliest, so a retry that was `_rejected` with a score of 0 is never returned.
        scores = [attempt.verdict.score or 0.0 for attempt in attempts]
        return GuardReport("exhausted", attempts, scores.index(max(scores)))


def _rejected(text: str, why: str) -> Attempt:
    return Attempt(text, Verdict(0.0, False, (Reason(why, -1.0, kind="retry"),)), True)


def _complaint(attempt: Attempt) -> str:
    """Why it was flagged, in words that complete "the reply ..."."""
    return next((reason.text for reason in attempt.verdict.reasons if reason.weight < 0), "does not fit")
