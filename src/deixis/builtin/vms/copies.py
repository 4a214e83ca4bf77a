"""Clones, exports, imports and deletes whole machines, disks included."""

import json
import shutil
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from deixis.builtin.outcome import Failure
from deixis.builtin.vms.storage import Storage, Volume, own_disks, repoint, xml_file
from deixis.builtin.vms.virsh import Machine, Virsh
from deixis.packs.replies import say
from deixis.table.source import Job

EXPORT_FORMAT = 1
MANIFEST = "export.json"
DEFINITION = "domain.xml"


def clone(virsh: Virsh, machine: Machine, new_name: str, job: Job) -> None:
    _require_free(virsh, new_name)
    domain = _stopped_definition(virsh, machine)
    with Storage(virsh) as storage:
        for index, (disk, volume) in enumerate(_volumes(storage, machine, domain)):
            copy = _copy(storage, volume, _image_name(new_name, index, volume.format), job)
            repoint(disk, copy.path, copy.format, copy.is_file)
        _define(virsh, domain, new_name, keep_identity=False)


def export(virsh: Virsh, machine: Machine, exports: Path, job: Job) -> Path:
    """A new folder that holds all that `import_` needs. It has its manifest only once it is whole."""
    domain = _stopped_definition(virsh, machine)
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    folder = exports / f"{machine.name}-{stamp}"
    folder.mkdir(mode=0o700, parents=True)
    try:
        images = []
        with Storage(virsh) as storage:
            for index, (_, volume) in enumerate(_volumes(storage, machine, domain)):
                image = _image_name("disk", index, volume.format)
                whole = _copy(storage, volume, f"export-{stamp}-{image}", job) if volume.backing else volume
                _download(virsh, whole, folder / image, job)
                if whole is not volume:
                    storage.delete(whole)
                images.append({"file": image, "format": volume.format, "bytes": (folder / image).stat().st_size})
        (folder / DEFINITION).write_bytes(ElementTree.tostring(domain, encoding="utf-8"))
        (folder / MANIFEST).write_text(json.dumps({"format": EXPORT_FORMAT, "images": images}, indent=2), "utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder


def exported(exports: Path) -> list[str]:
    """The names of the whole exports, oldest first for each machine."""
    return sorted(manifest.parent.name for manifest in exports.glob(f"*/{MANIFEST}"))


def import_(virsh: Virsh, folder: Path, new_name: str | None, pool: str, job: Job) -> str:
    """Under its own name a machine keeps its UUID and MAC addresses, unless another one has them."""
    domain, images = _read_export(folder)
    old = Machine(domain.findtext("name", ""), domain.findtext("uuid", ""))
    name = new_name or old.name
    _require_free(virsh, name)
    if virsh.attempt("pool-refresh", f"--pool={pool}").code:
        raise Failure("vms.no_pool", pool=pool)
    with Storage(virsh) as storage:
        for index, (disk, (image, image_format)) in enumerate(zip(own_disks(domain), images, strict=True)):
            target = _image_name(name, index, image_format)
            storage.reserve(pool, target)
            virsh("vol-create-as", f"--pool={pool}", f"--name={target}", "--capacity=0", "--format=raw")
            tick = _meter(job, image.name, partial(storage.written, pool, target), _allocated(image))
            words = ("vol-upload", f"--pool={pool}", f"--vol={target}", f"--file={image}", "--sparse")
            virsh.follow(job.cancelled, *words, on_tick=tick)
            repoint(disk, storage.made(pool, target).path, image_format)
        taken = old.uuid in {machine.uuid for machine in virsh.machines()}
        _define(virsh, domain, name, keep_identity=name == old.name and not taken)
    return name


def delete(virsh: Virsh, machine: Machine) -> tuple[list[str], list[str]]:
    """The images removed with the machine, and those kept since they are devices or another machine needs them."""
    domain = _stopped_definition(virsh, machine)
    removed, kept = [], []
    with Storage(virsh) as storage:
        others = [virsh.definition(other) for other in virsh.machines() if other != machine]
        paths = {storage.path(disk) for other in others for disk in other.findall("devices/disk")}
        needed = {path for top in paths for path in storage.chain(top)}
        mine = [storage.path(disk) for disk in own_disks(domain) if disk.tag == "disk"]
        virsh("undefine", machine.uuid, "--managed-save", "--snapshots-metadata", *_nvram_option(domain, others))
        for path in filter(None, mine):
            volume = storage.volume(path)
            if volume and volume.is_file and not needed & {path, volume.path}:
                storage.delete(volume)
                removed.append(path)
            else:
                kept.append(path)
    if machine in virsh.machines():
        raise Failure("vms.still_there", name=machine.name)
    return removed, kept


def check_name(name: str) -> None:
    """Names of machines and snapshots end up in file names."""
    if not 0 < len(name) <= 100 or name != name.strip() or name[0] in "-." or "/" in name or not name.isprintable():
        raise Failure("vms.bad_name", name=repr(name[:100]))


def _nvram_option(domain: Element, others: list[Element]) -> list[str]:
    """Where libvirt picks the firmware itself, its older releases keep UEFI variables that the XML does not show."""
    path = domain.findtext("os/nvram")
    if path and any(other.findtext("os/nvram") == path for other in others):
        return ["--keep-nvram"]
    uefi = any(domain.find(sign) is not None for sign in ("os/nvram", "os/loader", "os[@firmware='efi']"))
    return ["--nvram"] if uefi else []


def _require_free(virsh: Virsh, name: str) -> None:
    check_name(name)
    if any(machine.name == name for machine in virsh.machines()):
        raise Failure("vms.name_taken", name=name)


def _stopped_definition(virsh: Virsh, machine: Machine) -> Element:
    if virsh.state(machine) != "off":
        raise Failure("vms.must_be_off", name=machine.name)
    return virsh.definition(machine)


def _volumes(storage: Storage, machine: Machine, domain: Element) -> list[tuple[Element, Volume]]:
    pairs = []
    for disk in own_disks(domain):
        path = storage.path(disk)
        if volume := storage.volume(path):
            pairs.append((disk, volume))
        elif disk.tag == "nvram":  # never started: libvirt makes it from its template
            disk.text = None
        else:
            raise Failure("vms.foreign_disk", name=machine.name, disk=path or disk.get("type"))
    return pairs


def _image_name(stem: str, index: int, image_format: str) -> str:
    return f"{stem}{f'-{index + 1}' if index else ''}.{image_format}"


def _allocated(path: Path) -> int:
    return path.stat().st_blocks * 512 if path.exists() else 0


def _meter(job: Job, image: str, done: Callable[[], int], total: int) -> Callable[[], None]:
    message = say(job.language, "vms.copying", image=image)
    job.progress(0, total or None, message)
    return lambda: job.progress(min(done(), total), total or None, message)


def _copy(storage: Storage, volume: Volume, name: str, job: Job) -> Volume:
    """A copy made on the hypervisor, beside the original. It rests on no other image."""
    wanted = Element("volume")
    SubElement(wanted, "name").text = name
    SubElement(wanted, "capacity").text = str(volume.capacity)
    if volume.is_file:
        SubElement(wanted, "allocation").text = "0"
        SubElement(SubElement(wanted, "target"), "format", type=volume.format)
    storage.reserve(volume.pool, name)
    tick = _meter(job, volume.name, partial(storage.written, volume.pool, name), volume.allocation)
    with xml_file(wanted) as file:
        source = (f"--inputpool={volume.pool}", f"--vol={volume.name}")
        storage.virsh.follow(job.cancelled, "vol-create-from", f"--pool={volume.pool}", file, *source, on_tick=tick)
    return storage.made(volume.pool, name)


def _download(virsh: Virsh, volume: Volume, path: Path, job: Job) -> None:
    tick = _meter(job, volume.name, partial(_allocated, path), volume.allocation)
    words = ("vol-download", f"--pool={volume.pool}", f"--vol={volume.name}", f"--file={path}", "--sparse")
    virsh.follow(job.cancelled, *words, on_tick=tick)


def _define(virsh: Virsh, domain: Element, name: str, keep_identity: bool) -> None:
    for element in domain.findall("name"):
        element.text = name
    if not keep_identity:
        unique = ((".", "uuid"), (".", "genid"), ("devices/interface", "mac"), ("devices/interface", "target"))
        for parents, tag in (*unique, ("devices/channel[@type='unix']", "source")):
            for parent in domain.findall(parents):
                for element in parent.findall(tag):
                    parent.remove(element)
        for display in domain.findall("devices/graphics[@port]"):
            display.attrib.update(port="-1", autoport="yes")
    with xml_file(domain) as file:
        virsh("define", file)
    virsh.find(name)


def _read_export(folder: Path) -> tuple[Element, list[tuple[Path, str]]]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > EXPORT_FORMAT:
            raise Failure("builtin.newer_format", path=folder / MANIFEST)
        domain = ElementTree.parse(folder / DEFINITION).getroot()
        images = []
        for image in manifest["images"]:
            path = folder / Path(image["file"]).name
            if path.stat().st_size != image["bytes"] or not image["format"].isalnum():
                raise ValueError(path.name)
            images.append((path, image["format"]))
        if len(images) != len(own_disks(domain)):
            raise ValueError(DEFINITION)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ElementTree.ParseError) as error:
        raise Failure("vms.damaged_export", folder=folder, cause=error) from error
    return domain, images
