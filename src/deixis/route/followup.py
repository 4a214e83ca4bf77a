"""Pronouns: "turn it off" is read again with the name of what the last call was about."""

from dataclasses import replace
from functools import cache

from deixis.route.decide import Decider, Outcome
from deixis.route.decision import AskArgument, Candidate, Context, Origin, Propose
from deixis.route.index import Index
from deixis.route.read import Reading
from deixis.route.text import fold
from deixis.table.model import Call


def pronoun(reading: Reading) -> int | None:
    """The place of a word such as "it" or the « la » of « éteins-la », when it stands for a thing."""
    tokens, small = reading.tokens, reading.language.small
    counted = {quantity.at.start for quantity in reading.quantities}
    for at, token in enumerate(tokens):
        after = tokens[at + 1] if at + 1 < len(tokens) else None
        clings = at > 0 and tokens[at - 1].chunk == token.chunk
        article = token.text in small["determiner"] and after and after.content and not after.verb and not clings
        if token.text in small["pronoun"] and (not article or at + 1 in counted or (after and after.follows)):
            return at
    return None


def names_its_object(reading: Reading, index: Index) -> bool:
    devices = index.reader.lexicon.groups["devices"]
    return any(m.quality > 0.5 for m in reading.mentions) or any(
        (t.things & devices or t.stem in index.brands) and not t.verb for t in reading.tokens
    )


def subject(call: Call, index: Index, reading: Reading) -> str | None:
    """What a call was about, in words that would reach it again."""
    if call.tool not in index.columns:
        return None
    entry, nouns = index.entry_of(call.tool, call.args), reading.language.nouns
    given = [
        (slot, call.args[slot.key])
        for slot in entry.slots
        if slot.key in call.args and slot.key not in entry.tool.fixed
    ]
    for slot, value in given:
        for item in (item for kind in slot.kinds for item in kind.items):
            if str(item.value) == str(value):
                return item.names[0]
    for slot, value in given:
        about_it = any(part & entry.name_terms for part in slot.parts) and "#input" not in entry.name_terms
        if slot.param.required and slot.options and about_it and slot.key not in entry.preset:
            return f"{' '.join(slot.words)} {value}"
        if (
            slot.param.required
            and isinstance(value, str)
            and not slot.options
            and not slot.roles & {"text", "command", "url"}
        ):
            noun = next(
                (nouns[term[1:]] for term in sorted(entry.name_terms) if term[0] == "#" and term[1:] in nouns), ""
            )
            return value if "path" in slot.roles else f'{noun} "{value}"'.strip()
    named, served = ({term[1:] for term in terms if term[0] == "#"} for terms in (entry.name_terms, entry.server_terms))
    devices = index.reader.lexicon.groups["devices"]
    thing = min(named & devices or named & {"backup", "snapshot"} or served & devices, default=None)
    listed = entry.actions & index.reader.lexicon.groups["read"]
    filters = [value for slot, value in given if listed and slot.param.closed and value != slot.param.default]
    return " ".join([nouns.get(thing, thing), *map(str, filters)]) if thing else None


def with_subject(reading: Reading, name: str) -> str:
    text, tokens, at = reading.text, reading.tokens, pronoun(reading)
    if at is None:
        return f"{text.rstrip(' .!?')} {name}"
    before, token = text[: tokens[at].start].rstrip("- "), tokens[at]
    if at + 1 < len(tokens) and tokens[at + 1].verb and token.text in reading.language.small["determiner"]:
        verb = tokens[at + 1]
        return f"{before} {text[verb.start : verb.end]} {name}{text[verb.end :]}"
    return f"{before} {name}{text[token.end :]}".strip()


def in_context(decider: Decider, reading: Reading, context: Context, explain: bool, in_plan: bool) -> Outcome:
    """A complete sentence inherits nothing. One with a pronoun, or a plan's later step, leans on the last call."""
    alone, index = cache(lambda: decider.decide(reading, context, explain)), decider.index  # often not needed
    bare = bool(reading.verbs or reading.hints) and all(t.actions or not t.content for t in reading.tokens)
    says_something = bare or any(token.content for token in reading.tokens)
    refers = pronoun(reading) is not None
    leans = in_plan or bare or (says_something and refers)
    if not context.recent or not leans or names_its_object(reading, index):
        return alone()
    subjects = {subject(call, index, reading) for call in context.recent}
    if (
        len(subjects) > 1
        or not (name := subjects.pop())
        or (not (in_plan or bare) and isinstance(alone().decision, Propose))
    ):
        return alone()
    again = decider.decide(index.reader.read(with_subject(reading, name), language=reading.language), context, explain)
    decision = replace(again.decision, text=reading.text)
    strange = {reading.said([at]) for at, token in enumerate(reading.tokens) if not token.known}
    if not refers and again.best and strange.intersection(again.best.evidence.unexplained):
        return alone()  # it has an object of its own
    if in_plan and refers:
        alone = cache(lambda: decider.hasty.decide(reading, context, explain))
    if (
        isinstance(decision, Propose)
        and not refers
        and isinstance(own := alone().decision, Propose)
        and decision.steps[0].tool == own.steps[0].tool
    ):
        return alone()
    if isinstance(decision, Propose) and _same_server(decision.steps[0].call, context.recent[0]):
        return Outcome(replace(decision, steps=tuple(_inherited(step, name) for step in decision.steps)), again.best)
    if (
        isinstance(decision, AskArgument)
        and _same_server(decision.candidate.call, context.recent[0])
        and not isinstance(alone().decision, Propose)
    ):
        return Outcome(replace(decision, candidate=_inherited(decision.candidate, name)), again.best)
    return alone()


def _same_server(one: Call, other: Call) -> bool:
    return one.tool.partition(".")[0] == other.tool.partition(".")[0]


def _inherited(step: Candidate, name: str) -> Candidate:
    origins = {
        key: Origin("conversation", origin.words) if origin.words and fold(origin.words) in fold(name) else origin
        for key, origin in step.origins.items()
    }
    return replace(step, origins=origins)
