"""Names that the config gives: written down, or read from a listing tool."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from deixis.errors import DeixisError
from deixis.table.files import parse_item
from deixis.table.memo import Memo
from deixis.table.model import Item, Json, Kind, Risk, Server
from deixis.table.override import Override, overridden
from deixis.table.source import Job, Result, Source, Status
from deixis.table.toolbox import NAMES_STAY_FRESH
from deixis.table.validate import completed, fault


@dataclass(frozen=True)
class Query:
    """Which tool lists the things, and where they are in its result."""

    tool: str
    args: Json = field(default_factory=dict)
    path: str = ""  # dotted keys that lead to the list
    value: str = ""  # the field that tools receive
    names: tuple[str, ...] = ()  # the fields that people say
    tags: tuple[str, ...] = ()


class Listing:
    """A source of one kind of names, and of no tool. With a query, written items only add names to listed ones."""

    def __init__(
        self, kind: Kind, source: Source | None = None, query: Query | None = None, overrides: Sequence[Override] = ()
    ) -> None:
        self.name = f"inventory.{kind.name}"
        self.kind = kind
        self.source, self._query = source, query
        self._overrides = [replace(override, hidden=False) for override in overrides]
        self._read_at = -NAMES_STAY_FRESH
        self._memo = Memo((getattr(getattr(source, "spec", None), "identity", None), kind, query))
        if query:
            self.kind = replace(kind, items=tuple(parse_item(i, self.name) for i in self._memo.read().get("items", ())))
        self._written = kind.items

    @property
    def hung(self) -> bool:
        return bool(getattr(self.source, "hung", False))

    def describe(self) -> Server:
        return Server(self.name)

    def inventory(self, fresh: bool = False) -> tuple[Kind, ...]:
        if self.source and self._query and (fresh or time.monotonic() - self._read_at >= NAMES_STAY_FRESH):
            result = self._ask(self.source, self._query)
            items = tuple(map(self._with_written_names, read_items(result, self._query)))
            self._read_at = time.monotonic()
            if items != self.kind.items:
                self.kind = replace(self.kind, items=items)
                self._memo.write({"items": [asdict(item) for item in items]})
        return (self.kind,)

    def expire(self) -> None:
        self._read_at = -NAMES_STAY_FRESH

    def call(self, tool: str, args: Json, job: Job) -> Result:
        return Result(Status.FAILED, f"{self.name} has no tool")

    def close(self) -> None:
        """Its source is closed by the catalog."""

    def _ask(self, source: Source, query: Query) -> Result:
        name = f"{source.name}.{query.tool}"
        tool = next((t for t in overridden(source.describe(), self._overrides).tools if t.name == query.tool), None)
        if tool is None:
            raise DeixisError(f"there is no tool {name}")
        if tool.risk not in (None, Risk.READ):
            raise DeixisError(f"{name} is declared to change things, so it cannot be used to list names")
        args = completed(tool, query.args)
        if cause := fault(tool, args):
            raise DeixisError(f"{name}: {cause}")
        result = source.call(tool.name, args, Job())
        if result.status is not Status.DONE:
            raise DeixisError(f"{name} failed: {result.text}")
        return result

    def _with_written_names(self, item: Item) -> Item:
        for written in self._written:
            if written.value == item.value or written.value in item.names:
                names = tuple(dict.fromkeys((*item.names, *written.names)))
                return Item(item.value, names, {**item.tags, **written.tags})
        return item


def read_items(result: Result, query: Query) -> Iterator[Item]:
    """The things in a result: a list of names or objects, an object keyed by name, or one name a line."""
    for row in _rows(result, query):
        if not isinstance(row, dict):
            yield Item(row, (str(row),))
            continue
        key = query.value or next((key for key in ("name", "id") if key in row), "name")
        if row.get(key) is None:
            raise DeixisError(f"the items of {query.tool} have no “{key}”: set `value` to one of {', '.join(row)}")
        said = [row.get(name) for name in query.names or ("name",)]
        names = [str(one) for part in said for one in (part if isinstance(part, list) else [part]) if one]
        tags = {tag: str(row[tag]) for tag in query.tags if row.get(tag) is not None}
        yield Item(row[key], tuple(names or [str(row[key])]), tags)


def _rows(result: Result, query: Query) -> list[Any]:
    data = result.data
    if data is None:
        return [
            name for line in result.text.splitlines() if (name := line.strip().removeprefix("* ").removeprefix("- "))
        ]
    for key in filter(None, query.path.split(".")):
        if not isinstance(data, dict) or key not in data:
            raise DeixisError(f"the result of {query.tool} has no “{key}”: check `path`")
        data = data[key]
    if isinstance(data, dict):
        lists = [value for value in data.values() if isinstance(value, list)]
        if all(isinstance(value, dict) for value in data.values()):
            data = [{"name": name} | row for name, row in data.items()]
        elif (query.value or "name") in data:  # a list of one, as some servers send it
            data = [data]
        elif len(lists) == 1:
            data = lists[0]
    if not isinstance(data, list):
        raise DeixisError(f"no list found in the result of {query.tool}: set `path`")
    return data
