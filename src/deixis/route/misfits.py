"""Values that the sentence speaks against, or that a call leaves out: they turn it into a question."""

from collections.abc import Sequence

from deixis.route.bind.draft import Draft
from deixis.route.entries import Entry
from deixis.route.evidence import Evidence
from deixis.route.slots import Slot
from deixis.route.text import fold

_SURE_OPTION = 0.8
_ROOT = 4  # the letters that two forms of a word share


def mistakes_a_value(evidence: Evidence) -> bool:
    """What spoils even a read."""
    draft = evidence.draft
    return (
        _drops_a_proper_name(evidence)
        or _drops_a_given_name(draft)
        or any(check(draft, slot) for slot in draft.entry.slots for check in _CONTRARIES)
    )


def guesses_a_value(draft: Draft, entries: Sequence[Entry]) -> bool:
    """What is too bold for a change."""
    return _guesses_an_option(draft) or _guesses_an_id(draft, entries)


def _drops_a_given_name(draft: Draft) -> bool:
    """What follows "named" is a value, whether or not the packs know the word."""
    tokens, naming = draft.reading.tokens, draft.reading.language.small["naming"]
    return bool(draft.entry.slots) and any(
        token.text in naming and token.function and tokens[at + 1].content and draft.free(range(at, at + 4))
        for at, token in enumerate(tokens[:-1])
    )


def _reverses_a_flag(draft: Draft, slot: Slot) -> bool:
    """ "Unshared", "no longer shared" or "without the shared ones" for shared=true; "off" for on=true."""
    if draft.values.get(slot.key) is not True or "leaving_out" in slot.roles:
        return False
    reading, places = draft.reading, draft.places.get(slot.key, ())
    if any(reading.governor(at) in reading.language.small["without"] for at in draft.anchors(slot)):
        return True
    ways = (reading.verbs | reading.hints) & {"turn_on", "turn_off"}
    if ways == {"turn_off"} and len(slot.words) == 1 and any("!turn_on" in part for part in slot.parts):
        return True
    roots = {word[:_ROOT] for word in slot.words if len(word) >= _ROOT}
    return _is_denied(draft, places) or any(rest[:_ROOT] in roots for rest in _unprefixed(draft, places))


def _reverses_an_option(draft: Draft, slot: Slot) -> bool:
    """The same for state=shared."""
    value, places = draft.values.get(slot.key), draft.places.get(slot.key, ())
    if not (slot.param.closed and isinstance(value, str)):
        return False
    denying = tuple(draft.lexicon.languages["en"].small["denying"])
    if value.lower().startswith(denying) or value.lower() in draft.lexicon.roles["absent"]:
        return False
    paired = any(str(option.value) == prefix + value for option in slot.options for prefix in denying)
    return _is_denied(draft, places) or (paired and bool(_unprefixed(draft, places)))


def _is_denied(draft: Draft, places: Sequence[int]) -> bool:
    return any(place.stop in places and place[-1] not in places for place in draft.reading.cues.get("denial", ()))


def _unprefixed(draft: Draft, places: Sequence[int]) -> list[str]:
    said, prefixes = map(draft.reading.word, places), draft.reading.language.small["denying"]
    return [word.removeprefix(one) for word in said for one in prefixes if word.startswith(one)]


def _passes_over_an_option(draft: Draft, slot: Slot) -> bool:
    """The sentence spells an option, and the call has another that it does not spell, or none."""
    entry, value = draft.entry, draft.values.get(slot.key, slot.param.default)
    if not slot.param.closed or slot.kinds or slot.param.is_list or slot.key in {*draft.missing, *entry.tool.fixed}:
        return False
    if slot.key in draft.values and str(value).lower() in draft.lexicon.roles["absent"]:
        return False  # "remove the rainbow effect"
    own = draft.places.get(slot.key, ())
    spare = (t for at, t in enumerate(draft.reading.tokens) if t.content and (at in own or at not in draft.used))
    said = {token.text for token in spare if token.terms.isdisjoint(entry.name_terms | entry.server_terms)}
    spelt = {option.value for option in slot.options if str(option.value).lower() in said}
    return bool(spelt) and value not in spelt


_CONTRARIES = (_reverses_a_flag, _reverses_an_option, _passes_over_an_option)


def _guesses_an_option(draft: Draft) -> bool:
    """An app that the tool does not list is not the one that it is most like."""
    tokens = draft.reading.tokens
    return draft.weakest < _SURE_OPTION and any(
        all(not tokens[at].known and tokens[at].text[:4] not in fold(str(draft.values[slot.key])) for at in places)
        for slot in draft.entry.slots
        if slot.param.closed and slot.key in draft.values and (places := draft.places.get(slot.key))
    )


def _guesses_an_id(draft: Draft, entries: Sequence[Entry]) -> bool:
    """Whether mere words are sent as the id of a thing whose real names are in the inventory."""
    for slot in draft.entry.slots:
        value = draft.values.get(slot.key)
        worded = isinstance(value, str) and not any(map(str.isdigit, value)) and not slot.kinds
        if worded and slot.words[1:] == ("id",) and draft.origins[slot.key].source == "sentence":
            siblings = (other for other in entries if other.tool.server == draft.entry.tool.server)
            if any(one.kinds and one.words[:1] == slot.words[:1] for other in siblings for one in other.slots):
                return True
    return False


def _drops_a_proper_name(evidence: Evidence) -> bool:
    """ "List the labels of Apollo", when the argument that could take Apollo was left empty."""
    draft = evidence.draft
    tokens, text = draft.reading.tokens, draft.reading.text
    return any(slot.param.textual and not slot.param.closed for slot in draft.open_slots()) and any(
        text[token.start].isupper() and not token.known and draft.reading.said([at]) in evidence.unexplained
        for at, token in enumerate(tokens)
        if at and tokens[at - 1].kind != "mark"
    )
