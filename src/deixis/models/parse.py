"""A model's reply as one call from the candidates, with literal arguments. It is parsed, never evaluated."""

import ast
import json
import math
import re
from collections.abc import Sequence
from typing import Any

from deixis.models.chat import Miss, Outcome
from deixis.models.offer import Offer
from deixis.table.model import Json

NONE = "NONE"
LONGEST_CALL = 2000  # characters
_DEEPEST = 4

_FENCED = re.compile(r"```(?:\w*\n)?(.*)```|`([^`]*)`", re.DOTALL)
_ESCAPE = re.compile(r"""\\[\\'"nrtu]""")
_JSON_WORDS = {"true": True, "false": False, "null": None}


def parse_python(reply: str, offers: Sequence[Offer]) -> tuple[Offer, Json]:
    """From `name(key=value)`: the offer, and the arguments by the tool's own names. Raises Miss."""
    text = _bare(reply)
    offer = _named(text.partition("(")[0], offers)
    try:
        if "\\" in _ESCAPE.sub("", text):  # Python would print a warning
            raise ValueError
        call = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _rejected("not one call") from None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise _rejected("not one call")
    if len(call.args) > len(offer.parameters):
        raise _rejected("too many arguments")
    pairs = [*zip(offer.parameters, call.args, strict=False), *((word.arg or "", word.value) for word in call.keywords)]
    return offer, _arguments(offer, [(name, _literal(node)) for name, node in pairs])


def parse_json(reply: str, offers: Sequence[Offer]) -> tuple[Offer, Json]:
    """The same, from `{"name": ..., "arguments": {...}}`."""
    try:
        data = json.loads(_bare(reply), object_pairs_hook=_once_each)
    except (ValueError, RecursionError):
        raise _rejected("not JSON") from None
    if not isinstance(data, dict) or data.keys() - {"name", "arguments"}:
        raise _rejected("not one call")
    if data.get("name") == NONE:
        raise Miss(Outcome.GAVE_UP)
    offer, args = _named(data.get("name"), offers), data.get("arguments", {})
    if not isinstance(args, dict):
        raise _rejected("not one call")
    return offer, _arguments(offer, list(args.items()))


def _rejected(why: str) -> Miss:
    return Miss(Outcome.REJECTED, why)


def _bare(reply: str) -> str:
    if len(reply) > LONGEST_CALL:
        raise _rejected("too long")
    text = reply.strip()
    if fenced := _FENCED.fullmatch(text):
        text = (fenced[1] or fenced[2] or "").strip()
    if text.rstrip(".").upper() == NONE:
        raise Miss(Outcome.GAVE_UP)
    return text


def _named(name: object, offers: Sequence[Offer]) -> Offer:
    for offer in offers:
        if offer.function == name:
            return offer
    raise _rejected("not one of the candidates")


def _once_each(pairs: list[tuple[Any, Any]]) -> Json:
    if not all(isinstance(name, str) for name, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise _rejected("a repeated or odd key")
    return dict(pairs)


def _arguments(offer: Offer, pairs: list[tuple[str, Any]]) -> Json:
    args = _once_each(pairs)
    if args.keys() - offer.parameters.keys():
        raise _rejected("no such parameter")
    if not all(_plain(value, _DEEPEST) for value in args.values()):
        raise _rejected("not a literal")
    return {offer.parameters[name].name: value for name, value in args.items() if value is not None}


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id=word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return _once_each([(_literal(key), _literal(value)) for key, value in zip(keys, values, strict=True)])
    raise _rejected("not a literal")


def _plain(value: Any, depth: int) -> bool:
    """Is it JSON that any server can be sent?"""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return depth > 0 and all(_plain(item, depth - 1) for item in value)
    if isinstance(value, str):
        return not any("\ud800" <= char <= "\udfff" for char in value)
    return math.isfinite(value) if isinstance(value, float) else value is None or isinstance(value, int)
