"""A client for someone else's bot, behind an OpenAI-compatible API."""

import asyncio
import json
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx

from rejoinder.errors import InputError, RejoinderError
from rejoinder.messages import text_of
from rejoinder.upstream.chunks import Events, Record, chained, chunks_of, completion_from, replay
from rejoinder.upstream.response_events import LAST_EVENTS, events_of

KEY_VARIABLE = "REJOINDER_UPSTREAM_KEY"
DEFAULT_TIMEOUT = 120.0
_MOST_BYTES = 32 * 2**20
_ADVICE_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")
_REMEDY = "Check that its address is the base of an OpenAI-compatible API, which usually ends in /v1."
_ABOUT_STREAMING = re.compile(r"\bstream", re.IGNORECASE)
_AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)$")


class UpstreamError(RejoinderError):
    """`status` is the upstream's own, 504 for a time-out, or 502 where it gave no usable answer."""

    def __init__(
        self,
        message: str,
        status: int = 502,
        code: str = "upstream_error",
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, headers


class Upstream:
    """Use it from one event loop. It sends only its own key, and never a caller's headers."""

    def __init__(
        self,
        url: str,
        *,
        model: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        key_variable: str = KEY_VARIABLE,
    ) -> None:
        self._base = _base_url(url)
        self._key = os.environ.get(key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{key_variable} cannot be sent in a header. Use only printable ASCII in it.")
        if not timeout > 0:
            raise InputError(f"The upstream's time-out is {timeout:g}. Give a number of seconds above 0.")
        deployment = _AZURE_DEPLOYMENT.search(self._base.path)
        self._model, self.timeout = model or (deployment[1] if deployment else None), timeout
        self._client = httpx.AsyncClient(
            headers=_key_headers(self._key),
            timeout=None,  # httpx would time each read, and never end an answer that trickles
            limits=httpx.Limits(max_connections=None),
            # A proxy named in the environment has no business seeing what stays on this machine.
            trust_env=self._base.host not in ("localhost", "127.0.0.1", "::1"),
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def models(self) -> Record:
        listed = await self._whole(await self._send("models"))
        if isinstance(listed, list):  # as Together's is
            listed = {"object": "list", "data": listed}
        match listed:
            case {"data": list(models)} if all(isinstance(model, dict) for model in models):
                return listed
        raise UpstreamError(f"The upstream's answer is not a list of models. {_REMEDY}")

    async def complete(self, request: Record) -> Record | Events:
        """A chat completion with at least one choice, or its chunks as they come if the request streams."""
        answer = await self._ask("chat/completions", request)
        if isinstance(answer, AsyncIterator):
            if request.get("stream"):
                return answer
            answer = completion_from(await self.gather(answer))
        choices = answer.get("choices") if isinstance(answer, dict) else None
        if not (choices and isinstance(choices, list) and all(map(_is_choice, choices))):
            raise UpstreamError(f"The upstream's answer is not a chat completion. {_REMEDY}")
        return replay(chunks_of(answer, request)) if request.get("stream") else answer

    async def respond(self, request: Record) -> Record | Events:
        """A response of the Responses API, or its events as they come if the request streams."""
        answer = await self._ask("responses", request)
        if isinstance(answer, AsyncIterator):
            if request.get("stream"):
                return answer
            ends = (event for event in await self.gather(answer) if event.get("type") in LAST_EVENTS)
            answer = next(ends, {}).get("response")
        if not (isinstance(answer, dict) and isinstance(answer.get("output"), list)):
            raise UpstreamError(f"The upstream's answer is not a response. {_REMEDY}")
        return replay(events_of(answer)) if request.get("stream") else answer

    async def gather(self, events: Events) -> list[Record]:
        """A whole stream, within the time-out."""
        async with self._waiting():
            return [event async for event in events]

    async def reply(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """The text that the upstream says after these {"role", "content"} messages."""
        completion = await self.complete({"messages": list(messages)})
        assert isinstance(completion, dict)
        return text_of(completion["choices"][0]["message"])

    async def _default_model(self) -> str:
        if self._model is None:
            match await self.models():
                case {"data": [{"id": str(only)}]}:
                    self._model = only
                case _:
                    raise UpstreamError(
                        "No model was named, and the upstream does not have just one. Name one.",
                        400,
                        "model_required",
                        "model",
                    )
        return self._model

    async def _ask(self, path: str, request: Record) -> Any:
        """JSON or events, whichever the upstream gives. Some models only stream, and some never do."""
        request = request | {"model": request.get("model") or await self._default_model()}
        try:
            response = await self._send(path, request)
        except UpstreamError as error:
            if error.status not in (400, 422) or not _ABOUT_STREAMING.search(f"{error} {error.param}"):
                raise
            other_way = {name: value for name, value in request.items() if name != "stream_options"}
            response = await self._send(path, other_way | {"stream": not request.get("stream")})
        if "text/event-stream" not in response.headers.get("content-type", ""):
            return await self._whole(response)
        events = self._events(response)
        # While nothing has been passed on, an error can still reach the caller as a status.
        first = await anext(events, None)
        if first is None:
            raise UpstreamError("The upstream's stream ended before it said anything.")
        return chained(first, events)

    async def _send(self, path: str, body: Record | None = None) -> httpx.Response:
        """A successful response, whose body is still to be read."""
        url = self._base.copy_with(path=f"{self._base.path.rstrip('/')}/{path}")
        # Escaped, because JSON from a browser may hold half of a surrogate pair, which UTF-8 cannot.
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        headers = {"content-type": "application/json"}
        async with self._waiting():
            request = self._client.build_request(method, url, content=content, headers=headers)
            response = await self._client.send(request, stream=True)
        if not response.is_success:
            raise self._refusal(response, await self._whole(response))
        return response

    async def _whole(self, response: httpx.Response) -> Any:
        async with aclosing(response), self._waiting():
            return self._parsed(response, b"".join([piece async for piece in _limited(response)]))

    async def _events(self, response: httpx.Response) -> AsyncGenerator[Record, None]:
        async with aclosing(response), aclosing(_event_data(_limited(response))) as stream:
            while True:
                async with self._waiting():
                    data = await anext(stream, None)
                if data is None or data == b"[DONE]":
                    return
                event = self._parsed(response, data)
                if not _is_event(event):
                    raise UpstreamError(f"The upstream's stream holds something other than events. {_REMEDY}")
                yield event

    @asynccontextmanager
    async def _waiting(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.timeout):
                yield
        except TimeoutError:
            message = f"The upstream did not answer within {self.timeout:g} seconds."
            raise UpstreamError(message, 504, "upstream_timeout") from None
        except httpx.HTTPError as error:
            message = f"The upstream could not be reached ({type(error).__name__}). Check that it is running."
            raise UpstreamError(message, 502, "upstream_unreachable") from None

    def _parsed(self, response: httpx.Response, body: bytes) -> Any:
        """The JSON in the body, or None. An error in it is raised, whatever the status."""
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            return None
        match answer:
            # Gemini's errors come in an array.
            case [{"error": error}, *_] | {"error": error} if error:
                raise self._refusal(response, error)
            case {"type": "error"}:
                raise self._refusal(response, answer)
        return answer

    def _refusal(self, response: httpx.Response, error: Any) -> UpstreamError:
        error = error if isinstance(error, dict) else {"message": error}
        message = str(error.get("message") or error.get("detail") or response.reason_phrase)
        if self._key:
            message = message.replace(self._key, "[its key]")
        if response.is_redirect or (response.status_code == 404 and "/v1" not in self._base.path):
            message = f"{message.rstrip('.')}. {_REMEDY}"
        return UpstreamError(
            f"The upstream answered {response.status_code}: {message}",
            response.status_code if response.is_error else 502,
            str(error.get("code") or "upstream_error"),
            error["param"] if isinstance(error.get("param"), str) else None,
            {name: response.headers[name] for name in _ADVICE_HEADERS if name in response.headers},
        )


def _base_url(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url.strip())
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
        raise InputError("The upstream's address is not a URL. Give one such as http://localhost:11434/v1.")
    # People give the server, its API's base, or the whole endpoint.
    path = base.path.rstrip("/")
    root = path.removesuffix("/chat/completions").removesuffix("/responses")
    return base.copy_with(path=(root or "/") if path else "/v1")


def _key_headers(key: str) -> dict[str, str]:
    """The key as a bearer token and, unless it is a JWT, in Azure's own header too."""
    if not key:
        return {}
    return {"authorization": f"Bearer {key}"} | ({} if key.startswith("eyJ") else {"api-key": key})


async def _limited(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for piece in response.aiter_bytes():
        size += len(piece)
        if size > _MOST_BYTES:
            raise UpstreamError(f"The upstream's answer is over {_MOST_BYTES:,} bytes. Ask it for less.")
        yield piece


async def _event_data(pieces: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
    """The data of each server-sent event. As bytes, since httpx's lines also end at U+2028."""
    unfinished, data = bytearray(), []
    async for piece in pieces:
        unfinished += piece
        if b"\n" not in piece:
            continue
        *lines, unfinished = unfinished.split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[len(b"data:") :].strip())
            elif not line.strip() and any(data):
                yield b"\n".join(data)
                data = []
    if any(data):
        yield b"\n".join(data)


def _is_event(event: object) -> bool:
    choices = event.get("choices") or [] if isinstance(event, dict) else None
    return isinstance(choices, list) and all(isinstance(choice, dict) for choice in choices)


def _is_choice(choice: object) -> bool:
    return isinstance(choice, dict) and isinstance(choice.get("message"), dict)
