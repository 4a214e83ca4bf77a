"""The lab folder: one versioned JSON file for each run, with all that it was measured on."""

import hashlib
import os
import platform
import secrets
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import deixis
from deixis.consult.stored import read_json, write_json
from deixis.errors import DeixisError
from deixis.lab.cases import CaseSet
from deixis.lab.measure import Record
from deixis.lab.variants import Setup, fingerprint
from deixis.table.model import Json

FORMAT = 1
Stored = TypeVar("Stored")

_PACKAGE = Path(deixis.__file__).parent


def save(file: Path, stored: object) -> None:
    write_json(file, FORMAT, vars(stored))


def load(file: Path, shape: type[Stored]) -> Stored:
    declared: Any = shape
    return shape(**read_json(file, FORMAT, {one.name for one in fields(declared)}))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass
class Run:
    id: str
    kind: str  # bench, mechanism, campaign, or arm: one assembly of a campaign
    time: str
    label: str
    sets: list[Json]
    setup: Json
    code: Json
    machine: Json
    problems: list[str] = field(default_factory=list)  # technical failures; with any, there are no figures
    figures: Json = field(default_factory=dict)  # of a campaign, its baseline's
    change: Json = field(default_factory=dict)  # since the last run of the same sets
    arms: list[Json] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)  # none for a sealed set

    @classmethod
    def start(cls, kind: str, sets: Sequence[CaseSet], setup: Setup, label: str = "") -> "Run":
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        return cls(name, kind, now(), label, list(map(described, sets)), setup.describe(), code(), machine())

    @property
    def valid(self) -> bool:
        return not self.problems

    @property
    def sealed(self) -> bool:
        return all(one["standing"] == "sealed" for one in self.sets)

    @property
    def data(self) -> list[str]:
        """Runs can be compared case by case when this is equal."""
        return sorted(one["sha256"] for one in self.sets)

    @property
    def subject(self) -> str:
        return ", ".join(one["name"] for one in self.sets)

    def summary(self) -> Json:
        """What --json prints: the figures at the top level, and no trace."""
        rest = {key: value for key, value in vars(self).items() if key not in ("figures", "records")}
        return self.figures | {"version": FORMAT, "valid": self.valid} | rest


def described(cases: CaseSet) -> Json:
    return {
        "name": cases.name,
        "sha256": cases.digest,
        "table": fingerprint(cases.table.fingerprint, cases.language, cases.area),
        "cases": len(cases.cases),
        "standing": "sealed" if cases.secret else "development",
        "note": cases.note,
    }


@dataclass(frozen=True)
class Lab:
    folder: Path

    def file(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.id}.json"

    def runs(self) -> list[Run]:
        """Oldest first."""
        return sorted((load(file, Run) for file in self.folder.glob("runs/*.json")), key=lambda run: run.time)

    def find(self, name: str | None) -> Run:
        """By id or by file; without either, the latest."""
        if name:
            return load(Path(name) if name.endswith(".json") else self.folder / "runs" / f"{name}.json", Run)
        if not (runs := self.runs()):
            raise DeixisError(f"there is no run in {self.folder}; start with `deixis lab bench demo`")
        return runs[-1]

    def latest(self, sets: Sequence[CaseSet], kinds: Sequence[str]) -> Run | None:
        """The last valid run of these very sets that kept its cases."""
        data = sorted(one.digest for one in sets)
        found = [run for run in self.runs() if run.data == data and run.kind in kinds and run.valid and run.records]
        return found[-1] if found else None


@cache
def code() -> Json:
    """The release, the commit when it runs from a checkout, and a hash of the code and packs as they are."""
    content = hashlib.sha256()
    for file in sorted(_PACKAGE.rglob("*")):
        if file.suffix in (".py", ".toml", ".npz"):
            content.update(file.read_bytes())
    commit = None
    if (_PACKAGE.parents[1] / ".git").exists():
        with suppress(OSError, subprocess.SubprocessError):
            command = ["git", "-C", str(_PACKAGE), "--no-optional-locks", "describe", "--always", "--dirty"]
            commit = subprocess.check_output([*command, "--exclude=*"], text=True, stderr=subprocess.DEVNULL).strip()
    return {"release": version("deixis"), "commit": commit, "digest": content.hexdigest()[:16]}


@cache
def machine() -> Json:
    import psutil

    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "python": platform.python_version(),
    }
