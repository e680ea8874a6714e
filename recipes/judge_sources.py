"""The public data that the pair model and the rules learn from, and the part of it that each may see."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from judge_corpora import HELD_OUT, sample_dialogues

from rejoinder.conversation import Exchange
from rejoinder.logs import read_exchanges, read_logs
from rejoinder.messages import as_exchange

LABELLED = {"en": ("en-dbdc3", "en-conture"), "ja": ("ja-dbdc2",)}
RATED = {name for names in LABELLED.values() for name in names}
SUPPORT = {
    "en": ("en-multiwoz", "en-taskmaster3", "en-mtrag", "en-tau-bench", "en-doc2dial"),
    "ja": ("ja-asdc",),
}
CHAT = {
    "en": ("self-dialogue", "chitchat", "topical-chat", "synthetic-persona-chat"),
    "ja": ("real-persona-chat", "jmrd"),
}
DESKS = ("task-sgd", "task-star", "task-taskmaster4")
# The rules must not trust the pair model more than it deserves on exchanges that it has not seen.
PAIR_MODEL, RULES, MEASURING = range(11), range(11, 15), range(15, 20)
WRITTEN_FOR_PAIR_MODEL, WRITTEN_FOR_RULES = range(18), range(18, 20)


def part_of(exchanges: list[Exchange], *parts: range) -> list[Exchange]:
    """Each dialogue falls in one of twenty lots."""
    lots = {lot for part in parts for lot in part}
    return [each for each in exchanges if zlib.crc32(str(each.dialogue).encode()) % 20 in lots]


def is_bare_fallback(exchange: Exchange) -> bool:
    """An agent's "I do not have that information" may be right or wrong: only its documents could tell."""
    return bool(re.match(r"(?i).{0,30}(not|n't) (have|know).{0,35}$", exchange.reply))


def labelled(data: Path, name: str) -> list[Exchange]:
    exchanges = read_exchanges(data / "coherence" / "train" / f"{name}.jsonl.gz", need_label=True)
    return [replace(each, id=None) for each in exchanges if any(map(str.strip, each.context))]


def corpus_replies(data: Path, language: str, name: str, *, held_out: bool = False) -> list[Exchange]:
    """The second speaker's turns. Neither network learns from the dialogues that are held out."""
    dialogues = list(enumerate(sample_dialogues(data, language, name)))
    return [
        Exchange(tuple(turns[max(0, at - 8) : at]), turns[at], dialogue=f"{name}/{number}")
        for number, turns in (dialogues[:HELD_OUT] if held_out else dialogues[HELD_OUT:])
        for at in range(1, len(turns), 2)
    ]


def support_replies(data: Path, name: str) -> list[Exchange]:
    path = data / "conversations" / "support" / f"{name}.jsonl.gz"
    return list(_agent_runs(path) if name == "en-tau-bench" else agent_turns(path))


def agent_turns(path: Path) -> Iterator[Exchange]:
    for conversation in read_logs(path):
        texts = tuple(turn.text for turn in conversation.turns)
        for at in conversation.reply_positions(["B"]):
            yield Exchange(texts[:at], texts[at], dialogue=conversation.id)


def _agent_runs(path: Path) -> Iterator[Exchange]:
    """Runs of one task are much alike, so they count as one dialogue."""
    with gzip.open(path) as lines:
        for run in map(json.loads, lines):
            for at, message in enumerate(run["messages"]):
                if message["role"] == "assistant" and message["content"]:
                    yield replace(as_exchange(run["messages"][: at + 1]), dialogue=f"tau-bench/{run['task']}")
