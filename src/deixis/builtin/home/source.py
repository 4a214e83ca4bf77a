"""Home Assistant as a source: its Assist tools, its live inventory, and the state read back after each change."""

import threading
import time
from contextlib import suppress
from dataclasses import replace

from deixis.builtin.home.places import read_places
from deixis.builtin.home.prompt import Entity, kinds_of, read_entities
from deixis.builtin.home.settings import Access
from deixis.builtin.home.wording import listed, targets, unwrapped, word_fault, word_result, word_states
from deixis.errors import DeixisError
from deixis.packs.replies import say
from deixis.route.home import intent_of
from deixis.table.files import parse_item
from deixis.table.mcp_source import McpSource
from deixis.table.mcp_spec import ServerSpec
from deixis.table.memo import Memo
from deixis.table.model import Call, Item, Json, Kind, Server
from deixis.table.source import Job, Result, Status

NAME = "home"
TRUSTED = 10.0  # seconds for which the inventory is not read again
SETTLES_IN = 5.0  # seconds that a device has to show its new state

# The states that show that an order has not taken effect, by intent.
_NOT_YET = {
    "HassTurnOn": {"off", "closed", "closing", "unlocked", "unlocking", "locking", "jammed", "unavailable"},
    "HassTurnOff": {"on", "open", "opening", "playing", "locked", "locking", "unlocking", "jammed", "unavailable"},
    "HassMediaPause": {"playing", "unavailable"},
    "HassMediaUnpause": {"paused", "off", "unavailable"},
    "HassVacuumStart": {"docked", "error", "unavailable"},
    "HassVacuumReturnToBase": {"cleaning", "error", "unavailable"},
}
_STATELESS = ("scene", "script", "button", "input_button")


class HomeAssistant(McpSource):
    def __init__(self, access: Access) -> None:
        # This endpoint, unlike /api/mcp, never serves the tools that administer it.
        super().__init__(
            ServerSpec(
                NAME,
                url=f"{access.url}/api/mcp/assist",
                headers={"Authorization": f"Bearer {access.token}"},
                description="Smart home",
                timeout=access.timeout,
                start_timeout=access.timeout,
                fault=access.fault,
            )
        )
        self._access = access
        self._inventory_memo = Memo(("inventory", self.spec.identity))
        self._inventory_lock = threading.Lock()
        remembered = self._inventory_memo.read()
        self._read_at = float(remembered.get("read_at", 0))
        self._kinds = tuple(
            Kind(name, tuple(params), tuple(parse_item(item, NAME) for item in items))
            for name, params, items in remembered.get("kinds", ())
        )

    def wake(self) -> Server:
        try:
            return super().wake()
        except DeixisError as error:
            if "HTTP 404" in str(error):
                raise DeixisError(f"{error}: add its Model Context Protocol Server integration") from error
            raise

    def inventory(self, fresh: bool = False) -> tuple[Kind, ...]:
        """While it is down, the last one known: a request for the home must not go to another server."""
        with self._inventory_lock:
            if fresh or not 0 <= time.time() - self._read_at < TRUSTED:
                try:
                    self._read_inventory()
                except DeixisError:
                    if fresh or not self._kinds:
                        raise
                finally:
                    self._read_at = time.time() if self._kinds else 0
            return self._kinds

    def _read_inventory(self) -> None:
        entities = self._states({})
        places: tuple[list[Item], list[Item]] = [], []
        with suppress(DeixisError):  # a proxy may not pass WebSocket: only the floors are lost
            places = read_places(self._access)
        kinds = kinds_of(sorted(entities, key=lambda entity: (entity.names, entity.domain)), NAME, *places)
        if kinds != self._kinds:
            self._expire()  # its tools follow its devices, and it announces no change
        self._kinds = kinds
        rows = [[kind.name, kind.params, [vars(item) for item in kind.items]] for kind in kinds]
        self._inventory_memo.write({"read_at": time.time(), "kinds": rows})

    def _states(self, filters: Json) -> tuple[Entity, ...]:
        tools = (self.known or self.wake()).tools
        tool = next((tool for tool in tools if intent_of(tool.name) == "GetLiveContext"), None)
        if tool is None:
            raise DeixisError("it exposes no device to Assist")
        result = super().call(tool.name, filters if tool.schema.get("properties") else {}, Job())
        if result.status is not Status.DONE:
            raise DeixisError(result.text.removeprefix(f"{NAME}: "))
        body, _ = unwrapped(result.data or result.text)
        return read_entities(str(body.get("result", "") if isinstance(body, dict) else body))

    def call(self, tool: str, args: Json, job: Job) -> Result:
        result = super().call(tool, args, job)
        if result.status is Status.FAILED and not result.text.startswith(f"{NAME}: "):
            return word_fault(unwrapped(result.data)[1] or result.text, job.language)
        if result.status is not Status.DONE:
            return result
        worded = word_result(Call(f"{NAME}.{tool}", args), result.data or result.text, job.language)
        if worded.status is Status.DONE and intent_of(tool) in _NOT_YET and isinstance(result.data, dict):
            return self._read_back(intent_of(tool), targets(result.data, "success"), worded, job)
        return worded

    def _read_back(self, intent: str, done: list[Json], worded: Result, job: Job) -> Result:
        """Home Assistant answers before a slow device has moved, and even if it never does."""
        reached = {(one["name"], str(one.get("id")).partition(".")[0]) for one in done}
        domains = sorted({domain for _, domain in reached if domain not in _STATELESS})
        deadline = time.monotonic() + SETTLES_IN
        while domains:
            try:
                states = self._states({"domain": domains})
            except DeixisError:
                return Result(Status.STARTED, say(job.language, "home.unconfirmed"), worded=True)
            own = [one for one in states if any((name, one.domain) in reached for name in one.names)]
            late = [one for one in own if one.state in _NOT_YET[intent]]
            if len(own) - len(late) >= len(done) or not late:  # a namesake in another room may be among them
                break
            if stuck := [one for one in late if one.state in ("jammed", "error", "unavailable")]:
                return Result(Status.FAILED, word_states(stuck, job.language), worded=True)
            if time.monotonic() > deadline or job.cancelled.wait(0.2):
                text = f"{say(job.language, 'home.unconfirmed')} {word_states(late, job.language)}"
                return Result(Status.STARTED, text, worded=True)
        if domains == ["lock"]:
            key = "home.locked" if intent == "HassTurnOn" else "home.unlocked"
            return replace(worded, text=say(job.language, key, names=listed([o["name"] for o in done], job.language)))
        return worded
