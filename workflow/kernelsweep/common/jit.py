"""Numba compilation, with a cache that is safe to share and cannot go stale."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

from kernelsweep.common.locks import PathLock

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path | None:
    """A writable folder for this version of the loops, outside the install.

    Numba notices an edit to a function's own file, but not to the files that it calls into.
    """
    package = Path(__file__).parents[1]
    loops = (*package.glob("backends/*/loops/*.py"), *package.glob("data/*/loops/*.py"))
    shared = package / "backends" / "formulas.py", package / "backends" / "evaluation.py"
    paths = [*sorted(loops), *shared, Path(__file__)]
    sources = b"".join(path.read_bytes() for path in paths)
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("kernelsweep"))
    folder = root / hashlib.sha256(sources).hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


_CACHE = _cache_folder()

# A fork waits for another thread's compilation, whose locks the child could never take. Later
# handlers run first, so this one waits before filelock's has stopped that thread from unlocking.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def inline(function: Function) -> Function:
    """Compile `function` as a part of the loops that call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(forceinline=True, **options)(function))


def loop(function: Function) -> Function:
    """Compile `function` on its first call. It runs without the GIL, on the caller's thread."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    if _CACHE is not None:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
        dispatcher.enable_caching()
        numba.config.CACHE_DIR = users_folder
        dispatcher.compile = _in_turn(dispatcher.compile, _CACHE, function.__name__)
    return cast(Function, dispatcher)


def _in_turn(compile_for: Callable[[Any], Any], cache: Path, name: str) -> Callable[[Any], Any]:
    """Of many jobs that start at once, one compiles and the rest load its work.

    Unlocked, jobs on different processors could also file their code under one name.
    """

    def compile_locked(signature: Any) -> Any:
        # Numba's lock comes first, as it must when one loop's compilation compiles another.
        with global_compiler_lock, PathLock(cache / f"{name}.lock"):
            try:
                return compile_for(signature)
            except Exception:  # A damaged file can fail in any way, and a true fault fails again.
                for path in cache.rglob(f"*.{name}-*.nb[ic]"):
                    path.unlink()
            return compile_for(signature)

    return compile_locked
