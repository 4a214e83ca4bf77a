"""One measurement of some sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from deixis.errors import DeixisError
from deixis.lab import seals
from deixis.lab.cases import CaseSet
from deixis.lab.figures import changes, figures, judged
from deixis.lab.leaks import find_leaks
from deixis.lab.measure import Rig, problems_of
from deixis.lab.runs import Lab, Run, save
from deixis.lab.variants import Setup

Progress = Callable[[str, int, int], None]  # what is being measured, the cases done, and how many there are


def bench(
    lab: Lab,
    sets: Sequence[CaseSet],
    setup: Setup,
    *,
    kind: str = "bench",
    label: str = "",
    looking: bool = False,
    without_leaks: bool = False,
    progress: Progress = lambda name, done, total: None,
) -> Run:
    """`looking`: the failures will be shown, which opens any seal. An invalid run neither spends nor opens one."""
    setup.check(case.table for cases in sets for case in cases.cases)
    found = [seals.seal_of(lab, cases.path) for cases in sets]
    after = [seal and _spent(seal, looking) for seal in found]
    sets = [_admitted(cases, seal, setup, without_leaks) for cases, seal in zip(sets, after, strict=True)]
    if len({cases.secret for cases in sets}) > 1:
        raise DeixisError("measure sealed sets apart from development sets")
    run = Run.start(kind, sets, setup, label)
    asked = [(cases, case) for cases in sets for case in cases.cases]
    with Rig(setup) as rig:
        run.problems = rig.wake()
        for done, (cases, case) in enumerate(asked if run.valid else (), 1):
            run.records.append(rig.ask(cases, case))
            progress(run.subject, done, len(asked))
    run.problems += problems_of(run.records)
    if run.valid:
        run.figures = figures(run.records)
    if run.sealed or (not run.valid and any(seal and not seal.opened for seal in found)):
        run.records = []
    elif run.valid and (previous := lab.latest(sets, [kind])):
        run.change = judged([changes(previous.records, run.records)])[0] | {"since": previous.id}
    save(lab.file(run), run)
    for cases, seal in zip(sets, after, strict=True):
        if seal and run.valid:
            seals.keep(lab, cases.path, replace(seal, measured=seal.measured or run.id))
    return run


def _spent(seal: seals.Seal, looking: bool) -> seals.Seal:
    why = "its failures were looked at" if looking else "it was measured a second time" if seal.measured else ""
    return replace(seal, opened=seal.opened or why)


def _admitted(cases: CaseSet, seal: seals.Seal | None, setup: Setup, without_leaks: bool) -> CaseSet:
    """Examples and rules may have been added since the set was sealed, so the leak check runs again."""
    if seal is None or seal.opened:
        return seals.as_development(cases, seal)
    kept = seals.without(cases, seal.left_out)
    kept = seals.clean(kept, find_leaks(kept, setup), without_leaks)
    left = len(cases.cases) - len(kept.cases)
    return replace(kept, secret=True, note=f"{left} leaked and left out" if left else "")
