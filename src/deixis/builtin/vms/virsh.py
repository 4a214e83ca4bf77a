"""A libvirt connection, through virsh. Machines are addressed by UUID, since virsh takes a name of digits for an id."""

import math
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from xml.etree import ElementTree

from deixis.builtin.outcome import Failure, TimedOut
from deixis.builtin.process import Finished, follow, run

ANSWER_SECONDS = 5  # for the listing, which tells whether the hypervisor is there at all
STATES = {"1": "running", "2": "running", "3": "paused", "4": "stopping", "5": "off", "6": "crashed", "7": "asleep"}
_SEPARATOR = "/deixis/"  # no snapshot's name holds a slash


@dataclass(frozen=True)
class Machine:
    name: str
    uuid: str


@dataclass(frozen=True)
class Virsh:
    uri: str

    def _argv(self, *words: str) -> list[str]:
        return ["virsh", "--quiet", f"--connect={self.uri}", *words]

    def attempt(self, *words: str, timeout: float = 60) -> Finished:
        return run(self._argv(*words), timeout=timeout)

    def __call__(self, *words: str, timeout: float = 60) -> str:
        return self.attempt(*words, timeout=timeout).checked()

    def follow(self, cancelled: threading.Event, *words: str, on_tick: Callable[[], None] = lambda: None) -> str:
        return follow(self._argv(*words), cancelled, on_tick=on_tick).checked()

    def machines(self) -> list[Machine]:
        try:
            listing = self.attempt("list", "--all", "--uuid", "--name", timeout=ANSWER_SECONDS)
        except TimedOut:
            raise Failure("vms.silent", uri=self.uri) from None
        if listing.code:
            raise Failure("vms.unreachable", uri=self.uri, cause=listing.cause)
        rows = re.findall(r"^ *([0-9a-f-]{36}) (.+?) *$", listing.out, re.MULTILINE)
        return sorted((Machine(name, uuid) for uuid, name in rows), key=lambda machine: machine.name)

    def find(self, name: str) -> Machine:
        for machine in self.machines():
            if machine.name == name:
                return machine
        raise Failure("vms.unknown", name=name)

    def states(self, *machines: Machine) -> dict[str, str]:
        """The state of these machines, or of all, by name."""
        text = self("domstats", "--state", *(machine.uuid for machine in machines))
        rows = re.findall(r"^Domain: '(.*)'\n\s*state\.state=(\d+)", text, re.MULTILINE)
        return {name: STATES.get(code, "unknown") for name, code in sorted(rows)}

    def state(self, machine: Machine) -> str:
        try:
            return self.states(machine).get(machine.name, "unknown")
        except Failure:
            if machine in self.machines():
                raise
            return "off"  # a transient machine vanishes when it stops

    def reboot(self, machine: Machine, seconds: float, cancelled: threading.Event) -> bool:
        """Whether the guest was seen to reboot. A running state would prove nothing."""
        self("reboot", machine.uuid)
        watch = ("event", f"--domain={machine.uuid}", "--event=reboot", f"--timeout={math.ceil(seconds)}")
        try:
            return "event 'reboot'" in self.follow(cancelled, *watch)
        except Failure:
            return False

    def addresses(self, machine: Machine) -> list[str]:
        for source in ("lease", "agent", "arp"):
            text = self.attempt("domifaddr", machine.uuid, "--source", source).out
            found = re.findall(r"\bipv[46] +([0-9a-f.:]+)", text)
            if usable := [address for address in found if not address.startswith(("127.", "::1", "fe80:"))]:
                return list(dict.fromkeys(usable))
        return []

    def definition(self, machine: Machine) -> ElementTree.Element:
        return ElementTree.fromstring(self("dumpxml", machine.uuid, "--inactive", "--security-info"))

    def snapshot_names(self, *machines: Machine) -> dict[Machine, list[str]]:
        """The snapshots of several machines, over one connection."""
        if not machines:
            return {}
        script = "; ".join(f"snapshot-list {machine.uuid} --name; echo {_SEPARATOR}" for machine in machines)
        lists = self(script).split(_SEPARATOR)
        return {machine: list(filter(None, names.split("\n"))) for machine, names in zip(machines, lists, strict=False)}

    def snapshots(self, machine: Machine) -> dict[str, datetime]:
        """When each snapshot was taken, oldest first."""
        text = self("snapshot-list", machine.uuid)
        rows = re.findall(r"^ (.+?) +(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d{4}) ", text, re.MULTILINE)
        times = {name: datetime.strptime(time, "%Y-%m-%d %H:%M:%S %z") for name, time in rows}
        return dict(sorted(times.items(), key=lambda pair: pair[1]))
