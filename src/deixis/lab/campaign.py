"""The baseline, each variant alone, each pair and all together, on the same cases."""

from collections.abc import Sequence
from itertools import combinations

from deixis.assembly import recipe_of
from deixis.errors import DeixisError
from deixis.lab import seals
from deixis.lab.bench import Progress
from deixis.lab.cases import CaseSet
from deixis.lab.figures import changes, figures, judged
from deixis.lab.measure import Record, Rig, encoding_once, problems_of
from deixis.lab.runs import Lab, Run, load, save
from deixis.lab.variants import Setup, Variant, fingerprint
from deixis.models.encoder import load_encoder
from deixis.table.model import Json

MOST_VARIANTS = 16
# Of each arm's figures, in the campaign's own file. Its latency is not: its sentences were already encoded.
KEPT = ("passed", "done", "asked", "wrong", "model_calls", "model_seconds", "model_calls_reused", "model_skipped")

Arm = tuple[Variant, ...]
Opinions = dict[tuple[str, ...], Record]  # by set, case, the mechanism's decision and the models' settings


def arms_of(variants: Sequence[Variant], pairs: bool = True) -> list[Arm]:
    """Two models, or two cautions, are alternatives: they are never combined."""
    groups = [*combinations(variants, 2), tuple(variants)] if pairs else []
    arms: list[Arm] = [(), *((variant,) for variant in variants)]
    for group in groups:
        if group not in arms and not any(one.replaces & other.replaces for one, other in combinations(group, 2)):
            arms.append(group)
    return arms


def name_of(arm: Arm) -> str:
    return " + ".join(variant.name for variant in arm) or "baseline"


def campaign(
    lab: Lab,
    sets: Sequence[CaseSet],
    baseline: Setup,
    variants: Sequence[Variant],
    *,
    pairs: bool = True,
    seed: int = 0,
    fresh: bool = False,
    label: str = "",
    progress: Progress = lambda name, done, total: None,
) -> Run:
    """Each arm is saved as it ends, under a hash of all that it depends on, so the same command resumes."""
    if not 1 <= len(variants) <= MOST_VARIANTS:
        raise DeixisError(f"a campaign takes from 1 to {MOST_VARIANTS} variants")
    baseline.plus(variants).check(case.table for cases in sets for case in cases.cases)
    sets = [development(lab, cases) for cases in sets]
    arms = arms_of(variants, pairs)
    setups = [baseline.plus(arm).seeded(seed) for arm in arms]
    whole = Run.start("campaign", sets, setups[0], label)
    whole.setup["seed"] = seed
    opinions: Opinions = {}
    runs: list[Run] = []
    tunings = {recipe_of(setup.routing.variants).tuned for setup in setups}
    with encoding_once(load_encoder(tuned, slim) for tuned in tunings for slim in (False, True)):
        for number, (arm, setup) in enumerate(zip(arms, setups, strict=True), 1):
            run, title = Run.start("arm", sets, setup, name_of(arm)), f"[{number}/{len(arms)}] {name_of(arm)}"
            run.id = fingerprint(run.sets, run.setup, run.code["digest"])
            file = lab.folder / "arms" / f"{run.id}.json"
            if file.exists() and not fresh and (kept := load(file, Run)).valid:
                run = kept
                progress(f"{title}: already measured", 1, 1)
            else:
                _measure(run, sets, setup, opinions, title, progress)
                save(file, run)
            if not run.valid:
                whole.problems = [f"{run.label}: {problem}" for problem in run.problems]
                break
            settings = setup.model_digest
            opinions |= {(one["set"], one["id"], one["digest"], settings): one for one in run.records}
            runs.append(run)
    if whole.valid:
        whole.figures, whole.records, whole.arms = runs[0].figures, runs[0].records, _compared(arms, runs)
    save(lab.file(whole), whole)
    return whole


def development(lab: Lab, cases: CaseSet) -> CaseSet:
    if (seal := seals.seal_of(lab, cases.path)) and not seal.opened:
        if not seal.measured:
            raise DeixisError(f"{cases.name} is sealed and not yet measured; `deixis lab unseal` gives that up")
        seal = seals.open_seal(lab, cases.path, seal, "it was measured a second time")
    return seals.as_development(cases, seal)


def _measure(
    run: Run, sets: Sequence[CaseSet], setup: Setup, opinions: Opinions, title: str, progress: Progress
) -> None:
    """The models are asked only about a decision that they have not yet been shown."""
    asked = [(cases, case) for cases in sets for case in cases.cases]
    modelled, settings, awake, reused = bool(setup.tiers), setup.model_digest, False, 0
    with Rig(setup.without_models()) as mechanism, Rig(setup) as whole:
        for done, (cases, case) in enumerate(asked, 1):
            record = mechanism.ask(cases, case)
            if modelled and record["outcome"] != "error":
                digest = record["digest"]
                if known := opinions.get((record["set"], record["id"], digest, settings)):
                    record, reused = known, reused + sum(attempt["called"] for attempt in known["attempts"])
                elif not awake and (problems := whole.wake()):
                    run.problems = problems
                    return
                else:
                    record, awake = whole.ask(cases, case), True
                    record["digest"] = digest
            run.records.append(record)
            progress(title, done, len(asked))
    run.problems = problems_of(run.records)
    if run.valid:
        run.figures = figures(run.records) | {"model_calls_reused": reused, "model_skipped": modelled and not awake}


def _compared(arms: Sequence[Arm], runs: Sequence[Run]) -> list[Json]:
    verdicts = judged([changes(runs[0].records, run.records) for run in runs])
    alone = {arm[0].name: one for arm, one in zip(arms, verdicts, strict=True) if len(arm) == 1}
    compared = []
    for arm, run, verdict in zip(arms, runs, verdicts, strict=True):
        separately = {case for variant in arm for case in alone[variant.name]["won"]}
        together = [case for case in verdict["won"] if case not in separately]
        best = max([0, *(alone[variant.name]["gain"] for variant in arm)])
        compared.append(
            {"name": run.label, "variants": [one.name for one in arm], "digests": sorted(one.digest for one in arm)}
            | {"run": run.id, "models": [tier["name"] for tier in run.setup["models"]]}
            | {key: run.figures[key] for key in KEPT if key in run.figures}
            | verdict
            | {"won_only_together": together, "only_together": bool(together) and verdict["gain"] > best == 0}
        )
    return compared
