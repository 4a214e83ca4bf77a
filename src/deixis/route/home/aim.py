"""Which devices a sentence means, and the arguments that reach exactly them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from deixis.route.home.devices import LOOSE, Device, Home
from deixis.route.home.hearing import Hearing
from deixis.route.home.vocabulary import Skill, singular, vocabulary
from deixis.route.names import WHOLE
from deixis.route.text import words
from deixis.table.model import Json


@dataclass
class Aim:
    devices: list[Device] = field(default_factory=list)  # those that fit best
    fit: tuple[float, ...] = ()  # to compare with another skill's
    used: set[int] = field(default_factory=set)
    unmet: list[int] = field(default_factory=list)  # words that point elsewhere
    noun: bool = False  # the sentence says their name or their sort
    settled: bool = False  # all of them are meant, rather than one of them
    excepted: bool = False


def covers(heard: Hearing, device: Device, at: int) -> float:
    """How well one word describes a device."""
    if any(at in mention.at and any(item is device.item for item in mention.items) for mention in heard.names):
        return 1.0
    tags, known = heard.tags[at], vocabulary()
    literal = bool(heard.terms[at] & (device.terms | device.place_terms))
    if not tags:
        placed = (m for m in heard.reading.mentions if at in m.at and m.quality >= WHOLE and m.kind != "entity")
        return float(literal or any(item.value in (device.area, device.floor) for m in placed for item in m.items))
    shares = [device.answers_to(tag) for tag in tags]
    if tags & known.nouns:
        return sum(shares) / len(shares)
    return max(shares)


def _literal(heard: Hearing, device: Device, places: Sequence[int]) -> int:
    """How many of the words are its very own, save those that any device of its domain answers to."""
    broad = {*vocabulary().broad.values(), *vocabulary().classes.get(device.domain, ())}
    own = device.terms | device.place_terms
    numbered = sum(term.isdigit() for at in places for term in heard.terms[at] & device.terms)
    return numbered + sum(
        heard.tokens[at].stem in own
        for at in places
        if not heard.tags[at] <= broad or not heard.tags[at]
        if not ("all" in heard.shapes and is_plural(heard, at))
    )


def _is_named(heard: Hearing, device: Device, places: Collection[int]) -> int:
    """The length of its whole name in the sentence. A room is no name, nor is a plural that the name lacks."""
    spelt = {word for name in device.item.names for word in words(name)}
    return max(
        (
            len(mention.at)
            for mention in heard.names
            if any(item is device.item for item in mention.items) and mention.at[-1] in places
            if not all(heard.is_place(at) for at in mention.at)
            if not any(is_plural(heard, at) and heard.tokens[at].text not in spelt for at in mention.at)
        ),
        default=0,
    )


def is_plural(heard: Hearing, at: int) -> bool:
    return heard.is_noun(at) and singular(heard.tokens[at].text) != heard.tokens[at].text


def _fit(heard: Hearing, device: Device, main: Sequence[int], rest: Sequence[int]) -> tuple[float, ...]:
    def placed(places: Sequence[int]) -> bool:
        whole = (m for m in heard.reading.mentions if m.kind == "area" and m.quality >= WHOLE and m.at[0] in places)
        return any(item.value == device.area for mention in whole for item in mention.items)

    native = vocabulary().sorts.get(device.domain, frozenset())
    return (
        round(sum(covers(heard, device, at) for at in main), 2),
        any(heard.tags[at] & native for at in main),
        _is_named(heard, device, main),
        placed(main),
        _literal(heard, device, main),
        round(sum(covers(heard, device, at) for at in rest), 2),
        any(heard.tags[at] & native for at in rest),
        _is_named(heard, device, rest),
        placed(rest),
    )


def _best(
    heard: Hearing, devices: Sequence[Device], main: Sequence[int], rest: Sequence[int] = ()
) -> tuple[list[Device], tuple[float, ...]]:
    scores = [round(sum(covers(heard, device, at) for at in main), 2) for device in devices]
    most = max(scores)
    fits = {one: _fit(heard, one, main, rest) for one, score in zip(devices, scores, strict=True) if score == most}
    top = max(fits.values())
    return [device for device, fit in fits.items() if fit == top], top


def aim(heard: Hearing, skill: Skill, area: str | None, need: bool = False, sort: str = "") -> Aim:
    """For a `need`, the whole sentence is a remark. A `sort` narrows the devices."""
    known = vocabulary()
    pointers = [at for at in heard.pointers if at not in heard.exception]
    main = [] if need else [at for at in pointers if at in heard.main]
    everything = any(place.start in heard.main for place in heard.shapes.get("all", ())) and not need
    only_places = all(heard.is_place(at) or heard.tags[at] & known.groups["sides"] for at in main)
    domains = known.groups["everything"] if skill.key == "light_off" and everything and only_places else {skill.domain}
    if heard.exception and skill.key == "light_off":  # one call for each would stop at a player with no power switch
        domains = domains - {"media_player"}
    devices = [one for one in heard.home.devices if one.domain in domains or not skill.domain]
    devices = [one for one in devices if not sort or one.answers_to(sort)]
    if not devices:
        return Aim()
    rest = [] if everything else [at for at in pointers if at not in main]
    devices, fit = _best(heard, devices, main, rest)
    met = {at for at in (*main, *rest) if covers(heard, devices[0], at)}
    found = Aim(devices, fit, met, [at for at in main if at not in met])
    placed = [at for at in met if heard.is_place(at)]
    of_a_room = skill.domain == "light" or (need and skill.domain in ("fan", "climate"))
    unnamed = skill.domain in ("cover", "valve") and not main and not met
    if (of_a_room and not placed and not fit[2]) or unnamed:
        found.unmet += [at for at in rest if heard.is_place(at)]
    if everything and not placed:  # "everything that is on in the den" is not the whole house
        clause = heard.clause(heard.main.start)
        found.unmet += [at for at in pointers if at not in main and at in clause and heard.is_place(at)]
    naming = [at for at in (main or rest) if at in met]
    found.noun = any(not heard.is_place(at) and heard.tags[at].isdisjoint(known.groups["sides"]) for at in naming)
    found.noun |= "garage" in devices[0].tags and skill.domain == "cover" and bool(naming)
    if area and not placed and not everything:
        here = heard.home.areas_called(area)
        if near := [device for device in devices if device.area in here]:
            found.devices, placed = near, [0]
    plural = any(is_plural(heard, at) for at in naming)
    wide = any(heard.tags[at] & {"upstairs", "downstairs", "outside"} for at in met) or any(
        mention.kind == "floor" and mention.quality >= WHOLE for mention in heard.reading.mentions
    )
    rooms = {device.area for device in found.devices}
    together = plural or (bool(placed) and (skill.domain == "light" or (skill.domain == "cover" and need)))
    found.settled = (
        len(found.devices) == 1
        or everything
        or not skill.domain
        or (plural and skill.key in ("fan_off", "media_off") and not placed)
        or (skill.key == "lock" and (plural or need or not found.noun) and not placed)
        or (together and skill.key != "unlock" and (wide or (len(rooms) == 1 and "" not in rooms)))
    )
    if heard.exception and (everything or plural):
        _leave_out(heard, found)
    return found


def _leave_out(heard: Hearing, found: Aim) -> None:
    """Honour an exception, provided that each of its parts names something and says nothing else."""
    parts: list[list[int]] = [[]]
    for at in heard.exception[1:]:
        token = heard.tokens[at]
        if token.kind == "mark" or token.text in heard.reading.language.small["conjunction"]:
            parts.append([])
        elif at in heard.pointers:
            parts[-1].append(at)
        elif token.content and token.text not in heard.words.filler:
            return
    spared: list[Device] = []
    for part in filter(None, parts):
        fitting = [one for one in heard.home.devices if all(covers(heard, one, at) >= LOOSE for at in part)]
        if not fitting:
            return
        spared += fitting if all(map(heard.is_place, part)) else _best(heard, fitting, part)[0]
    if spared and (kept := [device for device in found.devices if device not in spared]):
        found.devices, found.settled, found.excepted = kept, True, True


def scopes(home: Home, devices: Sequence[Device], keys: Collection[str], placed: bool) -> list[Json]:
    """The fewest targets, with these parameters, that reach these devices and no other."""

    def whole(own: Sequence[Device], options: Sequence[tuple[str, ...]]) -> Json | None:
        domains = sorted({device.domain for device in own})
        for option in options:
            scope: Json = {key: getattr(own[0], key) for key in option}
            if all(scope.values()) and all(key in keys for key in option):
                scope |= {"domain": domains} | (
                    {"device_class": [own[0].device_class]} if "device_class" in scope else {}
                )
                if home.reach(scope) == list(own):
                    return {key: value for key, value in scope.items() if key in keys}
        return None

    def named(device: Device) -> Json:
        scope = whole([device], [("name",), ("name", "area")])
        return scope or {"name": device.name} | ({"domain": [device.domain]} if "domain" in keys else {})

    if len(devices) == 1:
        return [named(devices[0])]
    wide: list[tuple[str, ...]] = [("area",), ("floor",), ("area", "device_class"), ("floor", "device_class")]
    unplaced: list[tuple[str, ...]] = [(), ("device_class",)] if "domain" in keys else []
    if "domain" in keys and (scope := whole(devices, [("name",), *(wide if placed else unplaced), *wide, *unplaced])):
        return [scope]
    found: list[Json] = []
    for area in dict.fromkeys(device.area for device in devices):
        own = [device for device in devices if device.area == area]
        scope = whole(own, [("area",)]) if "domain" in keys and len(own) > 1 else None
        found += [scope] if scope else map(named, own)
    return found
