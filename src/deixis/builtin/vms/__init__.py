"""Virtual machines on libvirt."""

import os
import shutil
from pathlib import Path

from pydantic import Field

from deixis.config import Config
from deixis.config.shapes import Seconds, Section, Texts
from deixis.table.source import Source

SYSTEM_SOCKETS = (Path("/run/libvirt/libvirt-sock"), Path("/run/libvirt/virtqemud-sock"))


class VmsSection(Section):
    uri: str = ""
    wait: Seconds = 30
    export_folder: str = "~/vm-exports"
    pool: str = "default"
    aliases: dict[str, Texts] = Field(default={})


def find_uri() -> str | None:
    """The libvirt of this machine, told from its files: asking virsh could start a daemon."""
    if not shutil.which("virsh"):
        return None
    if uri := os.environ.get("VIRSH_DEFAULT_CONNECT_URI") or os.environ.get("LIBVIRT_DEFAULT_URI"):
        return uri
    if any(os.access(socket, os.W_OK) for socket in SYSTEM_SOCKETS):
        return "qemu:///system"
    session = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "libvirt" / "qemu"
    return "qemu:///session" if any(session.glob("*.xml")) else None


def build(config: Config) -> Source | None:
    found = find_uri()
    if not found and "vms" not in config.data:
        return None
    from deixis.builtin.vms.tools import toolbox
    from deixis.builtin.vms.virsh import Virsh

    section = config.section("vms", VmsSection) or VmsSection()
    virsh = Virsh(section.uri or found or "qemu:///system")
    return toolbox(virsh, section, config.resolve(section.export_folder))
