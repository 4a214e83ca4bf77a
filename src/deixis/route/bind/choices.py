"""Arguments with a closed set of values: options, colours and flags."""

import re
from collections.abc import Sequence
from itertools import pairwise

from deixis.route.bind.amounts import give_amount
from deixis.route.bind.draft import Draft
from deixis.route.lexicon import stem
from deixis.route.read import Reading
from deixis.route.slots import Option, Slot, with_actions
from deixis.route.text import words

_CHANNELS = (("red", "r"), ("green", "g"), ("blue", "b"))


def bind_options(draft: Draft) -> None:
    for slot in draft.open_slots():
        if (
            "key" in slot.roles
            and not slot.param.closed
            and draft.entry.actions & {"press", "send"}
            and _bind_key(draft, slot)
        ):
            continue
        counted = slot.param.numeric and (draft.reading.quantities or not slot.param.labels)
        if not slot.options or slot.kinds or "command" in slot.roles or counted:
            continue
        if way := _way(draft, slot) or _direction(draft, slot):
            draft.give(slot, way.value, ())
            continue
        scored = sorted(((*option_match(draft, slot, o), o) for o in slot.options), key=lambda match: -match[0])
        score, places, option = scored[0]
        if score < (0.4 if slot.param.required and slot.param.closed else 0.9):
            continue
        if slot.param.is_list:
            chosen = [match for match in scored if match[0] >= min(score, 0.9)]
            draft.give(slot, [match[2].value for match in chosen], (at for match in chosen for at in match[1]))
        elif len(scored) > 1 and scored[1][0] == score and scored[1][1] == places and score < 1:
            draft.missing[slot.key] = tuple(str(match[2].value) for match in scored if match[0] == score)
            draft.used.update(places)
        else:
            # Among mere examples, "pod" is as good as "pods", and is what was said.
            word = draft.reading.word(places[0]) if len(places) == 1 and not slot.param.closed else ""
            draft.give(slot, word if option.value == f"{word}s" else option.value, places)
            draft.guesses += score < 0.9


def bind_removal(draft: Draft) -> None:
    """ "Remove the rainbow effect" must not set it, when the tool has an option for no effect."""
    entry, undoing = draft.entry, draft.lexicon.groups["undoing"]
    if "set" not in entry.actions or entry.preset or not draft.reading.verbs & undoing:
        return
    verbs = [at for at, token in enumerate(draft.reading.tokens) if token.verb and at not in draft.used]
    slots = [slot for slot in entry.slots if slot.param.closed and slot.key in draft.values and not slot.param.is_list]
    if len(slots) == len(verbs) == 1 and draft.reading.tokens[verbs[0]].actions & undoing:
        for option in slots[0].options:
            if str(option.value).lower() in draft.lexicon.roles["absent"]:
                draft.give(slots[0], option.value, [*verbs, *draft.places.get(slots[0].key, ())])


def _bind_key(draft: Draft, slot: Slot) -> bool:
    keys = draft.lexicon.keys
    found = [(at, key) for at, token in enumerate(draft.reading.tokens) for key in sorted(token.things & keys.keys())]
    if len({key for _, key in found}) == 1:
        usual, shown = keys[found[0][1]], {str(option.value).lower(): option.value for option in slot.options}
        own = shown.get(usual.lower()) or shown.get(found[0][1].removeprefix("key_"))  # "Down" for "ArrowDown"
        draft.give(slot, own or usual, (at for at, _ in found))
    return slot.key in draft.values


def _said(reading: Reading) -> list[set[str]]:
    """What each token can stand for in an option: "iron man" for "ironman" too."""
    said = [{*with_actions(token), token.text, *(f"#{thing}" for thing in token.alone)} for token in reading.tokens]
    for at, (one, other) in enumerate(pairwise(reading.tokens)):
        if one.content and other.content:
            said[at].add(joined := stem(one.text + other.text))
            said[at + 1].add(joined)
    for span in reading.spans:  # the "2" of "worker-2" is no option, though "follow_video" is one
        joined = "".join(reading.word(at) for at in span.at)
        for at in span.at:
            if span.kind == "code" and (
                not span.value.replace("-", "").replace("_", "").isalpha()
                or not all(reading.tokens[at].known for at in span.at)
            ):
                said[at] = {f"={joined}"}
            elif span.kind == "url" and re.search(r"\w/\S", span.value):  # one page is more than its site
                said[at] = set()
            elif span.kind == "quote":
                said[at] = {f"={''.join(words(span.value))}"}
    for at in (at for place in reading.cues.get("contrast", ()) for at in place):
        said[at] = set()
    return said


