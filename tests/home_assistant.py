"""A real Home Assistant with its demo devices, on loopback.

with home_assistant() as home:
    home.state("light.bed_light")["state"]
    home.rest("/api/conversation/process", {"text": "..."})
    home.command("config/area_registry/list")
"""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from support import TOOLS, need
from websockets.sync.client import connect

PYTHON = TOOLS / "home-assistant" / "bin" / "python"

SETTINGS = {
    "homeassistant": {"name": "Test", "unit_system": "metric", "time_zone": "UTC", "country": "FR", "language": "en"},
    **{name: {} for name in ("api", "auth", "config", "conversation", "demo", "onboarding", "websocket_api")},
}

# No setting keeps it on loopback for good, nor stops the integrations that call out: its internals are set instead.
LAUNCHER = """
import sys
from homeassistant import bootstrap
from homeassistant.__main__ import main
from homeassistant.components.http.server import DEFAULT_BIND
from homeassistant.components.network import util

DEFAULT_BIND[:] = ["127.0.0.1"]
util.async_get_source_ip = lambda *args, **kwargs: "127.0.0.1"
for name in ("DEFAULT_INTEGRATIONS", "DEFAULT_INTEGRATIONS_RECOVERY_MODE", "CRITICAL_INTEGRATIONS"):
    getattr(bootstrap, name).clear()
sys.exit(main())
"""

LAYOUT = {
    ("Ground floor", 0): {
        "Kitchen": ["light.kitchen_lights", "cover.kitchen_window", "lock.back_door"],
        "Living Room": [
            "light.ceiling_lights",
            "light.living_room_rgbww_lights",
            "cover.living_room_window",
            "fan.living_room_fan",
            "climate.heatpump",
        ],
        "Entrance": ["light.entrance_color_white_lights"],
        "Garage": ["cover.garage_door"],
    },
    ("First floor", 1): {
        "Bedroom": ["light.bed_light"],
        "Office": ["light.office_rgbw_lights"],
    },
}
EXPOSED = ["lock.front_door", "lock.back_door", "valve.front_garden"]  # locks and valves are not, by default


class HomeAssistant:
    def __init__(self, port):
        self.port, self.url, self.token = port, f"http://127.0.0.1:{port}", ""

    def rest(self, path, body=None, form=False):
        """A GET, or a POST when there is a body."""
        data = None if body is None else (urlencode(body) if form else json.dumps(body)).encode()
        headers = {} if form else {"Content-Type": "application/json", "Accept": "application/json"}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with build_opener(ProxyHandler({})).open(Request(self.url + path, data, headers), timeout=60) as reply:
            return json.load(reply)

    def command(self, kind, /, **fields):
        """One command of the WebSocket API."""
        with connect(f"ws://127.0.0.1:{self.port}/api/websocket", proxy=None, max_size=None) as link:
            for message in ({"type": "auth", "access_token": self.token}, {"id": 1, "type": kind, **fields}):
                link.recv(60)
                link.send(json.dumps(message))
            reply = json.loads(link.recv(60))
        assert reply["success"], reply
        return reply["result"]

    def state(self, entity):
        return self.rest(f"/api/states/{entity}")

    def act(self, service, entity, **data):
        self.rest(f"/api/services/{entity.partition('.')[0]}/{service}", {"entity_id": entity, **data})

    def add(self, integration, *answers):
        """Go through an integration's config flow; gives its entry."""
        step = self.rest("/api/config/config_entries/flow", {"handler": integration})
        for answer in answers:
            step = self.rest(f"/api/config/config_entries/flow/{step['flow_id']}", answer)
        assert step["type"] == "create_entry", step
        return step["result"]

    def expose(self, *entities, exposed=True):
        self.command(
            "homeassistant/expose_entity", assistants=["conversation"], entity_ids=entities, should_expose=exposed
        )

    def _onboard(self):
        """Only the first step: the others start integrations that call out."""
        client = {"client_id": self.url + "/"}
        user = {"name": "Test", "username": "test", "password": secrets.token_hex(), "language": "en"}
        code = self.rest("/api/onboarding/users", user | client)["auth_code"]
        grant = {"grant_type": "authorization_code", "code": code}
        self.token = self.rest("/auth/token", grant | client, form=True)["access_token"]
        self.token = self.command("auth/long_lived_access_token", client_name="tests", lifespan=1)

    def _furnish(self):
        # A demo lock cannot be put in an area, but a group of one can.
        self.add("group", {"next_step_id": "lock"}, {"name": "Back Door", "entities": ["lock.kitchen_door"]})
        devices = {one["entity_id"]: one["device_id"] for one in self.command("config/entity_registry/list")}
        areas = {area["name"]: area["area_id"] for area in self.command("config/area_registry/list")}
        for (name, level), rooms in LAYOUT.items():
            floor = self.command("config/floor_registry/create", name=name, level=level)["floor_id"]
            for room, entities in rooms.items():
                area = areas.get(room) or self.command("config/area_registry/create", name=room)["area_id"]
                self.command("config/area_registry/update", area_id=area, floor_id=floor)
                for entity in entities:
                    if devices[entity]:
                        self.command("config/device_registry/update", device_id=devices[entity], area_id=area)
                    else:
                        self.command("config/entity_registry/update", entity_id=entity, area_id=area)
        self.expose(*EXPOSED)
        self.add("shopping_list", {})
        self.add("mcp_server", {})


@contextmanager
def home_assistant():
    need((PYTHON.parent.parent / "installed").exists(), "Home Assistant (.ci/install.d/home-assistant.sh)")
    with socket.create_server(("127.0.0.1", 0)) as free:
        home = HomeAssistant(free.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w") as log:
        Path(folder, "configuration.yaml").write_text(json.dumps(SETTINGS))
        process = subprocess.Popen(
            [PYTHON, "-P", "-c", LAUNCHER, "--config", folder, "--skip-pip"],
            env=os.environ | {"SETUP_PORT": str(home.port)},
            stdout=log,
            stderr=log,
        )

        def wait(ready):
            deadline = time.monotonic() + 300
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError):
                    if ready():
                        return
                time.sleep(0.2)
            raise AssertionError("Home Assistant did not start:\n" + Path(log.name).read_text()[-3000:])

        try:
            wait(lambda: home.rest("/api/onboarding"))
            home._onboard()
            wait(lambda: home.rest("/api/config")["state"] == "RUNNING")
            home._furnish()
            yield home
        finally:
            process.kill()  # its folder is thrown away
            process.wait()
