"""Reading a config file, and saying what is wrong with it in the user's own terms."""

import re
import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kernelsweep.common.wording import suggest
from kernelsweep.config.fields import Section
from kernelsweep.config.figure_style import StyleChoice
from kernelsweep.config.paths import Place
from kernelsweep.project.whole_config import Config
from kernelsweep.project.yaml_file import read_yaml

Keys = list[int | str]
Parsed = TypeVar("Parsed", bound=Section)


class ConfigError(ValueError):
    """The config cannot be run. The message is complete, and needs no traceback."""


def config_in(path: Path, hosted: Any = None) -> dict[str, Any]:
    """`hosted` is the config itself, where Snakemake has already read it."""
    try:
        given = _with_exponents(hosted) if hosted else read_yaml(path)
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None
    if isinstance(given, dict) and "analyses" not in given:  # It may be a host's config file.
        given = given.get("kernelsweep", given)
    if not isinstance(given, dict):
        raise ConfigError(f"{path}: a config has `datasets` and `analyses`; try `kernelsweep init`")
    return given


def parse_config(given: dict[str, Any], place: Place, origin: Callable[[Keys], str]) -> Config:
    """`origin` words where a faulty value came from."""
    return _validated(Config, given, place, origin)


def parse_style(given: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A figure's style keys, where they stand in no config."""
    return _validated(StyleChoice, given, None, lambda keys: f"{prefix}{keys[0]}").style()


def _validated(
    section: type[Parsed], given: dict[str, Any], place: Place | None, origin: Callable[[Keys], str]
) -> Parsed:
    try:
        return section.model_validate(given, context=place)
    except ValidationError as error:
        complaints = (_complaint(details, given) for details in error.errors()[:100])
        lines = dict.fromkeys(f"{origin(keys)}: {message}" for keys, message in complaints)
        raise ConfigError("\n".join(list(lines)[:10])) from None


def _with_exponents(value: Any) -> Any:
    """Snakemake reads YAML 1.1, which leaves 1e-3 as text."""
    if isinstance(value, Mapping):
        return {key: _with_exponents(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_exponents, value))
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        return float(value)
    return str(value) if isinstance(value, Path) else value


def _complaint(error: ErrorDetails, given: Any) -> tuple[Keys, str]:
    context, value = error.get("ctx", {}), error["input"]
    keys = [*_own_keys(error["loc"], given), *context.get("path", ())]
    names = re.findall(r"'([^']*)'", context.get("expected") or context.get("expected_tags", ""))
    tag = "kind" if error["loc"][:1] == ("analyses",) else "generator"
    match error["type"]:
        case "config":
            message = error["msg"]
        case "missing":
            keys, message = [*keys, error["loc"][-1]], "this key is required"
        case "literal_error":
            message = f"unknown value {value!r}; {suggest(value, names)}"
        case "union_tag_invalid":
            keys.append(tag)
            message = f"unknown {tag} {context['tag']!r}; {suggest(context['tag'], names)}"
        case "union_tag_not_found":
            message = "needs `kind`" if tag == "kind" else "needs `generator`, `file` or `analysis`"
            for key in value if isinstance(value, dict) else ():
                hint = suggest(key, (tag, "file", "analysis"))
                if hint.endswith("?") and key != "figures":
                    message += f", but has `{key}`; {hint}"
        case "model_type" | "dict_type" | "model_attributes_type":
            message = f"must be a mapping of keys to values, not {reprlib.repr(value)}"
        case _:
            message = f"{error['msg'].replace('Input should', 'must')}, not {reprlib.repr(value)}"
    return keys, message


def spelled(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def _own_keys(location: tuple[int | str, ...], given: Any) -> Keys:
    """The steps of an error's location that the user wrote: short forms expand to more."""
    keys: Keys = []
    for depth, step in enumerate(location):
        if depth == 2 and location[0] in ("datasets", "analyses"):
            continue  # The tag that chose the model.
        in_list = isinstance(given, list) and isinstance(step, int) and step < len(given)
        if in_list or (isinstance(given, dict) and step in given):
            keys.append(step if in_list else str(step))
            given = given[step]
    return keys