def _direction(draft: Draft, slot: Slot) -> Option | None:
    """Between an option that raises and one that lowers, the sentence's own direction."""
    said = (draft.reading.verbs | draft.reading.hints) & {"increase", "decrease"}
    ways = {
        way: o
        for o in slot.options
        for way in ("increase", "decrease")
        if len(o.parts) == 1 and f"!{way}" in o.parts[0]
    }
    return ways[min(said)] if len(said) == 1 and len(ways) == len(slot.options) == 2 else None


def _way(draft: Draft, slot: Slot) -> Option | None:
    """Between "to_x" and "from_x", the word before the named target decides."""
    ways = {str(option.value).lower().split("_")[0]: option for option in slot.options}
    taken = [mention for mention in draft.reading.mentions if not draft.free(mention.at)]
    if ways.keys() != {"to", "from"} or not taken:
        return None
    return ways["from" if draft.reading.governor(taken[0].at[0]) in draft.reading.language.small["origin"] else "to"]


def option_match(draft: Draft, slot: Slot, option: Option) -> tuple[float, list[int]]:
    """How much of an option's name the sentence says, and where. Words that call the tool itself count for little."""
    entry, score, places = draft.entry, 0.0, []
    own = entry.name_terms | entry.server_terms | {f"!{action}" for action in entry.actions}
    if "said" not in (notes := draft.reading.notes):
        notes["said"] = _said(draft.reading)
    said = notes["said"]
    announced = not (slot.calling - own).isdisjoint(draft.reading.terms)
    whole = f"={''.join(words(str(option.value)))}"
    if spelt := [at for at, terms in enumerate(said) if whole in terms and at not in draft.used]:
        return 1.05, spelt
    for part in option.parts:
        best = 0.0
        hits = [at for at, terms in enumerate(said) if at not in draft.used and not terms.isdisjoint(part)]
        for at in hits:
            token = draft.reading.tokens[at]
            literal = token.stem in part or token.text in part
            weight = 1.01 if literal else 1.0 if token.terms & part else 0.8 if token.verb else 0.92
            governed = draft.reading.governor(at) in draft.reading.language.small["preposition"]
            if token.function and "#all" not in part:
                weight *= 0.95 if literal and len(option.parts) == 1 and (token.actions or announced) else 0.2
            elif (token.stem in own if literal else with_actions(token) & own & part) and not announced:
                weight *= 0.45 if slot.param.required and len(option.parts) == 1 else 0.2
            if token.stem in slot.calling:
                weight *= 0.3
            best = max(best, weight + 0.005 * governed)
        score += best
        places += hits
    return score / len(option.parts) + 0.02 * (score > 1.5), places


def channels_of(slots: Sequence[Slot]) -> list[Slot]:
    """Red, green and blue, or nothing."""
    numeric = [slot for slot in slots if slot.param.numeric and slot.words]
    found = [slot for names in _CHANNELS for slot in numeric if slot.words[-1] in names]
    return found if len(found) == len(_CHANNELS) else []


def _bind_channels(draft: Draft) -> None:
    """Three numbers are red, green and blue, unless the sentence names the channels in another order."""
    numbers = [quantity for quantity in draft.reading.quantities if draft.free(quantity.at)]
    if len(numbers) == 3 and (channels := channels_of(draft.open_slots())):
        things, places = [token.things for token in draft.reading.tokens], []
        for name, _ in _CHANNELS:
            places += [at for at, own in enumerate(things) if name in own and at not in draft.used][:1]
        if len(places) == 3:
            channels = [channels[places.index(at)] for at in sorted(places)]
            draft.used.update(places)
        for slot, quantity in zip(channels, numbers, strict=True):
            give_amount(draft, slot, quantity)


