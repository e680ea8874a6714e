"""Whatever a file holds, a reader gives well-formed conversations or one clear error."""

import gzip
import json
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest

from rejoinder.errors import InputError
from rejoinder.logs import read_exchanges, read_logs
from rejoinder.logs.formats import FORMATS

SAMPLES = sorted((Path(__file__).parent / "samples").iterdir())
SCRAPS = [
    *"\n\r\t\0\"',;:|[]{}<>-&*#\\ \u200e\ufeff²٣",
    *(
        "\n\n",
        "null",
        "1e999",
        "-1",
        "9" * 30,
        "NaN",
        "\\ud83d",
        "\\udc00",
        "31/02/24",
        "25:61",
        "0000-00-00",
    ),
    *("<br>", "> ", "system", "note", "agent", "&a ", "*a", "- - ", "!!x ", "&#55357;", "1.0E+9", "令和"),
]
VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    1e300,
    "",
    " ",
    "x",
    [],
    {},
    [None],
    [[]],
    [{}],
    {"text": []},
    "system",
    "assistant",
]


def damaged_text(text, rng):
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(pieces) + 1)
        pieces[at : at + rng.choice([0, 1, 1, 20])] = rng.choice(
            [[], [rng.choice(SCRAPS)], rng.choices(pieces or [""], k=2)]
        )
    return "".join(pieces)


def damaged_value(value, rng):
    if rng.random() < 0.04:
        return rng.choice(VALUES)
    if isinstance(value, dict):
        return {key: damaged_value(inner, rng) for key, inner in value.items() if rng.random() > 0.03}
    return [damaged_value(inner, rng) for inner in value] if isinstance(value, list) else value


def damaged(sample, rng):
    text = sample.read_text(encoding="utf-8")
    if sample.suffix.startswith(".json") and rng.random() < 0.7:
        documents = text.splitlines() if sample.suffix == ".jsonl" else [text]
        return "\n".join(json.dumps(damaged_value(json.loads(one), rng)) for one in documents).encode()
    data = bytearray(
        damaged_text(text, rng).encode(rng.choice(["utf-8"] * 4 + ["utf-16", "cp932"]), "replace")
    )
    if rng.random() < 0.1:
        data = bytearray(gzip.compress(data, mtime=0))
    if data and rng.random() < 0.1:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def check(path, rng):
    """Whether the file was read."""
    options = rng.choice(
        [{}] * 6 + [{"format": rng.choice(FORMATS)}, {"two_party": True}, {"agents": ["Tom"]}]
    )
    try:
        if rng.random() < 0.1:
            return bool(list(read_exchanges(path, need_label=True)))
        conversations = list(read_logs(path, **options))
    except InputError as error:
        assert str(error).startswith(str(path))
        return False
    for found in conversations:
        assert 0 <= found.inherited <= len(found.turns) > 0
        assert all(turn.speaker and turn.text == turn.text.strip() for turn in found.turns)
        assert found.turns[0].text and all(turn.text or turn.role == "assistant" for turn in found.turns)
        assert all(one.speaker != other.speaker for one, other in pairwise(found.turns))
    if records := [found.to_record() for found in conversations]:
        again = path.with_name("again.jsonl")
        again.write_bytes("\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode())
        assert [found.to_record() for found in read_logs(again)] == records
    return True


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_damaged_sample_is_read_or_refused(sample, write):
    rng = random.Random(sample.name)
    assert sum(check(write(sample.name, damaged(sample, rng)), rng) for _ in range(60)) > 5
