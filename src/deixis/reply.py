"""What a conversation gives back: plain data for any front end."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from deixis.route.decision import Decision
from deixis.table.masking import masked
from deixis.table.model import Json


class Outcome(StrEnum):
    # A call was sent.
    DONE = "done"
    STARTED = "started"
    FAILED = "failed"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"
    # The user has the floor.
    ASK = "ask"
    CONFIRM = "confirm"
    # Nothing was sent, or a plan was stopped before one of its steps.
    ANSWERED = "answered"
    ABSTAINED = "abstained"
    DECLINED = "declined"
    UNREACHABLE = "unreachable"
    REFUSED = "refused"  # the door held the call back
    PLANNED = "planned"  # a dry run
    DELEGATED = "delegated"  # cleared and confirmed, for the client to run


@dataclass(frozen=True)
class Grid:
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]

    def __str__(self) -> str:
        lines = [self.columns, *self.rows] if any(self.columns) else list(self.rows)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


@dataclass(frozen=True)
class Step:
    """One call of the reply."""

    tool: str
    args: Json
    risk: str
    status: str = "not_run"  # or done, started, failed, unknown, cancelled
    text: str = ""  # what the tool said
    data: Any = None  # and its JSON


@dataclass(frozen=True)
class Choice:
    label: str
    say: str  # what to tell the conversation in order to pick it


@dataclass(frozen=True)
class Progress:
    """News of a running call. The first comes as it is sent, with nothing done and no total."""

    tool: str
    done: float
    total: float | None
    message: str
    language: str = ""  # of the request, when it is known


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    language: str
    text: str  # to show or to speak
    grids: tuple[Grid, ...] = ()  # lists, to show under the text
    notices: tuple[str, ...] = ()  # asides: a server that is down, an example that was stored
    steps: tuple[Step, ...] = ()
    choices: tuple[Choice, ...] = ()
    confirmation: str | None = None  # for Conversation.confirm
    data: Any = None  # the JSON behind an answer that no tool gave, such as its sources
    decision: Decision | None = field(default=None, repr=False)  # the router's own, with its evidence

    def __str__(self) -> str:
        return "\n".join([self.text, *map(str, self.grids), *self.notices])

    def to_json(self, why: bool = False) -> Json:
        """With `why`, it also holds the candidates, each signal's share and each argument's origin."""
        data = asdict(replace(self, decision=None))
        del data["decision"]
        data["stage"] = self.decision.stage if self.decision else None
        data["reason"] = getattr(self.decision, "reason", None)
        if why and self.decision:
            candidates = self.decision.ranking or getattr(self.decision, "steps", ())
            data["why"] = [asdict(c) | {"risk": c.risk.name.lower(), "args": masked(c.args)} for c in candidates]
        return data
