"""`rejoinder check`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from rejoinder.cli.options import JsonOption, JudgeOption, LanguageOption, ThresholdOption
from rejoinder.cli.terminal import show, show_record, tell
from rejoinder.conversation import Exchange
from rejoinder.errors import InputError
from rejoinder.judge import DEFAULT_THRESHOLD, MarkedTree, Verdict
from rejoinder.plurals import counted

INCOHERENT = 1
_BATCH = 256


def check(
    turns: Annotated[
        list[str] | None,
        typer.Argument(metavar="TURN... REPLY", help="The history, oldest first, and then the reply."),
    ] = None,
    input_file: Annotated[
        Path | None,
        typer.Option(
            "--input",
            metavar="FILE",
            help='JSON Lines with "context" and "reply", or "messages"; - for a pipe.',
        ),
    ] = None,
    lang: LanguageOption = None,
    judge: JudgeOption = None,
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    explain: Annotated[bool, typer.Option("--explain", help="Draw the pair tree, with its matches.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Judge whether a reply fits. For one reply, the exit status is 1 if it does not."""
    from rejoinder.judge.choice import check_each, chosen_judge, judge_of
    from rejoinder.judge.judge import checked_threshold

    turns = turns or []
    if bool(turns) == bool(input_file) or len(turns) == 1:
        raise InputError(
            'Give either the turns and then the reply, as in: rejoinder check "Who is it?" "Me."'
            ", or --input FILE."
        )
    chosen, threshold = chosen_judge(judge, lang), checked_threshold(threshold)
    count = unjudged = 0
    for batch in _batches(input_file) if input_file else [[Exchange(tuple(turns[:-1]), turns[-1])]]:
        for exchange, verdict in zip(batch, check_each(batch, threshold, chosen), strict=True):
            count += 1
            unjudged += verdict.score is None
            has_tree = explain and verdict.score is not None
            tree = judge_of(exchange, chosen).explain(exchange) if has_tree else None
            if as_json:
                echoed = {} if exchange.id is None else {"id": exchange.id}
                show_record(echoed | verdict.to_record() | ({"tree": tree.to_record()} if tree else {}))
            elif input_file:
                _show(verdict, tree, f"{count if exchange.id is None else exchange.id}: ")
            elif verdict.score is not None:
                _show(verdict, tree, "")
    if not input_file:
        _exit_by(verdict)
    elif not count:
        raise InputError(f'{input_file} holds no records. Give one a line, with "context" and "reply".')
    elif unjudged:
        tell(f"{unjudged:,} of {counted(count, 'reply')} could not be judged.")


def _batches(path: Path) -> Iterator[list[Exchange]]:
    from rejoinder.logs import read_exchanges

    exchanges = read_exchanges(path)
    # A program at the other end of a pipe may wait for each answer.
    while batch := list(islice(exchanges, 1 if str(path) == "-" else _BATCH)):
        yield batch


def _exit_by(verdict: Verdict) -> None:
    if verdict.score is None:
        raise InputError(
            f"Nothing was judged: {verdict.reasons[0].text}. Give a turn and its reply, in the judge's "
            "language; --lang names it."
        )
    if not verdict.coherent:
        raise typer.Exit(INCOHERENT)


def _show(verdict: Verdict, tree: MarkedTree | None, prefix: str) -> None:
    if verdict.score is None:
        show(f"{prefix}not judged: {verdict.reasons[0].text}")
        return
    show(
        f"{prefix}{'coherent' if verdict.coherent else 'incoherent'} ({verdict.score:.2f})"
        + (f": {verdict.failure}" if verdict.failure else "")
    )
    for quote in verdict.evidence:
        show(f"  {quote.role + ':':10} {' '.join(quote.text.split())}")
    for reason in verdict.reasons:
        show(f"  {reason.weight:+.2f}  {reason.text}" + (f"  {reason.subtree}" if tree else ""))
    if tree:
        show()
        for line in _draw(tree):
            show(line)


def _draw(tree: MarkedTree) -> Iterator[str]:
    """One line a node, except that a node's unmatched leaves share its line."""
    stack = [(tree, "", "")]
    while stack:
        node, branch, indent = stack.pop()
        below = [child for child in node.children if child.children or child.weight is not None]
        leaves = [child.label for child in node.children if not child.children and child.weight is None]
        mark = "" if node.weight is None else f" * {node.weight:+.2f}" if node.weight else " *"
        yield f"{branch}{node.label}{mark}" + (f"  [{' '.join(leaves)}]" if leaves else "")
        for from_end, child in enumerate(reversed(below)):
            fork, rail = ("├─ ", "│  ") if from_end else ("└─ ", "   ")
            stack.append((child, indent + fork, indent + rail))
