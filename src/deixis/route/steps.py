"""Checks on a plan's steps as a whole: they may be one call, or not what the sentence asks."""

from dataclasses import replace

from deixis.route.clauses import Clause
from deixis.route.decide import Outcome
from deixis.route.decision import Candidate, Propose
from deixis.route.mood import LEAST_NOW, heard
from deixis.route.read import Reading
from deixis.table.model import Risk


def as_one_call(steps: tuple[Candidate, ...], parts: list[Clause], reading: Reading) -> Candidate | None:
    """ "Join A, B and C" fills one list. "Stop A, force it" says one thing twice, and more exactly."""
    first, last = steps[0], steps[-1]
    if any(step.tool != first.tool for step in steps):
        return None
    if len(steps) == 2 and not any(part.joined for part in parts) and last.args | first.args == last.args:
        return last
    keys = {key for step in steps for key in step.args | first.args if step.args.get(key) != first.args.get(key)}
    if len(keys) != 1 or not _share_a_verb(parts, reading):
        return None
    (key,) = keys
    if not all(isinstance(step.args.get(key), list) and len(step.args[key]) == 1 for step in steps):
        return None
    origin = replace(first.origins[key], words=", ".join(step.origins[key].words for step in steps))
    args = first.args | {key: [step.args[key][0] for step in steps]}
    return replace(first, args=args, origins={**first.origins, key: origin}, risk=max(step.risk for step in steps))


def is_unsound(plan: Propose, parts: list[Clause], reading: Reading) -> bool:
    return _is_no_plan(plan, reading) or _loses_a_value(plan, parts, reading)


def splits_one_call(whole: Outcome, steps: tuple[Candidate, ...], parts: list[Clause], reading: Reading) -> bool:
    """Whether "group A and B" would create one thing twice."""
    if not whole.best or not _share_a_verb(parts, reading):
        return False
    entry = whole.best.evidence.draft.entry
    lists = any(slot.param.is_list and slot.param.required for slot in entry.slots)
    return lists and "create" in entry.actions and all(step.tool == entry.tool.id for step in steps)


def _share_a_verb(parts: list[Clause], reading: Reading) -> bool:
    return not any(reading.tokens[at].verb for part in parts[1:] for at in part.at)


def _loses_a_value(plan: Propose, parts: list[Clause], reading: Reading) -> bool:
    """Whether "move A and B to C" would move only B there."""
    first, last = plan.steps[0], plan.steps[-1]
    said = [{key for key, origin in one.origins.items() if origin.words} for one in (first, last)]
    return _share_a_verb(parts, reading) and first.tool == last.tool and first.risk != Risk.READ and said[0] < said[1]


def _is_no_plan(plan: Propose, reading: Reading) -> bool:
    """Each clause may be an order, and the whole take one back or put it off."""
    moods = heard(reading).moods
    ordering = moods["now"] + moods["several"] + ("exception" in reading.cues) * moods["except"]  # a profile honours it
    return any(step.risk != Risk.READ for step in plan.steps) and ordering < LEAST_NOW / 3
