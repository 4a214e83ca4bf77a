"""Tools that write down every call that reaches them."""

import json
import os
from pathlib import Path
from typing import Annotated

from deixis import Job, Names, Result, Risk, Status, Toolbox

HOME = Path(os.environ["DEIXIS_HOME"])
box = Toolbox("shed", "Lights, virtual machines and backups")


def record(call):
    with (HOME / "ledger").open("a") as ledger:
        ledger.write(json.dumps({"call": call, "pid": os.getpid()}) + "\n")


@box.names("light")
def lights():
    return ["kitchen", "porch", "attic"]


@box.names("vm")
def vms():
    return ["web-01", "db-01"]


@box.tool(risk=Risk.REVERSIBLE)
def turn_on_light(light: Annotated[str, Names("light")]):
    """Turn a light on."""
    record(f"on {light}")


@box.tool(risk=Risk.REVERSIBLE)
def turn_off_light(light: Annotated[str, Names("light")]):
    """Turn a light off."""
    record(f"off {light}")


@box.tool(risk=Risk.READ)
def list_vms():
    """List the virtual machines."""
    return [{"name": name, "state": "running"} for name in vms()]


@box.tool(risk=Risk.DESTRUCTIVE)
def delete_vm(vm: Annotated[str, Names("vm")]):
    """Delete a virtual machine."""
    record(f"delete {vm}")


@box.tool(risk=Risk.REVERSIBLE)
def ring_bell():
    """Ring the bell."""
    record("ring")


@box.tool(risk=Risk.READ)
def read_label():
    """Read the <b>label</b>."""
    return "<b id=markup>bold</b> & co"


@box.tool(risk=Risk.REVERSIBLE)
def run_backup(job: Job):
    """Run the backup."""
    record("backup")
    job.progress(1, 4, "copying")
    while not (HOME / "release").exists():
        if job.cancelled.wait(0.02):
            return Result(Status.CANCELLED)
    return "4 files saved"
