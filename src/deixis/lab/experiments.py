"""Hypotheses: the gain that a change is expected to bring, written down before it is measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from deixis.errors import DeixisError
from deixis.lab.cases import CaseSet
from deixis.lab.figures import changes, judged
from deixis.lab.runs import Lab, Run, load, now, save
from deixis.lab.variants import Variant
from deixis.table.model import Json


@dataclass
class Experiment:
    name: str
    why: str
    expected: int  # cases won, less those lost
    time: str
    subject: str
    data: list[str]
    variants: list[str]
    digests: list[str]
    baseline: str  # without variants, the run that the change is measured against
    result: Json = field(default_factory=dict)

    @property
    def outcome(self) -> str:
        if not self.result:
            return "not measured yet"
        gain = self.result["gain"]
        met = gain <= self.expected if self.expected < 0 else gain >= self.expected
        return f"measured {gain:+d}: {'as expected' if met else 'short of it'}, {self.result['verdict']}"


def experiments(lab: Lab) -> list[Experiment]:
    return sorted((load(file, Experiment) for file in lab.folder.glob("experiments/*.json")), key=lambda one: one.time)


def register(
    lab: Lab, name: str, sets: Sequence[CaseSet], expected: int, why: str, variants: Sequence[Variant]
) -> Experiment:
    if (file := _file(lab, name)).exists():
        raise DeixisError(f"experiment {name} is already registered, and cannot be changed")
    data, digests = sorted(cases.digest for cases in sets), sorted(variant.digest for variant in variants)
    if abs(expected) > (size := sum(len(cases.cases) for cases in sets)):
        raise DeixisError(f"the gain is in cases, and there are only {size}")
    before = None if variants else lab.latest(sets, ["bench", "mechanism"])
    if not variants and before is None:
        raise DeixisError("name the variants to try, or bench these sets before you make the change")
    for run in lab.runs() if variants else ():
        tried = [run.setup["pieces"], *(arm["digests"] for arm in run.arms)]
        if run.data == data and run.valid and digests in tried:
            raise DeixisError(f"run {run.id} already measured this: a hypothesis comes first")
    subject, names = ", ".join(cases.name for cases in sets), [variant.name for variant in variants]
    experiment = Experiment(name, why, expected, now(), subject, data, names, digests, before.id if before else "")
    save(file, experiment)
    return experiment


def awaited(lab: Lab, name: str, sets: Sequence[CaseSet]) -> Experiment:
    """The experiment that a bench of these sets is about to settle."""
    if not _file(lab, name).exists():
        raise DeixisError(f"there is no experiment {name}: register it first, with `deixis lab expect`")
    experiment = load(_file(lab, name), Experiment)
    if experiment.result:
        raise DeixisError(f"experiment {name} was already {experiment.outcome}")
    if experiment.variants:
        raise DeixisError(f"experiment {name} tries variants: `deixis lab campaign` measures it")
    if experiment.data != sorted(cases.digest for cases in sets):
        raise DeixisError(f"experiment {name} is about {experiment.subject}, as it was then")
    return experiment


def settle(lab: Lab, run: Run, named: Experiment | None = None) -> list[Experiment]:
    """Record the result of the named experiment, and of those whose variants this campaign tried."""
    results = []
    if named and run.valid:
        results.append((named, judged([changes(lab.find(named.baseline).records, run.records)])[0]))
    for experiment in experiments(lab):
        if experiment.variants and not experiment.result and experiment.data == run.data:
            results += [(experiment, arm) for arm in run.arms if arm["digests"] == experiment.digests][:1]
    for experiment, found in results:
        kept = {key: found[key] for key in ("gain", "won", "lost", "more_wrong", "p_corrected", "verdict")}
        experiment.result = kept | {"run": run.id}
        save(_file(lab, experiment.name), experiment)
    return [experiment for experiment, _ in results]


def _file(lab: Lab, name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise DeixisError("an experiment's name is up to 60 letters, digits and dashes")
    return lab.folder / "experiments" / f"{name}.json"
