"""Conversations to a `Corpus`: number the words that privacy lets each shard keep, then merge the shards."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from rejoinder.bot.edits import Edits
from rejoinder.bot.screening import Screening, Surveys, sift_shard, stage_name, survey_logs
from rejoinder.conversation import Conversation, Source
from rejoinder.lang import Language
from rejoinder.privacy import REDACTED
from rejoinder.privacy.sifting import Kind
from rejoinder.privacy.templates import has_slots, unfilled
from rejoinder.runtime import progress
from rejoinder.runtime.collector import without_collecting
from rejoinder.runtime.workspace import Workspace
from rejoinder.storage.corpus import MOST_PAIRS, Corpus
from rejoinder.storage.files import load_array, load_json, save_array, save_chunks, save_json
from rejoinder.storage.ragged import Ragged, offsets_of
from rejoinder.storage.vocabulary import FIRST_WORD, Vocabulary
from rejoinder.wording import wording_key

_SPEAKERS_NAMED = 8
_WITHHELD_NAMED = 5
_SENTENCE_OPENERS = frozenset('.!?"*:(-')  # a capital after one of these says nothing of the word itself


class Kept(NamedTuple):
    """What a bot may hold of a conversation."""

    id: str
    file: str
    turns: list[list[str]]  # tokens
    answers: dict[int, str]  # templates, by rising position
    checksums: dict[int, int]  # of the turn before each answer


def ingest(
    conversations: Iterable[Conversation],
    language: Language,
    workspace: Workspace,
    speakers: Sequence[str] = (),
    edits: Edits | None = None,
    kind: Kind | None = None,
) -> Corpus:
    """The corpus's folder is named after its contents, so a rerun on the same logs finds it again."""
    screening = Screening(language.code, speakers, kind, edits or Edits())
    surveys = survey_logs(conversations, screening, workspace)
    shards = []
    with progress.task("Deciding what may be said", len(surveys.shards)) as advance:
        for shard in workspace.workers.map_python(partial(_shard, surveys.counts, screening), surveys.shards):
            shards.append(shard)
            advance(1)

    def build(out: Path) -> None:
        merge_shards(shards, out)
        _merge_tallies(surveys, shards, out)

    return Corpus.load(workspace.stage(stage_name("corpus", *(shard.name for shard in shards)), build))


def _shard(counts: Path, screening: Screening, survey: Path) -> Path:
    name = stage_name("shard", survey.name, counts.name, screening)
    return Workspace(survey.parent).stage(name, partial(_write_sifted, survey, counts, screening))


@without_collecting()
def _write_sifted(survey: Path, counts: Path, screening: Screening, out: Path) -> None:
    kept = []
    held_texts: set[str] = set()
    first_withheld: list[str] = []
    withheld: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for outline, sifted in sift_shard(survey, counts, screening):
        answers = dict(sorted((sifted.answers | sifted.drafts).items()))
        kept.append(Kept(sifted.id, outline.masked_file, sifted.turns, answers, sifted.checksums))
        totals["chats"] += sifted.kind == "chat"
        held = [each for each in sifted.held if not each.is_approved]
        held_texts.update([each.text for each in held])
        totals["shortened"] += len(answers.keys() & [each.turn for each in held])
        for position, reason in sifted.withheld.items():
            if position in answers:  # as a draft
                continue
            withheld[reason] += 1
            if len(first_withheld) < _WITHHELD_NAMED:
                first_withheld.append(f"{Source(outline.masked_file, sifted.id, position)}: {reason}")
    write_shard(kept, out)
    save_array(out, "held", np.unique(np.array([*map(wording_key, held_texts)], np.int64)))
    save_json(out, "tally", {"withheld": withheld, "totals": totals, "first_withheld": first_withheld})


def write_shard(conversations: Sequence[Kept], out: Path) -> None:
    spellings: dict[str, int] = defaultdict(count().__next__)
    rows = [tokens for each in conversations for tokens in each.turns]
    words = np.fromiter(map(spellings.__getitem__, chain.from_iterable(rows)), np.int32)
    turns = Ragged(words, offsets_of([*map(len, rows)]))
    turns.save(out, "turns")
    save_json(out, "spellings", list(spellings))
    save_array(out, "uses", _count_uses(turns, list(spellings)))
    starts = offsets_of([len(each.turns) for each in conversations])
    save_array(out, "conversations", starts)
    save_json(out, "files", [each.file for each in conversations])
    Ragged.from_texts(each.id for each in conversations).save(out, "conversation_ids")
    answer_turns = [
        start + at for start, each in zip(starts.tolist(), conversations, strict=False) for at in each.answers
    ]
    save_array(out, "answer_turns", np.array(answer_turns, np.int64))
    checksums = [each.checksums.get(at, 0) for each in conversations for at in each.answers]
    save_array(out, "answer_checksums", np.array(checksums, np.uint8))
    _write_answers([template for each in conversations for template in each.answers.values()], out)


def _write_answers(templates: list[str], out: Path) -> None:
    """Answers recur, so each distinct one is described once."""
    distinct: dict[str, int] = defaultdict(count().__next__)
    rows = np.array([distinct[template] for template in templates], np.int64)
    is_template = [*map(has_slots, distinct)]
    texts = [each if slotted else unfilled(each) for each, slotted in zip(distinct, is_template, strict=True)]
    spellings = [crc32(text.encode(errors="replace")) for text in texts]
    Ragged.from_texts(texts).take(rows).save(out, "answers")
    save_array(out, "answer_keys", np.array([*map(wording_key, texts)], np.int64)[rows])
    save_array(out, "answer_spellings", np.array(spellings, np.uint32)[rows])
    save_array(out, "is_template", np.array(is_template, np.bool_)[rows])


