"""A chat request and its answer, whichever protocol carries them."""

from dataclasses import dataclass
from typing import Any

from deixis.errors import DeixisError
from deixis.front.serve.wire import field
from deixis.table.mcp_result import result_of_text
from deixis.table.model import Json

MODEL = "deixis"
LARGEST_CHAT = 2 * 2**20  # bytes
MOST_TOOLS = 512
MOST_MESSAGES = 1000

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}


@dataclass(frozen=True)
class ToolCall:
    name: str
    args: Json


@dataclass(frozen=True)
class Message:
    role: str  # user, assistant or tool
    text: str = ""
    calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class Chat:
    messages: tuple[Message, ...]
    system: str = ""
    tools: tuple[Json, ...] = ()  # in MCP's wire form
    user: str = ""  # the client's name for this conversation, if it has one


def read_chat(body: Json) -> Chat:
    wires, tools = field(body, "messages", list, []), field(body, "tools", list, [])
    if len(wires) > MOST_MESSAGES:
        raise DeixisError(f"more than the limit of {MOST_MESSAGES:,} messages")
    if len(tools) > MOST_TOOLS:
        raise DeixisError(f"more than the limit of {MOST_TOOLS} tools")
    messages = [_message(wire) for wire in wires]
    return Chat(
        tuple(message for message in messages if message.role != "system"),
        "\n".join(message.text for message in messages if message.role == "system"),
        _chosen([tool for wire in tools if (tool := _tool(wire))], body.get("tool_choice")),
        field(body, "user", str, ""),
    )


def _message(wire: Any) -> Message:
    if not isinstance(wire, dict) or field(wire, "role", str).lower() not in _ROLES:
        raise DeixisError('each message needs a "role": system, user, assistant or tool')
    content = wire.get("content") or ""
    if isinstance(content, list):  # images and sounds are left out
        content = "\n".join(field(part, "text", str, "") for part in content if isinstance(part, dict)).strip()
    if not isinstance(content, str):
        raise DeixisError('"content" must be a string or a list of parts')
    return Message(_ROLES[wire["role"].lower()], content, tuple(map(_call, field(wire, "tool_calls", list, []))))


def _call(wire: Any) -> ToolCall:
    function = field(wire if isinstance(wire, dict) else {}, "function", dict)
    args = function.get("arguments")
    args = result_of_text(args).data if isinstance(args, str) else args
    return ToolCall(field(function, "name", str), args if isinstance(args, dict) else {})


def _tool(wire: Any) -> Json | None:
    """None for what is not a function, such as a provider's own web search."""
    if not isinstance(wire, dict):
        raise DeixisError('each tool must be an object with a "function"')
    if wire.get("type") not in (None, "function"):
        return None
    function = field(wire, "function", dict)
    return {
        "name": field(function, "name", str),
        "description": field(function, "description", str, ""),
        "inputSchema": _without_nulls(field(function, "parameters", dict, {})),
        "annotations": field(function, "annotations", dict, {}),
    }


def _without_nulls(schema: Any) -> Any:
    """Some clients write every keyword that they know, as null when it is not set."""
    if isinstance(schema, list):
        return [_without_nulls(part) for part in schema]
    if isinstance(schema, dict):
        return {k: _without_nulls(v) for k, v in schema.items() if v is not None or k in ("default", "const")}
    return schema


def _chosen(tools: list[Json], choice: Any) -> tuple[Json, ...]:
    """`tool_choice` can narrow the table. It cannot force a call."""
    if isinstance(choice, dict) and isinstance(function := choice.get("function"), dict):
        return tuple(tool for tool in tools if tool["name"] == function.get("name"))
    return () if choice == "none" else tuple(tools)
