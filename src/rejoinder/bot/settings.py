"""The part of a bot that is not arrays: `bot.json`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from rejoinder.bot.edits import Edits, Wordings
from rejoinder.errors import InputError, ModelError
from rejoinder.lang import get_language
from rejoinder.privacy.sifting import Kind
from rejoinder.storage.files import MALFORMED, damaged, load_json, save_json
from rejoinder.storage.model_folder import generations, is_model, surviving_files
from rejoinder.wording import wording_key

Record = TypeVar("Record")

KIND = "bot"
FORMAT_VERSION = 2
FILE, EDITS = "bot", "edits"
_FORMAT_1_EDITS = {"fallback", "blocked"}  # which it kept in bot.json
_NO_LONGER_USED = {"choice_weights"}


@dataclass(frozen=True)
class FaqReport:
    questions: int = 0
    answers: int = 0
    taught: int = 0  # of the questions
    blank: int = 0  # rows left out for having no answer
    conflicts: list[str] = field(default_factory=list)  # each question that has several answers, and where
    slots: list[str] = field(default_factory=list)
    encoder: str = ""


@dataclass(frozen=True)
class TrainingReport:
    conversations: int = 0
    replies: int = 0  # learned, those that are filled from the present conversation included
    templates: int = 0
    speakers: dict[str, int] = field(default_factory=dict)  # whose replies were read: the busiest few
    other_speakers: int = 0
    redacted: dict[str, int] = field(default_factory=dict)
    withheld: dict[str, int] = field(default_factory=dict)
    first_withheld: list[str] = field(default_factory=list)  # where the first few are in the logs, and why
    held: int = 0  # different sentences
    shortened: int = 0  # replies that were learned without some of their sentences
    chats: int = 0  # conversations that were taken for chat among friends
    digest: int = 0  # of the conversations, by which the same logs are known again
    rules: int = 0
    rule_notes: list[str] = field(default_factory=list)
    faq: FaqReport = field(default_factory=FaqReport)


@dataclass(frozen=True)
class Origin:
    """Where a bot's logs are and how they were read, so that `review` can read them again."""

    logs: list[str] = field(default_factory=list)  # relative to the bot's folder
    options: dict[str, Any] = field(default_factory=dict)  # of `read_logs`
    faq: list[str] = field(default_factory=list)
    tickets: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        logs: Sequence[Path],
        options: dict[str, Any],
        folder: Path,
        faq: Sequence[Path] = (),
        tickets: Sequence[Path] = (),
    ) -> "Origin":
        def relative(paths: Sequence[Path]) -> list[str]:
            return [os.path.relpath(path.resolve(), folder.resolve()) for path in paths]

        if not all(path.exists() for path in (*logs, *faq, *tickets)):  # such as standard input
            return cls()
        return cls(relative(logs), options, relative(faq), relative(tickets))

    def paths(self, folder: Path) -> dict[str, list[Path]]:
        """By the name of `read_logs`'s parameter."""
        stored = {"paths": self.logs, "faq": self.faq, "tickets": self.tickets}
        return {
            name: [_shortest((folder / path).resolve()) for path in paths] for name, paths in stored.items()
        }


@dataclass(frozen=True)
class Settings:
    """A field that is added needs a default, which is what older bots get."""

    language: str
    context: str
    speakers: list[str]  # as the owner named them; empty for the default
    edits: Edits
    report: TrainingReport
    kind: Kind | None = None  # of logs, if the owner said
    origin: Origin = field(default_factory=Origin)
    # Saving an old bot again does not make it as private as a new one.
    trained_in_format: int = FORMAT_VERSION

    @property
    def fallback(self) -> str:
        return get_language(self.language).fallback if self.edits.fallback is None else self.edits.fallback

    @cached_property
    def blocked(self) -> Wordings:
        return Wordings(self.edits.blocked)

    def save(self, folder: Path) -> None:
        # Speakers' names are told to whoever trains the bot, and kept out of its folder.
        stored = asdict(replace(self, report=replace(self.report, speakers={})))
        save_json(folder, EDITS, stored.pop("edits"))
        save_json(folder, FILE, stored)

    @classmethod
    def load(cls, folder: Path) -> "Settings":
        stored: Any = load_json(folder, FILE)
        with _parsing(folder, FILE):
            stored = {name: stored[name] for name in stored.keys() - _NO_LONGER_USED}
            if _is_format_1(stored):
                stored = {name: stored[name] for name in stored.keys() - _FORMAT_1_EDITS}
                stored["trained_in_format"] = 1
            report = stored["report"] | {"faq": FaqReport(**stored["report"].get("faq", {}))}
            parts = {"report": TrainingReport(**report), "edits": _load_edits(folder)}
            parts["origin"] = Origin(**stored.get("origin", {}))
            return _checked(cls(**stored | parts))


def _shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def edits_in(folder: Path) -> Edits:
    """The edits of the bot at `folder`, if there is one, even if the rest of it is damaged. Or refuse."""
    if not (is_model(folder) or generations(folder)):
        return Edits()
    try:
        data = surviving_files(folder, KIND, FORMAT_VERSION, EDITS, FILE)
        return _load_edits(data)
    except ModelError as error:
        cause = str(error).partition(". Restore it")[0]
        raise InputError(
            f"{cause}, so its blocks, approvals, --allow and --fallback cannot be kept. Nothing was changed. "
            "Restore the folder from a copy, or train without them by adding --forget-edits."
        ) from error


def _load_edits(data: Path) -> Edits:
    if (data / f"{EDITS}.json").exists() or not _is_format_1(stored := load_json(data, FILE)):
        with _parsing(data, EDITS):
            return _checked(Edits(**load_json(data, EDITS)))
    with _parsing(data, FILE):
        is_usual = stored["fallback"] == get_language(stored["language"]).fallback
        blocked = sorted(map(wording_key, stored["blocked"]))
        return _checked(Edits(fallback=None if is_usual else stored["fallback"], blocked=blocked))


def _is_format_1(stored: Any) -> bool:
    return isinstance(stored, dict) and stored.keys() >= _FORMAT_1_EDITS


@contextmanager
def _parsing(folder: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, InputError) as error:
        raise damaged(folder / f"{name}.json", str(error)) from error


def _checked(record: Record) -> Record:
    if not _has_type(record, type(record)):
        raise TypeError("a setting has the wrong type")
    return record


def _has_type(value: Any, kind: Any) -> bool:
    if is_dataclass(kind):
        return all(_has_type(getattr(value, each.name), each.type) for each in fields(kind))
    if kind is Any:
        return True
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        return any(_has_type(value, each) for each in get_args(kind))
    if (container := get_origin(kind)) in (list, dict):
        return isinstance(value, container) and all(
            _has_type(item, get_args(kind)[-1]) for item in (value.values() if container is dict else value)
        )
    return isinstance(value, int | float if kind is float else kind)
