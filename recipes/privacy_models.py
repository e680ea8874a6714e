"""Build privacy's two models and its lists of everyday words, and print how they do on unseen examples.

Writes src/rejoinder/privacy/weights.json.gz and src/rejoinder/lang/*/everyday.json.gz.
Run privacy_names.py first.
"""

import argparse
import gzip
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import orjson
from faq_data import EXAMPLES as FAQ_EXAMPLES
from faq_data import read_written
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from rejoinder.conversation import Conversation, Turn
from rejoinder.lang import get_language
from rejoinder.lang.ja.text import dictionary
from rejoinder.lang.lexicon import Table
from rejoinder.privacy import Screen, models
from rejoinder.privacy.customers import NOT_CHAT, SURELY_CHAT
from rejoinder.privacy.models import OPENING, opening_features, sentence_features
from rejoinder.privacy.passage import LEANING
from rejoinder.privacy.screen import Sentence
from rejoinder.privacy.templates import unfilled
from rejoinder.privacy.words import KIN, NAMES, SENSITIVE, name_class, word_of

ROOT = Path(__file__).parents[1]
EXAMPLES, PACKAGE = ROOT / "recipes" / "privacy_examples", ROOT / "src" / "rejoinder"
TASKS = ("en/task-star", "en/task-sgd", "en/task-taskmaster4")
CHATS = {
    "en": ("en/self-dialogue", "en/chitchat", "en/topical-chat", "en/synthetic-persona-chat", "en/crd3"),
    "ja": ("ja/real-persona-chat", "ja/multi-party-chat"),
}
FROM_DOCUMENTS = "support/en-mtrag"
FAQS = {"en": 116, "ja": 65}  # the first so many of the model-written ones
PASSED = 0.015  # of private sentences, by SURELY_PLAIN
SAMPLED = 1500  # conversations of each public set
PLANTED = re.compile("⟦(.*?)⟧")
# Passwords and addresses are made of nouns for things like these, and so is what an agent looks up.
CONCRETE = re.compile(r"noun\.(?:animal|plant|body|food|substance|artifact|object|location|person|state)")
COURTESY = re.compile(r"(?i)\b(?:please|thank|welcome|enjoy|have an? \w+ day|pleasure|glad|bye)")
LISTING = re.compile(r"(?i)(?:yes,? |no,? )?(?:it|they|the \w+|there|i found)(?:'s| is| are| has| have| do)")
PRICE = re.compile(r"(?i)\$|cost|price|dollars")
LOOKED_UP = (
    "north south east west centre center red green blue yellow purple pink orange 東 西 南 北 赤 青 緑"
)


class Row(NamedTuple):
    mark: str
    speaker: str
    text: str


class Example(NamedTuple):
    features: Iterable[str]
    label: bool
    weight: float = 1
    group: int = -1  # of the model-labelled ones, which are scored


def lines(name: str) -> list[str]:
    text = (EXAMPLES / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("# ")]


def labelled() -> Iterator[list[Row]]:
    """Conversations, and then single replies."""
    for name in "conversations", "general":
        for block in "\n".join(lines(name)).strip().split("\n\n"):
            yield [Row(line[0], *line[2:].replace(r"\n", "\n").split(": ", 1)) for line in block.splitlines()]
    yield from ([Row(line[0], "", line[2:])] for code in ("en", "ja") for line in lines(code))


def public(data: Path, name: str) -> list[list[Row]]:
    """Every third conversation at most, so that the rest can measure what the rule costs."""
    with gzip.open(data / "conversations" / f"{name}.jsonl.gz") as records:
        sampled = [orjson.loads(record)["turns"] for record in islice(records, 0, 3 * SAMPLED, 3)]
    return [[Row(".", turn["speaker"], turn["text"]) for turn in turns[:40]] for turns in sampled]


def code_of(text: str) -> str:
    return "ja" if re.search("[ぁ-ヶ一-龥]", text) else "en"


def tokens_of(text: str) -> list[str]:
    return get_language(code_of(text)).tokenise(text)


def sentences_of(rows: list[Row], screen: Screen) -> Iterator[tuple[Row, list[Sentence]]]:
    turns = tuple(Turn(row.speaker, PLANTED.sub(r"\1", row.text)) for row in rows)
    for row, turn in zip(rows, screen.read(Conversation("", turns)), strict=True):
        yield row, [sentence for sentence in turn.sentences if sentence.literal.strip()]


