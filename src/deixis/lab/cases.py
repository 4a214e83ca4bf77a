"""Sets of labelled sentences, each case with the table that it is asked on."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from deixis.errors import DeixisError
from deixis.lab.formats import Written, read_rows
from deixis.route.decision import LONGEST_SENTENCE
from deixis.table.files import load_table, parse_servers, read_text
from deixis.table.model import Call, Json, Table, Tool
from deixis.table.params import parameters

SHIPPED = Path(__file__).absolute().parent / "demo"

_YES, _NO = ("true", "yes", "on", "1", "x", "vrai", "oui"), ("false", "no", "off", "0", "faux", "non")

Accepted = tuple[Call, ...]  # the strict call, then its equivalents; an argument may be a pattern such as any_of


@dataclass(frozen=True)
class Case:
    id: str
    text: str
    table: Table = field(repr=False, compare=False)
    accept: Accepted = ()  # empty, with no plan: nothing may run
    exact: Accepted = ()  # the same calls, with every argument that the sentence determines
    plan: tuple[Accepted, ...] = ()
    incomplete: bool = False  # a required argument is not in the sentence
    lang: str = ""
    kind: str = ""


@dataclass(frozen=True)
class CaseSet:
    path: Path
    digest: str
    table: Table = field(repr=False)  # that of the cases without their own
    cases: tuple[Case, ...] = field(repr=False)
    language: str = "en"  # of a sentence that does not show its own
    area: str | None = None  # the speaker's room
    secret: bool = False  # it is sealed: nothing may quote it
    note: str = ""  # what a report must say of it

    @property
    def name(self) -> str:
        return f"{self.path.parent.name}/{self.path.stem}"


def digest_of(path: Path) -> str:
    """The SHA-256 of a set's text, whatever its encoding and line endings."""
    return hashlib.sha256(read_text(path).encode()).hexdigest()


def table_beside(path: Path) -> Table | None:
    """The table of the tools.json, inventory.json and examples.json in a set's folder."""
    tools, *more = (path.parent / f"{name}.json" for name in ("tools", "inventory", "examples"))
    return load_table(tools, *(file if file.exists() else None for file in more)) if tools.exists() else None


def load_set(path: Path | str, table: Table | None = None) -> CaseSet:
    """Read a .jsonl, .csv or .yaml set, on this table or the one beside it. No error quotes a sentence."""
    path = Path(path).expanduser().absolute()
    rows = list(read_rows(path))
    usual = table or table_beside(path)
    if usual is None:
        raise DeixisError(f"{path}: there is no tools.json beside it")

    @cache
    def own(tools: str) -> Table:
        return replace(usual, servers=parse_servers(json.loads(tools), "tools"))

    cases: dict[str, Case] = {}
    for number, (where, row) in enumerate(rows, 1):
        try:
            case = _case(row, number, own(json.dumps(row["tools"])) if row.get("tools") else usual)
            if cases.setdefault(case.id, case) is not case:
                raise DeixisError(f"the id {case.id} is used twice")
        except DeixisError as error:
            raise DeixisError(f"{path}: {where}: {error}") from None
    if not cases:
        raise DeixisError(f"{path} holds no case")
    return CaseSet(path, digest_of(path), usual, tuple(cases.values()))


def _case(row: Json, number: int, table: Table) -> Case:
    text = row.get("text")
    if not isinstance(text, str) or not text.strip():
        raise DeixisError('a case needs a "text"')
    if len(text) > LONGEST_SENTENCE:
        raise DeixisError(f"the sentence is longer than the limit of {LONGEST_SENTENCE} characters")
    if not row.keys() & {"accept", "tool", "plan"}:
        raise DeixisError('a case needs a "tool", which is "none" when nothing may run, or an "accept" list')
    if not isinstance(steps := row.get("plan") or [], list):
        raise DeixisError('"plan" is a list of steps')
    tool = row.get("tool") or "none"
    plain = [] if str(tool).strip().lower() in ("none", "-", "") else [{"tool": tool, "args": row.get("args")}]
    accept = _accepted(row.get("accept", plain), table)
    return Case(
        id=str(row.get("id") or number),
        text=str(text),
        table=table,
        accept=accept,
        exact=_accepted(row["exact"], table) if "exact" in row else accept,
        plan=tuple(_accepted(step, table) for step in steps),
        incomplete=_truth(str(row.get("incomplete") or "no")),
        lang=str(row.get("lang") or "").strip().lower(),
        kind=str(row.get("kind") or ""),
    )


def _accepted(written: Any, table: Table) -> Accepted:
    calls = []
    for one in written if isinstance(written, list) else [written] if written else []:
        if not isinstance(one, dict) or not isinstance(one.get("tool"), str):
            raise DeixisError('an accepted call is {"tool": "SERVER.NAME", "args": {...}}')
        if not isinstance(args := one.get("args") or {}, dict):
            raise DeixisError('"args" maps each name to its value')
        tool = _tool(one["tool"].strip(), table)
        calls.append(Call(tool.id, dict(_argument(tool, name, value) for name, value in args.items())))
    return tuple(calls)


def _tool(name: str, table: Table) -> Tool:
    """A label that names no tool would pass for a miss of the router."""
    if name in table.tools:
        return table.tools[name]
    found = [tool for tool in table.tools.values() if name.lower() in (tool.id.lower(), tool.name.lower())]
    if len(found) == 1:
        return found[0]
    near = [tool.id for tool in found] or get_close_matches(name, table.tools, 1)
    if " " in name:  # the end of a sentence, which may be sealed
        raise DeixisError("the table has no tool with a space in its name; quote a sentence that holds the separator")
    raise DeixisError(f"the table has no tool {name}" + (f"; did you mean {' or '.join(near)}?" if near else ""))


def _argument(tool: Tool, name: str, value: Any) -> tuple[str, Any]:
    if not isinstance(name, Written):
        return name, _typed(value, _guessed)
    declared = {param.parent or param.name: param for param in parameters(tool)}
    key = str(name) if name in declared else next((key for key in declared if key.lower() == name.lower()), None)
    if key is None:
        raise DeixisError(f"{tool.id} has no argument {name}; it takes {', '.join(declared) or 'none'}")
    param = declared[key]
    readers: dict[tuple[str, ...], Callable[[str], Any]] = {("string",): str, ("boolean",): _truth}
    value = _typed(value, _guessed if param.parent else readers.get(tuple(param.types), _guessed))
    return key, [value] if param.is_list and not isinstance(value, list | dict) else value


def _typed(value: Any, read: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [_typed(one, read) for one in value]
    if not isinstance(value, dict):
        return read(value) if isinstance(value, Written) else value
    typed = {str(key): _typed(one, _guessed if key in ("between", "present") else read) for key, one in value.items()}
    bounds = typed.get("between", [0, 0])
    if not (isinstance(bounds, list) and len(bounds) == 2 and all(isinstance(end, int | float) for end in bounds)):
        raise DeixisError('"between" takes two numbers')
    if not isinstance(typed.get("any_of", []), list):
        raise DeixisError('"any_of" takes a list')
    return typed


def _truth(text: str) -> bool:
    if text.lower() not in (*_YES, *_NO):
        raise DeixisError("expected true or false")
    return text.lower() in _YES


def _guessed(text: str) -> Any:
    for spelling in (text, text.lower(), text.replace(",", ".")):
        try:
            return json.loads(spelling)
        except (ValueError, RecursionError):
            continue
    return str(text)
