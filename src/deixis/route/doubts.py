"""What turns a call into a question whatever its score."""

from collections.abc import Iterator, Sequence

from deixis.route import misfits
from deixis.route.bind.draft import Draft
from deixis.route.entries import Entry
from deixis.route.evidence import Evidence
from deixis.route.guards import standing
from deixis.route.lexicon import stem
from deixis.route.mood import heard, is_no_order, moods_of
from deixis.route.slots import Slot
from deixis.route.text import fold
from deixis.table.model import Risk

_VOUCHED = 4.0  # in log-odds
_MERE_REMARK = 0.9


def doubt(
    evidence: Evidence, risk: Risk, habits: frozenset[str], entries: Sequence[Entry], clause: bool, claimed: bool
) -> bool:
    """Whether the call may be offered but must not run unasked. A `clause` was cut from several orders; a sentence
    is `claimed` when a profile accounts for every word of it.
    """
    draft = evidence.draft
    reading, entry = draft.reading, draft.entry
    if (
        draft.unsure
        or evidence.dropped
        or misfits.mistakes_a_value(evidence)
        or _is_a_rider(draft)
        or any(at in draft.used - draft.prose for place in reading.cues.get("contrast", ()) for at in place)
        or standing(draft, "negation", habits)
        or standing(draft, "exception", habits)
    ):
        return True
    # The word maps know a verb's usual sense; the matcher knows that an update may rename.
    vouched = _is_vouched_for(draft)
    if (not vouched and _asks_otherwise(draft)) or (
        "order" in reading.cues and "question" not in reading.cues and standing(draft, "later", habits)
    ):
        return True
    if risk == Risk.READ or entry.actions & draft.lexicon.groups["read"]:
        return (
            _orders_a_change(draft, habits)
            or (risk == Risk.READ and bool(standing(draft, "howto", habits)))
            or (bool(standing(draft, "later", habits)) and not habits and heard(reading).moods["later"] > 0.9)
            or (not (habits or claimed) and moods_of(draft)["remark"] > _MERE_REMARK)
            or _asks_for_an_option(draft, entries)
        )
    if _may_only_tell(draft, risk):
        return False
    ordered = "order" in reading.cues or "remember" in reading.cues
    if standing(draft, "later", habits) or standing(draft, "howto", habits):
        return True
    if standing(draft, "past", habits) and not ordered and "polite" not in reading.cues:
        return True
    if (
        any(standing(draft, cue, habits) for cue in ("question", "statement"))
        and not (ordered and "polite" in reading.cues)
        and not _then_orders(draft)
    ):
        return True
    return (
        (_goes_against(draft) and not (vouched and entry.actions == {"delete"}))  # "take it off the list"
        or _aims_at_nothing(draft, entries)
        or (draft.named > 0 and bool(standing(draft, "any_one", habits)))
        or _takes_one_of_all(draft)
        or _is_undone(evidence)
        or misfits.guesses_a_value(draft, entries)
        or _drops_an_option(evidence, entries)
        or _names_no_action(draft, entries)
        or (not vouched and _acts_on_another(evidence))
        or (not (habits or claimed) and is_no_order(evidence, clause))
    )


def _takes_one_of_all(draft: Draft) -> bool:
    """In "stop every VM, leaving out web-01", the one that is named is not the one to stop."""
    reading = draft.reading
    alone = (slot for slot in draft.entry.slots if draft.places.get(slot.key) and not slot.param.is_list)
    kinds = {f"#{kind.name}" for slot in alone for kind in slot.kinds}
    if draft.bulk or not kinds:
        return False
    tokens, small = reading.tokens, reading.language.small
    every = (at for at, token in enumerate(tokens) if token.text in small["all"])
    nouns = (at + 1 + (reading.word(at + 1) in small["determiner"]) for at in every)
    return any(at < len(tokens) and at not in draft.used and tokens[at].terms & kinds for at in nouns)


def _is_undone(evidence: Evidence) -> bool:
    """ "Unarchive it" asks the reverse of a tool that archives."""
    prefixes, own = evidence.draft.reading.language.small["reversing"], evidence.draft.entry.name_terms
    said = map(fold, evidence.unexplained)
    return any(word.startswith(one) and stem(word.removeprefix(one)) in own for word in said for one in prefixes)


