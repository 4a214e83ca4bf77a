"""The names of machines and snapshots, remembered so that a sleeping hypervisor holds up no other sentence."""

import threading
import time
from contextlib import suppress

from deixis.builtin.outcome import Failure
from deixis.builtin.vms.virsh import Virsh
from deixis.table.memo import Memo
from deixis.table.toolbox import NAMES_STAY_FRESH

PATIENCE = 0.5  # seconds that a sentence waits for news once some names are known


class Roster:
    def __init__(self, virsh: Virsh) -> None:
        self._virsh = virsh
        self._memo = Memo(("libvirt", virsh.uri))
        self._lock = threading.Lock()
        self._reader: threading.Thread | None = None
        self._asked_at = -NAMES_STAY_FRESH
        self._known: dict[str, list[str]] | None = self._memo.read().get("machines")

    def read(self) -> None:
        """Ask the hypervisor now."""
        found = self._virsh.snapshot_names(*self._virsh.machines())
        self._remember({machine.name: snapshots for machine, snapshots in found.items()})

    def machines(self) -> dict[str, list[str]]:
        """Each machine with its snapshots, as recent as can be had quickly."""
        with self._lock:
            idle = not (self._reader and self._reader.is_alive())
            if idle and time.monotonic() - self._asked_at >= NAMES_STAY_FRESH:
                self._reader = threading.Thread(target=self.refresh, daemon=True)
                self._reader.start()
                self._reader.join(None if self._known is None else PATIENCE)
        return self._known or {}

    def refresh(self) -> None:
        """Like `read`, but a hypervisor that does not answer keeps its last names."""
        with suppress(Failure):
            return self.read()
        self._remember(self._known or {})

    def _remember(self, machines: dict[str, list[str]]) -> None:
        if machines != self._known:
            self._memo.write({"machines": machines})
        self._known, self._asked_at = machines, time.monotonic()
