"""Numeric arguments: units, scales, and "by" against "to"."""

import re

from deixis.route.bind.draft import Draft
from deixis.route.bind.wholes import series
from deixis.route.numbers import Quantity
from deixis.route.slots import Slot

_NEVER = -1.0


def bind_amounts(draft: Draft) -> None:
    slots = [slot for slot in draft.open_slots() if _takes_amounts(slot)]
    if not slots or not draft.reading.quantities:
        return
    for slot in (slot for slot in slots if slot.param.required and slot.param.is_list):
        for places in series(draft):
            if give_series(draft, slot, places):
                break
    pairs = [
        (_fit(draft, slot, quantity, slots) - 0.01 * abs(row - column), row, column)
        for row, slot in enumerate(slots)
        for column, quantity in enumerate(draft.reading.quantities)
    ]
    for fit, row, column in sorted(pairs, reverse=True):
        slot, quantity = slots[row], draft.reading.quantities[column]
        if fit >= 0.9 and draft.free(quantity.at) and slot.key not in draft.values and slot.key not in draft.missing:
            give_amount(draft, slot, quantity)


def fits(draft: Draft, slot: Slot) -> list[tuple[Quantity, float]]:
    """The quantities that nothing rules out for this slot, and how well each fits."""
    if not draft.reading.quantities or not _takes_amounts(slot):
        return []
    slots = [other for other in draft.open_slots() if _takes_amounts(other)]
    found = ((one, _fit(draft, slot, one, slots)) for one in draft.reading.quantities if draft.free(one.at))
    return [(quantity, fit) for quantity, fit in found if fit >= 0]


def give_series(draft: Draft, slot: Slot, places: range) -> bool:
    run = [one.value for one in draft.reading.quantities if one.at.start in places]
    if len(run) < 2 or not (slot.param.is_list and slot.param.numeric):
        return False
    draft.give(slot, [int(value) if value == int(value) else value for value in run], places)
    return True


def _takes_amounts(slot: Slot) -> bool:
    """A number, or a string such as "60G" or "15m"."""
    default = slot.param.default
    spelt = isinstance(default, str) and slot.param.textual and re.fullmatch(r"\d+[A-Za-z]{1,2}", default)
    return not slot.kinds and (slot.param.numeric or bool(spelt))


def _dimension(draft: Draft, unit: str) -> str:
    return draft.lexicon.units[unit][0] if unit else ""


def _is_step(draft: Draft, slot: Slot) -> bool:
    moves = bool(draft.entry.actions & {"increase", "decrease"}) and not draft.entry.preset
    return "step" in slot.roles or (moves and "duration" not in slot.roles and "set" not in draft.entry.actions)


