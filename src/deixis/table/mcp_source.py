"""An MCP server as a source: started when needed, started again after a fault, remembered while it is down."""

import atexit
import threading
import time
from typing import TYPE_CHECKING, Any

from deixis.errors import DeixisError
from deixis.table.files import parse_tool, wire_tool
from deixis.table.mcp_spec import ServerSpec
from deixis.table.memo import Memo
from deixis.table.model import Json, Kind, Server, Tool
from deixis.table.source import Job, Result, Status
from deixis.table.validate import schema_fault

if TYPE_CHECKING:
    from deixis.table.mcp_client import Connection

TRUSTED_ASLEEP = 3600.0  # seconds for which a remembered list spares starting the server
TRUSTED_AWAKE = 30.0  # seconds between two listings of a server that announces no change
PROBE_TIMEOUT = 3.0


class McpSource:
    def __init__(self, spec: ServerSpec) -> None:
        self.name = spec.name
        self.spec = spec
        self._memo = Memo(spec.identity)
        self._lock = threading.Lock()  # held to connect and to list, never during a call
        self._connection: Connection | None = None
        self._calls: set[object] = set()
        self._closed = False
        self._wire: list[Any] | None = None
        self._heard = 0.0  # when it last proved alive
        self._failed = (0.0, "")  # when and why it last could not start
        remembered = self._memo.read()
        self._listed = self._saved = float(remembered.get("listed", 0))
        self.hung = bool(remembered.get("hung"))  # its last start timed out
        self.set_aside: dict[str, str] = remembered.get("set_aside", {})  # tool -> reason
        self.known: Server | None = None
        if "tools" in remembered:
            self.known = self._server([parse_tool(self.name, wire) for wire in remembered["tools"]])

    @property
    def asleep(self) -> bool:
        return self._connection is None

    @property
    def noisy(self) -> bool:
        return bool(self._connection and self._connection.noisy)

    def describe(self) -> Server:
        trusted = TRUSTED_ASLEEP if self.asleep else TRUSTED_AWAKE
        if self.known and not self.spec.fault and 0 <= time.time() - self._listed < trusted:
            return self.known
        return self.wake()

    def wake(self) -> Server:
        """Make sure that it answers, starting it if need be, and list its tools afresh."""
        asked = time.monotonic()
        with self._lock:
            if self._failed[0] > asked:  # while this thread waited
                raise DeixisError(self._failed[1])
            # A busy server may be unable to answer, and must not be restarted under its call.
            if not (self.known and self._connection and (self._calls or self._heard > asked)):
                self._adopt(self._list())
            assert self.known
            return self.known

    def inventory(self, fresh: bool = False) -> tuple[Kind, ...]:
        return ()

    def call(self, tool: str, args: Json, job: Job) -> Result:
        token = object()
        try:
            if self.asleep or time.monotonic() - self._heard > 1:
                self.wake()  # found dead now, it is restarted; found dead after sending, the outcome is unknown
            with self._lock:
                if not (connection := self._connection):
                    raise DeixisError("its connection was lost")
                self._calls.add(token)
        except DeixisError as error:
            return Result(Status.FAILED, f"{self.name}: {error}")
        try:
            result = connection.call(tool, args, job)
        finally:
            self._calls.discard(token)
        if result.status is Status.UNKNOWN:
            self._heard = 0.0
        return result

    def close(self) -> None:
        self._closed = True
        self._disconnect()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()
            atexit.unregister(connection.close)

    def _list(self) -> list[Any]:
        if self._connection:
            try:
                return self._connection.list_tools(min(PROBE_TIMEOUT, self.spec.start_timeout))
            except (DeixisError, TimeoutError):
                self._disconnect()
        if self.spec.fault:
            raise DeixisError(self.spec.fault)
        from deixis.table.mcp_client import Connection

        if self._closed:
            raise DeixisError("it was closed")
        self._connection = connection = Connection(self.spec, self._expire)
        atexit.register(connection.close)
        try:
            connection.open()
            return connection.list_tools(self.spec.start_timeout)
        except (DeixisError, TimeoutError) as error:
            if not self._closed:
                self._expire()
                self.hung = isinstance(error, TimeoutError)
                self._save()
            self._disconnect()
            noise = "; it writes something other than MCP on its output" if connection.noisy else ""
            cause = str(error) or f"no answer in {self.spec.start_timeout:g} s"
            self._failed = (time.monotonic(), cause + noise)
            raise DeixisError(cause + noise) from error

    def _adopt(self, wire: list[Any]) -> None:
        self._heard, self._listed = time.monotonic(), time.time()
        changed = wire != self._wire
        if changed:
            checked = {tool.name: tool for tool in self.known.tools} if self.known else {}
            tools: dict[str, Tool] = {}
            aside = {}
            for number, entry in enumerate(wire, 1):
                try:
                    tool = parse_tool(self.name, entry)
                except DeixisError as error:
                    aside[str((isinstance(entry, dict) and entry.get("name")) or f"#{number}")] = str(error)
                    continue
                if checked.get(tool.name) != tool and (reason := schema_fault(tool.schema)):
                    aside[tool.name] = reason
                else:
                    tools.setdefault(tool.name, tool)
            self._wire, self.known, self.set_aside = wire, self._server(list(tools.values())), aside
        if changed or self.hung or abs(self._listed - self._saved) > 60:
            self.hung = False
            self._save()

    def _save(self) -> None:
        self._saved = self._listed
        tools = {"tools": [wire_tool(tool) for tool in self.known.tools]} if self.known else {}
        self._memo.write({"listed": self._listed, "hung": self.hung, "set_aside": self.set_aside} | tools)

    def _expire(self) -> None:
        self._listed = 0.0

    def _server(self, tools: list[Tool]) -> Server:
        return Server(self.name, self.spec.description, tuple(tools))
