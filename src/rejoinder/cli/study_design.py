"""`rejoinder study collect`, `label` and `rank`: each makes a new study."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.options import JudgeOption, SpeakersOption
from rejoinder.cli.terminal import tell
from rejoinder.plurals import counted

if TYPE_CHECKING:
    from rejoinder.conversation import Conversation
    from rejoinder.logs import LogReport
    from rejoinder.study import Study

OutOption = Annotated[Path, typer.Option("--out", "-o", metavar="STUDY", help="The new study's file.")]
SystemsOption = Annotated[
    list[str],
    typer.Option(
        "--system",
        metavar="[NAME=]SYSTEM",
        help="A bot's folder, starter, FOLDER#ENGINE, or an OpenAI-compatible URL#MODEL. Repeatable.",
    ),
]
KeysOption = Annotated[
    list[str] | None,
    typer.Option("--key", metavar="NAME=VARIABLE", help="The variable with a system's API key. Repeatable."),
]
InstructionsOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What raters are told. Default: as in the paper.")
]
LanguageOption = Annotated[
    str | None,
    typer.Option("--lang", metavar="en|ja", help="The study's language. Default: the bots' or the logs'."),
]


def collect(
    out: OutOption,
    systems: SystemsOption,
    raters: Annotated[int, typer.Option(metavar="N", help="Participants.")] = 30,
    dialogues: Annotated[int, typer.Option(metavar="N", help="For each participant with each system.")] = 4,
    seconds: Annotated[float, typer.Option(metavar="N", help="How long a dialogue lasts.")] = 120,
    pause: Annotated[
        float, typer.Option(metavar="SECONDS", help="The least a reply takes, to hide which system is quick.")
    ] = 1,
    opening: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A first line for every system.")
    ] = None,
    instructions: InstructionsOption = None,
    lang: LanguageOption = None,
) -> None:
    """Make a study in which people chat with unnamed systems."""
    from rejoinder.study import create_collection
    from rejoinder.study.systems import open_systems, parse_systems

    parsed = parse_systems(systems)
    language = open_systems(parsed, language=lang).language  # also finds a wrong folder or engine now
    with create_collection(
        out,
        parsed,
        raters=raters,
        dialogues=dialogues,
        seconds=seconds,
        pause=pause,
        opening=opening,
        lang=lang or language or "en",
        instructions=instructions,
    ) as study:
        upstreams = dict.fromkeys(f" --upstream {system.url}" for system in parsed if system.url)
        _tell_made(study, f"{counted(dialogues * len(parsed), 'dialogue')} each", "".join(upstreams))


@with_log_options
def label(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOGS...", help="Transcripts, or a collection's file.")
    ],
    out: OutOption,
    raters: Annotated[int, typer.Option(metavar="N", help="Annotators. Each labels every pair.")] = 2,
    items: Annotated[int | None, typer.Option(metavar="N", help="How many pairs. Default: all.")] = None,
    context: Annotated[
        bool, typer.Option("--context/--no-context", help="Show the earlier turns too.")
    ] = False,
    least_sure: Annotated[
        bool, typer.Option("--least-sure", help="First the pairs that the judge is least sure of.")
    ] = False,
    skip: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Exported labels, not to be asked again. Repeatable."),
    ] = None,
    speakers: SpeakersOption = None,
    judge: JudgeOption = None,
    instructions: InstructionsOption = None,
    lang: LanguageOption = None,
    *,
    log_options: dict[str, Any],
) -> None:
    """Make a study in which people label replies as coherent or not."""
    from rejoinder.judge.choice import chosen_judge
    from rejoinder.logs import LogReport, read_exchanges
    from rejoinder.study import create_labelling

    read = LogReport()
    with create_labelling(
        out,
        _conversations(logs, read, log_options),
        raters=raters,
        items=items,
        with_context=context,
        least_sure_first=least_sure,
        skip=(exchange for path in skip or () for exchange in read_exchanges(path)),
        speakers=speakers or (),
        judge=chosen_judge(judge, lang),
        lang=lang,
        instructions=instructions,
    ) as study:
        tell_skipped(read)
        _tell_made(study, counted(len(study.questions), "pair"))


@with_log_options
def rank(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOGS...", help="Conversations that no system was trained on.")
    ],
    out: OutOption,
    systems: SystemsOption,
    sets: Annotated[int, typer.Option(metavar="N", help="Sets of questions.")] = 4,
    questions: Annotated[int, typer.Option(metavar="N", help="In each set, besides the checks.")] = 100,
    raters: Annotated[int, typer.Option(metavar="N", help="For each set.")] = 10,
    checks: Annotated[int, typer.Option(metavar="N", help="Check questions, mixed into each set.")] = 10,
    checks_from: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own checks instead, as labelled replies.")
    ] = None,
    speakers: SpeakersOption = None,
    keys: KeysOption = None,
    instructions: InstructionsOption = None,
    lang: LanguageOption = None,
    *,
    log_options: dict[str, Any],
) -> None:
    """Make a study in which people rank the systems' replies and the actual one, blind."""
    from rejoinder.lang.detect import detect_language
    from rejoinder.logs import LogReport, read_exchanges
    from rejoinder.study import create_ranking
    from rejoinder.study.systems import open_systems, parse_systems

    read = LogReport()
    conversations = _conversations(logs, read, log_options)
    first = list(islice(conversations, 100))
    logs_language = lang or detect_language(turn.text for each in first for turn in each.turns)
    with create_ranking(
        out,
        chain(first, conversations),
        open_systems(parse_systems(systems), key_variables(keys), logs_language).responders,
        sets=sets,
        questions=questions,
        raters=raters,
        checks=read_exchanges(checks_from, need_label=True) if checks_from else checks,
        speakers=speakers or (),
        lang=lang,
        instructions=instructions,
    ) as study:
        tell_skipped(read)
        made_checks = len(study.questions) - sets * questions
        _tell_made(study, f"{sets:,} × {counted(questions, 'question')} and {counted(made_checks, 'check')}")


def key_variables(options: list[str] | None) -> dict[str, str]:
    return {name: variable for name, _, variable in (option.partition("=") for option in options or ())}


def _conversations(
    paths: list[Path], read: "LogReport", log_options: dict[str, Any]
) -> "Iterator[Conversation]":
    from rejoinder.logs import read_logs
    from rejoinder.study import Study, conversations
    from rejoinder.study.store import is_study

    for path in filter(is_study, paths):
        with Study.open(path) as collection:
            yield from conversations(collection)
    yield from read_logs([path for path in paths if not is_study(path)], report=read, **log_options)


def _tell_made(study: "Study", contents: str, serve_options: str = "") -> None:
    tell(f"Made {study.path}: {contents}, for {counted(len(study.links()), 'rater')}.")
    tell(f"Next: rejoinder study serve {study.path}{serve_options}")
