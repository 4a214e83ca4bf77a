"""Values of several words that must be taken whole or not at all: a day, and a series."""

from datetime import date

from deixis.route.bind.draft import Draft
from deixis.route.bind.forms import shape
from deixis.route.calendar import days_in
from deixis.route.slots import Slot
from deixis.route.text import words


def wholes(draft: Draft, slot: Slot) -> list[range]:
    if slot.param.is_list:
        return [] if slot.param.closed or "command" in slot.roles else series(draft)
    return [places for places in days(draft, slot) if draft.free(places)]


def days(draft: Draft, slot: Slot) -> dict[range, date]:
    """Those that the sentence names, if this slot takes one."""
    if "day" not in slot.roles or slot.param.is_list:
        return {}
    reading = draft.reading
    past = "since" in slot.words or (bool(draft.entry.actions) and "past" in reading.cues)
    if (key := f"days {past}") not in reading.notes:
        reading.notes[key] = days_in(reading.text, reading.tokens, reading.language, date.today(), past)
    found: dict[range, date] = reading.notes[key]
    return found


def day_at(draft: Draft, slot: Slot, places: range) -> date | None:
    """The day that these words name, with nothing around it but such words as "on the"."""
    reading = draft.reading
    padding = words(reading.language.grammar["calendar"]["padding"])
    telling = {at for at in places if reading.tokens[at].kind != "mark" and reading.word(at) not in padding}
    return next((day for at, day in days(draft, slot).items() if telling <= set(at) <= set(places)), None)


def foreign_days(draft: Draft, slot: Slot) -> list[range]:
    """The days that another slot needs, which a name must not run into."""
    if slot.roles & {"day", "date", "text"}:
        return []
    return [places for other in draft.entry.slots if other.param.required for places in days(draft, other)]


def series(draft: Draft) -> list[range]:
    """Each run of plain numbers, or of literals that look alike, as in "3, 5 and 9"."""
    reading = draft.reading
    joints = reading.language.small["conjunction"] | {","}
    items = [(one.at, "9") for one in reading.quantities if not one.unit]
    items += [(one.at, shape(one.value) if one.kind == "code" else one.kind) for one in reading.spans]
    runs: list[tuple[str, list[range]]] = []
    for places, form in sorted(items, key=lambda item: item[0].start):
        if not draft.free(places) or reading.word(places.start).startswith("{"):
            continue
        between = range(runs[-1][1][-1].stop, places.start) if runs and runs[-1][0] == form else ()
        if between and all(reading.word(at) in joints for at in between):
            runs[-1][1].append(places)
        else:
            runs.append((form, [places]))
    return [range(run[0].start, run[-1].stop) for _, run in runs if len(run) > 1]
