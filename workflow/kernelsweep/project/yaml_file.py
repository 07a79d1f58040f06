"""A config's YAML as plain values, unless a few lines of it would expand to fill the memory."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

MOST_VALUES, DEEPEST = 1_000_000, 30


def read_yaml(path: Path) -> Any:
    try:
        return parse_yaml(path.read_bytes())
    except OSError as error:
        raise ValueError(error.strerror) from None


def parse_yaml(text: str | bytes) -> Any:
    """YAML 1.2, in which 1e-3 is a number and a repeated key is an error."""
    yaml = YAML(typ="safe", pure=True)
    try:
        root = yaml.compose(text)
        if root is not None and _size(root, 0, {}) > MOST_VALUES:
            raise ValueError(f"its aliases and ranges expand to more than {MOST_VALUES:,} values")
        return root and yaml.constructor.construct_document(root)
    except RecursionError:
        raise ValueError(f"its lists and mappings are nested more than {DEEPEST} deep") from None
    except YAMLError as error:
        raise ValueError(_complaint(error)) from None


def _size(node: Any, depth: int, known: dict[int, int]) -> int:
    if isinstance(node.value, str):
        return 1
    if depth > DEEPEST:
        raise RecursionError
    if id(node) not in known:
        size = 1
        for key, value in node.value if node.id == "mapping" else ((None, v) for v in node.value):
            size += _size(value, depth + 1, known) + (_size(key, depth + 1, known) if key else 0)
            if key and key.value == "steps":
                size += _steps(value.value)
        known[id(node)] = size
    return known[id(node)]


def _steps(text: Any) -> int:
    """Up to the longest sweep. A range with more is refused later, under its own key."""
    try:
        return max(min(int(float(text)), 10_000), 0)
    except (TypeError, ValueError, OverflowError):
        return 0


def _complaint(error: Any) -> str:
    if mark := getattr(error, "problem_mark", None):
        return f"line {mark.line + 1}, column {mark.column + 1}: {error.problem}"
    return f"this is not UTF-8 or UTF-16 text ({error})".replace("\n ", "")
