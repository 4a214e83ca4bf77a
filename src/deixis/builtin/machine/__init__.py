"""The state of this machine, and of the owner's named hosts."""

import socket
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from deixis.builtin.kit import Builtin
from deixis.builtin.machine import probe
from deixis.builtin.outcome import Failure, counted, duration, number, reply, size
from deixis.config import Config
from deixis.config.shapes import Section, Texts
from deixis.packs.replies import say
from deixis.table.model import Item, Risk
from deixis.table.source import Job, Result
from deixis.table.toolbox import Names

LOCAL = "localhost"
Part = Literal["cpu", "memory", "disk", "gpu", "uptime"]


class HostSection(Section):
    ssh: str = Field(pattern=r"^[^\s-]\S*$")
    port: int | None = Field(None, ge=1, le=65535)
    identity_file: str = ""
    ssh_config: str = ""
    aliases: Texts = Field(default=[])

    def options(self, config: Config) -> list[str]:
        files = {"-i": self.identity_file, "-F": self.ssh_config}
        words = [word for flag, file in files.items() if file for word in (flag, str(config.resolve(file)))]
        return [*words, "-p", str(self.port)] if self.port else words


_Host = Annotated[HostSection, BeforeValidator(lambda value: {"ssh": value} if isinstance(value, str) else value)]


def build(config: Config) -> Builtin:
    hosts: dict[str, HostSection] = config.get("hosts", dict[str, _Host], {})
    own_name = socket.gethostname().partition(".")[0] or LOCAL
    box = Builtin("machine", "The health of this computer and of other hosts")

    @box.names("host")
    def names() -> list[Item]:
        named = [Item(name, (name, *host.aliases)) for name, host in hosts.items()]
        return named if own_name in hosts else [Item(own_name, (own_name, LOCAL)), *named]

    @box.offer(Risk.READ)
    def machine_state(
        job: Job,
        host: Annotated[str | None, Names("host"), Field(description="The host; this computer by default")] = None,
        resource: Annotated[Part | None, Field(description="What to report; everything by default")] = None,
    ) -> Result:
        """Get a computer's state: CPU load, free memory (RAM), disk space, GPU usage and uptime."""
        name = host or own_name
        if name in hosts:
            state = probe.remote(name, hosts[name].ssh, hosts[name].options(config))
        elif name in (own_name, LOCAL):
            state = probe.local(with_gpus=resource in (None, "gpu"))
        else:
            raise Failure("machine.unknown", host=name)
        if state is None:
            return reply(job, "machine.asleep", {"host": name, "awake": False})
        facts = [fact for part, fact in _facts(state, job.language) if part == (resource or part)] or [
            say(job.language, "machine.no_gpu" if resource == "gpu" else "machine.untold")
        ]
        data = {"host": name, "awake": True, **asdict(state)}
        return reply(job, "machine.state", data, facts=say(job.language, "machine.separator").join(facts))

    return box


def _facts(state: probe.State, language: str) -> Iterator[tuple[Part, str]]:
    def room(free: int, total: int) -> dict[str, str]:
        return {"free": size(language, free), "total": size(language, total)}

    if state.load is not None and state.cores:
        cores = counted(language, "machine.core", state.cores)
        yield "cpu", say(language, "machine.load", load=number(language, state.load, 2), cores=cores)
    if state.memory_free is not None and state.memory_total:
        yield "memory", say(language, "machine.memory", **room(state.memory_free, state.memory_total))
    for disk in state.disks:
        yield "disk", say(language, "machine.disk", mount=disk.mount, **room(disk.free, disk.total))
    for gpu in state.gpus:
        if gpu.busy_percent is None or gpu.memory_used is None or gpu.memory_total is None:
            yield "gpu", gpu.name
        else:
            memory = room(gpu.memory_total - gpu.memory_used, gpu.memory_total)
            yield "gpu", say(language, "machine.gpu", name=gpu.name, busy=gpu.busy_percent, **memory)
    if state.uptime_seconds is not None:
        yield "uptime", say(language, "machine.uptime", duration=duration(language, state.uptime_seconds))
