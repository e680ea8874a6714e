"""Build src/rejoinder/privacy/words/wording.json.gz: the weights of the screen's three linear models.

Sources: the model-labelled examples in privacy_examples/, filled in by Faker; the development sets in
tests/privacy/; WordNet; and the public conversations. Run privacy_words.py first.
"""

import argparse
import gzip
import re
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import orjson
from faker import Faker
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from rejoinder.privacy.details import find_details
from rejoinder.privacy.mentions import read
from rejoinder.privacy.names import find_names
from rejoinder.privacy.passage import Passage
from rejoinder.privacy.patterns import NAME, Cover, Line
from rejoinder.privacy.sentences import sentences_of
from rejoinder.privacy.strays import context_of
from rejoinder.privacy.stretches import Stretch, unusual_stretches
from rejoinder.privacy.wording import OPENING, opening_features, sentence_features

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "recipes" / "privacy_examples"
DEVELOPMENT = [ROOT / "tests" / "privacy" / f"{name}_development.txt" for name in ("planted", "support")]
OUT = ROOT / "src" / "rejoinder" / "privacy" / "words" / "wording.json.gz"
TASKS = ("en/task-star", "en/task-sgd", "en/task-taskmaster4")
CHATS = (
    *("en/self-dialogue", "en/chitchat", "en/topical-chat", "en/casino", "en/crd3"),
    *("en/synthetic-persona-chat", "ja/real-persona-chat", "ja/multi-party-chat", "ja/jmrd"),
)
LOCALES = (
    "en_US en_GB en_IN en_IE en_NZ en_NG en_KE de_DE fr_FR es_MX es_ES pt_BR nl_NL pl_PL tr_TR sv_SE"
    " fi_FI id_ID ro_RO cs_CZ"
)
CODES = (
    "#### ##### ###### ?-#### ??##### ??-####-## ###-### ?#?#?# ??##??? ???### #?##?? ###/??/## ?### ??##_???"
)
ANSWER_STARTS = (
    "",
    "",
    "1.",
    "Here are 5 ways:",
    "Sure, here is an example:",
    "There are several you can use.",
)
PLANTED = re.compile("⟦(.*?)⟧")
FILLINGS = 16  # of each example turn
SAMPLED = 1500  # conversations of each public set


class Row(NamedTuple):
    mark: str
    speaker: str
    text: str


class Example(NamedTuple):
    features: Iterable[str]
    label: bool
    weight: float = 1


def lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("# ")]


def marked(path: Path) -> Iterator[list[Row]]:
    for block in "\n".join(lines(path)).strip().split("\n\n"):
        yield [Row(line[0], *line[2:].replace(r"\n", "\n").split(": ", 1)) for line in block.splitlines()]


def public(data: Path, name: str) -> list[list[dict[str, str]]]:
    """Every third conversation at most, so that the rest can measure what screening costs."""
    with gzip.open(data / "conversations" / f"{name}.jsonl.gz") as records:
        return [orjson.loads(record)["turns"] for record in islice(records, 0, 3 * SAMPLED, 3)]


def errand_examples(checked: list[list[Row]], replies: list[Row], logs: dict) -> Iterator[Example]:
    random = Random(0)
    for rows in checked:
        texts = [PLANTED.sub(r"\1", row.text) for row in rows]
        private = [at for at, row in enumerate(rows) if row.mark == "!" or PLANTED.search(row.text)]
        yield Example(opening_features(texts), bool(private), 3)
        if private:  # or a short conversation would pass for an FAQ's row
            yield Example(opening_features(texts[: max(private[0] + 1, 2)]), True, 2)
    for is_ascii in (True, False):
        texts = [text for _, _, text in replies if text.isascii() == is_ascii and not text.islower()]
        news = [text for mark, _, text in replies if text.isascii() == is_ascii and mark == "!"]
        for text in news:
            yield Example(opening_features([text, *random.sample(texts, random.randint(0, 2))]), True)
    for name, conversations in logs.items():
        for turns in conversations:
            opening = [turn["text"] for turn in turns[: random.randint(2, OPENING + 2)]]
            yield Example(opening_features(opening), name in TASKS, 0.3 if name in TASKS else 0.5)


def lesson_examples(data: Path) -> Iterator[Example]:
    """A request for knowledge is no errand either. WordNet's glosses stand in for the answer."""
    with tarfile.open(data / "lexicon" / "wordnet-3.0.tar.gz") as archive:
        rows = archive.extractfile("wordnet30/data.noun").read().decode().splitlines()
    entries = [(row.split()[4].replace("_", " "), row.partition("| ")[2]) for row in rows if row[0] != " "]
    random = Random(0)
    for request in lines(EXAMPLES / "requests.txt") * FILLINGS:
        subjects, glosses = zip(*random.sample(entries, 3), strict=True)
        answer = " ".join([random.choice(ANSWER_STARTS), *glosses])
        yield Example(opening_features([request.format(*subjects), answer]), False, 0.4)


