"""The routes of `rejoinder serve`."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Body, FastAPI, Request, Response, Security
from fastapi.responses import FileResponse, StreamingResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from rejoinder.judge import Judge
from rejoinder.upstream.chunks import Events, chunks_of, replay
from rejoinder.web import schemas
from rejoinder.web.access import Access
from rejoinder.web.base import STATIC, new_app
from rejoinder.web.completions import EXTRA_FIELD, Record, encode, server_sent, with_accounts
from rejoinder.web.judging import check_all
from rejoinder.web.responses import ResponsesRequest, as_chat, response_events, response_of
from rejoinder.web.safety import Limits, Protected, RefusalError

Result = TypeVar("Result")

_DESCRIPTION = (
    "Replies in OpenAI's shape, and verdicts on any reply. Fields marked private are given only on loopback, "
    "unless the server was started with `--show-details`."
)
_OPEN_PATHS = ("/", "/docs", "/openapi.json", "/healthz", "/favicon.ico")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_FAILURES: dict[int | str, Record] = {
    "4XX": {"model": schemas.Failure, "description": "A bad request, a missing key, or a limit passed."},
    "5XX": {"model": schemas.Failure, "description": "The server or its upstream failed."},
}


class Backend(ABC):
    """What answers the requests: a Rejoinder bot, or the guard in front of someone else's."""

    @abstractmethod
    async def models(self) -> Record: ...

    @abstractmethod
    async def complete(self, request: schemas.ChatRequest, private: bool) -> Record | Events:
        """With `private`, the answer may name sources and replies that lost."""

    async def respond(self, request: ResponsesRequest, private: bool) -> Record | Events | None:
        """Answer a request of the Responses API, or return None to have it put to `complete` as chat."""
        return None

    async def aclose(self) -> None:
        return None


def create_app(
    backend: Backend,
    access: Access,
    *,
    judge: Judge | None = None,
    limits: Limits | None = None,
    show_details: bool = False,
) -> Protected:
    """Without `judge`, each checked exchange's language chooses a shipped one."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await backend.aclose()

    app = new_app(
        "Rejoinder",
        description=_DESCRIPTION,
        version=version("rejoinder"),
        openapi_url="/openapi.json",
        lifespan=lifespan,
    )
    # Only to tell the OpenAPI document: `Protected` checks the key before the body is read.
    keyed = [Security(HTTPBearer(auto_error=False))] if access.key else []
    routes = _routes(backend, access, judge, show_details)
    app.include_router(routes, prefix="/v1", dependencies=keyed, responses=_FAILURES)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(STATIC / "docs.html")

    @app.exception_handler(404)
    async def not_found(request: Request, error: Exception) -> Response:
        served = [route.path for route in routes.routes if isinstance(route, APIRoute)]
        return RefusalError(404, "not_found", _advice_on(request.url.path, served)).response()

    return Protected(app, access, needs_key=_needs_key, limits=limits)


def _advice_on(path: str, served: list[str]) -> str:
    if meant := next((route for route in served if path.rstrip("/").endswith(route)), None):
        return f"That route is at /v1{meant}. End your client's base URL with /v1, once."
    listed = ", ".join(f"/v1{route}" for route in served if "{" not in route)
    return f"There is no such route. This server has {listed}; /docs describes them."


def _needs_key(path: str) -> bool:
    return path not in _OPEN_PATHS and not path.startswith("/static/")


def _routes(backend: Backend, access: Access, judge: Judge | None, show_details: bool) -> APIRouter:
    router = APIRouter()

    def is_private(request: Request) -> bool:
        is_local = access.is_private and not any(name in request.headers for name in _PROXY_HEADERS)
        return show_details or is_local

    @router.post("/chat/completions", summary="Reply to a conversation", response_model=schemas.Completion)
    async def chat(asked: schemas.ChatRequest, request: Request) -> Response:
        """Takes and gives what OpenAI's endpoint does, and adds the field `rejoinder`."""
        return _sent(await _unless_hung_up(request, _complete(backend, asked, is_private(request))))

    @router.post("/responses", summary="Reply to a conversation, in the shape of the Responses API")
    async def responses(asked: ResponsesRequest, request: Request) -> Response:
        """Takes and gives what OpenAI's endpoint does, and adds the field `rejoinder`."""
        answer = await _unless_hung_up(request, _respond(backend, asked, is_private(request)))
        return _sent(answer, is_chat=False)

    @router.post("/check", summary="Judge replies", response_model=schemas.Verdict | list[schemas.Verdict])
    async def check(
        asked: Annotated[schemas.Exchange | schemas.Exchanges, Body()], request: Request
    ) -> Response:
        """One exchange gives one verdict. A list gives a list, in the same order."""
        many = asked if isinstance(asked, list) else [asked]
        verdicts = await _unless_hung_up(request, check_all(many, judge))
        return _sent(verdicts if many is asked else verdicts[0])

    @router.get("/models", summary="List the models", response_model=schemas.ModelList)
    async def models() -> Response:
        """The one model `rejoinder`, or the upstream's own list."""
        return _sent(await backend.models())

    @router.get("/models/{name:path}", summary="Describe a model", response_model=schemas.Model)
    async def model(name: str) -> Response:
        for listed in (await backend.models()).get("data") or ():
            if listed.get("id") == name:
                return _sent(listed)
        raise RefusalError(
            404, "model_not_found", "There is no such model. GET /v1/models lists them.", "model"
        )

    return router


async def _complete(backend: Backend, asked: schemas.ChatRequest, private: bool) -> Record | Events:
    answer = await backend.complete(asked, private)
    if not (asked.stream and isinstance(answer, dict)):
        return answer
    account = answer.pop(EXTRA_FIELD)
    chunks = list(chunks_of(answer, asked.model_dump(include={"stream_options"})))
    return replay(with_accounts(chunks, [choice.get(EXTRA_FIELD, account) for choice in answer["choices"]]))


async def _respond(backend: Backend, asked: ResponsesRequest, private: bool) -> Record | Events:
    if (answer := await backend.respond(asked, private)) is not None:
        return answer
    body = asked.model_dump(exclude_unset=True)
    answer = await _complete(backend, as_chat(body), private)
    return response_of(answer, body) if isinstance(answer, dict) else response_events(answer, body)


async def _unless_hung_up(request: Request, work: Coroutine[None, None, Result]) -> Result:
    """Await the work, and cancel it if the caller hangs up, to free the queue and the upstream."""
    working, hung_up = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((working, hung_up), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise RefusalError(499, "cancelled", "The caller hung up.")
        return working.result()
    finally:
        working.cancel()
        hung_up.cancel()


def _sent(answer: Any, is_chat: bool = True) -> Response:
    """Events as a stream, and anything else as JSON."""
    if not isinstance(answer, AsyncIterator):
        return Response(encode(answer), media_type="application/json")
    unbuffered = {"x-accel-buffering": "no"}  # or nginx would hold an observed stream back
    return StreamingResponse(server_sent(answer, is_chat), media_type="text/event-stream", headers=unbuffered)
