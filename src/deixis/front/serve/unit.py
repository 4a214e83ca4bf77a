"""The systemd user unit."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from deixis.errors import DeixisError

MARK = "# Written by `deixis serve --install`, which replaces it. Keep your changes in `systemctl --user edit deixis`."

# A user's service starts with a bare environment. Secrets are not copied: they go in the optional EnvironmentFile.
_KEPT = ("PATH", "LANG", "DEIXIS_HOME", "DEIXIS_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def unit_text(arguments: Sequence[str], secrets: Path) -> str:
    command = [sys.executable, "-m", "deixis", "serve", *arguments]
    kept = {name: value for name in _KEPT if (value := os.environ.get(name))}
    kept |= {name: str(Path(value).expanduser().absolute()) for name, value in kept.items() if "DEIXIS" in name}
    lines = [
        MARK,
        "[Unit]",
        "Description=Deixis, the resident assistant",
        "",
        "[Service]",
        "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in command),
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in kept.items()),
        f"EnvironmentFile=-{str(secrets.absolute()).replace('%', '%%')}",
        "Restart=on-failure",
        "RestartSec=3",
        "KillMode=mixed",  # the servers that it started outlive it for as long as their calls are being finished
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def install_unit(text: str) -> Path:
    file = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / "deixis.service"
    try:
        if file.exists() and not file.read_bytes().startswith(MARK.encode()):
            raise DeixisError(f"{file} is not one that Deixis wrote: move it away first")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    except OSError as error:
        raise DeixisError(f"cannot write {file}: {error.strerror}") from error
    return file


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'