def features_of(sentence: Sentence) -> set[str]:
    return sentence_features(tokens_of(unfilled(sentence.literal)), sentence.asked)


def particular_examples(written: list[list[Row]], tasks: list[list[Row]]) -> Iterator[Example]:
    screen = Screen("en")
    for group, rows in enumerate(written):
        for row, sentences in sentences_of(rows, screen):
            if row.mark == "!" and sentences:
                # Of "Thanks. It left on Monday." only one sentence is particular: most often the longest.
                yield Example(features_of(max(sentences, key=lambda each: len(each.text))), True, 1, group)
            elif row.mark != ".":
                yield from (Example(features_of(each), False, 1, group) for each in sentences)
    # Of public agents' sentences, a statement with a figure or a venue was looked up, and a question is not.
    uses = Counter(
        sentence
        for rows in tasks
        for row, sentences in sentences_of(rows, screen)
        if row.speaker == "B"
        for sentence in sentences
    )
    for sentence, count in uses.items():
        if sentence.is_question or COURTESY.search(sentence.text):
            if all(each.slot for each in sentence.mentions):
                yield Example(features_of(sentence), False, min(0.05 * count, 3))
        elif (LISTING.match(sentence.text) or sentence.mentions) and not PRICE.search(sentence.text):
            yield Example(features_of(sentence), True, 0.02)


def policy_examples(conversations: Iterable[list[Row]], weight: float) -> Iterator[Example]:
    """Answers that were written for everyone. "It has a garden" is not general without its question."""
    screen = Screen("en")
    for asked, answer in (pair for rows in conversations for pair in pairwise(rows)):
        if answer.speaker == "B" and "{{" not in answer.text:
            _, (_, sentences) = sentences_of([asked, answer], screen)
            whole = (each for each in sentences if not LEANING.match(each.text.lower()))
            yield from (Example(features_of(each), False, weight) for each in whole)


def written_faqs() -> Iterator[list[Row]]:
    for code, count in FAQS.items():
        for faq in read_written(FAQ_EXAMPLES / f"{code}.txt")[:count]:
            yield [
                Row(".", speaker, text) for row in faq.rows for speaker, text in zip("AB", row, strict=True)
            ]


def chat_examples(written: list[list[Row]], logs: dict[str, list[list[Row]]]) -> Iterator[Example]:
    random = Random(0)
    for group, rows in enumerate(written):
        is_among_friends = {row.speaker for row in rows} == {"A", "B"}
        if len(rows) > 1 or rows[0].mark == "!":
            texts = [PLANTED.sub(r"\1", row.text) for row in rows]
            yield Example(opening_features(texts), is_among_friends, 2 if len(rows) > 1 else 0.5, group)
    for group, line in enumerate(lines("friends"), len(written)):
        yield Example(opening_features(line.split(" | ")), True, 4, group)
    for name, conversations in logs.items():
        for rows in conversations:
            opening = [row.text for row in rows[: random.randint(2, OPENING + 2)]]
            yield Example(opening_features(opening), name not in TASKS, 0.3)


def fitted(
    examples: list[Example], strength: float, thresholds: dict[str, float], anchor: float | None = None
) -> dict[str, int]:
    """With an `anchor`, the bias is set so that PASSED of unseen positives fall below it."""
    features, *columns = zip(*examples, strict=True)
    labels, weights, groups = map(np.array, columns)
    # A feature of one example alone says little, and could be someone's name.
    counter = CountVectorizer(
        analyzer=lambda found: [each for each in found if not each[:1].isdigit()], min_df=2
    )
    matrix = counter.fit_transform(features)
    model = LogisticRegression(C=strength, fit_intercept=False, solver="liblinear", random_state=0)
    scored, odds = np.flatnonzero(groups >= 0), np.zeros(len(labels))
    for _, fold in GroupKFold(5).split(scored, groups=groups[scored]):
        rest = np.setdiff1d(np.arange(len(labels)), scored[fold])
        model.fit(matrix[rest], labels[rest], weights[rest])
        odds[scored[fold]] = model.decision_function(matrix[scored[fold]])
    shift = 0 if anchor is None else anchor - np.quantile(odds[scored[labels[scored]]], PASSED)
    odds += shift
    for name, threshold in thresholds.items():
        below = [np.mean(odds[scored[labels[scored] == label]] < threshold) for label in (False, True)]
        print(
            f"  below {name} ({threshold}): {below[0]:.1%} of the negatives, {below[1]:.1%} of the positives"
        )
    model.fit(matrix, labels, weights)
    model.coef_[0, counter.vocabulary_[""]] += shift
    hundredths = np.rint(100 * model.coef_[0]).astype(int).tolist()
    return {
        name: n for name, n in zip(counter.get_feature_names_out(), hundredths, strict=True) if abs(n) > 2
    }


