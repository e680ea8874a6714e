"""The systems under study, each given as `[NAME=]FOLDER[#ENGINE]` or `[NAME=]URL[#MODEL]`."""

import asyncio
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from rejoinder.errors import InputError
from rejoinder.study.entries import System

if TYPE_CHECKING:
    from rejoinder.bot import Bot

Responder = Callable[[Sequence[str]], str]  # a history, oldest turn first, to the next turn

_STARTER = "starter"
_URL = re.compile(r"\w+://")


class Opened(NamedTuple):
    responders: dict[str, Responder]
    language: str | None  # the first bot's


def parse_systems(specifications: Iterable[str]) -> list[System]:
    systems = [_parse(specification) for specification in specifications]
    check_names([system.name for system in systems])
    return systems


def check_names(names: Sequence[str]) -> None:
    if not names:
        raise InputError("No system was given. Add --system with a bot's folder, FOLDER#ENGINE or URL#MODEL.")
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise InputError(f"Two systems are called {name!r}. Give one another name: --system NAME=...")


def require_consent(systems: Iterable[System], allowed: Collection[str]) -> None:
    """Refuse any URL that the command line did not name too, since a study file may come from anyone."""
    urls = {system.url for system in systems if system.url} - {
        url.partition("#")[0].rstrip("/") for url in allowed
    }
    if urls:
        raise InputError(
            f"This study sends what participants write to {' and '.join(map(ascii, sorted(urls)))}. "
            "To allow that, give each address again as --upstream URL."
        )


def open_systems(
    systems: Sequence[System],
    keys: Mapping[str, str] | None = None,
    language: str | None = None,
    beside: Path = Path(),
) -> Opened:
    """Load the bots, whose folders are relative to `beside`. `language` chooses the starter bot.

    `keys` names the environment variable that holds a system's API key. No other key is ever sent.
    """
    from rejoinder.bot import Bot

    keys = keys or {}
    _check_keys(keys, [system.name for system in systems if system.url])
    bots: dict[str | None, Bot] = {}
    responders = {}
    for system in systems:
        if system.url:
            responders[system.name] = _remote(system.url, system.model, keys.get(system.name, ""))
            continue
        if (folder := system.folder) not in bots:
            bots[folder] = Bot.load(beside / folder) if folder else Bot.starter(language or "en")
        responders[system.name] = _local(bots[folder], system)
    return Opened(responders, next((bot.language for bot in bots.values()), None))


def _check_keys(keys: Mapping[str, str], remote: Sequence[str]) -> None:
    """Check each --key. No error repeats what was given, in case it is the key itself."""
    for name, variable in keys.items():
        if name not in remote:
            known = ", ".join(remote) or "this study has none"
            raise InputError(f"--key takes NAME=VARIABLE, where NAME is a system with a URL ({known}).")
        if not os.environ.get(variable):
            raise InputError(
                f"--key for {name} names no environment variable that is set. Put the key in one."
            )


def _local(bot: "Bot", system: System) -> Responder:
    if system.engine and system.engine not in bot.engines:
        raise InputError(f"{system}: the bot has no such engine. Choose from: {', '.join(bot.engines)}.")
    # With a seed, "ir-status" picks at random among its ten, as in Higashinaka et al. (2014).
    return lambda history: bot.reply(history, system.engine, seed=0).text


def _remote(url: str, model: str | None, key_variable: str) -> Responder:
    from rejoinder.upstream import Upstream

    async def ask(history: Sequence[str]) -> str:
        roles = [("assistant", "user")[(len(history) - place) % 2] for place in range(len(history))]
        messages = [{"role": role, "content": text} for role, text in zip(roles, history, strict=True)]
        async with aclosing(Upstream(url, model=model, key_variable=key_variable)) as upstream:
            return await upstream.reply(messages)

    return lambda history: asyncio.run(ask(history))


def _parse(specification: str) -> System:
    name, rest = _named(specification)
    if "://" in rest:
        url, _, model = rest.partition("#")
        host = _checked_host(url)
        return System(name=name or model or host, url=url.rstrip("/"), model=model or None)
    folder, engine = (rest, "") if "#" not in rest or Path(rest).is_dir() else rest.rsplit("#", 1)
    if not folder:
        raise InputError(f"--system {specification} names no bot. Give its folder, or {_STARTER}.")
    name = name or engine or Path(folder).resolve().name
    return System(name=name, folder=None if folder == _STARTER else folder, engine=engine or None)


def _named(specification: str) -> tuple[str, str]:
    """Split NAME=SYSTEM. Both may hold "=", so the cut is where a system that exists begins."""
    parts = specification.split("=")
    splits = [("=".join(parts[:cut]).strip(), "=".join(parts[cut:]).strip()) for cut in range(len(parts))]
    for name, rest in splits:
        folder = rest.rsplit("#", 1)[0]
        if _URL.match(rest) or folder == _STARTER or Path(folder).is_dir() or Path(rest).is_dir():
            return name, rest
    starts_as_a_path = Path(parts[0]).name != parts[0]
    return splits[0 if starts_as_a_path or len(parts) == 1 else 1]


def _checked_host(url: str) -> str:
    """The host of a valid URL. No error repeats the URL, which may hold a key."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(
            "A system's address is not a URL. Give one such as http://localhost:11434/v1#llama3."
        )
    if "@" in parts.netloc or parts.query:
        raise InputError(
            "A system's URL has a password or a query, which a study would keep in its file. Leave that out, "
            "and give the key with --key NAME=VARIABLE."
        )
    return parts.netloc
