"""A bot's engines, asked together so that all their proposals carry the same evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rejoinder.bot import chat, starter
from rejoinder.engines import Engine, Proposal
from rejoinder.lang import Language
from rejoinder.privacy import is_safe_generated
from rejoinder.storage.vocabulary import Vocabulary
from rejoinder.wording import wording_key

if TYPE_CHECKING:
    from rejoinder.bot.chat.ranker import Chat
    from rejoinder.engines.retrieval import RetrievalEngine
    from rejoinder.engines.rules import RulesEngine
    from rejoinder.engines.smt import SmtEngine

STORED = 20
_MORE_FOR_EACH = 2
_GENERATED = 4
_BY_RULE = 3


@dataclass(frozen=True)
class Proposers:
    retrieval: "RetrievalEngine | None" = None
    smt: "SmtEngine | None" = None
    rules: "RulesEngine | None" = None
    open_chat: "Chat | None" = None  # proposes in retrieval's place

    @classmethod
    def load(cls, folder: Path, language: Language) -> "Proposers":
        """Each engine has the subfolder of its name, and is imported only if that is there."""
        proposers = cls()
        if (folder / "retrieval").is_dir():
            from rejoinder.engines.retrieval import RetrievalEngine
            from rejoinder.engines.smt import SmtEngine

            vocabulary = Vocabulary.load(folder)
            proposers = cls(
                RetrievalEngine.load(folder / "retrieval", vocabulary, language),
                SmtEngine.load(folder / "smt", vocabulary, language),
            )
        if (folder / "rules").is_dir():
            from rejoinder.engines.rules import RulesEngine

            proposers = replace(proposers, rules=RulesEngine.load(folder / "rules", language))
        return replace(proposers, open_chat=_load_chat(folder, proposers.retrieval, language))

    def by_name(self, seed: int | None = None) -> dict[str, Engine]:
        engines: list[Engine | None] = [self.retrieval, self.smt, self.rules]
        if self.retrieval:
            from rejoinder.engines.retrieval import IrStatus

            engines.append(IrStatus(self.retrieval, seed))
        named = {engine.name: engine for engine in engines if engine}
        if self.smt:
            from rejoinder.bot.reranking import Reranked

            named |= {"smt": Reranked(self.smt), "smt-paper": self.smt.paper}
        return named

    def propose(self, history: Sequence[str], wanted: int = 1) -> list[Proposal]:
        """Every engine's proposals, enough to choose `wanted` replies from."""
        if not self.retrieval:
            return self.unstored(history)
        count = STORED + _MORE_FOR_EACH * (wanted - 1)
        evidence = self.retrieval.evidence(history)
        proposals = evidence.proposals(history, count, self.unstored(history), drafts=wanted > 1)
        # A stored reply in the same words has a source, and its writer's spelling.
        stored = {wording_key(each.text) for each in proposals if each.engine == self.retrieval.name}
        return [each for each in proposals if each.engine != "smt" or wording_key(each.text) not in stored]

    def has_decisive_rule(self, history: Sequence[str]) -> bool:
        """Whether a rule that wins outright matches. Asks no other engine."""
        return any(each.decisive for each in self.rules.propose(history, _BY_RULE)) if self.rules else False

    def unstored(self, history: Sequence[str]) -> list[Proposal]:
        """The rules' and the generator's proposals."""
        proposals = self.rules.propose(history, _BY_RULE) if self.rules else []
        return [*proposals, *filter(is_safe, self.smt.propose(history, _GENERATED) if self.smt else [])]


def _load_chat(folder: Path, retrieval: "RetrievalEngine | None", language: Language) -> "Chat | None":
    if (folder / starter.FOLDER).is_dir():
        from rejoinder.bot.starter.scripted import ScriptedChat

        return ScriptedChat.load(folder / starter.FOLDER, language.code)
    if retrieval and (folder / chat.FOLDER).is_dir():
        from rejoinder.bot.chat.logged import LoggedChat

        return LoggedChat.load(folder / chat.FOLDER, retrieval)
    return None


def is_safe(proposal: Proposal) -> bool:
    """Stored replies were screened in training, and rules are their author's; generated text is new."""
    return proposal.engine != "smt" or is_safe_generated(proposal.text)
