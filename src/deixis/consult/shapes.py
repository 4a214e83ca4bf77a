"""The shapes of `[[models]]`, `[cascade]` and `[escalation]`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue

from deixis.config.shapes import Seconds, Section, Texts
from deixis.models.cascade import DEADLINE
from deixis.models.chat import CONNECT_TIMEOUT, TRUST

Api = Annotated[Literal["ollama", "openai"], BeforeValidator(lambda value: str(value).strip().lower())]


class ServedSection(Section):
    model: str = Field(min_length=1)
    api: Api | None = None
    url: str = ""
    name: str = ""
    api_key: str = ""
    timeout: Seconds | None = None
    connect_timeout: Seconds = CONNECT_TIMEOUT
    context: int = Field(4096, ge=256)
    reasoning_tokens: int = Field(0, ge=0)
    keep_alive: str | int | None = None
    options: dict[str, JsonValue] = {}  # noqa: RUF012


class TierSection(ServedSection):
    trust: float = Field(TRUST, ge=1, le=1000)
    uses: list[Literal["route", "answer", "teach"]] = ["route", "answer", "teach"]  # noqa: RUF012


class CascadeSection(Section):
    deadline: Seconds = DEADLINE
    variants: Texts = []  # noqa: RUF012
    persona: str = ""


class EscalationSection(ServedSection):
    confirm: bool = False
    redact: Texts = []  # noqa: RUF012
    timeout: Seconds | None = 90
    connect_timeout: Seconds = 5
    context: int = Field(32768, ge=256)
