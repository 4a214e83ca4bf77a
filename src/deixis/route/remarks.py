"""An order with a reason or some chatter around it: "the neighbours are asleep, so turn the amplifier down"."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from deixis.route import followup
from deixis.route.bind.strings import is_prose
from deixis.route.decide import Decider
from deixis.route.decision import Candidate, Context, Decision, Propose
from deixis.route.index import Index
from deixis.route.mood import heard
from deixis.route.names import WHOLE
from deixis.route.numbers import Quantity
from deixis.route.read import Reading
from deixis.route.slots import Slot
from deixis.table.model import Risk

_PLAINLY_NOW = 0.9
_PLAINLY_ASIDE = 0.85  # on average over its words


def order_among_remarks(decider: Decider, reading: Reading, decide: Callable[[Reading], Decision]) -> Propose | None:
    """The order's own calls, when the other words do not qualify it, and hold nothing that it could take."""
    if not (core := _order_in(reading)):
        return None
    index, outside = decider.index, set(range(len(reading.tokens))).difference(core)
    order = index.reader.read(reading.said(core), language=reading.language)
    leans = followup.pronoun(order) is not None
    if not followup.names_its_object(order, index):
        if not (subject := _only_subject(reading, outside, index)):
            return None
        order = index.reader.read(followup.with_subject(order, reading.said(subject)), language=reading.language)
        outside.difference_update(subject)
        leans = True
    if any(not outside.isdisjoint(span.at) for span in reading.spans if span.kind != "code"):
        return None
    decision, moods = decide(order), heard(reading).moods
    if (
        not isinstance(decision, Propose)
        or (len(decision.steps) == 1 and moods["now"] < _PLAINLY_NOW)  # one order was taken for an aside
        or any(_could_take(step, decision, reading, outside, index) for step in decision.steps)
        or ("later" in reading.cues and any(step.risk == Risk.DESTRUCTIVE for step in decision.steps))
        or (leans and not _bears_out(decider, reading, decision.steps[0]))
    ):
        return None
    return replace(decision, text=reading.text)


def _bears_out(decider: Decider, reading: Reading, step: Candidate) -> bool:
    """An "it" may stand for more of the aside than its name, so the whole sentence must favour the same tool."""
    ranking = decider.hasty.decide(reading, Context()).decision.ranking
    return not step.unexplained and [one.tool for one in ranking[:1]] == [step.tool]


def _order_in(reading: Reading) -> range:
    """The words between an opening and a closing aside, if there is either."""
    moods, asides = heard(reading)
    tokens, subjects = reading.tokens, reading.language.small["subject"]
    inside = [at for at, token in enumerate(tokens) if asides[at] < 0.5 and token.kind != "mark"]
    if not inside or moods["now"] + moods["several"] < _PLAINLY_NOW:
        return range(0)
    start, stop = inside[0], inside[-1] + 1

    def is_aside(places: range) -> bool:
        words = [asides[at] for at in places if tokens[at].kind != "mark"]
        first = next((at for at in places if tokens[at].kind != "mark"), -1)
        timing = any(place.start == first for place in reading.cues.get("later", ()))  # "if…", "tomorrow…"
        return len(words) > 1 and sum(words) >= _PLAINLY_ASIDE * len(words) and not timing

    wholes: list[Sequence[int]] = [mention.at for mention in reading.mentions]
    wholes += [*(one.at for one in reading.quantities), *(span.at for span in reading.spans)]
    cuts = set(range(len(tokens) + 1)) - {at for places in wholes for at in range(places[0] + 1, places[-1] + 1)}
    if start and tokens[start - 1].kind != "mark" and {reading.word(start - 1), reading.word(start)} & subjects:
        return range(0)  # "last time you set it to 30" is one clause
    core = range(
        start if start in cuts and is_aside(range(start)) else 0,
        stop if stop in cuts and is_aside(range(stop, len(tokens))) else len(tokens),
    )
    return core if len(core) < len(tokens) else range(0)


def _only_subject(reading: Reading, places: set[int], index: Index) -> list[int]:
    """The one thing that these words name, which the "it" of the order stands for."""
    devices = index.reader.lexicon.groups["devices"]
    named = {at for mention in reading.mentions if mention.quality >= WHOLE for at in mention.at}
    named |= {
        at for at, t in enumerate(reading.tokens) if (t.things & devices or t.stem in index.brands) and not t.verb
    }
    if not (own := sorted(named & places)):
        return []
    subject = list(range(own[0], own[-1] + 1))
    return subject if all(at in named or reading.word(at) in reading.language.small["link"] for at in subject) else []


def _could_take(step: Candidate, plan: Propose, reading: Reading, places: set[int], index: Index) -> bool:
    """Whether these words of the sentence may be, or go on with, one of the call's values."""
    entry = index.entry_of(step.tool, step.args)
    spare = [slot for slot in entry.slots if slot.key not in step.args]
    bulk = sum(one.tool == step.tool for one in plan.steps) > 1  # one that they name may have to be spared
    kinds = {kind.name for slot in (entry.slots if bulk else spare) for kind in slot.kinds}
    words = frozenset().union(
        *(s.calling for s in spare), *(part for s in spare for o in s.options for part in o.parts)
    )
    numbers = [one for one in reading.quantities if not places.isdisjoint(one.at)]
    return (
        any(is_prose(slot) or slot.param.is_list for slot in entry.slots)
        or any(_may_count(slot, number) for slot in spare for number in numbers)
        or any(mention.kind in kinds and not places.isdisjoint(mention.at) for mention in reading.mentions)
        or any(reading.tokens[at].terms & words for at in places)
    )


def _may_count(slot: Slot, number: Quantity) -> bool:
    if number.clock:
        return bool(slot.roles & {"clock", "date"})
    return (
        slot.param.numeric
        and not slot.kinds
        and bool(number.unit in ("", "percent") or slot.unit or "duration" in slot.roles)
    )
