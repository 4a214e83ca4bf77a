"""A call being filled from a sentence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from deixis.route.decision import Context, Origin
from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.read import Reading
from deixis.route.slots import Slot
from deixis.route.tokens import Token
from deixis.table.model import Json


class Filler(Protocol):
    def expect(self, reading: Reading) -> None:
        """Start encoding a sentence."""

    def prepare(self, draft: "Draft") -> None:
        """Do what `fill` can do before the sentence is encoded, and leave the draft as it is."""

    def compare(self, drafts: Sequence["Draft"]) -> None:
        """Do for several tools at once what `fill` would do more slowly for each, and leave the drafts as they are."""

    def fill(self, draft: "Draft") -> None:
        """Give a draft, which has its targets, its other values."""


@dataclass
class Draft:
    entry: Entry
    reading: Reading
    lexicon: Lexicon
    context: Context
    values: Json = field(default_factory=dict)  # by slot key
    origins: dict[str, Origin] = field(default_factory=dict)
    places: dict[str, list[int]] = field(default_factory=dict)  # the tokens of each value
    used: set[int] = field(default_factory=set)  # the tokens that the values account for
    prose: set[int] = field(default_factory=set)  # those among them that are free text
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)  # with the choices, where there is a list
    stranger: str = ""  # a name that was said and that the inventory lacks
    beyond: dict[str, str] = field(default_factory=dict)  # the range of each slot whose value is outside it
    guesses: float = 0  # how unsure its values are; about 1 for each that was a guess
    passed_over: float = 0  # the odds that the sentence gave an optional value which was not taken
    ragged: bool = False  # a free value may be cut short
    named: float = 0.0  # the quality of the worst inventory match in use
    defaulted: bool = False  # it acts on the tool's default target
    repeats: list[Json] = field(default_factory=list)  # the arguments of further calls, for "all the VMs"
    bulk: bool = False
    unsure: bool = False  # its profile lets it be offered, not run
    usual: frozenset[str] = frozenset()  # the terms of the tool's examples, its own and those that it inherits
    matcher: Filler | None = None  # without one, the rules alone bind
    agreement: float | None = None  # the matcher's log-odds that this tool is asked for
    weakest: float = 1.0  # and its probability for the slot that it is least sure of
    margin: float = 0.0  # by how much, in log-odds, its values beat the next set
    unplaced: float = 0.0  # its probability that a token left out belongs to a value
    overruled: int = 0  # how many of the rules' values it did not keep

    def copy(self) -> "Draft":
        twin = object.__new__(Draft)  # several times quicker than `replace`
        vars(twin).update(
            vars(self), values=dict(self.values), origins=dict(self.origins), places=dict(self.places),
            used=set(self.used), prose=set(self.prose), missing=dict(self.missing), beyond=dict(self.beyond),
        )  # fmt: skip
        return twin

    def give(self, slot: Slot, value: Any, at: Iterable[int], source: str = "sentence", words: str = "") -> None:
        places = list(at)
        self.values[slot.key] = [value] if slot.param.is_list and not isinstance(value, list) else value
        self.origins[slot.key] = Origin(source, words or self.reading.said(places))
        self.places[slot.key] = places
        self.used.update(places)
        self.missing.pop(slot.key, None)

    def adopt(self, other: "Draft", slot: Slot) -> None:
        """Take a slot's value from another draft of the same call."""
        places, origin = other.places[slot.key], other.origins[slot.key]
        self.give(slot, other.values[slot.key], places, origin.source, origin.words)
        self.prose |= other.prose.intersection(places)
        if slot.key in other.beyond:
            self.beyond[slot.key] = other.beyond[slot.key]

    def open_slots(self) -> list[Slot]:
        """Those still to fill, required ones first."""
        values, missing = self.values, self.missing
        return [slot for slot in self.entry.by_need if slot.key not in values and slot.key not in missing]

    def free(self, places: Iterable[int]) -> bool:
        return self.used.isdisjoint(places)

    def explains(self, token: Token) -> bool:
        """Whether the tool says this word of itself."""
        entry = self.entry
        foreign = token.actions.isdisjoint(entry.near_actions) and token.terms.isdisjoint(entry.terms)
        return not foreign or entry.company.is_brand(token)

    def anchors(self, slot: Slot) -> Iterator[int]:
        """Where the sentence says a word of this slot's name."""
        return (at for at, token in enumerate(self.reading.tokens) if not token.terms.isdisjoint(slot.calling))

    @property
    def out_of_range(self) -> str:
        return next(iter(self.beyond.values()), "")

    @property
    def args(self) -> Json:
        params = {slot.key: slot.param for slot in self.entry.slots}
        args: Json = {name: {} for name in self.entry.wrappers}
        for key, value in self.values.items():
            if (param := params.get(key)) and param.parent:
                holder = args.setdefault(param.parent, [{}] if param.parent_is_list else {})
                (holder[0] if param.parent_is_list else holder)[param.name] = value
            else:
                args[key] = value
        return args
