"""A call being filled from a sentence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from deixis.route.decision import Context, Origin
from deixis.route.entries import Entry, Slot
from deixis.route.lexicon import Lexicon
from deixis.route.read import Reading
from deixis.route.tokens import Token
from deixis.table.model import Json


@dataclass
class Draft:
    entry: Entry
    reading: Reading
    lexicon: Lexicon
    context: Context
    values: Json = field(default_factory=dict)  # by slot key
    origins: dict[str, Origin] = field(default_factory=dict)
    used: set[int] = field(default_factory=set)  # the tokens that the values account for
    prose: set[int] = field(default_factory=set)  # those among them that are free text
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)  # with the choices, where there is a list
    stranger: str = ""  # a name that was said and that the inventory lacks
    out_of_range: str = ""
    guesses: int = 0  # values taken for want of a better reading
    named: float = 0.0  # the quality of the worst inventory match in use
    defaulted: bool = False  # it acts on the tool's default target
    repeats: list[Json] = field(default_factory=list)  # the arguments of further calls, for "all the VMs"
    bulk: bool = False

    def give(self, slot: Slot, value: Any, at: Iterable[int], source: str = "sentence", words: str = "") -> None:
        places = list(at)
        self.values[slot.key] = [value] if slot.param.is_list and not isinstance(value, list) else value
        self.origins[slot.key] = Origin(source, words or self.reading.said(places))
        self.used.update(places)
        self.missing.pop(slot.key, None)

    def open_slots(self) -> list[Slot]:
        """Those still to fill, required ones first."""
        slots = [slot for slot in self.entry.slots if slot.key not in self.values and slot.key not in self.missing]
        return sorted(slots, key=lambda slot: not slot.param.required)

    def free(self, places: Iterable[int]) -> bool:
        return self.used.isdisjoint(places)

    def explains(self, token: Token) -> bool:
        """Whether the tool says this word of itself."""
        entry = self.entry
        acts = token.actions and not token.actions.isdisjoint(entry.actions | entry.other_actions | self._kin())
        return bool(acts) or not token.terms.isdisjoint(entry.terms)

    def _kin(self) -> frozenset[str]:
        return frozenset({"set"}).union(*(self.lexicon.kin.get(action, ()) for action in self.entry.actions))

    def anchors(self, slot: Slot) -> Iterator[int]:
        """Where the sentence says a word of this slot's name."""
        vague = {f"#{thing}" for thing in self.lexicon.groups["vague"]} | self.lexicon.groups["vague"]
        parts = [part for part in slot.parts if part.isdisjoint(vague)] or slot.parts
        terms = frozenset().union(*parts)
        return (at for at, token in enumerate(self.reading.tokens) if not token.terms.isdisjoint(terms))

    @property
    def args(self) -> Json:
        params = {slot.key: slot.param for slot in self.entry.slots}
        args: Json = {}
        for key, value in self.values.items():
            if (param := params.get(key)) and param.parent:
                holder = args.setdefault(param.parent, [{}] if param.parent_is_list else {})
                (holder[0] if param.parent_is_list else holder)[param.name] = value
            else:
                args[key] = value
        return args
