"""An assertion for the tests of any bot."""

from rejoinder.judge import DEFAULT_THRESHOLD, Judge, Verdict
from rejoinder.judge.choice import judge_of
from rejoinder.messages import as_exchange


def assert_coherent(
    context: object,
    reply: object = None,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    judge: Judge | None = None,
) -> Verdict:
    """Fail, with the judge's reasons, unless the reply fits. One that cannot be judged fails too.

    `context` is turns or messages. With no `reply`, the last of the messages is judged.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    exchange = as_exchange(context, reply)
    history, reply = exchange.context, exchange.reply
    [verdict] = judge_of(exchange, judge).check_many([exchange], threshold)
    if verdict.coherent:
        return verdict
    if verdict.score is None:
        raise AssertionError(f"The reply {reply!r} could not be judged: {verdict.reasons[0].text}.")
    reasons = "".join(f"\n  {reason.weight:+.2f}  {reason.text}" for reason in verdict.reasons)
    raise AssertionError(
        f"The reply {reply!r} does not fit after {history[-1]!r}: it scores {verdict.score:.2f}.{reasons}"
    )
