"""A call that a language model designated, put through the same guards as any other."""

from dataclasses import replace
from typing import Any

from deixis.route.bind.draft import Draft
from deixis.route.clauses import clauses
from deixis.route.decide import Decider, settled
from deixis.route.decision import AskArgument, AskWhich, Context, Decision
from deixis.route.names import WHOLE
from deixis.route.slots import Slot, with_actions
from deixis.route.text import fold
from deixis.table.model import Call


def review(decider: Decider, decision: Decision, call: Call) -> Decision:
    """The call if it is a candidate's and each of its values is grounded; otherwise the decision as it was."""
    index = decider.index
    offered = (
        decision.candidates
        if isinstance(decision, AskWhich)
        else (decision.candidate,)
        if isinstance(decision, AskArgument)
        else ()
    )
    reading = index.reader.read(decision.text, decision.language)
    if sum(clause.ordered for clause in clauses(reading, index.reader.lexicon)) > 1:
        return decision
    for candidate in offered:
        entry = index.entry_of(candidate.tool, candidate.args)
        if candidate.tool != call.tool or any(
            call.args.get(key, value) != value for key, value in entry.preset.items()
        ):
            continue
        draft = index.bind(Draft(entry, reading, index.reader.lexicon, Context()))
        if (
            not all(_grounded(draft, name, value) for name, value in call.args.items())
            or draft.missing
            or draft.stranger
        ):
            continue
        evidence = index.weigh(draft)
        chosen = decider.candidate(evidence, candidate.probability)
        if not decider.refusal(draft, chosen.risk) and not decider.doubt(evidence, chosen.risk):
            common = {"text": decision.text, "language": decision.language, "ranking": decision.ranking}
            return settled(replace(chosen, signals=candidate.signals), draft, **common, stage="model")
    return decision


def _grounded(draft: Draft, name: str, value: Any) -> bool:
    """What binding found stands. Any other value must be in the sentence, and is then taken from it."""
    if name in draft.args:
        return _same(draft.args[name], value)
    slot = next((slot for slot in draft.entry.slots if slot.key == name), None)
    if slot is None:
        return False
    if name not in draft.missing and _same(slot.param.default, value):
        return True
    elements = value if slot.param.is_list and isinstance(value, list) else [value]
    found = [_find(draft, slot, element) for element in elements]
    if not found or not all(found):
        return False
    values = [one[0] for one in found if one]
    draft.give(
        slot, values if slot.param.is_list else values[0], (at for one in found if one for at in one[1]), "model"
    )
    return True


def _same(one: Any, other: Any) -> bool:
    return (
        fold(one) == fold(other)
        if isinstance(one, str) and isinstance(other, str)
        else one == other and isinstance(one, bool) == isinstance(other, bool)
    )


def _find(draft: Draft, slot: Slot, value: Any) -> tuple[Any, list[int]] | None:
    reading, tokens = draft.reading, draft.reading.tokens
    if slot.kinds:
        for mention in reading.mentions:
            if (
                mention.quality >= WHOLE
                and len(mention.items) == 1
                and _same(mention.items[0].value, value)
                and draft.free(mention.at)
            ):
                return mention.items[0].value, list(mention.at)
    elif slot.param.closed:
        for option in (option for option in slot.options if _same(option.value, value)):
            places = [at for at, token in enumerate(tokens) if any(with_actions(token) & part for part in option.parts)]
            return (option.value, places) if places else None
    elif type(value) in (int, float):
        for quantity in reading.quantities:
            plain = not quantity.unit and quantity.marker != "by" and draft.free(quantity.at)
            inside = (slot.param.low is None or value >= slot.param.low) and (
                slot.param.high is None or value <= slot.param.high
            )
            if plain and inside and quantity.value == value and slot.param.required:
                return value, list(quantity.at)
    elif isinstance(value, str) and value.strip() and (start := reading.text.lower().find(value.lower())) >= 0:
        end = start + len(value)
        places = [at for at, token in enumerate(tokens) if token.start < end and token.end > start]
        whole = places and tokens[places[0]].start >= start - 1 and tokens[places[-1]].end <= end + 1
        if whole and draft.free(places) and any(not draft.explains(tokens[at]) and tokens[at].content for at in places):
            return reading.text[start:end], places
    return None
