"""A tool's schema, however it is written, as a flat list of parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from deixis.table import prose
from deixis.table.model import Json, Tool

_DEEPEST = 8


@dataclass(frozen=True)
class Param:
    name: str
    types: frozenset[str]  # of the value, or of each element of a list; empty when any will do
    required: bool
    description: str = ""
    default: Any = None
    low: float | None = None
    high: float | None = None
    options: tuple[Any, ...] = ()
    closed: bool = False  # the options are the only values
    is_list: bool = False
    format: str = ""
    pattern: str = ""
    parent: str = ""  # the object parameter that this is a field of
    parent_is_list: bool = False
    labels: tuple[tuple[int, str], ...] = ()  # what its numbers stand for

    @cached_property
    def numeric(self) -> bool:
        return bool(self.types & {"integer", "number"})

    @cached_property
    def textual(self) -> bool:
        return "string" in self.types or not self.types

    def label(self, option: Any) -> str:
        return dict(self.labels).get(option, str(option))

    @property
    def key(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name


def parameters(tool: Tool) -> list[Param]:
    """The parameters of a tool. A required or lone object, or list of objects, gives one for each of its fields."""
    root = _merged(tool.schema, tool.schema)
    properties = _mapping(root.get("properties"))
    notes = prose.argument_notes(tool.description, list(properties))
    found = []
    for name, written in properties.items():
        schema = _merged(written, tool.schema)
        element = _merged(schema.get("items"), tool.schema) if "array" in schema["type"] else schema
        required = name in _list(root.get("required")) and "default" not in schema
        if (required or len(properties) == 1) and (fields := _mapping(element.get("properties"))):
            needed = _list(element.get("required"))
            for field, inner in fields.items():
                nested = _merged(inner, tool.schema)
                found.append(_param(field, nested, tool, field in needed, "", name, element is not schema))
        elif not _is_hollow(schema):
            found.append(_param(name, schema, tool, required, notes.get(name, "")))
    return found


def _is_hollow(schema: Json) -> bool:
    """An object that can hold nothing, as a model with no field is declared."""
    closed = schema.get("additionalProperties", "title" not in schema) is False
    return closed and schema.get("properties") == {}


def wrappers(tool: Tool) -> list[str]:
    """The required objects that need no field, and are sent even when empty."""
    root = _merged(tool.schema, tool.schema)
    declared = {name: _merged(one, tool.schema) for name, one in _mapping(root.get("properties")).items()}
    return [
        name
        for name, one in declared.items()
        if name in _list(root.get("required")) and "default" not in one
        if _is_hollow(one) or (one.get("properties") and not one.get("required"))
    ]


def _param(
    name: str, schema: Json, tool: Tool, required: bool, note: str, parent: str = "", many: bool = False
) -> Param:
    is_list = "array" in schema["type"] and not schema["type"] - {"array"}
    value = _merged(schema.get("items"), tool.schema) if is_list else schema
    description = str(schema.get("description") or note)
    low, high = (_number(value.get(end, value.get(f"exclusive{end.title()}"))) for end in ("minimum", "maximum"))
    types = frozenset(value["type"] - {"array"})
    if types - {"integer"} == {"boolean", "string"} and not value["enum"]:
        types = frozenset({"boolean"})  # a flag that also takes "true", or 1
    if types & {"integer", "number"} and high is None:
        alone = len(_mapping(tool.schema.get("properties"))) <= 2 and required and not name.lower().endswith("id")
        told = prose.bounds(description) or (alone and prose.bounds(prose.summary(tool.description)))
        usual = _number(schema.get("default"))
        if (
            told
            and (not usual or usual == -1 or told[0] <= usual <= told[1])
            and (told[0] < 50 or told[1] >= 1.5 * told[0])
        ):
            low, high = told  # otherwise it is an example, such as "lines 100-104"
    options = tuple(option for option in value["enum"] if isinstance(option, str | int | float))
    closed = bool(options)
    if not options and types <= {"string"}:
        options, closed = prose.choices(description, name)
        closed = closed and (not schema.get("default") or str(schema["default"]).lower() in map(str.lower, options))
    labels = prose.legend(description) if types & {"integer", "number"} else {}
    labels = {number: label for number, label in labels.items() if number in options or not options}
    return Param(
        name, types, required, description, schema.get("default"), low, high, options or tuple(labels), closed, is_list,
        str(value.get("format", "")), str(value.get("pattern", "")), parent, many, tuple(labels.items()),
    )  # fmt: skip


def _merged(schema: Any, root: Json, depth: int = 0) -> Json:
    """One view of a schema, its references and its alternatives, with "type" as a set and "enum" as a list."""
    schema = _mapping(schema) if depth < _DEEPEST else {}
    declared = schema.get("type")
    types = {kind for kind in ([declared] if isinstance(declared, str) else _list(declared)) if isinstance(kind, str)}
    merged: Json = schema | {"type": types - {"null"}, "enum": [*_list(schema.get("enum"))]}
    if "const" in schema:
        merged["enum"].append(schema["const"])
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in _list(schema.get(key))[:64]]
    if isinstance(reference := schema.get("$ref"), str):
        target: Any = root
        for step in reference.removeprefix("#").split("/")[1:]:
            target = _mapping(target).get(step)
        parts.append(target)
    for part in (_merged(part, root, depth + (1 if len(parts) < 4 else 3)) for part in parts):
        merged = part | merged | {"type": merged["type"] | part["type"], "enum": merged["enum"] + part["enum"]}
    if "allOf" in schema and "integer" in merged["type"]:
        merged["type"] -= {"number"}
    return merged


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _number(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and abs(value) < 1e15 else None
