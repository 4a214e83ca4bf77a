"""The value of a call: a level, a temperature, a colour or a step of volume."""

from dataclasses import dataclass, field

from deixis.route.home.hearing import Hearing
from deixis.route.home.vocabulary import Skill
from deixis.route.numbers import Quantity
from deixis.table.model import Json

_LOWEST_KELVIN = 1000
_THERMOSTAT = (4, 95)  # in either scale


@dataclass
class Amounts:
    values: Json = field(default_factory=dict)
    used: set[int] = field(default_factory=set)
    out_of_range: str = ""
    relative: bool = False  # a change by so much, which only the volume takes


def figures(heard: Hearing) -> list[Quantity]:
    """The numbers of the order that could be a setting."""
    return [
        quantity
        for quantity in heard.reading.quantities
        if quantity.at.start in heard.counted and quantity.at.start in heard.main
        if quantity.unit in ("", "percent", "degree", "kelvin")
        if quantity.unit or heard.reading.word(quantity.at.start - 1) not in heard.words.items["before"]
    ]


def tints(heard: Hearing) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at in heard.main:
        for tint in heard.tokens[at].things & heard.home.lexicon.tints:
            if at not in heard.pointers and at not in heard.order and not heard.tags[at]:
                found.setdefault(tint, []).append(at)
    return found


def amounts(heard: Hearing, skill: Skill) -> Amounts:
    found = Amounts()
    moves = bool(heard.actions & {"increase", "decrease"})
    for quantity in figures(heard)[: 1 + (skill.domain == "light")]:
        value = int(quantity.value) if quantity.value == int(quantity.value) else quantity.value
        by = moves and not quantity.vague and quantity.marker != "to"
        by = by and (quantity.marker == "by" or skill.domain in ("media_player", "climate"))
        key, (low, high) = skill.takes[0] if skill.takes else "volume_step", (0, 100)
        if skill.step:
            if not by:
                continue
            value, low = (value if skill.step == "up" else -value), -100
        elif not skill.takes:
            continue
        elif skill.domain == "climate":
            if quantity.unit not in ("", "degree"):
                continue
            low, high = _THERMOSTAT
        elif skill.domain == "light" and (quantity.unit == "kelvin" or (not quantity.unit and value >= _LOWEST_KELVIN)):
            key, low, high = "temperature", _LOWEST_KELVIN, 10 * _LOWEST_KELVIN
        elif quantity.unit not in ("", "percent"):
            continue
        found.used.update(quantity.at)
        if high == 100 and "scale" in heard.shapes and (top := figures(heard)[-1]) is not quantity and top.value:
            found.used.update(top.at)
            found.values[key] = round(100 * value / top.value)
            found.out_of_range = "" if value <= top.value else f"0–{top.value:g}"
            break
        if high == 100 and not quantity.unit and 0 < value < 1:  # a share of the whole
            value *= 100
        closing = key == "position" and heard.actions & {"close", "decrease"} and value != 50
        if key == "position" and "shut_by" in heard.shapes and not by:
            value = 100 - value
        elif closing and quantity.vague and value in (1, 100):  # « ferme à fond »
            value = 0
        elif not skill.step and (by or (closing and quantity.marker != "to")):
            found.relative = True
            continue
        if not low <= value <= high:
            found.out_of_range = f"{low}–{high}"
        found.values[key] = value if skill.domain == "climate" else round(value)
    if skill.domain == "light" and skill.takes:
        _colour(heard, found)
    if skill.takes and skill.domain in ("light", "fan", "media_player") and not found.used:
        _level(heard, skill.takes[0], found)
    return found


def _colour(heard: Hearing, found: Amounts) -> None:
    said, lexicon = tints(heard), heard.home.lexicon
    if white := next((tint for tint in said if tint in lexicon.whites), None):
        found.values.setdefault("temperature", lexicon.whites[white])
        found.used.update(said[white], said.get("white", ()))
    elif said:
        colour = min(said, key=lambda tint: (said[tint], tint))
        found.values["color"] = colour
        found.used.update(said[colour])


def _level(heard: Hearing, key: str, found: Amounts) -> None:
    """A level in words: "on low", "all the way up"."""
    for at in heard.main:
        if (level := heard.words.levels.get(heard.tokens[at].text)) and at not in (*heard.order, *heard.pointers):
            found.values[key] = level
            found.used.add(at)
    utmost = heard.shapes.get("utmost", []) if "increase" in heard.actions else []
    for place in (*utmost, *heard.shapes.get("as_much", ())):
        found.values[key] = 100
        found.used.update(place)
    for place in heard.shapes.get("nothing", ()):
        found.values[key] = 0
        found.used.update(place)
    for place in heard.shapes.get("least", ()):
        found.values[key] = 0 if key == "volume_level" else min(heard.words.levels.values())
        found.used.update(place)