def _fit(draft: Draft, slot: Slot, quantity: Quantity, slots: list[Slot]) -> float:
    """The rules give a quantity to a slot from 0.9; the matcher may from 0."""
    reading = draft.reading
    said, wanted = _dimension(draft, quantity.unit), _dimension(draft, slot.unit)
    wanted = wanted or ("duration" if "duration" in slot.roles and said == "duration" else "")
    near = range(quantity.at.start - 3, quantity.at.stop + 2 + ("count" in slot.roles))
    anchored = any(at in near and at not in quantity.at for at in draft.anchors(slot))
    lone = len(draft.entry.slots) == 1 and said == "size"
    if (
        said in ("duration", "size")
        and wanted != said
        and not ((anchored or lone) and not wanted)
        and slot.param.numeric
    ):
        return _NEVER
    if not slot.param.required and not said:
        fraction = quantity.value != int(quantity.value) and ("number" not in slot.param.types or "count" in slot.roles)
        an_id = (
            not anchored
            and not reading.spans
            and "identifier" not in slot.roles
            and any(
                s.param.required and s.param.textual and "identifier" in s.roles and not s.kinds
                for s in draft.open_slots()
            )
        )
        if fraction or (an_id and len(reading.quantities) == 1 and quantity.value > 100):
            return _NEVER
    if (said and wanted and said not in (wanted, "notch")) or _is_too_coarse(draft, slot, quantity):
        return _NEVER
    moves = bool((reading.verbs | reading.hints) & {"increase", "decrease"})
    small = reading.language.small
    compares = any(reading.word(quantity.at.stop + ahead) in small["more"] | small["less"] for ahead in (0, 1))
    if _is_step(draft, slot):
        if not (moves or anchored or said or quantity.marker == "by") and (
            "set" in reading.verbs or not (reading.verbs or reading.hints or compares)
        ):
            return _NEVER
        if (quantity.marker == "to" or quantity.vague) and quantity.unit != "notch" and wanted != "duration":
            return _NEVER
    elif said == "notch" or (
        (moves or compares)
        and (quantity.marker == "by" or _follows_a_direction(draft, quantity))
        and not quantity.vague
        and "signed" not in slot.roles
        and (moves or "count" not in slot.roles)  # « les 5 plus gros »
        and wanted != "duration"
    ):
        return _NEVER
    if quantity.vague and slot.param.high is None and wanted != "percent":
        return _NEVER
    if said == "duration" and not slot.param.required and not anchored and _delays(draft, quantity, slot):
        return _NEVER
    main = [
        s for s in slots if s.param.required or ("duration" not in s.roles and _dimension(draft, s.unit) != "duration")
    ]
    main = (
        [s for s in main if _is_step(draft, s) == _is_step(draft, slot)]
        if moves != (not _is_step(draft, slot)) or quantity.marker == "to"
        else main
    )
    counts = "count" in slot.roles and not said and not slot.words[-1].endswith("id")
    alone = main == [slot] and (_is_step(draft, slot) or counts or slot.param.high is not None or not draft.values)
    named = any(part & draft.entry.name_terms for part in slot.parts)
    described = sum(
        bool(reading.tokens[at].terms & slot.about)
        for at in near
        if 0 <= at < len(reading.tokens) and at not in quantity.at
    )
    # "Tab 2": the number of the thing that the tool is about.
    before = reading.tokens[quantity.at.start - 1] if quantity.at.start else None
    numbers_it = before is not None and not before.verb and before.terms & draft.entry.name_terms and not said
    if numbers_it and counts and not anchored and _is_its_id(draft, quantity):
        return _NEVER
    alone = alone or (bool(numbers_it) and (main == [slot] or "identifier" in slot.roles))
    after = reading.tokens[quantity.at.stop] if quantity.at.stop < len(reading.tokens) else None
    alone = alone or (
        counts
        and after is not None
        and after.content
        and not quantity.marker
        and sum("count" in s.roles for s in slots) == 1
    )
    alone = alone or ("year" in slot.words and 1900 <= quantity.value <= 2100)
    inside = slot.param.high is not None and (slot.param.low or 0) <= quantity.value <= slot.param.high
    percent = said == "percent" and slot.param.high in (1, 100, 254, 255)
    return (
        2 * anchored + 1.0 * slot.param.required + 1.0 * alone + 1.2 * (bool(said) and said == wanted) + 1.0 * percent
        + 1.0 * (_is_step(draft, slot) and (moves or quantity.marker == "by")) + 0.5 * named + 0.5 * counts
        + 0.45 * min(described, 2) + 0.2 * inside + 0.75 * (inside and quantity.marker == "to")
    )  # fmt: skip


def _follows_a_direction(draft: Draft, quantity: Quantity) -> bool:
    """ "Turn it up 10" is "by 10"."""
    before = draft.reading.tokens[max(quantity.at.start - 1, 0)]
    return not quantity.marker and not before.verb and bool(before.actions & {"increase", "decrease"})


def _is_too_coarse(draft: Draft, slot: Slot, quantity: Quantity) -> bool:
    """39 hours are no whole number of weeks."""
    if not (quantity.unit and slot.unit and slot.param.numeric) or "number" in slot.param.types:
        return False
    (said, size), (wanted, step) = draft.lexicon.units[quantity.unit], draft.lexicon.units[slot.unit]
    value = quantity.value * size / step
    return said == wanted and size < step and abs(round(value) - value) > 0.05 * abs(value)


