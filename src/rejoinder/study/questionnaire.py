"""What one link is asked in a labelling or ranking study, in its own order and with nothing to unblind it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from rejoinder.errors import InputError
from rejoinder.study.blinding import blind_order
from rejoinder.study.entries import Answer, Link, RankDesign
from rejoinder.study.study import Study

Choice = bool | Sequence[int]  # whether it is coherent, or the places of the replies as shown, best first


@dataclass(frozen=True)
class Shown:
    """All that a rater may know of a question."""

    number: int  # its place in this rater's order, from 0
    context: tuple[str, ...]
    replies: tuple[str, ...]
    choice: Choice | None  # the rater's own earlier answer


class Questionnaire:
    def __init__(self, study: Study, link: Link) -> None:
        self.study, self.link = study, link
        mine = [place for place, question in enumerate(study.questions) if question.set in (0, link.set)]
        # Annotators share one order, so that those who stop early still have their pairs in common.
        if isinstance(study.design, RankDesign):
            mine = study.shuffled(mine, "questions", link.rater)
            if study.design.in_blind_order:
                mine = [mine[place] for place in blind_order([study.questions[place] for place in mine])]
        self.questions = mine

    def unanswered(self) -> list[int]:
        answered = self.study.answered(self.link)
        return [number for number, question in enumerate(self.questions) if question not in answered]

    def show(self, number: int) -> Shown:
        place = self._question_at(number)
        question, answer = self.study.questions[place], self.study.answer_of(self.link.rater, place)
        replies = tuple(question.replies[reply] for reply in self.reply_order(place))
        return Shown(number, question.context, replies, self.choice_of(answer) if answer else None)

    def answer(self, number: int, choice: Choice) -> None:
        """Keep an answer, in place of any earlier one."""
        answer = self.answer_from(self._question_at(number), choice, self.link.rater)
        with self.study.adding() as entries:
            earlier = self.study.answer_of(answer.rater, answer.question)
            if earlier is None or earlier.value != answer.value:
                entries.append(answer)

    def reply_order(self, question: int) -> list[int]:
        places = range(len(self.study.questions[question].replies))
        return self.study.shuffled(places, "replies", self.link.rater, question)

    def answer_from(self, question: int, choice: Choice, rater: str) -> Answer:
        order = self.reply_order(question)
        value: bool | tuple[int, ...]
        if self.study.kind == "label":
            if not isinstance(choice, bool):
                raise InputError("The answer must be true (coherent) or false.")
            value = choice
        else:
            if isinstance(choice, bool) or sorted(choice) != list(range(len(order))):
                raise InputError(f"The answer must place each of the {len(order)} replies once.")
            value = tuple(order[place] for place in choice)
        return Answer(link=self.link.rater, rater=rater, question=question, value=value, time=time.time())

    def choice_of(self, answer: Answer) -> Choice:
        if isinstance(answer.value, bool):
            return answer.value
        return tuple(map(self.reply_order(answer.question).index, answer.value))

    def _question_at(self, number: int) -> int:
        if not 0 <= number < len(self.questions):
            raise InputError(f"There is no question {number + 1}. Reload the page.")
        return self.questions[number]
