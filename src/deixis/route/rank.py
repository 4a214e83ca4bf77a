"""From signals to probabilities: shortlist, bind, weigh, and say how sure the best call is."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from deixis.route.bind.draft import Draft
from deixis.route.evidence import BINDING, MATCHER, SENTENCE, Evidence, sentence_features
from deixis.route.network import Fed, Network
from deixis.route.signals import Matrix, Query, Signal, softmax
from deixis.table.model import Json

_FAR = 2.4  # in log-odds
RIVALRY = ("probability", "none", "second", "twins", "second_complete", "same_values", "same_server")


@dataclass(frozen=True)
class Weights:
    shortlist: Network
    rank: Network  # a candidate's score, against 0 for "no tool"
    check: Network  # the log-odds that the best candidate's call is exactly right


@dataclass(frozen=True)
class Ranked:
    evidence: Evidence
    probability: float
    row: Matrix


@dataclass(frozen=True)
class Ranking:
    candidates: list[Ranked]  # best first
    none: float
    sureness: float  # that the first is right, arguments included


def table_features(signals: Sequence[Signal]) -> list[str]:
    return [f"{signal.name}.{feature}" for signal in signals for feature in signal.features]


def candidate_features(table: Sequence[str]) -> list[str]:
    own = [*table, *(f"binding.{name}" for name in BINDING), *(f"matcher.{name}" for name in MATCHER)]
    return [*own, *(f"{name}.lead" for name in own), *(f"sentence.{name}" for name in SENTENCE)]


def shortlisted(scores: Matrix, size: int) -> dict[int, bool]:
    """The best few, and whether each is a contender. One that is far behind is not worth binding, but for the
    runner-up, which the best is compared with.
    """
    best = np.argsort(-scores, kind="stable")[:size].tolist()
    near = (scores[best] > scores[best[0]] - _FAR).tolist()
    return {column: near[place] for place, column in enumerate(best) if place < 2 or near[place]}


def candidate_rows(scores: Matrix, evidence: Sequence[Evidence], table_size: int) -> Matrix:
    """For each candidate its features, how each leads the best rival's, and the sentence's."""
    own = np.concatenate([scores, np.array([one.features for one in evidence], np.float32)], axis=1)
    ordered = np.sort(own, axis=0)
    rival = np.where(own == ordered[-1], ordered[-2:][0], ordered[-1])
    sentence = np.array(sentence_features(evidence[0].draft.reading, table_size), np.float32)
    return np.concatenate([own, own - rival, sentence[None].repeat(len(own), axis=0)], axis=1)


def _telling(draft: Draft) -> Json:
    """The values that differ from the tool's defaults."""
    defaults = {
        s.key: False if s.param.default is None and not s.param.required else s.param.default for s in draft.entry.slots
    }
    return {key: value for key, value in draft.values.items() if repr(value) != repr(defaults.get(key))}


def _do_the_same(one: Draft, other: Draft) -> bool:
    """Two facets of a tool with the same values; or setting a level, and turning on at that level."""
    alike = one.entry.tool is other.entry.tool or (
        {one.entry.actions, other.entry.actions} == {frozenset({"set"}), frozenset({"turn_on"})}
        and one.entry.tool.server == other.entry.tool.server
        and any(slot.param.numeric and slot.key in one.values for slot in one.entry.slots)
        and not (one.missing or other.missing)
    )
    return alike and _telling(one) == _telling(other)


def merged(candidates: Iterable[Ranked]) -> list[Ranked]:
    """Best first. Two that come to the same thing are one candidate."""
    kept: list[Ranked] = []
    for one in sorted(candidates, key=lambda one: -one.probability):
        for at, other in enumerate(kept):
            if _do_the_same(one.evidence.draft, other.evidence.draft):
                kept[at] = replace(other, probability=other.probability + one.probability)
                break
        else:
            kept.append(one)
    return sorted(kept, key=lambda one: -one.probability)


def rivalry(candidates: Sequence[Ranked], none: float, likeness: Callable[[Evidence, Evidence], float]) -> Matrix:
    """How the best candidate stands against the next: two tools that do the same split the odds, and are both right."""
    first, second = candidates[0], candidates[:2][-1]
    one, two = first.evidence.draft, second.evidence.draft
    shares = [
        min(max(one, 1e-4), 1 - 1e-4) for one in (first.probability, none, second.probability * (first is not second))
    ]
    alike = [
        likeness(first.evidence, second.evidence),
        not two.missing,
        one.used == two.used,
        one.entry.tool.server == two.entry.tool.server,
    ]
    return np.array([*(log(share / (1 - share)) for share in shares), *alike], np.float32)


class Ranker:
    def __init__(self, signals: Sequence[Signal], weights: Weights, size: int, without: Container[str] = ()) -> None:
        self.signals, self.size, self.costly = signals, size, any(signal.costly for signal in signals)
        names = table_features(signals)
        shortlist = weights.shortlist
        slopes = dict(zip(shortlist.features, shortlist.linear / shortlist.scale, strict=True))
        self._slopes = np.array([slopes.get(name, 0) for name in names], np.float32)
        fed = ["" if name.partition(".")[0] in without else name for name in candidate_features(names)]
        self._rank = Fed(weights.rank, fed)
        self._check = Fed(weights.check, [*fed, *(f"rivalry.{name}" for name in RIVALRY)])

    def rank(
        self,
        query: Query,
        scored: dict[str, Matrix],
        evidence_of: Callable[[dict[int, bool]], list[Evidence]],
        likeness: Callable[[Evidence, Evidence], float],
        among: Sequence[int] = (),
    ) -> Ranking:
        """`scored` keeps the signals' rows from one ranker to the next. `evidence_of` is told which are contenders."""
        for signal in self.signals:
            if signal.name not in scored:
                scored[signal.name] = signal.score(query)
        scores = np.concatenate([scored[signal.name] for signal in self.signals])
        columns = dict.fromkeys(among, True) or shortlisted(self._slopes @ scores, self.size)
        evidence = evidence_of(columns)
        rows = candidate_rows(scores[:, list(columns)].T, evidence, scores.shape[1])
        *shares, none = softmax(np.array([*self._rank(rows).tolist(), 0], np.float32)).tolist()
        candidates = merged(map(Ranked, evidence, shares, rows))
        odds = self._check(np.concatenate([candidates[0].row, rivalry(candidates, none, likeness)])[None])[0]
        return Ranking(candidates, none, 1 / (1 + exp(-min(max(float(odds), -30), 30))))

    def shares(self, candidate: Ranked) -> dict[str, float]:
        return self._rank.shares(candidate.row)