def _is_a_rider(draft: Draft) -> bool:
    """ "An archive with a check" does not ask for the check alone."""
    reading, actions = draft.reading, draft.entry.actions
    said = [at for at, token in enumerate(reading.tokens) if token.actions & actions and at not in draft.used]
    riding = bool(said) and all(reading.governor(at) in reading.language.small["with"] for at in said)
    return riding and any(token.actions - draft.lexicon.groups["read"] for token in reading.tokens[: said[0]])


def _drops_an_option(evidence: Evidence, entries: Sequence[Entry]) -> bool:
    """ "The amplifier to phono, volume 40" also names what another tool selects."""
    reading = evidence.draft.reading
    governed = (at for at in range(len(reading.tokens)) if reading.word(at - 1) in reading.language.small["to"])
    said = {reading.word(at) for at in governed if reading.said([at]) in evidence.unexplained}
    return bool(said) and any(_slots_selecting(said, evidence.draft.entry, entries))


def _slots_selecting(said: set[str], entry: Entry, entries: Sequence[Entry]) -> Iterator[Slot]:
    """The required slots of a server's tools that have one of these words as an option."""
    slots = (slot for one in entries if one.tool.server == entry.tool.server for slot in one.slots)
    return (slot for slot in slots if slot.param.required and any(fold(str(o.value)) in said for o in slot.options))


def _is_vouched_for(draft: Draft) -> bool:
    return (draft.agreement or 0) >= _VOUCHED and not any(slot.kinds for slot in draft.entry.slots)


def _may_only_tell(draft: Draft, risk: Risk) -> bool:
    """A tool named after a thing, such as "water_usage", may answer a question. Its risk still has it confirmed."""
    entry, cues = draft.entry, draft.reading.cues
    asked = "question" in cues and not cues.keys() & {"howto", "later"} and risk == Risk.UNKNOWN
    inert = not (entry.name_verbs or entry.actions & draft.lexicon.groups["immediate"] - {"select"})
    return not (entry.actions or entry.slots) or (asked and inert and _is_vouched_for(draft))


def _orders_a_change(draft: Draft, habits: frozenset[str]) -> bool:
    """ "Update the plugins" is not served by the list of those that could be."""
    reading, groups = draft.reading, draft.lexicon.groups
    verbs = [token for at, token in enumerate(reading.tokens) if token.verb and at not in draft.used]
    changes = groups["destructive"] | {"upgrade", "install", "start", "stop", "restart", "turn_on", "turn_off"}
    return (
        bool(verbs and reading.cues.keys() & {"order", "polite"})
        and not (habits or "question" in reading.cues)
        and all(
            token.actions & changes and token.actions.isdisjoint(groups["read"] | {"run", "open"}) for token in verbs
        )
        and not any(token.actions & draft.entry.actions or token.stem in draft.entry.name_terms for token in verbs)
    )


def _asks_for_an_option(draft: Draft, entries: Sequence[Entry]) -> bool:
    """ "Could I have the radio on the amplifier" names what another tool selects, and wants no list of inputs."""
    reading, entry = draft.reading, draft.entry
    if entry.slots or "list" not in entry.actions or reading.verbs & entry.actions or "question" in reading.cues:
        return False
    said = {t.text for t in reading.tokens if t.content and not t.actions and t.terms.isdisjoint(entry.name_terms)}
    return any(entry.name_terms & part for slot in _slots_selecting(said, entry, entries) for part in slot.parts)


def _names_no_action(draft: Draft, entries: Sequence[Entry]) -> bool:
    """ "The amplifier" alone asks for nothing, nor does the name of what can be stopped as well as started.
    "The amplifier, please" may.
    """
    reading, lexicon = draft.reading, draft.lexicon
    said = {at: t for at, t in enumerate(reading.tokens) if (t.content or t.actions) and not t.follows}
    if "polite" in reading.cues or any(token.actions for token in said.values()):
        return False
    if len(said) == 1 and any(token.things & lexicon.groups["devices"] for token in said.values()):
        return True
    opposite = lexicon.opposite(draft.entry.actions)
    kinds = {kind.name for slot in draft.entry.slots for kind in slot.kinds}
    articles = reading.language.small["determiner"]
    words = {at for at, token in enumerate(reading.tokens) if token.kind != "mark" and token.text not in articles}
    return any(words <= set(mention.at) for mention in reading.mentions) and any(
        kind.name in kinds for other in entries if other.actions & opposite for s in other.slots for kind in s.kinds
    )


