"""A logged conversation's replies, as the judge reads them."""

from collections.abc import Collection, Iterator

from rejoinder.conversation import Background, Conversation, Exchange
from rejoinder.judge.judge import REACH


def exchanges_in(conversation: Conversation, replies: Collection[int]) -> Iterator[Exchange]:
    """Those at these positions, each with the latest system prompt and the tool traffic within reach."""
    turns, wanted = conversation.turns, set(replies)
    prompt: list[Background] = []
    for at, turn in enumerate(turns):
        prompt = [item for item in turn.background if item.kind == "system"] or prompt
        if at in wanted:
            near = turns[max(at - REACH, 0) : at + 1]
            traffic = [item for each in near for item in each.background if item.kind != "system"]
            yield Exchange(tuple(each.text for each in near[:-1]), turn.text, background=(*prompt, *traffic))
