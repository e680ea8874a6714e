"""The training pipeline: logs and rules in, the files of a bot out."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import get_args

from rejoinder.bot import chat, starter
from rejoinder.bot.budget import for_reading, require_minimum
from rejoinder.bot.edits import Edits, Holding
from rejoinder.bot.erasing import StoredTurns
from rejoinder.bot.faq_training import FaqRows, train_faq
from rejoinder.bot.ingest import ingest
from rejoinder.bot.learning import learn
from rejoinder.bot.settings import Origin, Settings, TrainingReport
from rejoinder.bot.starter.script import Script
from rejoinder.conversation import Conversation
from rejoinder.engines.retrieval import RetrievalEngine
from rejoinder.engines.rules import compile_rules, sample_texts
from rejoinder.engines.smt import DEFAULT_CONTEXT
from rejoinder.errors import InputError
from rejoinder.lang import LANGUAGES, Language, get_language
from rejoinder.lang.detect import detect_language
from rejoinder.plurals import counted
from rejoinder.privacy.labels import MASK
from rejoinder.privacy.sifting import Kind
from rejoinder.runtime import progress
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.corpus import Corpus
from rejoinder.storage.files import load_array, load_json
from rejoinder.storage.vocabulary import Vocabulary
from rejoinder.wording import wording_key

CONTEXT_MODELS = ("none", "pair", "token")
_DETECTED_CONVERSATIONS = 200
_DETECTED_TURNS = 10  # of each
_ENCODING_THREADS = 4  # more would wait for the interpreter


@dataclass(frozen=True)
class Recipe:
    language: str | None
    context: str
    speakers: Sequence[str]
    rules: Path | None
    kind: Kind | None = None
    origin: Origin = field(default_factory=Origin)


def train(
    conversations: Iterable[Conversation] | None,
    recipe: Recipe,
    edits: Edits,
    workspace: Workspace,
    out: Path,
) -> Settings:
    if recipe.context not in CONTEXT_MODELS:
        raise InputError(
            f"There is no context model {recipe.context!r}. Choose from: {', '.join(CONTEXT_MODELS)}."
        )
    if recipe.kind not in (None, *get_args(Kind)):
        raise InputError(
            f"There is no kind of logs {recipe.kind!r}. Choose from: {', '.join(get_args(Kind))}."
        )
    if conversations is None and recipe.rules is None:
        raise InputError(
            "There is nothing to learn from. Give an FAQ, conversation logs, or AIML rules (--rules)."
        )
    remaining = iter(conversations or ())
    opening = list(islice(remaining, _DETECTED_CONVERSATIONS))
    language = get_language(recipe.language or _detect(opening, recipe.rules))
    report = TrainingReport()
    origin = recipe.origin

    # Rules come first: a mistake in them should not surface only after a long training.
    if recipe.rules:
        report = _compile_rules(recipe.rules, language, out / "rules")
    faq = FaqRows()
    logs = faq.taken_from(chain(opening, remaining))
    first = list(islice(logs, 1))
    if conversations is not None and (first or not faq.rows):
        require_minimum(workspace, language.code)
        readers = for_reading(workspace, language.code)
        corpus = ingest(chain(first, logs), language, readers, recipe.speakers, edits, recipe.kind)
        report = _count(corpus, report)
        report = replace(report, **load_json(corpus.folder, "tally"))
        if report.replies or not faq.rows:
            _require_replies(report, recipe.speakers)
            learn(corpus, language, recipe.context, workspace, out)
            _add_pool(report, language, workspace, out)
        if any(MASK in file for file in load_json(corpus.folder, "files")):
            origin = Origin()  # a file's name that had to be masked is not kept here either
    if faq.rows or edits.taught:
        report = replace(report, faq=train_faq(faq, edits, language.code, workspace.workers, out / "faq"))
    settings = Settings(
        language.code, recipe.context, list(recipe.speakers), edits, report, recipe.kind, origin
    )
    settings.save(out)
    return settings


def train_starter(code: str, edits: Edits, workspace: Workspace, out: Path) -> Settings:
    from rejoinder.bot.starter.scripted import write_script

    script = Script.shipped(code)
    write_script(script, code, workspace.workers.here(_ENCODING_THREADS), out / starter.FOLDER)
    recipe = Recipe(code, DEFAULT_CONTEXT, (), None, "public")
    return train(script.conversations(), recipe, edits, workspace, out)


def revise(
    settings: Settings,
    conversations: Iterable[Conversation] | None,
    erased: Sequence[str],
    workspace: Workspace,
    out: Path,
) -> Settings:
    """Replace what the bot in `out` learned from logs: by learning them again, or else by erasing texts."""
    language, report = get_language(settings.language), settings.report
    if conversations is not None:
        shutil.rmtree(out / starter.FOLDER, ignore_errors=True)
        readers = for_reading(workspace, language.code)
        corpus = ingest(conversations, language, readers, settings.speakers, settings.edits, settings.kind)
        report = replace(report, **load_json(corpus.folder, "tally"))
    else:
        if (script := out / starter.FOLDER).is_dir():
            Script.load(script).without(Holding(map(wording_key, erased))).save(script)
        stored = StoredTurns.load(out, language) if (out / "retrieval").is_dir() else None
        if not (stored and (matches := stored.matches(erased))):
            return settings
        shutil.rmtree(workspace.folder / "erased", ignore_errors=True)
        corpus = stored.without(matches, workspace.folder / "erased")
    for engine in "retrieval", "smt", chat.FOLDER:
        shutil.rmtree(out / engine, ignore_errors=True)
    (out / "vocabulary.json").unlink(missing_ok=True)
    report = _count(corpus, report)
    if report.replies:
        learn(corpus, language, settings.context, workspace, out)
        _add_pool(report, language, workspace, out)
    return replace(settings, report=report)


def _add_pool(report: TrainingReport, language: Language, workspace: Workspace, out: Path) -> None:
    if chat.is_open_chat(report):
        from rejoinder.bot.chat.pool import write_pool

        retrieval = RetrievalEngine.load(out / "retrieval", Vocabulary.load(out), language)
        write_pool(retrieval, workspace.workers.here(_ENCODING_THREADS), out / chat.FOLDER)


def _compile_rules(aiml: Path, language: Language, out: Path) -> TrainingReport:
    out.mkdir()
    with progress.task("Compiling the rules"):
        compiled = compile_rules(aiml, language, out)
    inert = [
        f"<{tag}> does nothing here (used {counted(count, 'time')})"
        for tag, count in sorted(compiled.inert.items())
    ]
    return TrainingReport(rules=compiled.rules, rule_notes=[*compiled.warnings, *inert])


def _detect(conversations: list[Conversation], rules: Path | None) -> str:
    texts = [turn.text for conversation in conversations for turn in conversation.turns[:_DETECTED_TURNS]]
    code = detect_language(sample_texts(rules) if rules and not texts else texts)
    if code is None:
        names = " nor ".join(get_language(each).name for each in LANGUAGES)
        raise InputError(
            f"This text is in neither {names}, so its replies cannot be vetted. "
            f"To train on it anyway, name the nearer language with --lang ({' or '.join(LANGUAGES)})."
        )
    return code


def _count(corpus: Corpus, report: TrainingReport) -> TrainingReport:
    is_template = load_array(corpus.folder, "is_template")
    return replace(
        report,
        conversations=len(corpus.conversations) - 1,
        replies=len(is_template),
        templates=int(is_template.sum()),
    )


def _require_replies(report: TrainingReport, speakers: Sequence[str]) -> None:
    if report.replies:
        return
    if report.withheld:
        raise InputError(
            f"Every reply in the logs was withheld as private ({', '.join(report.withheld)}). "
            "Give more conversations, or name your own public details and sentences with --allow. "
            "If the logs are not customers', say what they are with --kind."
        )
    if speakers:
        raise InputError(
            f"The logs hold no reply by {' or '.join(speakers)}. `rejoinder logs` lists the speakers."
        )
    raise InputError(
        "The logs hold no pairs to learn from: a pair is a turn and another speaker's reply to it. "
        "`rejoinder logs` shows what was read."
    )
