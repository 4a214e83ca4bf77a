"""A machine's disks, reached through libvirt's storage pools so that a remote hypervisor works like a local one."""

import hashlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from deixis.builtin.outcome import Failure
from deixis.builtin.vms.virsh import Virsh

_BUSY = "still being allocated"
_BORROWED = "deixis-"  # starts the name of a pool opened for one operation


@dataclass(frozen=True)
class Volume:
    pool: str
    name: str
    path: str
    format: str
    capacity: int
    allocation: int
    backing: str  # the image that it is an overlay of, if any
    is_file: bool


def own_disks(domain: Element) -> list[Element]:
    """The elements for what a machine writes to: its disks and its UEFI variables. Not media, nor shared disks."""
    disks = [
        disk
        for disk in domain.findall("devices/disk")
        if disk.get("device", "disk") == "disk" and disk.find("readonly") is None and disk.find("shareable") is None
    ]
    return disks + [nvram for nvram in domain.findall("os/nvram") if (nvram.text or "").strip()]


def repoint(disk: Element, path: str, image_format: str, is_file: bool = True) -> None:
    """Make one of `own_disks` use another image."""
    if disk.tag == "nvram":
        disk.text = path
        return
    for child in (*disk.findall("source"), *disk.findall("backingStore")):
        disk.remove(child)
    disk.set("type", "file" if is_file else "block")
    SubElement(disk, "source", {"file" if is_file else "dev": path})
    if (driver := disk.find("driver")) is not None and is_file:
        driver.set("type", image_format)


@contextmanager
def xml_file(element: Element) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "definition.xml")
        path.write_bytes(ElementTree.tostring(element, encoding="utf-8"))
        yield str(path)


class Storage:
    """One operation's view of the pools. If it ends in an error, the volumes that it made are removed."""

    def __init__(self, virsh: Virsh) -> None:
        self.virsh = virsh
        self._opened: set[str] = set()
        self._borrowed: list[str] = []
        self._made: list[tuple[str, str]] = []

    def __enter__(self) -> "Storage":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with suppress(Failure):
            for pool, name in self._made if error else ():
                if _BUSY in self.virsh.attempt("vol-delete", f"--pool={pool}", f"--vol={name}").err:
                    _sweep_later(self.virsh.uri, pool, name)
            for pool in self._borrowed:
                self.virsh.attempt("pool-destroy", pool)  # closes the pool and leaves its files

    def path(self, disk: Element) -> str:
        """Where a disk's image is on the hypervisor; empty for a network disk or an empty drive."""
        if disk.tag == "nvram":
            return (disk.text or "").strip()
        if (source := disk.find("source")) is None:
            return ""
        if source.get("pool"):
            return self.virsh("vol-path", f"--pool={source.get('pool')}", f"--vol={source.get('volume')}").strip()
        return source.get("file") or source.get("dev") or ""

    def volume(self, path: str) -> Volume | None:
        """The volume at a path. A folder that is in no pool is opened as one until the operation ends."""
        if not path:
            return None
        if not path.startswith("/dev/"):
            self._open(str(PurePosixPath(path).parent))
        pool = self.virsh.attempt("vol-pool", f"--vol={path}")
        return None if pool.code else self._describe(pool.out.strip(), path)

    def _open(self, folder: str) -> None:
        if folder in self._opened:
            return
        self._opened.add(folder)
        for pool in filter(None, map(str.strip, self.virsh("pool-list", "--name").splitlines())):
            target = ElementTree.fromstring(self.virsh("pool-dumpxml", f"--pool={pool}")).findtext("target/path")
            if target and PurePosixPath(target) == PurePosixPath(folder):
                self.virsh.attempt("pool-refresh", f"--pool={pool}")
                return
        pool = _BORROWED + hashlib.sha256(folder.encode()).hexdigest()[:12]
        if self.virsh.attempt("pool-create-as", pool, "dir", f"--target={folder}").code == 0:
            self._borrowed.append(pool)

    def _describe(self, pool: str, name: str) -> Volume:
        root = ElementTree.fromstring(self.virsh("vol-dumpxml", f"--pool={pool}", f"--vol={name}"))
        image_format = root.find("target/format")
        return Volume(
            pool,
            root.findtext("name", ""),
            root.findtext("target/path", ""),
            "raw" if image_format is None else image_format.get("type", "raw"),
            int(root.findtext("capacity", "0")),
            int(root.findtext("allocation", "0")),
            root.findtext("backingStore/path", ""),
            root.get("type") == "file",
        )

    def chain(self, path: str) -> set[str]:
        """An image and all those that it rests on."""
        paths: set[str] = set()
        while path and path not in paths:
            paths.add(path)
            volume = self.volume(path)
            paths.add(volume.path if volume else path)
            path = volume.backing if volume else ""
        return paths

    def reserve(self, pool: str, name: str) -> None:
        """Claim a free name for a volume that this operation is about to make."""
        self.virsh.attempt("pool-refresh", f"--pool={pool}")
        if self.virsh.attempt("vol-path", f"--pool={pool}", f"--vol={name}").code == 0:
            raise Failure("vms.volume_exists", volume=name, pool=pool)
        self._made.append((pool, name))

    def made(self, pool: str, name: str) -> Volume:
        self.virsh.attempt("pool-refresh", f"--pool={pool}")
        return self._describe(pool, name)

    def written(self, pool: str, name: str) -> int:
        """The bytes that a growing volume holds so far."""
        text = self.virsh.attempt("vol-info", f"--pool={pool}", f"--vol={name}", "--bytes").out
        match = re.search(r"Allocation:\s+(\d+)", text)
        return int(match[1]) if match else 0

    def delete(self, volume: Volume) -> None:
        self.virsh("vol-delete", f"--pool={volume.pool}", f"--vol={volume.name}", timeout=300)


def _sweep_later(uri: str, pool: str, name: str) -> None:
    """libvirt cannot abort a copy, so a process that outlives this one removes it as soon as it is allowed to."""
    quiet = subprocess.DEVNULL
    argv = [sys.executable, "-P", "-m", __name__, uri, pool, name]
    subprocess.Popen(argv, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def _sweep(uri: str, pool: str, name: str) -> None:
    virsh = Virsh(uri)
    while _BUSY in virsh.attempt("vol-delete", f"--pool={pool}", f"--vol={name}").err:
        time.sleep(1)
    if pool.startswith(_BORROWED):
        virsh.attempt("pool-destroy", pool)


if __name__ == "__main__":
    _sweep(*sys.argv[1:])
