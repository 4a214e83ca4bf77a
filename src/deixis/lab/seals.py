"""Sealed sets. A seal lies beside its set and in the lab folder; once either says that it is open, it is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from deixis.errors import DeixisError
from deixis.lab.cases import SHIPPED, CaseSet, digest_of
from deixis.lab.leaks import Leak, find_leaks
from deixis.lab.runs import Lab, load, now, save
from deixis.lab.variants import Setup, fingerprint


@dataclass(frozen=True)
class Seal:
    name: str
    sha256: str
    place: str  # a hash of the set's path, by which an edited set is still known
    time: str
    left_out: list[str] = field(default_factory=list)  # the ids of the cases that leaked
    measured: str = ""  # the id of its one run
    opened: str = ""  # why it is now a development set


def all_seals(lab: Lab) -> list[Seal]:
    return [load(file, Seal) for file in sorted(lab.folder.glob("seals/*.json"))]


def seal_of(lab: Lab, path: Path) -> Seal | None:
    """The set's seal, opened first if the set was edited."""
    digest, place = digest_of(path), fingerprint(path.resolve())
    found = [seal for seal in all_seals(lab) if digest == seal.sha256 or place == seal.place]
    found += [load(_beside(path), Seal)] if _beside(path).exists() else []
    if not found:
        return None
    seal = max(found, key=lambda one: (bool(one.opened), bool(one.measured)))
    return open_seal(lab, path, seal, "it was edited") if seal.sha256 != digest else seal


def keep(lab: Lab, path: Path, seal: Seal) -> Seal:
    seal = replace(seal, place=fingerprint(path.resolve()))
    save(lab.folder / "seals" / f"{seal.sha256[:16]}-{seal.place}.json", seal)
    if path.parent != SHIPPED:
        save(_beside(path), seal)
        _beside(path).chmod(0o644)  # it goes wherever the set goes
    return seal


def open_seal(lab: Lab, path: Path, seal: Seal, why: str) -> Seal:
    return seal if seal.opened else keep(lab, path, replace(seal, opened=why))


def seal_set(lab: Lab, cases: CaseSet, setup: Setup, against: Sequence[str], without_leaks: bool) -> Seal:
    if old := seal_of(lab, cases.path):
        state = f"a development set for good: {old.opened}" if old.opened else "already sealed"
        raise DeixisError(f"{cases.name} is {state}")
    if any(cases.digest in run.data and run.valid for run in lab.runs()):
        raise DeixisError(f"{cases.name} was already measured, so it is a development set: write new sentences")
    leaks = find_leaks(cases, setup, against)
    clean(cases, leaks, without_leaks)
    return keep(lab, cases.path, Seal(cases.name, cases.digest, "", now(), [leak.case.id for leak in leaks]))


def clean(cases: CaseSet, leaks: Sequence[Leak], without_leaks: bool) -> CaseSet:
    """The set without these cases; an error unless that was asked for."""
    if leaks and (not without_leaks or len(leaks) == len(cases.cases)):
        causes = "; ".join(f"{count}: {cause}" for cause, count in Counter(leak.cause for leak in leaks).items())
        raise DeixisError(
            f"{cases.name}: {len(leaks)} of {len(cases.cases)} sentences leak ({causes}). "
            "`deixis lab leaks` lists them; --without-leaks leaves them out"
        )
    return without(cases, [leak.case.id for leak in leaks])


def without(cases: CaseSet, ids: Sequence[str]) -> CaseSet:
    return replace(cases, cases=tuple(case for case in cases.cases if case.id not in ids))


def as_development(cases: CaseSet, seal: Seal | None) -> CaseSet:
    return replace(cases, note=f"once sealed, but {seal.opened}") if seal else cases


def _beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.seal")
