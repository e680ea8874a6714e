"""The second pass over a shard: what of each conversation may be said, what may be kept, and what is held."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import reduce
from itertools import chain
from typing import Literal, NamedTuple

from rejoinder.lang.privacy_rules import NAME, REDACTED
from rejoinder.privacy import templates
from rejoinder.privacy.counts import Counts
from rejoinder.privacy.customers import NOT_CHAT
from rejoinder.privacy.generality import BLOCKED, Generality
from rejoinder.privacy.labels import masked
from rejoinder.privacy.models import IN_A_CASE
from rejoinder.privacy.one_off import PERSONAL, Verdict
from rejoinder.privacy.passage import LOOK_BACK, PLACE
from rejoinder.privacy.screen import FIGURES
from rejoinder.privacy.shortening import remainder, stands_alone
from rejoinder.privacy.survey import Outline, Survey
from rejoinder.privacy.words import checksum_of, desk_words, everyday, is_latin, word_of
from rejoinder.wording import wording_key

Kind = Literal["customers", "chat", "public"]

_MOSTLY_CHAT = 2 / 3  # of a file's conversations
_LONGEST_BLOCK = 12  # sentences, short of a whole turn
_NONE: frozenset[str] = frozenset()


class Held(NamedTuple):
    """A sentence that the rule does not let through."""

    turn: int
    text: str  # as it would be said
    reason: str
    customers: int
    is_approved: bool


class Sifted(NamedTuple):
    """What the rule makes of one conversation."""

    kind: Kind
    id: str  # without the words that are this conversation's alone
    turns: list[list[str]]  # the tokens that may be kept, with REDACTED for the others
    answers: dict[int, str]  # the template of each reply that may be said, by position
    drafts: dict[int, str]  # of each reply that can be suggested with blanks for what was looked up
    checksums: dict[int, int]  # of the turn before each of those replies, if it has hidden words
    held: list[Held]
    withheld: dict[int, str]  # why nothing is left of a reply, by position
    named: set[str]  # stems of the things whose price or size anyone may be told


def runs_of(sentences: int) -> Iterator[range]:
    """The runs of a turn's sentences that can be blocked."""
    yield range(sentences)
    for start in range(sentences):
        yield from (range(start, end + 1) for end in range(start, min(start + _LONGEST_BLOCK, sentences)))


