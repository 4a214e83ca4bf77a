"""Many sources as one table. A source that is slow or down is named, and delays no other."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from deixis.errors import DeixisError
from deixis.table.listing import Listing
from deixis.table.mcp_source import McpSource
from deixis.table.mcp_spec import ServerSpec
from deixis.table.model import Call, Kind, Table, Tool
from deixis.table.override import Override, overridden
from deixis.table.source import Job, Result, Source
from deixis.table.validate import properties

POLL_EVERY = 0.2  # seconds
RETRY_EVERY = 10.0  # for a source that is down and that nobody asks for
PATIENCE = 1.0  # how long a sentence waits for news from a source that it already knows
WAKING_PATIENCE = 5.0
FIRST_PATIENCE = 15.0


class Catalog(Protocol):
    """What can be called now, and the way to call it."""

    @property
    def problems(self) -> Mapping[str, str]:
        """Each source that is down, with the cause."""

    @property
    def noisy(self) -> Sequence[str]:
        """The servers that write something other than MCP on their output."""

    def table(self, wake: bool = False) -> Table:
        """The current table. With `wake`, servers known only from memory are started and asked."""

    def survey(self) -> Table:
        """The table after asking every source afresh, however long it takes."""

    def reach(self, tool: Tool, names: bool = False) -> None:
        """Check now that this tool's server answers, and with `names` read its names again. Raises DeixisError."""

    def call(self, call: Call, job: Job) -> Result:
        """Only the door calls this."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class FixedCatalog:
    """A table that never changes, whose calls go to one function."""

    fixed: Table
    run: Callable[[Call], Result] | None = None
    problems: Mapping[str, str] = field(default_factory=dict)
    noisy: Sequence[str] = ()

    def table(self, wake: bool = False) -> Table:
        return self.fixed

    def survey(self) -> Table:
        return self.fixed

    def reach(self, tool: Tool, names: bool = False) -> None:
        """Nothing can be down."""

    def call(self, call: Call, job: Job) -> Result:
        if self.run is None:
            raise DeixisError("this table has nothing to run its calls")
        return self.run(call)

    def close(self) -> None:
        """Nothing is open."""


class LiveCatalog:
    def __init__(self, sources: Iterable[Source], overrides: Iterable[Override] = ()) -> None:
        self.overrides = tuple(overrides)
        self._watches: dict[str, _Watch] = {}
        for source in sources:
            if source.name in self._watches:
                raise DeixisError(f"two sources of tools are called {source.name}: rename one")
            self._watches[source.name] = _Watch(source)
        self._lock = threading.Lock()
        self._seen: object = None
        self._table = Table()

    @property
    def sources(self) -> dict[str, Source]:
        return {name: watch.source for name, watch in self._watches.items()}

    @property
    def problems(self) -> dict[str, str]:
        down = [watch for watch in self._watches.values() if watch.problem]
        sources = [watch.source for watch in down]  # a listing that fails because its server is down adds nothing
        return {w.source.name: w.problem for w in down if getattr(w.source, "source", None) not in sources}

    @property
    def noisy(self) -> list[str]:
        return [name for name, watch in self._watches.items() if getattr(watch.source, "noisy", False)]

    def table(self, wake: bool = False) -> Table:
        watches = self._watches.values()
        for watch in watches:
            watch.poll(wake)
        for watch in watches:
            watch.wait()
        with self._lock:
            seen = [(watch.server, watch.kinds) for watch in watches]
            if seen != self._seen:
                servers = [overridden(server, self.overrides) for server, _ in seen if server]
                inventory = tuple(kind for _, kinds in seen for kind in kinds)
                self._seen, self._table = seen, Table(tuple(one for one in servers if one.tools), inventory)
            return self._table

    def survey(self) -> Table:
        _in_parallel([watch.survey for watch in self._watches.values()])
        return self.table()

    def reach(self, tool: Tool, names: bool = False) -> None:
        self._watches[tool.server].read(wake=True, fresh=names)
        for name, watch in self._watches.items():
            takes = (kind.fills(tool.id, parameter) for kind in watch.kinds for parameter in properties(tool))
            if names and name != tool.server and any(takes):
                watch.read(fresh=True)

    def call(self, call: Call, job: Job) -> Result:
        server, _, tool = call.tool.partition(".")
        try:
            return self._watches[server].source.call(tool, call.args, job)
        finally:  # it may have created or removed something
            for name, watch in self._watches.items():
                if isinstance(watch.source, Listing):
                    watch.source.expire()
                if name == server or isinstance(watch.source, Listing):
                    watch.expire()

    def close(self) -> None:
        _in_parallel([watch.source.close for watch in self._watches.values()])


class _Watch:
    """What one source last said. It is asked again on a thread, so that waiting for it is a choice."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.server = source.known if isinstance(source, McpSource) else None
        self.kinds: tuple[Kind, ...] = (source.kind,) if isinstance(source, Listing) else ()
        self.problem = ""
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._read_at: float | None = None
        self._fresh_at = 0.0
        self._deadline = 0.0

    def read(self, wake: bool = False, fresh: bool = False) -> None:
        source, began = self.source, time.monotonic()
        try:
            self.server = getattr(source, "wake", source.describe)() if wake else source.describe()
            kinds = source.inventory(fresh)
            with self._lock:
                if fresh or began >= self._fresh_at:  # a slow, older reading must not replace a fresh one
                    self.kinds = kinds
                if fresh:
                    self._fresh_at = time.monotonic()
            self.problem = ""
        except Exception as error:
            self.problem = str(error) if isinstance(error, DeixisError) else f"{type(error).__name__}: {error}"
            raise DeixisError(self.problem) from error
        finally:
            self._read_at = time.monotonic()

    def survey(self, wake: bool = True, fresh: bool = True) -> None:
        with suppress(DeixisError):  # it is kept in `problem`
            self.read(wake, fresh)

    def expire(self) -> None:
        if self._read_at is not None:
            self._read_at -= POLL_EVERY

    def poll(self, wake: bool) -> None:
        with self._lock:
            if self._thread and self._thread.is_alive():
                return
            now, first = time.monotonic(), self._read_at is None
            age = now - (self._read_at or 0)
            hung = getattr(self.source, "hung", False)
            if self.problem:
                wake = wake and age >= POLL_EVERY and not hung
            else:
                wake = wake and getattr(self.source, "asleep", False)
            if not (first or wake or age >= (RETRY_EVERY if self.problem else POLL_EVERY)):
                return
            if first and not hung and not (self.server or any(kind.items for kind in self.kinds)):
                self._deadline = now + _first_patience(self.source)
            else:
                self._deadline = now + (WAKING_PATIENCE if wake or first else 0 if self.problem else PATIENCE)
            self._thread = threading.Thread(target=self.survey, args=(wake, False), daemon=True)
            self._thread.start()

    def wait(self) -> None:
        with self._lock:
            thread, deadline = self._thread, self._deadline
        if thread:
            thread.join(max(0, deadline - time.monotonic()))
            if thread.is_alive() and self._read_at is None:
                self.problem = "it has not answered yet"


def _first_patience(source: Source) -> float:
    """How long to wait for a source of which nothing is known yet: longer than its server may take to start."""
    spec = getattr(getattr(source, "source", source), "spec", None)
    return 2 * spec.start_timeout + WAKING_PATIENCE if isinstance(spec, ServerSpec) else FIRST_PATIENCE


def _in_parallel(jobs: list[Callable[[], None]]) -> None:
    threads = [threading.Thread(target=job, daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
