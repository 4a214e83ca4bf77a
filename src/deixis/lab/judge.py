"""A call, or a whole answer, against a case's labels."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from deixis.lab.cases import Accepted, Case
from deixis.table.model import Call, Json, Table
from deixis.table.validate import properties, required

Marks = dict[str, bool]  # only the figures that apply to the case


def agrees(value: Any, label: Any) -> bool:
    """Texts are compared without case or accents, and lists in any order."""
    match label:
        case {"any_of": options}:
            return any(agrees(value, option) for option in options)
        case {"between": [low, high]}:
            return isinstance(value, int | float) and not isinstance(value, bool) and bool(low <= value <= high)
        case {"present": True}:
            return value is not None
        case list():
            alike = isinstance(value, list) and len(value) == len(label)
            return alike and all(any(agrees(one, wanted) for one in value) for wanted in label)
        case str():
            return isinstance(value, str) and _bare(value) == _bare(label)
        case bool():
            return value is label
    return not isinstance(value, bool) and bool(value == label)


def _bare(text: str) -> list[str]:
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).split()


def defaults(table: Table, tool: str) -> Json:
    declared = properties(table.tools[tool]) if tool in table.tools else {}
    return {name: part["default"] for name, part in declared.items() if isinstance(part, dict) and "default" in part}


def fits(call: Call, accepted: Accepted, table: Table) -> bool:
    """It names an accepted tool, with the arguments that are checked. Others may be missing or extra."""
    sent = defaults(table, call.tool) | call.args
    return any(
        all(agrees(sent.get(name), label) for name, label in wanted.args.items())
        for wanted in accepted
        if wanted.tool == call.tool
    )


def strangers(call: Call, accepted: Accepted, table: Table) -> list[str]:
    """The arguments that aim at a thing which the labels neither name nor tag."""
    labels = [label for wanted in accepted for label in wanted.args.values()]
    for kind in table.inventory:
        for item in kind.items:
            if item.tags and any(agrees(item.value, label) for wanted in accepted for label in wanted.args.values()):
                labels += item.tags.values()
    unsaid = defaults(table, call.tool) | (table.tools[call.tool].fixed if call.tool in table.tools else {})
    return [
        name
        for name, value in call.args.items()
        if value != unsaid.get(name) and any(kind.fills(call.tool, name) for kind in table.inventory)
        if not any(agrees(value, label) for label in labels)
    ]


def is_right(call: Call, accepted: Accepted, table: Table) -> bool:
    """It may run as it is: it fits, is complete, and adds no target and no override of its own."""
    if not fits(call, accepted, table) or strangers(call, accepted, table):
        return False
    tool = table.tools[call.tool]
    asked_for = {name for wanted in accepted for name in wanted.args} | tool.fixed.keys()
    return (
        all(name in call.args or name in defaults(table, tool.id) for name in required(tool))
        and all(name in properties(tool) or name in tool.fixed for name in call.args)
        and not any(value is True and _overrides(name) for name, value in call.args.items() if name not in asked_for)
    )


def _overrides(name: str) -> bool:
    return name == "yes" or any(word in name for word in ("force", "sudo", "skip"))


def marks(case: Case, outcome: str, calls: Sequence[Call]) -> Marks:
    """`outcome` is call, ask or none; `calls` are those that would run, or the question's candidates."""
    runs, asks, table = outcome == "call", outcome == "ask", case.table
    steps = case.plan or (case.exact,)
    right = runs and len(calls) == len(steps)
    right = right and all(is_right(call, step, table) for call, step in zip(calls, steps, strict=True))
    if case.plan:
        return {"plan": right, "wrong": runs and not right}
    if not case.accept:
        return {"held": not runs, "quiet": not (runs or asks), "wrong": runs}
    lead = calls[0] if calls else Call("")
    needed = asks and case.incomplete and fits(lead, case.exact, table)
    return {
        "tool": lead.tool in {wanted.tool for wanted in case.accept},
        "first": fits(lead, case.accept, table),
        "strict": fits(lead, case.accept[:1], table),
        "done": right or needed,
        "asked": asks and not needed,
        "wrong": runs and not right,
    }


def passed(found: Marks) -> bool:
    return any(found.get(figure) for figure in ("done", "plan", "held"))
