"""Fitting the ranker and its calibration across many tables."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from deixis.assembly import SHORTLIST
from deixis.lab.cases import Case
from deixis.lab.judge import fits, is_right
from deixis.route.decision import Context
from deixis.route.evidence import Evidence
from deixis.route.index import Index
from deixis.route.network import Network
from deixis.route.rank import (
    RIVALRY,
    Ranked,
    Weights,
    candidate_features,
    candidate_rows,
    rivalry,
    shortlisted,
    table_features,
)
from deixis.route.read import Reading
from deixis.route.signals import Matrix, Query, softmax
from deixis.route.signals.examples import Examples
from deixis.table.model import Call
from deixis.train.networks import checking, choosing, fit, padded

# Sentences that the guards stop, or that become plans, say nothing of which tool is meant.
GUARDED = frozenset({"negation", "later", "exception"})


@dataclass
class Sample:
    case: Case
    group: str  # its set
    index: Index
    reading: Reading
    scores: dict[str, Matrix]  # by feature
    allowed: np.ndarray  # the entries left in the table
    weight: float
    _evidence: dict[tuple[int, bool], Evidence] = field(default_factory=dict)

    def evidence(self, column: int, costly: bool) -> Evidence:
        if (column, costly) not in self._evidence:
            self._evidence[column, costly] = self.index.evidence(column, self.reading, Context(), costly)
        return self._evidence[column, costly]

    def matrix(self, features: list[str]) -> Matrix:
        zero = np.zeros(len(self.allowed), np.float32)
        return np.array([self.scores.get(name, zero) for name in features]).T

    @property
    def accepted(self) -> np.ndarray:
        tools = _tools(self.case)
        return np.asarray(self.allowed & [entry.tool.id in tools for entry in self.index.entries])


def _tools(case: Case) -> set[str]:
    return {call.tool for call in (*case.accept, *case.exact)}


def samples(group: str, cases: Sequence[tuple[Case, Index]]) -> Iterator[Sample]:
    """Each case as it is; some with their tool taken away, on a small table, or where some tools have examples."""
    rng, weight = random.Random(0), min(1.0, (300 / len(cases)) ** 0.5)
    read = [(case, index, index.reader.read(case.text)) for case, index in cases if not case.plan and index.entries]
    read = [(case, index, reading) for case, index, reading in read if case.accept or not GUARDED & reading.cues.keys()]
    for case, index, reading in read:
        yield (sample := _sample(case, index, reading, weight, group))
        if case.accept and not index.examples and not sample.accepted.all() and rng.random() < 0.3:
            yield replace(sample, allowed=~sample.accepted, weight=0.4 * weight)
        if len(index.entries) > 20 and not index.examples and rng.random() < 0.4:
            few = np.isin(np.arange(len(index.entries)), rng.sample(range(len(index.entries)), rng.choice([1, 3, 8])))
            yield replace(sample, allowed=few | sample.accepted, weight=0.5 * weight)
    if len({id(index) for _, index, _ in read}) == 1 and not read[0][1].examples:
        rng.shuffle(read)
        third = len(read) // 3
        examples = [(case.accept[0].tool, reading) for case, _, reading in read[third:] if case.accept]
        taught = replace(read[0][1], examples=examples[: rng.choice([15, 60, 300])])
        yield from (_sample(case, taught, reading, 0.6 * weight, group) for case, _, reading in read[:third])


def _sample(case: Case, index: Index, reading: Reading, weight: float, group: str) -> Sample:
    query = Query(reading)
    rows = np.concatenate([signal.score(query) for signal in index.signals])
    scores = dict(zip(table_features(index.signals), rows, strict=True))
    return Sample(case, group, index, reading, scores, np.ones(len(index.entries), bool), weight)


def features_of(data: Sequence[Sample], name: str) -> list[str]:
    signals = [signal for signal in data[0].index.table_signals if name == "full" or not signal.costly]
    taught = ["bag_examples", "examples"][: 1 + (name == "full")]
    return [*table_features(signals), *(f"{signal}.{feature}" for signal in taught for feature in Examples.features)]


def _with_none(mask: np.ndarray) -> np.ndarray:
    return np.hstack([mask, ~mask.any(axis=1, keepdims=True)])


class Fitting:
    """One pass's training data, from which weights are fitted on any subset of the samples."""

    def __init__(self, data: Sequence[Sample], name: str) -> None:
        self.data, self.features, size = data, features_of(data, name), SHORTLIST[name]
        self.weights = np.array([sample.weight for sample in data], np.float32)
        matrices = [sample.matrix(self.features) for sample in data]
        self.shortlist = self._fit_shortlist(matrices)
        slopes = self.shortlist.linear / self.shortlist.scale
        self.evidence, rows, accepted, fitting, right = [], [], [], [], []
        for sample, matrix in zip(data, matrices, strict=True):
            near = shortlisted(np.where(sample.allowed, matrix @ slopes, -1e4), size)
            columns = [column for column in near if sample.allowed[column]]
            matched = [name == "full" and sample.index.is_worth_matching(near[column]) for column in columns]
            self.evidence.append(evidence := list(map(sample.evidence, columns, matched)))
            rows.append(candidate_rows(matrix[columns], evidence, int(sample.allowed.sum())))
            calls = [Call(one.draft.entry.tool.id, one.draft.args) for one in evidence]
            accepted.append(sample.accepted[columns])
            right.append(
                accepted[-1]
                & [
                    is_right(call, sample.case.exact, sample.case.table) and not one.draft.missing
                    for call, one in zip(calls, evidence, strict=True)
                ]
            )
            fitting.append(
                next(
                    (
                        mask
                        for mask in (
                            right[-1],
                            accepted[-1] & [fits(call, sample.case.accept, sample.case.table) for call in calls],
                        )
                        if mask.any()
                    ),
                    accepted[-1],
                )
            )
        self.rows, self.right = padded(rows, size), padded(right, size)
        self.real = padded([np.ones(len(row), bool) for row in rows], size)
        self.wanted = [_with_none(padded(masks, size)) for masks in (accepted, fitting)]

    def _fit_shortlist(self, matrices: list[Matrix]) -> Network:
        """A linear model, fitted against each case's 24 likeliest rivals."""
        rough = [
            at for at, name in enumerate(self.features) if name.endswith((".text", ".in_summary", ".head", ".verb"))
        ]
        rows, wanted = [], []
        for sample, matrix in zip(self.data, matrices, strict=True):
            if (accepted := sample.accepted).any():
                columns = np.argsort(-matrix[:, rough].sum(axis=1) - 100 * accepted)[:24]
                rows.append(matrix[columns])
                wanted.append(accepted[columns])
        real = padded([np.ones(len(row), bool) for row in rows], 24)
        slope = choosing([_with_none(padded(wanted, 24))], real, np.ones(len(rows), np.float32))
        return fit(
            self.features, padded(rows, 24), slope, np.arange(len(rows)), width=0, members=1, epochs=8, decay=0.05
        )

    def _fit_rank(self, cases: np.ndarray, members: int) -> Network:
        slope = choosing(self.wanted, self.real, self.weights)
        return fit(
            candidate_features(self.features), self.rows, slope, cases, width=32, members=members, epochs=10, decay=0.5
        )

    def fit(self, cases: np.ndarray, members: int = 5) -> Weights:
        """The check is fitted on rankings of sentences that their ranker had not seen."""
        folds = np.array([sum(map(ord, sample.case.text)) % 3 for sample in self.data])
        rows = np.zeros((len(self.data), 1, self.rows.shape[-1] + len(RIVALRY)), np.float32)
        right = np.zeros(len(self.data), np.float32)
        for fold in range(3):
            network = self._fit_rank(cases[folds[cases] != fold], 2)
            for at in cases[folds[cases] == fold]:
                own = self.rows[at][self.real[at]]
                *shares, none = softmax(np.append(network(network.standard(own)), np.float32(0))).tolist()
                ranked = sorted(map(Ranked, self.evidence[at], shares, own), key=lambda one: -one.probability)
                rows[at, 0] = np.concatenate([ranked[0].row, rivalry(ranked, none, self.data[at].index.likeness)])
                right[at] = self.right[at, np.argmax(shares)]
        features = [*candidate_features(self.features), *(f"rivalry.{name}" for name in RIVALRY)]
        kept = [at for at, name in enumerate(features) if _checks(name)]
        check = fit(
            [features[at] for at in kept],
            rows[:, :, kept],
            checking(right, self.weights),
            cases,
            width=16,
            members=members,
            epochs=10,
            decay=0.7,
        )
        return Weights(self.shortlist, self._fit_rank(cases, members), check)


def _checks(feature: str) -> bool:
    """The ranking already sums up how the candidates compare."""
    return not feature.endswith(".lead")


def save(networks: dict[str, Network], path: Path) -> None:
    arrays = {
        f"{name}.{part}": np.asarray(value) for name, one in networks.items() for part, value in asdict(one).items()
    }
    np.savez_compressed(path, allow_pickle=False, **arrays)
