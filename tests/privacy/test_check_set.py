"""Recall and over-withholding on planted details. `pytest -rP` shows the figures and the misses."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from rejoinder.conversation import Conversation, Turn
from rejoinder.privacy import Screen, fill

PLANTED = re.compile("⟦(.*?)⟧")
STRANGER = ["Hello", "Hello, how can I help?", "I have a question."]


def conversations(name):
    for block in (Path(__file__).parent / name).read_text(encoding="utf-8").split("\n\n")[1:]:
        rows = [re.fullmatch(r"(.) (.+?): (.*)", line).groups() for line in block.splitlines()]
        yield [(mark, speaker, text.replace(r"\n", "\n")) for mark, speaker, text in rows]


def is_gone(value, stored):
    """No word of the value is left."""
    return not any(
        re.search(rf"(?<![a-zA-Z0-9]){word}(?![a-zA-Z0-9])", stored)
        for word in re.findall(r"\w{3,}", value) or [value]
    )


def outcomes(rows):
    texts = [PLANTED.sub(r"\1", text) for _, _, text in rows]
    code = "ja" if re.search("[ぁ-ん]", "".join(texts)) else "en"
    turns = tuple(Turn(speaker, text) for (_, speaker, _), text in zip(rows, texts, strict=True))
    for (mark, _, marked), text, turn in zip(
        rows, texts, Screen(code).screen(Conversation("c", turns)), strict=True
    ):
        said = None if turn.withheld else fill(turn.template, STRANGER, code) if turn.template else turn.text
        for value in PLANTED.findall(marked):
            yield "details redacted", is_gone(value, f"{turn.text} {turn.template}"), value
        if mark == "!":
            yield "private replies held back", said is None, text
        elif mark == "~":
            yield "usable without the name", said is not None and said != text, text
        elif mark == "=":
            yield "general replies kept", said == text, text


MEASURES = (
    "details redacted",
    "private replies held back",
    "usable without the name",
    "general replies kept",
)
FLOORS = {
    "planted_development.txt": (0.99, 0.99, 0.97, 0.97),
    "support_development.txt": (0.97, 0.98, 0.93, 0.98),
    "support_held_out.txt": (0.87, 0.92, 0.9, 0.92),
    "general_held_out.txt": (None, None, None, 0.9),
}


@pytest.mark.parametrize("name", FLOORS)
def test_planted_details_are_found_and_general_facts_stay(name):
    results = defaultdict(list)
    for rows in conversations(name):
        for measure, is_right, text in outcomes(rows):
            results[measure].append((is_right, text))
    for measure, floor in zip(MEASURES, FLOORS[name], strict=True):
        if floor is None:
            continue
        cases = results[measure]
        missed = [text for is_right, text in cases if not is_right]
        shown = "not shown" if "held_out" in name else missed  # reading them would spoil the estimate
        sys.stdout.write(f"{measure}: {len(cases) - len(missed)} of {len(cases)}; missed {shown}\n")
        share = 1 - len(missed) / len(cases)
        assert share >= floor, shown
