"""A call against its tool's original schema."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from deixis.table.model import Json, Tool

_COMPOSITE = {"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "additionalProperties"}


def properties(tool: Tool) -> Json:
    declared = tool.schema.get("properties")
    return declared if isinstance(declared, dict) else {}


def required(tool: Tool) -> list[str]:
    names = tool.schema.get("required")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def completed(tool: Tool, args: Json) -> Json:
    """The arguments with the owner's fixed ones, and the default of any that is required all the same."""
    declared = {name: part for name, part in properties(tool).items() if isinstance(part, dict)}
    defaults = {name: declared[name]["default"] for name in required(tool) if "default" in declared.get(name, ())}
    return defaults | args | tool.fixed


def fault(tool: Tool, args: Json) -> str | None:
    """Why these arguments cannot be sent, or None. A check that cannot be made is a fault too."""
    if "properties" in tool.schema and not _COMPOSITE & tool.schema.keys():
        # Servers often ignore a stray argument and report success.
        for name in args.keys() - properties(tool).keys() - set(required(tool)) - tool.fixed.keys():
            return f"{name}: no such parameter"
    try:
        json.dumps(args, allow_nan=False, ensure_ascii=False).encode()
        error = next(_validator(json.dumps(tool.schema)).iter_errors(args), None)
    except Exception as cause:
        return f"the arguments cannot be checked ({_first_line(cause)})"
    if error is None:
        return None
    return ": ".join([*map(str, error.absolute_path), error.message[:200]])


def schema_fault(schema: Json) -> str | None:
    """Why no call could be checked against this schema, or None."""
    from jsonschema import SchemaError

    try:
        _dialect(schema)
        for reference in _references(schema):
            if not reference.startswith("#") or (reference.startswith("#/") and not _points(schema, reference)):
                return f"its schema refers to {reference}, which it does not hold"
    except (SchemaError, RecursionError) as error:
        return f"its schema is not valid ({_first_line(error)})"
    return None


@lru_cache(maxsize=2048)
def _validator(text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry

    schema = json.loads(text)
    try:
        dialect = _dialect(schema)
    except SchemaError:  # a flaw matters only if a call meets it, and then it raises
        dialect = Draft202012Validator
    return dialect(schema, registry=Registry())  # an empty registry: nothing is ever fetched


def _dialect(schema: Json) -> Any:
    """The newest draft under which the schema is valid: few servers say which one they mean."""
    from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    named = isinstance(schema.get("$schema"), str)
    first: Any = validator_for(schema, default=Draft202012Validator) if named else Draft202012Validator
    dialects: list[Any] = [first, Draft7Validator, Draft4Validator]
    errors = []
    for dialect in dialects:
        try:
            dialect.check_schema(schema, format_checker=None)
            return dialect
        except SchemaError as error:
            errors.append(error)
    raise errors[0]


def _references(part: Any) -> Iterator[str]:
    if isinstance(part, dict):
        if isinstance(part.get("$ref"), str):
            yield part["$ref"]
        part = list(part.values())
    if isinstance(part, list):
        for child in part:
            yield from _references(child)


def _points(schema: Json, reference: str) -> bool:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        Registry().with_resource("", DRAFT202012.create_resource(schema)).resolver().lookup(reference)
    except (Unresolvable, ValueError, TypeError):
        return False
    return True


def _first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
