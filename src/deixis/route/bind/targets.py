"""Arguments that name something of the inventory."""

from typing import Any

from deixis.route.bind.draft import Draft
from deixis.route.bind.wholes import series
from deixis.route.names import EXACT, WHOLE, Mention
from deixis.route.slots import Slot
from deixis.table.model import Item

LARGEST_BULK = 25


def typed(slot: Slot, value: Any) -> Any:
    """The declared type decides between "104" and 104."""
    if slot.param.types == {"string"} and type(value) in (int, float):
        return str(value)
    if slot.param.numeric and not slot.param.textual and isinstance(value, str) and value.isdecimal():
        return int(value)
    return value


def _items(slot: Slot) -> list[Item]:
    return [item for kind in slot.kinds for item in kind.items[:200]]


def bind_targets(draft: Draft) -> None:
    slots = [slot for slot in draft.open_slots() if slot.kinds]
    for slot in slots:
        kinds = {kind.name for kind in slot.kinds}
        found = [m for m in draft.reading.mentions if m.kind in kinds and draft.free(m.at) and _meant(draft, m)]
        if not found:
            _by_number(draft, slot)
            continue
        if slot.param.is_list and all(len(mention.items) == 1 for mention in found):
            values = [typed(slot, mention.items[0].value) for mention in found]
            draft.give(slot, values, (at for mention in found for at in mention.at), "inventory")
            draft.named = min(mention.quality for mention in found)
            continue
        mention = max(found, key=lambda mention: _fit(draft, slot, mention))
        items = _narrowed(draft, mention)
        if len({repr(item.value) for item in items}) > 1:
            draft.missing[slot.key] = tuple(item.names[0] for item in items)
            draft.used.update(mention.at)
        else:
            draft.give(slot, typed(slot, items[0].value), mention.at, "inventory", items[0].names[0])
        draft.named = min(draft.named or 1, mention.quality)


def _by_number(draft: Draft, slot: Slot) -> None:
    """ "VM 104" names the item whose value is 104, and "VMs 104 and 107" two for a list."""
    reading = draft.reading
    nouns = slot.calling | draft.entry.name_terms | {f"#{kind.name}" for kind in slot.kinds}
    for quantity in (quantity for quantity in reading.quantities if not quantity.unit and draft.free(quantity.at)):
        before = reading.tokens[max(quantity.at.start - 1, 0)]
        if (before.terms & nouns and not before.verb) or (quantity.value >= 100 and not quantity.marker):
            runs = series(draft) if slot.param.is_list else ()
            places = next((run for run in runs if run.start == quantity.at.start), quantity.at)
            items = [_numbered(slot, one.value) for one in reading.quantities if one.at.start in places]
            if len(found := [item for item in items if item]) == len(items):
                values, names = [typed(slot, item.value) for item in found], ", ".join(i.names[0] for i in found)
                draft.give(slot, values if slot.param.is_list else values[0], places, "inventory", names)
                draft.named = EXACT
                return


def _numbered(slot: Slot, number: float) -> Item | None:
    wanted = str(number).removesuffix(".0")
    return next((item for kind in slot.kinds for item in kind.items if str(item.value) == wanted), None)


def _meant(draft: Draft, mention: Mention) -> bool:
    """A part of a name is no mention when the tool uses these words for something else."""
    own = draft.entry.name_terms | draft.entry.server_terms
    tokens, sorts = draft.reading.tokens, draft.lexicon.groups["sorts"]
    return mention.quality >= WHOLE or not all(
        tokens[at].terms & own and not tokens[at].things & sorts for at in mention.at
    )


def _fit(draft: Draft, slot: Slot, mention: Mention) -> tuple[bool, float, int]:
    is_goal = draft.reading.governor(mention.at[0]) in draft.reading.language.small["goal"]
    return "goal" in slot.roles and is_goal, mention.quality, -mention.at[0]


def _narrowed(draft: Draft, mention: Mention) -> tuple[Item, ...]:
    """Among items of one name, those whose tags (a room, say) the sentence or the speaker's place gives."""
    if len(mention.items) == 1:
        return mention.items
    for item_says in (draft.reading.terms, _terms(draft, draft.context.area or "")):
        fitting = tuple(item for item in mention.items[:50] if _terms(draft, " ".join(item.tags.values())) & item_says)
        if 0 < len(fitting) < len(mention.items):
            tags = _terms(draft, " ".join(fitting[0].tags.values()))
            draft.used.update(at for at, token in enumerate(draft.reading.tokens) if token.terms & tags)
            return fitting
    return mention.items


