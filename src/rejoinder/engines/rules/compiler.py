"""Compiles a folder of AIML into arrays and JSON that open without parsing."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from rejoinder.engines.rules.graph import PRIORITY, SET, WORD, Edge, GrowingGraph
from rejoinder.engines.rules.markup import Category, Content, read_categories, tags_in, text_in
from rejoinder.engines.rules.patterns import PatternError, PatternReader
from rejoinder.engines.rules.rulebook import BUILT_IN_MAPS, BUILT_IN_SETS, key_of
from rejoinder.engines.rules.substitutions import Substitutions
from rejoinder.engines.rules.tables import Tables
from rejoinder.engines.rules.tags import INERT, KNOWN
from rejoinder.engines.rules.text import Splitter, clean, has_words, is_plain
from rejoinder.errors import InputError
from rejoinder.lang import Language
from rejoinder.storage.files import save_array, save_json
from rejoinder.storage.ragged import Ragged

DEFAULTS = Path(__file__).parent / "defaults"
_NAMES_SHOWN = 5
_FILES_SAMPLED = 20
_RULES_SAMPLED = 300


@dataclass(frozen=True)
class RulesReport:
    rules: int
    files: int
    inert: dict[str, int]  # how often each tag that would run code, call out or touch a file occurs
    warnings: tuple[str, ...]  # one for each kind of fault, with its count and its first place


def compile_rules(aiml: Path, language: Language, out: Path) -> RulesReport:
    """Compile one AIML file, or a folder of them with its tables, into the folder `out`."""
    rule_files, other_files = _find_files(Path(aiml))
    tables = Tables()
    for path in [*sorted((DEFAULTS / language.code).glob("*.txt")), *other_files]:
        tables.read(path)
    compiler = _Compiler(tables)
    for path in rule_files:
        compiler.add_file(path)
    if not compiler.templates:
        causes = "".join(f" {warning}" for warning in compiler.warnings())
        raise InputError(
            f"{aiml} holds no usable rule.{causes} Give each <category> a <pattern> and a <template>."
        )
    out.mkdir(parents=True, exist_ok=True)
    compiler.save(out, language.code)
    inert = dict(sorted(compiler.inert.items()))
    return RulesReport(len(compiler.templates), len(rule_files), inert, tuple(compiler.warnings()))


def sample_texts(aiml: Path) -> list[str]:
    """Some patterns and replies from across the files, from which to tell their language."""
    files, _ = _find_files(Path(aiml))
    files = files[:: 1 + len(files) // _FILES_SAMPLED]
    texts: list[str] = []
    for path in files:
        for _, parts in islice(read_categories(path), _RULES_SAMPLED // len(files)):
            template = parts.get("template", "")
            items = [content for tag, _, content in tags_in(template) if tag == "li"]
            texts += map(text_in, [parts.get("pattern", ""), template, *items[:1]])
    return [clean(text) for text in texts if has_words(text)]


def _find_files(aiml: Path) -> tuple[list[Path], list[Path]]:
    if aiml.is_file():
        return [aiml], []
    if not aiml.is_dir():
        raise InputError(f"{aiml} does not exist. Give an AIML file, or a folder of them.")
    files = _files_under(aiml)
    rule_files = [path for path in files if path.suffix.lower() == ".aiml"]
    if not rule_files:
        raise InputError(f"{aiml} holds no .aiml file. Give an AIML file, or a folder of them.")
    if aiml.name.lower() == "aiml":  # the tables of a Program AB or Pandorabots bot are its siblings
        siblings = ("config", "sets", "maps", "substitutions", "system")
        files = [path for name in siblings for path in _files_under(aiml.parent / name)] + files
    return rule_files, files


def _files_under(folder: Path) -> list[Path]:
    def is_hidden(path: Path) -> bool:
        return any(part.startswith(".") for part in path.relative_to(folder).parts)

    return sorted((path for path in folder.rglob("*") if path.is_file() and not is_hidden(path)), key=str)


class _Compiler:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.normal = Substitutions(tables.substitutions.get("normal", []))
        self.reader = PatternReader(self.normal, tables.properties)
        self.splitter = Splitter(tables.properties.get("sentence-splitters"))
        self.graph = GrowingGraph()
        self.files: list[Path] = []
        self.templates: list[str] = []
        self.places: list[tuple[int, int]] = []  # each rule's file number and line
        self.rewritten: set[int] = set()
        self.inert: Counter[str] = Counter()
        self.faults: dict[str, list[tuple[str, Path, int]]] = {}
        for message, path, line in tables.notes:
            self.faults.setdefault(message, []).append(("", path, line))

    def add_file(self, path: Path) -> None:
        self.files.append(path)
        for category in read_categories(path):
            try:
                self._add(category)
            except PatternError as cause:
                self._note(f"A rule was skipped because {cause}", category)

    def _add(self, category: Category) -> None:
        if "template" not in category.parts:
            raise PatternError("it has no template")
        template = category.parts["template"]
        edges, rewritten = self.reader.path(category.parts)
        if rewritten and self._only_respells(edges, template):
            return
        self._check(edges, category)
        node = self.graph.add([(kind, sys.intern(word)) for kind, word in edges])
        rule = self.graph.rules[node]
        if rule < 0:
            rule = self.graph.rules[node] = len(self.templates)
            self.templates.append("")
            self.places.append((0, 0))
        else:
            self._note("A rule has the same pattern, that and topic as an earlier one", category)
            if rewritten and rule not in self.rewritten:
                return
        self.templates[rule] = orjson.dumps(template).decode()
        self.places[rule] = (len(self.files) - 1, category.line)
        (self.rewritten.add if rewritten else self.rewritten.discard)(rule)

    def _only_respells(self, edges: list[Edge], template: Content) -> bool:
        """Whether a rule would call itself once normalised, as "WHAT'S *" reduced to "WHAT IS *" does."""
        literal = {word for kind, word in edges if kind in (WORD, PRIORITY)}
        calls = (text_in(content) for tag, _, content in tags_in(template) if tag == "srai")
        return any(literal == set(self.normal.words(call)) for call in calls)

    def _check(self, edges: list[Edge], category: Category) -> None:
        for kind, word in edges:
            if kind == SET and word not in self.tables.sets and word not in BUILT_IN_SETS:
                self._note("A pattern names a set that has no file", category, word)
            elif kind == WORD and not word.isalnum() and _mixes_symbols(edges):
                self._note("A pattern holds a symbol that `normal` does not turn into a word", category, word)
        for text in (text_in(category.parts.get(name, "")) for name in ("pattern", "that")):
            if not is_plain(text) and len(self.splitter.split(self.normal.apply(clean(text)))) > 1:
                self._note("A pattern has several sentences, but one is matched at a time", category)
        for tag, attributes, content in tags_in(category.parts["template"], INERT):
            name = attributes.get("name")
            name = name.strip().lower() if isinstance(name, str) else None
            if tag in INERT or (tag == "learn" and isinstance(content, str)):
                self.inert[tag] += 1
            elif tag not in KNOWN:
                self._note("A tag is unknown, so only its content is said", category, f"<{tag}>")
            elif tag == "bot" and name and name not in self.tables.properties:
                self._note("A bot property has no value in properties.txt", category, name)
            elif tag == "map" and name and name not in self.tables.maps and name not in BUILT_IN_MAPS:
                self._note("A template names a map that has no file", category, name)

    def _note(self, message: str, category: Category, name: str = "") -> None:
        self.faults.setdefault(message, []).append((name, self.files[-1], category.line))

    def warnings(self) -> Iterator[str]:
        for message, cases in self.faults.items():
            names = [name for name, _ in Counter(name for name, _, _ in cases if name).most_common()]
            shown = ", ".join(names[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN))
            count = f"{len(cases):,} times, first " if len(cases) > 1 else ""
            yield f"{message}{': ' * bool(shown)}{shown} ({count}at {cases[0][1]}, line {cases[0][2]})."

    def save(self, out: Path, language: str) -> None:
        self.graph.save(out)
        Ragged.from_texts(self.templates).save(out, "templates")
        save_array(out, "places", np.array(self.places, np.int32))
        large = self._large_tables()
        Ragged.from_texts(orjson.dumps(table).decode() for table in large.values()).save(out, "tables")
        vocabulary = set(self.graph.words)
        for name in self.tables.sets:
            vocabulary.update(" ".join(large[f"set {name}"]).split())
        settings = {
            "language": language,
            "files": [str(path) for path in self.files],
            "tables": list(large),
            "properties": self.tables.properties,
            "predicates": self.tables.predicates,
            "pronouns": self.tables.pronouns,
            "vocabulary": len(vocabulary),
        }
        save_json(out, "rules", settings)

    def _large_tables(self) -> dict[str, Any]:
        """The sets, maps, triples and substitutions, which are decoded when a reply first needs them."""
        tables: dict[str, Any] = {"triples": self.tables.triples}
        for name, members in self.tables.sets.items():
            tables[f"set {name}"] = sorted({key_of(member, self.normal) for member in members} - {""})
        for name, rows in self.tables.maps.items():
            tables[f"map {name}"] = {key_of(key, self.normal): " ".join(value.split()) for key, value in rows}
        return tables | {f"substitutions {name}": rows for name, rows in self.tables.substitutions.items()}


def _mixes_symbols(edges: list[Edge]) -> bool:
    """Whether a pattern has words or wildcards. An input keeps its symbols only when it has no words."""
    return any(kind != WORD or has_words(word) for kind, word in edges)
