"""Why a case failed: one cause each, the earliest on the sentence's path."""

from collections.abc import Sequence

from deixis.lab.cases import Accepted, Case
from deixis.lab.judge import agrees, fits, is_right, marks, passed, strangers
from deixis.route.decision import Decision
from deixis.table.model import Call, Table

# name -> what happened, and what usually mends it
CAUSES = {
    "wrong_rule": ("wrong rule", "narrow the rule's template"),
    "not_shortlisted": ("right tool not shortlisted", "give the tool examples, or a plainer description"),
    "outranked": ("outranked by a neighbour", "give both tools examples that tell them apart"),
    "needless": ("needless question or refusal", "give the tool examples with these words, or lower the caution"),
    "argument": ("missing or wrong argument", "add the name to the inventory, or bounds and options to the schema"),
    "invented": ("invented name", "list the real names in the inventory"),
    "acted": ("acted when it should not have", "raise the caution, or the tool's risk"),
}


def classify(case: Case, outcome: str, calls: Sequence[Call], decision: Decision) -> str:
    """A key of CAUSES, or "" when the case passed."""
    if passed(marks(case, outcome, calls)):
        return ""
    if decision.stage == "rule":
        return "wrong_rule"
    steps, runs = case.plan or ((case.exact,) if case.accept else ()), outcome == "call"
    if runs and len(calls) > len(steps):
        return "acted"
    if not runs and (case.plan or decision.stage == "guard"):
        return "needless"
    leads = calls if runs else [*calls, *(one.call for one in decision.ranking)][:1]
    for at, accepted in enumerate(steps):
        tools = {wanted.tool for wanted in (*accepted, *case.accept)}
        if at >= len(leads) or leads[at].tool not in tools:
            return "outranked" if any(one.tool in tools for one in decision.ranking) else "not_shortlisted"
        if runs and not is_right(leads[at], accepted, case.table):
            return "invented" if _invents(leads[at], accepted, case.table) else "argument"
    lacking = bool(decision.ranking and decision.ranking[0].missing) and not case.incomplete
    return "argument" if lacking or not fits(leads[0], case.exact, case.table) else "needless"


def _invents(call: Call, accepted: Accepted, table: Table) -> bool:
    """It aims at something that does not exist, or at something where the sentence names nothing."""
    for name in strangers(call, accepted, table):
        real = [item.value for kind in table.inventory if kind.fills(call.tool, name) for item in kind.items]
        values = call.args[name] if isinstance(call.args[name], list) else [call.args[name]]
        exists = all(any(agrees(str(value), str(one)) for one in real) for value in values)
        if not exists or not any(name in wanted.args for wanted in accepted):
            return True
    return False
