"""The threads on which the server's models run, and the verdicts that it gives."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import TypeVar

from rejoinder import conversation
from rejoinder.judge.choice import check_each, judge_of
from rejoinder.judge.judge import Judge, checked_threshold
from rejoinder.logs.pasted import read_pasted
from rejoinder.messages import as_exchange
from rejoinder.web.completions import Record
from rejoinder.web.schemas import Exchange

Result = TypeVar("Result")

# More would only take the interpreter's lock from the event loop, and from each other.
_THREADS = ThreadPoolExecutor(4, thread_name_prefix="rejoinder")
_BATCH = 32


async def on_thread(function: Callable[..., Result], *arguments: object) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, function, *arguments)


async def check_all(exchanges: Sequence[Exchange], chosen: Judge | None) -> list[Record]:
    """A batch at a time, so that a long list takes turns with other callers."""
    verdicts: list[Record] = []
    for start in range(0, len(exchanges), _BATCH):
        verdicts += await on_thread(_check_batch, exchanges[start : start + _BATCH], chosen)
    return verdicts


def _check_batch(batch: Sequence[Exchange], chosen: Judge | None) -> list[Record]:
    records = []
    for threshold, run in groupby(batch, lambda asked: checked_threshold(asked.threshold)):
        alike = list(run)
        plain = [_read(asked) for asked in alike]
        for asked, exchange, verdict in zip(alike, plain, check_each(plain, threshold, chosen), strict=True):
            record = ({} if asked.id is None else {"id": asked.id}) | verdict.to_record()
            if asked.transcript is not None:
                record |= {"context": list(exchange.context), "reply": exchange.reply}
            records.append(with_tree(record, exchange, chosen) if asked.explain else record)
    return records


def _read(asked: Exchange) -> conversation.Exchange:
    if asked.transcript is not None:
        return read_pasted(asked.transcript, asked.reply or "")
    if asked.messages is not None:
        return as_exchange({"messages": asked.messages}, asked.reply)
    return as_exchange(asked.context, asked.reply)


def with_tree(verdict: Record, exchange: conversation.Exchange, chosen: Judge | None) -> Record:
    """The exchange's verdict with its pair tree, if it was judged."""
    if verdict["score"] is None:
        return verdict
    return verdict | {"tree": judge_of(exchange, chosen).explain(exchange).to_record()}
