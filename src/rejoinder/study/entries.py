"""What a study file holds: its design, then questions, links and answers in the order they were added."""

import secrets
from pathlib import PureWindowsPath
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, field_validator

from rejoinder.lang import LANGUAGES

ACTUAL = "actual"  # the system name of the reply that the conversation really had
MOST_REPLIES = 9  # one for each digit key
MOST_DIALOGUES = 100
MOST_SECONDS = 24 * 3600
MOST_SETS = 1000


def _storable(text: object) -> object:
    """Replace any half of a surrogate pair, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode() if isinstance(text, str) else text


Text = Annotated[str, BeforeValidator(_storable)]
Index = Annotated[int, Field(ge=0)]
Time = Annotated[float, Field(ge=0, le=1e11)]  # seconds since 1970


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class System(Record):
    """A bot's folder or an OpenAI-compatible URL; with neither, the starter bot."""

    name: Text
    folder: Text | None = None
    engine: Text | None = None
    url: Text | None = None
    model: Text | None = None

    def __str__(self) -> str:
        part = self.engine or self.model
        return (self.url or self.folder or "starter") + (f"#{part}" if part else "")


class Design(Record):
    language: str = Field(default="en", pattern=f"^({'|'.join(LANGUAGES)})$")
    instructions: Text | None = None
    # Keys every shuffle, so that a rater who has read this code still cannot undo one.
    secret: str = Field(default_factory=lambda: secrets.token_hex(16), pattern="^[0-9a-f]{32}$")


class CollectDesign(Design):
    kind: Literal["collect"] = "collect"
    systems: tuple[System, ...] = Field(min_length=1)
    dialogues: int = Field(ge=1, le=MOST_DIALOGUES)  # with each system
    seconds: float = Field(gt=0, le=MOST_SECONDS)
    pause: float = Field(ge=0, le=60)  # the least time a reply takes, so that speed gives no system away
    opening: Text | None = None

    @property
    def assigned(self) -> int:
        """Dialogues for each participant."""
        return len(self.systems) * self.dialogues

    @field_validator("systems")
    @classmethod
    def _beside_the_study(cls, systems: tuple[System, ...]) -> tuple[System, ...]:
        """Refuse absolute paths: opening one such as //host/share would have Windows log in to that host."""
        if any(PureWindowsPath(system.folder or "").root for system in systems):
            raise ValueError("a bot's folder must be relative to the study's")
        return systems


class LabelDesign(Design):
    kind: Literal["label"] = "label"
    with_context: bool
    least_sure_first: bool


class RankDesign(Design):
    kind: Literal["rank"] = "rank"
    systems: tuple[Text, ...] = Field(min_length=2, max_length=MOST_REPLIES)
    sets: int = Field(ge=1, le=MOST_SETS)
    in_blind_order: bool = False  # format 1 did not choose its questions so that there is such an order


class Question(Record):
    """A reply to label, or several to rank."""

    kind: Literal["question"] = "question"
    context: tuple[Text, ...] = Field(min_length=1)
    replies: tuple[Text, ...] = Field(min_length=1, max_length=MOST_REPLIES)
    authors: dict[Text, Index] = {}  # each system's place in `replies`; those that said the same share one
    set: Index = 1  # 0 for a check question, which is in every set and whose first reply is the best
    dialogue: Text | None = None
    score: float | None = Field(default=None, ge=0, le=1)  # the judge's, when the study was made

    @property
    def is_check(self) -> bool:
        return self.set == 0


class Link(Record):
    """One rater's share of the work. Whoever holds the token may do it."""

    kind: Literal["link"] = "link"
    rater: Text
    set: int = Field(default=1, ge=1)
    token: str = Field(default_factory=lambda: secrets.token_urlsafe(24), pattern=r"^[\w-]{32}$")


class Answer(Record):
    """Of one rater's answers to a question, the last counts."""

    kind: Literal["answer"] = "answer"
    link: Text  # the name of the link whose question this was
    rater: Text  # the same name, or a crowd worker's
    question: Index
    value: bool | tuple[Index, ...]  # whether it is coherent, or places in `replies` from best to worst
    time: Time


class Message(Record):
    """What a participant wrote in a dialogue."""

    link: Text
    dialogue: Index
    message: Text
    used: Time | None = None  # seconds of the dialogue's clock; in format 1 it never stood, so `time` tells
    time: Time


class Talk(Message):
    """A message and the system's reply."""

    kind: Literal["talk"] = "talk"
    reply: Text


class Failure(Message):
    """A message that got no reply."""

    kind: Literal["failure"] = "failure"
    cause: Text


class End(Record):
    """A dialogue's time ran out, or its participant left it after a failure."""

    kind: Literal["end"] = "end"
    link: Text
    dialogue: Index
    time: Time


class Address(Record):
    """Where the study was served. The last counts."""

    kind: Literal["address"] = "address"
    url: str = Field(pattern=r"^\P{C}+$")  # it is printed, and the file may be someone else's


AnyDesign = CollectDesign | LabelDesign | RankDesign
Event = Talk | Failure | End
Entry = AnyDesign | Question | Link | Answer | Event | Address
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