def with_signs(turns: list[tuple[str, str]]) -> Iterator[list[tuple[str, set[str]]]]:
    """For each speaker's turn, the text and the features of each of its sentences."""
    for reading in read(turns, lambda text, asked, _: Passage(text, asked, in_errand=False)):
        plain = reading.passage.line.plain
        yield [
            (
                plain[each.start : each.end].strip(),
                {*sentence_features(each.lower), *each.signs, *reading.question_signs()},
            )
            for each in reading.passage.sentences
        ]


def personal_examples(checked: list[list[Row]], logs: dict) -> Iterator[Example]:
    for rows in checked:
        turns = with_signs([(row.speaker, PLANTED.sub(r"\1", row.text)) for row in rows])
        for row, sentences in zip(rows, turns, strict=True):
            if row.mark == "!":
                # Of "Thanks. It left on Monday." only one sentence is personal: most often the longest.
                yield Example(max(sentences, key=lambda sentence: len(sentence[0]))[1], True)
            elif row.mark != ".":
                yield from (Example(features, False) for _, features in sentences)
    yield from _agents_sentences(logs)


def _agents_sentences(logs: dict) -> Iterator[Example]:
    """Stock phrases are no one's own, nor are listings and forecasts that never mention the customer."""
    uses: Counter[str] = Counter()
    features: dict[str, set[str]] = {}
    for turns in (turns for name in TASKS for turns in logs[name]):
        signed = with_signs([(turn["speaker"], turn["text"]) for turn in turns])
        said = {
            text: found
            for turn, each in zip(turns, signed, strict=True)
            if turn["speaker"] == "B"
            for text, found in each
        }
        uses.update(said.keys())
        features.update(said)
    for text, count in uses.items():
        if not re.search("[0-9]| [A-Z][a-z]", text):
            yield Example(features[text], False, min(count / 40, 3))
        elif not re.search(
            r"(?i)\byour\b|account|confirm|transfer|total|book|reserv|away|\byou\b.*[?]|pick you", text
        ):
            yield Example(features[text], False, min(count / 50, 1))


class Inventor:
    """Fills the letters of an example turn."""

    def __init__(self) -> None:
        Faker.seed(0)
        self._random = Random(0)
        self._fakers = [Faker(locale) for locale in LOCALES.split()]
        self._japanese = Faker("ja_JP")
        rows = (line.split(" ", 2) for line in lines(EXAMPLES / "things.txt"))
        self._things = {(letter, code == "ja"): names.split("|") for letter, code, names in rows}

    def filled(self, turn: str) -> str:
        is_japanese = bool(re.search("[ぁ-ん]", turn)) or (turn == "{N}" and self._random.random() < 0.5)
        text = re.sub("{(.)}", lambda slot: self._value(slot[1], is_japanese), turn)
        is_typed_small = self._random.random() < (0.7 if turn.split()[0].islower() else 0.15)
        return text.lower() if is_typed_small else text

    def _value(self, letter: str, is_japanese: bool) -> str:
        choose = self._random.choice
        if (letter, is_japanese) in self._things:
            return choose(self._things[letter, is_japanese])
        fake = choose(self._fakers)
        if letter == "C":
            value = fake.bothify(choose(CODES.split())).upper().replace("_", " ")
        elif letter == "S":
            word = self._fakers[0].word
            value = (
                choose([word(), word().title()])
                + fake.numerify(choose(["##", "_##", "####", "#"]))
                + choose(["", "", word()])
            )
        elif letter == "B":
            born = date(1940, 1, 1) + timedelta(self._random.randrange(25_000))
            value = born.strftime(choose(["%d %B %Y", "%B %d %Y", "%dth %b %Y", "%d/%m/%Y", "%d.%m.%y"]))
        elif letter == "A":
            street = f"{self._random.randint(1, 300)} {self._fakers[0].word().title()}"
            value = choose([fake.street_address().replace("\n", ", ")] * 4 + [street])
            value += choose(["", f", {fake.city()}"])
        elif is_japanese:
            value = self._japanese_name(letter == "N")
        else:
            value = choose([self._given_name(fake)] * 3 + [fake.last_name()])
            value = (
                f"{value} {choose([fake.last_name(), self._given_name(fake)])}" if letter == "N" else value
            )
        return f"⟦{value}⟧"

    def _given_name(self, fake: Faker) -> str:
        """The word lists hold all of Faker's given names, and the model is for those that they lack."""
        one, other = fake.first_name(), self._random.choice(self._fakers).first_name()
        return one if self._random.random() < 0.4 else one[:3] + other[2:].lower()

    def _japanese_name(self, is_full: bool) -> str:
        fake, choose = self._japanese, self._random.choice
        unlisted = (
            fake.last_name()[0] + choose(["", "之", "ノ", fake.first_name()[-1]]) + fake.last_name()[-1]
        )
        family = choose([fake.last_name(), unlisted])
        if is_full:
            return choose(
                [family + choose([" ", ""]) + fake.first_name()] * 2
                + [fake.kana_name(), _in_hiragana(fake.kana_name())]
            )
        return choose(
            [
                family,
                family,
                fake.first_name()[0],
                fake.first_name(),
                fake.first_kana_name(),
                _in_hiragana(fake.first_kana_name()),
            ]
        )


