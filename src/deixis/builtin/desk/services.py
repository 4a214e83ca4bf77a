"""The systemd services that the owner allows."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from deixis.builtin.kit import Builtin
from deixis.builtin.outcome import Failure, reply, table
from deixis.builtin.process import run
from deixis.config import Config
from deixis.packs.replies import say
from deixis.table.model import Item, Risk
from deixis.table.source import Job, Result, Status
from deixis.table.toolbox import Names

ServiceName = Annotated[str, Names("service"), Field(description="The name of the service")]

UNIT = re.compile(r"\w[\w:.@\\-]*", re.ASCII)  # no pattern, path or option
_STATES = ("active", "inactive", "failed", "activating", "deactivating")


@dataclass(frozen=True)
class Unit:
    name: str
    user: bool
    sudo: bool

    def _systemctl(self, *words: str) -> list[str]:
        return ["systemctl", *(["--user"] if self.user else []), "--no-ask-password", *words, "--", self.name]

    def state(self) -> str:
        """One of _STATES, "finished" for a one-shot that succeeded, or "missing"."""
        shown = run(self._systemctl("show", "--property=LoadState,ActiveState,Type,Result")).checked()
        fields = dict(line.partition("=")[::2] for line in shown.splitlines())
        if fields.get("LoadState") == "not-found":
            return "missing"
        state = fields.get("ActiveState", "")
        if (state, fields.get("Type"), fields.get("Result")) == ("inactive", "oneshot", "success"):
            return "finished"
        return state if state in _STATES else "activating"

    def change(self, verb: str) -> None:
        prefix = ["sudo", "--non-interactive"] if self.sudo else []
        finished = run([*prefix, *self._systemctl(verb)], timeout=120)
        if finished.code and re.search("authentication required|Access denied|password is required", finished.err):
            raise Failure("desk.service_denied", name=self.name)
        finished.checked()


def allowed(config: Config, system: list[str], user: list[str], sudo: bool) -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for key, names in (("services", system), ("user_services", user)):
        for name in map(str.strip, names):
            if not UNIT.fullmatch(name):
                raise config.error(f"desk.{key}", f"{name!r} is not the name of a unit")
            unit = Unit(name, user=key == "user_services", sudo=sudo and key == "services")
            if units.setdefault(name, unit) != unit:
                raise config.error(f"desk.{key}", f"{name} is also in desk.services")
    return units


def offer(box: Builtin, units: dict[str, Unit]) -> None:
    @box.names("service")
    def names() -> list[Item]:
        return [Item(name, tuple(dict.fromkeys((name.removesuffix(".service"), name)))) for name in units]

    def find(name: str) -> Unit:
        if name not in units:
            raise Failure("desk.service_not_allowed", name=name)
        return units[name]

    def told(name: str, state: str, job: Job, status: Status = Status.DONE) -> Result:
        words = say(job.language, f"desk.state_{state}")
        return reply(job, "desk.service", {"name": name, "state": state}, status, state=words)

    def change(name: str, verb: str, wanted: tuple[str, ...], job: Job) -> Result:
        unit = find(name)
        unit.change(verb)
        state = unit.state()
        unsettled = Status.STARTED if state.endswith("ing") and state != "missing" else Status.FAILED
        return told(name, state, job, Status.DONE if state in wanted else unsettled)

    @box.offer(Risk.READ)
    def list_services(job: Job) -> Result:
        """List the systemd services and their states."""
        rows = [{"name": name, "state": say(job.language, f"desk.state_{units[name].state()}")} for name in units]
        return table(job, "desk.services", rows)

    @box.offer(Risk.READ)
    def service_status(name: ServiceName, job: Job) -> Result:
        """Get the status of a systemd service: running, stopped or failed."""
        return told(name, find(name).state(), job)

    @box.offer(Risk.REVERSIBLE)
    def start_service(name: ServiceName, job: Job) -> Result:
        """Start a systemd service."""
        return change(name, "start", ("active", "finished"), job)

    @box.offer(Risk.REVERSIBLE)
    def stop_service(name: ServiceName, job: Job) -> Result:
        """Stop a systemd service."""
        return change(name, "stop", ("inactive", "finished", "failed"), job)

    @box.offer(Risk.REVERSIBLE)
    def restart_service(name: ServiceName, job: Job) -> Result:
        """Restart a systemd service."""
        return change(name, "restart", ("active", "finished"), job)
