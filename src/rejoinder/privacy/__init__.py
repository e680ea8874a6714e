"""Keeps what belongs to one conversation out of the bot folder, and out of replies to other people."""

from rejoinder.privacy.labels import without_contacts
from rejoinder.privacy.patterns import REDACTED
from rejoinder.privacy.screen import Screen, ScreenedTurn, fill, is_safe_generated
from rejoinder.privacy.templates import could_say

__all__ = ["REDACTED", "Screen", "ScreenedTurn", "could_say", "fill", "is_safe_generated", "without_contacts"]
