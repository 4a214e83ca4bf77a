"""Names and free text, which are always the user's own words."""

import re
from collections.abc import Iterator
from itertools import groupby

from deixis.route.bind.draft import Draft
from deixis.route.bind.literals import share
from deixis.route.entries import Slot
from deixis.route.read import Span


def _open(draft: Draft) -> list[Slot]:
    """The slots that take any string. One that is another way to name a target already given is left alone."""
    given = [slot for slot in draft.entry.slots if slot.kinds]
    return [
        slot
        for slot in draft.open_slots()
        if slot.param.textual and not slot.param.closed and not slot.kinds
        if slot.param.required or not any(slot.parts[:1] == other.parts[:1] for other in given)
    ]


def _is_prose(slot: Slot) -> bool:
    return bool(slot.roles & {"text", "command"}) and "name" not in slot.words[-1:] and not slot.param.pattern


def _give(draft: Draft, slot: Slot, places: range, value: str = "") -> bool:
    if not value:
        spans = [span for span in draft.reading.spans if span.at.start in places]
        value = spans[0].value if spans and spans[0].at == places else _verbatim(draft, places)
    if not value or not _allowed(slot, value):
        return False
    draft.give(slot, _split(draft, value) if slot.param.is_list and not _is_prose(slot) else value, places)
    if _is_prose(slot):
        draft.prose.update(places)
    return True


def _verbatim(draft: Draft, places: range) -> str:
    """The words as typed, with the signs that cling to them."""
    text, tokens = draft.reading.text, draft.reading.tokens
    start, end = tokens[places[0]].start, tokens[places[-1]].end
    floor = tokens[places[0] - 1].end if places[0] else 0
    ceiling = tokens[places[-1] + 1].start if places[-1] + 1 < len(tokens) else len(text)
    before = re.search(r"(?<=\s)[^\s'’]*$", text[floor:start])
    return (before[0] if before else "") + text[start:end] + text[end:ceiling].rstrip(" '’")


def _allowed(slot: Slot, value: str) -> bool:
    if slot.roles & {"zone", "email"} or ("url" in slot.roles and not re.search(r"[\d_.-]", value)):
        return False
    try:
        return not slot.param.pattern or len(slot.param.pattern) > 200 or bool(re.search(slot.param.pattern, value))
    except re.error:
        return True


def _split(draft: Draft, value: str) -> list[str]:
    joiners = "|".join(sorted(draft.reading.language.small["conjunction"]))
    return [part for piece in re.split(rf",|\s(?:{joiners})\s", value) if (part := piece.strip(" \"'«»“”"))]


def bind_quoted(draft: Draft) -> None:
    """Quoted text goes to the slot that the words before it name, else to the free text that the tool needs."""
    quotes = [span for span in draft.reading.spans if span.kind == "quote" and draft.free(span.at)]
    if not quotes:
        return
    for span in quotes:
        for slot in _open(draft):
            if draft.free(span.at) and any(_value_start(draft, at) == span.at.start for at in draft.anchors(slot)):
                _give(draft, slot, span.at)
    quotes = [span for span in quotes if draft.free(span.at)]
    needed = [slot for slot in _open(draft) if slot.param.required]
    wordy = [slot for slot in needed if _is_prose(slot)]
    slots = wordy if len(wordy) >= len(quotes) else needed if len(needed) == len(quotes) else []
    if len(slots) > 1:
        share(draft, slots, [(span.at, span.value) for span in quotes])
    for slot, span in zip(slots[:1], quotes, strict=False):
        if draft.free(span.at) and slot.key not in draft.values:
            _give(draft, slot, span.at)


def _value_start(draft: Draft, anchor: int) -> int:
    """The place of the value that follows a slot's name, as in "the branch named: x"."""
    tokens, small, at = draft.reading.tokens, draft.reading.language.small, anchor + 1
    while at < len(tokens) and (tokens[at].follows or tokens[at].text in small["naming"] or tokens[at].text in ":="):
        at += 1
    return at


def _span_at(draft: Draft, at: int) -> Span | None:
    return next((span for span in draft.reading.spans if at in span.at and draft.free(span.at)), None)


