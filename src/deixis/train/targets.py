"""What the matcher should point at in a labelled sentence: every offer from which code makes the right value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deixis.lab.judge import agrees
from deixis.route.bind.draft import Draft
from deixis.route.match.layout import Layout
from deixis.route.match.offers import allowed_stretches, give_choice, give_stretch, hull, is_allowed, is_open
from deixis.route.slots import REWRITTEN, Slot
from deixis.route.text import fold
from deixis.table.model import Json

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Target:
    """For one slot. Each pair of masks holds what is allowed, then what is right."""

    row: int
    rest: tuple[bool, bool]  # it has no value; it has one that no offer gives
    stretches: tuple[Mask, Mask]
    choices: dict[int, bool]  # whether each allowed one is right


def label_of(args: Json, slot: Slot) -> Any:
    holder = args.get(slot.param.parent, {}) if slot.param.parent else args
    holder = holder[0] if isinstance(holder, list) and holder else holder
    return holder.get(slot.param.name) if isinstance(holder, dict) else None


def targets(draft: Draft, ruled: Draft, layout: Layout, args: Json) -> list[Target]:
    rows = (row for row, slot in enumerate(layout.slots) if is_open(draft, slot))
    labels = ((row, label_of(args, layout.slots[row])) for row in rows)
    return [_target(draft, ruled, layout, row, label) for row, label in labels if label != {"present": True}]


def _target(draft: Draft, ruled: Draft, layout: Layout, row: int, label: Any) -> Target:
    slot, tokens = layout.slots[row], draft.reading.tokens
    fine = allowed_stretches(draft, ruled, layout, row)
    right = np.zeros_like(fine)
    choices = {at: False for at, one in enumerate(layout.choices) if one.slot == row and is_allowed(one, slot, ruled)}
    if label is None:
        return Target(row, (True, False), (fine, right), choices)
    written = fold(str(label))
    spelt = [fold(token.text) in written for token in tokens]
    converted = [*(one.at for one in draft.reading.quantities), hull(ruled.places.get(slot.key, []))]
    for first, last in np.argwhere(fine).tolist():
        rewritten = last - first < 6 and not slot.roles.isdisjoint(REWRITTEN)
        if rewritten or (spelt[first] and spelt[last]) or range(first, last + 1) in converted:
            give_stretch(trial := draft.copy(), ruled, slot, range(first, last + 1))
            right[first, last] = agrees(trial.values.get(slot.key), label)
    for at in choices:
        give_choice(trial := draft.copy(), ruled, slot, layout.choices[at], [])
        choices[at] = agrees(trial.values.get(slot.key), label)
    found, usual = right.any() or any(choices.values()), agrees(slot.param.default, label)
    return Target(row, (usual and not found, not (usual or found)), (fine, right), choices)
