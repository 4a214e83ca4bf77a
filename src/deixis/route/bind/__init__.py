"""Filling a tool's arguments from a sentence: surest kinds of value first, free text last."""

from collections.abc import Callable

from deixis.route.bind.amounts import bind_amounts
from deixis.route.bind.choices import bind_colors, bind_flags, bind_options
from deixis.route.bind.draft import Draft
from deixis.route.bind.literals import bind_literals
from deixis.route.bind.strings import bind_strings
from deixis.route.bind.targets import bind_targets, require_targets
from deixis.route.decision import Origin
from deixis.table.model import Json

STEPS = (bind_targets, bind_literals, bind_colors, bind_options, bind_amounts, bind_strings, bind_flags)


def steps(draft: Draft) -> tuple[Callable[[Draft], None], ...]:
    """A command holds numbers, paths and options of its own, so it is taken before they are."""
    commands = any("command" in slot.roles and slot.param.required for slot in draft.entry.slots)
    return (bind_targets, bind_strings, bind_options, bind_amounts, bind_flags) if commands else STEPS


def _preset(draft: Draft) -> Json:
    """An optional direction is left out when the sentence gives a level and no direction."""
    reading, entry = draft.reading, draft.entry
    level = any(quantity.marker != "by" for quantity in reading.quantities)
    if level and entry.actions & {"increase", "decrease"} and entry.actions.isdisjoint(reading.verbs | reading.hints):
        return {s.key: entry.preset[s.key] for s in entry.slots if s.key in entry.preset and s.param.required}
    return entry.preset


def prefill(draft: Draft) -> Draft:
    for source, given in (("sentence", _preset(draft)), ("fixed", draft.entry.tool.fixed)):
        draft.values |= given
        draft.origins |= dict.fromkeys(given, Origin(source))
    return draft


def bind(draft: Draft) -> Draft:
    prefill(draft)
    if draft.entry.slots:
        for step in steps(draft):
            step(draft)
        require_targets(draft)
        require_values(draft)
    return draft


def require_values(draft: Draft) -> None:
    for slot in draft.open_slots():
        if slot.param.required:
            draft.missing[slot.key] = tuple(str(option.value) for option in slot.options)
