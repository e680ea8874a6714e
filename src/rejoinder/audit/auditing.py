"""An audit from start to end: read, judge, add up, compare."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile

from rejoinder.audit.judging import JudgeChoice, judge_all, worth_starting
from rejoinder.audit.reactions import reaction_to
from rejoinder.audit.report import Report
from rejoinder.audit.statistics import compare
from rejoinder.audit.tally import Tally
from rejoinder.audit.transcripts import Transcript, Transcripts
from rejoinder.audit.turns import COLUMNS, AuditedTurn
from rejoinder.conversation import Conversation, Source
from rejoinder.errors import InputError
from rejoinder.judge import DEFAULT_THRESHOLD, Judge, Verdict
from rejoinder.judge.judge import checked_threshold
from rejoinder.plurals import counted
from rejoinder.runtime import progress
from rejoinder.runtime.workers import start_workers
from rejoinder.spreadsheet import write_csv


def audit(
    conversations: Iterable[Conversation],
    *,
    baseline: Iterable[Conversation] | None = None,
    speakers: str | Sequence[str] = (),
    lang: str | None = None,
    judge: Judge | str | Path | None = None,
    threshold: float | None = DEFAULT_THRESHOLD,
    csv: str | Path | None = None,
    on_turn: Callable[[AuditedTurn], object] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Report:
    """Judge the replies of `speakers`, or else the assistant's. Raises `InputError` if none can be judged.

    The report holds only the worst replies. `on_turn` and `csv` get every one, in order, the baseline's last.
    `judge` is a folder or a loaded judge; a loaded one works in this process alone.
    """
    threshold = checked_threshold(threshold)
    choice = JudgeChoice.of(judge, lang)
    if cluster and not choice.is_portable:
        raise InputError(
            "A loaded judge cannot be sent to a cluster. Give its folder, which the workers share."
        )
    sets = {"the logs": conversations} | ({} if baseline is None else {"the baseline": baseline})
    with ExitStack() as stack:
        available = stack.enter_context(start_workers(cluster, workers))
        tallies = []
        for name, given in sets.items():
            spool = stack.enter_context(TemporaryFile("w+", encoding="utf-8", errors="surrogatepass"))
            transcripts = Transcripts(spool, speakers, name)
            transcripts.read(given)
            tallies.append(Tally(transcripts))
        total = sum(tally.transcripts.replies for tally in tallies)
        pool = worth_starting(available, choice, total)
        # Both sets go through one pool, so that its workers load their models once.
        everything = chain.from_iterable(tally.transcripts for tally in tallies)
        judged = stack.enter_context(closing(judge_all(everything, choice, threshold, pool)))
        turns = stack.enter_context(closing(_tallied(judged, tallies, total, on_turn)))
        if csv is None:
            deque(turns, maxlen=0)
        else:
            write_csv(csv, COLUMNS, (turn.to_row() for turn in turns))

    report, *before = (tally.report(threshold, choice) for tally in tallies)
    if not before:
        return report
    return replace(report, baseline=before[0], comparison=compare(tallies[0].counts, tallies[1].counts))


def _tallied(
    judged: Iterator[tuple[Transcript, list[Verdict]]],
    tallies: list[Tally],
    total: int,
    on_turn: Callable[[AuditedTurn], object] | None,
) -> Generator[AuditedTurn, None, None]:
    """Every reply in order, each added to the tally of its set."""
    with progress.task(f"Judging {counted(total, 'reply')}", total) as advance:
        for tally in tallies:
            for transcript, verdicts in islice(judged, tally.transcripts.kept):
                replies = list(_audited(transcript, verdicts, in_baseline=tally is not tallies[0]))
                tally.add(transcript, replies)
                advance(len(replies))
                for reply in replies:
                    if on_turn:
                        on_turn(reply)
                    yield reply
            if not tally.counts:
                [(why, _)] = tally.unjudged.most_common(1)
                raise InputError(
                    f"Nothing was judged in {tally.transcripts.name}: {why}. "
                    "If the language was mistaken, name it with --lang."
                )


def _audited(transcript: Transcript, verdicts: list[Verdict], in_baseline: bool) -> Iterator[AuditedTurn]:
    conversation, turns = transcript.conversation, transcript.conversation.turns
    for at, exchange, verdict in zip(transcript.replies, transcript.exchanges(), verdicts, strict=True):
        turn, asked = turns[at], turns[at - 1]
        source = Source(conversation.file, conversation.id, at, trace=turn.trace, span=turn.span)
        is_answered = at + 1 < len(turns) and turns[at + 1].speaker == asked.speaker
        reaction = reaction_to(asked.text, turns[at + 1].text) if is_answered else None
        yield AuditedTurn(source, turn.speaker, exchange.context, turn.text, verdict, in_baseline, reaction)
