"""What a call can cost. Home Assistant calls nearly every tool destructive; the real risk is in the target."""

from deixis.route.home.devices import Device, Home
from deixis.route.home.vocabulary import vocabulary
from deixis.table.model import Json, Risk

_SWITCHING = ("HassTurnOn", "HassTurnOff", "HassSetPosition")


def risk_of(home: Home, intent: str, args: Json) -> Risk | None:
    known = vocabulary()
    if intent in known.groups["reading"]:
        return Risk.READ
    if intent not in _SWITCHING:
        if not any(skill.intent == intent for skill in known.skills.values()):
            return None
        return Risk.UNKNOWN if intent == "HassListRemoveItem" else Risk.REVERSIBLE
    opens = intent == "HassTurnOn" or (intent == "HassSetPosition" and args.get("position") != 0)
    given = args.get("domain") or []
    domains = [str(domain).lower() for domain in (given if isinstance(given, list) else [given])]
    devices = home.reach(args)
    if not domains:  # a lock may be behind a name or in a room, whatever the inventory says
        if intent == "HassTurnOff" and not (args.get("name") and devices):
            return Risk.DESTRUCTIVE
        domains = [device.domain for device in devices] if args.get("name") else []
    if intent == "HassTurnOff" and "lock" in domains:
        return Risk.DESTRUCTIVE
    safe = all(_is_safe(domain, opens, devices) for domain in domains)
    return Risk.REVERSIBLE if domains and safe else Risk.UNKNOWN


def _is_safe(domain: str, opens: bool, devices: list[Device]) -> bool:
    groups = vocabulary().groups
    own = [device for device in devices if device.domain == domain]
    if domain == "cover" and opens:
        entrances = ("door", "garage", "gate", "window")
        return bool(own) and all(one.tags & groups["shades"] and one.device_class not in entrances for one in own)
    if domain == "switch" and any(one.tags & {"door", "gate", "lock"} for one in own):
        return False  # the relay of a gate
    return domain in groups["gentle"] or domain == "lock" or (domain in ("cover", "valve") and not opens)
