"""A study's routes. A link's token opens that rater's pages under /r/; all under /owner/ needs the key."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cache, partial
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, StrictBool, StrictInt
from starlette.types import ASGIApp

from rejoinder.errors import ModelError
from rejoinder.study import Study, results
from rejoinder.study.chats import Chats
from rejoinder.study.crowd import write_tasks
from rejoinder.study.entries import Link
from rejoinder.study.questionnaire import Questionnaire
from rejoinder.study.systems import Responder
from rejoinder.web.access import Access
from rejoinder.web.base import csv_response, new_owner_app
from rejoinder.web.safety import Limits, Protected, RefusalError
from rejoinder.web.study_pages import report_body, report_page, study_page

logger = logging.getLogger("rejoinder")

_LIMITS = Limits(body_bytes=64 * 1024)


class AnswerBody(BaseModel):
    number: StrictInt
    choice: StrictBool | list[StrictInt]


class DialogueBody(BaseModel):
    number: StrictInt


class MessageBody(DialogueBody):
    turn: StrictInt
    message: str
    seconds: float | None = Field(default=None, ge=0)


def study_app(study: Study, access: Access, responders: Mapping[str, Responder] | None = None) -> ASGIApp:
    """`access` must hold the owner's key. A collection needs a responder for each of its systems."""
    app = new_owner_app("Rejoinder study", access)
    app.state.study = study
    app.add_exception_handler(ModelError, _file_trouble)

    @app.get("/")
    def home() -> Response:
        return HTMLResponse(study_page(study, "notice", "use_your_link"))

    @app.get("/r/{token}")
    @app.get("/r/{token}/")
    def page(token: str) -> Response:
        if study.link_of(token):
            return HTMLResponse(study_page(study, study.kind))
        return HTMLResponse(study_page(study, "notice", "unknown_link"), 404)

    if study.kind == "collect":
        _add_chat(app, study, responders or {})
    else:
        _add_questions(app, study)
    _add_owner(app, study)
    return Protected(app, access, needs_key=_is_the_owners_file, limits=_LIMITS)


def _is_the_owners_file(path: str) -> bool:
    return path.startswith("/owner/") and path != "/owner/"


def _link(token: str, request: Request) -> Link:
    if link := request.app.state.study.link_of(token):
        return link
    raise RefusalError(404, "unknown_link", "This link is not part of the study. Check that it is whole.")


Rater = Annotated[Link, Depends(_link)]


async def _file_trouble(request: Request, error: Exception) -> Response:
    logger.error("%s", error)
    message = "The study's file cannot be used. Tell the study's owner."
    return RefusalError(503, "not_saved", message).response()


def _add_questions(app: FastAPI, study: Study) -> None:
    @cache
    def questionnaire_of(link: Link) -> Questionnaire:
        return Questionnaire(study, link)

    @app.get("/r/{token}/question")
    def question(link: Rater, number: int | None = None) -> dict[str, Any]:
        """The question at `number`, or else the first with no answer, or null when there is none."""
        questionnaire = questionnaire_of(link)
        left, total = questionnaire.unanswered(), len(questionnaire.questions)
        number = next(iter(left), None) if number is None else number
        shown = None if number is None else asdict(questionnaire.show(number))
        return {"answered": total - len(left), "total": total, "question": shown}

    @app.post("/r/{token}/answer")
    def answer(link: Rater, body: AnswerBody) -> dict[str, Any]:
        questionnaire_of(link).answer(body.number, body.choice)
        return question(link)


def _add_chat(app: FastAPI, study: Study, responders: Mapping[str, Responder]) -> None:
    chats = Chats(study, responders)
    # A system that hangs must not hold the threads of the other routes.
    threads = ThreadPoolExecutor(_LIMITS.queue, thread_name_prefix="system")

    @app.get("/r/{token}/chat")
    def chat(link: Rater) -> dict[str, Any]:
        return asdict(chats.current(link))

    @app.post("/r/{token}/message")
    async def message(link: Rater, body: MessageBody) -> dict[str, Any]:
        saying = threads.submit(chats.say, link, body.number, body.turn, body.message, body.seconds)
        chat = await asyncio.wrap_future(saying)
        if chat.unanswered and chat.seconds_left and body.turn == len(chat.turns):
            # The cause would tell the participant which system it is, so only the owner sees it.
            raise RefusalError(502, "no_reply", "There was no reply. Send the message again.")
        return asdict(chat)

    @app.post("/r/{token}/end")
    def end(link: Rater, body: DialogueBody) -> dict[str, Any]:
        return asdict(chats.end(link, body.number))


def _add_owner(app: FastAPI, study: Study) -> None:
    @app.get("/owner")
    @app.get("/owner/")
    def owner_page() -> Response:
        return HTMLResponse(study_page(study, "owner"))

    @app.get("/owner/report.html")
    def report_html() -> Response:
        return HTMLResponse(report_page(results.report(study)))

    @app.get("/owner/report-body.html")
    def report_for_owner_page() -> Response:
        return HTMLResponse(report_body(results.report(study)))

    @app.get("/owner/report.json")
    def report_json() -> dict[str, Any]:
        return results.report(study)

    @app.get("/owner/export.jsonl")
    def export_jsonl() -> Response:
        return Response("".join(results.json_lines(study)), media_type="application/jsonl")

    @app.get("/owner/export.csv")
    def export_csv() -> Response:
        return csv_response(partial(results.write_sheet, study))

    @app.get("/owner/tasks.csv")
    def tasks_csv() -> Response:
        return csv_response(partial(write_tasks, study))
