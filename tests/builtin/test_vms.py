"""The VM tools on a real libvirtd with QEMU."""

import json
import os
import re
import socket
from pathlib import Path

import pytest
from rigs import OBEDIENT, call, configured, eventually, names, require, script, sh

from deixis.builtin import vms
from deixis.builtin.vms import virsh
from deixis.table.source import Job, Status

NETWORK = "<interface type='user'><model type='virtio'/><rom enabled='no'/></interface>"


def connected(uri, folder, wait=20):
    return vms.build(configured(f'[vms]\nuri = "{uri}"\nexport_folder = "exports"\nwait = {wait}', folder))


@pytest.fixture
def box(hypervisor, tmp_path):
    return connected(hypervisor.uri, tmp_path)


def identity(hypervisor, name):
    return re.findall(r"<uuid>[^<]+|<mac address='[^']+", hypervisor.virsh("dumpxml", name))


def test_absent_without_a_config_or_a_local_libvirt(monkeypatch):
    monkeypatch.delenv("LIBVIRT_DEFAULT_URI", raising=False)
    assert vms.build(configured()) is None


def test_found_from_the_machines_of_a_session(tmp_path, monkeypatch):
    monkeypatch.delenv("LIBVIRT_DEFAULT_URI", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    require("virsh")
    (tmp_path / ".config/libvirt/qemu").mkdir(parents=True)
    (tmp_path / ".config/libvirt/qemu/one.xml").touch()
    assert vms.find_uri() == "qemu:///session"


def test_power_cycle(box, hypervisor):
    hypervisor.define("web 01")
    assert call(box, "reboot_vm", name="web 01").text == "That cannot be done while web 01 is off."
    for tool, state in (("start_vm", "running"), ("suspend_vm", "paused"), ("resume_vm", "running")):
        assert call(box, tool, name="web 01").status is Status.DONE
        assert hypervisor.state("web 01") == state
    assert call(box, "start_vm", Job("fr"), name="web 01").text == "web 01 est déjà en marche."
    assert call(box, "list_vms", Job("fr")).data == [{"nom": "web 01", "état": "en marche"}]
    assert "knows no address" in call(box, "vm_status", name="web 01").text
    hypervisor.booted("web 01")
    assert call(box, "reboot_vm", name="web 01").status is Status.DONE
    hypervisor.booted("web 01", times=2)
    assert call(box, "shutdown_vm", name="web 01").status is Status.DONE
    assert hypervisor.state("web 01") == "shut off"


def test_a_guest_that_ignores_the_button_is_not_reported_off(hypervisor, tmp_path):
    box = connected(hypervisor.uri, tmp_path, wait=0.2)
    hypervisor.define("deaf", hypervisor.image("deaf"))
    hypervisor.virsh("start", "deaf")
    assert call(box, "reboot_vm", name="deaf").status is Status.STARTED
    assert call(box, "shutdown_vm", name="deaf").status is Status.STARTED
    for tool in ("delete_vm", "clone_vm", "export_vm"):
        assert call(box, tool, name="deaf").text == "Shut deaf down first."
    assert hypervisor.state("deaf") == "running"
    assert call(box, "force_off_vm", name="deaf").status is Status.DONE
    assert hypervisor.state("deaf") == "shut off"


def test_a_name_of_digits_is_not_another_machines_id(box, hypervisor):
    hypervisor.define("busy")
    hypervisor.virsh("start", "busy")
    number = hypervisor.virsh("domid", "busy")
    assert call(box, "force_off_vm", name=number).status is Status.FAILED
    hypervisor.define(number)
    assert call(box, "force_off_vm", name=number).text == f"{number} is already off."
    assert hypervisor.state("busy") == "running"


def test_address_on_the_test_driver(tmp_path):
    require("virsh")
    (tmp_path / "node.xml").write_text(
        "<node><domain type='test'><name>dns</name><uuid>6695eb01-f6a4-8304-79aa-97f2502e193f</uuid>"
        "<memory>8192</memory><os><type>hvm</type></os>"
        "<devices><interface type='user'/></devices></domain></node>"
    )
    result = call(connected(f"test://{tmp_path}/node.xml", tmp_path), "vm_status", name="dns")
    assert result.text == "dns is running, at 192.168.0.1."


def test_snapshots(box, hypervisor):
    hypervisor.define("db", disk := hypervisor.image("db", b"before"))
    assert call(box, "create_snapshot", name="db", snapshot_name="avant l'été").status is Status.DONE
    assert "already has" in call(box, "create_snapshot", name="db", snapshot_name="avant l'été").text
    assert names(box, "snapshot") == ["avant l'été"]
    assert [row["name"] for row in call(box, "list_snapshots", name="db").data] == ["avant l'été"]
    sh("qemu-io", "-c", "write -P 65 0 512", disk)
    assert call(box, "revert_snapshot", name="db", snapshot="other").status is Status.FAILED
    assert hypervisor.content("db") == b"A" * 512
    assert call(box, "revert_snapshot", name="db", snapshot="avant l'été").status is Status.DONE
    assert hypervisor.content("db") == b"before"
    assert call(box, "delete_snapshot", name="db", snapshot="avant l'été").status is Status.DONE
    assert hypervisor.virsh("snapshot-list", "db", "--name") == ""


def test_a_clone_has_its_own_disk_and_identity_even_outside_any_pool(box, hypervisor):
    (elsewhere := hypervisor.folder / "elsewhere").mkdir()
    hypervisor.define("web", hypervisor.image("web", OBEDIENT, hypervisor.own(elsewhere)), NETWORK)
    steps = []
    assert call(box, "clone_vm", Job(progress=lambda *step: steps.append(step)), name="web").text == (
        "Cloned web as web-clone."
    )
    assert steps[0][1] > 0
    assert len({*identity(hypervisor, "web"), *identity(hypervisor, "web-clone")}) == 4
    assert call(box, "delete_vm", name="web").status is Status.DONE
    assert [path.name for path in elsewhere.iterdir()] == ["web-clone.qcow2"]
    assert hypervisor.content("web-clone") == OBEDIENT
    assert hypervisor.virsh("pool-list", "--name") == "default"


@pytest.mark.parametrize("new_name", ["web", "taken", "../up", "--all", "two\nlines", "x" * 101])
def test_a_clone_overwrites_nothing(box, hypervisor, new_name):
    hypervisor.define("web")
    before = hypervisor.image("taken", b"precious").read_bytes()
    assert call(box, "clone_vm", name="web", new_name=new_name).status is Status.FAILED
    assert hypervisor.machines() == ["web"]
    assert (hypervisor.images / "taken.qcow2").read_bytes() == before


def test_uefi_variables_follow_their_machine(box, hypervisor):
    (variables := hypervisor.images / "vars.fd").write_bytes(b"boot order".ljust(4096))
    firmware = f"<loader readonly='yes' type='pflash'>/code.fd</loader><nvram>{hypervisor.own(variables)}</nvram>"
    for name in ("efi", "twin"):
        hypervisor.define(name, firmware=firmware)
    assert call(box, "clone_vm", name="efi", new_name="copy").status is Status.DONE
    [copied] = re.findall("<nvram.*>(.+)</nvram>", hypervisor.virsh("dumpxml", "copy"))
    for name, remains in (("efi", True), ("twin", False)):
        assert call(box, "delete_vm", name=name).status is Status.DONE
        assert variables.exists() is remains
    assert Path(copied).read_bytes().startswith(b"boot order")


def test_a_cancelled_clone_leaves_nothing(box, hypervisor):
    hypervisor.define("big", disk := hypervisor.image("big"))
    job = Job(progress=lambda *_: hypervisor.is_copying() and job.cancelled.set())
    with hypervisor.stalled_copies():
        assert call(box, "clone_vm", job, name="big").status is Status.CANCELLED
    eventually(lambda: "clone" not in hypervisor.virsh("vol-list", "default"))
    assert (hypervisor.machines(), list(hypervisor.images.iterdir())) == (["big"], [disk])


def test_export_and_import_of_an_overlay(box, hypervisor, tmp_path):
    base = hypervisor.image("base", b"golden")
    hypervisor.define("app", hypervisor.image("app", backing=base), NETWORK)
    before = identity(hypervisor, "app")
    assert call(box, "export_vm", name="app").status is Status.DONE
    assert sorted(path.name for path in hypervisor.images.iterdir()) == ["app.qcow2", "base.qcow2"]
    [export] = names(box, "export")
    assert "already called app" in call(box, "import_vm", export=export).text
    assert call(box, "delete_vm", name="app").status is Status.DONE
    base.unlink()
    assert call(box, "import_vm", export=export).status is Status.DONE
    assert (hypervisor.content("app"), identity(hypervisor, "app")) == (b"golden", before)
    assert call(box, "import_vm", export=export, new_name="twin").status is Status.DONE
    assert not set(identity(hypervisor, "twin")) & set(before)

    folder = tmp_path / "exports" / export
    os.truncate(folder / "disk.qcow2", 1000)
    assert "damaged" in call(box, "import_vm", export=export, new_name="cut").text
    (folder / "export.json").write_text(json.dumps({"format": 2}))
    assert "newer Deixis" in call(box, "import_vm", export=export, new_name="later").text
    assert sorted(hypervisor.machines()) == ["app", "twin"]


def test_deleting_keeps_a_disk_that_another_machine_rests_on(box, hypervisor):
    hypervisor.define("template", base := hypervisor.image("template", b"golden"))
    hypervisor.define("child", hypervisor.image("child", backing=base))
    assert call(box, "delete_vm", name="template").data["kept"] == [str(base)]
    assert (hypervisor.machines(), hypervisor.content("child")) == (["child"], b"golden")


def test_a_hypervisor_over_ssh(hypervisor, ssh_config, programs, tmp_path):
    require("nc")
    hypervisor.define("far")
    script(programs, "ssh-lab", f'exec ssh -F {ssh_config} "$@"')
    uri = hypervisor.uri.replace("qemu+unix://", "qemu+ssh://lab") + "&command=ssh-lab&proxy=netcat"
    box = connected(uri, tmp_path)
    assert call(box, "start_vm", name="far").status is Status.DONE
    assert hypervisor.state("far") == "running"


def test_a_silent_hypervisor_is_named_and_its_machines_are_remembered(hypervisor, tmp_path, monkeypatch):
    hypervisor.define("known")
    link = hypervisor.folder / "link"
    link.symlink_to(hypervisor.folder / "libvirt/libvirt-sock")
    uri = f"qemu+unix:///session?socket={link}"
    assert names(connected(uri, tmp_path), "vm") == ["known"]
    link.unlink()
    monkeypatch.setattr(virsh, "ANSWER_SECONDS", 0.3)
    with socket.create_server(str(link), family=socket.AF_UNIX):
        box = connected(uri, tmp_path)
        assert [item.value for item in box.inventory()[0].items] == ["known"]
        result = call(box, "start_vm", name="known")
    assert (result.status, "does not answer" in result.text) == (Status.FAILED, True)
