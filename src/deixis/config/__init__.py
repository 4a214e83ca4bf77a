"""The owner's TOML config. Each part validates its own section."""

import os
import tomllib
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from deixis.errors import DeixisError
from deixis.paths import config_dir
from deixis.table.files import read_text
from deixis.table.model import Json

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")
Value = TypeVar("Value")

VERSION = 1
LARGEST_CONFIG = 4 * 2**20  # bytes

# Every top-level key. Anything else is refused, so that a typo is never ignored.
SECTIONS = (
    "version",
    "language",
    "area",
    "builtins",
    "mcp_files",
    "functions",
    "servers",
    "tools",
    "inventory",
    "rules",
    "routing",
    "models",
    "cascade",
    "escalation",
    "notes",
    "desk",
    "hosts",
    "vms",
    "backups",
    "home_assistant",
    "serve",
    "voice",
)


@dataclass(frozen=True)
class Config:
    data: Json = field(default_factory=dict)
    path: Path | None = None  # None: there is no config file

    @property
    def where(self) -> str:
        return str(self.path or "config")

    def section(self, name: str, model: type[Model]) -> Model | None:
        """One table, validated; None when the config does not have it."""
        return self.get(name, model, None)

    def get(self, name: str, shape: Any, default: Value) -> Any | Value:
        """One top-level key, validated as any type: `config.get("jobs", dict[str, Job], {})`."""
        if name not in self.data:
            return default
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(shape).validate_python(self.data[name])
        except ValidationError as error:
            first = error.errors()[0]  # its input is left out: it may be a secret
            key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
            cause = "unknown key" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
            raise self.error(name + key, cause) from None

    def error(self, key: str, cause: str) -> DeixisError:
        return DeixisError(f"{self.where}: {key}: {cause}")

    def resolve(self, path: str | Path) -> Path:
        """A path as the config wrote it: `~` is expanded, and a relative one starts at the config's folder."""
        return (self.path.parent if self.path else Path.cwd()) / Path(path).expanduser()


def config_path() -> Path:
    """The file that DEIXIS_CONFIG names, or else config.toml in the config folder."""
    return Path(os.environ.get("DEIXIS_CONFIG") or config_dir() / "config.toml").expanduser()


def load_config(path: Path | str | None = None) -> Config:
    """Read the config. Only the default file may be absent."""
    file = Path(path).expanduser() if path else config_path()
    if not path and not os.environ.get("DEIXIS_CONFIG") and not file.exists():
        return Config()
    text = read_text(file, LARGEST_CONFIG)
    try:
        config = Config(tomllib.loads(text), file.absolute())
    except (ValueError, RecursionError) as error:
        hint = "; give a JSON file of MCP servers with --mcp" if file.suffix.lower() == ".json" else ""
        hint += "; the file holds a no-break space" if "\xa0" in text else ""
        raise DeixisError(f"{file}: not valid TOML: {error}{hint}") from error
    if config.data.get("version", VERSION) != VERSION:
        raise config.error("version", f"this release reads version {VERSION}; upgrade Deixis")
    for key in config.data:
        if key not in SECTIONS:
            near = get_close_matches(key.lower(), SECTIONS, 1)
            raise config.error(key, f"unknown key; did you mean {near[0]}?" if near else "unknown key")
    return config
