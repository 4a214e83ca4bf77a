"""Names and free text, which are always the user's own words."""

import re
from datetime import date

import numpy as np
from numpy.typing import NDArray

from deixis.route.bind.draft import Draft
from deixis.route.bind.forms import as_object, as_url
from deixis.route.bind.wholes import day_at
from deixis.route.calendar import day_of
from deixis.route.countries import country_code
from deixis.route.read import Reading
from deixis.route.slots import Slot
from deixis.route.text import fold

_OTHER_DATES = re.compile(r"natural|human|\w\w/\w\w|[a-z]{3}[ ,-]+\d{4}\b(?!-)", re.I)  # in a description


def bind_lone_string(draft: Draft) -> None:
    """The one quotation or name-like word left goes to the one string that is still needed."""
    slots = [
        slot
        for slot in draft.open_slots()
        if slot.param.required and slot.param.textual and not (slot.param.closed or slot.kinds or "zone" in slot.roles)
    ]
    spans = [span for span in draft.reading.spans if draft.free(span.at)]
    if len(slots) == len(spans) == 1 and (spans[0].kind == "quote" or not is_prose(slots[0])):
        draft.guesses += 0.5 * give_words(draft, slots[0], spans[0].at)
        draft.ragged = is_ragged(draft, spans[0].at)


def stretches(draft: Draft, slot: Slot) -> NDArray[np.bool_]:
    """First token × last token: which stretches can be this slot's value.

    A value never cuts a word such as "web-01", takes a token in use, or hides a leading negation. Only a date, a
    message or a search may hold "tomorrow".
    """
    command = "command" in slot.roles
    acts = draft.entry.actions & draft.lexicon.groups["immediate"] - {"set"}
    message = bool(slot.roles & {"text", "content"}) and not acts
    reads = bool(draft.entry.actions) and draft.entry.actions <= draft.lexicon.groups["read"]
    timely = not command and (message or reads or bool(slot.roles & {"date", "clock"}))
    key = f"stretches {sorted(draft.used)} {timely} {command}"
    if key not in draft.reading.notes:
        draft.reading.notes[key] = _stretches(draft.reading, set(draft.used), timely, command)
    fine: NDArray[np.bool_] = draft.reading.notes[key]
    return fine


def _stretches(reading: Reading, barred: set[int], timely: bool, command: bool) -> NDArray[np.bool_]:
    tokens = reading.tokens
    chunks = np.array([-1, *(token.chunk for token in tokens), -2])
    verb = next((at for at, token in enumerate(tokens) if token.verb), 0)
    barred.update(place.start for place in reading.cues.get("negation", ()) if place.start <= verb)
    if not timely:
        barred.update(at for place in reading.cues.get("later", ()) for at in place if tokens[at].kind != "quote")
    blocked = np.cumsum([0, *(at in barred for at in range(len(tokens)))])
    opens = (chunks[1:-1] != chunks[:-2]) & np.array([token.kind != "mark" for token in tokens])
    if command:  # nor does a command begin with its own option
        opens[[span.at.start for span in reading.spans if span.value.startswith("-")]] = False
    return np.asarray(
        np.triu(opens[:, None] & (chunks[1:-1] != chunks[2:]) & (blocked[1:] == blocked[:-1, None])), bool
    )


def verbatim(reading: Reading, places: range) -> str:
    """The words as typed, with the signs that cling to them; a lone quotation without its marks."""
    if span := next((span for span in reading.spans if span.at == places), None):
        return span.value
    text, tokens = reading.text, reading.tokens
    start, end = tokens[places[0]].start, tokens[places[-1]].end
    floor = tokens[places[0] - 1].end if places[0] else 0
    ceiling = tokens[places[-1] + 1].start if places[-1] + 1 < len(tokens) else len(text)
    before = re.search(r"(?<=\s)[^\s'’]*$", text[floor:start])
    after = re.sub(r"\s-$", "", text[end:ceiling])  # the sign of the next number
    return (before[0] if before else "") + text[start:end] + after.rstrip(" '’")


def is_ragged(draft: Draft, places: range) -> bool:
    """Whether a word that nothing accounts for touches the value, which may then be cut short."""
    tokens = draft.reading.tokens
    for side in (range(places.start - 1, -1, -1), range(places.stop, len(tokens))):
        at = next((at for at in side if not tokens[at].function), None)
        if at is not None and tokens[at].content and at not in draft.used and not draft.explains(tokens[at]):
            return not any(span.at == places for span in draft.reading.spans)
    return False


def is_prose(slot: Slot) -> bool:
    return bool(slot.roles & {"text", "command"}) and "name" not in slot.words[-1:] and not slot.param.pattern


def give_words(draft: Draft, slot: Slot, places: range) -> bool:
    value = verbatim(draft.reading, places)
    if "object" in slot.param.types and (found := as_object(value)) is not None:
        draft.give(slot, found, places)
        return True
    if not slot.param.textual or not (value := written(draft, slot, places)):
        return False
    if "command" in slot.roles and draft.reading.text.rstrip().endswith(f"{value} ."):
        value += " ."  # the current folder, since a full stop has no space before it
    if "url" in slot.roles:
        value = as_url(value) or value
    many = slot.param.is_list and "command" not in slot.roles and not (is_prose(slot) and len(places) == 1)
    draft.give(
        slot,
        _split(draft, value) if many else value.split() if slot.param.is_list and "command" in slot.roles else value,
        places,
    )
    draft.used.update(at for at in draft.anchors(slot) if places.start - 2 <= at <= places.stop)
    if is_prose(slot) or len(places) > 2:
        draft.prose.update(places)
    return True


def written(draft: Draft, slot: Slot, places: range) -> str:
    """Some words in the form that a slot needs, or nothing if they cannot be its value."""
    reading, value = draft.reading, verbatim(draft.reading, places)
    if len(places) > 1 and reading.tokens[places[-1]].kind == "mark" and not is_prose(slot):
        value = verbatim(reading, places[:-1])
    if "day" in slot.roles and not slot.param.is_list and not re.match(r"\d{4}-\d\d-\d\d", value):
        day = day_at(draft, slot, places)
        value = day.isoformat() if day else value if fold(value) in slot.about else ""
    elif "date" in slot.roles and re.search(r" \d{4}$", value) and not _OTHER_DATES.search(slot.param.description):
        value = day.isoformat() if (day := day_of(value, reading.language, date.today())) else value
    elif "clock" in slot.roles:
        value = next((one.clock for one in reading.quantities if one.at == places and one.clock), value)
    elif "language" in slot.roles:
        value = draft.lexicon.tongues.get(fold(value), value)
    elif "country" in slot.roles:
        value = country_code(value, slot.param.description, reading.language)
    bare = value[1:] if value[:1] in ("@", "#") else ""
    return next((one for one in (value, bare) if one and accepts(slot, one)), "")


def accepts(slot: Slot, value: str) -> bool:
    if slot.words[-1:] == ("url",) and not re.search(r"[\d_./-]", value):
        return False
    try:
        return not slot.param.pattern or len(slot.param.pattern) > 200 or bool(re.search(slot.param.pattern, value))
    except re.error:
        return True


def _split(draft: Draft, value: str) -> list[str]:
    joiners = "|".join(sorted(draft.reading.language.small["conjunction"]))
    return [part for piece in re.split(rf",|\s(?:{joiners})\s", value) if (part := piece.strip(" \"'«»“”"))]
