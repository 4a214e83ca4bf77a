"""What a call can cost, from its action, its object, its arguments and its server's hints."""

from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.table.model import Json, Risk


def risk_of(entry: Entry, args: Json, lexicon: Lexicon) -> Risk:
    if any(
        "command" in slot.roles and (slot.param.required or slot.key in args) and slot.key not in entry.tool.fixed
        for slot in entry.slots
    ):
        return Risk.DESTRUCTIVE
    if entry.tool.risk is not None:
        return entry.tool.risk
    groups, hints = lexicon.groups, entry.tool.annotations
    forced = any(args.get(slot.key) is True and "forcing" in slot.roles for slot in entry.slots)
    if forced or any(actions & groups["destructive"] for actions in (entry.actions, *entry.name_verbs)):
        return Risk.DESTRUCTIVE
    if hints.get("readOnlyHint") is True:
        return Risk.READ
    reads = bool(entry.actions) and entry.actions <= groups["read"]
    if hints.get("destructiveHint") is True and not entry.preset:
        return Risk.DESTRUCTIVE
    if reads and (
        entry.preset or (hints.get("readOnlyHint") is None and all(v & groups["read"] for v in entry.name_verbs))
    ):
        return Risk.READ
    if hints.get("destructiveHint") is True:
        return Risk.UNKNOWN if entry.actions & {"create", "add"} else Risk.DESTRUCTIVE
    kinds = {f"#{kind.name}" for slot in entry.slots for kind in slot.kinds}
    named = {term[1:] for term in entry.name_terms | kinds if term[0] == "#"}
    about = named | {term[1:] for term in entry.summary_terms | entry.server_terms if term[0] == "#"}
    locks = any("lock" in actions for actions in entry.name_verbs) or "lock" in entry.name_terms
    opens = (named & groups["entrances"] or locks) and not entry.actions <= {"close", "lock"}
    stops = entry.actions & {"stop", "turn_off", "toggle", "pause", "restart"} and (
        named & groups["vital"] or (about & groups["vital"] and not about & groups["everyday"])
    )
    if opens or stops:
        return Risk.UNKNOWN
    if entry.actions & groups["gentle"] and (
        about & groups["everyday"] or entry.actions <= {"start", "resume", "lock"}
    ):
        return Risk.REVERSIBLE
    return Risk.REVERSIBLE if hints.get("destructiveHint") is False else Risk.UNKNOWN
