"""The config as commented TOML. A section that was not set up appears as an example to uncomment."""

import json
import re
from collections.abc import Iterator
from typing import Any

from deixis.config import VERSION
from deixis.packs.replies import say
from deixis.table.model import Json

# In the order written; keys come before tables.
EXAMPLES: Json = {
    "mcp_files": ["~/.cursor/mcp.json"],
    "desk": {"services": ["nginx"], "user_services": ["syncthing"]},
    "hosts": {"nas": "admin@nas.local"},
    "vms": {"uri": "qemu+ssh://admin@server/system"},
    "backups": {
        "photos": {
            "tool": "restic",
            "repository": "/mnt/backup/restic",
            "sources": ["~/Pictures"],
            "password_file": "~/.restic-password",
            "keep": {"daily": 7, "weekly": 4, "monthly": 12},
        }
    },
    "home_assistant": {"url": "http://homeassistant.local:8123", "token_file": "~/.home-assistant-token"},
    "notes": {"folders": ["~/Notes"]},
    "models": [{"api": "ollama", "url": "http://127.0.0.1:11434", "model": "qwen3:1.7b"}],
}


def document(data: Json, language: str) -> str:
    blocks = [f"# {say(language, 'init.about')}\nversion = {VERSION}"]
    for key, example in EXAMPLES.items():
        lines = list(_lines(key, data.get(key, example)))
        body = lines if key in data else [f"# {line}" for line in lines]
        blocks.append("\n".join([f"# {say(language, f'init.about_{key}')}", *body]))
    return "\n\n".join(blocks) + "\n"


def _lines(key: str, value: Any) -> Iterator[str]:
    if key == "mcp_files":
        yield f"{key} = {_value(value)}"
        return
    if key == "backups":
        tables = [(f"[{key}.{_key(name)}]", job) for name, job in value.items()]
    else:
        tables = [(f"[[{key}]]", one) for one in value] if isinstance(value, list) else [(f"[{key}]", value)]
    for heading, table in tables:
        yield heading
        yield from (f"{_key(name)} = {_value(one)}" for name, one in table.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_value(one)}" for name, one in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
