"""Candidates as a model sees them: short Python signatures."""

import json
import keyword
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deixis.route.decision import Candidate
from deixis.route.text import fold
from deixis.table.model import Json, Table, Tool
from deixis.table.validate import properties, required

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
_LONGEST_SUMMARY = 100  # characters
_MOST_OPTIONS = 12
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n|\s[^\w\s(\"'«:;,&/+%=<>-]")


@dataclass(frozen=True)
class Parameter:
    name: str  # the tool's own
    type: str | None  # JSON Schema's
    options: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Offer:
    function: str
    candidate: Candidate
    summary: str
    parameters: Mapping[str, Parameter]  # by Python name
    example: str = ""
    example_args: Json | None = None  # by Python name

    @property
    def signature(self) -> str:
        typed = (f"{name}: {_annotation(parameter)}" for name, parameter in self.parameters.items())
        return f"def {self.function}({', '.join(typed)}):" + (f"  # {self.summary}" if self.summary else "")

    @property
    def schema(self) -> Json:
        """Types and options only. Patterns and lengths crash servers, and a bound would turn 250 into 25."""
        shapes = {name: _shape(parameter) for name, parameter in self.parameters.items()}
        return {"type": "object", "properties": shapes, "additionalProperties": False}

    def shown(self, args: Json) -> Json:
        """The arguments that the signature has, by Python name."""
        return {name: args[one.name] for name, one in self.parameters.items() if one.name in args}


def offers(table: Table, candidates: Sequence[Candidate]) -> list[Offer]:
    """One for each tool, with the parameters that it needs or that were bound. Fixed ones may be secrets."""
    first = {candidate.tool: candidate for candidate in reversed(candidates)}
    ids = list(dict.fromkeys(candidate.tool for candidate in candidates))
    made = []
    for function, tool_id in _identifiers(ids).items():
        tool, candidate = table.tools[tool_id], first[tool_id]
        wanted = dict.fromkeys((*required(tool), *candidate.missing, *candidate.args))
        names = _identifiers(name for name in wanted if name not in tool.fixed)
        parameters = {python: _parameter(tool, name) for python, name in names.items()}
        made.append(Offer(function, candidate, summary(tool), parameters))
    return made


def summary(tool: Tool) -> str:
    """The first sentence of its description."""
    text = " ".join(_SENTENCE_END.split(tool.description.strip()[: 4 * _LONGEST_SUMMARY], maxsplit=1)[0].split())
    return text if len(text) <= _LONGEST_SUMMARY else text[:_LONGEST_SUMMARY].rpartition(" ")[0]


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _identifiers(names: Iterable[str]) -> dict[str, str]:
    made: dict[str, str] = {}
    for name in names:
        made[_unused(re.sub(r"\W", "_", name if name.isascii() else fold(name), flags=re.ASCII), made)] = name
    return made


def _unused(name: str, taken: Collection[str]) -> str:
    name = name if name.isidentifier() else f"_{name}"
    while name in taken or keyword.iskeyword(name):
        name += "_"
    return name


def _parameter(tool: Tool, name: str) -> Parameter:
    parts = [part for part in [properties(tool).get(name)] if isinstance(part, dict)]
    for part in parts[:1]:
        parts += [one for key in ("anyOf", "oneOf", "allOf") for one in _list(part.get(key)) if isinstance(one, dict)]
    parts += [target for part in parts if isinstance(target := _referred(tool.schema, part.get("$ref")), dict)]
    types = [one for part in parts for one in _list(part.get("type")) if isinstance(one, str) and one in _TYPES]
    options = [one for part in parts for one in _list(part.get("enum")) if one is not None]
    return Parameter(name, types[0] if types else None, tuple(options) if len(options) <= _MOST_OPTIONS else ())


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _referred(schema: Any, reference: object) -> Any:
    if not isinstance(reference, str):
        return None
    for key in reference.split("/")[1:]:
        schema = schema.get(key) if isinstance(schema, dict) else None
    return schema


def _annotation(parameter: Parameter) -> str:
    if parameter.options:
        return f"Literal[{', '.join(map(literal, parameter.options))}]"
    return _TYPES.get(parameter.type or "", "object")


def _shape(parameter: Parameter) -> Json:
    return {"enum": list(parameter.options)} if parameter.options else {"type": parameter.type or "string"}
