"""The review page's routes. All under /owner/ needs the key."""

from typing import Annotated, Any, Literal

from fastapi import Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.types import ASGIApp

from rejoinder.review.desk import Desk
from rejoinder.review.items import answers_for
from rejoinder.review.steps import Step
from rejoinder.web.access import Access
from rejoinder.web.base import STATIC, csv_response, new_owner_app
from rejoinder.web.safety import Protected

_ANSWERS_OFFERED = 3


class ViewBody(BaseModel):
    kind: Literal["unanswered", "held", "conflict", "flagged", "edit"]
    search: str = ""
    most: int = Field(default=50, ge=0)


class QuestionBody(BaseModel):
    question: str


class UndoBody(BaseModel):
    id: str


class EditBody(UndoBody):
    steps: list[Annotated[Step, Field(discriminator="do")]] = Field(min_length=1)
    covers: list[str] = []


def review_app(desk: Desk, access: Access) -> ASGIApp:
    """`access` must hold the owner's key. Customers' words travel in bodies, which no proxy logs."""
    app = new_owner_app("Rejoinder review", access)

    @app.get("/")
    def page() -> Response:
        return FileResponse(STATIC / "review.html")

    @app.post("/owner/view")
    def view(body: ViewBody) -> dict[str, Any]:
        return desk.view(body.kind, body.search, body.most)

    @app.post("/owner/answers")
    def answers(body: QuestionBody) -> dict[str, Any]:
        return {"answers": answers_for(body.question, desk.inbox.bot, _ANSWERS_OFFERED)}

    @app.post("/owner/edit")
    def edit(body: EditBody) -> dict[str, Any]:
        desk.edit(body.id, body.steps, body.covers)
        return {}

    @app.post("/owner/undo")
    def undo(body: UndoBody) -> dict[str, Any]:
        desk.undo(body.id)
        return {}

    @app.post("/owner/read")
    def read() -> dict[str, Any]:
        desk.read_again()
        return {}

    @app.get("/owner/edits.csv")
    def export() -> Response:
        return csv_response(desk.export)

    return Protected(app, access, needs_key=lambda path: path.startswith("/owner/"))
