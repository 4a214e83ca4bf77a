"""What a sentence does: ask for one thing now, or only look like it. A small convolutional network on its words.

It can only turn a call into a question. The cue patterns, which can say why they refuse, come first.
"""

from collections.abc import Container, Mapping
from functools import cache
from typing import Any

import numpy as np

from deixis.packs.load import FITTED
from deixis.route.bind.draft import Draft
from deixis.route.read import Reading
from deixis.route.signals import Matrix, softmax

MOODS = ("now", "several", "never", "later", "remark", "ask", "except")
LEAST_NOW = 0.35  # the probability of "now" that a change needs
REACHES = (1, 2, 4)  # of each layer: how far to each side it looks


def traits(reading: Reading, values: Container[int] = ()) -> list[list[str]]:
    """What is known of each word. A name, a number, or a run of `values`, whose words must not count, is one."""
    tokens = reading.tokens
    kinds = {at: f"N{quantity.unit}" for quantity in reading.quantities for at in quantity.at}
    kinds |= {at: "C" for one in reading.quantities if one.clock for at in one.at}
    hidden = [span.at for span in reading.spans if span.kind != "code" or not span.value.replace("-", "").isalpha()]
    kinds |= {at: "W" for place in (*hidden, *(m.at for m in reading.mentions if m.opaque)) for at in place}
    kinds |= {at: "W" for at in range(len(tokens)) if at in values}
    cued = [(name, place) for name, places in reading.cues.items() for place in places]
    rows, verbs, paused = [["^", f"^{reading.language.code}"]], 0, False
    for at, token in enumerate(tokens):
        if at in kinds and kinds.get(at - 1) == kinds[at]:
            continue
        if at in kinds:
            row = [kinds[at][0], kinds[at]]
        else:
            tags = (token.verb, token.past, token.function, token.actions, token.things, token.follows, not token.known)
            row = [tag for tag, holds in zip("VPFHTLW", tags, strict=True) if holds]
            row += [f"={token.text}", f"~{token.stem[:5]}", *([f"-{token.text[-3:]}"] if len(token.text) > 4 else [])]
            row += [f"V{min(verbs, 2)}"] * token.verb
            verbs += token.verb
            paused |= token.kind == "mark"
        if at not in values:
            row += [f"@{name}" for name, place in cued if at in place]
        rows.append([*row, f"after {min(verbs, 2)} {paused}"])
    return [*rows, ["$"]]


class Moods:
    """Training runs this same code on PyTorch's tensors, by overriding the few operations that differ."""

    def __init__(self, weights: Mapping[str, Any], vocabulary: Mapping[str, int]) -> None:
        self.weights, self.vocabulary = weights, vocabulary

    def shifted(self, rows: Any, reach: int) -> Any:
        """Each word's row, between those of the words `reach` before and after."""
        wide = np.zeros((len(rows), 3, rows.shape[-1]), np.float32)
        wide[reach:, 0], wide[:, 1], wide[:-reach, 2] = rows[:-reach], rows, rows[reach:]
        return wide.reshape(len(rows), -1)

    def mixed(self, rows: Any, real: Any = 1) -> Any:
        for reach in REACHES:
            seen = self.shifted(rows, reach) @ self.weights[f"{reach}"] + self.weights[f"{reach}.bias"]
            rows = (rows + seen.clip(0)) * real
        return rows

    def scores(self, peaks: Any) -> Any:
        return peaks @ self.weights["moods"] + self.weights["moods.bias"]

    def of(self, reading: Reading, values: Container[int] = ()) -> dict[str, float]:
        known = [[self.vocabulary.get(trait, 0) for trait in row] for row in traits(reading, values)]
        starts = np.cumsum([0, *map(len, known[:-1])])
        rows: Matrix = np.add.reduceat(self.weights["traits"][[at for row in known for at in row]], starts)
        return dict(zip(MOODS, softmax(self.scores(self.mixed(rows).max(axis=0))).tolist(), strict=True))


@cache
def shipped_moods() -> Moods:
    with np.load(FITTED / "moods.npz") as data:
        weights = {name: data[name].astype(np.float32) for name in data if name != "vocabulary"}
        return Moods(weights, {trait: at for at, trait in enumerate(data["vocabulary"].tolist())})


def is_no_order(draft: Draft, clause: bool) -> bool:
    """Whether the sentence, its free values aside, asks for no change now.
    A clause of a plan, and the "and" between the values of one call, may look like several orders.
    """
    worded = {slot.key for slot in draft.entry.slots if slot.param.textual and not (slot.kinds or slot.param.closed)}
    excused = draft.reading.cues.get("negation", ())  # the guards let it stand only in the tool's own name
    moods = shipped_moods().of(draft.reading, draft.prose.union(*excused, *(draft.places.get(k, ()) for k in worded)))
    given = [value for key, value in draft.values.items() if key in draft.places and not isinstance(value, bool)]
    several = clause or len(given) > 2 or any(isinstance(value, list) for value in draft.values.values())
    honoured = "exception" in draft.reading.cues  # or the guards would have refused it
    return moods["now"] + several * moods["several"] + honoured * moods["except"] < LEAST_NOW
