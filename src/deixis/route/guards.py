"""What stops a call whatever its score."""

from collections.abc import Sequence

from deixis.route.bind.draft import Draft
from deixis.route.decision import Reason
from deixis.route.entries import Entry
from deixis.route.evidence import Evidence
from deixis.route.text import spaced
from deixis.table.model import Risk

_VOUCHED = 4.0  # in log-odds


def _standing(draft: Draft, cue: str, habits: frozenset[str]) -> list[range]:
    """The places of a cue, unless the call's values take them in or the tool's own examples speak that way."""
    places = () if f"@{cue}" in habits else draft.reading.cues.get(cue, ())
    if cue == "negation":  # the "do not" of a tool for "do not disturb"
        name = f" {spaced(draft.entry.tool.name)} "
        places = [place for place in places if f" {' '.join(map(draft.reading.word, place))} " not in name]
    taken = draft.used if cue == "later" else draft.prose
    return [
        place
        for place in places
        if (taken.isdisjoint(place) if cue == "later" else place[-1] not in taken or place[0] not in taken)
    ]


def refusal(draft: Draft, risk: Risk, habits: frozenset[str]) -> tuple[Reason, str] | None:
    """Why the sentence does not ask for this call now, with the words at fault."""
    reading, entry, groups = draft.reading, draft.entry, draft.lexicon.groups
    changes = risk != Risk.READ and bool(entry.actions) and not entry.actions & groups["read"]
    ordered = "order" in reading.cues or "polite" in reading.cues or "remember" in reading.cues
    if (
        (places := _standing(draft, "howto", habits))
        and changes
        and reading.verbs & entry.near_actions
        and (entry.slots or not habits)
    ):
        return Reason.QUESTION, reading.said(places[0])
    for place in _standing(draft, "negation", habits):
        if _denies(draft, place):
            return Reason.NEGATION, reading.said(place)
    if changes:
        if places := _standing(draft, "exception", habits):
            return Reason.EXCEPTION, reading.said(range(places[0].start, len(reading.tokens)))
        told = _standing(draft, "statement", habits) or _standing(draft, "past", habits)
        if told and not ordered and "question" not in reading.cues and any(token.past for token in reading.tokens):
            return Reason.STATEMENT, reading.said(told[0])
        if (
            (places := _standing(draft, "later", habits))
            and (entry.actions | reading.verbs & entry.near_actions - {"set"}) & groups["immediate"]
            and not _takes_time(draft)
        ):
            return Reason.LATER, reading.said(places[0])
    return (Reason.OUT_OF_RANGE, draft.out_of_range) if draft.out_of_range else None


def _takes_time(draft: Draft) -> bool:
    return any(slot.roles & {"date", "clock"} and slot.param.required for slot in draft.entry.slots)


def _denies(draft: Draft, place: range) -> bool:
    """A negation bears on the call unless another clause gives the order, as in "I can't see, light the hall"."""
    tokens, actions = draft.reading.tokens, draft.entry.actions
    stop = next((at for at in range(place.stop, len(tokens)) if tokens[at].kind == "mark"), len(tokens))
    start = max((at + 1 for at in range(place.start) if tokens[at].kind == "mark"), default=0)
    elsewhere = any(token.verb and token.actions & actions for token in (*tokens[:start], *tokens[stop:]))
    here = any(token.actions & actions for token in tokens[place.start : stop])
    return here or (
        not elsewhere and place.start - start < 4 and any(token.actions for token in tokens[place.start : stop])
    )


def better_fits(evidence: Sequence[Evidence], risks: Sequence[Risk], habits: frozenset[str]) -> list[int]:
    """The candidates to rank again when the first cannot be meant: for a question about a state, those that read;
    for "raise it to 25", those of its server that take every number; for "stop them all", those that do.
    """
    draft = evidence[0].draft
    reading = draft.reading
    asks = _standing(draft, "question", habits) and not reading.cues.keys() & {"order", "polite"}
    if asks and risks[0] != Risk.READ and draft.entry.actions & draft.lexicon.groups["immediate"]:
        return [at for at, risk in enumerate(risks) if risk == Risk.READ]
    if not asks and reading.verbs and reading.verbs.isdisjoint(draft.entry.near_actions - {"set"}):
        bulks = [(at, one.draft) for at, one in enumerate(evidence) if one.draft.bulk and not one.unexplained]
        if meant := [at for at, bulk in bulks if at and reading.verbs & bulk.entry.actions]:
            return meant
    if draft.entry.slots and any(draft.free(q.at) and q.marker == "to" and not q.clock for q in reading.quantities):
        siblings = [
            (at, one) for at, one in enumerate(evidence) if one.draft.entry.tool.server == draft.entry.tool.server
        ]
        return [
            at for at, one in siblings if not one.dropped and not one.draft.missing and "set" in one.draft.entry.actions
        ]
    return []


def doubt(evidence: Evidence, risk: Risk, habits: frozenset[str], entries: Sequence[Entry]) -> bool:
    """Whether the call may be offered but must not run unasked."""
    draft = evidence.draft
    reading, entry = draft.reading, draft.entry
    if (
        draft.unsure
        or evidence.dropped
        or _drops_a_proper_name(evidence)
        or any(at in draft.used - draft.prose for place in reading.cues.get("contrast", ()) for at in place)
        or _standing(draft, "negation", habits)
        or _standing(draft, "exception", habits)
    ):
        return True
    # The word maps know a verb's usual sense; the matcher knows that an update may rename.
    vouched = (draft.agreement or 0) >= _VOUCHED and not any(slot.kinds for slot in entry.slots)
    if (not vouched and _asks_otherwise(draft)) or (
        "order" in reading.cues and "question" not in reading.cues and _standing(draft, "later", habits)
    ):
        return True
    if risk == Risk.READ:
        return bool(_standing(draft, "howto", habits))
    if entry.actions & draft.lexicon.groups["read"] or (not entry.actions and not entry.slots):
        return False
    ordered = "order" in reading.cues or "remember" in reading.cues
    if _standing(draft, "later", habits) or _standing(draft, "howto", habits):
        return True
    if _standing(draft, "past", habits) and not ordered and "polite" not in reading.cues:
        return True
    if (
        any(_standing(draft, cue, habits) for cue in ("question", "statement"))
        and not (ordered and "polite" in reading.cues)
        and not _then_orders(draft)
    ):
        return True
    return (
        _goes_against(draft)
        or _aims_at_nothing(draft, entries)
        or _names_no_action(draft, entries)
        or (not vouched and _acts_on_another(evidence))
    )


def _drops_a_proper_name(evidence: Evidence) -> bool:
    """ "List the labels of Apollo", when the argument that could take Apollo was left empty."""
    draft = evidence.draft
    tokens, text = draft.reading.tokens, draft.reading.text
    return any(slot.param.textual and not slot.param.closed for slot in draft.open_slots()) and any(
        text[token.start].isupper() and not token.known and draft.reading.said([at]) in evidence.unexplained
        for at, token in enumerate(tokens)
        if at and tokens[at - 1].kind != "mark"
    )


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
    reading = draft.reading
    counted = {at for quantity in reading.quantities if quantity.unit in ("", "percent") for at in quantity.at}
    said = [token for at, token in enumerate(reading.tokens) if token.content and at not in counted]
    if reading.mentions or draft.used - counted or any(not t.actions or (t.things and not t.verb) for t in said):
        return False
    return any(other.actions & draft.entry.actions and other.tool is not draft.entry.tool for other in entries)
