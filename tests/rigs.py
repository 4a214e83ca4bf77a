"""Real daemons for the built-in tools, each in a throwaway folder, and a way to call those tools."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

from support import need

from deixis.config import Config
from deixis.table.source import Job

PATH = f"{os.environ['PATH']}:/usr/sbin"
NOBODY = 65534


def require(*programs):
    for program in programs:
        need(shutil.which(program, path=PATH), program)


def sh(*argv, env=None, cwd=None):
    """What a program prints. Tests read states back with it, apart from the product."""
    environment = {**os.environ, "LC_ALL": "C.UTF-8", **(env or {})}
    done = subprocess.run(list(map(str, argv)), env=environment, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while True:
        try:
            assert check()
            return
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


@contextmanager
def short_folder():
    """Socket paths are limited to about a hundred bytes."""
    with tempfile.TemporaryDirectory(prefix="dx", dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def daemon(folder, *argv, env=None, **options):
    environment = {"PATH": PATH, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), **(env or {})}
    with (folder / f"{Path(argv[0]).name}.log").open("w") as log:
        words = [shutil.which(argv[0], path=PATH), *map(str, argv[1:])]
        process = subprocess.Popen(
            words, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def script(folder, name, body):
    """A scripted program, for those that cannot run here. It logs its arguments to `name`.log."""
    path = folder / name
    path.write_text(f'#!/bin/sh\necho "$*" >> "{path}.log"\n{body}\n')
    path.chmod(0o755)
    return Path(f"{path}.log")


def configured(text="", folder=None):
    return Config(tomllib.loads(text), folder / "config.toml" if folder else None)


def call(box, tool, job=None, /, **args):
    return box.call(tool, args, job or Job())


def names(box, kind):
    return [item.value for found in box.inventory(fresh=True) if found.name == kind for item in found.items]


def no_bus(folder):
    return dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), f"unix:path={folder}/nothing")


@contextmanager
def session_bus(folder):
    require("dbus-daemon")
    address = f"unix:path={folder}/bus"
    (folder / "bus.conf").write_text(
        f"<busconfig><type>session</type><listen>{address}</listen><policy context='default'>"
        "<allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/></policy></busconfig>"
    )
    with daemon(folder, "dbus-daemon", "--nofork", f"--config-file={folder}/bus.conf"):
        eventually((folder / "bus").exists)
        yield {"DBUS_SESSION_BUS_ADDRESS": address, "DBUS_SYSTEM_BUS_ADDRESS": address}


@contextmanager
def pulseaudio():
    """The environment of a PulseAudio with a null sink."""
    require("pulseaudio", "pactl")
    with short_folder() as folder:
        env = {"PULSE_SERVER": f"unix:{folder}/native", "PULSE_COOKIE": f"{folder}/cookie"}
        modules = (
            "-L",
            f"module-native-protocol-unix socket={folder}/native auth-anonymous=1",
            "-L",
            "module-null-sink",
        )
        with daemon(folder, "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", *modules, env=no_bus(folder)):
            eventually(lambda: sh("pactl", "get-sink-mute", "@DEFAULT_SINK@", env=env))
            yield env


@contextmanager
def sshd():
    """An ssh_config file in which the host `lab` is an sshd on loopback."""
    require("sshd", "ssh", "ssh-keygen")
    need(os.geteuid() != 0 or Path("/run/sshd").is_dir(), "/run/sshd")
    with short_folder() as folder:
        for key in ("host", "user"):
            sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            f"PidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\nSetEnv HOME={folder}\n"
        )
        (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        (folder / "ssh_config").write_text(
            f"Host lab\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {folder}/known\n"
        )
        with daemon(folder, "sshd", "-D", "-e", "-f", folder / "sshd_config"):
            eventually(lambda: "Server listening" in (folder / "sshd.log").read_text())
            yield folder / "ssh_config"


# A guest of 512 bytes that obeys the ACPI power button, and writes to its serial port once it listens for it.
OBEDIENT = bytes.fromhex(
    "ba0206 b80001 ef"  # enable the power button's event
    "baf803 b021 ee"  # write "!"
    "ba0006 fb f4 ed f6c401 74f9"  # wait for the event
    "ba0406 b80020 ef f4"  # power off
).ljust(510, b"\0") + bytes.fromhex("55aa")


class Hypervisor:
    """An unprivileged libvirtd with QEMU, which needs no KVM."""

    def __init__(self, folder):
        self.folder = folder
        self.uri = f"qemu+unix:///session?socket={folder}/libvirt/libvirt-sock"
        self.images = folder / "images"

    def virsh(self, *words):
        return sh("virsh", "-q", "-c", self.uri, *words)

    def state(self, name):
        return self.virsh("domstate", name)

    def machines(self):
        return self.virsh("list", "--all", "--name").splitlines()

    def image(self, name, content=b"", folder=None, backing=None):
        path, raw = (folder or self.images) / f"{name}.qcow2", self.folder / "scratch.raw"
        raw.write_bytes(content.ljust(2**20, b"\0"))
        if backing:
            sh("qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", backing, path)
        else:
            sh("qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, path)
        return self.own(path)

    def own(self, path):
        if os.geteuid() == 0:
            os.chown(path, NOBODY, NOBODY)
        return path

    def content(self, name):
        """The first sector of a machine's disk."""
        path = self.virsh("domblklist", name).split(maxsplit=1)[1]
        sh("qemu-img", "dd", "-f", "qcow2", "-O", "raw", "bs=512", "count=1", f"if={path}", f"of={self.folder}/sector")
        return (self.folder / "sector").read_bytes().rstrip(b"\0")

    def define(self, name, disk=None, devices="", firmware=""):
        (self.folder / "new.xml").write_text(
            f"<domain type='qemu'><name>{name}</name><memory unit='MiB'>32</memory>"
            f"<os><type arch='x86_64' machine='pc'>hvm</type>{firmware}</os><features><acpi/></features><devices>"
            f"<disk type='file'><driver type='qcow2'/><source file='{disk or self.image(name, OBEDIENT)}'/>"
            f"<target dev='hda'/></disk><serial type='file'><source path='{self.folder}/{name}.serial'/></serial>"
            f"<controller type='usb' model='none'/><memballoon model='none'/>{devices}</devices></domain>"
        )
        self.virsh("define", self.folder / "new.xml")

    def booted(self, name, times=1):
        eventually(lambda: (self.folder / f"{name}.serial").read_text().count("!") >= times)

    @contextmanager
    def stalled_copies(self):
        """While it lasts, libvirt's copies take as long as those of a large disk."""
        (self.folder / "stall").touch()
        try:
            yield
        finally:
            (self.folder / "stall").unlink()

    def is_copying(self):
        return "clone" in self.virsh("vol-list", "default")

    def clear(self):
        for uuid in self.virsh("list", "--uuid").split():
            self.virsh("destroy", uuid)
        for uuid in self.virsh("list", "--all", "--uuid").split():
            self.virsh("undefine", uuid, "--snapshots-metadata", "--nvram")
        for path in (*self.images.iterdir(), *self.folder.glob("*.serial")):
            path.unlink()


