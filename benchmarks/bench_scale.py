"""Time, memory and disk of `rejoinder train --memory 4GB` on 0.1 and 1 million synthesised pairs."""

import json
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
import psutil
from harness import Result, Setting, require

from rejoinder.bot.settings import FORMAT_VERSION
from rejoinder.logs import read_logs
from rejoinder.storage.files import load_json
from rejoinder.storage.model_folder import current_files

SIZES = {"0.1M": 100_000, "1M": 1_000_000}
BUDGET = 4 * 10**9

_WORD = re.compile(r"([A-Za-z]+(?:'[a-z]+)?)")
_TURN_END, _CONVERSATION_END = "\x1f", "\x1e"
_HEAPS_EXPONENT = 0.6  # the vocabulary grows as this power of the text
_COMMON_WORDS = 2000  # which every copy spells alike
_REDRAWN = 0.12  # of the words of each copy
_SAMPLING_SECONDS = 0.02
_SAMPLES_PER_SEARCH = 10  # for child processes, which is slow


class Synthesiser:
    """Endless conversations: the real ones in a seeded order, and then altered copies of them.

    A copy draws some words again, from those that followed the same word elsewhere, which makes new n-grams.
    It also gives some rare words new spellings, as many as Heaps' law asks for.
    """

    def __init__(self, logs: Path) -> None:
        texts = [
            _TURN_END.join(" ".join(turn.text.split()) for turn in conversation.turns) + _CONVERSATION_END
            for conversation in read_logs(logs)
        ]
        random.Random(0).shuffle(texts)
        ids: dict[str, int] = defaultdict(count().__next__)
        pieces = array("i")
        for text in texts:
            pieces.extend(map(ids.__getitem__, _WORD.split(text)))
        self._pieces, self._spellings = np.array(pieces), np.array(list(ids), object)
        is_word = np.array([bool(_WORD.fullmatch(spelling)) for spelling in ids])
        by_frequency = np.argsort(-np.bincount(self._pieces), kind="stable")
        self._rare = by_frequency[is_word[by_frequency]][_COMMON_WORDS:]
        places = np.flatnonzero(is_word[self._pieces])
        order = np.argsort(self._pieces[places[:-1]], kind="stable")
        self._places, self._word_before = places[1:][order], self._pieces[places[:-1]][order]

    def conversations(self) -> Iterator[list[str]]:
        for copy in count():
            generator = np.random.default_rng(copy)
            pieces = self._redraw(generator) if copy else self._pieces
            spellings = self._respell(copy, generator) if copy else self._spellings
            for text in "".join(spellings[pieces].tolist()).split(_CONVERSATION_END)[:-1]:
                yield text.split(_TURN_END)

    def write(self, pairs: int, path: Path) -> None:
        with path.open("wb") as file:
            for number, texts in enumerate(self.conversations()):
                turns = [{"speaker": "AB"[i % 2], "text": text} for i, text in enumerate(texts[: pairs + 1])]
                file.write(orjson.dumps({"id": f"c{number}", "turns": turns}) + b"\n")
                pairs -= len(turns) - 1
                if not pairs:
                    return

    def _redraw(self, generator: np.random.Generator) -> np.ndarray:
        chosen = np.flatnonzero(generator.random(len(self._places), np.float32) < _REDRAWN)
        first, end = (
            np.searchsorted(self._word_before, self._word_before[chosen], side) for side in ("left", "right")
        )
        pieces = self._pieces.copy()
        pieces[self._places[chosen]] = self._pieces[self._places[generator.integers(first, end)]]
        return pieces

    def _respell(self, copy: int, generator: np.random.Generator) -> np.ndarray:
        share = (copy + 1) ** _HEAPS_EXPONENT - copy**_HEAPS_EXPONENT
        chosen = self._rare[generator.random(len(self._rare)) < share]
        spellings = self._spellings.copy()
        spellings[chosen] = [
            word[: len(word) // 2 + 1] + other[len(other) // 2 - 1 :].lower()
            for word, other in zip(spellings[chosen], generator.permutation(spellings[chosen]), strict=True)
        ]
        return spellings


def measure_training(logs: Path, bot: Path, budget: int = BUDGET) -> tuple[float, dict[str, Any]]:
    """The seconds that the command takes, and its other figures. Memory is summed over all its processes."""
    command = ["train", str(logs), "-o", str(bot), "--memory", f"{budget / 1e6}MB", "--json"]
    began, cpu_before, steps = time.perf_counter(), _cpu_of_children(), [_Step("Starting")]
    process = psutil.Popen(
        [sys.executable, "-m", "rejoinder", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    follower = threading.Thread(target=_follow, args=(process.stderr, bot, steps))
    follower.start()
    for resident in _resident_bytes(process):
        steps[-1].memory = max(steps[-1].memory, resident)
    follower.join()
    require(process.returncode == 0, f"training ended with: {steps[-1].name}")
    steps.append(_Step("The end"))
    by_step: dict[str, list[float]] = defaultdict(lambda: [0, 0])
    for step, following in pairwise(steps):
        seconds, megabytes = by_step[step.name]
        seconds += following.began - step.began
        by_step[step.name] = [round(seconds, 1), max(megabytes, round(step.memory / 1e6))]
    return steps[-1].began - began, {
        "cpu_seconds": _cpu_of_children() - cpu_before,
        "peak_mb": round(max(step.memory for step in steps) / 1e6),
        "budget_mb": round(budget / 1e6),
        "work_mb": round(max(step.disk for step in steps) / 1e6),
        "bot_mb": round(_bytes_under(bot) / 1e6),
        "replies": json.loads(process.stdout.read())["replies"],
        "words": len(load_json(current_files(bot, "bot", FORMAT_VERSION), "vocabulary")),
        "ngrams": load_json(current_files(bot, "bot", FORMAT_VERSION) / "smt", "ngrams")["starts"][-1],
        "seconds_and_mb_by_step": dict(by_step),
    }


class _Step:
    def __init__(self, name: str) -> None:
        self.name, self.began, self.memory, self.disk = name, time.perf_counter(), 0, 0


def _follow(messages: IO[str], bot: Path, steps: list[_Step]) -> None:
    for line in messages:
        steps.append(_Step(line.strip().rstrip(".")))
        with suppress(OSError):  # a stage was renamed meanwhile
            steps[-1].disk = _bytes_under(bot)


def _resident_bytes(process: psutil.Popen) -> Iterator[int]:
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            for _ in range(_SAMPLES_PER_SEARCH):
                yield sum(member.memory_info().rss for member in family)
                time.sleep(_SAMPLING_SECONDS)


def _cpu_of_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def _bytes_under(folder: Path) -> int:
    """A file with two names counts once."""
    found = (path.stat() for path in folder.rglob("*"))
    return sum({status.st_ino: status.st_size for status in found}.values())


def synthesise(setting: Setting, sizes: dict[str, int]) -> dict[str, Path]:
    logs = {name: setting.work / f"scale-{name}.jsonl" for name in sizes}
    if missing := [name for name in sizes if not logs[name].exists()]:
        synthesiser = Synthesiser(setting.data / "conversations" / "en")
        for name in missing:
            synthesiser.write(sizes[name], setting.work / "scale.part")
            (setting.work / "scale.part").rename(logs[name])
    return logs


def run(setting: Setting, sizes: dict[str, int] = SIZES) -> Iterator[Result]:
    """Each size is trained once, whatever `--repeats` says."""
    for name, logs in synthesise(setting, sizes).items():
        bot = setting.work / "scale-bot"
        shutil.rmtree(bot, ignore_errors=True)
        seconds, details = measure_training(logs, bot)
        yield Result(f"scale-{name}", seconds, details=details)
