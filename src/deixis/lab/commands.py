"""What each action of `deixis lab` does."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.front.screen import print_json
from deixis.lab import experiments, seals, show
from deixis.lab.bench import bench
from deixis.lab.campaign import campaign
from deixis.lab.check import check_table
from deixis.lab.formats import read_rows
from deixis.lab.leaks import SHORTEST, find_leaks
from deixis.lab.options import Subject, breaches, lab_of, path_of
from deixis.lab.report import write_report
from deixis.lab.runs import Run
from deixis.lab.variants import BUILT_IN, read_variants


def _check(options: Namespace) -> int:
    subject = Subject(options)
    subject.setup.check([subject.table])
    router = subject.setup.routing.build(subject.setup.table(subject.table))
    if not router.table.tools:
        raise DeixisError("the table has no tool; see `deixis doctor`")
    found = check_table(router)
    if options.json:
        print_json({"tools": len(router.table.tools), "weaknesses": list(map(asdict, found))})
    else:
        show.weaknesses(found, len(router.table.tools))
    return Exit.OK


def _bench(options: Namespace) -> int:
    lab, subject = lab_of(options), Subject(options)
    sets = subject.sets()
    awaited = experiments.awaited(lab, options.experiment, sets) if options.experiment else None
    if awaited and any((seal := seals.seal_of(lab, one.path)) and not seal.opened for one in sets):
        raise DeixisError("an experiment is measured on development sets")
    run = bench(
        lab,
        sets,
        subject.setup if options.action == "bench" else subject.setup.without_models(),
        kind=options.action,
        label=options.label or options.experiment or "",
        looking=options.failures,
        without_leaks=options.without_leaks,
        progress=show.counter,
    )
    settled = experiments.settle(lab, run, awaited)
    if options.json:
        failed = {"failed": [record for record in run.records if record["failure"]]} if options.failures else {}
        print_json(run.summary() | failed)
    else:
        show.run(run, settled)
        if options.failures and run.valid:
            print()
            show.failures(run.records)
    return _gate(run, options)


def _gate(run: Run, options: Namespace) -> int:
    for breach in (found := breaches(run, options)):
        print(f"deixis: {breach}", file=sys.stderr)
    return Exit.FAILED if found else Exit.OK


def _failures(options: Namespace) -> int:
    run = lab_of(options).find(options.run)
    if run.sealed:
        raise DeixisError(f"run {run.id} kept totals only; `deixis lab bench SET --failures` opens its seal for good")
    if not run.valid and not options.case:
        raise DeixisError(f"run {run.id} is invalid: {'; '.join(run.problems)}")
    if options.case:
        records = [one for one in run.records if options.case in (one["id"], f"{one['set']}:{one['id']}")]
        if not records:
            raise DeixisError(f"run {run.id} has no case {options.case}")
    else:
        records = [record for record in run.records if record["failure"]]
    if options.json:
        print_json(records)
    else:
        (show.traces if options.case else show.failures)(records)
    return Exit.OK


def _variants(options: Namespace) -> int:
    if options.json:
        print_json(BUILT_IN)
    else:
        show.rows(("Variant", "What it changes"), BUILT_IN.items())
    return Exit.OK


def _expect(options: Namespace) -> int:
    subject, variants = Subject(options), read_variants(options.tried)
    sets = subject.sets()
    subject.setup.plus(variants).check(case.table for cases in sets for case in cases.cases)
    one = experiments.register(lab_of(options), options.name, sets, options.gain, options.why, variants)
    way = "A campaign with its variants" if variants else f"Once the change is made, `bench --experiment {one.name}`"
    print(f"Registered {one.name}: {one.expected:+d} cases on {one.subject}. {way} records the result.")
    return Exit.OK


def _campaign(options: Namespace) -> int:
    lab, subject, variants = lab_of(options), Subject(options), read_variants(options.tried)
    try:
        run = campaign(
            lab,
            subject.sets(),
            subject.setup,
            variants,
            pairs=not options.alone,
            seed=options.seed,
            fresh=options.fresh,
            label=options.label,
            progress=show.steps,
        )
    except KeyboardInterrupt:
        print("\nInterrupted: the same command resumes.", end="", file=sys.stderr)
        raise
    settled = experiments.settle(lab, run)
    if options.json:
        print_json(run.summary())
    else:
        show.campaign(run, settled)
    return Exit.OK if run.valid else Exit.FAILED


def _experiments(options: Namespace) -> int:
    found = experiments.experiments(lab_of(options))
    if options.json:
        print_json(list(map(asdict, found)))
    elif found:
        lines = [(one.name, one.subject, f"{one.expected:+d}", one.outcome, one.why) for one in found]
        show.rows(("Experiment", "On", "Expected", "Result", "Why"), lines)
    else:
        print("No experiment yet: `deixis lab expect` registers one.")
    return Exit.OK


def _tuned_on(options: Namespace) -> list[str]:
    return [str(row.get("text", "")) for name in options.against for _, row in read_rows(path_of(name))]


def _leaks(options: Namespace) -> int:
    lab, subject, against, found = lab_of(options), Subject(options), _tuned_on(options), []
    for cases in (sets := subject.sets()):
        leaks = find_leaks(cases, subject.setup, against)
        if options.show and leaks and (seal := seals.seal_of(lab, cases.path)):
            seals.open_seal(lab, cases.path, seal, "its sentences were looked at")
        for leak in leaks:
            quoted = {"text": leak.case.text, "source": leak.source} if options.show else {}
            found.append({"set": cases.name, "id": leak.case.id, "cause": leak.cause} | quoted)
    total = sum(len(cases.cases) for cases in sets)
    if options.json:
        print_json({"cases": total, "leaks": found})
    else:
        if found:
            show.rows([key.capitalize() for key in found[0]], [list(one.values()) for one in found])
        print(f"{len(found)} of {total} sentences leak. Under {SHORTEST} words, only rules and your examples count.")
    return Exit.FAILED if found else Exit.OK


def _seal(options: Namespace) -> int:
    subject, against = Subject(options), _tuned_on(options)
    for cases in subject.sets():
        seal = seals.seal_set(lab_of(options), cases, subject.setup, against, options.without_leaks)
        left = f" ({len(seal.left_out)} more leaked, and are left out)" if seal.left_out else ""
        print(f"Sealed {seal.name}: {len(cases.cases) - len(seal.left_out)} cases{left}, SHA-256 {seal.sha256[:16]}…")
    return Exit.OK


def _unseal(options: Namespace) -> int:
    lab = lab_of(options)
    for path in map(path_of, options.sets):
        if not (seal := seals.seal_of(lab, path)):
            raise DeixisError(f"{path} was never sealed")
        print(
            f"{seal.name} is a development set for good: {seals.open_seal(lab, path, seal, 'it was unsealed').opened}."
        )
    return Exit.OK


def _report(options: Namespace) -> int:
    lab = lab_of(options)
    latest = lab.find(None)
    file = Path(options.out).expanduser() if options.out else lab.folder / "reports" / "report.html"
    write_report(lab, file)
    print(file)
    return _gate(latest, options) if options.min or options.max else Exit.OK


ACTIONS: dict[str, Callable[[Namespace], int]] = {
    "check": _check,
    "bench": _bench,
    "mechanism": _bench,
    "failures": _failures,
    "variants": _variants,
    "expect": _expect,
    "campaign": _campaign,
    "experiments": _experiments,
    "leaks": _leaks,
    "seal": _seal,
    "unseal": _unseal,
    "report": _report,
}
