"""Users' text files, and tables given as JSON."""

import codecs
import json
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from deixis.errors import DeixisError
from deixis.table.model import Item, Json, Kind, Server, Table, Tool

LARGEST_FILE = 32 * 2**20  # bytes

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path | str, limit: int = LARGEST_FILE) -> str:
    """A text file as editors save it: UTF-8, UTF-16 or Windows-1252, with any line ending."""
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise DeixisError(f"cannot read {path}: {error.strerror}") from error
    if len(raw) > limit:
        raise DeixisError(f"{path} is larger than the limit of {limit:,} bytes")
    marked = [encoding for mark, encoding in _BYTE_ORDER_MARKS if raw.startswith(mark)]
    for encoding in marked[:1] or ["utf-8-sig", "cp1252"]:
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise DeixisError(f"{path} is not a text file: save it as UTF-8")


def parse_json(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise DeixisError(f"{where}: line {error.lineno}, column {error.colno}: not JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise DeixisError(f"{where}: this JSON is nested too deeply or holds too long a number") from error


def load_table(tools: Path | str, inventory: Path | str | None = None, examples: Path | str | None = None) -> Table:
    """The table of a tools.json, with its optional inventory.json and examples.json."""
    table = Table(parse_servers(parse_json(read_text(tools), tools), tools))
    if inventory:
        table = replace(table, inventory=parse_inventory(parse_json(read_text(inventory), inventory), inventory))
    if examples:
        table = with_examples(table, parse_examples(parse_json(read_text(examples), examples), examples))
    return table


def parse_servers(data: Any, where: object) -> tuple[Server, ...]:
    """From {"servers": {NAME: {"description": ..., "tools": [MCP tools]}}}."""
    if not isinstance(data, dict) or not isinstance(data.get("servers"), dict):
        raise DeixisError(f'{where}: expected {{"servers": {{NAME: {{"tools": [...]}}}}}}')
    servers = []
    for name, body in data["servers"].items():
        if not isinstance(body, dict) or not isinstance(body.get("tools"), list):
            raise DeixisError(f'{where}: server {name} needs a list of "tools"')
        try:
            tools = tuple(parse_tool(name, wire) for wire in body["tools"])
        except DeixisError as error:
            raise DeixisError(f"{where}: server {name}: {error}") from error
        servers.append(Server(name, str(body.get("description") or ""), tools))
    return tuple(servers)


def parse_tool(server: str, wire: Any) -> Tool:
    """From an MCP tool in wire form."""
    if not isinstance(wire, dict) or not isinstance(wire.get("name"), str) or not wire["name"]:
        raise DeixisError("a tool has no name")
    schema, annotations = wire.get("inputSchema") or {}, wire.get("annotations")
    if not isinstance(schema, dict):
        raise DeixisError(f"the inputSchema of {wire['name']} is not an object")
    description = str(wire.get("description") or wire.get("title") or "")
    return Tool(server, wire["name"], description, schema, annotations if isinstance(annotations, dict) else {})


def wire_tool(tool: Tool) -> Json:
    """The inverse of `parse_tool`."""
    wire = {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
    return wire | ({"annotations": tool.annotations} if tool.annotations else {})


def parse_inventory(data: Any, where: object) -> tuple[Kind, ...]:
    """From {KIND: {"params": [globs], "items": [...]}}."""
    if not isinstance(data, dict):
        raise DeixisError(f'{where}: expected {{KIND: {{"params": [...], "items": [...]}}}}')
    kinds = []
    for name, body in data.items():
        if not isinstance(body, dict) or not _strings(body.get("params")) or not isinstance(body.get("items"), list):
            raise DeixisError(f'{where}: {name} needs a list of "params" and a list of "items"')
        items = tuple(parse_item(item, f"{where}: {name}") for item in body["items"])
        kinds.append(Kind(name, tuple(body["params"]), items))
    return tuple(kinds)


def wire_inventory(kinds: Iterable[Kind]) -> Json:
    """The inverse of `parse_inventory`. Kinds that share a name are numbered."""
    wire: Json = {}
    for number, kind in enumerate(kinds, 1):
        name = f"{kind.name}_{number}" if kind.name in wire else kind.name
        wire[name] = {"params": list(kind.params), "items": [asdict(item) for item in kind.items]}
    return wire


def parse_item(data: Any, where: object) -> Item:
    """From a bare name, or {"value", "names", "tags"}."""
    if isinstance(data, str | int):
        return Item(data, (str(data),))
    if not isinstance(data, dict) or "value" not in data:
        raise DeixisError(f'{where}: an item is a name, or has a "value" with optional "names" and "tags"')
    names, tags = data.get("names") or [str(data["value"])], data.get("tags") or {}
    names = [names] if isinstance(names, str) else names
    if not _strings(names) or not isinstance(tags, dict):
        raise DeixisError(f'{where}: in item {data["value"]}, "names" is a list of texts and "tags" a mapping')
    return Item(data["value"], tuple(names), {key: str(value) for key, value in tags.items()})


def parse_examples(data: Any, where: object) -> dict[str, list[str]]:
    if not isinstance(data, dict) or not all(map(_strings, data.values())):
        raise DeixisError(f"{where}: expected {{TOOL_ID: [sentences]}}")
    return {tool: [unicodedata.normalize("NFC", one) for one in sentences] for tool, sentences in data.items()}


def with_examples(table: Table, examples: Mapping[str, list[str]]) -> Table:
    """The same table, whose tools also have these sentences."""

    def taught(tool: Tool) -> Tool:
        return replace(tool, examples=(*tool.examples, *examples[tool.id])) if tool.id in examples else tool

    return replace(table, servers=tuple(replace(one, tools=tuple(map(taught, one.tools))) for one in table.servers))


def _strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, str) for one in value)
