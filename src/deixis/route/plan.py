"""A whole sentence: one order, a follow-up, or several orders that become one plan or none."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from deixis.route.bind.draft import Draft
from deixis.route.bind.strings import is_prose
from deixis.route.clauses import MOST, Clause, clauses
from deixis.route.decide import Decider, Outcome
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Context, Decision, Propose, Reason
from deixis.route.followup import in_context, names_its_object
from deixis.route.index import Index
from deixis.route.names import WHOLE
from deixis.route.read import Reading
from deixis.route.remarks import order_among_remarks
from deixis.route.repairs import repaired
from deixis.route.restate import restated, trimmed
from deixis.route.steps import as_one_call, is_unsound, splits_one_call
from deixis.route.tokens import Token
from deixis.table.model import Risk

_REFUSALS = (Reason.NEGATION, Reason.LATER, Reason.EXCEPTION, Reason.OUT_OF_RANGE)


class _Part(NamedTuple):
    part: Clause
    reading: Reading
    outcome: Outcome
    steps: tuple[Candidate, ...]  # the plan so far


def decide_sentence(decider: Decider, reading: Reading, context: Context, explain: bool) -> Decision:
    courteous = "closing" in reading.cues and "order" in reading.cues
    said = trimmed(reading, decider.index, courteous)
    decision = _among_other_words(decider, said, context, explain)
    if courteous and _ends_on_a_message(decision, said, decider.index):
        said = trimmed(reading, decider.index, courtesy=False)
        decision = _among_other_words(decider, said, context, explain)
    return decision if said is reading else replace(decision, text=reading.text)


def _ends_on_a_message(decision: Decision, reading: Reading, index: Index) -> bool:
    """Then the "thanks" may be a part of it."""
    return any(
        "text" in slot.roles and isinstance(value := one.args.get(slot.key), str) and reading.text.endswith(value)
        for one in (decision.steps[-1:] if isinstance(decision, Propose) else decision.ranking[:1])
        for slot in index.entry_of(one.tool, one.args).slots
        if one.risk != Risk.READ
    )


def _among_other_words(decider: Decider, reading: Reading, context: Context, explain: bool) -> Decision:
    decide = partial(_as_meant, decider, context=context, explain=explain)
    return (
        repaired(decider, reading, context, decide)
        or order_among_remarks(decider, reading, partial(decide, context=replace(context, recent=())))
        or decide(reading)
    )


def _as_meant(decider: Decider, reading: Reading, context: Context, explain: bool) -> Decision:
    reading = restated(reading, decider.index)
    parts = clauses(reading, decider.index.reader.lexicon, decider.index.brands)
    decision = _decide(decider, reading, parts, context, explain)
    if not (parts and isinstance(decision, Propose) and len(decision.steps) > 1):
        return decision
    if is_unsound(decision, parts, reading):
        return _one_at_a_time(decision, "")
    one = as_one_call(decision.steps, parts, reading)
    return replace(decision, steps=(one,)) if one else decision


def _decide(decider: Decider, reading: Reading, parts: list[Clause], context: Context, explain: bool) -> Decision:
    listing = any(part.joined for part in parts)
    apart = cache(lambda: list(_apart(decider, reading, parts, context, explain)))
    if listing and len(parts) <= MOST and (plan := _plain_plan(decider, reading, parts, context, apart, explain)):
        return plan
    whole = in_context(decider, reading, context, explain, in_plan=False)
    if (
        not (listing or sum(part.ordered for part in parts) > 1)
        or _takes_it_all(whole, parts)
        or _is_refused(whole.decision)
    ):
        return whole.decision
    if len(parts) > MOST:
        return _one_at_a_time(whole.decision, "")
    steps = apart()[-1].steps
    unclear = [
        (one.part, one.outcome)
        for one in apart()
        if _may_spare(one, apart())
        or (
            not isinstance(one.outcome.decision, Propose)
            and ("before" in reading.cues or _is_left_undone(one.part, one.reading, one.outcome, whole, listing))
        )
    ]
    common: dict[str, Any] = {
        "text": reading.text,
        "language": reading.language.code,
        "ranking": whole.decision.ranking,
    }
    if len(steps) > 1 and not unclear and splits_one_call(whole, steps, parts, reading):
        return AskWhich(**common, candidates=whole.decision.ranking[:1])
    if len(steps) > 1 and not unclear:
        return Propose(**common, steps=steps)
    if not unclear or (isinstance(whole.decision, Abstain) and not steps):
        return whole.decision
    tools = {step.tool for step in steps}
    tools |= {one.decision.ranking[0].tool for _, one in unclear if one.probability >= decider.thresholds.clear}
    if isinstance(whole.decision, AskWhich) and len(steps) < 2:
        return whole.decision
    if len(steps) > 1 or (steps and len(tools) > 1):
        return _one_at_a_time(whole.decision, unclear[0][0].text)
    if isinstance(whole.decision, Propose):
        return AskWhich(**common, candidates=(replace(whole.decision.steps[0], unexplained=(unclear[0][0].text,)),))
    if isinstance(whole.decision, AskArgument):
        return AskWhich(**common, candidates=(replace(whole.decision.candidate, unexplained=(unclear[0][0].text,)),))
    return whole.decision


def _apart(decider: Decider, reading: Reading, parts: list[Clause], context: Context, explain: bool) -> Iterator[_Part]:
    listing = any(part.joined for part in parts)
    steps: tuple[Candidate, ...] = ()
    for part in [*parts[1:], parts[0]] if "before" in reading.cues else parts:
        clause = decider.index.reader.read(part.text, language=reading.language)
        recent = (steps[-1].call,) if steps else context.recent
        ordering = part.ordered and bool(
            listing or clause.cues.keys() & {"order", "polite"} or "before" in reading.cues
        )
        remark = not (ordering or (listing and part is parts[0]))
        judge = replace(decider.hasty if remark else decider, of_clauses=True)
        outcome = in_context(judge, clause, replace(context, recent=recent), explain, in_plan=bool(steps))
        if isinstance(outcome.decision, Propose) and (
            ("before" in reading.cues and not steps and _is_aimless(clause, decider.index))
            or (remark and not listing and _only_tells(clause))
            or _states(clause)
            or (not (listing or recent) and _is_a_bare_verb(clause))
            or (not part.ordered and _is_a_bare_name(clause, outcome.decision))
        ):
            ranking = outcome.decision.ranking
            asked = AskWhich(text=clause.text, language=clause.language.code, ranking=ranking, candidates=ranking[:1])
            outcome = replace(outcome, decision=asked)
        if isinstance(outcome.decision, Propose) and (part.ordered or listing):
            steps += tuple(step for step in outcome.decision.steps if step.call not in [one.call for one in steps[-1:]])
        yield _Part(part, clause, outcome, steps)


def _is_aimless(clause: Reading, index: Index) -> bool:
    """ "Before you switch A off, lower its volume" has not yet come to A."""
    return clause.has("possessive") and not names_its_object(clause, index)


def _states(clause: Reading) -> bool:
    """In "the fan is off and I want it on", the first clause is no step."""
    asks = "?" in clause.text or any(place.start == 0 for place in clause.cues.get("question", ()))
    return clause.has("copula") and not (asks or clause.cues.keys() & {"order", "polite"})


def _is_a_bare_verb(clause: Reading) -> bool:
    """Nor is it in "I want to read, dim the hall"."""
    return "polite" in clause.cues and [token.verb for token in clause.tokens if token.content] == [True]


def _only_tells(remark: Reading) -> bool:
    return any(token.verb or token.past for token in remark.tokens)


def _may_spare(clause: _Part, parts: list[_Part]) -> bool:
    """Whether it names one of the things that another clause takes all of."""
    drafts = (one.outcome.best.evidence.draft for one in parts if one.outcome.best)
    kinds = {kind.name for draft in drafts if draft.bulk for slot in draft.entry.slots for kind in slot.kinds}
    named = any(mention.kind in kinds and mention.quality >= WHOLE for mention in clause.reading.mentions)
    return named and not (clause.part.joined and isinstance(clause.outcome.decision, Propose))


def _is_a_bare_name(clause: Reading, call: Propose) -> bool:
    """The A of "A and B, stop them both" does not ask for its state, nor does the end of "up and running"."""
    reads = call.steps[0].risk == Risk.READ
    named = {at for one in clause.mentions if one.opaque or (reads and one.quality >= WHOLE) for at in one.at}
    return all(
        at in named or token.past or not (token.content or token.actions) for at, token in enumerate(clause.tokens)
    )


def _plain_plan(
    decider: Decider, reading: Reading, parts: list[Clause], context: Context, apart: Callable[[], list[_Part]],
    explain: bool,
) -> Propose | None:  # fmt: skip
    """When each clause is an order that gives a call, the whole sentence is only checked by the cheapest ranker."""
    if len(decider.rankers) < 2 or not all(part.ordered for part in parts):
        return None
    whole = decider.hasty.decide(reading, context, explain)
    if not whole.best or _is_refused(whole.decision) or _takes_it_all(whole, parts):
        return None
    slots = whole.best.evidence.draft.entry.slots
    if any(slot.param.is_list or (slot.param.required and is_prose(slot)) for slot in slots):
        return None  # one of its values may hold the "and"
    if len(steps := apart()[-1].steps) < 2 or not all(isinstance(one.outcome.decision, Propose) for one in apart()):
        return None
    return Propose(text=reading.text, language=reading.language.code, ranking=whole.decision.ranking, steps=steps)


def _one_at_a_time(whole: Decision, detail: str) -> Abstain:
    return Abstain(
        text=whole.text,
        language=whole.language,
        ranking=whole.ranking,
        stage="guard",
        reason=Reason.ONE_AT_A_TIME,
        detail=detail,
    )


def _is_refused(decision: Decision) -> bool:
    return isinstance(decision, Abstain) and decision.stage == "guard" and decision.reason != Reason.OUT_OF_RANGE


def _takes_it_all(whole: Outcome, parts: list[Clause]) -> bool:
    """Whether one call accounts for every "and": in a list, in free text, or between two things that the tool joins."""
    if not whole.best or isinstance(whole.decision, Abstain) or whole.probability <= 0.5:
        return False
    evidence = whole.best.evidence
    draft, tokens = evidence.draft, evidence.draft.reading.tokens
    if evidence.dropped or evidence.unexplained or not any(part.joined for part in parts) or _lists_targets(draft):
        return False
    devices = draft.lexicon.groups["devices"]
    ends = [tokens[part.at[-1]].things & devices for part in parts if part.at[-1] not in draft.used]
    if len(ends) == len(parts) and all(ends) and len(set(ends)) > 1:
        return False  # "the TV and its backlight", although the backlight's tool speaks of the TV
    if any(part.joined and tokens[part.at.start].verb and part.at.start in draft.prose for part in parts):
        return False  # free text must not swallow the next order
    later = [at for part in parts[1:] for at in part.at if tokens[at].content]
    acting = [at for at in parts[0].at if tokens[at].actions]
    verbs_used = all(at in draft.used or _is_plural(tokens[at]) for at in later if tokens[at].verb)
    return verbs_used and all(at in draft.used or draft.explains(tokens[at]) for at in (*acting, *later))


def _is_plural(token: Token) -> bool:
    """ "Backups" is no verb."""
    return bool(token.things) and token.text == f"{token.stem}s"


def _lists_targets(draft: Draft) -> bool:
    """Whether it names a thing of the inventory, or a device, that the call does not take."""
    devices, own = (
        draft.lexicon.groups["devices"],
        draft.entry.name_terms | draft.entry.server_terms | draft.entry.summary_terms,
    )
    tokens = [token for at, token in enumerate(draft.reading.tokens) if at not in draft.used]
    unused = any(draft.free(mention.at) and mention.quality >= WHOLE for mention in draft.reading.mentions)
    return (
        unused
        or bool(_rival_names(draft))
        or any(token.things & devices and token.terms.isdisjoint(own) for token in tokens)
    )


def _rival_names(draft: Draft) -> set[int]:
    """The places of names, even partial ones, for other things of the kind that the call takes one of."""
    taken = [mention for mention in draft.reading.mentions if not draft.free(mention.at) and mention.quality >= WHOLE]
    return {
        at
        for mention in draft.reading.mentions
        if draft.free(mention.at) and mention.quality > 0.5
        if any(one.kind == mention.kind and one.items != mention.items for one in taken)
        for at in mention.at
    }


def _is_left_undone(part: Clause, clause: Reading, outcome: Outcome, whole: Outcome, listing: bool) -> bool:
    """Whether a clause that gave no call asks for something that the sentence's one call would not do."""
    refused = isinstance(outcome.decision, Abstain) and outcome.decision.reason in _REFUSALS
    if not whole.best or (refused and part.joined):
        return True
    draft = whole.best.evidence.draft
    if listing and _rival_names(draft).intersection(part.at):
        return True
    tokens = draft.reading.tokens
    spare = [
        tokens[at] for at in part.at if tokens[at].content and at not in draft.used and not draft.explains(tokens[at])
    ]
    hopeful = not isinstance(outcome.decision, Abstain)
    if not listing:  # a mere pause: chatter is common, so it must look like an order that another tool serves
        other = outcome.best is not None and outcome.best.evidence.draft.entry is not draft.entry
        return (
            part.ordered
            and "order" in clause.cues
            and other
            and outcome.probability > 0.5
            and any(t.verb for t in spare)
        )
    if part.joined and (spare or (hopeful and part.ordered)):
        return hopeful or "order" in clause.cues or not clause.verbs
    if clause.word(0) in clause.language.small["stating"] and not part.ordered and outcome.probability < 0.6:
        return False  # a reason
    if hopeful and spare and (clause.hints or clause.verbs):
        return True
    return "order" in clause.cues and (hopeful or any(token.verb for token in spare))
