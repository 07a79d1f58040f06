"""What a job's code and libraries are, in a form that comments and reinstalls do not change."""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from kernelsweep.runner.locations import PACKAGE

# No result depends on these.
_INERT_MODULES = {
    "common.costs",
    "common.job_costs",
    "common.grants",
    "common.locks",
    "common.wording",
    "kernels.keywords",
}
_INERT_LIBRARIES = {"filelock", "platformdirs", "pooch", "psutil", "threadpoolctl", "tqdm"}
# The distributions behind an import, where they do not share its name.
_DISTRIBUTIONS = {
    "arff": ["liac-arff"],
    "numba": ["numba", "llvmlite"],
    "sklearn": ["scikit-learn"],
    "PIL": ["pillow"],
    "mpl_toolkits": ["matplotlib"],
}


@dataclass(frozen=True)
class Fingerprint:
    target: str  # "module:function", or "file.py:function" for a user's.
    worded: bool
    digest: str
    libraries: dict[str, str]
    sources: dict[str, int]  # Each file that it covers, and when that last changed.
    imports: list[str]  # What a warm process may load for it.
    # For a user's function: the config's folder, then its parameters that name files.
    own: Sequence[str] = ()
    files: dict[str, str] = field(default_factory=dict)  # The digests of those that it names.


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def changed_at(path: str | Path) -> int:
    """Unlike the time of modification, this cannot be set back."""
    return Path(path).stat().st_ctime_ns


def last_install() -> int:
    return changed_at(sysconfig.get_path("purelib"))


@cache
def fingerprint(target: str, worded: bool) -> Fingerprint:
    """Covers a module of this package and all of the package that it imports, however late.

    Unless it is `worded`, the texts of errors and labels are left out.
    """
    module = target.partition(":")[0]
    code, sources, seen, waiting = {}, {}, {module}, [module]
    while waiting:
        if path := _source_of(name := waiting.pop()):
            sources[str(path)], code[name], imports = _summary(path, worded)
            waiting += imports - seen
            seen |= imports
    libraries = versions({name.partition(".")[0] for name in seen} - {"kernelsweep"})
    return Fingerprint(target, worded, digest([target, code]), libraries, sources, [module])


def versions(imported: set[str]) -> dict[str, str]:
    """The version of each library behind these top-level names."""
    names = imported - sys.stdlib_module_names - _INERT_LIBRARIES
    return dict(sorted(pair for name in names for pair in _versions_behind(name)))


def imports_of(node: ast.Import | ast.ImportFrom, package: str = "") -> list[str]:
    """The modules that a statement may load. `package` is that of its own module."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
    module = ".".join(filter(None, [*parents, node.module]))
    return [module, *(f"{module}.{alias.name}" for alias in node.names)]


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """Every statement, at any depth. Docstrings are removed from the tree on the way."""
    if isinstance(body := getattr(node, "body", None), list):
        body[:] = [each for each in body if not _is_docstring(each)]
    yield node
    for part in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, part, ()):
            yield from statements(child)


@cache
def _versions_behind(name: str) -> list[tuple[str, str]]:
    try:
        return [(each, metadata.version(each)) for each in _DISTRIBUTIONS.get(name, [name])]
    except metadata.PackageNotFoundError:  # The search that follows is slow.
        found = metadata.packages_distributions().get(name, [])
        return [(each, metadata.version(each)) for each in found]


@cache
def _source_of(module: str) -> Path | None:
    package, _, within = module.partition(".")
    if package != "kernelsweep" or not within or within in _INERT_MODULES:
        return None
    path = PACKAGE / f"{within.replace('.', '/')}.py"
    # Listing the folder keeps an imported class from matching a module where case is ignored.
    return path if path.is_file() and path in path.parent.iterdir() else None


@cache
def _summary(path: Path, worded: bool) -> tuple[int, str, set[str]]:
    """When a file changed, the digest of its syntax tree, and what it imports."""
    stamp, source, imports = changed_at(path), path.read_bytes(), set[str]()
    tree = ast.parse(source)
    for node in statements(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.update(imports_of(node))
        elif not worded:
            _silence(node)
    for node in ast.walk(tree) if not worded and b"label=" in source else ():
        if isinstance(node, ast.keyword) and node.arg == "label":
            node.value = _without_text(node.value)
    return stamp, digest(ast.dump(tree, annotate_fields=False)), imports


def _silence(node: ast.AST) -> None:
    """Takes the words out of a statement that refuses, warns or labels."""
    if isinstance(body := getattr(node, "body", None), list) and body and _refuses(body[-1]):
        body.pop()
        while body and isinstance(body[-1], ast.Assign) and type(body[-1].targets[0]) is ast.Name:
            body.pop()  # It only prepares the message.
        body.append(ast.Raise(None, None))
    match node:
        case ast.Expr(value=ast.Call() as call):
            if ast.unparse(call.func).rpartition(".")[2].startswith(("require_", "warn")):
                call.args = list(map(_without_text, call.args))
        case ast.Assign(targets=[ast.Name(id="label")]):
            node.value = _without_text(node.value)


def _refuses(statement: ast.AST) -> bool:
    """An UndefinedError does not count, since tables keep its reason."""
    call = getattr(statement, "exc", None) or getattr(statement, "value", None)
    name = getattr(getattr(call, "func", None), "id", "")
    is_error = isinstance(statement, ast.Return) and name.endswith("Error")
    return (is_error or isinstance(statement, ast.Raise)) and name != "UndefinedError"


def _without_text(node: ast.expr) -> ast.expr:
    is_text = isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
    return ast.Constant("") if is_text else node


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
