"""`rejoinder block`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rejoinder.cli.options import MemoryOption, parse_size
from rejoinder.cli.terminal import show
from rejoinder.errors import InputError
from rejoinder.plurals import counted

if TYPE_CHECKING:
    from rejoinder.bot import Bot


def block(
    text: Annotated[
        str,
        typer.Argument(metavar="TEXT", help="A whole reply or sentence; case and punctuation do not matter."),
    ],
    bot: Annotated[Path, typer.Option(metavar="DIR", help="A trained bot.")],
    undo: Annotated[bool, typer.Option("--undo", help="Allow the reply again.")] = False,
    memory: MemoryOption = "4GB",
) -> None:
    """Erase a reply from the bot, and never give it again, even after retraining."""
    from rejoinder.bot import Bot

    opened, budget = Bot.load(bot), parse_size(memory)
    if undo:
        _undo(opened, bot, text, budget)
        return
    was_blocked, copies = text in opened.settings.blocked, opened.copies_of(text)
    opened.with_blocked(text).save(bot, memory=budget)
    show(f"{bot} will never say: {text}")
    if copies:
        show(
            f"Erased it from {counted(copies, 'turn')}. Earlier exports and copies of the bot still hold it."
        )
    elif not was_blocked:
        show(
            "It matches nothing that the bot has learned, so nothing was erased. "
            "Is it a whole reply or sentence?"
        )


def _undo(opened: "Bot", folder: Path, text: str, memory: int) -> None:
    from rejoinder.bot import Bot
    from rejoinder.review import Review

    lifted = opened.with_blocked(text, False)
    if lifted.settings.edits == opened.settings.edits:
        show(f"{folder} has no block that matches: {text}")
        return
    try:
        is_learned = Review(folder, memory=memory).restore(lifted)
    except InputError:  # its logs have gone, or cannot be read
        lifted.save(folder)
        is_learned = False
    show(f"{folder} may again say: {text}")
    if (
        not is_learned
        and (opened.report.conversations or opened.faq)
        and not Bot.load(folder).copies_of(text)
    ):
        show("What was erased comes back when the bot is next trained.")
