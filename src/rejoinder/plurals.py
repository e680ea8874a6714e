"""Numbers with their nouns, for messages."""


def counted(number: int, noun: str) -> str:
    """Such as "1 reply" or "1,200 replies"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
