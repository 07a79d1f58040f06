"""Keeping a folder of results current, without ever losing a file that we did not write."""

import hashlib
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from kernelsweep.common.atomic import atomic_write
from kernelsweep.runner.locations import PROVENANCE


def update_folder(folder: Path, contents: Mapping[str, bytes], owner: str) -> list[str]:
    """Make `owner`'s files in `folder` exactly `contents`. Returns notes for the user.

    A file that is already right is not touched. One that somebody else wrote, or edited, moves
    to `replaced/` if it is in the way.
    """
    ledger, ours = _ledger(folder, owner), recorded(folder, owner)
    wanted = {name: [hashlib.sha256(content).hexdigest()] for name, content in contents.items()}
    found = {name: _digest(folder / name) for name in {*ours, *wanted}}
    outdated = [name for name, now in found.items() if now and now not in wanted.get(name, ())]
    missing = [name for name in wanted if found[name] not in wanted[name]]
    if ours == wanted and not missing:
        return []

    # Recorded first, so that after a crash we still know each of these files for our own.
    _write(ledger, json.dumps({n: ours.get(n, []) + wanted.get(n, []) for n in found}).encode())
    notes = []
    # The provenance goes first and returns last: it never vouches for a mixed folder.
    for name in sorted({*outdated, PROVENANCE} & set(found), key=PROVENANCE.__ne__):
        if found[name] in ours.get(name, []) + wanted.get(name, []):
            (folder / name).unlink()
        elif found[name]:
            kept = folder / "replaced" / f"{found[name][:8]}-{Path(name).name}"
            kept.parent.mkdir(exist_ok=True)
            (folder / name).replace(kept)
            notes.append(f"{folder / name} was not as kernelsweep wrote it; it is kept as {kept}")
    for name in sorted({*missing, PROVENANCE} & set(wanted), key=PROVENANCE.__eq__):
        _write(folder / name, contents[name])
    if wanted:
        _write(ledger, json.dumps(wanted).encode())
    else:
        ledger.unlink()
    return notes


def holds(folder: Path, names: Collection[str], owner: str) -> bool:
    """Whether `owner` wrote exactly these files, and they are still as it wrote them."""
    ours = recorded(folder, owner)
    return set(ours) == set(names) and all([_digest(folder / name)] == ours[name] for name in names)


def recorded(folder: Path, owner: str) -> dict[str, list[str]]:
    """The files that `owner` wrote, each with the digests that it may have."""
    with suppress(FileNotFoundError, NotADirectoryError, json.JSONDecodeError):
        return dict(json.loads(_ledger(folder, owner).read_bytes()))
    return {}


def owners(folder: Path) -> list[str]:
    return [path.stem.partition("-")[2] for path in folder.glob(_ledger(Path(), "*").name)]


def _ledger(folder: Path, owner: str) -> Path:
    return folder / f".kernelsweep-{owner}.json"


def _digest(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)
