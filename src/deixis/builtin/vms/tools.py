"""The tools on virtual machines."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Annotated

from pydantic import Field

from deixis.builtin.kit import Builtin
from deixis.builtin.outcome import Failure, counted, reply, table
from deixis.builtin.process import wait_until
from deixis.builtin.vms import VmsSection, copies
from deixis.builtin.vms.names import Roster
from deixis.builtin.vms.virsh import Virsh
from deixis.packs.replies import say
from deixis.table.model import Item, Json, Kind, Risk
from deixis.table.source import Job, Result, Status
from deixis.table.toolbox import Names

Vm = Annotated[str, Names("vm"), Field(description="The name of the virtual machine")]
Snapshot = Annotated[str, Names("snapshot"), Field(description="The name of the snapshot")]
Export = Annotated[str, Names("export"), Field(description="The export to import")]
NewName = Annotated[str | None, Field(description="The name of the new virtual machine")]
NewSnapshot = Annotated[str | None, Field(description="The name of the new snapshot")]


class _Box(Builtin):
    """Its names come from the roster, which has its own idea of freshness."""

    def __init__(self, roster: Roster, aliases: dict[str, list[str]], exports: Path) -> None:
        super().__init__("vms", "Virtual machines on libvirt (KVM, QEMU)")
        self._roster = roster
        self._aliases = aliases
        self._exports = exports

    def inventory(self, fresh: bool = False) -> tuple[Kind, ...]:
        if fresh:
            self._roster.read()
        machines = self._roster.machines()
        snapshots = dict.fromkeys(name for names in machines.values() for name in names)
        exports = copies.exported(self._exports)
        latest = {export.rsplit("-", 2)[0]: export for export in exports}  # a machine's name means its last export
        items = {
            "vm": [Item(name, (name, *self._aliases.get(name, ()))) for name in machines],
            "snapshot": [Item(name, (name,)) for name in snapshots],
            "export": [Item(one, (one, *(name for name in latest if latest[name] == one))) for one in exports],
        }
        return tuple(Kind(kind, self._takers(kind), tuple(found)) for kind, found in items.items())

    def call(self, tool: str, args: Json, job: Job) -> Result:
        result = super().call(tool, args, job)
        if result.status is Status.DONE and tool.startswith(("create", "delete", "clone", "import", "list")):
            self._roster.refresh()
        return result


def toolbox(virsh: Virsh, section: VmsSection, exports: Path) -> Builtin:
    box = _Box(Roster(virsh), section.aliases, exports)
    _offer_states(box, virsh)
    _offer_power(box, virsh, section.wait)
    _offer_snapshots(box, virsh)
    _offer_copies(box, virsh, exports, section.pool)
    return box


def _told(job: Job, key: str, name: str, state: str, status: Status = Status.DONE, **values: object) -> Result:
    words = say(job.language, f"vms.state_{state}")
    return reply(job, f"vms.{key}", {"name": name, "state": state, **values}, status, state=words)


def _offer_states(box: Builtin, virsh: Virsh) -> None:
    @box.offer(Risk.READ)
    def list_vms(job: Job) -> Result:
        """List the virtual machines, running or stopped."""
        if not virsh.machines():
            return reply(job, "vms.none", [])
        states = virsh.states()
        rows = [{"name": name, "state": say(job.language, f"vms.state_{state}")} for name, state in states.items()]
        running = sum(state == "running" for state in states.values())
        return table(job, "vms.list", rows, machines=counted(job.language, "vms.machine", len(rows)), running=running)

    @box.offer(Risk.READ)
    def vm_status(name: Vm, job: Job) -> Result:
        """Get the state and the IP address of a virtual machine."""
        machine = virsh.find(name)
        state = virsh.state(machine)
        if state != "running":
            return _told(job, "state", name, state)
        addresses = ", ".join(virsh.addresses(machine))
        return _told(job, "address" if addresses else "no_address", name, state, address=addresses)


def _offer_power(box: Builtin, virsh: Virsh, wait: float) -> None:
    def move(name: str, wanted: str, commands: dict[str, str], job: Job) -> Result:
        """Reach a state with the command that leads there from the present one."""
        machine = virsh.find(name)
        state = virsh.state(machine)
        if state == wanted:
            return _told(job, "already", name, state)
        if state not in commands:
            return _told(job, "wrong_state", name, state, Status.FAILED)
        virsh(commands[state], machine.uuid)
        if wait_until(lambda: virsh.state(machine) == wanted, wait, job.cancelled):
            return _told(job, "now", name, wanted)
        return _told(job, "not_yet", name, virsh.state(machine), Status.STARTED)

    @box.offer(Risk.REVERSIBLE)
    def start_vm(name: Vm, job: Job) -> Result:
        """Start a virtual machine."""
        return move(name, "running", {"off": "start", "paused": "resume", "asleep": "dompmwakeup"}, job)

    @box.offer(Risk.REVERSIBLE)
    def shutdown_vm(name: Vm, job: Job) -> Result:
        """Shut down (stop) a virtual machine cleanly."""
        job.progress(0, None, say(job.language, "vms.waiting", name=name))
        return move(name, "off", {"running": "shutdown", "stopping": "shutdown"}, job)

    @box.offer(Risk.DESTRUCTIVE)
    def force_off_vm(name: Vm, job: Job) -> Result:
        """Force a virtual machine off at once (kill it), like pulling the plug."""
        states = ("running", "paused", "stopping", "crashed", "asleep", "unknown")
        return move(name, "off", dict.fromkeys(states, "destroy"), job)

    @box.offer(Risk.REVERSIBLE)
    def suspend_vm(name: Vm, job: Job) -> Result:
        """Suspend (pause) a running virtual machine."""
        return move(name, "paused", {"running": "suspend"}, job)

    @box.offer(Risk.REVERSIBLE)
    def resume_vm(name: Vm, job: Job) -> Result:
        """Resume a suspended virtual machine."""
        return move(name, "running", {"paused": "resume", "asleep": "dompmwakeup"}, job)

    @box.offer(Risk.REVERSIBLE)
    def reboot_vm(name: Vm, job: Job) -> Result:
        """Reboot (restart) a virtual machine."""
        machine = virsh.find(name)
        if (state := virsh.state(machine)) != "running":
            return _told(job, "wrong_state", name, state, Status.FAILED)
        job.progress(0, None, say(job.language, "vms.waiting", name=name))
        if virsh.reboot(machine, wait, job.cancelled):
            return _told(job, "rebooted", name, state)
        return _told(job, "reboot_asked", name, state, Status.STARTED)


def _offer_snapshots(box: Builtin, virsh: Virsh) -> None:
    def act(command: str, name: str, snapshot: str) -> list[str]:
        """Run a command on an existing snapshot, and return those that the machine has afterwards."""
        machine = virsh.find(name)
        if snapshot not in virsh.snapshots(machine):
            raise Failure("vms.no_such_snapshot", name=name, snapshot=snapshot)
        virsh(command, machine.uuid, f"--snapshotname={snapshot}", timeout=3600)
        return list(virsh.snapshots(machine))

    @box.offer(Risk.REVERSIBLE)
    def create_snapshot(name: Vm, job: Job, snapshot_name: NewSnapshot = None) -> Result:
        """Take a snapshot of a virtual machine."""
        machine = virsh.find(name)
        snapshot = snapshot_name or f"{datetime.now():%Y%m%d-%H%M%S}"
        copies.check_name(snapshot)
        if snapshot in virsh.snapshots(machine):
            raise Failure("vms.snapshot_exists", name=name, snapshot=snapshot)
        job.progress(0, None, say(job.language, "vms.waiting", name=name))
        virsh("snapshot-create-as", machine.uuid, f"--name={snapshot}", "--atomic", timeout=3600)
        if snapshot not in virsh.snapshots(machine):
            raise Failure("vms.no_such_snapshot", name=name, snapshot=snapshot)
        return reply(job, "vms.snapshot_taken", {"name": name, "snapshot": snapshot})

    @box.offer(Risk.READ)
    def list_snapshots(name: Vm, job: Job) -> Result:
        """List the snapshots of a virtual machine."""
        snapshots = virsh.snapshots(virsh.find(name))
        rows = [{"name": snapshot, "date": f"{time:%Y-%m-%d %H:%M}"} for snapshot, time in snapshots.items()]
        return table(job, "vms.snapshots" if rows else "vms.no_snapshots", rows, name=name)

    @box.offer(Risk.DESTRUCTIVE)
    def revert_snapshot(name: Vm, snapshot: Snapshot, job: Job) -> Result:
        """Revert (restore) a virtual machine to a snapshot. Later changes are lost."""
        act("snapshot-revert", name, snapshot)
        machine = virsh.find(name)
        if virsh("snapshot-current", machine.uuid, "--name").strip() != snapshot:
            raise Failure("vms.unchanged", name=name)
        return _told(job, "reverted", name, virsh.state(machine), snapshot=snapshot)

    @box.offer(Risk.DESTRUCTIVE)
    def delete_snapshot(name: Vm, snapshot: Snapshot, job: Job) -> Result:
        """Delete a snapshot of a virtual machine."""
        if snapshot in act("snapshot-delete", name, snapshot):
            raise Failure("vms.unchanged", name=name)
        return reply(job, "vms.snapshot_deleted", {"name": name, "snapshot": snapshot})


def _offer_copies(box: Builtin, virsh: Virsh, exports: Path, pool: str) -> None:
    @box.offer(Risk.REVERSIBLE)
    def clone_vm(name: Vm, job: Job, new_name: NewName = None) -> Result:
        """Clone (copy) a virtual machine and its disks under a new name."""
        taken = {machine.name for machine in virsh.machines()}
        usual = (f"{name}-clone{index if index > 1 else ''}" for index in count(1))
        clone = new_name or next(one for one in usual if one not in taken)
        copies.clone(virsh, virsh.find(name), clone, job)
        return reply(job, "vms.cloned", {"name": name, "clone": clone})

    @box.offer(Risk.REVERSIBLE)
    def export_vm(name: Vm, job: Job) -> Result:
        """Export a virtual machine and its disks to files."""
        folder = copies.export(virsh, virsh.find(name), exports, job)
        return reply(job, "vms.exported", {"name": name, "folder": str(folder)})

    @box.offer(Risk.REVERSIBLE)
    def import_vm(export: Export, job: Job, new_name: NewName = None) -> Result:
        """Import a virtual machine from an earlier export."""
        if export not in copies.exported(exports):
            raise Failure("vms.no_such_export", export=export, folder=exports)
        name = copies.import_(virsh, exports / export, new_name, pool, job)
        return reply(job, "vms.imported", {"name": name, "export": export})

    @box.offer(Risk.DESTRUCTIVE)
    def delete_vm(name: Vm, job: Job) -> Result:
        """Delete a virtual machine for good, with its disks and snapshots."""
        removed, kept = copies.delete(virsh, virsh.find(name))
        data = {"name": name, "removed": removed, "kept": kept}
        return reply(job, "vms.deleted_keeping" if kept else "vms.deleted", data, kept=", ".join(kept))
