"""machine_state, here and through a real sshd on loopback."""

import os
import socket

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import call, configured, script

from deixis.builtin import machine
from deixis.builtin.machine import probe
from deixis.errors import DeixisError
from deixis.table.source import Job, Status

GIB = 2**30


def lab(ssh_config, more=""):
    return machine.build(configured(f'[hosts.nas]\nssh = "lab"\nssh_config = "{ssh_config}"\n{more}'))


def test_this_machine_needs_no_config():
    result = call(machine.build(configured()), "machine_state", Job("fr"), resource="memory")
    assert (result.data["memory_total"], result.data["cores"]) == (psutil.virtual_memory().total, os.cpu_count())
    assert "de mémoire libre" in result.text
    assert "charge" not in result.text
    assert "/" in [disk["mount"] for disk in result.data["disks"]]


def test_a_gpu(programs):
    script(programs, "nvidia-smi", "echo 'NVIDIA RTX A2000, 37, 1024, 6144'; echo 'NVIDIA GB10, 0, [N/A], [N/A]'")
    text = call(machine.build(configured()), "machine_state", resource="gpu").text
    assert text.endswith(": NVIDIA RTX A2000 37% busy, 5 GiB free out of 6 GiB; NVIDIA GB10.")


def test_over_ssh(ssh_config):
    result = call(lab(ssh_config), "machine_state", host="nas")
    assert result.data["memory_total"] == psutil.virtual_memory().total
    assert result.data["disks"][0]["total"] == psutil.disk_usage("/").total
    assert all(word in result.text for word in ("nas: load", "memory", "up for"))


def test_a_silent_host_is_asleep_and_a_closed_port_is_not(ssh_config, monkeypatch):
    monkeypatch.setattr(probe, "CONNECT_SECONDS", 1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        box = lab(ssh_config, f"port = {port.getsockname()[1]}")
        assert "no SSH server" in call(box, "machine_state", host="nas").text
        port.listen()
        assert call(box, "machine_state", host="nas").text == "nas does not answer: it is asleep or off."


@pytest.mark.parametrize(("missing", "advice"), [("/user", "ssh-copy-id lab"), ("/known", "run ssh lab")])
def test_ssh_never_prompts(ssh_config, tmp_path, missing, advice):
    (tmp_path / "config").write_text(ssh_config.read_text().replace(missing, "/none"))
    result = call(lab(tmp_path / "config"), "machine_state", host="nas")
    assert (result.status, advice in result.text) == (Status.FAILED, True)


def test_only_named_hosts_are_reached(programs):
    ssh = script(programs, "ssh", "")
    assert call(machine.build(configured()), "machine_state", host="other").status is Status.FAILED
    assert not ssh.exists()
    with pytest.raises(DeixisError, match=r"hosts\.nas\.ssh"):
        machine.build(configured('[hosts]\nnas = "-V"'))


def test_what_a_mac_prints():
    state = probe.parse(
        "Welcome!\n@load\n{ 1.52 1.60 1.71 }\n@cores\n8\n@memory\nhw.memsize: 17179869184\n"
        "Mach Virtual Memory Statistics: (page size of 16384 bytes)\nPages free:   65536.\nPages inactive: 65536.\n"
        "@uptime\n1700003600\n{ sec = 1700000000, usec = 12 } Tue Nov 14\n@disks\n"
        "/dev/disk4s1 2097152 1048576 1048576 50% /Volumes/Time Machine\ndevfs 200 200 0 100% /dev\n@gpus\n@end\n"
    )
    assert state == probe.State(
        1.52, 8, 16 * GIB, 2 * GIB, 3600, [probe.Disk("/Volumes/Time Machine", 2 * GIB, GIB)], []
    )


PIECES = [
    "@load",
    "@cores",
    "@memory",
    "@uptime",
    "@disks",
    "@gpus",
    "MemTotal: 1",
    "a 1 2 3 4% /",
    ", , , ",
    "9" * 5000,
]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=12))
def test_any_output_gives_sane_figures(lines):
    state = probe.parse("\n".join(lines))
    assert all(disk.total > 0 and disk.mount.startswith("/") for disk in state.disks)
    assert state.load is None or state.load >= 0
