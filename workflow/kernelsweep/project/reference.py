"""The config's JSON Schema and reference page, both generated from its models."""

import json
from typing import Any

from pydantic import TypeAdapter

from kernelsweep.analyses.kinds import KINDS
from kernelsweep.config.datasets import DATASETS
from kernelsweep.config.fields import Range
from kernelsweep.config.own import FORM, OwnName
from kernelsweep.project.whole_config import PLOTS, Config

Schema = dict[str, Any]

_PARTS = {
    "KernelChoice": "Kernel",
    "BandwidthChoice": "Bandwidth",
    "Sigmas": "Sigmas",
    "Range": "Range",
    "FigureChoice": "Figure",
    "SummaryChoice": "Summary",
}
_SECTIONS = {
    "Config": "Top level",
    **{
        section.__name__: "Data set: "
        + (f"`generator: {tag}`" if "generator" in section.model_fields else f"`{tag}`")
        for tag, section in DATASETS.items()
    },
    **{kind.__name__: f"Analysis: `kind: {name}`" for name, kind in KINDS.items()},
    **_PARTS,
}
_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false"}
_BOUNDS = {"exclusiveMinimum": ">", "minimum": "≥", "maximum": "≤", "exclusiveMaximum": "<"}
# Pydantic leaves a bound that follows a validator under its own name.
_KEYWORDS = {"gt": "exclusiveMinimum", "ge": "minimum", "le": "maximum"}


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | _spelled_out(_schema()), indent=1) + "\n"


def markdown() -> str:
    models = _schema()["$defs"] | {"Config": _schema()}
    lines = []
    for name, heading in _SECTIONS.items():
        model = models[name]
        lines += [f"### {heading}", "", " ".join(model["description"].split()), ""]
        lines += ["| key | value | default | meaning |", "|---|---|---|---|"]
        lines += [
            _row(key, field, key in model.get("required", ()))
            for key, field in model["properties"].items()
            if "const" not in field
        ]
        lines.append("")
    lines += ["### Plots", "", "| plot | for | its keys | shows |", "|---|---|---|---|"]
    lines += [
        f"| `{name}` | {_kinds_with(name)} | {', '.join(plot.keys + plot.styles)} "
        f"| {plot.caption} |"
        for name, plot in PLOTS.items()
    ]
    return "\n".join(lines) + "\n"


def _kinds_with(plot: str) -> str:
    return ", ".join(name for name, kind in KINDS.items() if plot in kind.plots)


def _schema() -> Schema:
    schema = Config.model_json_schema()
    schema["$defs"]["Range"] = TypeAdapter(Range).json_schema()
    plot = schema["$defs"]["FigureChoice"]["properties"]["plot"]
    plot["anyOf"] = [{"enum": list(PLOTS)}, TypeAdapter(OwnName).json_schema()]
    return schema


def _spelled_out(node: Any) -> Any:
    """The schema, with the short forms that the models accept in place of a list."""
    if isinstance(node, list):
        return list(map(_spelled_out, node))
    if not isinstance(node, dict):
        return node
    node = {key: _spelled_out(value) for key, value in node.items() if key != "discriminator"}
    node = _with_keywords(node)
    if not (short := node.pop("short", None)):
        return node
    forms = [node.pop("items"), *([{"$ref": "#/$defs/Range"}] if short == "sweep" else [])]
    del node["type"]
    return node | {"anyOf": [*forms, {"type": "array", "items": {"anyOf": forms}}]}


def _with_keywords(node: Schema) -> Schema:
    own = {key: value for key, value in node.items() if key not in _KEYWORDS}
    return own | {keyword: node[key] for key, keyword in _KEYWORDS.items() if key in node}


def _row(key: str, field: Schema, required: bool) -> str:
    default = field.get("default")
    if isinstance(default, list) and len(default) == 1:
        [default] = default
    shown = (
        "required" if required else "" if default in (None, [], {}) else f"`{json.dumps(default)}`"
    )
    meaning = " ".join(field["description"].split())
    return f"| `{key}` | {_kind(field)} | {shown.replace(chr(34), '')} | {meaning} |"


def _kind(field: Schema) -> str:
    if field.get("$ref", "").endswith("JsonValue"):
        return "any"
    if "$ref" in field:
        name = _PARTS.get(field["$ref"].rpartition("/")[2], "").lower()
        return f"[{name}](#{name})" if name else "see below"
    if options := field.get("anyOf") or field.get("oneOf"):
        kinds = (_kind(option) for option in options if option.get("type") != "null")
        return " or ".join(dict.fromkeys(kinds))
    if values := field.get("enum") or ([field["const"]] if "const" in field else None):
        return ", ".join(f"`{value}`" for value in values)
    if "pattern" in field:
        return f"`{FORM}`"
    if field.get("type") == "array":
        return f"{field.get('short', 'list')} of {_kind(field['items'])}"
    if field.get("type") == "object":
        return f"names, each: {_kind(field['additionalProperties'])}"
    field = _with_keywords(field)
    bounds = [f"{sign} {field[key]:,}" for key, sign in _BOUNDS.items() if key in field]
    kind: str = field.get("type", "any")
    return f"{_TYPES.get(kind, kind)} {', '.join(bounds)}".strip()
