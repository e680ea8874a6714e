"""Privacy's two passes over the logs, a shard at a time: survey and count, then decide.

A survey holds its conversations' sentences as they were written, so the work folder is private to its owner.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import orjson
import xxhash

from rejoinder.bot.edits import Edits
from rejoinder.conversation import Conversation, Turn
from rejoinder.privacy import Screen
from rejoinder.privacy.counts import Counts, key_of, merge_customers
from rejoinder.privacy.passage import split_sentences
from rejoinder.privacy.sifting import Kind, Sieve, Sifted
from rejoinder.privacy.survey import Outline, Survey, write_survey
from rejoinder.runtime import progress
from rejoinder.runtime.collector import without_collecting
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.files import load_json, save_array, save_json
from rejoinder.wording import wording_key

SHARD_CHARACTERS = 600_000  # one that is not ASCII counts as several, since it is nearly a word
_MERGING_SHARE = 0.2  # of the memory budget


@dataclass(frozen=True)
class Screening:
    """Everything but the logs that decides what is kept of them."""

    language: str
    speakers: Sequence[str] = ()
    kind: Kind | None = None  # None: told from each file
    edits: Edits = field(default_factory=Edits)


@dataclass(frozen=True)
class Surveys:
    shards: list[Path]
    counts: Path

    def digest(self) -> int:
        """Equal for logs that hold the same conversations, in whatever files."""
        return sum(load_json(shard, "tally")["digest"] for shard in self.shards) % (1 << 63)


def survey_logs(conversations: Iterable[Conversation], screening: Screening, workspace: Workspace) -> Surveys:
    shards, logged = [], (conversation for conversation in conversations if not conversation.faq)
    with progress.task("Reading the logs") as advance:
        build = partial(_survey, workspace.folder, screening)
        for shard in workspace.workers.map_python(build, _batches(logged, screening.speakers)):
            shards.append(shard)
            advance(load_json(shard, "tally")["turns"])
    merge = partial(merge_customers, shards, int(workspace.memory * _MERGING_SHARE))
    return Surveys(shards, workspace.stage(stage_name("counts", *(shard.name for shard in shards)), merge))


def sift_shard(shard: Path, counts: Path, screening: Screening) -> list[tuple[Outline, Sifted]]:
    survey, edits = Survey.load(shard, screening.language), screening.edits
    allowed = (wording_key(sentence) for text in edits.allow for sentence in split_sentences(text))
    sieve = Sieve(survey, Counts(shard, counts), {*edits.approved, *allowed}, set(edits.blocked))
    return sieve.sift(screening.kind)


def stage_name(step: str, *inputs: object) -> str:
    """A stage is named after its inputs, so that a rerun on the same logs finds it again."""
    described = [astuple(each) if isinstance(each, Screening) else each for each in inputs]
    return f"{step}-{xxhash.xxh3_128_hexdigest(ascii([version('rejoinder'), *described]).encode())}"


def _batches(conversations: Iterable[Conversation], speakers: Sequence[str]) -> Iterator[bytes]:
    batch, characters = [], 0
    for number, each in enumerate(conversations):
        texts = [turn.text for turn in each.turns]
        columns = [turn.speaker for turn in each.turns], texts, [turn.role for turn in each.turns]
        replies = list(each.reply_positions(speakers))
        batch.append((number, replies, str(each.id), columns, each.file, each.inherited, each.customer))
        characters += len("".join(texts).encode(errors="replace")) + len(texts)
        if characters >= SHARD_CHARACTERS:
            yield _encoded(batch)
            batch, characters = [], 0
    yield _encoded(batch)


def _encoded(batch: object) -> bytes:
    try:
        return orjson.dumps(batch)
    except orjson.JSONEncodeError:  # half of a surrogate pair, which no file can hold, becomes "?"
        return json.dumps(batch, ensure_ascii=False).encode(errors="replace")


def _survey(folder: Path, screening: Screening, batch: bytes) -> Path:
    options = screening.language, tuple(screening.edits.allow), screening.kind != "customers"
    name = stage_name("survey", *options, xxhash.xxh3_128_hexdigest(batch))
    return Workspace(folder).stage(name, partial(_write_survey, *options, batch))


@without_collecting()
def _write_survey(language: str, allow: tuple[str, ...], may_be_chat: bool, batch: bytes, out: Path) -> None:
    numbered = [
        (number, Conversation(id_, tuple(map(Turn, *columns)), file, inherited, customer), replies)
        for number, replies, id_, columns, file, inherited, customer in orjson.loads(batch)
    ]
    redacted = write_survey(numbered, Screen(language, allow), may_be_chat, out)
    speakers = Counter(
        each.turns[at].role or each.turns[at].speaker for _, each, replies in numbered for at in replies
    )
    texts = [[turn.text for turn in each.turns] for _, each, _ in numbered]
    digest = sum(key_of("\n".join(each)) for each in texts)
    save_json(out, "tally", {"redacted": redacted, "turns": sum(map(len, texts)), "digest": digest})
    save_json(out, "speakers", list(speakers))
    counts = [(key_of(name), replies) for name, replies in speakers.items()]
    save_array(out, "speaker_counts", np.array(counts, np.int64).reshape(-1, 2))
