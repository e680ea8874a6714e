"""Collecting dialogues (Higashinaka et al. 2014, section 3.2), and that paper's Table 1."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.conversation import Conversation, Turn
from rejoinder.lang import get_language
from rejoinder.study.entries import (
    MOST_DIALOGUES,
    MOST_SECONDS,
    CollectDesign,
    End,
    Event,
    Failure,
    Link,
    Message,
    System,
    Talk,
)
from rejoinder.study.study import MOST_LINKS, File, Study, check_range
from rejoinder.study.systems import check_names

_MOST_MESSAGES = 500  # in one dialogue
_SIDES = {"USR": ("user",), "SYS": ("assistant",), "ALL": ("user", "assistant")}


def create_collection(
    path: File,
    systems: Sequence[System],
    *,
    raters: int = 30,
    dialogues: int = 4,
    seconds: float = 120,
    pause: float = 1,
    opening: str | None = None,
    lang: str = "en",
    instructions: str | None = None,
) -> Study:
    """Each of `raters` will have `dialogues` dialogues with each system. The defaults are the paper's."""
    check_names([system.name for system in systems])
    check_range("raters", raters, 1, MOST_LINKS)
    check_range("dialogues", dialogues, 1, MOST_DIALOGUES)
    check_range("seconds", seconds, 1, MOST_SECONDS)
    check_range("pause", pause, 0, 60)
    design = CollectDesign(
        systems=tuple(_relative_to(Path(path).resolve().parent, system) for system in systems),
        dialogues=dialogues,
        seconds=seconds,
        pause=pause,
        opening=opening,
        language=get_language(lang).code,
        instructions=instructions,
    )
    return Study.create(path, design, [], [1] * raters)


def _relative_to(home: Path, system: System) -> System:
    """Make a bot's path relative, so that it can move with the study and reveals nothing of the machine."""
    if system.folder is None:
        return system
    folder = Path(os.path.relpath(Path(system.folder).resolve(), home))
    return system.model_copy(update={"folder": folder.as_posix()})


@dataclass(frozen=True)
class Dialogue:
    events: tuple[Event, ...]
    is_over: bool

    @property
    def turns(self) -> tuple[str, ...]:
        """The participant's and the system's in turn."""
        talks = (event for event in self.events if isinstance(event, Talk))
        return tuple(text for talk in talks for text in (talk.message, talk.reply))

    @property
    def unanswered(self) -> str | None:
        """The last message, if the system failed on it. The dialogue is then cut short."""
        return self._last.message if isinstance(self._last, Failure) else None

    @property
    def used(self) -> float:
        """Seconds of its clock, at the last message."""
        if self._last is None:
            return 0
        return self._last.time - self.events[0].time if self._last.used is None else self._last.used

    @property
    def _last(self) -> Message | None:
        return next((event for event in reversed(self.events) if isinstance(event, Message)), None)


def dialogues_of(study: Study, link: Link, now: float) -> list[Dialogue]:
    """Those that the participant has begun."""
    seconds, begun = study.design_as(CollectDesign).seconds, study.dialogues(link)

    def is_over(events: Sequence[Event]) -> bool:
        if isinstance(events[-1], End) or len(events) >= _MOST_MESSAGES:
            return True
        return events[-1].used is None and now >= events[0].time + seconds  # format 1 kept no ends

    return [Dialogue(tuple(events), events is not begun[-1] or is_over(events)) for events in begun]


def schedule(study: Study, link: Link) -> list[str]:
    """The system behind each of a participant's dialogues."""
    design = study.design_as(CollectDesign)
    names = [system.name for system in design.systems] * design.dialogues
    return [names[place] for place in study.shuffled(range(len(names)), "systems", link.rater)]


class Collected(NamedTuple):
    system: str
    rater: str
    dialogue: Dialogue
    conversation: Conversation

    @property
    def is_cut_short(self) -> bool:
        return self.dialogue.unanswered is not None


def conversations(study: Study) -> Iterator[Conversation]:
    """The dialogues so far. The participant is the user, and the system, under its name, the assistant."""
    return (each.conversation for each in collected(study))


def collected(study: Study) -> Iterator[Collected]:
    opening = study.design_as(CollectDesign).opening
    for link in study.links():
        begun = zip(schedule(study, link), dialogues_of(study, link, time.time()), strict=False)
        for number, (system, dialogue) in enumerate(begun, 1):
            turns = [Turn(system, opening, "assistant")] if opening else []
            for place, text in enumerate([*dialogue.turns, *filter(None, [dialogue.unanswered])]):
                turns.append(Turn(system, text, "assistant") if place % 2 else Turn(link.rater, text, "user"))
            conversation = Conversation(f"{link.rater}/{number}", tuple(turns), str(study.path))
            yield Collected(system, link.rater, dialogue, conversation)


def report(study: Study) -> dict[str, Any]:
    design = study.design_as(CollectDesign)
    by_system, by_rater = defaultdict(list), defaultdict(list)
    for each in collected(study):
        by_system[each.system].append(each)
        if each.dialogue.turns:
            by_rater[each.rater].append(each.dialogue)
    return {
        "systems": [
            _system_figures(system.name, by_system[system.name], design) for system in design.systems
        ],
        "raters": [
            {"rater": rater, "dialogues": len(dialogues), "assigned": design.assigned}
            | {"messages": sum(len(dialogue.turns) // 2 for dialogue in dialogues)}
            for rater, dialogues in by_rater.items()
        ],
    }


def _system_figures(name: str, had: Sequence[Collected], design: CollectDesign) -> dict[str, Any]:
    whole = [each.conversation for each in had if not each.is_cut_short]
    failures = [
        {"dialogue": each.conversation.id, "message": event.message, "cause": event.cause}
        for each in had
        for event in each.dialogue.events
        if isinstance(event, Failure)
    ]
    cut_short = [each.conversation.id for each in had if each.is_cut_short]
    counts = {"system": name, "dialogues": len(whole), "cut_short": cut_short, "failures": failures}
    return counts | _statistics(whole, design.language)


def _statistics(dialogues: Sequence[Conversation], language: str) -> dict[str, Any]:
    utterances = [(turn.role, words_of(turn.text, language)) for each in dialogues for turn in each.turns]
    table = {}
    for side, roles in _SIDES.items():
        spoken = [words for role, words in utterances if role in roles]
        words = [word.casefold() for each in spoken for word in each]
        table[side] = {
            "utterances": len(spoken),
            "words": len(words),
            "unique_words": len(set(words)),
            "words_per_utterance": len(words) / len(spoken) if spoken else None,
        }
    return table


def words_of(text: str, language: str) -> list[str]:
    """The tokens that hold a letter or a digit."""
    return [token for token in get_language(language).tokenise(text) if any(map(str.isalnum, token))]
