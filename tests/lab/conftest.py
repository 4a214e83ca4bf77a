import json

import pytest
from model_servers import Scripted
from model_yard import hesitate, yard

from deixis.front.cli import main
from deixis.table.files import wire_inventory, wire_tool


class Desk:
    """A folder with the yard's table, and the command line."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys

    def write(self, name, text):
        (self.folder / name).write_text(text, "utf-8")
        return name

    def cases(self, *lines, name="cases.csv"):
        return self.write(name, "\n".join(["text,tool,args", *lines]) + "\n")

    def run(self, *words, code=0):
        """What it printed, on both streams."""
        returned = main(["lab", *words])
        self.out, self.err = self._capsys.readouterr()
        assert returned == code, self.out + self.err
        return self.out + self.err

    def json(self, *words, code=0):
        self.run(*words, "--json", code=code)
        return json.loads(self.out)


@pytest.fixture
def desk(tmp_path, capsys, monkeypatch):
    box, _ = yard()
    tools = box.describe().tools
    own = Desk(tmp_path, capsys)
    own.write("tools.json", json.dumps({"servers": {"yard": {"tools": list(map(wire_tool, tools))}}}))
    own.write("inventory.json", json.dumps(wire_inventory(box.inventory())))
    own.write("examples.json", json.dumps({tool.id: tool.examples for tool in tools}))
    monkeypatch.chdir(tmp_path)
    return own


@pytest.fixture
def model(desk, home, monkeypatch):
    """A model in the config, and a set whose first sentence it must settle."""
    hesitate(monkeypatch, "do the roses", start_watering=0.5, get_moisture=0.4)
    server = Scripted('yard_start_watering(bed="roses")')
    tier = f'model = "scripted"\nurl = "{server.url}/v1"\ntrust = 100\nconnect_timeout = 5\napi_key = "hunter2"'
    (home / "config" / "config.toml").write_text(f"[[models]]\n{tier}\n")
    desk.cases("do the roses,start_watering,bed=roses", "water the herbs,start_watering,bed=herbs")
    yield server
    server.stop()
