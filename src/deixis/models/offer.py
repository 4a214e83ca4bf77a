"""Candidates as a model sees them: short Python signatures."""

import json
import keyword
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deixis.route.decision import Candidate
from deixis.route.text import fold
from deixis.table.model import Json, Table
from deixis.table.params import Param, parameters
from deixis.table.prose import summary
from deixis.table.validate import required

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
_MOST_OPTIONS = 12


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
    """Each with the parameters that it needs or that were bound. Fixed ones may be secrets."""
    made = []
    for function, candidate in zip(_identifiers(one.tool for one in candidates), candidates, strict=True):
        tool = table.tools[candidate.tool]
        wanted = {*required(tool), *candidate.missing, *candidate.args} - tool.fixed.keys()
        found = {one.name: one for one in map(_parameter, parameters(tool)) if one.name in wanted}
        named = {python: found[name] for python, name in _identifiers(found).items()}
        made.append(Offer(function, candidate, textwrap.shorten(summary(tool.description), 100, placeholder=""), named))
    return made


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


def _parameter(param: Param) -> Parameter:
    if param.parent:
        return Parameter(param.parent, "array" if param.parent_is_list else "object")
    if param.is_list:
        return Parameter(param.name, "array")
    options = param.options if param.closed and len(param.options) <= _MOST_OPTIONS else ()
    return Parameter(param.name, next((name for name in _TYPES if name in param.types), None), options)


def _annotation(parameter: Parameter) -> str:
    if parameter.options:
        return f"Literal[{', '.join(map(literal, parameter.options))}]"
    return _TYPES.get(parameter.type or "", "object")


def _shape(parameter: Parameter) -> Json:
    return {"enum": list(parameter.options)} if parameter.options else {"type": parameter.type or "string"}
