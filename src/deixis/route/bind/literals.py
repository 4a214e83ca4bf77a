"""Values that their form gives away: URLs, paths, addresses, time zones and times of day."""

import re
from collections.abc import Iterator

from deixis.route.bind.draft import Draft
from deixis.route.entries import Slot
from deixis.route.zones import zones

_HOST = re.compile(r"(?:[\w-]+\.)+(?:[a-z]{2,3}|local|home|info)(?::\d+)?(?:/\S*)?|(?:localhost|[\d.]{7,15}):\d+\S*")
_FILE = re.compile(r"[^*]*\.[A-Za-z]\w{0,7}|\.\w+|[\w.-]+/\S*")

Found = tuple[range, str]


def bind_literals(draft: Draft) -> None:
    for role, finder in (("url", _urls), ("email", _emails), ("path", _paths), ("zone", _zones), ("clock", _clocks)):
        slots = [
            s
            for s in draft.entry.slots
            if s in draft.open_slots() and role in s.roles and s.param.textual and not s.kinds
        ]
        if slots:
            share(draft, slots, [found for found in finder(draft) if draft.free(found[0])])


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
