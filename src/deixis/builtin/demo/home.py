"""The state of the simulated devices."""

import json
import os
from contextlib import suppress
from pathlib import Path

from mcp.server.mcpserver.exceptions import ToolError

from deixis.table.model import Json

VERSION = 1
ROOMS = ("kitchen", "living room", "bedroom", "office", "porch")
VMS = {"web-01": "running", "web-02": "stopped", "db-01": "running", "sandbox": "stopped"}


class Home:
    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self.state: Json = {
            "version": VERSION,
            "light": {name: {"power": "off", "brightness": 100, "color": "white"} for name in ROOMS},
            "vm": {name: {"state": state, "snapshots": 0} for name, state in VMS.items()},
            "tv": {"power": "off", "channel": 1},
            "amplifier": {"power": "off", "volume": 20, "muted": False, "input": "tv"},
            "backups": [],
        }
        with suppress(OSError, ValueError, AttributeError):  # a simulation that cannot be read starts again
            if file and (saved := json.loads(file.read_bytes())).get("version") == VERSION:
                self.state = saved

    def listing(self, kind: str) -> list[Json]:
        return [{"name": name} | device for name, device in self.state[kind].items()]

    def device(self, kind: str, name: str | None = None) -> Json:
        if name is not None and name not in self.state[kind]:
            raise ToolError(f"there is no {kind} called {name}")
        found: Json = self.state[kind] if name is None else self.state[kind][name]
        return found

    def change(self, kind: str, name: str | None = None, **values: object) -> Json:
        self.device(kind, name).update(values)
        self.save()
        return values

    def save(self) -> None:
        if self._file:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._file.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(self.state))
            draft.replace(self._file)
