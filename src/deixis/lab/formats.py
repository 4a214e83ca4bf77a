"""The rows of a set's file: JSON Lines, CSV or YAML."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deixis.errors import DeixisError
from deixis.table.files import parse_json, read_text
from deixis.table.model import Json

Rows = Iterator[tuple[str, Json]]  # each with its place in the file

KEYS = ("text", "tool", "args", "lang", "id", "kind", "incomplete", "accept", "exact", "plan", "note")
DEEPEST = 12
_TITLES = 20  # lines in which a CSV file's header is looked for

_SYNONYMS = {"sentence": "text", "arguments": "args", "language": "lang"}
_SYNONYMS |= dict.fromkeys(("notes", "comment", "comments", "remark", "remarks"), "note")


class Written(str):
    """A word of a CSV or YAML file. Only the tool's schema can say whether 104 is a number or off a boolean."""

    __slots__ = ()


def read_rows(path: Path) -> Rows:
    readers = {".jsonl": _json_lines, ".csv": _csv, ".tsv": _csv, ".yaml": _yaml, ".yml": _yaml}
    if path.suffix.lower() not in readers:
        raise DeixisError(f"{path}: a set is a .jsonl, .csv or .yaml file")
    return readers[path.suffix.lower()](unicodedata.normalize("NFC", read_text(path)), path)


def _json_lines(text: str, path: Path) -> Rows:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//")):
            row = parse_json(line, f"{path}: case on line {number}")
            if not isinstance(row, dict):
                raise DeixisError(f"{path}: line {number}: expected one JSON object a line")
            yield f"line {number}", row


def _csv(text: str, path: Path) -> Rows:
    lines = list(io.StringIO(text.replace("\xa0", " ")))
    heads = (
        at for at, line in enumerate(lines[:_TITLES]) if {"text", "tool"} <= set(map(_key, re.split(r"\W+", line)))
    )
    start = next((at for at in heads if not lines[at].startswith("# ")), None)
    if start is None:
        raise DeixisError(f"{path}: the first line names the columns, such as text,tool,args")
    separator = max(",;\t|", key=lines[start].count)
    kept = ["\n" if at < start or line.startswith(("# ", "```")) else line for at, line in enumerate(lines)]
    reader = csv.reader(kept, delimiter=separator, skipinitialspace=True, strict=True)
    header: list[str] = []
    try:
        for cells in reader:
            where, cells = f"line {reader.line_num}", [cell.strip() for cell in cells]
            if not any(cells):
                continue
            if not header:
                header = [_key(cell) for cell in cells]
                _known([key for key in header if key], f"{path}: {where}")
            elif list(map(_key, cells)) == header:  # two files were joined
                continue
            elif any(cells[len(header) :]):
                raise DeixisError(f"{path}: {where}: too many cells; put quotes around one that holds the separator")
            else:
                row: Json = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
                yield where, row | {"args": _pairs(row.get("args", ""), f"{path}: {where}")}
    except csv.Error as error:
        raise DeixisError(f"{path}: line {reader.line_num}: not CSV ({error})") from None


def _pairs(cell: str, where: str) -> Any:
    """From `room=living room level=40`, or a JSON object."""
    if cell.startswith("{"):
        return {Written(name): value for name, value in parse_json(cell, f"{where}: args").items()}
    before, *parts = re.split(r"(?:^|[\s;,]+)([\w-]+)\s*=\s*", cell)
    if before:
        raise DeixisError(f"{where}: write the arguments as name=value, and quote a sentence that holds the separator")
    return {Written(name): Written(value.strip("\"'")) for name, value in zip(parts[::2], parts[1::2], strict=True)}


def _yaml(text: str, path: Path) -> Rows:
    import yaml

    def plain(node: Any, depth: int) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else Written(node.value)
        if id(node) in seen or depth > DEEPEST:
            raise DeixisError(f"{path}: line {node.start_mark.line + 1}: aliases and deep nesting are not supported")
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            return [plain(one, depth + 1) for one in node.value]
        return {Written(plain(key, depth + 1)): plain(value, depth + 1) for key, value in node.value}

    seen: set[int] = set()
    try:
        root = yaml.compose(text.replace("\xa0", " "), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be read")
        raise DeixisError(f"{path}: {f'line {mark.line + 1}: ' if mark else ''}not YAML ({problem})") from None
    if isinstance(root, yaml.MappingNode) and len(root.value) == 1:  # under a key, such as "cases"
        root = root.value[0][1]
    if root is not None and not isinstance(root, yaml.SequenceNode):
        raise DeixisError(f"{path}: expected a list of cases, each starting with `- text:`")
    for node in root.value if root else ():
        where, row = f"line {node.start_mark.line + 1}", plain(node, 0)
        if not isinstance(row, dict):
            raise DeixisError(f"{path}: {where}: a case has a text and a tool")
        row = {_key(key): value for key, value in row.items()}
        _known(list(row), f"{path}: {where}")
        if isinstance(row.get("args"), str):
            row["args"] = _pairs(row["args"], f"{path}: {where}")
        yield where, row


def _key(written: str) -> str:
    key = written.strip().lower()
    return _SYNONYMS.get(key, key)


def _known(keys: list[str], where: str) -> None:
    for key in keys:
        if key not in KEYS:
            named = f" {key}" if key.isidentifier() else ""  # it may be a sentence that lost its place
            raise DeixisError(f"{where}: unknown key{named}; choose among {', '.join(KEYS)}")
