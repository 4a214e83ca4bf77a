"""The inventory of a home, with all that each device can be called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from deixis.route.home.vocabulary import Tags, vocabulary
from deixis.route.lexicon import Lexicon
from deixis.route.text import fold, spaced
from deixis.route.tokens import Token
from deixis.table.model import Item, Json, Kind

LOOSE = 0.6


@dataclass(frozen=True, eq=False)
class Device:
    item: Item
    name: str
    domain: str
    area: str
    floor: str
    device_class: str
    tags: Tags  # its sorts, places and sides
    terms: Tags  # of its names
    place_terms: Tags  # of its area's and its floor's

    def answers_to(self, tag: str) -> float:
        """1 when it is what the tag says, less when people might call it so."""
        if tag in self.tags:
            return 1.0
        known = vocabulary()
        near, own = known.near.get(tag, frozenset()), known.sorts.get(self.domain, frozenset())
        if tag in known.nouns:
            narrower = self.tags & own - {known.broad.get(self.domain)}
            return LOOSE * (tag in own and (not narrower or bool(narrower & near)))
        only_door = tag in ("front", "entrance") and self.domain == "lock" and not self.tags & {"back", "garage"}
        other_side = tag in known.groups["sides"] and self.tags & known.groups["sides"] - {"ceiling"}
        if other_side or (tag == "front" and self.tags & {"back"}):
            return 0.0
        return LOOSE if self.tags & near else LOOSE / 2 * (only_door or (tag == "garden" and self.domain == "valve"))


class Home:
    def __init__(self, inventory: Sequence[Kind], lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.rooms = lexicon.rooms | vocabulary().groups["places"]
        entities, areas, floors = (
            [item for kind in inventory if kind.name == name for item in kind.items]
            for name in ("entity", "area", "floor")
        )
        self.areas = {str(area.value): self._said(area.names) for area in areas}
        self._area_names = {str(area.value): area.names for area in areas}
        self._floors = {str(floor.value): self._said(floor.names) for floor in floors}
        self._floor_of = {str(area.value): area.tags.get("floor", "") for area in areas}
        if len(self._floors) == 2:
            self._place_floors()
        self.devices = [self._device(item) for item in entities]
        self.domains = {device.domain for device in self.devices}
        self.terms = frozenset[str]().union(*(device.terms for device in self.devices))
        self.place_terms = frozenset[str]().union(*(t for _, t in (*self.areas.values(), *self._floors.values())))

    def _place_floors(self) -> None:
        """Of two floors, one is upstairs: their names tell which, or their numbers."""

        def height(floor: str) -> int:
            tags, terms = self._floors[floor]
            number = max((int(term) for term in terms if term.isdecimal()), default=0)
            return 100 if "upstairs" in tags else -100 if "downstairs" in tags else number

        low, high = sorted(self._floors, key=height)
        if height(low) < height(high) and not any("basement" in tags for tags, _ in self._floors.values()):
            for floor, tag in ((low, "downstairs"), (high, "upstairs")):
                self._floors[floor] = self._floors[floor][0] | {tag}, self._floors[floor][1]

    def areas_called(self, name: str) -> list[str]:
        return [area for area, names in self._area_names.items() if fold(name) in map(fold, (area, *names))]

    def terms_of(self, token: Token) -> Tags:
        """What two words share when they name the same thing, in either language."""
        for language in self.lexicon.languages.values():
            ranks = [rank for rank, forms in enumerate(language.ordinals, 1) if token.text in forms]
            if number := language.numbers.get(token.text) or next(iter(ranks), 0):
                return frozenset([str(number)])
        return frozenset(term for term in token.terms if term.removeprefix("#") not in self.rooms or term[0] != "#") - {
            f"#{noun}" for noun in (*vocabulary().nouns, "room", "house")
        }

    def _said(self, names: Iterable[str]) -> tuple[Tags, Tags]:
        tags: set[str] = set()
        terms: set[str] = set()
        for name in names:
            tokens = self.lexicon.analyse(spaced(name[:200]))
            tags.update(*vocabulary().tags(tokens))
            terms.update(*map(self.terms_of, tokens))
        return frozenset(tags), frozenset(terms)

    def _device(self, item: Item) -> Device:
        known = vocabulary()
        domain, area, device_class = (item.tags.get(key, "") for key in ("domain", "area", "device_class"))
        floor = item.tags.get("floor") or self._floor_of.get(area, "")
        tags, terms = self._said(item.names)
        if domain not in ("sensor", "binary_sensor", "cover", "media_player", "lock"):
            classed: Tags = frozenset()
        else:
            classed = known.classes.get(device_class or domain, frozenset())
        area_tags, area_terms = self.areas.get(area) or self._said([area])
        floor_tags, floor_terms = self._floors.get(floor) or self._said([floor])
        if floor_tags & {"upstairs", "downstairs"}:
            tags -= {"upstairs", "downstairs"}
        tags |= classed | (area_tags | floor_tags) - known.nouns | {known.broad.get(domain, domain)}
        if domain == "cover" and tags & known.groups["shades"] and device_class not in ("door", "window"):
            tags -= {"door"}  # the blind of a patio door
        if "speaker" in tags:
            tags |= {"music"}
        terms |= self._said([device_class])[1] if "sensor" in domain else frozenset()
        return Device(item, str(item.value), domain, area, floor, device_class, tags, terms, area_terms | floor_terms)

    def reach(self, args: Json) -> list[Device]:
        """The devices that Home Assistant would match to these arguments, or more."""

        def among(key: str, own: Iterable[str]) -> bool:
            given = args.get(key) or ()
            wanted = {fold(str(one)) for one in (given if isinstance(given, list | tuple) else [given])}
            return not wanted or not wanted.isdisjoint(map(fold, own))

        return [
            device
            for device in self.devices
            if among("domain", [device.domain]) and among("area", [device.area]) and among("floor", [device.floor])
            if among("name", [device.name, *device.item.names]) and among("device_class", [device.device_class])
        ]
