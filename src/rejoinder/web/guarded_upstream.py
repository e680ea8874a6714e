"""Answers requests with someone else's bot, through the guard."""

from collections.abc import Awaitable, Callable
from functools import reduce
from typing import Any, NamedTuple

from rejoinder.guard.replies import Buffered, is_response_stream
from rejoinder.guard.report import GuardReport
from rejoinder.guard.request import Request
from rejoinder.guard.vetting import Policy, Vetting
from rejoinder.judge import Judge
from rejoinder.upstream import Upstream, UpstreamError
from rejoinder.upstream.chunks import Events, completion_from, replay
from rejoinder.web.api import Backend
from rejoinder.web.completions import EXTRA_FIELD, Record, completion_of, is_ending, with_accounts
from rejoinder.web.judging import on_thread, with_tree
from rejoinder.web.recording import Recorder
from rejoinder.web.responses import STATEFUL_FIELDS, ResponsesRequest, as_messages
from rejoinder.web.schemas import ChatRequest

Answer = Record | Buffered  # whole, or as all its events
_NO_SUCH_ROUTE = (404, 405, 501)


class _Asked(NamedTuple):
    """A request to either of the upstream's APIs, chat or Responses."""

    send: Callable[[Record], Awaitable[Record | Events]]
    body: Record
    history_field: str
    explain: bool
    private: bool


class GuardedUpstream(Backend):
    def __init__(
        self, upstream: Upstream, judge: Judge | None, policy: Policy, recorder: Recorder | None = None
    ) -> None:
        self._upstream, self._judge, self._policy, self._recorder = upstream, judge, policy, recorder

    async def models(self) -> Record:
        return await self._upstream.models()

    async def complete(self, request: ChatRequest, private: bool) -> Record | Events:
        body = request.model_dump(exclude_unset=True, exclude={"explain"})
        asked = _Asked(self._upstream.complete, body, "messages", request.explain, private)
        return await self._guarded(asked, await asked.send(body))

    async def respond(self, request: ResponsesRequest, private: bool) -> Record | Events | None:
        body = request.model_dump(exclude_unset=True, exclude={"explain"})
        asked = _Asked(self._upstream.respond, body, "input", request.explain, private)
        try:
            first = await asked.send(body)
        except UpstreamError as error:
            if error.status in _NO_SUCH_ROUTE and not any(map(body.get, STATEFUL_FIELDS)):
                return None
            raise
        return await self._guarded(asked, first)

    async def aclose(self) -> None:
        await self._upstream.aclose()

    async def _guarded(self, asked: _Asked, first: Record | Events) -> Record | Events:
        if self._policy.observe and not isinstance(first, dict):
            return self._observed(asked, first)
        answer, accounts = await self._vetted(asked, await self._whole(first))
        if isinstance(answer, Buffered):
            return replay(with_accounts(answer, accounts))
        if "choices" not in answer:
            return answer | {EXTRA_FIELD: accounts[0]}
        choices = [each | {EXTRA_FIELD: said} for each, said in zip(answer["choices"], accounts, strict=True)]
        fields = {name: value for name, value in answer.items() if name not in ("choices", "model")}
        return completion_of(choices, answer.get("model") or asked.body.get("model") or "", **fields)

    async def _observed(self, asked: _Asked, events: Events) -> Events:
        """Pass each event on as it comes. Only those that end the stream wait, to carry the verdict."""
        seen, sent = Buffered(), 0
        async for event in events:
            seen.append(event)
            if not is_ending(event):
                for waiting in seen[sent:]:
                    yield waiting
                sent = len(seen)
        _, accounts = await self._vetted(asked, seen)
        # Some servers end a chat's stream with no ending chunk, so an empty one carries the verdict.
        empty = [seen[-1] | {"choices": [{"index": 0, "delta": {}}]}] if "choices" in seen[-1] else []
        for event in with_accounts(seen[sent:] or empty, accounts):
            yield event

    async def _whole(self, answer: Record | Events) -> Answer:
        return answer if isinstance(answer, dict) else Buffered(await self._upstream.gather(answer))

    async def _vetted(self, asked: _Asked, first: Answer) -> tuple[Answer, list[Record]]:
        """The answer to give, and the account of each of its choices."""
        options, tries = dict(asked.body), [first]
        request = Request(options.pop(asked.history_field, ""), options)

        async def ask(history: Any, options: Record) -> Answer:
            tries.append(await self._whole(await asked.send(options | {asked.history_field: history})))
            return tries[-1]

        vetting = Vetting(request, self._judge, self._policy)
        answer, report = await vetting.finish_async(first, ask, on_thread)
        # The caller pays for every try.
        _totals(answer)["usage"] = reduce(_add, [_totals(each).get("usage") for each in tries])
        if self._recorder:
            outcome = _account(report, private=True)
            await on_thread(self._recorder.add, asked.body, _conversation(asked.body, answer), outcome)
        accounts = []
        for each in (report, *report.other_choices):
            accounts.append(account := _account(each, asked.private))
            if asked.explain and each.chosen is not None:
                exchange = vetting.exchange(each.attempts[each.chosen].text)
                account["verdict"] = await on_thread(with_tree, account["verdict"], exchange, self._judge)
        return answer, accounts


def _account(report: GuardReport, private: bool) -> Record:
    abstained = report.chosen is None
    return {
        "engine": None if abstained else "upstream",
        "score": report.score,
        "abstained": abstained,
        "verdict": report.verdict.to_record(),
        "guard": report.to_record(attempts=private),
    }


def _conversation(body: Record, answer: Answer) -> list[Record]:
    """The request's messages and then the reply, in chat's shape."""
    if "messages" in body:
        completion = completion_from(answer) if isinstance(answer, Buffered) else answer
        return [*body["messages"], *([choice["message"] for choice in completion["choices"][:1]] or [{}])]
    reply = as_messages(_totals(answer).get("output") or ()) or [{}]
    return as_messages(body.get("input", ""), body.get("instructions")) + reply


def _totals(answer: Answer) -> Record:
    """The record in an answer that holds its usage."""
    if not isinstance(answer, Buffered):
        return answer
    if is_response_stream(answer):
        return next((event["response"] for event in reversed(answer) if "response" in event), {})
    return next((chunk for chunk in reversed(answer) if chunk.get("usage")), {})


def _add(first: Any, second: Any) -> Any:
    """The sum of two token counts, or of two nested records of them."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {name: _add(first.get(name), second.get(name)) for name in first | second}
    if isinstance(first, int | float) and isinstance(second, int | float) and not isinstance(first, bool):
        return first + second
    return second if first is None else first
