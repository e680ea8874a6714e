"""`rejoinder serve`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rejoinder.cli.options import (
    AllowedHostsOption,
    BotOption,
    ConfidenceOption,
    HostOption,
    JudgeOption,
    LanguageOption,
    PortOption,
    open_bot,
)
from rejoinder.cli.terminal import TerminalListener, tell
from rejoinder.errors import InputError
from rejoinder.judge import CONFIDENT_BELOW
from rejoinder.runtime import progress
from rejoinder.web.access import DEFAULT_HOST, DEFAULT_PORT, Access

if TYPE_CHECKING:
    from rejoinder.bot import Bot
    from rejoinder.guard.vetting import Policy
    from rejoinder.judge import Judge
    from rejoinder.upstream import Upstream
    from rejoinder.web.recording import Recorder
    from rejoinder.web.safety import Protected

_GUARD_OPTIONS = ("model", "timeout", "threshold", "retries", "fallback", "observe")


def serve(
    context: typer.Context,
    bot: BotOption = None,
    host: HostOption = DEFAULT_HOST,
    port: PortOption = DEFAULT_PORT,
    allowed_hosts: AllowedHostsOption = None,
    lang: LanguageOption = None,
    judge: JudgeOption = None,
    show_details: Annotated[
        bool, typer.Option("--show-details", help="Show sources and losing replies to other machines too.")
    ] = False,
    max_body: Annotated[int, typer.Option(metavar="MIB", min=1, help="The largest request.")] = 4,
    max_queue: Annotated[int, typer.Option(metavar="N", min=1, help="Requests running or waiting.")] = 128,
    workers: Annotated[
        int, typer.Option(metavar="N", min=1, help="Processes: one for each core to use.")
    ] = 1,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append each exchange and its outcome to this log.")
    ] = None,
    min_confidence: ConfidenceOption = None,
    upstream: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Guard this OpenAI-compatible API. Its key: REJOINDER_UPSTREAM_KEY."
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Guard: the model for the page, and requests naming none."),
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Guard: the wait for each try.")] = 120,
    threshold: Annotated[
        float, typer.Option(metavar="SCORE", help="Guard: act on replies that score below this.")
    ] = CONFIDENT_BELOW,
    retries: Annotated[int, typer.Option(metavar="N", help="Guard: how often to ask again.")] = 2,
    fallback: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Guard: say this if no try passes. Default: the best try."),
    ] = None,
    observe: Annotated[
        bool, typer.Option("--observe", help="Guard: only score, and change nothing.")
    ] = False,
) -> None:
    """Serve a web page and an OpenAI-compatible API. Off loopback, set REJOINDER_API_KEY."""
    from rejoinder.guard.vetting import Policy
    from rejoinder.upstream import Upstream
    from rejoinder.web.recording import Recorder
    from rejoinder.web.safety import Limits
    from rejoinder.web.server import Server
    from rejoinder.web.workers import run_workers

    _check_mode(context)
    access = Access.from_options(host, port, allowed_hosts)
    limits = Limits(body_bytes=max_body * 2**20, queue=max_queue)
    with Server(access) as server:
        recorder = Recorder(record) if record else None
        policy = Policy(threshold, retries, fallback, observe)
        connect = None if upstream is None else partial(Upstream, upstream, model=model, timeout=timeout)
        options = {"access": access, "limits": limits, "show_details": show_details}
        make_app = partial(_app, bot, connect, lang, judge, min_confidence, policy, recorder, options)
        on_ready = partial(tell, f"Ready at {server.url} (the API is under /v1). Ctrl-C stops it.")
        if workers == 1:
            server.run(make_app(), on_ready)
        else:
            run_workers(server.socket, workers, make_app, on_ready)


def _check_mode(context: typer.Context) -> None:
    if context.params["upstream"] is not None:
        if context.params["bot"]:
            raise InputError("--bot and --upstream each name the bot to serve. Give one of them.")
        if context.params["min_confidence"] is not None:
            raise InputError("--min-confidence is for a Rejoinder bot. With --upstream, give --threshold.")
        return
    for option in context.command.params:
        if option.name in _GUARD_OPTIONS and context.params[option.name] != option.default:
            raise InputError(f"--{option.name} sets the guard for another bot. Give --upstream URL too.")


def _app(
    folder: Path | None,
    connect: Callable[[], "Upstream"] | None,
    lang: str | None,
    judge: Path | None,
    min_confidence: float | None,
    policy: "Policy",
    recorder: "Recorder | None",
    options: dict[str, Any],
) -> "Protected":
    """Loads the models, in whichever process is to serve them."""
    from rejoinder.judge import Judge
    from rejoinder.judge.choice import chosen_judge
    from rejoinder.lang import installed_languages
    from rejoinder.web.api import Backend, create_app
    from rejoinder.web.guarded_upstream import GuardedUpstream
    from rejoinder.web.live_bot import LiveBot
    from rejoinder.web.own_bot import OwnBot

    progress.set_listener(TerminalListener())
    checker = chosen_judge(judge, lang)
    languages = [checker.language] if checker else installed_languages()
    backend: Backend
    if connect:
        backend = GuardedUpstream(connect(), checker, policy, recorder)
        for code in languages:
            _warm(checker or Judge.load(code))
    elif folder:
        live = LiveBot(folder, partial(_warm_bot, folder, lang, judge))
        backend = OwnBot(live, min_confidence=min_confidence, recorder=recorder)
    else:
        starters = (_warm_bot(None, code, judge) for code in languages)
        backend = OwnBot(*starters, min_confidence=min_confidence, recorder=recorder)
    return create_app(backend, judge=checker, **options)


def _warm_bot(folder: Path | None, lang: str | None, judge: Path | None) -> "Bot":
    bot = open_bot(folder, lang, judge)
    bot.reply(_warm(bot.judge))
    return bot


def _warm(judge: "Judge") -> list[str]:
    """Judge, and return, a history that is long enough to load every model and compile every kernel."""
    from rejoinder.lang import get_language

    history = [f"{get_language(judge.language).fallback} {number}" for number in range(3)]
    judge.check(history, history[-1])
    return history
