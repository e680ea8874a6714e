"""A served bot that follows its folder."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from rejoinder.bot import Bot
from rejoinder.errors import RejoinderError
from rejoinder.storage.model_folder import MANIFEST

logger = logging.getLogger("rejoinder")


class LiveBot:
    """Every edit and training replaces the folder's manifest in one step, so only that is watched."""

    def __init__(self, folder: Path, load: Callable[[], Bot]) -> None:
        self._manifest, self._load = folder / f"{MANIFEST}.json", load
        self._loading = threading.Lock()
        self._seen = self._read_manifest()
        self._bot = load()
        self._fault = ""

    def current(self) -> Bot:
        """The bot as it is now. Requests wait while it loads, so none gets a reply that was blocked."""
        with self._loading:
            manifest = self._read_manifest()
            if manifest != self._seen:
                try:
                    self._bot, self._seen, self._fault = self._load(), manifest, ""
                except (RejoinderError, OSError) as error:
                    # Tried again each time, as a folder that is being copied becomes whole by and by.
                    if str(error) != self._fault:
                        logger.error("Still serving the bot as it was. %s", error)
                    self._fault = str(error)
            return self._bot

    def _read_manifest(self) -> bytes | None:
        try:
            return self._manifest.read_bytes()
        except OSError:
            return None
