"""A model's opinion on a decision that is not clear. When doubt remains, the mechanism's question stands."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from deixis.models.apis import spoken
from deixis.models.cascade import Cascade, Consulted
from deixis.models.chat import Completion, Miss, Outcome, Tier
from deixis.models.nearest import exemplified
from deixis.models.offer import offers
from deixis.models.prompts import Form
from deixis.models.redact import redact
from deixis.route.decision import AskArgument, AskWhich, Candidate, Decision, Propose
from deixis.route.router import Router
from deixis.route.text import words
from deixis.table.model import Call, Json
from deixis.table.validate import completed, fault

SHOWN = 3  # candidates


@dataclass(frozen=True)
class Scales:
    """A model's opinion weighed against the ranker's."""

    decision: Decision
    thresholds: Sequence[float]  # what the router alone needs for a call, by risk

    def after(self, candidate: Candidate, opinion: Sequence[tuple[Candidate, float]], tier: Tier) -> float:
        """Its probability once the opinion, shared out over candidates, has multiplied the ranker's.

        Models name a tool even when none fits, so an opinion has only half its weight against "no tool".
        """
        if isinstance(self.decision, AskArgument):  # the tool is clear, and is not reopened
            return 1.0

        def prior(one: Candidate) -> float:  # the router asked, so no whole call reached its threshold
            return min(one.probability, self.thresholds[one.risk])

        def weight(one: Candidate) -> float:
            return prior(one) * (1 + (tier.trust - 1) * sum(share for other, share in opinion if other == one))

        ranking = self.decision.ranking
        nothing = max(1 - sum(map(prior, ranking)), 0.01) * math.sqrt(tier.trust)
        return weight(candidate) / (sum(map(weight, ranking)) + nothing)

    def settles(self, candidate: Candidate, probability: float) -> bool:
        """It must come halfway from the router's threshold to certainty. A model gives a tool or a value, not both."""
        if candidate.missing and isinstance(self.decision, AskWhich):
            return False
        return probability > (1 + self.thresholds[candidate.risk]) / 2


@dataclass(frozen=True)
class Designator:
    cascade: Cascade
    form: Form

    def consult(
        self, decision: Decision, router: Router, cancelled: threading.Event | None = None
    ) -> Consulted[Propose]:
        """No tier is called unless its reply could settle the question."""
        candidates = _open(decision)
        hopes = [one for one in candidates if _may_run(one, decision, router)]
        scales = Scales(decision, router.thresholds.call)
        tiers = [
            tier
            for tier in self.cascade.serving("route")
            if any(scales.settles(one, scales.after(one, [(one, 1.0)], tier)) for one in hopes)
        ]
        if not tiers:
            return Consulted()
        shown = [exemplified(one, decision.text, decision.language, router) for one in offers(router.table, candidates)]

        def read(completion: Completion, tier: Tier) -> Propose:
            named, args = self.form.parse(spoken(completion), shown)
            shares = self.form.weigh(completion, shown, named)
            opinion = [(one.candidate, shares.get(one.function, 0)) for one in shown]
            chosen = max(candidates, key=lambda one: scales.after(one, opinion, tier))
            probability = scales.after(chosen, opinion, tier)
            if not scales.settles(chosen, probability):
                raise Miss(Outcome.OUTWEIGHED, f"{chosen.tool} leads, at {probability:.2f}, and is still in doubt")
            proposed = reviewed(decision, chosen, args if chosen is named.candidate else {}, router)
            return replace(proposed, steps=tuple(replace(step, probability=probability) for step in proposed.steps))

        return self.cascade.ask(tiers, self.form.prompt(redact(decision.text), shown), read, cancelled)


def reviewed(decision: Decision, candidate: Candidate, args: Json, router: Router) -> Propose:
    """The candidate with a model's arguments, once the router has grounded and guarded it. Raises Miss."""
    # "40" for a level that binding scaled to 102, or a name for its id, says the same as what was bound.
    said = {name: words(origin.words) for name, origin in candidate.origins.items()}
    added = {name: value for name, value in args.items() if not _echoes(value, said.get(name, []))}
    proposed = router.review(decision, Call(candidate.tool, candidate.args | added))
    if not isinstance(proposed, Propose):
        raise Miss(Outcome.REJECTED, "a value is not grounded, or a guard stopped the call")
    for step in proposed.steps:
        tool = router.table.tools[step.tool]
        if cause := fault(tool, completed(tool, step.args)):
            raise Miss(Outcome.REJECTED, cause)
        if candidate.missing and step.unexplained:
            raise Miss(Outcome.REJECTED, f"it leaves out {' '.join(step.unexplained)}")
    return proposed


def _echoes(value: object, said: list[str]) -> bool:
    written = words(str(value))
    return bool(written) and (written == said or (type(value) is int and written[0] in said))


def shortlist(ranking: Sequence[Candidate]) -> list[Candidate]:
    """The first few tools, each in the way that it ranks best."""
    best = {one.tool: one for one in reversed(ranking)}
    return [one for one in ranking if best[one.tool] is one][:SHOWN]


def _open(decision: Decision) -> list[Candidate]:
    if isinstance(decision, AskArgument):
        return [] if decision.unknown else [decision.candidate]
    return shortlist(decision.ranking) if isinstance(decision, AskWhich) else []


def _may_run(candidate: Candidate, decision: Decision, router: Router) -> bool:
    """Would it pass the guards as it is, or are there words left from which to fill it?"""
    if not candidate.missing:
        return isinstance(router.review(decision, candidate.call), Propose)
    slots = router.index.entry_of(candidate.tool, candidate.args).slots
    return bool(candidate.unexplained) and not any(slot.kinds for slot in slots if slot.key in candidate.missing)