def _terms(draft: Draft, text: str) -> frozenset[str]:
    return frozenset(term for token in draft.lexicon.analyse(text) for term in token.terms)


def require_targets(draft: Draft) -> None:
    """No target, or an unknown one, never becomes the default or everything."""
    slots = [slot for slot in draft.entry.slots if slot.kinds and slot.key not in draft.entry.tool.fixed]
    if not slots:
        return
    reads = bool(draft.entry.actions) and draft.entry.actions <= draft.lexicon.groups["read"]
    targeted = any(slot.key in draft.values for slot in slots)
    for slot in slots:
        stranger = _stranger(draft, slot, beside_only=targeted)
        if slot.key in draft.values:
            if stranger and draft.named < WHOLE:
                del draft.values[slot.key], draft.origins[slot.key]
            else:
                continue
        elif slot.key in draft.missing:
            continue
        choices = tuple(item.names[0] for item in _items(slot))
        if stranger:
            draft.stranger, draft.missing[slot.key] = stranger, choices
        elif slot.param.required or (not reads and not targeted and _is_subject(draft, slot)):
            _without_a_name(draft, slot, choices)


def _is_subject(draft: Draft, slot: Slot) -> bool:
    """Whether an optional target is what the tool acts on, and not a mere filter."""
    named = any(part & draft.entry.name_terms for part in slot.parts)
    return named or not any(other.param.required for other in draft.entry.slots)


def _without_a_name(draft: Draft, slot: Slot, choices: tuple[str, ...]) -> None:
    items, reading = _items(slot), draft.reading
    everything = any(
        token.text in reading.language.small["all"] and any(t.things for t in reading.tokens[at + 1 : at + 4])
        for at, token in enumerate(reading.tokens)
    )
    if len(items) == 1:
        draft.give(slot, typed(slot, items[0].value), (), "inventory", items[0].names[0])
    elif everything and 0 < len(items) <= LARGEST_BULK and "exception" not in reading.cues:
        values = [typed(slot, item.value) for item in items]
        draft.give(slot, values if slot.param.is_list else values[0], (), "inventory", items[0].names[0])
        draft.repeats = [] if slot.param.is_list else [{slot.key: value} for value in values[1:]]
        draft.bulk = True
    elif not everything and any(item.value == slot.param.default for item in items) and _plural(draft):
        draft.defaulted = True
    else:
        draft.missing[slot.key] = choices


def _plural(draft: Draft) -> bool:
    """ "The lights" may mean the server's default room; "the lamp" and "it" mean one that was not named."""
    tokens = [token for token in draft.reading.tokens if token.things and draft.explains(token)]
    return bool(draft.values) or any(token.text.endswith("s") for token in tokens)


def _stranger(draft: Draft, slot: Slot, beside_only: bool) -> str:
    """Words that stand where a name would, and name nothing of the inventory."""
    reading, tokens = draft.reading, draft.reading.tokens
    counted = {at for quantity in reading.quantities for at in quantity.at}
    mentioned = {at for mention in reading.mentions if mention.quality >= WHOLE for at in mention.at}

    def loose(at: int) -> bool:
        token = tokens[at]
        return token.kind == "word" and token.content and at not in draft.used and not draft.explains(token)

    is_named = slot.key in draft.values
    for span in reading.spans if not beside_only or is_named else ():
        if span.kind == "code" and draft.free(span.at) and mentioned.isdisjoint(span.at) and "." not in span.value:
            return span.value
    rooms = [at for at, token in enumerate(tokens) if token.things & draft.lexicon.rooms and loose(at)]
    if rooms and mentioned.isdisjoint(rooms) and not (is_named and draft.named >= WHOLE):
        return reading.said(rooms)
    nouns = [*draft.anchors(slot), *(at for m in reading.mentions if is_named and m.quality < WHOLE for at in m.at)]
    small = reading.language.small
    for noun in nouns:
        after = noun + 1
        while after < len(tokens) and tokens[after].text in small["link"]:
            after += 1
        for at in (after, *([noun - 1] if reading.language.code == "en" else [])):
            if 0 <= at < len(tokens) and loose(at) and not tokens[at].actions and at not in mentioned | counted:
                possessed = at > noun + 1 or at < noun
                if not tokens[at].known or (possessed and tokens[at].things.isdisjoint(_qualities(draft))):
                    return reading.said([at])
    return ""


def _qualities(draft: Draft) -> set[str]:
    return {*draft.lexicon.colors, *draft.lexicon.whites, *draft.lexicon.groups["everyday"]}
