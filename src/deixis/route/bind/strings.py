"""Names and free text, which are always the user's own words."""

import re
from math import exp, log
from typing import NamedTuple

import numpy as np

from deixis.route.bind.draft import Draft
from deixis.route.bind.extract import allowed, verbatim
from deixis.route.bind.literals import as_url
from deixis.route.entries import Slot

_BEAM = 12


class _Offer(NamedTuple):
    slot: Slot
    at: range  # empty for no value
    share: float


def string_slots(draft: Draft) -> list[Slot]:
    """The open slots that take any string. One that is another way to name an inventory target is left alone."""
    targets = [slot for slot in draft.entry.slots if slot.kinds]
    return [
        slot
        for slot in draft.open_slots()
        if slot.param.textual and not slot.param.closed and not slot.kinds and "zone" not in slot.roles
        if slot.param.required or not any(slot.parts[:1] == other.parts[:1] for other in targets)
    ]


def worth_seeking(draft: Draft, slots: list[Slot]) -> list[Slot]:
    """An optional value is only sought when the sentence names its slot, or holds something left to place."""
    reading = draft.reading
    loose = [at for at, token in enumerate(reading.tokens) if token.content and at not in draft.used]
    spare = any(
        not draft.explains(token) and not (token.known and token.stem in draft.usual)
        for token in map(reading.tokens.__getitem__, loose)
    )
    spare = (
        spare
        or any(draft.free(span.at) for span in reading.spans)
        or any(
            at and reading.tokens[at - 1].terms & (slot.calling - draft.entry.name_terms)
            for slot in slots
            for at in loose
        )
    )
    # An optional comment would take any words at all, so it must be announced.
    set_apart = any(token.kind == "quote" or token.text == ":" for token in reading.tokens)
    if not set_apart and draft.entry.actions.isdisjoint(draft.lexicon.groups["read"] | {"wait"}):
        slots = [
            s
            for s in slots
            if s.param.required or not is_prose(s) or s.calling & reading.terms or reading.has("naming")
        ]
    likely = [slot for slot in slots if not slot.param.required and spare and any(True for _ in draft.anchors(slot))]
    others = [slot for slot in slots if not slot.param.required and slot not in likely and spare]
    return [slot for slot in slots if slot.param.required and reading.tokens] + (likely + others)[: max(len(likely), 3)]


def bind_strings(draft: Draft) -> None:
    """The slots share out the sentence: the likeliest set of values that do not overlap wins."""
    rivals = string_slots(draft)
    if not draft.extractor or not (slots := worth_seeking(draft, rivals)):
        return
    beam: list[tuple[float, tuple[_Offer, ...]]] = [(0.0, ())]
    for slot, scores in zip(slots, draft.extractor.scores(draft, slots, rivals), strict=True):
        offers = _offers(draft, slot, scores)
        grown = [
            (total + log(offer.share), (*taken, offer))
            for total, taken in beam
            for offer in offers
            if not any(one.at.start < offer.at.stop and offer.at.start < one.at.stop for one in taken)
        ]
        beam = sorted(grown, key=lambda state: -state[0])[:_BEAM]
    for offer in sorted(beam[0][1], key=lambda offer: offer.slot.param.is_list):  # a list takes what is left
        if offer.at and give_words(draft, offer.slot, offer.at):
            draft.guesses += -2 * log(offer.share)
        elif not offer.slot.param.required:
            draft.passed_over = max(draft.passed_over, 1 - offer.share)
    draft.ragged = any(offer.slot.key in draft.values and _is_ragged(draft, offer.at) for offer in beam[0][1])
    _place_leftover(draft)


def _is_ragged(draft: Draft, places: range) -> bool:
    """Whether a word that nothing accounts for touches the value, which may then be cut short."""
    tokens = draft.reading.tokens
    for side in (range(places.start - 1, -1, -1), range(places.stop, len(tokens))):
        at = next((at for at in side if not tokens[at].function), None)
        if at is not None and tokens[at].content and at not in draft.used and not draft.explains(tokens[at]):
            return not any(span.at == places for span in draft.reading.spans)
    return False


def _place_leftover(draft: Draft) -> None:
    """One name-like word left over goes to the one optional slot for a name or an id."""
    mentioned = {at for mention in draft.reading.mentions for at in mention.at}
    spans = [
        s
        for s in draft.reading.spans
        if s.kind in ("code", "quote") and draft.free(s.at) and mentioned.isdisjoint(s.at)
    ]
    slots = [slot for slot in string_slots(draft) if slot.words[-1:] in (("name",), ("id",))]
    targeted = all(slot.key in draft.values for slot in draft.entry.slots if slot.kinds)
    if (
        len(spans) == len(slots) == 1
        and targeted
        and not all(draft.explains(draft.reading.tokens[at]) for at in spans[0].at)
    ):
        draft.guesses += 0.5 * give_words(draft, slots[0], spans[0].at)


def _offers(draft: Draft, slot: Slot, scores: np.ndarray) -> list[_Offer]:
    """The few likeliest stretches that the slot accepts, and no value at all."""
    flat = (scores + allowed(draft, slot)).ravel()
    top = max(float(flat.max()), 0)
    shares = np.exp(flat - top)
    total = float(shares.sum()) + exp(-top)
    offers = []
    for at in np.argsort(-flat)[:4].tolist():
        first, last = divmod(at, len(scores))
        share, places = float(shares[at]) / total, range(first, last + 1)
        if share > (0.04 if slot.param.required else 0.2) and _matches(slot, verbatim(draft.reading, places)):
            offers.append(_Offer(slot, places, share))
    return [*offers, _Offer(slot, range(0), max(exp(-top) / total, 0.02))]


def is_prose(slot: Slot) -> bool:
    return bool(slot.roles & {"text", "command"}) and "name" not in slot.words[-1:] and not slot.param.pattern


def _whole_list(draft: Draft, places: range) -> range:
    """A list goes on for as long as a comma or an "and" brings one more plain word."""
    tokens, stop = draft.reading.tokens, places.stop
    while stop + 1 < len(tokens) and (
        tokens[stop].text == "," or tokens[stop].text in draft.reading.language.small["conjunction"]
    ):
        more = tokens[stop + 1]
        alone = stop + 2 == len(tokens) or not tokens[stop + 2].content
        if not (more.content and alone and not more.verb and draft.free([stop + 1]) and not draft.explains(more)):
            break
        stop += 2
    return range(places.start, stop)


def give_words(draft: Draft, slot: Slot, places: range) -> bool:
    places = _whole_list(draft, places) if slot.param.is_list else places
    value = verbatim(draft.reading, places)
    if not value or not _matches(slot, value):
        return False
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


def _matches(slot: Slot, value: str) -> bool:
    if "url" in slot.roles and not re.search(r"[\d_./-]", value):
        return False
    if (
        slot.words[-1:] == ("id",)
        and slot.about.isdisjoint({"name", "#name"})
        and not re.search(r"[\d_.:/-]|[A-Z]{2}", value)
    ):
        return False  # a word is not an id
    if slot.roles & {"duration", "count"} and not slot.param.required and not re.search(r"\d", value):
        return False
    try:
        return not slot.param.pattern or len(slot.param.pattern) > 200 or bool(re.search(slot.param.pattern, value))
    except re.error:
        return True


def _split(draft: Draft, value: str) -> list[str]:
    joiners = "|".join(sorted(draft.reading.language.small["conjunction"]))
    return [part for piece in re.split(rf",|\s(?:{joiners})\s", value) if (part := piece.strip(" \"'«»“”"))]
