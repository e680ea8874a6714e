"""What a conversation has mentioned so far, for telling an echo and for filling a reply's slots."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from rejoinder.privacy.en.names import PUBLIC_TOPICS
from rejoinder.privacy.lexicon import plain_words
from rejoinder.privacy.passage import DOCTOR, FIRST_PERSON, Passage
from rejoinder.privacy.patterns import NAME, Line, merged, remembered
from rejoinder.privacy.strays import surest_stray
from rejoinder.privacy.values import Value
from rejoinder.privacy.wording import OPENING, odds, opening_features

LOOK_BACK = 40  # turns

_ERRAND_ABOVE, _SURE_ERRAND_ABOVE = -2.5, 0.0  # log odds
_PUBLIC_TOPIC, _LESSON = 3.5, 5.0  # what each takes from those odds
_SURE_NEWS_ABOVE, _SURE_IN_QUESTION_ABOVE, _SURE_IN_ANSWER_ABOVE = 1.5, 1.0, 3.0
_SHORTEST_LESSON = 300  # characters
_ERRAND_LENGTH, _SURE_ERRAND_LENGTH = 8, 200  # turns
_CASE_LENGTH = 20  # turns of the customer's


class Reading:
    """A passage at its place in a conversation. The costlier findings wait until they are asked for."""

    def __init__(
        self, passage: Passage, speaker: str, question: "Reading | None", earlier: "Reading | None"
    ) -> None:
        self.passage = passage
        self.speaker = speaker
        self.question = question
        self.names = passage.names
        self._earlier = earlier  # the same speaker's turn before this one
        self._case_left: int | None = None

    @property
    def is_in_a_case(self) -> bool:
        """In an errand, or said to someone who raised their own case and has not turned to idle talk."""
        return self.passage.in_errand or (
            self.question is not None and self.question._turns_left_in_case() > 0
        )

    def _turns_left_in_case(self) -> int:
        unsettled = []
        turn: Reading | None = self
        while turn and turn._case_left is None:
            if turn.passage.raises_case:
                turn._case_left = _CASE_LENGTH
            elif turn.passage.is_on_public_topic:
                turn._case_left = 0
            else:
                unsettled.append(turn)
                turn = turn._earlier
        left = (turn and turn._case_left) or 0
        for turn in reversed(unsettled):
            turn._case_left = left = left - 1
        return left

    def question_signs(self) -> list[str]:
        """None for a speaker's later messages, which often go on to something else."""
        is_continued = self._earlier is not None and self._earlier.question is self.question
        return self.question.passage.signs if self.question and not is_continued else []

    @remembered
    def values(self) -> list[Value]:
        return self.passage.values(self.question.passage if self.question else None)

    @remembered
    def mentions(self) -> list[Value]:
        """Everything in it that could fill a slot."""
        if not (self.names or self.passage.private):
            return self.values
        details = (self.passage.as_value(*span) for span in merged(self.passage.private))
        return [*self.values, *details, *self._people()]

    def _people(self) -> Iterator[Value]:
        for name in self.names:
            value = self.passage.as_value(name.start, name.end, NAME)
            if name.own:
                yield value._replace(kind=NAME)
            elif value.kind == DOCTOR:
                yield value


def read(
    turns: list[tuple[str, str]], passage_of: Callable[[str, tuple[str, ...], bool], Passage] = Passage
) -> list[Reading]:
    """`turns` holds each turn's speaker and text."""
    readings: list[Reading] = []
    errand_end = _errand_length([text for _, text in turns[:OPENING]])
    if errand_end and len(turns) == 2 and _is_an_faq_row(*(passage_of(text, (), False) for _, text in turns)):
        errand_end = 0
    question = previous = None
    for speaker, text in turns:
        # A speaker may answer one question over several messages.
        if previous and previous.speaker == speaker:
            earlier = previous
        else:
            earlier, question = question, previous
        passage = passage_of(text, question.passage.requests if question else (), len(readings) < errand_end)
        readings.append(previous := Reading(passage, speaker, question, earlier))
    return readings


def _errand_length(opening: list[str]) -> int:
    """A conversation is an errand unless it opens as small talk does. In doubt, only its start is."""
    if len(opening) < 2:
        return 0
    features = opening_features(opening)
    if _is_in_another_language(features):
        return 0
    errand = odds("errand", features)
    if not PUBLIC_TOPICS.isdisjoint(features):
        errand -= _PUBLIC_TOPIC
    if _is_a_lesson(*opening[:2]):
        errand -= _LESSON
    if errand > _SURE_ERRAND_ABOVE:
        return _SURE_ERRAND_LENGTH
    return _ERRAND_LENGTH if errand > _ERRAND_ABOVE else 0


def _is_an_faq_row(question: Passage, answer: Passage) -> bool:
    """A lone question in which no one speaks of their own affairs is general, unless the models are sure."""
    return not (
        question.raises_case
        or question.names
        or question.is_about_oneself
        or any(sentence.odds > _SURE_NEWS_ABOVE for sentence in answer.sentences)
        or surest_stray(question.line, question.sentence_at) > _SURE_IN_QUESTION_ABOVE
        or surest_stray(answer.line, answer.sentence_at) > _SURE_IN_ANSWER_ABOVE
    )


def _is_in_another_language(cues: set[str]) -> bool:
    """Where unusual words are the rule, they are no sign of a name."""
    latin = {word for word in cues if len(word) > 2 and word.isalpha()}
    is_japanese = any("ぁ" <= word <= "ん" for word in cues)
    return not is_japanese and 2 * len(latin & plain_words()) <= len(latin)


def _is_a_lesson(request: str, answer: str) -> bool:
    """A long answer to someone who has not spoken of themselves."""
    return len(answer) > _SHORTEST_LESSON and FIRST_PERSON.isdisjoint(Line(request).cues)


class Past:
    """The turns before a reply, oldest first. The last of them is by the person being answered."""

    def __init__(self, conversation: list[Reading], position: int) -> None:
        self._conversation, self._position = conversation, position

    @remembered
    def readings(self) -> list[Reading]:
        recent = self._conversation[max(self._position - LOOK_BACK, 0) : self._position]
        while recent and recent[-1].speaker == self._conversation[self._position].speaker:
            recent.pop()
        return recent

    @remembered
    def by_user(self) -> list[Reading]:
        """Latest first."""
        user = self.readings[-1].speaker if self.readings else ""
        return [reading for reading in reversed(self.readings) if reading.speaker == user]

    def latest(self, kind: str, role: str = "") -> Value | None:
        """The value of a kind that the user gave last, unless there is any doubt which is meant."""
        for reading in self.by_user:
            if reading.mentions and (
                found := [value for value in reading.mentions if value.kind == kind and value.role == role]
            ):
                is_clear = all(value.key == found[0].key and not value.is_doubtful for value in found)
                return found[0] if is_clear else None
        return None

    def has_said(self, value: Value) -> bool:
        for reading in self.by_user:
            for said in reading.values:
                if said.key == value.key and said.kind == value.kind:
                    return True
        return False


@lru_cache(maxsize=8)  # a bot tries many templates on one history
def past_of(history: tuple[str, ...]) -> Past:
    turns = [("user" if (len(history) - at) % 2 else "bot", text) for at, text in enumerate((*history, ""))]
    return Past(read(turns), len(history))
