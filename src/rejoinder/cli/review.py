"""`rejoinder review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rejoinder.cli.log_options import tell_skipped, with_log_options
from rejoinder.cli.options import (
    AllowedHostsOption,
    ConfidenceOption,
    HostOption,
    JsonOption,
    MemoryOption,
    PortOption,
    parse_size,
)
from rejoinder.cli.terminal import show, show_record, tell
from rejoinder.errors import InputError
from rejoinder.plurals import counted
from rejoinder.web.access import DEFAULT_HOST, Access

if TYPE_CHECKING:
    from rejoinder.review import Inbox, Review
    from rejoinder.review.items import Item

_PORT = 8001  # beside the bot's own server
_WORDINGS_SHOWN = 4
_HEADINGS = {
    "unanswered": "Unanswered questions",
    "held": "Held sentences",
    "conflict": "Conflicting answers",
    "flagged": "Flagged replies",
}


@with_log_options
def review(
    bot: Annotated[Path, typer.Option(metavar="DIR", help="A trained bot.")],
    logs: Annotated[
        list[Path] | None, typer.Argument(metavar="LOGS", help="What it was asked, as from serve --record.")
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Open a page on which to deal with them.")] = False,
    approve: Annotated[
        list[str] | None, typer.Option(metavar="ID|TEXT", help="Let the bot say this sentence. Repeatable.")
    ] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(metavar="ID|TEXT", help="Take an approval back. Repeatable.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what was taught and approved as a CSV file.")
    ] = None,
    min_confidence: ConfidenceOption = None,
    host: HostOption = DEFAULT_HOST,
    port: PortOption = _PORT,
    allowed_hosts: AllowedHostsOption = None,
    memory: MemoryOption = "4GB",
    as_json: JsonOption = False,
    *,
    log_options: dict[str, Any],
) -> None:
    """List unanswered questions, held sentences, conflicting answers and flagged replies."""
    from rejoinder.review import Inbox, Review

    if serve + bool(export) + bool(approve or withdraw) > 1 or (as_json and (serve or export)):
        raise InputError("--serve, --export, --json and approving each do another job. Give one of them.")
    if approve or withdraw:
        _decide(Review.find(bot, logs or (), parse_size(memory), **log_options), approve, withdraw)
        return
    inbox = Inbox(bot, logs or (), min_confidence=min_confidence, memory=parse_size(memory), **log_options)
    if serve:
        _serve(inbox, Access.from_options(host, port, allowed_hosts))
        return
    if export:
        inbox.read_held()
        show(f"Wrote {counted(inbox.export(export), 'edit')} to {export}.")
    else:
        _list(inbox.read(), as_json)
    if inbox.note:
        tell(inbox.note)


def _decide(held: "Review", approve: list[str] | None, withdraw: list[str] | None) -> None:
    if approve:
        is_learned = held.approve(approve)
        later = "" if is_learned else " These are not the logs that the bot learned from, so train it again."
        tell(f"Approved {counted(len(approve), 'sentence')}.{later}")
    if withdraw:
        held.withdraw(withdraw)
        tell(f"Withdrew {counted(len(withdraw), 'approval')}.")


def _list(inbox: "Inbox", as_json: bool) -> None:
    tell_skipped(inbox.report)
    listed = inbox.items()
    del listed["edit"]
    # Approved sentences too, so that --withdraw has an id to go by.
    held: list[Item] = [each for each in inbox.held() if each.approved or not each.ignored]
    for kind, items in {**listed, "held": held}.items():
        if as_json:
            for item in items:
                show_record(item.to_record(inbox.screen))
        elif items:
            show(f"{_HEADINGS[kind]} ({len(items):,})")
            for item in items:
                show(f"{item.id}  " + "\n    ".join(" ".join(line.split()) for line in _lines(item)))
            show()
    if waiting := sum(map(len, listed.values())):
        by_id = " To let the bot say a held sentence, add --approve ID." * bool(listed["held"])
        tell(f"Awaiting you: {counted(waiting, 'item')}. Add --serve to deal with them on a page.{by_id}")
    else:
        tell("Nothing awaits you.")
    if not inbox.logs:
        tell("To see unanswered questions and flagged replies, name a file from `serve --record`.")


def _lines(item: "Item") -> list[str]:
    from rejoinder.review.items import Conflict, Flagged, Held, Unanswered

    match item:
        case Unanswered(members):
            others = [f"also: {each.question}" for each in members[1:_WORDINGS_SHOWN]]
            asked = f"asked {counted(item.times, 'time')} in {counted(len(members), 'wording')}"
            return [members[0].question, f"{asked}; {members[0].place}", *others]
        case Held(each):
            told = f"{counted(each.times, 'time')} to {counted(each.customers, 'customer')}"
            return [each.text, f"{'approved' if item.approved else each.reason}; {told}; {each.places[0]}"]
        case Conflict(rows):
            return [rows[0].question, *(f"{row.source}: {row.answer}" for row in rows)]
        case Flagged(found):
            why = [reason["text"] for reason in found.verdict.get("reasons", [])[:1]]
            account = "; ".join([*why, counted(found.times, "time"), str(found.place)])
            return [found.reply, f"after: {found.question}", account]
    return item.texts()


def _serve(inbox: "Inbox", access: Access) -> None:
    from rejoinder.review.desk import Desk
    from rejoinder.runtime import progress
    from rejoinder.web.review_app import review_app
    from rejoinder.web.server import Server

    access, key = access.for_owner()
    progress.set_listener(progress.Listener())  # the page shows it, and several things run at once
    try:
        with Server(access) as server, Desk(inbox) as desk:
            ready = f"Review {inbox.folder} at {server.url}/{key}\nCtrl-C stops it."
            server.run(review_app(desk, access), lambda: tell(ready))
            if desk.is_saving:
                tell("Saving your last edits. Ctrl-C again gives them up.")
    except KeyboardInterrupt:
        if waiting := inbox.editor.waiting():
            tell(f"Not saved: your last {counted(len(waiting), 'edit')}.")
        elif inbox.editor.must_relearn:
            tell("Your edits are saved. The bot learns what you approved when it is next trained.")
        raise
