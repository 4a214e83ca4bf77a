"""Requests read within limits, and answers and refusals in JSON."""

import asyncio
import json
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from deixis.errors import DeixisError
from deixis.table.files import parse_json
from deixis.table.model import Json

DEEPEST_JSON = 64
BODY_TIMEOUT = 60.0  # seconds
NDJSON = "application/x-ndjson"

_STATUS_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 413: {"Connection": "close"}, 429: {"Retry-After": "1"}}


class Refusal(DeixisError):
    """An error with its own HTTP status. Any other DeixisError is a 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def encode(data: Any) -> bytes:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str).encode(errors="replace")


def answer(data: Any, status: int = 200) -> Response:
    return Response(encode(data), status, _STATUS_HEADERS.get(status), "application/json")


def refuse(path: str, error: DeixisError) -> Response:
    """The error in the shape that this path's clients read."""
    status, message = error.status if isinstance(error, Refusal) else 400, " ".join(str(error).split())
    if path.startswith("/v1/"):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return answer({"error": {"message": message, "type": kind, "param": None, "code": None}}, status)
    return answer({"error": message}, status)


async def read_body(request: Request, limit: int) -> bytes:
    too_large = Refusal(413, f"the request is larger than the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "the request did not arrive in full") from None
    return bytes(body)


async def read_object(request: Request, limit: int) -> Json:
    return parse_object(await read_body(request, limit))


def parse_object(body: bytes) -> Json:
    try:
        data = parse_json(body.decode("utf-8-sig").strip() or "{}", "the request")
    except UnicodeDecodeError:
        raise DeixisError("the request is not in UTF-8") from None
    if not isinstance(data, dict):
        raise DeixisError("the request must be a JSON object")
    level: list[Any] = [data]
    for _ in range(DEEPEST_JSON):
        children = (child for part in level for child in (part.values() if isinstance(part, dict) else part))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            break
    else:
        raise DeixisError(f"the request is nested deeper than the limit of {DEEPEST_JSON} levels")
    try:
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise DeixisError("the request holds a number or a character that JSON does not allow") from None
    return data


def field(data: Json, name: str, kind: type, default: Any = None) -> Any:
    """One member of a request, of this type. Without a default, it is required."""
    value = data.get(name)
    if value is None and default is not None:
        return default
    if not isinstance(value, kind):
        wanted = {str: "a string", bool: "true or false", list: "a list", dict: "an object", int: "an integer"}[kind]
        raise DeixisError(f'"{name}" must be {wanted}')
    return value