def bind_colors(draft: Draft) -> None:
    tokens, lexicon = draft.reading.tokens, draft.lexicon
    for span in (span for span in draft.reading.spans if re.fullmatch(r"#[0-9a-fA-F]{6}", span.value)):
        if slot := next(
            (s for s in draft.open_slots() if "color" in s.roles and s.param.textual and not s.param.closed), None
        ):
            draft.give(slot, span.value, span.at)
    found = [(at, thing) for at, token in enumerate(tokens) if at not in draft.used for thing in sorted(token.things)]
    white = next((thing for _, thing in found if thing in lexicon.whites), None)
    color = next((thing for _, thing in found if thing in lexicon.colors), None)
    if not (white or color) or len(draft.reading.quantities) >= 3:
        return _bind_channels(draft)
    slots = draft.open_slots()
    if white:
        warmth = next((slot for slot in slots if _takes_kelvin(draft, slot)), None)
        if warmth and not any(quantity.value >= 1000 for quantity in draft.reading.quantities):
            kelvin = min(max(lexicon.whites[white], warmth.param.low or 0), warmth.param.high or 10000)
            draft.give(warmth, int(kelvin), (at for at, thing in found if thing in (white, "white")))
            return
    if color:
        places, rgb = [at for at, thing in found if thing == color], lexicon.colors[color]
        channels = channels_of(slots)
        whole = next((slot for slot in slots if "color" in slot.roles and not slot.param.closed), None)
        if channels:
            for slot, value in zip(channels, rgb, strict=True):
                draft.give(slot, value / 255 if slot.param.high == 1 else value, places)
        elif whole and whole.param.is_list and not whole.param.textual:
            draft.give(whole, list(rgb), places)
        elif whole and whole.param.textual:
            coded = "hex" in whole.words or "#" in whole.param.description + whole.param.pattern or "hex" in whole.about
            draft.give(whole, "#{:02X}{:02X}{:02X}".format(*rgb) if coded else color, places)


def _takes_kelvin(draft: Draft, slot: Slot) -> bool:
    lit = not draft.entry.terms.isdisjoint({"#light", "#color"}) and "temperature" in slot.words
    return slot.param.numeric and (slot.unit == "kelvin" or (lit and (slot.param.high or 9000) > 1000))


def is_negative(slot: Slot) -> bool:
    """Whether a flag is named for what it leaves out, as "no_cache" is."""
    return slot.param.types == {"boolean"} and len(slot.words) > 1 and slot.words[0] in ("no", "without")


def bind_flags(draft: Draft) -> None:
    """A flag is set when the sentence says its name, and cleared when "without" comes first."""
    tokens, entry = draft.reading.tokens, draft.entry
    own = entry.name_terms | {f"!{action}" for action in entry.actions}
    for slot in draft.open_slots():
        if slot.param.types != {"boolean"} or not slot.parts:
            continue
        if slot.param.required and _bind_answer(draft, slot):
            continue
        literal = "forcing" in slot.roles  # "sudo" is a command, and no other command says it
        hits = [
            [
                at
                for at, t in enumerate(tokens)
                if at not in draft.used and (t.terms - {"#shell_command"} if literal else with_actions(t)) & part
            ]
            for part in slot.parts
            if part.isdisjoint(own)
        ]
        if hits and all(hits):
            first = min(min(places) for places in hits)
            denial = [
                at
                for at in range(max(first - 3, 0), first)
                if tokens[at].text in draft.reading.language.small["without"]
            ]
            if (
                len(slot.parts) > len(hits)
                or not tokens[first].verb
                or draft.reading.verbs - tokens[first].actions
                or literal
            ):
                draft.give(
                    slot, bool(denial) == is_negative(slot), [*denial, *(at for places in hits for at in places)]
                )


def _bind_answer(draft: Draft, slot: Slot) -> bool:
    """A flag that accepts or refuses something."""
    if not any("#accept" in part for part in slot.parts):
        return False
    for at, token in enumerate(draft.reading.tokens):
        if (refuses := "refuse" in token.things or bool(token.actions & {"close", "cancel"})) or token.things & {
            "accept",
            "confirm",
        }:
            draft.give(slot, not refuses, [at])
            return True
    return False
