"""Refitting the ranker on labelled sets, and checking it on tables that it was not fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from deixis.assembly import SHORTLIST, Recipe, decider_of
from deixis.indexing import build_index
from deixis.lab.cases import Case
from deixis.lab.judge import marks
from deixis.route.decide import Decider
from deixis.route.decision import Abstain, AskWhich, Context, Decision, Propose
from deixis.route.network import Network
from deixis.route.plan import decide_sentence
from deixis.route.rank import Weights
from deixis.table.model import Call
from deixis.train.ranker import Fitting, samples, save

FOLDS = 3


def fold_of(case: Case) -> int:
    """Cases on the same tools are left out together."""
    return crc32(" ".join(sorted(case.table.tools)).encode()) % FOLDS


def _outcome(decision: Decision) -> tuple[str, list[Call]]:
    if isinstance(decision, Abstain):
        return "none", []
    if isinstance(decision, Propose):
        return "call", [step.call for step in decision.steps]
    return "ask", [(decision.candidates[0] if isinstance(decision, AskWhich) else decision.candidate).call]


class Refit:
    def __init__(self, sets: Mapping[str, Sequence[Case]], tuned: bool = True) -> None:
        tables = {id(case.table): case.table for cases in sets.values() for case in cases}
        indexes = {key: build_index(table, tuned) for key, table in tables.items()}
        folds = {id(case.table): fold_of(case) for cases in sets.values() for case in cases}
        self._cases = {
            name: [(case, indexes[id(case.table)], folds[id(case.table)]) for case in cases]
            for name, cases in sets.items()
        }
        data = [one for name, cases in self._cases.items() for one in samples(name, [case[:2] for case in cases])]
        self._folds = np.array([folds[id(one.case.table)] for one in data])
        self._fittings = {name: Fitting(data, name) for name in SHORTLIST}

    def weights(self, without: int | None = None) -> dict[str, Weights]:
        """Fitted on every table, or on all but one fold's."""
        cases = np.flatnonzero(self._folds != without)
        return {name: fitting.fit(cases, 5 if without is None else 3) for name, fitting in self._fittings.items()}

    def check(self) -> Iterator[str]:
        """Each set's figures, decided with weights that saw none of its table."""
        weights = [self.weights(without=fold) for fold in range(FOLDS)]
        deciders: dict[int, Decider] = {}
        for name, cases in self._cases.items():
            found = []
            for case, index, fold in cases:
                if id(index) not in deciders:
                    deciders[id(index)] = decider_of(Recipe(), weights[fold].__getitem__, index)
                decision = decide_sentence(deciders[id(index)], index.reader.read(case.text), Context(), explain=False)
                found.append(marks(case, *_outcome(decision)))
            shares = {
                key: [one[key] for one in found if key in one] for key in ("tool", "first", "done", "held", "wrong")
            }
            yield f"{name}: " + "  ".join(f"{key} {sum(hits)}/{len(hits)}" for key, hits in shares.items() if hits)

    def write(self, folder: Path) -> None:
        networks: dict[str, Network] = {
            f"{name}.{part}": network
            for name, weights in self.weights().items()
            for part, network in vars(weights).items()
        }
        save(networks, folder / "ranker.npz")
