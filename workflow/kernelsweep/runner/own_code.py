"""Running a user's own function: from the very files that name its job, and with plain errors."""

import functools
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from contextvars import Context, ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

from kernelsweep.data.readers.source import digest
from kernelsweep.runner.fingerprint import Fingerprint
from kernelsweep.runner.own_source import is_local, roots_of

_WRITING = os.O_TRUNC | os.O_EXCL | os.O_WRONLY
_NOT_DATA = re.compile(r"^\.|-packages$|^__pycache__$|\.(dist|egg)-info$")

_running: ContextVar[Fingerprint | None] = ContextVar("own code", default=None)
_checked: set[tuple[str, Path]] = set()  # Files that some code has written, or read as planned.


def load_own(code: Fingerprint) -> Callable[..., Any]:
    path, name = next(iter(code.sources)), f"own_{code.digest[:16]}"
    sys.path[:0] = [root for root in roots_of(code.target, code.own[0]) if root not in sys.path[:2]]
    if _LocalFinder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _LocalFinder)
        sys.addaudithook(_watch_files)

    def load() -> Any:
        spec = spec_from_file_location(name, path, loader=(loader := _SourceLoader(name, path)))
        assert spec is not None
        loader.exec_module(sys.modules.setdefault(name, module_from_spec(spec)))
        return getattr(sys.modules[name], code.target.rpartition(":")[2])

    return functools.partial(_call, code, _call(code, load))


def _call(
    code: Fingerprint, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> Any:
    token = _running.set(code)
    try:
        return function(*arguments, **keywords)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if f.filename in code.sources and is_local(f.filename, "")]
        lines = (
            f"{os.path.relpath(f.filename)}, line {f.lineno}, in {f.name}: {f.line}"
            for f in own[-4:]
        )
        cause = f"{code.target} raised {type(error).__name__}: {error}"
        raise ValueError("\n  at ".join([cause, *lines])) from error
    finally:
        _running.reset(token)


def _watch_files(event: str, arguments: tuple[Any, ...]) -> None:
    """Refuses to read a file of the project that the job's name does not cover."""
    if event != "open" or not (code := _running.get()) or isinstance(arguments[0], int):
        return
    path, is_read = Path(os.fsdecode(arguments[0])).resolve(), not arguments[2] & _WRITING
    if (code.digest, path) in _checked:
        return
    if is_read and (planned := code.files.get(str(path))):
        if Context().run(digest, path) != planned:  # Outside our context, where this is not called.
            raise ValueError(f"{path} changed during the run; run again")
    elif is_read and _is_project_data(path, roots_of(code.target, code.own[0])):
        raise ValueError(
            f"edits to {os.path.relpath(path)} would go unnoticed; write its whole path as one "
            "string, or pass that as a parameter"
        )
    _checked.add((code.digest, path))


def _is_project_data(path: Path, roots: list[str]) -> bool:
    """And not code, a library's own file, or a cache in a hidden folder."""
    inside = [path.relative_to(root) for root in roots if root != "/" and path.is_relative_to(root)]
    if not inside or path.suffix == ".py" or not path.is_file():
        return False
    installed = any(path.is_relative_to(Path(p).resolve()) for p in (sys.prefix, sys.base_prefix))
    return not installed and not any(map(_NOT_DATA.search, inside[0].parts))


class _SourceLoader(SourceFileLoader):
    """Cached bytecode would hide an edit that keeps a file's size and time."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _LocalFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        code = _running.get()
        spec = PathFinder.find_spec(name, path) if code else None
        if not (
            code and spec and spec.origin and spec.has_location and is_local(spec.origin, name)
        ):
            return None
        # A package may load its own parts as it likes.
        package = getattr(sys.modules.get(name.partition(".")[0]), "__file__", None)
        if spec.origin not in code.sources and package not in code.sources:
            raise ImportError(
                f"edits to {spec.origin} would go unnoticed; import it with a plain `import`, "
                "from beside your file or from PYTHONPATH"
            )
        if spec.origin.endswith(".py"):
            spec.loader = _SourceLoader(name, spec.origin)
        return spec