def _is_value(draft: Draft, at: int) -> bool:
    """Whether this token could be a name: nothing else accounts for it."""
    if not 0 <= at < len(draft.reading.tokens) or at in draft.used:
        return False
    token = draft.reading.tokens[at]
    if _span_at(draft, at):
        return True
    if not token.content or any(at in place for place in draft.reading.cues.get("later", ())):
        return False
    leads = token.verb and not any(before.verb for before in draft.reading.tokens[:at])
    own = draft.entry.name_terms | frozenset().union(*(part for slot in draft.entry.slots for part in slot.parts))
    return (
        not leads
        and token.terms.isdisjoint(own)
        and not (token.known and draft.explains(token) and (token.actions or token.terms & draft.entry.server_terms))
    )


def _name_at(draft: Draft, slot: Slot, at: int) -> range:
    """The name that begins here: one word, a run of capitalised ones, or a list."""
    tokens, text = draft.reading.tokens, draft.reading.text
    span = _span_at(draft, at)
    start, end = (span.at.start, span.at.stop) if span else (at, at + 1)
    while (
        not span
        and _is_value(draft, end)
        and not _span_at(draft, end)
        and text[tokens[end].start].isupper()
        and text[tokens[at].start].isupper()
    ):
        end += 1
    joins = end < len(tokens) and (
        tokens[end].text == "," or tokens[end].text in draft.reading.language.small["conjunction"]
    )
    if slot.param.is_list and joins and _is_value(draft, end + 1):
        end = _name_at(draft, slot, end + 1).stop
    return range(start, end)


def bind_strings(draft: Draft) -> None:
    slots = _open(draft)
    for slot in slots:
        if _is_prose(slot) and slot.param.required:
            _announced_prose(draft, slot)
    for slot in slots:
        if not _is_prose(slot):
            _announced_name(draft, slot)
    for slot in _open(draft):
        if not _is_prose(slot) and slot.param.required:
            _unannounced_name(draft, slot, wordy=any(_is_prose(s) and s.param.required for s in _open(draft)))
    for slot in _open(draft):
        if _is_prose(slot) and not _announced_prose(draft, slot) and slot.param.required:
            _remaining_prose(draft, slot)


def _announced_name(draft: Draft, slot: Slot) -> None:
    """A name next to the word for what it is: "the branch main", "the users table", "called x"."""
    tokens, small = draft.reading.tokens, draft.reading.language.small
    anchors = list(draft.anchors(slot))
    if set(slot.words) <= draft.lexicon.groups["vague"]:
        anchors += [at for at, token in enumerate(tokens) if token.terms & draft.entry.name_terms and token.things]
    starts = [_value_start(draft, at) for at in anchors]
    if "name" in slot.words or "goal" in slot.roles:
        starts = [
            at + 1 for at, token in enumerate(tokens) if token.text in small["naming"] and token.function
        ] + starts
    for role in ("origin", "goal"):
        if role in slot.roles:
            marked = [at + 1 for at, token in enumerate(tokens) if token.text in small[role]]
            starts = marked + starts if role == "goal" or slot.param.required else marked
    if slot.param.required or draft.reading.language.code == "en":
        starts += [at - 1 for at in anchors if draft.reading.language.code == "en" and not tokens[at].verb]
        starts += [at + 2 for at in anchors if draft.reading.word(at + 1) in small["link"] and slot.param.required]
    for at in starts:
        if _is_value(draft, at) and (slot.param.required or _span_at(draft, at) or not tokens[at].actions):
            if not slot.param.required and slot.roles & {"path", "url", "clock", "date"}:
                continue
            if _give(draft, slot, _name_at(draft, slot, at)):
                draft.used.update(anchor for anchor in anchors if abs(anchor - at) <= 2)
                return


def _unannounced_name(draft: Draft, slot: Slot, wordy: bool) -> None:
    """The first thing that looks like a name; failing that, the first word left over."""
    tokens, text = draft.reading.tokens, draft.reading.text

    def strangeness(at: int) -> int:
        if span := _span_at(draft, at):
            return 0 if span.kind in ("url", "path") and not slot.param.required else 3
        return 3 if at and text[tokens[at].start].isupper() else 1 if tokens[at].known else 2

    places = [at for at in range(len(tokens)) if _is_value(draft, at)]
    for at in sorted(places, key=lambda at: -strangeness(at)):
        unsure = strangeness(at) < 3
        if not (unsure and slot.roles & {"path", "date", "clock"}) and _give(draft, slot, _name_at(draft, slot, at)):
            draft.guesses += unsure + (unsure and (wordy or len(places) > 2))
            return


