"""What this machine already has. It only reads, and starts no server."""

import json
import os
import shutil
import sys
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from deixis.builtin import vms
from deixis.builtin.desk import mixers, players
from deixis.builtin.vms.virsh import Virsh
from deixis.config.mcp_file import read_mcp_file
from deixis.errors import DeixisError
from deixis.table.files import read_text

OLLAMA_PORT = 11434
_IN_HOME = (".cursor/mcp.json", ".claude.json", ".codeium/windsurf/mcp_config.json", ".lmstudio/mcp.json")
_IN_SETTINGS = ("Claude/claude_desktop_config.json", "Code/User/mcp.json", "Code/User/settings.json")
_NOTES = ("Notes", "notes", "Documents/Notes", "Documents/notes", "Obsidian", "Documents/Obsidian", "Nextcloud/Notes")
_MALFORMED = (OSError, ValueError, LookupError, TypeError, AttributeError, DeixisError)


@dataclass(frozen=True)
class Survey:
    mcp_files: dict[Path, list[str]]  # with their servers' names
    sound: bool
    media: bool
    libvirt: str | None
    machines: list[str]
    ollama: str
    models: list[str]  # smallest first
    notes: list[Path]
    backup_tools: list[str]
    systemd: bool


def survey() -> Survey:
    uri, machines, sound = vms.find_uri(), [], False
    with suppress(DeixisError):
        machines = [machine.name for machine in Virsh(uri).machines()] if uri else []
    with suppress(DeixisError):
        sound = bool(mixers.connect())
    ollama = _ollama_url()
    backup_tools = [tool for tool in ("restic", "borg") if shutil.which(tool)]
    systemd = shutil.which("systemctl") is not None
    return Survey(
        _mcp_files(),
        sound,
        players.available(),
        uri,
        machines,
        ollama,
        _models(ollama),
        _notes(),
        backup_tools,
        systemd,
    )


def _settings() -> Path:
    """Where desktop applications keep their settings."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _mcp_files() -> dict[Path, list[str]]:
    found = {}
    for path in (*(_settings() / name for name in _IN_SETTINGS), *(Path.home() / name for name in _IN_HOME)):
        with suppress(DeixisError):
            found[path] = [server.name for server in read_mcp_file(path).servers]
    return found


def _ollama_url() -> str:
    """OLLAMA_HOST may lack a scheme or a port, or be the address that the server binds."""
    given = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" not in given:
        given = f"http://{given}" if ":" in given.rpartition("]")[2] else f"http://{given}:{OLLAMA_PORT}"
    return given.replace("//0.0.0.0", "//127.0.0.1").replace("//:", "//127.0.0.1:")


def _models(url: str) -> list[str]:
    """The chat models that run on that server itself."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(*_MALFORMED, HTTPException):
        if urlsplit(url).scheme in ("http", "https"):
            with direct.open(f"{url}/api/tags", timeout=2) as response:
                models = sorted(json.loads(response.read(2**20))["models"], key=lambda model: model.get("size", 0))
            kinds = {model["name"]: f"{model['name']} {model.get('details', {}).get('family')}" for model in models}
            local = (model["name"] for model in models if not model.get("remote_host"))
            return [name for name in local if "embed" not in kinds[name] and "bert" not in kinds[name]]
    return []


def _notes() -> list[Path]:
    vaults = []
    with suppress(*_MALFORMED):
        known = json.loads(read_text(_settings() / "obsidian/obsidian.json"))["vaults"]
        vaults = [Path(vault["path"]) for vault in known.values()]
    found: list[Path] = []
    for folder in (*vaults, *(Path.home() / name for name in _NOTES)):
        if folder.is_dir() and not any(folder.samefile(one) or one.is_relative_to(folder) for one in found):
            found.append(folder)
    return found
