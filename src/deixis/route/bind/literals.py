"""Values that their form gives away: URLs, paths, addresses, time zones and times of day."""

import re
from collections.abc import Iterator
from itertools import pairwise

from deixis.route.bind.draft import Draft
from deixis.route.entries import Slot
from deixis.route.zones import zones

_HOST = re.compile(r"(?:[\w-]+\.)+(?:[a-z]{2,3}|local|home|info)(?::\d+)?(?:/\S*)?|(?:localhost|[\d.]{7,15}):\d+\S*")
_FILE = re.compile(r"[^*]*\.[A-Za-z]\w{0,7}|\.\w+|[\w.-]+/\S*")

Found = tuple[range, str]


def bind_literals(draft: Draft) -> None:
    _bind_pair(draft)
    for role, finder in (("url", _urls), ("email", _emails), ("path", _paths), ("zone", _zones), ("clock", _clocks)):
        if not any(role in slot.roles for slot in draft.entry.slots):
            continue
        texts = [slot for slot in draft.open_slots() if slot.param.textual and not slot.kinds and not slot.param.closed]
        # A word with a dot may be what another argument needs, rather than an optional file.
        wanted = any(slot.param.required and role not in slot.roles for slot in texts) and role == "path"
        if slots := [slot for slot in texts if role in slot.roles and (slot.param.required or not wanted)]:
            share(draft, slots, [found for found in finder(draft) if draft.free(found[0])])
    for slot in draft.entry.slots:
        if "zone" in slot.roles and slot.param.required and slot.key not in draft.values:
            _bind_local_zone(draft, slot)


def _bind_pair(draft: Draft) -> None:
    """ "acme/widgets" gives an owner and what follows it."""
    for holder, held in pairwise(draft.entry.slots):
        if "holder" in holder.roles and holder.key not in draft.values and held.key not in draft.values:
            for span in draft.reading.spans:
                if span.kind in ("code", "quote") and (pair := re.fullmatch(r"([\w-]+)/([\w.-]+)", span.value)):
                    draft.give(holder, pair[1], span.at)
                    draft.give(held, pair[2], span.at)
                    break


def _bind_local_zone(draft: Draft, slot: Slot) -> None:
    """The zone that the server says to use when none is given, unless the sentence names a place that we do not know."""
    reading = draft.reading
    placed = any(
        token.content
        and at not in draft.used
        and not draft.explains(token)
        and reading.governor(at) in reading.language.small["preposition"]
        for at, token in enumerate(reading.tokens)
    )
    if not placed and (local := re.search(r"'([\w/+-]+)' as local", slot.param.description)):
        draft.give(slot, local[1], (), "default")


def share(draft: Draft, slots: list[Slot], values: list[Found]) -> None:
    """Deal values to slots of one kind: in order, unless "from" or "to" says otherwise."""
    small = draft.reading.language.small
    if sum(slot.param.required for slot in slots) >= len(values):
        slots = [slot for slot in slots if slot.param.required]
    if len(slots) == 1 and slots[0].param.is_list and values:
        draft.give(slots[0], [value for _, value in values], (at for place, _ in values for at in place))
        return
    for role in ("origin", "goal") if len(slots) > 1 else ():
        slot = next((slot for slot in slots if role in slot.roles), None)
        marked = [
            found
            for found in values
            if draft.reading.governor(found[0].start)
            in small[role] | (small["to"] if role == "goal" and len(values) == 1 else set())
        ]
        if slot and len(marked) == 1:
            draft.give(slot, marked[0][1], marked[0][0])
            slots, values = [s for s in slots if s is not slot], [v for v in values if v is not marked[0]]
    for slot, (place, value) in zip(sorted(slots, key=lambda slot: "goal" in slot.roles), values, strict=False):
        draft.give(slot, value, place)


def _urls(draft: Draft) -> Iterator[Found]:
    for span in draft.reading.spans:
        if "://" in span.value and span.kind in ("url", "quote"):
            yield span.at, span.value
        elif span.kind == "url" or (span.kind == "code" and _HOST.fullmatch(span.value)):
            yield span.at, f"{'http' if re.match(r'localhost|[0-9]', span.value) else 'https'}://{span.value}"


def _emails(draft: Draft) -> Iterator[Found]:
    return ((span.at, span.value) for span in draft.reading.spans if span.kind == "email")


def _paths(draft: Draft) -> Iterator[Found]:
    for span in draft.reading.spans:
        filelike = span.kind in ("code", "quote") and _FILE.fullmatch(span.value) and "=" not in span.value
        if span.kind == "path" or filelike or (span.kind == "quote" and span.value.startswith(("/", "~/"))):
            yield span.at, span.value


def _zones(draft: Draft) -> Iterator[Found]:
    return iter(zones(draft.reading.tokens))


def _clocks(draft: Draft) -> Iterator[Found]:
    return ((quantity.at, quantity.clock) for quantity in draft.reading.quantities if quantity.clock)
