"""Other clients' files of MCP servers, read as they are: Claude Desktop, Cursor, VS Code and their kin."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which
from typing import Any
from urllib.parse import urlsplit

from deixis.config import LARGEST_CONFIG
from deixis.config.variables import Variables, at_home
from deixis.errors import DeixisError
from deixis.table.files import parse_json, read_text
from deixis.table.mcp_spec import ServerSpec
from deixis.table.model import Json

_PLACES = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",), ("context_servers",), ("mcp",))
_SYNONYMS = {"environment": "env", "serverUrl": "url", "httpUrl": "url", "transport": "type", "transportType": "type"}
_KEYS = {"type", "command", "args", "env", "envFile", "cwd", "url", "headers", "description", "disabled", "enabled"}
_TYPES = {"", "stdio", "local", "http", "streamable", "streamablehttp", "remote", "sse"}

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")


@dataclass(frozen=True)
class McpFile:
    servers: tuple[ServerSpec, ...]
    warnings: tuple[str, ...] = ()  # keys that were ignored


def parse_jsonc(text: str, where: object) -> Any:
    """JSON with comments and trailing commas. They become spaces, so that an error keeps its line and column."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    return parse_json(text, where)


def read_mcp_file(path: Path | str) -> McpFile:
    """A server that is wrongly described comes back with its `fault`; a file with no usable server is an error."""
    file = Path(path).expanduser()
    data = parse_jsonc(read_text(file, LARGEST_CONFIG), file)
    entries = next((found for place in _PLACES if (found := _at(data, place)) and isinstance(found, dict)), None)
    if entries is None:
        raise DeixisError(f'{file}: no MCP server found under "mcpServers", "servers" or "mcp.servers"')
    declared = _at(data, ("inputs",)) or _at(data, ("mcp", "inputs"))
    listed = [one for one in declared if isinstance(one, dict)] if isinstance(declared, list) else []
    inputs = {str(one.get("id")): str(one["default"]) for one in listed if "default" in one}
    servers, warnings = [], []
    for name, entry in entries.items():
        if isinstance(entry, dict):
            entry = {_SYNONYMS.get(key, key): value for key, value in entry.items() if value is not None}
            if entry.get("disabled") is True or entry.get("enabled") is False:
                continue
            if ignored := sorted(entry.keys() - _KEYS):
                warnings.append(f"{file}: server {name}: ignored {', '.join(ignored)}")
            if file.absolute().parent.name == ".vscode":
                entry.setdefault("cwd", ".")  # as the editor does: the workspace
        servers.append(server_spec(name, entry, Variables(file, inputs), f"{file}: server {name}"))
    if all(server.fault for server in servers):
        raise DeixisError(servers[0].fault if servers else f"{file}: every server is disabled")
    return McpFile(tuple(servers), tuple(warnings))


def server_spec(name: str, entry: Any, variables: Variables, where: str) -> ServerSpec:
    spec = ServerSpec(name.replace(".", "-") or "server")  # a tool's id is split at its first dot
    try:
        spec = _described(spec, entry, variables)
    except DeixisError as error:
        spec = replace(spec, fault=f"{where}: {error}")
    if variables.unset:
        return replace(spec, fault=f"{where}: set the variable {', '.join(dict.fromkeys(variables.unset))}")
    return spec


def _described(spec: ServerSpec, entry: Any, variables: Variables) -> ServerSpec:
    if not isinstance(entry, dict):
        raise DeixisError("expected an object with a command or a url")
    kind = re.sub("[-_]", "", str(entry.get("type", ""))).lower()
    if kind not in _TYPES:
        raise DeixisError(f"type: {entry['type']} is not stdio, http or sse")
    spec = replace(spec, description=str(entry.get("description", "")))
    if entry.get("url") and not (kind in ("stdio", "local") and entry.get("command")):
        url = _url(_text(entry["url"], "url", variables))
        sse = kind == "sse" or (not kind and urlsplit(url).path.endswith("/sse"))
        return replace(spec, url=url, headers=_headers(entry, variables), sse=sse)
    command, args = entry.get("command"), entry.get("args", [])
    if not command:
        raise DeixisError("it needs a command or a url")
    if not isinstance(args, list):
        raise DeixisError("args: expected a list")
    words = [_text(word, "command", variables) for word in (command if isinstance(command, list) else [command])]
    if len(words) == 1 and " " in words[0].strip() and not args and not which(at_home(words[0])):
        try:
            words = shlex.split(words[0])  # a whole command line, as Cursor takes it
        except ValueError as error:
            raise DeixisError(f"command: {error}") from error
    words = [at_home(word) for word in (*words, *(_text(word, "args", variables) for word in args))]
    cwd = str(variables.workspace / at_home(_text(entry["cwd"], "cwd", variables))) if entry.get("cwd") else None
    env = _env_file(entry, variables) | _mapping(entry, "env", variables)
    return replace(spec, command=words[0], args=tuple(words[1:]), env=env, cwd=cwd)


def _url(url: str) -> str:
    try:
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return url
    except ValueError:
        pass
    raise DeixisError("url: expected http://HOST/... or https://HOST/...")


def _headers(entry: Json, variables: Variables) -> dict[str, str]:
    headers = {name: value.strip() for name, value in _mapping(entry, "headers", variables).items()}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise DeixisError(f"headers.{name}: expected one line of ASCII")
    return headers


def _env_file(entry: Json, variables: Variables) -> dict[str, str]:
    if "envFile" not in entry:
        return {}
    text = read_text(variables.workspace / at_home(_text(entry["envFile"], "envFile", variables)), LARGEST_CONFIG)
    lines = (line.strip().removeprefix("export ").partition("=") for line in text.splitlines())
    return {name.strip(): value.strip().strip("\"'") for name, equals, value in lines if equals and name[:1] != "#"}


def _mapping(entry: Json, key: str, variables: Variables) -> dict[str, str]:
    values = entry.get(key, {})
    if not isinstance(values, dict):
        raise DeixisError(f"{key}: expected an object")
    return {name: _text(value, f"{key}.{name}", variables) for name, value in values.items() if value is not None}


def _text(value: Any, key: str, variables: Variables) -> str:
    if not isinstance(value, str | int | float):
        raise DeixisError(f"{key}: expected text")
    return str(value).lower() if isinstance(value, bool) else variables.expand(str(value))


def _at(data: Any, place: tuple[str, ...]) -> Any:
    for key in place:
        data = data.get(key) if isinstance(data, dict) else None
    return data
