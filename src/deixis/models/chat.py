"""What is sent to a language model, what comes back, and the record kept of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlsplit

from deixis.errors import DeixisError
from deixis.table.model import Json

CONNECT_TIMEOUT = 0.15  # seconds: with its overhead, a sleeping host costs under 200 ms
TRUST = 4.0  # about what a model under two billion parameters earns


@dataclass(frozen=True, kw_only=True)
class Tier:
    """One model on one server."""

    name: str
    api: str  # "ollama" or "openai"
    url: str
    model: str
    key: str = field(default="", repr=False)
    fault: str = ""  # why it cannot be used
    timeout: float | None = None  # None: an equal share of the time left
    connect_timeout: float = CONNECT_TIMEOUT
    context: int = 4096  # tokens
    reasoning_tokens: int = 0  # allowed on top of the reply
    keep_alive: str | int | None = None
    options: Json = field(default_factory=dict)
    trust: float = TRUST  # how many times likelier a candidate becomes when this model names it
    uses: tuple[str, ...] = ("route", "answer", "teach")

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True)
class Prompt:
    messages: tuple[Message, ...]
    longest_reply: int  # tokens
    schema: Json | None = None  # constrains the decoding
    logprobs: bool = False
    temperature: float = 0.0

    @property
    def text(self) -> str:
        """Every message, for a person to read."""
        return "\n\n".join(f"[{role}]\n{content}" for role, content in self.messages)


class Token(NamedTuple):
    text: str
    rivals: dict[str, float]  # the log-probability of each likely token at this place, itself included


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: tuple[Token, ...] = ()
    cut: bool = False  # it reached the token limit


class Outcome(StrEnum):
    ANSWERED = "answered"
    GAVE_UP = "gave_up"  # NONE or INSUFFICIENT
    REJECTED = "rejected"  # not a call from the candidates, or not grounded
    OUTWEIGHED = "outweighed"  # a sound call, which left too much doubt
    ASLEEP = "asleep"
    TIMEOUT = "timeout"
    OVERFLOW = "overflow"
    ERROR = "error"
    CANCELLED = "cancelled"

    @property
    def technical(self) -> bool:
        """No reply came, so this says nothing of the model's ability."""
        return self not in (Outcome.ANSWERED, Outcome.GAVE_UP, Outcome.REJECTED, Outcome.OUTWEIGHED)


class Miss(DeixisError):
    """A tier gave nothing usable; the next one may."""

    def __init__(self, outcome: Outcome, detail: str = "") -> None:
        super().__init__(detail or outcome.value)
        self.outcome, self.detail = outcome, detail


@dataclass(frozen=True)
class Attempt:
    """One tier's turn, as plain data."""

    tier: str
    outcome: Outcome
    prompt: tuple[Message, ...]
    reply: str | None = None  # raw
    detail: str = ""
    seconds: float = 0.0
    called: bool = True  # False: the tier was known to be down, or there was no time left
