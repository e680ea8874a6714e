"""What a bot never says, however likely the logs make it."""

from collections.abc import Container, Sequence

from rejoinder.engines import Proposal
from rejoinder.wording import plain_wording

BLOCKED = "blocked by the owner"
_LONGEST_GREETING = 16  # characters; "Good morning" may be said back
_MOST_IN_A_ROW = 2


def is_blocked(proposal: Proposal, blocked: Container[str | None]) -> bool:
    return proposal.text in blocked or proposal.template in blocked


def is_draft(proposal: Proposal) -> bool:
    """It has blanks, so it may be suggested to a person and is never the bot's own reply."""
    return bool(proposal.features.get("blanks"))


class Filters:
    def __init__(self, history: Sequence[str], blocked: Container[str | None]) -> None:
        recent = [plain_wording(turn) for turn in history[::-1][: 2 * (_MOST_IN_A_ROW + 1)]]  # latest first
        self._blocked, self._last_turn = blocked, recent[0]
        # An agent may put a question twice, and a question that is asked again gets its answer once more.
        in_a_row = _MOST_IN_A_ROW + (recent[0] in recent[2:3])
        own_turns = recent[1::2][:in_a_row]
        is_stuck = len(own_turns) == in_a_row and len(set(own_turns)) == 1
        self._stuck_on = own_turns[0] if is_stuck else None

    def reason_against(self, proposal: Proposal) -> str | None:
        if is_blocked(proposal, self._blocked):
            return BLOCKED
        if proposal.decisive:
            return None
        wording, features = plain_wording(proposal.text), proposal.features
        if wording == self._last_turn and len(wording) > _LONGEST_GREETING:
            return "parrots the last turn"
        if wording == self._stuck_on:
            return "the bot has just said this"
        if proposal.engine == "smt" and (features["attested_in_full"] < 1 or features["repetition"] > 0):
            return "its words never ran together like this in the logs"
        return None
