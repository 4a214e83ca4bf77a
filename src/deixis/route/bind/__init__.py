"""Filling a tool's arguments from a sentence: the inventory's names, then rules that the matcher may overrule."""

from deixis.route.bind.amounts import bind_amounts
from deixis.route.bind.choices import bind_colors, bind_flags, bind_options, bind_removal
from deixis.route.bind.draft import Draft
from deixis.route.bind.literals import bind_literals
from deixis.route.bind.strings import bind_lone_string
from deixis.route.bind.targets import bind_targets, require_targets
from deixis.route.decision import Origin
from deixis.route.read import Reading
from deixis.table.model import Json

MOST_TOKENS = 120  # for the matcher, whose cost grows with their square; a quotation is one
_RULES = (bind_literals, bind_colors, bind_options, bind_amounts, bind_lone_string, bind_flags)


def _preset(draft: Draft) -> Json:
    """An optional direction is left out when the sentence gives a level and no direction."""
    reading, entry = draft.reading, draft.entry
    level = any(quantity.marker != "by" for quantity in reading.quantities)
    if level and entry.actions & {"increase", "decrease"} and entry.actions.isdisjoint(reading.verbs | reading.hints):
        return {s.key: entry.preset[s.key] for s in entry.slots if s.key in entry.preset and s.param.required}
    return entry.preset


def prefill(draft: Draft) -> Draft:
    for source, given in (("sentence", _preset(draft)), ("fixed", draft.entry.tool.fixed)):
        if given:
            draft.values |= given
            draft.origins |= dict.fromkeys(given, Origin(source))
    if draft.entry.asked and draft.entry.asked not in draft.values:
        draft.missing[draft.entry.asked] = ()
    return draft


def by_rules(draft: Draft) -> Draft:
    for rule in _RULES if draft.entry.slots else ():
        rule(draft)
    return draft


def with_targets(draft: Draft) -> Draft:
    bind_targets(prefill(draft))
    return draft


def suits_the_matcher(reading: Reading) -> bool:
    return 0 < len(reading.tokens) <= MOST_TOKENS


def bind(draft: Draft) -> Draft:
    with_targets(draft)
    if draft.matcher and suits_the_matcher(draft.reading):
        draft.matcher.fill(draft)
    else:
        by_rules(draft)
    bind_removal(draft)
    require_targets(draft)
    require_values(draft)
    return draft


def require_values(draft: Draft) -> None:
    for slot in draft.open_slots():
        if slot.param.required:
            draft.missing[slot.key] = tuple(slot.param.label(option.value) for option in slot.options)
