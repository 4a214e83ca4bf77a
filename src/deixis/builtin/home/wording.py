"""Short sentences for Home Assistant's results, which come as JSON with no speech."""

import re
from collections.abc import Sequence
from typing import Any

from deixis.builtin.home.prompt import Entity, read_entities
from deixis.builtin.outcome import number
from deixis.packs.replies import LANGUAGES, replies, say
from deixis.route.home import intent_of
from deixis.table.mcp_result import result_of_text
from deixis.table.model import Call, Json
from deixis.table.source import Result, Status

MOST_NAMED = 8

# Its errors are English prose, and older releases only name the reason.
_ERRORS = {
    "several": r"multiple entities|MULTIPLE_TARGETS|DUPLICATE_NAME",
    "hidden": r"exposed to the assistant|\.ASSISTANT\b",
    "feature": r"required features|\.FEATURE\b|does not support",
    "state": r"required states?|\.STATE\b",
    "unknown": r"no (exposed )?entities|does not exist|MatchFailed",
    "value": r"invalid slot info",
}
_DETAILS = ("brightness", "current_position", "current_temperature", "temperature", "volume_level", "media_title")


def word_result(call: Call, payload: Any, language: str) -> Result:
    """`payload` is the result's text or its JSON, from the MCP server or from a conversation agent's tool message."""
    language = language if language in LANGUAGES else LANGUAGES[0]
    body, fault = unwrapped(payload)
    if fault:
        return word_fault(fault, language)
    if (found := _read(body, language)) is not None:
        return Result(Status.DONE, found, worded=True)
    if not isinstance(body, dict) or "response_type" not in body:
        return result_of_text(body) if isinstance(body, str) else Result(Status.DONE, data=body)
    done, failed = targets(body, "success"), targets(body, "failed")
    lines = [_done(call, done, language)] if done or not failed else []
    if failed:
        lines.append(say(language, "home.failed_on", names=listed([one["name"] for one in failed], language)))
    return Result(Status.FAILED if failed else Status.DONE, " ".join(lines), worded=True)


def unwrapped(payload: Any) -> tuple[Any, str]:
    """The body of a result, and the cause if it is a failure."""
    body = payload
    if isinstance(payload, str):
        body = result_of_text(payload).data or payload
    if isinstance(body, str):
        return body, body if body.startswith("Error calling tool") else ""
    flagged = False
    if isinstance(body, dict) and body.keys() == {"data", "error"}:
        body, flagged = body["data"], body["error"] is True
    if isinstance(body, dict) and (flagged or body.get("error") or body.get("response_type") == "error"):
        return body, str(body.get("error_text") or body.get("error") or body)
    return body, str(body) if flagged else ""


def word_fault(cause: str, language: str) -> Result:
    key = next((key for key, pattern in _ERRORS.items() if re.search(pattern, cause, re.I)), "other")
    cause = cause.removeprefix("Error calling tool: ").rstrip(".")[:200]
    return Result(Status.FAILED, say(language, f"home.error_{key}", cause=cause), worded=True)


def targets(body: Json, outcome: str) -> list[Json]:
    """The entities on which an intent had this outcome: "success" or "failed"."""
    rows = body["data"].get(outcome) if isinstance(body.get("data"), dict) else None
    named = [row for row in rows if isinstance(row, dict) and "name" in row] if isinstance(rows, list) else []
    return [row for row in named if row.get("type", "entity") == "entity"]


def listed(names: Sequence[object], language: str) -> str:
    shown = [*map(str, names[:MOST_NAMED])]
    if len(names) > MOST_NAMED:
        shown[-1] = say(language, "home.others", count=len(names) - MOST_NAMED + 1)
    return say(language, "home.and", first=", ".join(shown[:-1]), last=shown[-1]) if shown[1:] else "".join(shown)


def _done(call: Call, done: list[Json], language: str) -> str:
    """The most exact sentence that the pack has: for the intent and its domain or argument, or for the intent."""
    intent, known = intent_of(call.tool), replies(language, "home")
    domains = {str(one.get("id")).partition(".")[0] for one in done}
    aimed = [call.args[key] for key in ("name", "area", "floor") if key in call.args][:1]
    values = {key: number(language, v) if isinstance(v, float) else v for key, v in call.args.items()}
    values["color"] = known.get(f"color_{values.get('color')}", values.get("color"))
    values["names"] = listed([one["name"] for one in done] or aimed, language)
    for key in (*(f"{intent}_{detail}" for detail in (*(domains if len(domains) == 1 else ()), *call.args)), intent):
        if key in known and values["names"] and values.keys() >= set(re.findall(r"{(\w+)}", known[key])):
            return known[key].format_map(values)
    return say(language, "home.done")


def _read(body: Any, language: str) -> str | None:
    """The answer of a tool that only reads."""
    found = body.get("result", body) if isinstance(body, dict) else body
    if isinstance(found, str) and (entities := read_entities(found)):
        return word_states(entities, language)
    if isinstance(found, dict) and found.keys() >= {"date", "time"}:
        return say(language, "home.clock", time=str(found["time"])[:5], date=found["date"])
    rows = found.get("items") if isinstance(found, dict) else found
    if isinstance(rows, list) and all(isinstance(row, dict) and "summary" in row for row in rows):
        items = ", ".join(str(row["summary"]) for row in rows)
        return say(language, "home.items" if rows else "home.no_items", items=items)
    return None


def word_states(entities: Sequence[Entity], language: str) -> str:
    """A few entities each get a sentence; more are grouped by state."""
    if len(entities) <= 2 or len({state_of(one, language) for one in entities}) == len(entities) <= MOST_NAMED:
        return " ".join(_described(entity, language) for entity in entities)
    groups: dict[str, list[str]] = {}
    for entity in sorted(entities, key=lambda one: one.state in ("off", "closed", "locked")):
        groups.setdefault(state_of(entity, language), []).append(entity.names[0])
    return " ".join(
        say(language, "home.group", state=state[:1].upper() + state[1:], names=listed(names, language))
        for state, names in groups.items()
    )


def state_of(entity: Entity, language: str) -> str:
    known, state = replies(language, "home"), entity.state
    if (value := _number(state)) is not None:
        measure = f"{number(language, value)} {entity.attributes.get('unit_of_measurement', '')}"
        return say(language, "home.measure", value=measure.strip())
    keys = (f"state_{entity.attributes.get('device_class')}_{state}", f"state_{state}")
    return next((known[key] for key in keys if key in known), state.replace("_", " "))


def _described(entity: Entity, language: str) -> str:
    details = []
    for key in _DETAILS:
        if (text := entity.attributes.get(key)) and (entity.state not in ("off", "closed") or key == _DETAILS[2]):
            value = None if key == "media_title" else _number(text)
            percent = {"brightness": 100 / 255, "volume_level": 100}.get(key)
            shown = text if value is None else number(language, round(value * percent) if percent else value)
            details.append(say(language, f"home.detail_{key}", value=shown))
    state = state_of(entity, language) + (f" ({', '.join(details)})" if details else "")
    return say(language, "home.is", name=entity.names[0], state=state)


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text) else None
