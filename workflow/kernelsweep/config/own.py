"""How a config names a user's own function, and sweeps its parameters."""

import ast
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue

from kernelsweep.common.wording import suggest
from kernelsweep.config.fields import Sweep, Text, is_range, listed, problem, swept
from kernelsweep.config.paths import Place

FORM = "FILE.py:FUNCTION"
OwnName = Annotated[str, Field(json_schema_extra={"pattern": r"\.py:\w+$"})]


def is_own(name: Any) -> bool:
    return isinstance(name, str) and (".py" in name or ":" in name)


def require_function(
    target: str, place: Any, *key: str, given: Collection[str] = (), leading: int = 0
) -> None:
    """It must take `leading` arguments, and then the `given` ones by name."""
    if not (match := re.fullmatch(r"(.+\.py):(\w+)", target)):
        raise problem(f"name your own function as {FORM}, not as {target!r}", *key)
    file, function = match.groups()
    Place(place.folder).require_file(file, *key)
    try:
        tree = ast.parse(place.path(file).read_bytes(), file)
    except SyntaxError as error:
        raise problem(
            f"{file}, line {error.lineno}: {error.msg}: {(error.text or '').strip()}", *key
        ) from None
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    # It may also be imported or assigned, and then only running the file would tell.
    bound = {getattr(n, field, None) for n in ast.walk(tree) for field in ("id", "name", "asname")}
    if not {function, "*"} & bound:
        raise problem(f"{file} has no function {function!r}; {suggest(function, defined)}", *key)
    if (node := defined.get(function)) and not node.decorator_list:
        _require_parameters(node, given, leading, f"{function} ({file}, line {node.lineno})")


def _require_parameters(
    node: ast.FunctionDef, given: Collection[str], leading: int, what: str
) -> None:
    signature = node.args
    ordered = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    by_name = dict(
        zip((each.arg for each in signature.kwonlyargs), signature.kw_defaults, strict=True)
    )
    names = [*ordered[leading:], *by_name]
    for name in () if signature.kwarg else given:
        if name not in names:
            raise problem(
                f"{what} has no such parameter; {suggest(name, names)}", "parameters", name
            )
    required = ordered[leading : len(ordered) - len(signature.defaults)]
    for name in (*required, *(name for name, default in by_name.items() if default is None)):
        if name not in given:
            raise problem(f"{what} needs a value for {name!r}", "parameters")


def require_free(parameters: Mapping[str, Any], taken: Collection[str]) -> None:
    for name in parameters:
        if name in taken:
            raise problem(
                "each parameter becomes a column, and the tables have this one; rename it",
                "parameters",
                name,
            )


def _as_typed(given: Any) -> list[Any]:
    """Values stay as they were typed. A range gives whole numbers where all its values are."""
    values: list[Any] = []
    for item in listed(given) or swept(given):
        if is_range(item):
            steps = swept(item)
            values += map(int if all(step == int(step) for step in steps) else float, steps)
        else:
            values.append(item)
    return values


Parameters = dict[Text, Annotated[Sweep[JsonValue], BeforeValidator(_as_typed)]]
