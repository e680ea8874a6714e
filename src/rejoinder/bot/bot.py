"""A trained bot. It never changes and keeps no history, so one bot serves many conversations and threads."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rejoinder.bot.edits import Edits, Holding
from rejoinder.bot.folder import Files, write_copy, write_trained
from rejoinder.bot.proposers import Proposers
from rejoinder.bot.reply import Reply
from rejoinder.bot.replying import Request
from rejoinder.bot.settings import FORMAT_VERSION, KIND, Origin, Settings, TrainingReport
from rejoinder.bot.slots import as_slots
from rejoinder.bot.starter import starter_folder
from rejoinder.conversation import Conversation, as_history
from rejoinder.engines.smt import DEFAULT_CONTEXT
from rejoinder.errors import InputError, ModelError
from rejoinder.lang import get_language
from rejoinder.runtime import progress
from rejoinder.runtime.workspace import DEFAULT_MEMORY, Workspace
from rejoinder.storage.model_folder import read_model
from rejoinder.wording import plain_wording, wording_key

if TYPE_CHECKING:
    from rejoinder.bot.erasing import Match
    from rejoinder.engines.faq import FaqEngine, Row
    from rejoinder.engines.smt import SmtEngine
    from rejoinder.judge import Judge
    from rejoinder.privacy.sifting import Kind

Folder = str | os.PathLike[str]


@dataclass(frozen=True, repr=False, eq=False)
class Bot:
    _files: Files
    _settings: Settings
    _proposers: Proposers
    _own_judge: "Judge | None" = None
    _to_erase: tuple[str, ...] = ()  # when it is saved
    _faq: "FaqEngine | None" = None

    @classmethod
    def train(
        cls,
        conversations: Iterable[Conversation] | None = None,
        *,
        lang: str | None = None,
        context: str = DEFAULT_CONTEXT,
        speakers: str | Sequence[str] = (),
        rules: Folder | None = None,
        allow: str | Sequence[str] = (),
        fallback: str | None = None,
        folder: Folder | None = None,
        memory: int = DEFAULT_MEMORY,
        workers: int | None = None,
        cluster: str | None = None,
        forget_edits: bool = False,
        kind: "Kind | None" = None,
        origin: Origin | None = None,
    ) -> "Bot":
        """Learn a bot from conversations, an FAQ's rows among them, from AIML rules, or from both.

        With `folder` the bot is saved there, and resumes an interrupted training. It keeps the `allow`,
        `fallback`, blocks and approvals of the bot that it replaces, unless told to `forget_edits`.
        Without `folder`, it lives in a temporary one until `save`. `kind` says what the logs are, and so
        which privacy rule applies: "customers", "chat" or "public". Without it, each file is told apart.
        """
        from rejoinder.bot.training import Recipe, train

        if isinstance(conversations, str | os.PathLike):
            raise InputError("Bot.train takes conversations, not a path. Use Bot.train(read_logs(path)).")
        if cluster and folder is None:
            raise InputError("Training on a cluster needs `folder`, at a path that the workers share.")
        scratch = (
            None if folder else tempfile.TemporaryDirectory(prefix="rejoinder-", ignore_cleanup_errors=True)
        )
        target = Path(scratch.name if scratch else folder or "")
        recipe = Recipe(
            lang, context, _several(speakers), Path(rules) if rules else None, kind, origin or Origin()
        )

        def fill(kept: Edits, workspace: Workspace, out: Path) -> Settings:
            return train(conversations, recipe, kept.adding(_several(allow), fallback), workspace, out)

        settings = write_trained(target, fill, forget_edits, memory, workers, cluster)
        bot = replace(cls.load(target), _settings=settings)
        bot._files.scratch = scratch
        return bot

    @classmethod
    def load(cls, folder: Folder, judge: "Judge | None" = None) -> "Bot":
        """Open a saved bot. `judge` vets its replies, or else the shipped one for its language does."""

        def read(data: Path) -> "Bot":
            settings = Settings.load(data)
            proposers = Proposers.load(data, get_language(settings.language))
            return cls(Files(data.resolve()), settings, proposers, judge, _faq=_load_faq(data))

        return read_model(Path(folder), KIND, FORMAT_VERSION, read)

    @classmethod
    def starter(cls, lang: str = "en", judge: "Judge | None" = None) -> "Bot":
        """The small-talk bot, trained on first use and then cached."""
        folder = starter_folder(get_language(lang).code)
        with suppress(ModelError):
            return cls.load(folder, judge)
        from filelock import FileLock

        from rejoinder.bot.training import train_starter

        folder.parent.mkdir(parents=True, exist_ok=True)
        # Of two first uses at once, the second waits and then finds the bot.
        with FileLock(folder.with_name(f"{lang}.lock")):
            with suppress(ModelError):
                return cls.load(folder, judge)
            progress.announce("Training the starter bot. This happens once.")
            write_trained(folder, partial(train_starter, lang), forget_edits=True)
        return cls.load(folder, judge)

    def save(
        self, folder: Folder, *, relearn: Iterable[Conversation] | None = None, memory: int = DEFAULT_MEMORY
    ) -> None:
        """Write the bot in one step. A folder that holds anything but a bot is refused.

        What was blocked is erased from the saved bot. Given its conversations to `relearn`, that bot also
        gains what was approved. Either takes about as long as training, within `memory`.
        """
        smt, erased = self.smt, self._to_erase
        write_copy(Path(folder), self._files, self._settings, self._faq, smt, relearn, erased, memory)

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def language(self) -> str:
        return self._settings.language

    @property
    def engines(self) -> tuple[str, ...]:
        return (*(["faq"] if self.faq else []), *self._proposers.by_name())

    @property
    def speakers(self) -> tuple[str, ...]:
        """Those whose replies it was told to learn."""
        return tuple(self._settings.speakers)

    @property
    def report(self) -> TrainingReport:
        return self._settings.report

    @property
    def smt(self) -> "SmtEngine | None":
        return self._proposers.smt

    @property
    def faq(self) -> "FaqEngine | None":
        return self._faq if self._faq and self._faq.has_rows else None

    @property
    def taught(self) -> "tuple[Row, ...]":
        """Each taught `question` with its `answer` and `handover`, oldest first."""
        from rejoinder.bot.faq_training import taught_rows

        return tuple(taught_rows(self._settings.edits))

    @cached_property
    def judge(self) -> "Judge":
        from rejoinder.judge import Judge

        return self._own_judge or Judge.load(self.language)

    def copies_of(self, text: str) -> int:
        """How many of its stored turns and FAQ rows hold this reply or sentence."""
        holding = Holding([wording_key(text)])
        return len(self._matches(text)) + sum(
            row.answer in holding for row in (self.faq.index if self.faq else ())
        )

    def with_blocked(self, text: str, blocked: bool = True) -> "Bot":
        """A bot that never gives this reply or sentence, in any case or punctuation or to any name.

        `save` erases the text. If the block is lifted after that, the text returns with the next training.
        """
        if not plain_wording(text):
            raise InputError("The reply to block is empty. Give its text.")
        templates = [template for match in self._matches(text) if match.is_answer for template in match.found]
        return self._edited(self._settings.edits.blocking(text, templates, blocked))._erasing(text, blocked)

    def with_approved(self, sentence: str, approved: bool = True) -> "Bot":
        """A bot that may learn this held sentence, or that no longer may: `save` then erases it."""
        edits = self._settings.edits.approving(sentence, approved)
        return self._edited(edits)._erasing(sentence, not approved)

    def with_taught(self, question: str, answer: str, *, handover: bool = False) -> "Bot":
        """A bot that gives this answer to this question, and to others that mean the same."""
        from rejoinder.bot.faq_training import teach

        return self._with_taught(teach(self._settings.edits, question, answer, handover))

    def without_taught(self, question: str) -> "Bot":
        from rejoinder.bot.faq_training import forget

        edits = forget(self._settings.edits, question)
        if edits == self._settings.edits:
            raise InputError(f"This bot was taught nothing for {question!r}. Check its wording.")
        return self._with_taught(edits)

    def _with_taught(self, edits: Edits) -> "Bot":
        from rejoinder.bot.faq_training import taught_rows
        from rejoinder.engines.faq import FaqEngine, shipped_model

        faq = (self._faq or FaqEngine(shipped_model(self.language))).with_taught(taught_rows(edits))
        return replace(self._edited(edits), _faq=faq)

    def with_restored(self, conversations: Iterable[Conversation]) -> "Bot":
        """A bot that has those answers of its FAQ again that were erased and are no longer blocked."""
        if not self._faq:
            return self
        from rejoinder.bot.faq_training import restore

        return replace(self, _faq=restore(self._faq, self._settings.edits, conversations))

    def with_ignored(self, ids: Iterable[str]) -> "Bot":
        """A bot whose review leaves out the items with these ids, and no others."""
        return self._edited(replace(self._settings.edits, ignored=sorted(ids)))

    def with_fallback(self, line: str) -> "Bot":
        return self._edited(self._settings.edits.adding((), line))

    def _edited(self, edits: Edits) -> "Bot":
        return replace(self, _settings=replace(self._settings, edits=edits))

    def _erasing(self, text: str, erases: bool) -> "Bot":
        """A bot that will, or no longer will, erase this text when it is saved."""
        others = tuple(each for each in self._to_erase if wording_key(each) != wording_key(text))
        return replace(self, _to_erase=(*others, text) if erases else others)

    def _matches(self, text: str) -> "list[Match]":
        from rejoinder.bot.erasing import StoredTurns

        retrieval = self._proposers.retrieval
        if retrieval is None:
            return []
        index = retrieval.index
        return StoredTurns(
            index.arrays.turns, retrieval.answers, index.vocabulary, retrieval.language
        ).matches([text])

    def with_weights(self, weights: Mapping[str, float]) -> "Bot":
        """A bot whose generator decodes with these weights."""
        if not self.smt:
            raise InputError("This bot learned from no conversations, so it has no generator to weigh.")
        return replace(self, _proposers=replace(self._proposers, smt=self.smt.with_weights(weights)))

    def reply(
        self,
        history: str | Sequence[str],
        engine: str | None = None,
        top: int = 1,
        seed: int | None = None,
        *,
        min_confidence: float | None = None,
        slots: Mapping[str, object] | None = None,
    ) -> Reply:
        """Answer the last turn of a history, given oldest first.

        `engine` asks one engine for its own best reply, with no judge. `top` asks for several distinct
        suggestions. `seed` makes the engine "ir-status" pick at random among its ten, as in the paper.
        It answers from `min_confidence` up, and at 0 whenever it can. `slots` fill an answer's `{{names}}`.
        """
        asked = as_history(history), top, min_confidence, as_slots(slots)
        request = Request(*asked, self._settings, self._proposers, lambda: self.judge)
        if self.faq and engine in (None, "faq"):
            from rejoinder.bot.answering import Answering

            if engine is None:
                return Answering(request, self.faq, asks_logs=bool(self._proposers.by_name())).reply()
            at_its_best = replace(request, min_confidence=min_confidence or 0)
            return Answering(at_its_best, self.faq, asks_logs=False).reply()
        if engine is None:
            return request.reply(request.choose())
        if engine not in self.engines:
            raise InputError(f"This bot has no engine {engine!r}. Choose from: {', '.join(self.engines)}.")
        return request.reply(request.ask(self._proposers.by_name(seed)[engine]))

    def __repr__(self) -> str:
        report = self.report
        answers = f"{report.faq.answers:,} answers, " if report.faq.answers else ""
        return f"<Bot {self.language}: {answers}{report.replies:,} replies, {report.rules:,} rules>"


def _load_faq(data: Path) -> "FaqEngine | None":
    if not (data / "faq").is_dir():
        return None
    from rejoinder.engines.faq import FaqEngine

    return FaqEngine.load(data / "faq")


def _several(values: str | Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
