"""The values that a slot may take from a sentence, and the code that makes each."""

import numpy as np
from numpy.typing import NDArray

from deixis.route.bind.amounts import fits, give_amount, give_series
from deixis.route.bind.choices import channels_of, is_negative
from deixis.route.bind.draft import Draft
from deixis.route.bind.strings import give_words, stretches
from deixis.route.bind.wholes import foreign_days, series
from deixis.route.match.layout import Choice, Layout
from deixis.route.slots import Slot


def hull(places: list[int]) -> range:
    return range(min(places), max(places) + 1) if places else range(0)


def keep_firm(draft: Draft, ruled: Draft, layout: Layout) -> None:
    """Take from the rules what no pointer can say: a time zone, two values in one word, a value with no words, and
    the three channels of a colour, which only their order tells apart.
    """
    heard = {slot.key for slot in layout.slots}
    channels = channels_of(layout.slots)
    for slot in draft.open_slots():
        if slot.key in ruled.values:
            places = ruled.places[slot.key]
            shared = any(key != slot.key and other == places for key, other in ruled.places.items())
            firm = shared or "zone" in slot.roles or any(slot is one for one in channels)
            if not places or firm or (slot.key not in heard and not slot.param.textual):
                draft.adopt(ruled, slot)


def is_open(draft: Draft, slot: Slot) -> bool:
    settled = slot.kinds or "zone" in slot.roles or slot.key in draft.values or slot.key in draft.missing
    return not (settled or _is_another_way(draft, slot))


def _is_another_way(draft: Draft, slot: Slot) -> bool:
    """Whether it is the optional "lamp_name" of a tool whose "lamp_id" the inventory has filled."""
    if slot.param.required or slot.words[1:] != ("name",):
        return False
    return any(
        one.kinds and one.key in draft.values and one.words == (slot.words[0], "id") for one in draft.entry.slots
    )


def allowed_stretches(draft: Draft, ruled: Draft, layout: Layout, row: int) -> NDArray[np.bool_]:
    """First token × last token."""
    slot, size = layout.slots[row], len(draft.reading.tokens)
    worded = slot.param.textual and not slot.param.closed
    fine = stretches(draft, slot).copy() if worded else np.zeros((size, size), bool)
    for day in foreign_days(draft, slot) if worded else ():
        fine[: day.stop, day.start :] = False
    for quantity, _ in fits(draft, slot):
        fine[quantity.at.start, quantity.at[-1]] = True
    for span in draft.reading.spans if "object" in slot.param.types else ():
        fine[span.at.start, span.at[-1]] |= span.value.startswith("{") and draft.free(span.at)
    if places := ruled.places.get(slot.key):
        value = ruled.values[slot.key]
        listed = any(choice.slot == row and value in (choice.value, [choice.value]) for choice in layout.choices)
        fine[min(places), max(places)] |= not listed and draft.free(places)
    return fine


def is_allowed(choice: Choice, slot: Slot, ruled: Draft) -> bool:
    """A flag that overrides a safeguard needs that very word. "Without the cache" cannot clear "no_cache"."""
    if is_negative(slot) and choice.value is False and slot.param.default is not True:
        return False
    return not (choice.value is True and "forcing" in slot.roles) or ruled.values.get(slot.key) is True


def give_stretch(draft: Draft, ruled: Draft, slot: Slot, places: range) -> None:
    if places == hull(ruled.places.get(slot.key, [])):
        draft.adopt(ruled, slot)
    elif quantity := next((one for one, _ in fits(draft, slot) if one.at == places), None):
        give_amount(draft, slot, quantity)
    elif not (places in series(draft) and give_series(draft, slot, places)):
        give_words(draft, slot, places)


def give_choice(draft: Draft, ruled: Draft, slot: Slot, choice: Choice, cues: list[int]) -> None:
    chosen = ruled.values.get(slot.key)
    if chosen == choice.value or (isinstance(chosen, list) and choice.value in chosen):
        draft.adopt(ruled, slot)
    else:
        draft.give(slot, choice.value, cues)
