"""How long the lab takes on 172 sentences, over two real tables of 79 and 46 tools."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from deixis.config import Config
from deixis.lab.bench import bench
from deixis.lab.campaign import campaign
from deixis.lab.cases import load_set
from deixis.lab.runs import Lab
from deixis.lab.variants import Setup, read_variants
from deixis.setup import Routing

SETS = Path(__file__).parents[1] / "sets" / "fit"
SENTENCES = 172
VARIANTS = ("no-words", "no-actions", "no-paraphrases", "no-encoder", "always-encode", "cautious")


def timed(label, action, target):
    began, spent = time.perf_counter(), time.process_time()
    run = action()
    seconds, spent = time.perf_counter() - began, time.process_time() - spent
    if not run.valid:
        raise SystemExit(f"{label}: {run.problems}")
    print(f"{label:52} {seconds:6.1f} s ({spent:.1f} s of CPU)   target: under {target}")


def main(lab):
    first, second = (load_set(SETS / name / "cases.jsonl") for name in ("containers", "desk"))
    sets = [first, replace(second, cases=second.cases[: SENTENCES - len(first.cases)])]
    setup = Setup(Config(), Routing())
    for cases in sets:  # loads the encoder and the packs, and encodes the tables
        setup.routing.build(cases.table)
    timed(f"mechanism run, {SENTENCES} sentences", lambda: bench(lab, sets, setup, kind="mechanism"), 5)
    variants = read_variants(VARIANTS)
    timed("campaign of 6 variants and their pairs (23 runs)", lambda: campaign(lab, sets, setup, variants), 120)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Lab(Path(folder)))
