"""One call of a guarded function, however its reply arrives: returned, awaited, streamed or inside `with`."""

import inspect
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import AsyncExitStack, ExitStack
from typing import Any, Self

from rejoinder.errors import InputError
from rejoinder.guard.replies import Buffered
from rejoinder.guard.report import GuardReport, marked
from rejoinder.guard.request import Options
from rejoinder.guard.vetting import Ask, Vetted, Vetting

_END = object()


class Call:
    def __init__(self, vetting: Vetting, ask: Ask) -> None:
        self._vetting, self._ask, self.observe = vetting, ask, vetting.policy.observe

    def guarded(self, reply: Any) -> Any:
        """What the caller gets in place of the function's reply."""
        if inspect.isawaitable(reply):
            return self._after_awaiting(reply)
        if _is_manager(reply):
            return GuardedManager(reply, self)
        if isinstance(reply, AsyncIterator):
            return GuardedAsyncStream(reply, self)
        if isinstance(reply, Iterator):
            return GuardedStream(reply, self).start()
        return marked(*self.finish(reply))

    def finish(self, reply: Any) -> Vetted:
        return self._vetting.finish(reply, self._ask_whole)

    async def finish_async(self, reply: Any) -> Vetted:
        return await self._vetting.finish_async(reply, self._ask_whole_async)

    async def _after_awaiting(self, awaitable: Awaitable[Any]) -> Any:
        reply = await awaitable
        if isinstance(reply, AsyncIterator):
            return await GuardedAsyncStream(reply, self).start()
        return marked(*await self.finish_async(reply))

    def _ask_whole(self, history: Any, options: Options) -> Any:
        reply = self._ask(history, options)
        if _is_manager(reply):
            with reply as helper:
                return Buffered(_raw_stream(helper))
        return Buffered(reply) if isinstance(reply, Iterator) else reply

    async def _ask_whole_async(self, history: Any, options: Options) -> Any:
        reply = self._ask(history, options)
        if _is_manager(reply):
            async with reply as helper:
                return Buffered([piece async for piece in _raw_stream(helper)])
        reply = await reply if inspect.isawaitable(reply) else reply
        return Buffered([piece async for piece in reply]) if isinstance(reply, AsyncIterator) else reply


class _Stream:
    """Stands in for the bot's stream. It is read whole, judged and replayed; if observed, it flows at once.

    Other attributes, such as a client's `response`, are the source's. `helper` is `GuardedManager`'s.
    """

    def __init__(self, source: Any, call: Call, helper: Any = None) -> None:
        self._source, self._call, self._helper = source, call, helper
        self._passed_on = Buffered()  # by an observed stream, before it is judged
        self._to_replay: deque[Any] = deque()
        self._report: GuardReport | None = None
        self._is_flowing = True  # until it is judged or closed
        if helper is not None:
            helper._raw_stream, helper.guard = self, None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_source" not in vars(self):
            raise AttributeError(name)
        return getattr(self._source, name)

    def _accept(self, vetted: Vetted) -> None:
        self._to_replay = deque(vetted.reply[len(self._passed_on) :])
        self._report, self._is_flowing = vetted.report, False
        if self._helper is not None:
            self._helper.guard = vetted.report

    def _close(self, *names: str) -> Any:
        """Call the first of these methods that the source has, and return its result."""
        self._is_flowing = False
        return next((getattr(self._source, name)() for name in names if hasattr(self._source, name)), None)


class GuardedStream(_Stream, Iterator[Any]):
    @property
    def guard(self) -> GuardReport | None:
        """None only for an observed stream that was closed before its end."""
        self._judge_rest()
        return self._report

    def start(self) -> Self:
        if not self._call.observe:
            self._judge_rest()
        return self

    def _judge_rest(self) -> None:
        if self._is_flowing:
            self._accept(self._call.finish(Buffered([*self._passed_on, *self._source])))

    def __next__(self) -> Any:
        if self._is_flowing and (piece := next(self._source, _END)) is not _END:
            self._passed_on.append(piece)
            return piece
        self._judge_rest()
        if not self._to_replay:
            raise StopIteration
        return self._to_replay.popleft()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close("close")


class GuardedAsyncStream(_Stream, AsyncIterator[Any]):
    @property
    def guard(self) -> GuardReport | None:
        """None until it is judged: by its first piece at the latest, or at its end if it is observed."""
        return self._report

    async def start(self) -> Self:
        if not self._call.observe:
            await self._judge_rest()
        return self

    async def _judge_rest(self) -> None:
        if self._is_flowing:
            rest = [piece async for piece in self._source]
            self._accept(await self._call.finish_async(Buffered(self._passed_on + rest)))

    async def __anext__(self) -> Any:
        await self.start()  # an async generator's caller had nothing to await before now
        if self._is_flowing and (piece := await anext(self._source, _END)) is not _END:
            self._passed_on.append(piece)
            return piece
        await self._judge_rest()
        if not self._to_replay:
            raise StopAsyncIteration
        return self._to_replay.popleft()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if inspect.isawaitable(closing := self._close("aclose", "close")):
            await closing

    aclose = close


class GuardedManager:
    """For `with client.chat.completions.stream(...) as helper`, and the like in openai and anthropic.

    The helper builds its events and its final message from its `_raw_stream`, which it reads only on demand.
    So once a guarded stream has taken that one's place, all of the helper's methods see the vetted reply.
    """

    def __init__(self, manager: Any, call: Call) -> None:
        self._manager, self._call = manager, call

    def __enter__(self) -> Any:
        with ExitStack() as on_failure:
            helper = on_failure.enter_context(self._manager)
            GuardedStream(_raw_stream(helper), self._call, helper).start()
            on_failure.pop_all()
        return helper

    def __exit__(self, *error: object) -> Any:
        return self._manager.__exit__(*error)

    async def __aenter__(self) -> Any:
        async with AsyncExitStack() as on_failure:
            helper = await on_failure.enter_async_context(self._manager)
            await GuardedAsyncStream(_raw_stream(helper), self._call, helper).start()
            on_failure.pop_all()
        return helper

    async def __aexit__(self, *error: object) -> Any:
        return await self._manager.__aexit__(*error)


def _is_manager(reply: object) -> bool:
    return type(reply).__name__.endswith("StreamManager")


def _raw_stream(helper: Any) -> Any:
    if not hasattr(helper, "_raw_stream"):
        raise InputError(
            f"The guard cannot read a {type(helper).__name__}. Guard create(stream=True) instead."
        )
    return helper._raw_stream
