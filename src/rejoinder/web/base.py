"""A FastAPI app with what every Rejoinder server has: the static files, /healthz, and errors in one shape."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from rejoinder.errors import InputError, SetupError
from rejoinder.styles import BASE_STYLES
from rejoinder.upstream import UpstreamError
from rejoinder.web.access import Access
from rejoinder.web.safety import INTERNAL_ERROR, RefusalError

STATIC = Path(__file__).with_name("static")
_EXPECTED_ERRORS = RefusalError, InputError, SetupError, UpstreamError, RequestValidationError, HTTPException
_FIELD_OR_INDEX = re.compile(r"(?!str$)[a-z_0-9]+")  # not the name of a union's member


def new_app(title: str, **options: Any) -> FastAPI:
    """`options` go to FastAPI. Its own documentation pages are off, as they load scripts from other sites."""
    options.setdefault("openapi_url", None)
    # With OpenTelemetry set up, FastAPI would export exceptions' messages, which may quote a conversation.
    app = FastAPI(title=title, docs_url=None, redoc_url=None, telemetry={"logs": False}, **options)
    app.add_route("/static/base.css", lambda request: FileResponse(BASE_STYLES), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (*_EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, _answer_error)

    @app.get("/healthz", summary="Whether the server is up")
    async def healthz() -> dict[str, str]:
        """Needs no key, and never waits behind other requests."""
        return {"status": "ok"}

    return app


def new_owner_app(title: str, access: Access) -> FastAPI:
    """For a server with an owner's pages. They need a key even on loopback, which other users can reach."""
    if not access.key:
        raise ValueError(f"{title} needs a key, or anyone who can reach it could read the owner's pages.")
    return new_app(title)


def csv_response(write: Callable[[Path], object]) -> Response:
    """Send what `write` puts in the file that it is given."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "sheet.csv")
        return Response(path.read_bytes(), media_type="text/csv")


async def _answer_error(request: Request, error: Exception) -> Response:
    return as_refusal(error).response()


def as_refusal(error: Exception) -> RefusalError:
    """What a caller is told of an error."""
    match error:
        case RefusalError():
            return error
        case InputError():
            return RefusalError(400, "invalid_request", str(error))
        case SetupError():
            return RefusalError(503, "not_set_up", str(error), headers={"x-should-retry": "false"})
        case UpstreamError():
            return RefusalError(error.status, error.code, str(error), error.param, error.headers)
        case RequestValidationError():
            return _invalid(error)
        case HTTPException():
            return RefusalError(error.status_code, "invalid_request", error.detail, headers=error.headers)
    return INTERNAL_ERROR


def _invalid(error: RequestValidationError) -> RefusalError:
    # A union fails once for each of its members, and the one that got furthest is the one that was meant.
    worst = max(error.errors(), key=lambda each: (len(each["loc"]), each["type"] == "too_long"))
    if worst["type"] == "json_invalid":
        return RefusalError(400, "invalid_json", f"The body is not valid JSON: {worst['ctx']['error']}.")
    if isinstance(error.body, bytes):
        return RefusalError(
            400, "invalid_json", "Send JSON, with the header 'Content-Type: application/json'."
        )
    steps = map(str, worst["loc"][1:])
    param = ".".join(step for step in steps if _FIELD_OR_INDEX.fullmatch(step)) or None
    place = param or "The body"
    if worst["type"] == "too_long":
        message = f"{place} has more than {worst['ctx']['max_length']:,} items. Send fewer."
        return RefusalError(413, "too_many_items", message, param)
    return RefusalError(400, "invalid_request", f"{place}: {worst['msg']}.", param)
