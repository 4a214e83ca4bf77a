"""The entities that Home Assistant lists, as YAML inside prose, in its system prompt and in its live context."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import yaml

from deixis.table.model import Item, Kind

LARGEST_LIST = 2**20  # characters

_LIST = re.compile(r"^- names:.*(?:\n(?:- names:|  |(?=\n  )).*)*", re.M)
_PLACE = re.compile(r"You are in area (.+?)(?: \(floor (.+?)\))?(?: and all generic\b|\.?$)", re.M)


@dataclass(frozen=True)
class Entity:
    names: tuple[str, ...]  # its own, then its aliases
    domain: str
    areas: tuple[str, ...] = ()  # the names of its one area
    state: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)


def read_entities(text: str) -> tuple[Entity, ...]:
    found = _LIST.search(text.replace("\r\n", "\n"))
    return _entities(found[0]) if found and len(found[0]) <= LARGEST_LIST else ()


@lru_cache(maxsize=4)
def _entities(block: str) -> tuple[Entity, ...]:
    try:
        rows = yaml.load(block, yaml.BaseLoader)  # it only builds strings, lists and mappings
    except (yaml.YAMLError, RecursionError):
        return ()
    entities = []
    for row in rows:
        own = _texts(row)
        if (names := _names(own.get("names", ""))) and "domain" in own:
            areas, attributes = _names(own.get("areas", "")), _texts(row.get("attributes"))
            entities.append(Entity(names, own["domain"], areas, own.get("state", ""), attributes))
    return tuple(entities)


def _texts(row: object) -> dict[str, str]:
    return {key: value for key, value in row.items() if isinstance(value, str)} if isinstance(row, dict) else {}


def _names(joined: str) -> tuple[str, ...]:
    return tuple(name for name in joined.split(", ") if name.strip())


def kinds_of(
    entities: Iterable[Entity], server: str, areas: Iterable[Item] = (), floors: Iterable[Item] = ()
) -> tuple[Kind, ...]:
    """The inventory. `areas` and `floors` add what the list of entities does not tell."""
    rooms = {area.value: area for area in areas}
    items = []
    for entity in entities:
        tags = {"domain": entity.domain}
        if device_class := entity.attributes.get("device_class"):
            tags["device_class"] = device_class
        if entity.areas:
            name = next((name for name in entity.areas if name in rooms), entity.areas[0])
            tags |= {"area": name, **rooms.setdefault(name, Item(name, entity.areas)).tags}
        items.append(Item(entity.names[0], entity.names, tags))
    return (
        Kind("entity", (f"{server}.*.name",), tuple(items)),
        Kind("area", (f"{server}.*.area",), tuple(rooms.values())),
        Kind("floor", (f"{server}.*.floor",), tuple(floors)),
    )


def read_prompt(system_prompt: str, server: str) -> tuple[tuple[Kind, ...], str | None]:
    """The inventory for the tools of `server`, and the speaker's area. Another client's prompt gives neither."""
    entities = read_entities(system_prompt)
    if not entities:
        return (), None
    place = _PLACE.search(system_prompt)
    return kinds_of(entities, server), place[1] if place else None