def spread(conversations: Iterable[list[Row]]) -> Counter[str]:
    """How many conversations have each token, not counting those with a capital in mid-sentence."""
    counts: Counter[str] = Counter()
    for rows in conversations:
        turns = [tokens_of(PLANTED.sub("", row.text)) for row in rows if row.mark != "!"]
        counts.update(
            {
                token.lower()
                for tokens in turns
                for before, token in zip([".", *tokens], tokens, strict=False)
                if token == token.lower() or before in ".!?"
            }
        )
    return counts


def everyday_words(
    code: str, written: Counter[str], tasks: Counter[str], chats: Counter[str]
) -> dict[str, str]:
    """Words that desks use, and the commoner words of chat that name no kind of thing."""
    table = Table(PACKAGE / "lang" / code / "lexicon.tsv.gz")
    listed = {
        token for line in lines("desk_words") for each in line.split() for token in (each, *tokens_of(each))
    }
    desk, common = set(), set()
    for token in {*listed, *written, *tasks, *chats}:
        word = word_of(token)
        if code_of(token) != code or word.is_grammar or word.is_figure or word.tag in (KIN, SENSITIVE):
            continue
        parts = [each.part_of_speech() for each in dictionary().lookup(token)] if code == "ja" else []
        is_proper = bool(parts) and all(part[1] == "固有名詞" for part in parts)
        if name_class(word.lower) in NAMES or is_proper or word.stem in LOOKED_UP.split():
            continue
        sense = table.sense("NOUN", token) or table.sense("NOUN", word.stem)
        is_a_thing = bool(sense and CONCRETE.fullmatch(sense.category))
        if code == "ja" and not sense:
            is_a_thing = all(part[0] == "名詞" and part[2] == "一般" for part in parts)
        at_desks = written[token] + min(tasks[token] // 20, 2)
        if token in listed or (at_desks >= 8 and (not is_a_thing or at_desks >= 16)):
            desk.add(word.stem)
        elif at_desks >= 2 or (not is_a_thing and at_desks + chats[token] // 5 >= 2):
            common.add(word.stem)
    return {"desk": " ".join(sorted(desk)), "common": " ".join(sorted(common - desk))}


def save(path: Path, value: object) -> None:
    path.write_bytes(gzip.compress(orjson.dumps(value), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    written = list(labelled())
    logs = {name: public(data, name) for name in (*TASKS, *CHATS["en"], *CHATS["ja"])}
    tasks = [rows for name in TASKS for rows in logs[name]]
    at_desks, in_faqs = (spread(written), spread(tasks)), spread(written_faqs())
    for code, names in CHATS.items():
        elsewhere = spread(rows for name in names for rows in logs[name]) + in_faqs + in_faqs
        words = everyday_words(code, *at_desks, elsewhere)
        save(PACKAGE / "lang" / code / "everyday.json.gz", words)
        print(code, {name: len(stems.split()) for name, stems in words.items()})
    print("particular, by five-fold cross-validation on the model-labelled sentences:")
    bar_names = "POLICY", "SURELY_PLAIN", "PLAIN", "LIKELY_PLAIN", "SURELY_PARTICULAR"
    examples = [
        *particular_examples(written, tasks),
        *policy_examples(written_faqs(), 0.4),
        *policy_examples(public(data, FROM_DOCUMENTS), 0.3),
    ]
    bars = {name: getattr(models, name) for name in bar_names}
    particular = fitted(examples, 0.5, bars, models.SURELY_PLAIN)
    print("chat, likewise:")
    chat = fitted(list(chat_examples(written, logs)), 0.5, {"NOT_CHAT": NOT_CHAT, "SURELY_CHAT": SURELY_CHAT})
    save(PACKAGE / "privacy" / "weights.json.gz", {"particular": particular, "chat": chat})


if __name__ == "__main__":
    main()
