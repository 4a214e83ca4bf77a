"""From an MCP result in wire form to ours."""

import json
from contextlib import suppress
from typing import Any

from deixis.table.model import Json
from deixis.table.source import Result, Status


def read_result(wire: Json) -> Result:
    texts = [_text_of(block) for block in wire.get("content", [])]
    status = Status.FAILED if wire.get("isError") else Status.DONE
    text, data = "\n".join(texts), wire.get("structuredContent")
    if isinstance(data, dict) and list(data) == ["content"] and isinstance(data["content"], str):
        inner = _json_in(data["content"])  # a document is not a report on the call; only a list is worth a table
        return Result(status, data["content"], inner if isinstance(inner, list) else None)
    if isinstance(data, dict) and list(data) == ["result"]:  # how SDKs wrap what is not an object
        data = data["result"]
    if isinstance(data, str):
        return result_of_text(data, status)
    if data is None and len(texts) > 1 and None not in (parts := [_json_in(one) for one in texts]):
        data = parts  # a list, sent as one block an item
    return result_of_text(text, status) if data is None else Result(status, text, data)


def result_of_text(text: str, status: Status = Status.DONE) -> Result:
    """A result that came as text, with its data when that text is JSON."""
    return Result(status, text, _json_in(text))


def _text_of(block: Json) -> str:
    inner = block.get("resource", block)
    if "text" in inner:
        return str(inner["text"])
    return f"[{inner.get('uri') or inner.get('mimeType') or block.get('type')}]"


def _json_in(text: str) -> Any:
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_constant=str)
    return None
