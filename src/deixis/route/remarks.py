"""One order with a reason or some chatter around it: "the neighbours are asleep, so turn the amplifier down"."""

from dataclasses import replace

from deixis.route import followup
from deixis.route.bind.draft import Draft
from deixis.route.bind.strings import is_prose
from deixis.route.clauses import Clause
from deixis.route.decide import Decider
from deixis.route.decision import Context, Propose
from deixis.route.mood import shipped_moods
from deixis.route.read import Reading

_PLAINLY_NOW = 0.9
_HEDGES = frozenset({"negation", "later", "exception", "contrast", "question", "howto", "correction"})


def order_among_remarks(
    decider: Decider, reading: Reading, parts: list[Clause], context: Context, explain: bool
) -> Propose | None:
    """The order's own call, when the other clauses hold nothing that it could take, and do not qualify it."""
    if not parts or any(part.joined for part in parts) or _HEDGES & reading.cues.keys():
        return None
    ordering = {place[-1] for place in reading.cues.get("order", ())}
    stating = reading.language.small["stating"]
    orders = [part for part in parts if ordering.intersection(part.at) and reading.word(part.at.start) not in stating]
    if len(orders) != 1 or shipped_moods().of(reading)["now"] < _PLAINLY_NOW:
        return None
    remarks = [part for part in parts if part is not orders[0]]
    if "pause" not in reading.cues and any(stating.isdisjoint(map(reading.word, part.at)) for part in remarks):
        return None  # a mere phrase may be a time or a place
    clause = decider.index.reader.read(orders[0].text, language=reading.language)
    outside = {at for part in remarks for at in part.at}
    if (
        any(not (outside.isdisjoint(one.at) or one.clock) for one in reading.quantities)
        or any(not outside.isdisjoint(one.at) for one in reading.spans)
        or followup.pronoun(clause) is not None
        or not followup.names_its_object(clause, decider.index)
    ):
        return None
    alone = decider.hasty.decide(clause, context, explain)
    if not isinstance(alone.decision, Propose) or not alone.best or alone.best.evidence.unexplained:
        return None
    return (
        None if _could_take(alone.best.evidence.draft, reading, outside) else replace(alone.decision, text=reading.text)
    )


def _could_take(draft: Draft, reading: Reading, places: set[int]) -> bool:
    """Whether these words of the sentence may be, or go on with, one of the call's values."""
    slots, spare = draft.entry.slots, draft.open_slots()
    kinds = {kind.name for slot in (slots if draft.bulk else spare) for kind in slot.kinds}  # or be spared
    words = frozenset().union(
        *(s.calling for s in spare), *(part for s in spare for o in s.options for part in o.parts)
    )
    return (
        any(is_prose(slot) or slot.param.is_list for slot in slots)
        or (any(one.clock for one in reading.quantities) and any(s.roles & {"clock", "date"} for s in spare))
        or any(mention.kind in kinds and not places.isdisjoint(mention.at) for mention in reading.mentions)
        or any(reading.tokens[at].terms & words for at in places)
    )
