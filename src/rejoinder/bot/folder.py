"""Writing a bot's folder in one step: by training, or from a bot that is open."""

import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rejoinder.bot.edits import Edits
from rejoinder.bot.settings import FORMAT_VERSION, KIND, Settings, edits_in
from rejoinder.conversation import Conversation
from rejoinder.errors import ModelError
from rejoinder.runtime.workers import start_workers
from rejoinder.runtime.workspace import DEFAULT_MEMORY, Workspace, resumable
from rejoinder.storage.files import copy_file
from rejoinder.storage.model_folder import copy_files, current_files, work_folder, write_model

if TYPE_CHECKING:
    from rejoinder.engines.faq import FaqEngine
    from rejoinder.engines.smt import SmtEngine


@dataclass
class Files:
    """Where a bot's arrays lie. Saving over the folder that it came from moves them."""

    data: Path
    scratch: tempfile.TemporaryDirectory[str] | None = None  # lives as long as an unsaved bot


def write_trained(
    target: Path,
    train: Callable[[Edits, Workspace, Path], Settings],
    forget_edits: bool,
    memory: int = DEFAULT_MEMORY,
    workers: int | None = None,
    cluster: str | None = None,
) -> Settings:
    """`train` is given the edits of the bot that it replaces, a work folder, and the folder to fill."""
    with (
        write_model(target, KIND, FORMAT_VERSION, ends_training=True) as out,
        resumable(work_folder(target).resolve()) as work,
        start_workers(cluster, workers, shared=work) as pool,
    ):
        edits = Edits() if forget_edits else edits_in(target)
        return train(edits, Workspace(work, pool, memory), out)


def write_copy(
    target: Path,
    files: Files,
    settings: Settings,
    faq: "FaqEngine | None",
    smt: "SmtEngine | None",
    relearn: Iterable[Conversation] | None,
    to_erase: tuple[str, ...],
    memory: int,
) -> None:
    """Copy a bot's `files`, and write over them what has changed since it was opened."""
    data = files.data
    in_place = target.resolve() == data.parent
    with write_model(target, KIND, FORMAT_VERSION, ends_training=bool(to_erase or relearn)) as out:
        # A copy elsewhere shares no bytes with this bot, so that it can serve as a backup.
        copy_files(data, out, copy_file if in_place or files.scratch else shutil.copyfile)
        if current_files(data.parent, KIND, FORMAT_VERSION) != data:
            raise ModelError(f"{data.parent} has changed since this bot was loaded. Load it again.")
        if to_erase or relearn:
            from rejoinder.bot.training import revise

            with resumable(work_folder(target).resolve()) as work:
                settings = revise(settings, relearn, to_erase, Workspace(work, memory=memory), out)
        if faq:
            from rejoinder.bot.faq_training import save_faq

            settings = replace(settings, edits=save_faq(faq, settings.edits, bool(to_erase), out / "faq"))
        settings.save(out)
        if smt and (out / "smt").is_dir():
            smt.save_weights(out / "smt")
    if in_place:
        files.data = current_files(data.parent, KIND, FORMAT_VERSION)
