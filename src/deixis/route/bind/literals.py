"""Values that their form gives away: URLs, paths, addresses, time zones and times of day."""

import re
from collections.abc import Iterator
from itertools import pairwise

from deixis.route.bind.draft import Draft
from deixis.route.bind.priors import is_file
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
        slots, others = (
            [slot for slot in texts if role in slot.roles],
            [slot for slot in texts if role not in slot.roles],
        )
        found = [one for one in finder(draft) if draft.free(one[0])]
        # Where another argument could be meant, as in "replace a.b in c.txt", the extractor decides.
        rivals = [slot for slot in others if slot.param.required or slot.calling & draft.reading.terms]
        needed = sum(slot.param.required for slot in slots)
        plain = (
            not rivals
            or (role != "path" and needed >= len(found))
            or (needed == len(found) == 1 and is_file(found[0][1]))
            or (needed == len(found) == len(draft.reading.spans) > 0 and all("text" in s.roles for s in rivals))
        )
        if slots and (plain or role in ("zone", "clock")):
            share(draft, slots, found)
    _bind_mapping(draft)
    for slot in draft.entry.slots:
        if "zone" in slot.roles and slot.param.required and slot.key not in draft.values:
            _bind_local_zone(draft, slot)


def _bind_mapping(draft: Draft) -> None:
    """Each "name=value" goes to the one argument that is a free object."""
    slots = [slot for slot in draft.entry.slots if slot.param.types == {"object"} and slot.key not in draft.values]
    pairs = [span for span in draft.reading.spans if re.fullmatch(r"[\w.-]+=[^=]+", span.value) and draft.free(span.at)]
    if len(slots) == 1 and pairs and not slots[0].param.is_list:
        draft.give(slots[0], dict(span.value.split("=") for span in pairs), (at for span in pairs for at in span.at))


def _bind_pair(draft: Draft) -> None:
    """ "acme/widgets" gives an owner and what follows it."""
    for holder, held in pairwise(draft.entry.slots):
        if "holder" in holder.roles and holder.key not in draft.values and held.key not in draft.values:
            for span in sorted(draft.reading.spans, key=lambda span: ("." in span.value, -span.at.start)):
                if span.kind in ("code", "quote") and (pair := re.fullmatch(r"([\w-]+)/([\w.-]+)", span.value)):
                    draft.give(holder, pair[1], span.at)
                    draft.give(held, pair[2], span.at)
                    break


def _bind_local_zone(draft: Draft, slot: Slot) -> None:
    """The zone that the server says to use when none is given, unless the sentence names an unknown place."""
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
    if sum(slot.param.required for slot in slots) >= len(values) or any(
        s.param.required and s.param.is_list for s in slots
    ):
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


def as_url(words: str) -> str:
    """A URL as it is, a host with a scheme added, or nothing."""
    if "://" in words:
        return words
    scheme = "http" if re.match(r"localhost|[0-9]", words) else "https"
    return f"{scheme}://{words}" if _HOST.fullmatch(words) else ""


def _urls(draft: Draft) -> Iterator[Found]:
    return ((span.at, url) for span in draft.reading.spans if (url := as_url(span.value)))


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
