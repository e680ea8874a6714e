"""A Rasa project's YAML as an FAQ: the examples of each intent, and the responses that follow it."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from rejoinder.conversation import Conversation
from rejoinder.logs.fields import listed, mapping, objects_at
from rejoinder.logs.logfile import LogFile
from rejoinder.logs.turns import clean
from rejoinder.logs.yaml_files import yaml_text

_KEY = re.compile(r"^(nlu|responses|rules|stories|intents):[ \t]*(#.*)?$", re.MULTILINE)
# [Paris](city), [Paris]{"entity": "city"}, or a list of such objects in square brackets
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\])")
_VARIABLE = re.compile(r"(?<!\{)\{[^{}\n]+\}(?!\})")


def is_rasa(head: str) -> bool:
    return bool(_KEY.search(head))


def read_rasa(log: LogFile) -> Iterator[Conversation]:
    """Any file may hold any part, so the rows come only once every file is read."""
    project, intents = mapping(_document(log)), log.intents
    log.account.kind = "faq"
    examples = (
        (str(item["intent"]), text)
        for item in objects_at(project, "nlu")
        if "intent" in item
        for text in _examples(item)
    )
    for number, (intent, text) in enumerate(examples, 1):
        intents.add_question(log.account, str(number), text, intent)
    for name, variations in mapping(project.get("responses")).items():
        general = (
            each for each in map(mapping, listed(variations)) if not each.keys() & {"channel", "condition"}
        )
        text = next((each["text"] for each in general if isinstance(each.get("text"), str)), "")
        intents.responses[name] = _VARIABLE.sub(r"{\g<0>}", clean(text))
    for kind, runs in ("rules", intents.rules), ("stories", intents.stories):
        for path in objects_at(project, kind):
            steps = [step for step in objects_at(path, "steps") if step.get("action") != "action_listen"]
            for at, step in enumerate(steps if "condition" not in path else ()):
                following = takewhile(
                    lambda later: not later.keys() & {"intent", "or", "user"}, steps[at + 1 :]
                )
                actions = tuple(str(later["action"]) for later in following if "action" in later)
                for option in (step, *objects_at(step, "or")):
                    if "intent" in option and actions:
                        runs[str(option["intent"])].add(actions)
    return iter(())


def _document(log: LogFile) -> Any:
    import yaml

    with yaml_text(log, "Mend it.") as text:
        return yaml.load(text, yaml.BaseLoader)  # which leaves a bare No or 42 as the text it is


def _examples(item: dict[str, Any]) -> Iterator[str]:
    examples = item.get("examples")
    if isinstance(examples, list):
        texts = [str(each.get("text", "") if isinstance(each, dict) else each) for each in examples]
    else:
        texts = [
            line.strip()[1:] for line in str(examples or "").splitlines() if line.strip().startswith("-")
        ]
    return filter(None, (clean(_ENTITY.sub(r"\1", text)) for text in texts))
