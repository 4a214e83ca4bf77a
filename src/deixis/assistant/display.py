"""Any JSON result as a person would want it: a sentence, a few lines, or a table for a list."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from deixis.packs.replies import replies, say
from deixis.reply import Grid

MOST_ROWS = 200
MOST_COLUMNS = 8
LONGEST_TEXT = 20_000  # characters
LONGEST_CELL = 120
DEEPEST = 4

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.+Z-]*")
_MESSAGES = ("error", "errors", "message", "detail")
_STATES = {"state", "status", "power", "day_of_week"}


def printable(text: str, limit: int = LONGEST_TEXT) -> str:
    """Text from a tool, without what a terminal would obey."""
    return _CONTROL.sub("", text[:limit]).strip("\n").rstrip() + ("…" if len(text) > limit else "")


def shown(data: Any, language: str) -> tuple[str, tuple[Grid, ...]]:
    if isinstance(data, list):
        return _list(data, "", language)
    if not isinstance(data, dict):
        return _value(data, language), ()
    data = {key: value for key, value in data.items() if value not in (None, "", {}) and key not in ("success", "ok")}
    if data and all(isinstance(value, dict) for value in data.values()) and len({*map(tuple, data.values())}) == 1:
        if len(data) == 1:
            return shown(next(iter(data.values())), language)
        return _list([{"": key} | row for key, row in data.items()], "", language)
    lines = [_value(data.pop(key), language) for key in _MESSAGES if isinstance(data.get(key), str)]
    facts = []
    grids: list[Grid] = []
    for key, value in data.items():
        if isinstance(value, list) and (len(data) == 1 or any(isinstance(one, dict) for one in value)):
            heading, found = _list(value, _label(key, language), language)
            lines.append(heading)
            grids += found
        elif value != []:
            facts.append(_fact(key, value, language, 1))
    if len(sentence := ", ".join(facts)) > 160 or "\n" in sentence or any(isinstance(v, dict) for v in data.values()):
        lines[:0] = map(_capital, facts)
    elif facts:
        lines.append(_capital(sentence).rstrip(".") + ".")
    return "\n".join(lines), tuple(grids)


def _list(items: list[Any], title: str, language: str) -> tuple[str, tuple[Grid, ...]]:
    count = say(language, "talk." + {0: "no_items", 1: "one_item"}.get(len(items), "items"), count=len(items))
    if len(items) > MOST_ROWS:
        count = say(language, "talk.first_items", count=len(items), shown=MOST_ROWS)
    heading = say(language, "talk.fact", label=_capital(title), value=count) if title else _capital(count)
    rows = [item if isinstance(item, dict) else {"": item} for item in items[:MOST_ROWS]]
    keys = list(dict.fromkeys(key for row in rows for key in row if row[key] not in (None, "", [], {})))[:MOST_COLUMNS]
    cells = tuple(tuple(_cell(row.get(key), key, language) for key in keys) for row in rows)
    return heading + ".", (Grid(tuple(_capital(_label(key, language)) for key in keys), cells),) if keys else ()


def _cell(value: Any, key: str, language: str) -> str:
    return printable(" ".join(_value(value, language, key, 1).split()), LONGEST_CELL)


def _fact(key: str, value: Any, language: str, depth: int) -> str:
    return say(language, "talk.fact", label=_label(key, language), value=_value(value, language, key, depth))


def _value(value: Any, language: str, key: str = "", depth: int = 0) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return say(language, "talk.true" if value else "talk.false")
    if isinstance(value, float):
        return f"{value:.10g}".replace(".", say(language, "talk.decimal_mark"))
    if isinstance(value, dict | list) and depth > DEEPEST:
        return "…"
    if isinstance(value, list):
        return ", ".join(_value(one, language, key, depth + 1) for one in value[:MOST_ROWS])
    if isinstance(value, dict):
        inner = ", ".join(_fact(k, v, language, depth + 1) for k, v in value.items() if v not in (None, "", [], {}))
        return f"({inner})" if depth > 1 else inner
    text = str(value)
    if _MOMENT.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text).strftime(say(language, "talk.moment"))
    return replies(language, "fields").get(f"={text.lower()}", printable(text)) if key in _STATES else printable(text)


def _label(key: object, language: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", printable(str(key), 60))
    words = words if str(key).isupper() else words.lower()
    return replies(language, "fields").get(words, words)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
