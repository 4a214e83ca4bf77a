"""The closed table: tools, the names that they take, and calls."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

Json = dict[str, Any]

# An annotation: the reading tool that shows, given the same arguments, what this one would do.
PREVIEW = "deixis/preview"


class Risk(IntEnum):
    """What a call can cost, least first."""

    READ = 0
    REVERSIBLE = 1
    UNKNOWN = 2
    DESTRUCTIVE = 3


@dataclass(frozen=True)
class Tool:
    server: str
    name: str
    description: str = ""
    schema: Json = field(default_factory=dict)  # the original input schema
    annotations: Json = field(default_factory=dict)  # MCP hints, in wire form
    risk: Risk | None = None  # declared by the owner or a built-in; it overrides what is inferred
    examples: tuple[str, ...] = ()
    fixed: Json = field(default_factory=dict)  # arguments that the owner set once and for all

    @property
    def id(self) -> str:
        return f"{self.server}.{self.name}"


@dataclass(frozen=True)
class Server:
    name: str
    description: str = ""
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True)
class Item:
    """One real thing: `value` is what a tool receives, `names` what people say."""

    value: Any
    names: tuple[str, ...]
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Kind:
    """The things of one kind, and the "server.tool.parameter" globs that take them."""

    name: str
    params: tuple[str, ...]
    items: tuple[Item, ...]

    def fills(self, tool: str, parameter: str) -> bool:
        return any(fnmatchcase(f"{tool}.{parameter}", glob) for glob in self.params)


@dataclass(frozen=True)
class Table:
    servers: tuple[Server, ...] = ()
    inventory: tuple[Kind, ...] = ()

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """Every tool, by id."""
        return {tool.id: tool for server in self.servers for tool in server.tools}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the whole content."""
        text = json.dumps([self.servers, self.inventory], sort_keys=True, default=_plain)
        return hashlib.sha256(text.encode()).hexdigest()


def _plain(value: object) -> object:
    return {name: getattr(value, name) for name in getattr(value, "__dataclass_fields__", ())} or repr(value)


@dataclass(frozen=True)
class Call:
    tool: str
    args: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    """The owner's templates for one call: "{parameter}", "[optional words]" and "(this|that)"."""

    tool: str
    say: tuple[str, ...]
    args: Json = field(default_factory=dict)
