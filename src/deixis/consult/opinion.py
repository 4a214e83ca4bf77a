"""The cascade as a part of an assistant, for decisions that are not clear."""

from collections.abc import Iterator, Sequence
from typing import Any

from deixis.models.cascade import Cascade, Consulted
from deixis.models.designate import Designator
from deixis.models.prompts import build_form
from deixis.packs.replies import say
from deixis.parts import Consultation, Part
from deixis.route.decision import Decision


def opinion(cascade: Cascade, variants: Sequence[str] = ()) -> Part:
    designator = Designator(cascade, build_form(variants))

    def refine(asked: Consultation) -> Decision:
        consulted = designator.consult(asked.decision, asked.router, asked.job.cancelled)
        for line in account(consulted, "models.chosen", asked.job.language):
            asked.notice(line)
        return consulted.value or asked.decision

    return Part(refine=refine, close=cascade.close)


def account(consulted: Consulted[Any], credit: str, language: str) -> Iterator[str]:
    """Which tiers have just failed, and which one answered."""
    for attempt in consulted.attempts:
        if attempt.called and attempt.outcome.technical:
            yield say(language, f"models.{attempt.outcome}", tier=attempt.tier, detail=attempt.detail)
    if consulted.tier:
        yield say(language, credit, tier=consulted.tier)
