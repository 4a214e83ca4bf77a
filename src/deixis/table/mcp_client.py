"""One connection to an MCP server, with a blocking interface. The only module that knows the SDK's client."""

import asyncio
import logging
import os
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError

from deixis.errors import DeixisError
from deixis.paths import cache_dir
from deixis.table.mcp_result import read_result
from deixis.table.mcp_spec import ServerSpec
from deixis.table.model import Json
from deixis.table.source import Job, Result, Status

MOST_PAGES = 500
LARGEST_LOG = 2**20  # bytes
LARGEST_EVENT = 32 * 2**20

logging.getLogger("mcp").addHandler(logging.NullHandler())  # we name a server's faults; the SDK's tracebacks stay quiet


class Connection:
    """It lives on a thread of its own, since the SDK must be entered and left by one task."""

    def __init__(self, spec: ServerSpec, on_change: Callable[[], None]) -> None:
        self.spec = spec
        self.noisy = False  # it wrote something that is not MCP
        self._on_change = on_change
        self._log = cache_dir() / "logs" / (re.sub(r"[^\w-]", "_", spec.name)[:80] + ".log")
        self._log_start = 0
        self._http_status = 0
        self._page: list[Any] = []
        self._listing = asyncio.Lock()
        self._opened: Future[Client] = Future()
        self._loop = asyncio.new_event_loop()
        self._life = self._loop.create_task(self._live())
        self._thread = threading.Thread(target=self._run, name=f"mcp-{spec.name}", daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        return not self._life.done()

    def open(self) -> None:
        """Wait for the handshake. Raises TimeoutError if it is silent, DeixisError otherwise."""
        if not wait([self._opened], self.spec.start_timeout).done:
            raise TimeoutError
        if error := self._opened.exception():
            raise DeixisError(self._cause(error)) from error

    def list_tools(self, timeout: float) -> list[Any]:
        """Every page of tools, in wire form."""
        try:
            return list(self._submit(asyncio.wait_for(self._list(), timeout)).result(timeout + 1))
        except TimeoutError:
            raise
        except Exception as error:
            raise DeixisError(self._cause(error)) from error

    def call(self, tool: str, args: Json, job: Job) -> Result:
        """Send the call once, and wait until it answers, stays silent too long or is cancelled."""
        heard = time.monotonic()

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            nonlocal heard
            heard = time.monotonic()
            job.progress(progress, total, message or "")

        future = self._submit(self._opened.result().call_tool(tool, args, progress_callback=on_progress))
        try:
            while not wait([future], 0.05).done:
                if job.cancelled.is_set():
                    return Result(Status.CANCELLED)
                if not self.alive:
                    return Result(Status.UNKNOWN, self._cause(ConnectionError()))
                if time.monotonic() - heard > self.spec.timeout:
                    return Result(Status.UNKNOWN, f"no answer from {self.spec.name} in {self.spec.timeout:g} s")
            return read_result(future.result().model_dump(mode="json", by_alias=True, exclude_none=True))
        except Exception as error:
            lost = isinstance(error, ConnectionClosedError | RequestTimeoutError) or self._http_status >= 500
            refused = isinstance(error, SessionNotFoundError) or (isinstance(error, MCPError) and not lost)
            return Result(Status.FAILED if refused else Status.UNKNOWN, self._cause(error))
        finally:
            future.cancel()  # if it still runs, the SDK tells the server

    def close(self) -> None:
        with suppress(RuntimeError):  # the loop has ended already
            self._loop.call_soon_threadsafe(self._life.cancel)
        self._thread.join(8)

    def _submit(self, coroutine: Any) -> "Future[Any]":
        try:
            return asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        except RuntimeError:
            coroutine.close()
            failed: Future[Any] = Future()
            failed.set_exception(ConnectionError())
            return failed

    def _run(self) -> None:
        self._loop.set_exception_handler(lambda loop, context: None)
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._life]))
        if not self._opened.done():
            self._opened.set_exception(ConnectionError())

    async def _live(self) -> None:
        # The classic handshake first: the newer probe crashes or stalls old servers.
        for mode in ("legacy", "auto"):
            try:
                async with AsyncExitStack() as stack:
                    client = Client(
                        await self._transport(stack),
                        mode=mode,
                        cache=None,
                        message_handler=self._on_message,
                        middleware=[self._keep_page],
                        validate_tool_results=False,  # the tool has run: an odd result must not hide that
                    )
                    self._opened.set_result(await stack.enter_async_context(client))
                    await asyncio.Event().wait()
            except Exception as error:
                if self._opened.done():
                    return
                cause = _innermost(error)
                if mode == "auto" or not isinstance(cause, MCPError) or isinstance(cause, ConnectionClosedError):
                    self._opened.set_exception(error)
                    return

    async def _transport(self, stack: AsyncExitStack) -> Any:
        spec = self.spec
        if spec.sse:
            return sse_client(spec.url, headers=dict(spec.headers), max_sse_event_size=LARGEST_EVENT)
        if spec.url:
            http = httpx2.AsyncClient(
                headers=dict(spec.headers),
                timeout=httpx2.Timeout(10, read=None),
                event_hooks={"response": [self._on_response]},
            )
            return streamable_http_client(
                spec.url,
                http_client=await stack.enter_async_context(http),
                keep_open_on_network_error=True,
                max_sse_event_size=LARGEST_EVENT,
            )
        self._log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        log = stack.enter_context(self._log.open("a"))
        if log.tell() > LARGEST_LOG:
            log.truncate(0)
        self._log_start = log.seek(0, os.SEEK_END)
        command = StdioServerParameters(
            command=spec.command, args=list(spec.args), env=spec.environment(), cwd=spec.cwd
        )
        return stdio_client(command, errlog=log)

    async def _list(self) -> list[Any]:
        tools: list[Any] = []
        cursor = None
        async with self._listing:
            for _ in range(MOST_PAGES):
                page = await self._opened.result().list_tools(cursor=cursor)
                tools += self._page
                if not (cursor := page.next_cursor):
                    return tools
        raise DeixisError(f"its list of tools has more than {MOST_PAGES} pages")

    async def _keep_page(self, message: Any, call_next: Any) -> Any:
        """Take a page of tools as it came: the SDK rejects a whole page for one odd schema."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self._page = result["tools"]
        return result | {"tools": [tool for tool in self._page if _uses_headers(tool)]}

    async def _on_message(self, message: Any) -> None:
        if isinstance(message, Exception):
            self.noisy = self.noisy or not self.spec.url
        elif getattr(message, "method", "") == "notifications/tools/list_changed":
            self._on_change()

    async def _on_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_status = response.status_code

    def _cause(self, error: BaseException) -> str:
        error, spec = _innermost(error), self.spec
        if self._http_status >= 300:
            hint = ": check its token" if self._http_status in (401, 403) else ""
            return f"it answered HTTP {self._http_status}{hint}"
        if isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError):
            return f"cannot start {error.filename or spec.command}: {error.strerror}"
        if isinstance(error, ConnectionClosedError | ConnectionError | httpx2.TransportError):
            return spec.redact(f"no connection to {spec.url}" if spec.url else f"its process ended{self._last_words()}")
        return spec.redact((str(error).strip().splitlines() or [type(error).__name__])[0])[:300]

    def _last_words(self) -> str:
        with suppress(OSError), self._log.open("rb") as log:
            log.seek(max(self._log_start, self._log.stat().st_size - 4096))
            if lines := self.spec.redact(log.read().decode(errors="replace")).strip().splitlines():
                return f" after writing “{lines[-1][:200]}”; see {self._log}"
        return ""


def _uses_headers(tool: Any) -> bool:
    """Whether the SDK should see this tool: it needs only those that send arguments as HTTP headers."""
    return isinstance(tool, dict) and "x-mcp-header" in str(tool.get("inputSchema"))


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
