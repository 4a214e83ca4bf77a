"""What refuses a call whatever its score."""

from collections.abc import Sequence

from deixis.route.bind.draft import Draft
from deixis.route.decision import Reason
from deixis.route.evidence import Evidence
from deixis.route.text import spaced
from deixis.table.model import Risk


def standing(draft: Draft, cue: str, habits: frozenset[str]) -> list[range]:
    """The places of a cue, unless the call's values take them in or the tool's own examples speak that way."""
    places = () if f"@{cue}" in habits else draft.reading.cues.get(cue, ())
    if cue == "negation":  # the "do not" of a tool for "do not disturb"
        name = f" {spaced(draft.entry.tool.name)} "
        places = [place for place in places if f" {' '.join(map(draft.reading.word, place))} " not in name]
        denied = {at for key, value in draft.values.items() if value is False for at in draft.places.get(key, ())}
        places = [place for place in places if place.start == 0 or not denied.issuperset(place)]  # "without saving"
    if cue == "howto":  # the "explain" of a tool that explains
        places = [place for place in places if draft.reading.tokens[place[-1]].stem not in draft.entry.name_terms]
    if cue == "exception":  # "all but the last 5", for a tool that keeps so many
        places = [place for place in places if not _is_spared(draft, place)]
    if cue == "later":
        return [place for place in places if not _takes_in(draft, place)]
    return [place for place in places if place[-1] not in draft.prose or place[0] not in draft.prose]


def _is_spared(draft: Draft, place: range) -> bool:
    tokens = draft.reading.tokens
    counts = (slot for slot in draft.entry.slots if slot.param.numeric and "sparing" in slot.roles)
    kept = {at for slot in counts for at in draft.places.get(slot.key, ()) if at >= place.stop}
    rest = (tokens[at] for at in range(place.stop, len(tokens)) if at not in kept and tokens[at].content)
    return bool(kept) and all("latest" in token.things for token in rest)


def _takes_in(draft: Draft, place: range) -> bool:
    """Whether a delay or a condition is a value. "If web-01 is up" is none, although the call takes web-01."""
    named = {at for mention in draft.reading.mentions for at in mention.at} - draft.prose
    return draft.used.issuperset(place) or not (draft.used - named).isdisjoint(place)


def refusal(draft: Draft, risk: Risk, habits: frozenset[str]) -> tuple[Reason, str] | None:
    """Why the sentence does not ask for this call now, with the words at fault."""
    reading, entry, groups = draft.reading, draft.entry, draft.lexicon.groups
    changes = risk != Risk.READ and bool(entry.actions) and not entry.actions & groups["read"]
    ordered = "order" in reading.cues or "polite" in reading.cues or "remember" in reading.cues
    if (
        (places := standing(draft, "howto", habits))
        and changes
        and reading.verbs & entry.near_actions
        and (entry.slots or not habits)
    ):
        return Reason.QUESTION, reading.said(places[0])
    for place in standing(draft, "negation", habits):
        if _denies(draft, place):
            return Reason.NEGATION, reading.said(place)
    if changes:
        if places := standing(draft, "exception", habits):
            return Reason.EXCEPTION, reading.said(range(places[0].start, len(reading.tokens)))
        told = standing(draft, "statement", habits) or standing(draft, "past", habits)
        if told and not ordered and "question" not in reading.cues and any(token.past for token in reading.tokens):
            return Reason.STATEMENT, reading.said(told[0])
        if (
            (places := standing(draft, "later", habits))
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
    for "raise it to 25", those of its server that take every number; for "stop them all", those that do; for a
    level out of range, the one that says so.
    """
    draft = evidence[0].draft
    reading = draft.reading
    refused = [at for at, one in enumerate(evidence) if one.draft.entry.tool is draft.entry.tool and one.draft.beyond]
    if draft.entry.asked and refused:
        return refused
    asks = standing(draft, "question", habits) and not reading.cues.keys() & {"order", "polite"}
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
