"""The project's Numba decorators.

Numba keys its cache on the file of the compiled function alone, so kernels that call each other share a file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

from rejoinder.runtime import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a kernel again for each literal and each width of integer. These casts spare it that.
int32 = cast(Callable[[Any], int], np.int32)
int64 = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Serial and without the GIL, for use on thread pools."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """A small helper of kernels, inlined before typing so that it costs no call."""
    return _compile(function, inline="always")


def uncounted(function: Function) -> Function:
    """A kernel without reference counting, which the kernels that it calls inherit. None may allocate.

    Otherwise each call that passes a tuple of arrays may cost two atomic operations for every array.
    """
    return _compile(function, _nrt=False)


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        compiled._cache = _KernelCache(function)
    except RuntimeError:
        _first_compilation.message = (
            "Compiling kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
        )
    return cast(Function, compiled)


class _KernelCache(FunctionCache):
    """Discards a cache that an earlier release left and that Numba can no longer unpickle."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (ImportError, AttributeError):  # it names a class that has moved
            self.flush()
            return None


class _FirstCompilation(event.Listener):
    message = "Compiling kernels for this machine; later runs skip this."
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("rejoinder."):
            self.announced = True
            progress.announce(self.message)

    def on_end(self, ended: event.Event) -> None:
        pass


_first_compilation = _FirstCompilation()
event.register("numba:compile", _first_compilation)
