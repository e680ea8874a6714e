"""Exact match, BLEU, chrF, variety, the judge's pass rate and latency, for each engine and the whole bot."""

import random
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from rejoinder.bot import Bot
from rejoinder.conversation import Conversation, Exchange
from rejoinder.errors import InputError
from rejoinder.judge import DEFAULT_THRESHOLD
from rejoinder.lang import get_language
from rejoinder.runtime import progress

WHOLE_BOT = "bot"
_HISTORY_TURNS = 100


@dataclass(frozen=True)
class Scores:
    """Shares run from 0 to 1, and BLEU and chrF from 0 to 100. An abstention is a miss and an empty reply."""

    engine: str
    replies: int
    exact_match: float
    bleu: float
    chrf: float
    distinct_1: float
    distinct_2: float
    pass_rate: float | None  # of the replies given and judged
    abstentions: float
    median_ms: float
    p95_ms: float
    signatures: dict[str, str]


def held_out_exchanges(
    conversations: Iterable[Conversation], speakers: Sequence[str] = (), limit: int | None = None
) -> list[Exchange]:
    """Each reply with the turns before it; with a `limit`, a fixed random sample of them."""
    draws = random.Random(0)
    sample: list[Exchange] = []
    for seen, exchange in enumerate(_exchanges(conversations, speakers)):
        if limit is None or seen < limit:
            sample.append(exchange)
        elif (place := draws.randint(0, seen)) < limit:
            sample[place] = exchange
    return sample


def _exchanges(conversations: Iterable[Conversation], speakers: Sequence[str]) -> Iterator[Exchange]:
    for conversation in conversations:
        texts = tuple(turn.text for turn in conversation.turns)
        for position in conversation.reply_positions(speakers):
            yield Exchange(texts[max(position - _HISTORY_TURNS, 0) : position], texts[position])


def evaluate(bot: Bot, exchanges: Sequence[Exchange], engines: Sequence[str] = ()) -> Iterator[Scores]:
    """Scores for each of `engines`, or else for the whole bot and then each of its engines."""
    if not exchanges:
        raise InputError(
            "The logs hold no replies to compare with. `rejoinder logs` lists the speakers for --as."
        )
    for engine in engines or (WHOLE_BOT, *bot.engines):
        yield _score(bot, engine, exchanges)


def _score(bot: Bot, engine: str, exchanges: Sequence[Exchange]) -> Scores:
    asked = None if engine == WHOLE_BOT else engine
    bot.reply(exchanges[0].context, asked)  # loading is not latency
    texts, verdicts, milliseconds = [], [], []
    with progress.task(f"Evaluating {engine}", len(exchanges)) as advance:
        for exchange in exchanges:
            start = time.perf_counter()
            reply = bot.reply(exchange.context, asked)
            milliseconds.append(1000 * (time.perf_counter() - start))
            texts.append("" if reply.abstained else reply.text)
            if not reply.abstained:
                verdicts += bot.judge.scores(exchange.context, [reply.text]) if asked else [reply.score]
            advance(1)
    references = [exchange.reply for exchange in exchanges]
    tokenise = get_language(bot.language).tokenise
    tokens = [tokenise(text.lower()) for text in texts]
    # Our own tokeniser, because sacreBLEU's for Japanese needs MeCab.
    bleu, chrf = BLEU(tokenize="none", lowercase=True, force=True), CHRF()
    spaced_references = [" ".join(tokenise(reference)) for reference in references]
    passes = [score >= DEFAULT_THRESHOLD for score in verdicts if score is not None]
    return Scores(
        engine=engine,
        replies=len(texts),
        exact_match=statistics.fmean(
            text.strip() == real.strip() for text, real in zip(texts, references, strict=True)
        ),
        bleu=bleu.corpus_score([" ".join(words) for words in tokens], [spaced_references]).score,
        chrf=chrf.corpus_score(texts, [references]).score,
        distinct_1=distinct(tokens, 1),
        distinct_2=distinct(tokens, 2),
        pass_rate=statistics.fmean(passes) if passes else None,
        abstentions=texts.count("") / len(texts),
        median_ms=statistics.median(milliseconds),
        p95_ms=sorted(milliseconds)[int(0.95 * len(milliseconds))],
        signatures={"bleu": str(bleu.get_signature()), "chrf": str(chrf.get_signature())},
    )


def distinct(replies: Iterable[Sequence[str]], order: int) -> float:
    """Different n-grams over all n-grams (Li et al. 2016)."""
    ngrams = [
        tuple(words[start : start + order]) for words in replies for start in range(len(words) - order + 1)
    ]
    return len(set(ngrams)) / max(len(ngrams), 1)
