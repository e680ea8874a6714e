"""What the owner has told a bot, which outlives retraining into the same folder: `edits.json`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from rejoinder.privacy.passage import split_sentences
from rejoinder.privacy.sifting import runs_of
from rejoinder.wording import wording_key


@dataclass(frozen=True)
class Edits:
    allow: list[str] = field(default_factory=list)
    fallback: str | None = None  # None for the language's own line
    # Blocks and approvals are wording keys, so that the folder holds no text that may not be said.
    blocked: list[int] = field(default_factory=list)
    approved: list[int] = field(default_factory=list)
    blocked_with: dict[str, list[int]] = field(default_factory=dict)  # by a text's key: its templates' keys
    taught: list[dict[str, str | bool]] = field(default_factory=list)  # each question, answer and handover
    ignored: list[str] = field(default_factory=list)  # ids of what `review` is not to list again

    def adding(self, allow: Iterable[str], fallback: str | None) -> "Edits":
        allowed = list(dict.fromkeys((*self.allow, *allow)))
        return replace(self, allow=allowed, fallback=self.fallback if fallback is None else fallback)

    def blocking(self, text: str, templates: Iterable[str], blocked: bool) -> "Edits":
        """A template goes with the text that it was found by, since once erased it cannot be found again."""
        key, links = wording_key(text), dict(self.blocked_with)
        others = {*map(wording_key, templates), *links.pop(str(key), ())} - {key}
        if blocked and others:
            links[str(key)] = sorted(others)
        keys = {*self.blocked, key, *others} if blocked else set(self.blocked) - {key, *others}
        return replace(self, blocked=sorted(keys), blocked_with=links)

    def approving(self, text: str, approved: bool) -> "Edits":
        key = wording_key(text)
        return replace(
            self, approved=sorted({*self.approved, key} if approved else set(self.approved) - {key})
        )


class Wordings:
    """A set of texts, in any case or punctuation, of which only the keys are known."""

    def __init__(self, keys: Iterable[int]) -> None:
        self._keys = frozenset(keys)

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and wording_key(text) in self._keys


class Holding:
    """Texts that are blocked, or that hold a blocked sentence: a reply is said whole or not at all."""

    def __init__(self, blocked: Iterable[int]) -> None:
        self._blocked = frozenset(blocked)

    def __contains__(self, text: object) -> bool:
        return bool(self._blocked and text and isinstance(text, str) and self._blocked & keys_within(text))


def keys_within(text: str) -> set[int]:
    """Of the text, and of each run of its sentences."""
    sentences = split_sentences(text)
    runs = ("".join(sentences[run.start : run.stop]) for run in runs_of(len(sentences)))
    return {wording_key(text), *map(wording_key, runs)}
