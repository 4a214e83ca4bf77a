"""What serves tools, and what a call gives back."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from deixis.table.model import Json, Kind, Server


class Status(StrEnum):
    DONE = "done"
    STARTED = "started"  # accepted, but the effect could not be read back yet
    FAILED = "failed"
    UNKNOWN = "unknown"  # timed out or cut off: it may still have taken effect
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Result:
    status: Status
    text: str = ""  # what the tool said, or the cause of the failure
    data: Any = None  # JSON; a list of flat objects is shown as a table
    worded: bool = False  # `text` is already a whole reply in the user's language


@dataclass(frozen=True)
class Job:
    """What a running call is given."""

    language: str = "en"
    progress: Callable[[float, float | None, str], None] = lambda done, total, message: None
    cancelled: threading.Event = field(default_factory=threading.Event)


class Source(Protocol):
    """An MCP server, a set of Python functions or a built-in. Its methods may be called from any thread."""

    name: str

    def describe(self) -> Server:
        """Its current tools; cheap when nothing changed. Raises DeixisError when it cannot be reached."""

    def inventory(self, fresh: bool = False) -> tuple[Kind, ...]:
        """The names that its tools take; possibly a few seconds old unless `fresh`."""

    def call(self, tool: str, args: Json, job: Job) -> Result:
        """Run one tool, by its name without the server, once. Only the door calls this."""

    def close(self) -> None: ...
