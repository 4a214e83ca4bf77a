"""What can be told of a table without any case, and what to add to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deixis.route.decision import LONGEST_SENTENCE
from deixis.route.entries import Entry
from deixis.route.router import Router
from deixis.route.signals import Query
from deixis.route.slots import Slot
from deixis.route.text import spaced
from deixis.table.prose import summary
from deixis.table.validate import schema_fault

ENOUGH = 3  # examples, with which a tool needs no pack
ALIKE = 0.9  # the cosine from which two tools with the same action read the same
COVERED = 0.6  # the kinship with the packs' nearest capability


@dataclass(frozen=True)
class Weakness:
    kind: str  # confused, uncovered or argument
    tools: tuple[str, ...]
    problem: str
    advice: str


def check_table(router: Router) -> list[Weakness]:
    return list(dict.fromkeys([*_confused(router), *_uncovered(router), *_arguments(router)]))


def weak_tools(router: Router) -> list[str]:
    """The tools that examples would help, in the table's order."""
    weak = {tool for weakness in (*_confused(router), *_uncovered(router)) for tool in weakness.tools}
    return [tool for tool in router.table.tools if tool in weak and not _taught(router, tool)]


def _taught(router: Router, tool: str) -> bool:
    return len(router.table.tools[tool].examples) >= ENOUGH


def _confused(router: Router) -> Iterator[Weakness]:
    entries, pairs = router.index.entries, dict[tuple[str, ...], str]()
    for first, second in np.argwhere(np.triu(router.index.vectors @ router.index.vectors.T, 1) >= ALIKE):
        one, other = entries[first], entries[second]
        if one.tool is not other.tool and (one.actions & other.actions or one.actions == other.actions):
            pairs[tuple(sorted((one.tool.id, other.tool.id)))] = "they read almost the same"
    for tool in router.table.tools.values():
        own = (summary(tool.description) or spaced(tool.name))[:LONGEST_SENTENCE]
        for best in router.decide(own).ranking[:1] if own.strip() else ():
            if best.tool != tool.id and best.probability >= 0.3:
                pairs[tuple(sorted((tool.id, best.tool)))] = f"the description of {tool.id} leads to {best.tool}"
    for pair, problem in sorted(pairs.items()):
        if not all(_taught(router, tool) for tool in pair):
            advice = f"give each {ENOUGH} examples that tell them apart, or hide one if they do the same"
            yield Weakness("confused", pair, problem, advice)


def _uncovered(router: Router) -> Iterator[Weakness]:
    index = router.index
    for signal in (signal for signal in index.table_signals if signal.name == "pack"):
        kinship = signal.score(Query(index.reader.read("hello")))[signal.features.index("covered")]
        for tool, columns in index.columns.items():
            if kinship[columns].max() < COVERED and not _taught(router, tool):
                described = summary(router.table.tools[tool].description)
                problem = "no pack has sentences for it" + ("" if described else ", and it has no description")
                advice = f"add {ENOUGH} examples in each language, or run `deixis teach {tool}`"
                yield Weakness("uncovered", (tool,), problem, advice)


def _arguments(router: Router) -> Iterator[Weakness]:
    for entry in router.index.entries:
        tool = entry.tool
        if fault := schema_fault(tool.schema):
            yield Weakness("argument", (tool.id,), fault, "mend the schema on its server, or hide the tool")
            continue
        needed = [slot for slot in entry.slots if slot.param.required and slot.key not in tool.fixed | entry.preset]
        for slot in needed:
            if found := _unbound(slot, entry, needed):
                yield Weakness("argument", (tool.id,), f"{slot.key} {found[0]}", found[1])


def _unbound(slot: Slot, entry: Entry, needed: list[Slot]) -> tuple[str, str] | None:
    """Why no sentence can be trusted to give this required value, and what to do."""
    param, fix = slot.param, f'set it once, with fixed = {{ {slot.key} = ... }} under [tools."{entry.tool.id}"]'
    inventory = f'add an [inventory] section with params = "{entry.tool.id}.{param.parent or param.name}"'
    if slot.kinds:
        empty = not any(kind.items for kind in slot.kinds)
        return ("has an empty inventory", f"give items to [inventory.{slot.kinds[0].name}]") if empty else None
    if param.types == {"object"} or (param.is_list and not param.types):
        return "is a structure, which a sentence cannot spell", f"{fix}, or wrap the tool in a function"
    if param.closed or param.types == {"boolean"}:
        return None
    if slot.words[-1:] and slot.words[-1] in ("id", "ids", "uuid", "uid", "sha", "hash"):
        return "is an id, which nobody says", inventory
    if param.numeric:
        level = {"level", "volume", "brightness", "position", "speed"} & set(slot.words)
        unscaled = level and param.high is None and not slot.unit
        return ("has no known scale", "give it a minimum and a maximum in the schema") if unscaled else None
    if not slot.roles and not param.options and not param.pattern and not entry.actions & {"create", "rename", "add"}:
        return "takes any word, so a misheard name is sent as it is", inventory
    free = [other for other in needed if "text" in other.roles and not other.kinds and not other.param.closed]
    if len(free) > 1 and slot is free[1]:
        return f"and {free[0].key} are both free text, so each must be quoted or named", "write a rule with both"
    return None