def _acts_on_another(evidence: Evidence) -> bool:
    """ "Restart nginx on web-01" and "delete the backup of web-01" do not ask for that to be done to web-01."""
    draft = evidence.draft
    tokens, small = draft.reading.tokens, draft.reading.language.small
    verb = next((at for at, token in enumerate(tokens) if token.verb and token.actions & draft.entry.actions), None)
    if verb is None or draft.entry.actions.isdisjoint(draft.lexicon.groups["immediate"]):
        return False
    for at in range(verb + 1, len(tokens)):
        if tokens[at].kind == "mark" or tokens[at].text in small["preposition"] | small["conjunction"]:
            break
        if draft.reading.said([at]) in evidence.unexplained and not tokens[at].actions - {"backup"}:
            targeted = any(origin.source == "inventory" for origin in draft.origins.values())
            of_a_device = (
                draft.reading.language.code == "en" and tokens[at - 1].things & draft.lexicon.groups["devices"]
            )
            return bool(tokens[at].things or of_a_device) or (targeted and draft.free(range(verb, at)))
    return False


def _then_orders(draft: Draft) -> bool:
    """ "What a mess, clean it up"."""
    cues = draft.reading.cues
    starts = {place.start for cue in ("question", "statement") for place in cues.get(cue, ())}
    return any(starts.isdisjoint(place) and draft.reading.tokens[place[-1]].verb for place in cues.get("order", ()))


def _asks_otherwise(draft: Draft) -> bool:
    """Whether every verb of the sentence is for something else, as "uninstall" is for a tool that launches."""
    verbs = [token for at, token in enumerate(draft.reading.tokens) if token.verb and at not in draft.used]
    foreign = not any(draft.explains(token) or token.stem in draft.usual for token in verbs)
    grave = draft.lexicon.groups["destructive"] | {"rename", "install", "upgrade", "move", "copy"}
    if "update" in draft.entry.actions and any(
        not s.param.required and s.key in draft.values for s in draft.entry.slots
    ):
        grave -= {"rename", "move"}
    return foreign and bool(draft.entry.actions) and any(token.actions <= grave for token in verbs)


def _goes_against(draft: Draft) -> bool:
    """Whether the sentence's only direction is the opposite of the tool's."""
    said, actions = draft.reading.verbs | draft.reading.hints, draft.entry.actions
    opposite = draft.lexicon.opposite(actions)
    kin = frozenset().union(*(draft.lexicon.kin.get(action, ()) for action in actions))
    heads = [t for at, t in enumerate(draft.reading.tokens) if t.verb and at not in draft.used]
    loose = [t for at, t in enumerate(draft.reading.tokens) if at not in draft.used]
    steps = [t for t in loose if t.actions and t.actions <= {"increase", "decrease"} and t.content]
    if steps and actions <= {"turn_on", "turn_off"} and actions and not draft.reading.verbs & actions:
        return True  # "less light" switches nothing
    return any(token.actions & opposite for token in heads) and said.isdisjoint(actions | kin - opposite)


def _aims_at_nothing(draft: Draft, entries: Sequence[Entry]) -> bool:
    """ "Turn it off" or "set it to 30", when several things can be."""
    reading, pronouns = draft.reading, draft.reading.language.small["pronoun"] - draft.reading.language.small["link"]
    counted = {at for quantity in reading.quantities if quantity.unit in ("", "percent") for at in quantity.at}
    said = [token for at, token in enumerate(reading.tokens) if token.content and at not in counted]
    if said and not said[0].known and said[0] is reading.tokens[0] and reading.word(1) in pronouns:
        del said[0]  # a verb that the packs lack
    numbered = any("identifier" in slot.roles and slot.key in draft.values for slot in draft.entry.slots)
    nouns = (not t.actions or (not t.verb and t.things) for t in said)
    if reading.mentions or numbered or draft.used - counted or any(nouns):
        return False
    return any(other.actions & draft.entry.actions and other.tool is not draft.entry.tool for other in entries)