class Sieve:
    """Sifts one shard. Each step runs over all of it in turn, which keeps the step's tables in the cache."""

    def __init__(self, survey: Survey, counts: Counts, approved: Set[int], blocked: Set[int]) -> None:
        self._outlines, self._sentences, self._tokenise = (
            survey.conversations,
            survey.sentences,
            survey.tokens.__getitem__,
        )
        self._counts, self._blocked = counts, blocked
        self._rule = Generality(counts, self._tokenise, approved)
        self._verdicts: dict[tuple[int, Kind], Verdict] = {}  # of each sentence, wherever it stands

    def sift(self, kind: Kind | None = None) -> list[tuple[Outline, Sifted]]:
        """Without a `kind`, each conversation's is told from its file."""
        pairs = [
            (
                outline,
                Sifted(
                    kind or self.kind_of(outline), self._masked_id(outline), [], {}, {}, {}, [], {}, set()
                ),
            )
            for outline in self._outlines
        ]
        in_replies = dict.fromkeys(
            (number, sifted.kind)
            for outline, sifted in pairs
            for at in outline.replies
            for number in outline.turns[at]
        )
        self._verdicts = {key: self._decide(*key) for key in in_replies}
        said = [{at: self._reply(outline, at, sifted) for at in outline.replies} for outline, sifted in pairs]
        for (outline, sifted), its_replies in zip(pairs, said, strict=True):
            self._keep_tokens(outline, sifted, its_replies)
        return pairs

    def kind_of(self, outline: Outline) -> Kind:
        """Chat only if most conversations of its file surely are, and this one does not look otherwise."""
        everyone, friends = (self._counts[key] for key in outline.file_keys())
        if everyone == 1:
            return "chat" if outline.is_surely_chat else "customers"
        return "chat" if outline.chat_odds > NOT_CHAT and friends >= _MOSTLY_CHAT * everyone else "customers"

    def _masked_id(self, outline: Outline) -> str:
        return masked(
            outline.id, lambda word: word in outline.id_words and not self._rule.is_shared(word_of(word).stem)
        )

    def _keep_tokens(self, outline: Outline, sifted: Sifted, said: dict[int, list[str]]) -> None:
        """Fill in `sifted.turns` and its checksums, given the templates that are kept of each reply."""
        for position, numbers in enumerate(outline.turns):
            tokens: list[str] = []
            if position in sifted.answers or (
                position in said and not self._is_context(outline, position, sifted)
            ):
                for template in said[position]:
                    tokens += self._tokenise(templates.unfilled(template))
            else:
                blocked = self._blocked_in(numbers) if self._blocked else ()
                usual = self._usual_words(outline, position + 1, sifted) if position + 1 in said else _NONE
                for at, number in enumerate(numbers):
                    if at not in blocked:
                        tokens += self._context(number, sifted, usual)
            sifted.turns.append(tokens or [REDACTED] * bool(numbers))
        for position in sifted.answers | sifted.drafts:
            if REDACTED in sifted.turns[position - 1]:
                asked = (
                    self._tokenise(self._sentences[each].redacted) for each in outline.turns[position - 1]
                )
                sifted.checksums[position] = checksum_of(chain.from_iterable(asked))

    def _usual_words(self, outline: Outline, reply: int, sifted: Sifted) -> frozenset[str]:
        """The stems that the turn before a reply may keep, although few customers have them."""
        first = self._sentences[outline.turns[reply][0]]
        if reply in sifted.answers:
            return desk_words() if first.is_near_secrets else everyday()
        return _NONE if first.is_near_secrets or first.asked == IN_A_CASE else everyday()

    def _is_context(self, outline: Outline, position: int, sifted: Sifted) -> bool:
        """Whether it is a customer's turn. If held, that is still kept to find the agent's reply by."""
        return outline.is_customers[position] and sifted.kind == "customers"

    def _reply(self, outline: Outline, position: int, sifted: Sifted) -> list[str]:
        """The templates of the sentences that may be kept. Notes the answer, or why there is none."""
        numbers = outline.turns[position]
        verdicts = [self._verdict_in_context(outline, position, number, sifted) for number in numbers]
        said = [verdict.template for verdict in verdicts]
        for at in self._blocked_in(numbers, said) if self._blocked else ():
            verdicts[at] = Verdict(said[at], BLOCKED)
        reasons = [verdict.reason for verdict in verdicts if verdict.reason]
        is_a_reply = not reasons or not self._is_context(outline, position, sifted)
        if reasons:
            said = remainder(said, [bool(verdict.reason) for verdict in verdicts])
        answer = "".join(said).strip()
        if answer and is_a_reply and (not reasons or stands_alone(said, self._tokenise)):
            sifted.answers[position] = answer
        elif any(self._sentences[number].text.strip() for number in numbers):
            sifted.withheld[position] = reasons[0] if reasons else NAME
        if (
            reasons
            and is_a_reply
            and sifted.kind == "customers"
            and (draft := self._draft(numbers, verdicts))
        ):
            sifted.drafts[position] = "".join(draft).strip()
            return draft
        return said

    def _draft(self, numbers: list[int], verdicts: list[Verdict]) -> list[str]:
        """The reply's sentences, with blanks in those held ones that can have them. Empty if none can."""
        blanked = [
            self._rule.draft(self._sentences[number]) if verdict.reason not in (None, BLOCKED) else ""
            for number, verdict in zip(numbers, verdicts, strict=True)
        ]
        if not any(blanked):
            return []
        forms = [each or verdict.template for each, verdict in zip(blanked, verdicts, strict=True)]
        is_gone = [bool(verdict.reason) and not each for each, verdict in zip(blanked, verdicts, strict=True)]
        for at in self._blocked_in(numbers, forms) if self._blocked else ():
            is_gone[at] = True
        draft = remainder(forms, is_gone)
        return draft if any(map(templates.blanks_in, draft)) else []

    def _verdict_in_context(self, outline: Outline, position: int, number: int, sifted: Sifted) -> Verdict:
        """A sentence's verdict, given what the customer had said before it. Notes it if it is held."""
        verdict = self._verdicts[number, sifted.kind]
        if verdict.confided and self._said_before(verdict.confided, outline, position):
            verdict = Verdict(verdict.template, PERSONAL)
        if verdict.reason is None:
            return verdict
        sentence = self._sentences[number]
        is_approved = self._rule.is_approved(sentence)
        if verdict.echoes and not is_approved:
            echoed = self._said_before(verdict.echoes, outline, position)
            if {*echoed, *verdict.optional_echoes}.issuperset(verdict.echoes):
                if verdict.is_about_a_thing:
                    sifted.named.update(echoed)
                return Verdict(reduce(templates.with_word_slot, echoed, verdict.template))
        text, customers = templates.unfilled(sentence.literal).strip(), self._rule.customers(sentence)
        sifted.held.append(Held(position, text, verdict.reason, customers, is_approved))
        return Verdict(sentence.literal) if is_approved else verdict

    def _said_before(self, stems: Sequence[str], outline: Outline, position: int) -> list[str]:
        recent = range(max(position - LOOK_BACK, 0), position)
        theirs = (outline.turns[turn] for turn in recent if outline.is_customers[turn])
        said = " ".join([self._sentences[number].redacted for turn in theirs for number in turn]).lower()
        return [stem for stem in stems if re.search(r"\b" * is_latin(stem) + re.escape(stem), said)]

    def _decide(self, number: int, kind: Kind) -> Verdict:
        sentence = self._sentences[number]
        if not sentence.literal.strip():
            return Verdict("")
        if kind == "public":
            details = [each.kind for each in sentence.mentions if each.kind not in (*FIGURES, PLACE)]
            return Verdict(sentence.literal, details[0] if details else None)
        return self._rule.of_friends(sentence) if kind == "chat" else self._rule.of_customers(sentence)

    def _context(self, number: int, sifted: Sifted, usual: frozenset[str]) -> list[str]:
        """The tokens of a sentence that is kept only to find replies by."""
        tokens = self._tokenise(self._sentences[number].redacted)
        if sifted.kind == "public":
            return tokens
        is_chat = sifted.kind == "chat"
        kept = self._rule.kept_among_friends(tokens) if is_chat else self._rule.kept_as_context(tokens, usual)
        if all(kept):
            return tokens
        return [
            token if stays or word_of(token).stem in sifted.named else REDACTED
            for token, stays in zip(tokens, kept, strict=True)
        ]

    def _blocked_in(self, numbers: list[int], said: Sequence[str] = ()) -> set[int]:
        written = [self._sentences[number].text or self._sentences[number].redacted for number in numbers]
        forms = (written, said, [*map(templates.unfilled, said)]) if said else (written,)
        return {
            at
            for run in runs_of(len(numbers))
            if any(wording_key("".join(form[run.start : run.stop])) in self._blocked for form in forms)
            for at in run
        }