def _in_hiragana(katakana: str) -> str:
    return re.sub("[ァ-ン]", lambda letter: chr(ord(letter[0]) - ord("ア") + ord("あ")), katakana)


def stretches(text: str, personal: dict[str, int]) -> Iterator[tuple[Stretch, bool]]:
    """The unusual stretches of a turn, and whether each is planted."""
    line = Line(PLANTED.sub(r"\1", text))
    places = [
        (match.start() - 2 * n, match.end() - 2 * n - 2) for n, match in enumerate(PLANTED.finditer(text))
    ]
    planted = Cover(line, places)
    for stray in unusual_stretches(line, Cover(line)):
        sentence = next(each for each in sentences_of(line) if stray.start < each.end)
        odds = sum(personal.get(feature, 0) for feature in sentence_features(sentence.lower)) / 100
        yield (
            stray._replace(features=stray.features + context_of(stray, planted, odds)),
            planted.touches(*stray[:2]),
        )


def stray_examples(rows: list[Row], logs: dict, personal: dict[str, int]) -> Iterator[Example]:
    inventor = Inventor()
    invented = [inventor.filled(turn) for turn in lines(EXAMPLES / "turns.txt") for _ in range(FILLINGS)]
    for texts, weight in (([row.text for row in rows], 1), (invented, 4 / FILLINGS)):
        for text in texts:
            yield from (Example(stray.features, label, weight) for stray, label in stretches(text, personal))
    for name, conversations in logs.items():
        said = {
            turn["text"] for turns in conversations for turn in turns[: None if name in TASKS else OPENING]
        }
        for line in map(Line, sorted(said)):
            if not (find_details(line)[0] or find_names(line, asked=name in TASKS, with_guesses=False)[0]):
                for stray, _ in stretches(line.text, personal):
                    if _is_harmless(stray, name):
                        yield Example(stray.features, False, 0.05 if name in TASKS else 0.02)


def _is_harmless(stray: Stretch, source: str) -> bool:
    """Whether a stretch of a public conversation is almost surely a venue, a title or a typing slip."""
    features = set(stray.features)
    if "ja" in features:
        return not any(re.search("common|rare|either|parts", each) for each in features if each[0] in "hk")
    if stray.kind != NAME:
        return False
    if (
        source in TASKS
        and "name above -3" not in features
        and not features & {"< to", "< with", "< for", "< of", "< ,", "< ^"}
    ):
        return True
    if features & {
        "< the",
        "< a",
        "< at",
        "< in",
        "< on",
        "< towards",
        "< called",
        "is small unlisted",
        "is small either",
    }:
        return True
    is_interjection = {"< ^", "is title unlisted"} <= features and source not in TASKS
    return is_interjection or any(each.startswith("has ") for each in features)


def fitted(examples: Iterable[Example], strength: float) -> dict[str, int]:
    features, labels, weights = zip(*examples, strict=True)
    # A feature of one example alone says little, and could be someone's name.
    counter = CountVectorizer(
        analyzer=lambda found: sorted(each for each in found if not each[:1].isdigit()), min_df=2
    )
    model = LogisticRegression(C=strength, fit_intercept=False, max_iter=1000)
    model.fit(counter.fit_transform(features), labels, np.array(weights))
    hundredths = np.rint(100 * model.coef_[0]).astype(int).tolist()
    return {
        name: n for name, n in zip(counter.get_feature_names_out(), hundredths, strict=True) if abs(n) > 2
    }


def trained(checked: list[list[Row]], logs: dict, data: Path) -> dict[str, dict[str, int]]:
    written = [
        Row(line[0], "", line[2:]) for code in ("en", "ja") for line in lines(EXAMPLES / f"{code}.txt")
    ]
    rows = [row for conversation in checked for row in conversation]
    personal = fitted(personal_examples(checked + [[row] for row in written], logs), 1)
    return {
        "errand": fitted([*errand_examples(checked, written, logs), *lesson_examples(data)], 0.5),
        "personal": personal,
        "stray": fitted(stray_examples(written + rows, logs, personal), 0.7),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    checked = [
        conversation
        for path in (*DEVELOPMENT, EXAMPLES / "conversations.txt", EXAMPLES / "general.txt")
        for conversation in marked(path)
    ]
    models = trained(checked, {name: public(data, name) for name in TASKS + CHATS}, data)
    OUT.write_bytes(gzip.compress(orjson.dumps(models), mtime=0))
    print({name: len(weights) for name, weights in models.items()})


if __name__ == "__main__":
    main()
