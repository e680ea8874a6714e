"""One turn: each sentence is matched and its template rendered, within limits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import xxhash

from rejoinder.engines.rules.dates import ClockQuery
from rejoinder.engines.rules.graph import GrowingGraph
from rejoinder.engines.rules.limits import MAX_DEPTH, MAX_STEPS, MAX_STORED, MAX_TEXT, LimitError
from rejoinder.engines.rules.markup import Content
from rejoinder.engines.rules.matcher import INPUT, THAT, TOPIC, Step, captures, precedence, search
from rejoinder.engines.rules.memory import HISTORY_KEPT, Learned, Memory
from rejoinder.engines.rules.patterns import PatternError
from rejoinder.engines.rules.rulebook import Rulebook
from rejoinder.engines.rules.text import NO_SENTENCE, Sentence, squeeze
from rejoinder.engines.rules.triples import Binding, Triple, triple_key

Attributes = dict[str, Content]
Tag = Callable[["Frame", Attributes, Content], str]

_CHARACTERS_A_STEP = 32
_SHORT_TEXT = 200

_TOO_LONG = f"a text was over {MAX_TEXT:,} characters long"
_TOO_DEEP = "its <srai> calls go too deep, or round in a cycle"


@dataclass(slots=True)
class Answer:
    text: str
    rule: int  # the rule that wrote the text, at the end of any plain reduction
    words: Sequence[str]
    loose: Sequence[str]  # the words that only wildcards matched, here and in the rules called
    in_context: bool  # matched on `that` or the topic as well
    match: tuple[Sequence[str], Sequence[Step]] = ((), ())  # the words and wildcards of the rule that decided


class Turn:
    """One attempt at a reply. It changes its own `memory`, and copies any part that it shares first."""

    def __init__(
        self,
        book: Rulebook,
        tags: Mapping[str, Tag],
        before: Memory,
        memory: Memory,
        now: datetime,
        attempt: int,
    ) -> None:
        self.book: Rulebook = book
        self.tags = tags
        self.memory: Memory = memory
        self.rule = -1  # the rule being rendered, which a limit will name
        self.cycle = -1  # a rule whose cycle the author's INFINITE LOOP rule caught
        self.choices = 1  # the length of the longest <random> met
        self.readings: list[tuple[ClockQuery, str]] = []
        self.used_clock = False  # the time went into a condition or a value, and not only into the reply
        self.lacks_property = False  # the reply has a hole where a bot property should be
        self.computing = 0  # above 0 while rendered text is a value to use, rather than a reply to say
        self.tuples: list[Binding] = []
        self.depth = self.steps = 0
        self._before = before
        self._now = now
        self._attempt = attempt
        self._draws = self._changes = 0
        self._under_way: set[tuple[str, int]] = set()
        self._that: Sentence | None = None if memory.responses else NO_SENTENCE
        self._context_words: set[str] | None = None

    def respond(self) -> list[Answer]:
        request = self.memory.requests[0]
        self.check_length(request)
        splitter = self.book.splitter
        answers = []
        length = 0
        whole = self.book.sentence(request)
        for text in splitter.split(whole.text):
            text = text.rstrip(splitter.ends) or text
            self.memory.inputs = (text, *self.memory.inputs[:HISTORY_KEPT])
            try:
                answers.append(self.answer(whole if text == whole.text else Sentence(text)))
            except RecursionError:
                raise LimitError(_TOO_DEEP) from None
            length += len(answers[-1].text)
            if length > MAX_TEXT:
                self.rule = answers[-1].rule
                raise LimitError(_TOO_LONG)
        return answers

    def answer(self, sentence: Sentence, exact: bool = False) -> Answer:
        """Match a sentence and render its template. `exact` admits only rules with no wildcard."""
        words = sentence.words
        self.spend(1 + len(words) // 4)
        book = self.book
        found = search(book.graph, words, self)
        if self.memory.learned and (taught := self._taught(self.memory.learned, words, found)):
            last, template, rule = taught
        elif found:
            rule, last = found
            template = book.template(rule)
        else:
            return Answer("", -1, words, words, False)
        stars, loose = captures(last, words) if last[4] else ((), ())
        if exact and loose:
            return Answer("", -1, words, words, False)
        if isinstance(template, str):
            return Answer(template.strip(), rule, words, loose, last[1] != INPUT, (words, stars))
        # The same input, with nothing changed or drawn since, would lead back here for ever.
        call = (" ".join(words), self._changes + self._draws)
        if call in self._under_way:
            return self._escape_cycle(exact)
        self._under_way.add(call)
        frame = Frame(self, sentence, stars)
        caller, self.rule = self.rule, rule
        self.depth += 1
        answer = Answer(squeeze(frame.render(template)), rule, words, loose, last[1] != INPUT, (words, stars))
        self.depth -= 1
        self.rule = caller
        self._under_way.remove(call)
        if frame.called:
            _follow_reductions(answer, frame.called)
        return answer

    def _taught(
        self, learned: Learned, words: Sequence[str], best: tuple[int, Step] | None
    ) -> tuple[Step, Content, int] | None:
        """The match of a learned rule, unless that of a compiled one comes before it."""
        found = search(learned.graph, words, self)
        if found and (best is None or precedence(found[1]) <= precedence(best[1])):
            return found[1], *learned.rules[found[0]]
        return None

    def _escape_cycle(self, escaping: bool) -> Answer:
        """As in Program D, an author can catch a cycle with a rule for INFINITE LOOP."""
        answer = None if escaping else self.answer(Sentence("INFINITE LOOP"), exact=True)
        if answer is None or answer.rule < 0:
            raise LimitError("its <srai> calls go round in a cycle")
        self.cycle = self.rule
        return answer

    def context_sentence(self, section: int) -> Sentence:
        """What the `that` patterns or the topic patterns are matched against."""
        if section == THAT:
            if self._that is None:
                whole = self.book.sentence(self.memory.responses[0][-MAX_TEXT:])
                sentences = self.book.splitter.split(whole.text)
                self._that = Sentence(sentences[-1]) if sentences and sentences[-1] != whole.text else whole
            return self._that
        topic = self.memory.predicates.get("topic", self.book.predicates.get("topic", ""))
        if self.memory.topic[0] != topic:
            self.check_length(topic)
            self.memory.topic = topic, self.book.sentence(topic)
        return self.memory.topic[1]

    def context_words(self) -> set[str]:
        """The words of both `that` and the topic."""
        if self._context_words is None:
            words = (self._that or self.context_sentence(THAT)).words + self.context_sentence(TOPIC).words
            self.steps += len(words) // _CHARACTERS_A_STEP
            self._context_words = set(words)
        return self._context_words

    def spend(self, steps: int) -> None:
        """Account for work, and raise once there has been too much."""
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise LimitError(f"the turn took over {MAX_STEPS:,} steps")

    def check_length(self, text: str) -> None:
        if len(text) > MAX_TEXT:
            raise LimitError(_TOO_LONG)
        self.spend(len(text) // _CHARACTERS_A_STEP)

    def draw(self, choices: int) -> int:
        """A choice that follows from the history. Each further attempt takes the next one."""
        self._draws += 1
        self.choices = max(self.choices, choices)
        return (xxhash.xxh3_64_intdigest(b"%d" % self._draws, self.memory.seed) + self._attempt) % choices

    def read_clock(self, query: ClockQuery) -> str:
        text = query.at(self._now, self.book.properties)
        self.readings.append((query, text))
        self.used_clock |= self.computing > 0
        return text

    def set_predicate(self, name: str, value: str) -> None:
        memory = self.memory
        predicates = memory.predicates
        old = predicates.get(name)
        if old != value:
            if predicates is self._before.predicates:
                predicates = memory.predicates = predicates.copy()
            predicates[name] = value
            if name == "topic":
                self._context_words = None
            self._store(len(value) + (len(name) if old is None else -len(old)))

    def set_triple(self, triple: Triple, present: bool) -> None:
        memory, key = self.memory, triple_key(triple)
        if memory.triples is self._before.triples:
            memory.triples = dict(memory.triples)
        self._store(0 if key in memory.triples else sum(map(len, triple)))
        memory.triples[key] = triple if present else None

    def learn(self, parts: dict[str, Content]) -> None:
        try:
            edges = self.book.patterns.path(parts).edges
        except PatternError:
            return  # such as a pattern made of a wildcard that matched no words
        learned = self.memory.learned or Learned(GrowingGraph(), [])
        if learned is self._before.learned:
            learned = Learned(learned.graph.copy(), list(learned.rules))
        self.memory.learned = learned
        self.spend(len(edges))
        self._store(len(repr(parts)))
        learned.graph.rules[learned.graph.add(edges)] = len(learned.rules)
        learned.rules.append((parts.get("template", ""), self.rule))

    def _store(self, characters: int) -> None:
        self._changes += 1
        self.memory.stored += characters
        if self.memory.stored > MAX_STORED:
            raise LimitError(f"the conversation stored over {MAX_STORED:,} characters")


def _follow_reductions(answer: Answer, called: list[Answer]) -> None:
    """Credit a rule with the words that the rules it called matched, unless it only passed on a catch-all."""
    matched: set[str] = set()
    captured = answer.loose
    for inner in called:
        answer.in_context |= inner.in_context
        if answer.loose and len(inner.loose) < len(inner.words):
            matched |= set(inner.words).difference(inner.loose)
    if matched and not matched.isdisjoint(answer.loose):
        answer.loose = [word for word in answer.loose if word not in matched]
    for inner in called:
        if inner.text == answer.text and inner.rule >= 0:
            answer.rule = inner.rule
            if len(inner.loose) == len(inner.words):
                answer.loose, answer.match = answer.words, inner.match
            elif inner.loose and set(inner.words).issubset(captured):
                answer.match = inner.match


def say_content(frame: "Frame", attributes: Attributes, content: Content) -> str:
    return frame.render(content)


class Frame:
    """One activation of a rule: its wildcards and local variables."""

    __slots__ = ("_sentence", "_stars", "_topic", "called", "looping", "turn", "variables")

    def __init__(self, turn: Turn, sentence: Sentence, stars: Sequence[Step]) -> None:
        self.turn: Turn = turn
        self.variables: dict[str, str] = {}
        self.called: list[Answer] = []
        self.looping = False
        self._sentence = sentence
        self._stars = stars
        # The template may set another topic before it asks for a wildcard of this one.
        self._topic = turn.context_sentence(TOPIC) if stars and stars[-1][1] == TOPIC else sentence

    def render(self, content: Content) -> str:
        if isinstance(content, str):
            return content
        turn = self.turn
        turn.depth += 1
        if turn.depth > MAX_DEPTH:
            raise LimitError(_TOO_DEEP)
        text = ""
        for node in content:
            if type(node) is str:
                text += node
            elif said := turn.tags.get(node[0], say_content)(self, node[1], node[2]):
                text += said
                if len(text) > _SHORT_TEXT:
                    turn.check_length(text)
        turn.steps += len(content)  # checked at the next call or loop, the only ways to repeat
        turn.depth -= 1
        return text

    def compute(self, content: Content) -> str:
        """Render a value for a tag to use."""
        if isinstance(content, str):
            return content.strip()
        turn = self.turn
        turn.computing += 1
        text = self.render(content)
        turn.computing -= 1
        return squeeze(text) if "  " in text else text.strip(" ")

    def star(self, section: int, index: int) -> str:
        for _, captured_in, start, end, _ in self._stars:
            index -= captured_in == section
            if index == 0 and captured_in == section:
                if start == end:
                    return self.turn.book.properties.get("nullstar", "")
                if section == THAT:
                    return self.turn.context_sentence(THAT).between(start, end)
                return (self._sentence if section == INPUT else self._topic).between(start, end)
        return ""

    def call(self, sentence: Sentence, exact: bool = False) -> str:
        answer = self.turn.answer(sentence, exact)
        self.called.append(answer)
        return answer.text
