"""IR-Status (the second paper, 3.1.2): reply as was replied to one of the ten most similar utterances."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rejoinder.engines import Proposal
from rejoinder.engines.retrieval.engine import RetrievalEngine

TOP = 10


@dataclass(frozen=True)
class IrStatus:
    """Reads only the last turn. With a seed the ten come in a random order, as in the paper."""

    name: ClassVar[str] = "ir-status"

    retrieval: RetrievalEngine
    seed: int | None = None

    def propose(self, history: Sequence[str], count: int) -> list[Proposal]:
        index, answers, language = self.retrieval.index, self.retrieval.answers, self.retrieval.language
        stimuli, cosines = index.nearest(index.query(self.retrieval.tokenise(history[-1:])), TOP)
        found = list(zip(answers.to_stimuli(stimuli).tolist(), cosines.tolist(), strict=True))
        if self.seed is not None:
            random.Random(ascii((self.seed, *history))).shuffle(found)
        proposals: dict[str, Proposal] = {}
        for answer, cosine in found:
            if text := answers.say(answer, history, language):
                proposal = Proposal(
                    text, self.name, cosine, answers.source(answer), template=answers.template(answer)
                )
                proposals.setdefault(text, proposal)
        return list(proposals.values())[:count]
