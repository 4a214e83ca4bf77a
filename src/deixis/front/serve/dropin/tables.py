"""An assistant for each list of tools that clients bring, kept by content."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from deixis.assistant import Assistant
from deixis.builtin.home.prompt import read_prompt
from deixis.front.serve.dropin.chat import Chat
from deixis.setup import Routing
from deixis.table.files import parse_tool
from deixis.table.model import Server, Table, Tool
from deixis.table.validate import schema_fault

SERVER = "client"  # what the owner's rules call a client's tools
MOST_TABLES = 16

Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting:
    """What a request's tools and system prompt amount to."""

    assistant: Assistant
    area: str | None
    home: bool  # the client is Home Assistant


class Tables:
    def __init__(self) -> None:
        self._servers: _Recent[Server] = _Recent()
        self._prompts: _Recent[tuple[Table, str | None, bool]] = _Recent()
        self._assistants: _Recent[Assistant] = _Recent()

    def setting(self, chat: Chat, routing: Routing, language: str) -> Setting:
        """A prompt that only differs by its room or its clock gives the same assistant."""
        tools = _digest(json.dumps(chat.tools))
        server = self._servers.get(tools, lambda: _server(chat))
        table, area, home = self._prompts.get(tools + _digest(chat.system), lambda: _table(server, chat.system))
        key = _digest(repr((table.fingerprint, routing, language)))
        assistant = self._assistants.get(key, lambda: Assistant.from_table(table, routing=routing, language=language))
        return Setting(assistant, area, home)


class _Recent(Generic[Value]):
    def __init__(self) -> None:
        self._values: OrderedDict[str, Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str, make: Callable[[], Value]) -> Value:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        made = make()
        with self._lock:
            made = self._values.setdefault(key, made)
            if len(self._values) > MOST_TABLES:
                self._values.popitem(last=False)
        return made


def _server(chat: Chat) -> Server:
    """A tool whose calls could not be checked is left out."""
    tools: dict[str, Tool] = {}
    for wire in chat.tools:
        tool = parse_tool(SERVER, wire)
        if not schema_fault(tool.schema):
            tools.setdefault(tool.name, tool)
    return Server(SERVER, tools=tuple(tools.values()))


def _table(server: Server, prompt: str) -> tuple[Table, str | None, bool]:
    inventory, area = read_prompt(prompt, SERVER)
    return Table((server,), inventory), area, bool(inventory)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