def _trimmed(draft: Draft, places: range, left: bool = True) -> range:
    """Without the small words at its ends, and without the tool's own noun there."""
    tokens, small = draft.reading.tokens, draft.reading.language.small
    start, stop = places.start, places.stop
    own = draft.entry.name_terms | draft.entry.server_terms
    while start < stop and (
        tokens[start].kind == "mark" or (left and (tokens[start].function or tokens[start].terms & own))
    ):
        start += 1
    while start < stop:
        last = tokens[stop - 1]
        governed = last.terms & own and draft.reading.governor(stop - 1) in small["preposition"]
        edge = stop < places.stop or stop < len(tokens) or last.text in small["courtesy"]
        if last.kind == "mark" or governed or (last.function and edge and not _span_at(draft, stop - 1)):
            stop -= 1
        else:
            break
    return range(start, stop)


def _runs(draft: Draft, start: int) -> Iterator[range]:
    """The stretches of unused tokens from a place on. A time at the end of a command is not part of it."""
    later = {at for place in draft.reading.cues.get("later", ()) for at in place}
    dated = any(slot.roles & {"command", "date", "clock"} for slot in draft.entry.slots)
    for is_free, group in groupby(
        range(start, len(draft.reading.tokens)), key=lambda at: at not in draft.used and not (dated and at in later)
    ):
        if is_free and (places := list(group)):
            yield range(places[0], places[-1] + 1)


def _announced_prose(draft: Draft, slot: Slot) -> bool:
    """Text that follows its slot's name, or a colon."""
    tokens, small = draft.reading.tokens, draft.reading.language.small
    starts = [at + 1 for at, token in enumerate(tokens) if token.text == ":" and slot.param.required]
    for anchor in draft.anchors(slot):
        at = _value_start(draft, anchor)
        if (
            not tokens[anchor].verb
            and (draft.reading.word(at) not in small["preposition"])
            and anchor not in draft.used
        ):
            starts.append(at + (draft.reading.word(at) in small["saying"]))
    for start in starts:
        run = next(_runs(draft, start), range(0))
        if run and run.start == start and (run := _trimmed(draft, run, left=False)):
            others = {
                at
                for other in _open(draft)
                if other is not slot and other.param.required
                for at in draft.anchors(other)
            }
            cut = min((at for at in others if at in run and at > run.start), default=run.stop)
            if (run := _trimmed(draft, range(run.start, cut), left=False)) and any(tokens[at].content for at in run):
                return _give(draft, slot, run)
    return False


def _remaining_prose(draft: Draft, slot: Slot) -> None:
    """What is left after the verb."""
    tokens, small = draft.reading.tokens, draft.reading.language.small
    verb = next((at for at, token in enumerate(tokens) if token.verb), -1)
    if any(token.content for token in tokens[: max(verb, 0)]) and not draft.explains(tokens[verb]):
        verb = -1
    start = verb + 1
    while start < len(tokens) and tokens[start].follows and tokens[start].actions:
        start += 1
    if "command" in slot.roles:  # "look at the disk with df -h"
        flag = next((span for span in draft.reading.spans if span.value.startswith("-")), None)
        lead = [at for at in range(start, flag.at.start if flag else 0) if tokens[at].text in small["preposition"]]
        start = lead[-1] + 1 if lead else start
    runs = [trimmed for run in _runs(draft, start) if (trimmed := _trimmed(draft, run))]
    if runs:
        best = max(runs, key=lambda run: sum(tokens[at].content and not draft.explains(tokens[at]) for at in run))
        if any(not draft.explains(tokens[at]) for at in best if tokens[at].content) or "command" in slot.roles:
            draft.guesses += _give(draft, slot, best) * (1 + (len(runs) > 1 or verb < 0))