def _count_uses(turns: Ragged, spellings: list[str]) -> np.ndarray:
    """For each spelling: all its uses, and those in mid-sentence."""
    opens_sentence = np.array([spelling in _SENTENCE_OPENERS for spelling in spellings], np.bool_)
    is_first = np.concatenate([[True], opens_sentence[turns.values]])
    is_first[turns.offsets] = True
    uses = turns.values, turns.values[~is_first[:-1]]
    return np.stack([np.bincount(ids, minlength=len(spellings)) for ids in uses], axis=1)


def merge_shards(shards: list[Path], out: Path) -> None:
    vocabulary = _merge_vocabulary(shards, out)

    def arrays(name: str) -> Iterator[np.ndarray]:
        return (load_array(shard, name) for shard in shards)

    def global_ids(shard: Path) -> np.ndarray:
        return vocabulary.encode(load_json(shard, "spellings"))[load_array(shard, "turns.values")]

    save_chunks(out, "turns.values", map(global_ids, shards), np.int32)
    for name in ("answers", "conversation_ids"):
        save_chunks(out, f"{name}.values", arrays(f"{name}.values"), np.uint8)
    for name in ("turns.offsets", "answers.offsets", "conversation_ids.offsets", "conversations"):
        save_chunks(out, name, _chain_offsets(arrays(name)), np.int64)
    save_chunks(out, "answer_keys", arrays("answer_keys"), np.int64)
    save_chunks(out, "answer_spellings", arrays("answer_spellings"), np.uint32)
    save_chunks(out, "answer_checksums", arrays("answer_checksums"), np.uint8)
    save_chunks(out, "is_template", arrays("is_template"), np.bool_)
    first_turns = offsets_of([starts[-1] for starts in arrays("conversations")])
    save_chunks(out, "answer_turns", map(np.add, arrays("answer_turns"), first_turns), np.int64)
    replies = load_array(out, "answer_turns")[~load_array(out, "is_template")]
    pairs = min(len(replies), MOST_PAIRS)
    save_array(out, "replies", replies[np.arange(pairs) * len(replies) // max(pairs, 1)])

    files: dict[str, int] = defaultdict(count().__next__)
    numbers = (np.array([files[file] for file in load_json(shard, "files")]) for shard in shards)
    save_chunks(out, "conversation_files", numbers, np.int32)
    save_json(out, "files", list(files))


def _merge_tallies(surveys: Surveys, shards: list[Path], out: Path) -> None:
    """The figures of a `TrainingReport`."""

    def summed(folders: list[Path], heading: str) -> Counter[str]:
        return sum((Counter(load_json(folder, "tally")[heading]) for folder in folders), Counter())

    places = chain.from_iterable(load_json(shard, "tally")["first_withheld"] for shard in shards)
    tally = {
        **summed(shards, "totals"),
        "held": len(np.unique(np.concatenate([load_array(shard, "held") for shard in shards]))),
        **_busiest_speakers(surveys.shards),
        "redacted": summed(surveys.shards, "redacted"),
        "withheld": summed(shards, "withheld"),
        "first_withheld": list(islice(places, _WITHHELD_NAMED)),
        "digest": surveys.digest(),
    }
    save_json(out, "tally", tally)


def _busiest_speakers(shards: list[Path]) -> dict[str, Any]:
    # Tweets have millions of speakers, so they are counted by a hash of the name.
    keys, counts = np.concatenate([load_array(shard, "speaker_counts") for shard in shards]).T
    _, firsts, speakers = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(speakers, counts)
    busiest = np.argsort(-totals, kind="stable")[:_SPEAKERS_NAMED]
    starts = offsets_of([len(load_array(shard, "speaker_counts")) for shard in shards])
    named = {}
    for first, total in zip(firsts[busiest], totals[busiest], strict=True):
        number = np.searchsorted(starts, first, "right") - 1
        named[load_json(shards[number], "speakers")[first - starts[number]]] = int(total)
    return {"speakers": named, "other_speakers": len(totals) - len(named)}


def _chain_offsets(parts: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    end = 0
    yield np.zeros(1, np.int64)
    for offsets in parts:
        yield offsets[1:] + end
        end += offsets[-1]


def _merge_vocabulary(shards: list[Path], out: Path) -> Vocabulary:
    word_counts: Counter[str] = Counter()
    mid_sentence: Counter[str] = Counter()
    for shard in shards:
        uses = load_array(shard, "uses").tolist()
        for spelling, (total, inside) in zip(load_json(shard, "spellings"), uses, strict=True):
            if REDACTED not in spelling:
                word_counts[spelling.lower()] += total
                mid_sentence[spelling] += inside
    usual: dict[str, str] = {}
    for spelling in sorted(mid_sentence, key=lambda spelling: (mid_sentence[spelling], spelling)):
        capital_by_position = not mid_sentence[spelling] and spelling[1:] == spelling[1:].lower()
        usual[spelling.lower()] = spelling.lower() if capital_by_position else spelling
    words = sorted(word_counts, key=lambda word: (-word_counts[word], word))
    vocabulary = Vocabulary([usual[word] for word in words])
    vocabulary.save(out)
    save_array(
        out, "word_counts", np.array([0] * FIRST_WORD + [word_counts[word] for word in words], np.int64)
    )
    return vocabulary
