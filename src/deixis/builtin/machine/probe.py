"""Measures this machine, or another one over SSH."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from deixis.builtin.outcome import Failure, TimedOut
from deixis.builtin.process import run

CONNECT_SECONDS = 2
GPU_QUERY = "nvidia-smi --query-gpu=name,utilization.gpu,memory.used,memory.total --format=csv,noheader,nounits"

# The whole of what runs on another host, read by its `sh` from standard input. Linux first, then macOS and the BSDs.
SCRIPT = f"""
export LC_ALL=C PATH="$PATH:/sbin:/usr/sbin"
exec 2>/dev/null
echo @load; cat /proc/loadavg || sysctl -n vm.loadavg
echo @cores; getconf _NPROCESSORS_ONLN || nproc || sysctl -n hw.ncpu
echo @memory; cat /proc/meminfo || {{ sysctl hw.memsize; vm_stat; }}
echo @uptime; cat /proc/uptime || {{ date +%s; sysctl -n kern.boottime; }}
echo @disks; df -Pkl || df -Pk
echo @gpus; {GPU_QUERY}
echo @end
"""

_NOT_DISKS = re.compile(r"/(dev|proc|sys|snap|run(?!/media)|boot/efi|var/lib/docker|System/Volumes(?!/Data$))(/|$)")
_NOT_DEVICES = re.compile(r"(dev)?tmpfs$|udev$|devfs$|/dev/loop")
_SILENT = re.compile(r"timed out|No route to host|Host is down|is unreachable", re.IGNORECASE)


@dataclass(frozen=True)
class Disk:
    mount: str
    total: int
    free: int


@dataclass(frozen=True)
class Gpu:
    name: str
    busy_percent: int | None
    memory_used: int | None
    memory_total: int | None


@dataclass(frozen=True)
class State:
    """Sizes are bytes. None is what the machine did not tell."""

    load: float | None
    cores: int | None
    memory_total: int | None
    memory_free: int | None
    uptime_seconds: int | None
    disks: list[Disk]
    gpus: list[Gpu]


def local(with_gpus: bool) -> State:
    import psutil

    disks = []
    mounts = {"/": "/"} if os.name == "posix" else {}  # a container's root is not listed as a partition
    for mount, device in (mounts | {part.mountpoint: part.device for part in psutil.disk_partitions()}).items():
        with suppress(OSError):
            if os.path.isdir(mount):  # noqa: PTH112
                usage = shutil.disk_usage(mount)
                disks.append((device, Disk(mount, usage.total, usage.free)))
    gpus = []
    if with_gpus and shutil.which("nvidia-smi"):
        with suppress(Failure):
            gpus = _gpus(run(GPU_QUERY.split(), timeout=5).checked())
    memory = psutil.virtual_memory()
    uptime = int(time.time() - psutil.boot_time())
    return State(psutil.getloadavg()[0], os.cpu_count(), memory.total, memory.available, uptime, _real(disks), gpus)


def remote(name: str, destination: str, options: Sequence[str]) -> State | None:
    """None when the host is asleep or off."""
    ssh = ["ssh", "-T", "-o", "BatchMode=yes", "-o", f"ConnectTimeout={CONNECT_SECONDS}", "-o", "ConnectionAttempts=1"]
    try:
        finished = run([*ssh, *options, "--", destination, "sh"], feed=SCRIPT, timeout=15)
    except TimedOut:
        raise Failure("machine.stuck", host=name) from None
    if "@end" in finished.out:
        return parse(finished.out)
    if _SILENT.search(finished.err):
        return None
    for sign, key in (("Host key verification", "host_key"), ("Permission denied", "denied"), ("refused", "refused")):
        if sign in finished.err:
            raise Failure(f"machine.{key}", host=name, destination=destination)
    raise Failure("machine.unreachable", host=name, cause=finished.cause)


def parse(output: str) -> State:
    """What SCRIPT printed, after any greeting of the host's."""
    pieces = re.split(r"^@(\w+)\r?$", output, flags=re.MULTILINE)
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    load = re.search(r"\d{1,6}\.\d+", sections.get("load", ""))
    return State(
        float(load[0]) if load else None,
        _integer(r"(\d+)", sections.get("cores", "")),
        *_memory(sections.get("memory", "")),
        _uptime(sections.get("uptime", "")),
        _disks(sections.get("disks", "")),
        _gpus(sections.get("gpus", "")),
    )


def _integer(pattern: str, text: str, unit: int = 1) -> int | None:
    match = re.search(pattern, text)
    return int(match[1][:20]) * unit if match else None


def _memory(text: str) -> tuple[int | None, int | None]:
    if page := _integer(r"page size of (\d+)", text):
        free = sum(_integer(rf"Pages {kind}:\s*(\d+)", text, page) or 0 for kind in ("free", "inactive"))
        return _integer(r"hw\.memsize: (\d+)", text), free
    return _integer(r"MemTotal:\s*(\d+)", text, 1024), _integer(r"MemAvailable:\s*(\d+)", text, 1024)


def _uptime(text: str) -> int | None:
    first = _integer(r"(\d+)", text)
    return None if first is None else first - (_integer(r"\bsec = (\d+)", text) or 0)


def _disks(text: str) -> list[Disk]:
    rows = re.findall(r"^(.+?) +(\d{1,20}) +\d+ +(\d{1,20}) +\d+% +(/.*?)\r?$", text, re.MULTILINE)
    return _real([(device, Disk(mount, int(total) * 1024, int(free) * 1024)) for device, total, free, mount in rows])


def _real(disks: list[tuple[str, Disk]]) -> list[Disk]:
    """One entry for each device or ZFS pool that holds the owner's files."""
    kept: dict[str, Disk] = {}
    for device, disk in sorted(disks, key=lambda pair: len(pair[1].mount)):
        if disk.total and not _NOT_DISKS.match(disk.mount) and not _NOT_DEVICES.match(device):
            kept.setdefault(device.partition("/")[0] or device, disk)
    return list(kept.values())


def _gpus(text: str) -> list[Gpu]:
    rows = [line.rsplit(", ", 3) for line in text.splitlines() if line.count(", ") >= 3]
    return [
        Gpu(name, _integer(r"(\d+)", busy), _integer(r"(\d+)", used, 2**20), _integer(r"(\d+)", total, 2**20))
        for name, busy, used, total in rows
    ]
