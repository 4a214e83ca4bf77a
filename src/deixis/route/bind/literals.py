"""Values that their form gives away: URLs, paths, addresses, time zones and times of day."""

import re
from collections.abc import Iterator
from itertools import pairwise

from deixis.route.bind.draft import Draft
from deixis.route.bind.forms import as_object, as_url, extension, is_file, may_be_path
from deixis.route.slots import Slot
from deixis.route.text import words
from deixis.route.zones import zones

_OWNED = re.compile(r"([\w-]+)/([\w.-]+)([#!][0-9]{1,9}|)")
_DOTTED = re.compile(r"([^\W\d][\w-]*)\.([^\W\d][\w-]*)()")

Found = tuple[range, str]


def bind_literals(draft: Draft) -> None:
    _bind_pair(draft)
    for role, finder in (("url", _urls), ("email", _emails), ("path", _paths), ("zone", _zones), ("clock", _clocks)):
        if role not in draft.entry.roles:
            continue
        texts = [slot for slot in draft.open_slots() if slot.param.textual and not slot.kinds and not slot.param.closed]
        slots, others = (
            [slot for slot in texts if role in slot.roles],
            [slot for slot in texts if role not in slot.roles],
        )
        found = [one for one in finder(draft) if draft.free(one[0])]
        # Where another argument could be meant, as in "replace a.b in c.txt", the matcher decides.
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
    """A JSON object, or each "name=value", goes to the one argument that is a free object."""
    slots = [slot for slot in draft.entry.slots if slot.param.types == {"object"} and slot.key not in draft.values]
    pairs = [span for span in draft.reading.spans if re.fullmatch(r"[\w.-]+=[^=]+", span.value) and draft.free(span.at)]
    written = [(span.at, found) for span in draft.reading.spans if (found := as_object(span.value)) is not None]
    if len(slots) == len(written) == 1:
        draft.give(slots[0], written[0][1], written[0][0])
    elif len(slots) == 1 and pairs and not slots[0].param.is_list:
        draft.give(slots[0], dict(span.value.split("=") for span in pairs), (at for span in pairs for at in span.at))


def _bind_pair(draft: Draft) -> None:
    """ "acme/widgets#12" gives an owner, what follows it and a number; "shop.orders" a database and a table."""
    if not draft.reading.spans:
        return
    for holder, held in pairwise(slot for slot in draft.entry.slots if slot.param.textual):
        owns = "holder" in holder.roles or ("repository" in held.roles and "tenant" in holder.roles)
        form = _OWNED if owns else _DOTTED if "catalog" in holder.roles else None
        if not form or draft.values.keys() & {holder.key, held.key} or (form is _DOTTED and "table" not in held.roles):
            continue
        for span in sorted(draft.reading.spans, key=lambda span: ("." in span.value, -span.at.start)):
            if span.kind in ("code", "quote") and draft.free(span.at) and (pair := form.fullmatch(span.value)):
                numbered = next((s for s in draft.open_slots() if s.param.required and s.param.numeric), None)
                if pair[3] and not numbered:
                    continue
                draft.give(holder, pair[1], span.at)
                draft.give(held, pair[2], span.at)
                if pair[3] and numbered:
                    draft.give(numbered, int(pair[3][1:]), span.at)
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
    """Deal values to slots of one kind: in order, unless a file's extension, "from" or "to" says otherwise.
    Files of several types follow no order, so those that nothing tells apart are left.
    """
    small = draft.reading.language.small
    if sum(slot.param.required for slot in slots) >= len(values) or any(
        s.param.required and s.param.is_list for s in slots
    ):
        slots = [slot for slot in slots if slot.param.required]
    if len(slots) == 1 and slots[0].param.is_list and values:
        draft.give(slots[0], [value for _, value in values], (at for place, _ in values for at in place))
        return
    for named in slots if len(slots) > 1 else ():
        typed = [one for one in values if is_file(one[1]) and draft.reading.tokens[one[0][-1]].loose & named.calling]
        typed = typed or _as_described(draft, named, slots, values)
        if len(typed) == 1 and not named.param.is_list:
            draft.give(named, typed[0][1], typed[0][0])
            slots, values = [s for s in slots if s is not named], [v for v in values if v is not typed[0]]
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
    directed = any(slot.roles & {"origin", "goal"} for slot in slots)
    if not directed and all("path" in slot.roles for slot in slots) and len({extension(v) for _, v in values}) > 1:
        return
    for slot, (place, value) in zip(sorted(slots, key=lambda slot: "goal" in slot.roles), values, strict=False):
        draft.give(slot, value, place)


def _as_described(draft: Draft, slot: Slot, slots: list[Slot], values: list[Found]) -> list[Found]:
    """The paths with an extension that this slot alone shows, or with none if it alone is a folder."""

    def shown(one: Slot) -> set[str]:
        opening = words(re.split(r"[.(,;]", one.param.description)[0])
        folder = draft.lexicon.roles["folder"].intersection([*one.words, *opening]) and "file" not in opening
        return {""} if folder else set(re.findall(r"(?<![\w.])\.(\w+)", one.param.description.lower()))

    if "path" not in slot.roles:
        return []
    own = shown(slot).difference(*(shown(other) for other in slots if other is not slot))
    return [one for one in values if extension(one[1]) in own]


def _urls(draft: Draft) -> Iterator[Found]:
    return ((span.at, url) for span in draft.reading.spans if (url := as_url(span.value)))


def _emails(draft: Draft) -> Iterator[Found]:
    return ((span.at, span.value) for span in draft.reading.spans if span.kind == "email")


def _paths(draft: Draft) -> Iterator[Found]:
    for span in draft.reading.spans:
        if span.kind == "path" or (span.kind in ("code", "quote") and may_be_path(span.value)):
            yield span.at, span.value


def _zones(draft: Draft) -> Iterator[Found]:
    return iter(zones(draft.reading.tokens))


def _clocks(draft: Draft) -> Iterator[Found]:
    return ((quantity.at, quantity.clock) for quantity in draft.reading.quantities if quantity.clock)