def _is_its_id(draft: Draft, quantity: Quantity) -> bool:
    """ "Show script 3" is not three scripts, when the tool has an id for a script."""
    tokens = draft.reading.tokens
    thing, after = tokens[quantity.at.start - 1], tokens[quantity.at.stop : quantity.at.stop + 1]
    if thing.text.endswith("s") or any(token.content for token in after):
        return False
    return any("identifier" in slot.roles and slot.calling & thing.terms for slot in draft.open_slots())


def _delays(draft: Draft, quantity: Quantity, slot: Slot) -> bool:
    """ "Stop it in ten minutes" is not a time-out."""
    later = any(quantity.at.start in place for place in draft.reading.cues.get("later", ()))
    reads = bool(draft.entry.actions) and draft.entry.actions <= draft.lexicon.groups["read"]
    lasting = draft.reading.governor(quantity.at.start) in draft.reading.language.small["lasting"]
    spans = lasting and "duration" in slot.roles and draft.entry.actions.isdisjoint(draft.lexicon.groups["immediate"])
    return later and not (reads or spans) and not draft.lexicon.roles["schedule"].intersection(slot.words)


def _is_percentage(draft: Draft, slot: Slot) -> bool:
    """80% is 80 on a scale of 50 to 100, and of a "zoom_percent" that goes up to 400."""
    high, units = slot.param.high or 0, draft.lexicon.languages["en"].units
    return high == 100 or (high > 1 and any(units.get((word,)) == "percent" for word in slot.words))


def give_amount(draft: Draft, slot: Slot, quantity: Quantity) -> None:
    param, value = slot.param, quantity.value
    if not param.numeric:
        suffix = re.sub(r"\d", "", str(param.default))
        draft.give(
            slot,
            f"{value:.15g}{quantity.unit[:1].upper() if suffix.isupper() else quantity.unit[:1] or suffix}",
            quantity.at,
        )
        return
    said, low, high = _dimension(draft, quantity.unit), param.low, param.high
    if high is None and slot.unit == "percent":
        low, high = 0, 100
    unit = slot.unit or ("second" if said == "duration" and "duration" in slot.roles else "")
    if said in ("duration", "size", "money") and _dimension(draft, unit) == said:
        value *= draft.lexicon.units[quantity.unit][1] / draft.lexicon.units[unit][1]
    elif said == "size" and high and value * 1024 <= high and value < (low or 0):
        value *= 1024  # only the next unit down fits the range
    elif said == "percent" and not _is_step(draft, slot) and high is None:
        if not any(part & draft.lexicon.percentages for part in slot.parts):
            draft.missing[slot.key] = ()
            draft.used.update(quantity.at)
            return
    elif (
        high is not None
        and not _is_percentage(draft, slot)
        and (said == "percent" or (not said and high == 1 < value))
        and (high == 1 or not _is_step(draft, slot))
    ):
        if not 0 <= value <= 100:
            draft.beyond[slot.key] = "0–100 %"
        floor = max(low or 0, 0)
        value = max(value * high / 100, floor) if floor <= 1 else floor + value * (high - floor) / 100
    backwards = (draft.reading.verbs | draft.reading.hints) & {"previous", "decrease"}
    signed = "signed" in slot.roles or ((low or 0) < 0 and _is_step(draft, slot)) or "seek" in draft.entry.actions
    if (
        backwards
        and signed
        and value > 0
        and (low is None or low < 0)
        and not draft.entry.actions & {"previous", "decrease"}
    ):
        value = -value
    if (low is not None and value < low) or (high is not None and value > high):
        draft.beyond.setdefault(slot.key, "–".join("…" if end is None else f"{end:g}" for end in (low, high)))
    if "number" not in param.types and value != int(value) and value == quantity.value:
        draft.missing[slot.key] = ()
        draft.used.update(quantity.at)
        return
    whole = "number" not in param.types or value == int(value)
    draft.give(slot, round(value) if whole else round(value, 4), quantity.at)