@contextmanager
def libvirtd():
    require("libvirtd", "virsh", "qemu-system-x86_64", "qemu-img")
    with short_folder() as folder:
        host = Hypervisor(folder)
        for path in (folder, host.images, folder / ".config", folder / ".config/libvirt"):
            path.mkdir(exist_ok=True)
            host.own(path)
        (folder / ".config/libvirt/qemu.conf").write_text('stdio_handler = "file"\n')
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        stall = f'while [ "$1" = convert ] && [ -e {folder}/stall ]; do sleep 0.05; done'
        script(folder, "qemu-img", f'{stall}\nexec {shutil.which("qemu-img")} "$@"')
        env = {"PATH": f"{folder}:/usr/sbin:/usr/bin:/sbin:/bin", **no_bus(folder)}
        with daemon(folder, "libvirtd", env=env, **user):
            eventually((folder / "libvirt/libvirt-sock").exists)
            host.virsh("pool-create-as", "default", "dir", "--target", host.images)
            try:
                yield host
            finally:
                host.clear()


class Repository:
    """A real restic or borg repository, and a folder of two files for the job "photos" to save."""

    PASSWORD = "mot de passe é"

    def __init__(self, tool, folder, template=None):
        require(tool)
        self.tool, self.folder, self.path, self.source = tool, folder, folder / "repository", folder / "photos"
        self.homes = {"BORG_BASE_DIR": str(folder / "borg"), "RESTIC_CACHE_DIR": str(folder / "restic")}
        self.env = {**self.homes, "RESTIC_REPOSITORY": str(self.path), "BORG_REPO": str(self.path)}
        self.env |= dict.fromkeys(("RESTIC_PASSWORD", "BORG_PASSPHRASE"), self.PASSWORD)
        self.source.mkdir()
        (self.source / "été.jpg").write_text("sun")
        (self.source / "thumbs.tmp").write_text("junk")
        (folder / "password").write_bytes(f"{self.PASSWORD}\r\n".encode("utf-8-sig"))
        if template:
            shutil.copytree(template.path, self.path)
        else:
            self.run("init", *(["--encryption=repokey"] if tool == "borg" else []))

    def run(self, *words):
        return sh(self.tool, *words, env=self.env)

    def ids(self):
        if self.tool == "restic":
            return sorted(path.name[:8] for path in (self.path / "snapshots").iterdir())
        return sorted(line[:8] for line in self.run("list", "--format={id}{NL}").split())

    def section(self, name="photos", **changes):
        keys = {"tool": self.tool, "repository": str(self.path), "sources": [str(self.source)], "exclude": ["*.tmp"]}
        keys |= {"password_file": str(self.folder / "password"), "restore_folder": str(self.folder / "restored")}
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in (keys | changes).items())
        return f"[backups.{name}]\nkeep = {{ last = 1 }}\n{''.join(lines)}"
