"""What a user's own function depends on, found without running any of it."""

import ast
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from kernelsweep.data.readers.source import digest as file_digest
from kernelsweep.runner.fingerprint import (
    Fingerprint,
    changed_at,
    digest,
    fingerprint,
    imports_of,
    statements,
    versions,
)
from kernelsweep.runner.locations import PACKAGE

# With any of these, code can reach a function without naming it.
_REFLECTION = {"globals", "locals", "vars", "eval", "exec", "modules", "__dict__", "__globals__"}
_SAFE_TO_PRELOAD = {"numpy", "scipy", "pandas", "matplotlib", "sklearn"}


def roots_of(target: str, folder: str) -> list[str]:
    """Where its imports are sought first: beside its file, and beside the config."""
    beside = Path(folder, target.rpartition(":")[0]).expanduser().parent
    return [str(beside.resolve()), str(Path(folder).resolve())]


def own_fingerprint(target: str, folder: str, *texts: str) -> Fingerprint:
    """Covers `target`, such as "mine.py:draw", the local modules that it imports, the versions of
    the libraries that those import, and each file that the code, or one of the `texts`, names.
    """
    file, _, function = target.rpartition(":")
    roots, code, sources = roots_of(target, folder), {}, {}
    libraries, strings = set[str](), set(texts)
    waiting = [("", Path(roots[0], Path(file).name))]
    while waiting:
        module, path = waiting.pop()
        if module in code:
            continue
        sources[str(path)] = changed_at(path)
        if path.suffix != ".py":  # An extension module.
            code[module] = file_digest(path)
            continue
        tree = _parsed(path, None if module else function)
        code[module] = ast.dump(tree)
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and type(node.value) is str:
                strings.add(node.value)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                local = {name: [*_local_modules(name, roots)] for name in imports_of(node, package)}
                waiting += [each for found in local.values() for each in found]
                libraries |= {name for name, found in local.items() if not found}
    tops = {name.partition(".")[0] for name in libraries} - {""}
    found = versions(tops - {"kernelsweep"})
    if "kernelsweep" in tops:
        ours = fingerprint("kernelsweep.__init__", False)
        code["kernelsweep"] = ours.digest
        sources, found = sources | ours.sources, found | ours.libraries
    named = [(text, str(p.resolve())) for text in sorted(strings) for p in files_named(text, roots)]
    files = {path: file_digest(Path(path)) for _, path in named if path not in sources}
    identity = digest([function, code, [(text, files.get(path)) for text, path in named]])
    preloaded = sorted(name for name in libraries if name.partition(".")[0] in _SAFE_TO_PRELOAD)
    return Fingerprint(target, True, identity, found, sources, preloaded, [folder, *texts], files)


def is_local(origin: str, module: str) -> bool:
    """Whether a module's file is one that its user edits, and not that of a library."""
    path = Path(origin).resolve()
    root = path.parents[module.count(".") + (path.stem == "__init__")]
    is_ours = path.is_relative_to(PACKAGE.resolve())
    return not is_ours and not _holds_libraries(root)


@cache
def _holds_libraries(folder: Path) -> bool:
    standard = folder.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return standard or folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))


def _parsed(path: Path, function: str | None) -> ast.Module:
    """Without docstrings and, given a `function`, without the others that it cannot reach."""
    try:
        tree = ast.parse(path.read_bytes(), path.name)
    except SyntaxError as error:
        line = (error.text or "").strip()
        raise ValueError(
            f"{os.path.relpath(path)}, line {error.lineno}: {error.msg}: {line}"
        ) from None
    tree.body = [node for node in tree.body if not _runs_only_as_script(node)]
    for _ in statements(tree):
        pass
    unreached = [
        n for n in tree.body if function and type(n) is ast.FunctionDef and not n.decorator_list
    ]
    reached, used = [node for node in tree.body if node not in unreached], {function}
    while True:
        used |= {
            getattr(n, "id", None) or getattr(n, "attr", None) for r in reached for n in ast.walk(r)
        }
        reached = [node for node in unreached if node.name in used or used & _REFLECTION]
        if not reached:
            return ast.Module([node for node in tree.body if node not in unreached], [])
        unreached = [node for node in unreached if node not in reached]


def _runs_only_as_script(node: ast.stmt) -> bool:
    return (
        isinstance(node, ast.If)
        and not node.orelse
        and ast.unparse(node.test) == "__name__ == '__main__'"
    )


def _local_modules(name: str, roots: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The local files that importing `name` runs: those of its packages, and its own."""
    top, *parts = name.split(".")
    if not top or top == "kernelsweep":
        return
    spec = PathFinder.find_spec(top, [*roots, *sys.path])
    if spec is None and top not in sys.modules:  # It may be an editable install.
        spec = importlib.util.find_spec(top)
    if spec is None or (spec.has_location and not is_local(str(spec.origin), top)):
        return
    if spec.has_location:
        yield top, Path(str(spec.origin))
    for folder in map(Path, spec.submodule_search_locations or ()):
        for depth in range(1, len(parts) + 1):
            stem, module = folder.joinpath(*parts[:depth]), ".".join([top, *parts[:depth]])
            for path in stem / "__init__.py", stem.with_suffix(".py"):
                if path.is_file() and is_local(str(path), module):
                    yield module, path


def files_named(text: str, roots: Iterable[str | Path]) -> list[Path]:
    """The files that a text may stand for. Unlike `Path`, `os.path` takes any text at all."""
    paths = (Path(root, os.path.expanduser(text)) for root in (*roots, Path.cwd()))  # noqa: PTH111
    return list(filter(os.path.isfile, dict.fromkeys(paths)))
