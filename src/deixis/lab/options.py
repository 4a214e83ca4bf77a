"""From the command line's flags to the lab folder, the sets and the setup."""

import argparse
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from deixis.assembly import VARIANTS
from deixis.config import Config
from deixis.errors import DeixisError
from deixis.front.options import open_assistant, open_config
from deixis.lab.cases import SHIPPED, CaseSet, load_set, table_beside
from deixis.lab.figures import FIGURES
from deixis.lab.runs import Lab, Run
from deixis.lab.variants import Setup, read_variants
from deixis.paths import state_dir
from deixis.setup import read_routing
from deixis.table.files import load_table
from deixis.table.model import Table

DEMO_SETS = {"demo": SHIPPED / "dev.yaml", "demo-held-out": SHIPPED / "held-out.yaml"}
GATED = (*FIGURES, "p50_ms", "p95_ms", "model_calls")


def path_of(name: str) -> Path:
    return DEMO_SETS.get(name) or Path(name).expanduser().absolute()


def lab_of(options: argparse.Namespace) -> Lab:
    return Lab(Path(options.lab).expanduser() if options.lab else state_dir() / "lab")


class Subject:
    """What a command is about. The owner's servers are only asked for their tools and names, and only if needed."""

    def __init__(self, options: argparse.Namespace) -> None:
        if not options.tools and (options.inventory or options.examples):
            raise DeixisError("--inventory and --examples go with --tools")
        self._names: list[str] = getattr(options, "sets", [])
        self._variants = read_variants(options.variant)
        demo = options.demo or (not options.config and any(name in DEMO_SETS for name in self._names))
        self._options = argparse.Namespace(**vars(options) | {"demo": demo, "variant": []})

    @cached_property
    def _config(self) -> Config:
        return open_config(self._options)

    @cached_property
    def setup(self) -> Setup:
        named = [variant.name for variant in self._variants if variant.name in VARIANTS and not variant.piece.path]
        return Setup(self._config, read_routing(self._config, named, self._options.caution)).plus(self._variants)

    @cached_property
    def _given(self) -> Table | None:
        options = self._options
        return load_table(options.tools, options.inventory, options.examples) if options.tools else None

    @cached_property
    def _live(self) -> tuple[Table, str, str | None]:
        with open_assistant(self._options) as assistant:
            assistant.catalog.survey()
            for name, cause in assistant.catalog.problems.items():
                raise DeixisError(f"{name} is down, so the table is incomplete and nothing was measured: {cause}")
            return assistant.router().table, assistant.language, assistant.area

    @property
    def table(self) -> Table:
        return self._given or self._live[0]

    def sets(self) -> list[CaseSet]:
        sets = [self._set(path) for path in dict.fromkeys(map(path_of, self._names))]
        for cases in sets:
            if sum(other.name == cases.name for other in sets) > 1:
                raise DeixisError(f"two sets are called {cases.name}: rename one")
        return sets

    def _set(self, path: Path) -> CaseSet:
        if not path.is_file():
            raise DeixisError(f"there is no set {path}; give a .csv, .yaml or .jsonl file, or {' or '.join(DEMO_SETS)}")
        options = self._options
        live = options.live or options.demo or options.mcp or options.functions
        if table := self._given or (None if live else table_beside(path)):
            return load_set(path, table)
        table, language, area = self._live
        return replace(load_set(path, table), language=language, area=area)


def limit(written: str) -> tuple[str, float]:
    """The value of --min or --max."""
    found = re.fullmatch(r"(\w+)=(\d+(?:\.\d+)?)%?", written)
    if not found or found[1] not in GATED:
        raise argparse.ArgumentTypeError(f"expected FIGURE=NUMBER, with one of {', '.join(GATED)}")
    return found[1], float(found[2])


def breaches(run: Run, options: argparse.Namespace) -> list[str]:
    """Why this run fails the gate. A figure that was not measured does not pass."""
    if not run.valid:
        return [f"run {run.id} is invalid"]
    found = []
    for side, limits, sign in (("under", options.min, 1), ("over", options.max, -1)):
        for name, bound in limits:
            figure = run.figures.get(name)
            value, unit = (100 * figure["hits"] / figure["of"], "%") if isinstance(figure, dict) else (figure, "")
            if value is None:
                found.append(f"no case of this run counts for {name}")
            elif sign * value < sign * bound:
                found.append(f"{name} is {round(value, 2):g}{unit}, {side} {bound:g}{unit}")
    return found
