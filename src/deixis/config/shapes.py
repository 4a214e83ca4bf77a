"""The shapes of the sections that describe the table and the routing."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Language = Annotated[Literal["en", "fr"], _Lower]
Seconds = Annotated[float, Field(gt=0, le=7 * 86400)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ServerSection(Section):
    command: str | list[str] = ""
    args: list[str | int | float] = []
    env: dict[str, str | int | float | bool] = {}
    cwd: str = ""
    url: str = ""
    type: str = ""
    headers: dict[str, str] = {}
    description: str = ""
    enabled: bool = True
    timeout: Seconds | None = None
    start_timeout: Seconds | None = None
    fixed: dict[str, JsonValue] = {}


class ToolSection(Section):
    risk: Annotated[Literal["read", "reversible", "unknown", "destructive"], _Lower] | None = None
    examples: Texts = []
    fixed: dict[str, JsonValue] = {}
    hidden: bool = False


class InventorySection(Section):
    params: Texts
    items: list[Any] = []
    source: str = Field("", alias="from")
    args: dict[str, JsonValue] = {}
    path: str = ""
    value: str = ""
    names: Texts = []
    tags: Texts = []


class RuleSection(Section):
    tool: str
    say: Texts
    args: dict[str, JsonValue] = {}


class RoutingSection(Section):
    caution: float = Field(0.0, ge=-1, le=1)
    variants: Texts = []


class BuiltinsSection(Section):
    enabled: bool = True
    off: Texts = []
