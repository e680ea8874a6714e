"""Arrays and JSON on disk. Nothing here unpickles, so opening a file never runs its author's code."""

import json
import mmap
import shutil
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from rejoinder.errors import ModelError

# What Python raises when code meets saved values of the wrong shape or type.
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
# NumPy parses a header with `ast`, which in Python 3.11 can fail if two threads use it at once.
_READING_HEADER = threading.Lock()
_WINDOW = 1 << 22  # rows of a mapped array that are resident at once while it is read through


def save_array(folder: Path, name: str, array: np.ndarray) -> None:
    save_chunks(folder, name, [array], array.dtype, array.shape[1:])


def save_chunks(
    folder: Path, name: str, chunks: Iterable[np.ndarray], dtype: DTypeLike, row_shape: tuple[int, ...] = ()
) -> None:
    """Write the chunks end to end as one array, without holding them all in memory."""
    header = {"descr": npy.dtype_to_descr(np.dtype(dtype)), "fortran_order": False}
    rows = 0
    with _vacated(folder / f"{name}.npy").open("wb") as file:
        # NumPy pads a header so that the first dimension can grow in place.
        npy.write_array_header_1_0(file, header | {"shape": (0, *row_shape)})
        for chunk in chunks:
            file.write(np.ascontiguousarray(chunk, dtype).reshape(-1).view(np.uint8).data)
            rows += len(chunk)
        file.seek(0)
        npy.write_array_header_1_0(file, header | {"shape": (rows, *row_shape)})


def load_array(
    folder: Path,
    name: str,
    dtype: DTypeLike | None = None,
    length: int | None = None,
    row_shape: tuple[int, ...] = (),
) -> np.ndarray:
    """Map an array into memory. With a `dtype` it must have that type, `row_shape`, and `length` if given.

    The map is copy-on-write: the file cannot change, yet Numba sees the same type as for a fresh array and so
    compiles each kernel once.
    """
    path = folder / f"{name}.npy"
    try:
        with _READING_HEADER:
            array = np.asarray(npy.open_memmap(path, mode="c"))  # refuses pickles and archives
    except (OSError, ValueError, OverflowError, SyntaxError, TokenError) as error:
        raise damaged(path, str(error)) from error
    if array.dtype.kind not in "biuf" or not (array.flags.c_contiguous and array.flags.aligned):
        raise damaged(path, "it is not a plain array of numbers")
    has_shape = array.ndim and array.shape[1:] == row_shape and length in (None, len(array))
    if dtype is not None and not (array.dtype == dtype and has_shape):
        raise damaged(path, "its type or length is wrong")
    return array


def within(indices: np.ndarray, size: int) -> bool:
    """Whether a kernel may use these as indices into `size` items."""
    # Seen as unsigned, a negative index is huge, so one pass checks both ends.
    return (
        indices.dtype.kind in "iu"
        and indices.dtype.isnative
        and (
            not indices.size or all(part.view(f"u{part.itemsize}").max() < size for part in windows(indices))
        )
    )


def windows(array: np.ndarray) -> Iterator[np.ndarray]:
    """Consecutive parts. Of a large mapped array, only the part at hand stays resident."""
    if not array.ndim or len(array) <= _WINDOW:
        yield array
        return
    for start in range(0, len(array), _WINDOW):
        yield array[start : start + _WINDOW]
        release(array)


def release(*arrays: np.ndarray) -> None:
    """Give back the resident pages of arrays from `load_array`, and with them any change made in memory."""
    for array in arrays:
        owner: Any = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def save_json(folder: Path, name: str, value: Any) -> None:
    _vacated(folder / f"{name}.json").write_bytes(
        json.dumps(value, indent=1, sort_keys=True).encode() + b"\n"
    )


def load_json(folder: Path, name: str) -> Any:
    path = folder / f"{name}.json"
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from error


def copy_file(source: Path, target: Path) -> None:
    """A second name for the file where the disk allows it. Saving under one name never changes the other."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"{path} is damaged ({cause}). Restore it from a copy, or train again.")


def _vacated(path: Path) -> Path:
    """Unlink any old file first: it may be mapped or hard-linked, so it must not be written over."""
    path.unlink(missing_ok=True)
    return path
