"""What the matcher is told of a tool, whatever the sentence."""

import re
from dataclasses import dataclass
from math import log1p
from typing import Any

import numpy as np

from deixis.route.bind.forms import shapes_shown
from deixis.route.entries import Entry
from deixis.route.lexicon import Lexicon
from deixis.route.signals import Matrix
from deixis.route.slots import Option, Slot, with_actions
from deixis.route.text import spaced

MOST_SLOTS, MOST_OPTIONS, MOST_WORDS = 16, 16, 5  # slots and options beyond these are left to the rules
_ROLES = (
    "text", "command", "path", "url", "origin", "goal", "date", "email", "clock", "identifier", "holder", "glob",
    "content", "count", "duration", "step", "color", "zone",
)  # fmt: skip


@dataclass(frozen=True)
class Choice:
    """One of a slot's options, or true or false for a flag."""

    slot: int
    value: Any
    option: Option | None


@dataclass(frozen=True)
class Layout:
    slots: tuple[Slot, ...]
    choices: tuple[Choice, ...]
    texts: tuple[str, ...]  # for the encoder: each slot's, each choice's, then each word of the tool's name
    words: tuple[frozenset[str], ...]  # the terms of those words
    slot_rows: Matrix
    shapes: tuple[frozenset[str], ...]  # of the examples in each slot's description
    opposites: frozenset[str]
    openings: frozenset[str]  # the first letters of the words of its name and summary


def layout_of(entry: Entry, lexicon: Lexicon) -> Layout:
    given = entry.preset.keys() | entry.tool.fixed.keys()
    slots = [slot for slot in entry.by_need if slot.key not in given][:MOST_SLOTS]
    choices = [choice for at, slot in enumerate(slots) for choice in _choices(at, slot)]
    needed = sum(slot.param.required for slot in slots)
    rows = [_slot_row(slot, at, needed, entry) for at, slot in enumerate(slots)]
    words = [token for token in lexicon.analyse(entry.texts[0].partition(":")[0]) if token.content or token.actions]
    words = words[-MOST_WORDS:]
    labels = [spaced(slots[choice.slot].param.label(choice.value))[:40] for choice in choices]
    return Layout(
        tuple(slots),
        tuple(choices),
        (*map(_slot_text, slots), *labels, *(word.text for word in words)),
        tuple(map(with_actions, words)),
        np.array(rows, np.float32).reshape(len(slots), 17 + len(_ROLES)),
        tuple(shapes_shown(slot.param.description) for slot in slots),
        lexicon.opposite(entry.actions),
        frozenset(term[:4] for term in entry.name_terms | entry.summary_terms if len(term) > 3 and term[0] != "#"),
    )


def _choices(at: int, slot: Slot) -> list[Choice]:
    if slot.kinds or "command" in slot.roles:
        return []
    if slot.param.types == {"boolean"}:
        return [Choice(at, True, None), Choice(at, False, None)]
    return [Choice(at, option.value, option) for option in slot.options[:MOST_OPTIONS]]


def _slot_text(slot: Slot) -> str:
    about = re.sub(r"^\W*(?:(?:optional|required|the|an?)\b\W*)+", "", slot.param.description[:200], flags=re.I)
    words = re.split(r"\.\s|\n|\s\((?:default|optional|required)", about, flags=re.I)[0].rstrip(". ").split()[:10]
    name = " ".join(slot.words)
    return f"{name}: {' '.join(words)[:70]}" if words else name


def _slot_row(slot: Slot, at: int, needed: int, entry: Entry) -> list[float]:
    param = slot.param
    return [
        param.required, param.is_list, param.textual, param.numeric, param.types == {"boolean"}, param.closed,
        bool(slot.options), param.default is not None, param.default is True, bool(param.pattern), bool(slot.unit),
        bool(slot.kinds), at == 0, at == needed - 1, log1p(at) / 2, "name" in slot.words,
        not slot.calling.isdisjoint(entry.name_terms), *(role in slot.roles for role in _ROLES),
    ]  # fmt: skip
