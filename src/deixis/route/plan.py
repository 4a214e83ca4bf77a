"""A whole sentence: one order, a follow-up, or several orders that become one plan or none."""

from dataclasses import replace

from deixis.route import followup
from deixis.route.clauses import MOST, Clause, clauses
from deixis.route.decide import Decider, Outcome
from deixis.route.decision import Abstain, AskArgument, AskWhich, Candidate, Context, Decision, Origin, Propose, Reason
from deixis.route.read import Reading
from deixis.route.text import fold
from deixis.table.model import Call

_REFUSALS = (Reason.NEGATION, Reason.LATER, Reason.EXCEPTION, Reason.OUT_OF_RANGE)


def decide_sentence(decider: Decider, reading: Reading, context: Context, explain: bool) -> Decision:
    whole = _in_context(decider, reading, context, explain, in_plan=False)
    parts = clauses(reading, decider.index.reader.lexicon)
    several = any(part.joined for part in parts) or sum(part.ordered for part in parts) > 1
    if not several or _takes_it_all(whole, reading) or _is_refused(whole.decision):
        return whole.decision
    if len(parts) > MOST:
        return _one_at_a_time(whole.decision, "")
    steps: list[Candidate] = []
    unclear: list[tuple[Clause, Outcome]] = []
    for part in parts:
        clause = decider.index.reader.read(part.text, language=reading.language)
        recent = (steps[-1].call,) if steps else context.recent
        outcome = _in_context(decider, clause, replace(context, recent=recent), explain, in_plan=bool(steps))
        if isinstance(outcome.decision, Propose):
            if part.ordered or part.joined or not steps or any(later.joined for later in parts):
                steps += [step for step in outcome.decision.steps if step.call not in [one.call for one in steps[-1:]]]
        elif _is_an_order(part, clause, outcome, whole):
            unclear.append((part, outcome))
    if not unclear:
        if len(steps) > 1:
            return Propose(
                text=reading.text, language=reading.language.code, ranking=whole.decision.ranking, steps=tuple(steps)
            )
        return whole.decision
    if isinstance(whole.decision, Abstain) and not steps:
        return whole.decision
    if len(steps) + sum(outcome.probability >= decider.thresholds.clear for _, outcome in unclear) > 1:
        return _one_at_a_time(whole.decision, unclear[0][0].text)
    if isinstance(whole.decision, Propose):
        offered = tuple(replace(step, unexplained=(unclear[0][0].text,)) for step in whole.decision.steps[:1])
        return AskWhich(
            text=reading.text, language=reading.language.code, ranking=whole.decision.ranking, candidates=offered
        )
    return whole.decision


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


def _takes_it_all(whole: Outcome, reading: Reading) -> bool:
    """Whether one call's values hold every "and": a list, or free text."""
    if not whole.best or isinstance(whole.decision, Abstain):
        return False
    draft = whole.best.evidence.draft
    joints = [at for at, token in enumerate(reading.tokens) if token.text in reading.language.small["conjunction"]]
    listed = any(isinstance(value, list) and len(value) > 1 for value in draft.values.values()) or draft.bulk
    verb_after = any(token.verb for at in joints for token in reading.tokens[at + 1 : at + 2])
    return (
        bool(joints)
        and not verb_after
        and (draft.used.issuperset(joints) or (listed and not whole.best.evidence.dropped))
    )


def _is_an_order(part: Clause, clause: Reading, outcome: Outcome, whole: Outcome) -> bool:
    """Whether a clause that gave no call asks for something that the sentence's one call would leave undone."""
    if isinstance(outcome.decision, Abstain) and outcome.decision.reason in _REFUSALS and part.joined:
        return True
    if not part.ordered or "order" not in clause.cues:
        return (
            part.joined
            and not isinstance(outcome.decision, Abstain)
            and bool(whole.best and whole.best.evidence.dropped)
        )
    if not whole.best or not isinstance(whole.decision, Propose):
        return part.joined or not isinstance(outcome.decision, Abstain)
    if outcome.best and outcome.best.evidence.draft.entry is whole.best.evidence.draft.entry:
        return bool(outcome.best.evidence.draft.stranger)
    return part.joined and any(word in part.text for word in whole.decision.steps[0].unexplained)


def _in_context(decider: Decider, reading: Reading, context: Context, explain: bool, in_plan: bool) -> Outcome:
    """A complete sentence inherits nothing. One with a pronoun, or a plan's later step, leans on the last call."""
    alone, index = decider.decide(reading, context, explain), decider.index
    bare = all(token.actions or not token.content for token in reading.tokens)
    leans = in_plan or bare or followup.pronoun(reading) is not None
    if not context.recent or not leans or followup.names_its_object(reading, index):
        return alone
    subjects = {followup.subject(call, index, reading) for call in context.recent}
    if (
        len(subjects) > 1
        or not (name := subjects.pop())
        or (isinstance(alone.decision, Propose) and not (in_plan or bare))
    ):
        return alone
    again = decider.decide(
        index.reader.read(followup.with_subject(reading, name), language=reading.language), context, explain
    )
    decision = replace(again.decision, text=reading.text)
    if isinstance(decision, Propose) and _same_server(decision.steps[0].call, context.recent[0]):
        return Outcome(replace(decision, steps=tuple(_inherited(step, name) for step in decision.steps)), again.best)
    if (
        isinstance(decision, AskArgument)
        and _same_server(decision.candidate.call, context.recent[0])
        and not isinstance(alone.decision, Propose)
    ):
        return Outcome(replace(decision, candidate=_inherited(decision.candidate, name)), again.best)
    return alone


def _same_server(one: Call, other: Call) -> bool:
    return one.tool.partition(".")[0] == other.tool.partition(".")[0]


def _inherited(step: Candidate, name: str) -> Candidate:
    origins = {
        key: Origin("conversation", origin.words) if origin.words and fold(origin.words) in fold(name) else origin
        for key, origin in step.origins.items()
    }
    return replace(step, origins=origins)
