"""What the tests of the table, the door and the command line share."""

import json
import subprocess
import sys
import time
from pathlib import Path

from deixis.table.mcp_spec import ServerSpec

BIN = Path(sys.executable).parent
DEIXIS = [sys.executable, "-m", "deixis"]


def tool(name, description="", required=None, hints=None, **properties):
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(properties if required is None else required),
    }
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints or {}}


class Odd:
    """The test's side of odd_server.py."""

    def __init__(self, folder, name="odd", **script):
        self.name, self.folder, self.script = name, folder / name, {"tools": []}
        self.folder.mkdir()
        self.args = ["-S", str(Path(__file__).with_name("odd_server.py")), str(self.folder)]
        self.set(**script)

    def set(self, **changes):
        self.script |= changes
        (self.folder / "draft").write_text(json.dumps(self.script))
        (self.folder / "draft").replace(self.folder / "script.json")

    def spec(self, **more):
        return ServerSpec(self.name, sys.executable, tuple(self.args), **more)

    def section(self, **more):
        return {self.name: {"command": sys.executable, "args": self.args, **more}}

    def seen(self, what):
        file = self.folder / f"{what}.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def called(self, name):
        return [args for tool, args in self.seen("calls") if tool == name]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def run(*words, stdin="", **more):
    """The real command, in a process of its own."""
    return subprocess.run([*DEIXIS, *map(str, words)], input=stdin, capture_output=True, text=True, timeout=120, **more)
