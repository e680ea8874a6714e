"""What a conversation has mentioned so far, for telling an echo and for filling a reply's slots."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from rejoinder.privacy.passage import DOCTOR, Passage
from rejoinder.privacy.patterns import NAME, merged, remembered
from rejoinder.privacy.values import Value

LOOK_BACK = 40  # turns

_OPENING = 4  # changes of speaker: room for a greeting before the matter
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
        self._depth: int = question._depth + 1 if question else 0
        self._case_left: int | None = None

    @property
    def raises_own_case(self) -> bool:
        return self.passage.raises_case or (self._is_opening() and self.passage.opens_case)

    def _is_opening(self) -> bool:
        if self._depth >= _OPENING or self.passage.is_on_public_topic:
            return False
        return self.question is None or self.question._is_opening()

    @property
    def answers_a_case(self) -> bool:
        """Whether the person being answered has raised their own case, and not since turned to idle talk."""
        return self.question is not None and self.question._turns_left_in_case() > 0

    def _turns_left_in_case(self) -> int:
        unsettled = []
        turn: Reading | None = self
        while turn and turn._case_left is None:
            if turn.raises_own_case:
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

    @remembered
    def values(self) -> list[Value]:
        return self.passage.values(self.question and self.question.passage)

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
    turns: Iterable[tuple[str, str]], passage_of: Callable[[str, tuple[str, ...]], Passage] = Passage
) -> list[Reading]:
    """`turns` holds each turn's speaker and text."""
    readings: list[Reading] = []
    question = previous = None
    for speaker, text in turns:
        # A speaker may answer one question over several messages.
        if previous and previous.speaker == speaker:
            earlier = previous
        else:
            earlier, question = question, previous
        passage = passage_of(text, question.passage.requests if question else ())
        readings.append(previous := Reading(passage, speaker, question, earlier))
    return readings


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
    turns = (("user" if (len(history) - at) % 2 else "bot", text) for at, text in enumerate((*history, "")))
    return Past(read(turns), len(history))
