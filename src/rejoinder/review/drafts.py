"""A customer's message as a question that other customers may be shown."""

import re
from collections.abc import Sequence
from typing import Any

from rejoinder.conversation import Conversation, Turn
from rejoinder.privacy import REDACTED, Screen

# A text that this many customers wrote is no secret. It is high, as one who tries again may be counted twice.
COMMON_FROM = 5
_LONGEST_PLAIN = 100  # characters


def draft_of(turns: Sequence[Turn], screen: Screen, customers: int = 1) -> dict[str, Any]:
    """The last turn without its private details, and any reason to read it before it is taught.

    No screen finds every secret, so a long message, a figure or talk of oneself also gets a caution.
    """
    *_, (passage, sentences, kinds) = screen.read(Conversation("", tuple(turns)), replies=())
    redacted = "".join(sentence.redacted for sentence in sentences)
    draft = " ".join(re.sub(f"{REDACTED}+", "…", redacted).split())
    caution, is_story = None, len(sentences) > 1 or len(draft) > _LONGEST_PLAIN
    if kinds:
        caution = f"Removed: {', '.join(kinds)}."
    elif customers < COMMON_FROM and (passage.is_about_oneself or is_story or re.search(r"\d", draft)):
        caution = "It may tell of one person."
    return {"draft": draft, "caution": caution}
