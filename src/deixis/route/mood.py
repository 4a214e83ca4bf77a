"""What a sentence does: ask for one thing now, or only look like it; and which of its words are beside the order.
A small convolutional network on its words.
"""

from collections.abc import Container, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from deixis.packs.grains import factors
from deixis.packs.load import FITTED
from deixis.route.bind.draft import Draft
from deixis.route.evidence import Evidence
from deixis.route.read import Reading
from deixis.route.signals import Matrix, softmax

MOODS = ("now", "several", "never", "later", "remark", "ask", "except")
LEAST_NOW = 0.35  # the probability of "now" that a change needs
REACHES = (1, 2, 4, 8)  # of each layer: how far to each side it looks


class Heard(NamedTuple):
    moods: dict[str, float]
    asides: list[float]  # for each token, the probability that it is beside the order


def traits(reading: Reading, values: Container[int] = ()) -> tuple[list[list[str]], list[int]]:
    """What is known of each word, and the word of each token. A name, a number, or a run of `values`, whose words must
    not count, is one.
    """
    tokens = reading.tokens
    kinds = {at: f"N{quantity.unit}" for quantity in reading.quantities for at in quantity.at}
    kinds |= {at: "C" for one in reading.quantities if one.clock for at in one.at}
    hidden = [span.at for span in reading.spans if span.kind != "code" or not span.value.replace("-", "").isalpha()]
    kinds |= {at: "W" for place in (*hidden, *(m.at for m in reading.mentions if m.opaque)) for at in place}
    kinds |= {at: "W" for at in range(len(tokens)) if at in values}
    cued = [(name, place) for name, places in reading.cues.items() for place in places]
    rows, verbs, paused = [["^", f"^{reading.language.code}"]], 0, False
    words = []
    for at, token in enumerate(tokens):
        goes_on = at in kinds and kinds.get(at - 1) == kinds[at]
        words.append(len(rows) - goes_on)
        if goes_on:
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
    return [*rows, ["$"]], words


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
            seen = self.linear(f"{reach}", self.shifted(rows, reach))
            rows = (rows + seen.clip(0)) * real
        return rows

    def linear(self, name: str, rows: Any) -> Any:
        return rows @ self.weights[name] + self.weights[f"{name}.bias"]

    def asides(self, rows: Any, peaks: Any) -> Any:
        """The log-odds for each word, which depend on what the others are."""
        return self.linear("aside", (self.linear("word", rows) + self.linear("whole", peaks)).clip(0))[..., 0]

    def hear(self, reading: Reading, values: Container[int] = ()) -> Heard:
        said, words = traits(reading, values)
        known = [[self.vocabulary.get(trait, 0) for trait in row] for row in said]
        starts = np.cumsum([0, *map(len, known[:-1])])
        rows: Matrix = self.mixed(np.add.reduceat(self.weights["traits"][[at for row in known for at in row]], starts))
        peaks = rows.max(axis=0)
        moods = dict(zip(MOODS, softmax(self.linear("moods", peaks)).tolist(), strict=True))
        return Heard(moods, (0.5 + 0.5 * np.tanh(self.asides(rows, peaks)[words] / 2)).tolist())


@cache
def _shipped() -> Moods:
    with np.load(FITTED / "moods.npz") as data:
        saved = dict(data)
    vocabulary = saved.pop("vocabulary").tobytes().decode().split("\n")
    return Moods(factors(saved), {trait: at for at, trait in enumerate(vocabulary)})


def heard(reading: Reading, values: frozenset[int] = frozenset()) -> Heard:
    known: dict[frozenset[int], Heard] = reading.notes.setdefault("heard", {})
    return known.get(values) or known.setdefault(values, _shipped().hear(reading, values))


def moods_of(draft: Draft) -> dict[str, float]:
    """Those of the sentence, its free values aside."""
    worded = (slot for slot in draft.entry.slots if slot.param.textual and not (slot.kinds or slot.param.closed))
    excused = draft.reading.cues.get("negation", ())  # the guards let it stand only in the tool's own name
    values = frozenset(draft.prose).union(*excused, *(draft.places.get(slot.key, ()) for slot in worded))
    return heard(draft.reading, values).moods


def is_no_order(evidence: Evidence, clause: bool) -> bool:
    """Whether the sentence asks for no change now.
    A clause of a plan, and the "and" between the values of one call, may look like several orders.
    """
    draft, moods = evidence.draft, moods_of(evidence.draft)
    given = [value for key, value in draft.values.items() if key in draft.places and not isinstance(value, bool)]
    several = clause or len(given) > 2 or any(isinstance(value, list) for value in draft.values.values())
    # An exception needs something to be taken from; one that the cues see is honoured, or the guards have refused it.
    honoured = "exception" in draft.reading.cues or not _is_collective(draft) or _counts_what_stays(evidence)
    # The number of "switch it on at 20%" is no time, when the call takes it and no word is left to tell of one.
    switching = {draft.reading.said([at]) for at, t in enumerate(draft.reading.tokens) if "turn_on" in t.actions}
    timeless = switching.issuperset(evidence.unexplained) and any(q.unit == "percent" for q in draft.reading.quantities)
    excused = several * moods["several"] + honoured * moods["except"] + timeless * moods["later"]
    return moods["now"] + excused < LEAST_NOW


def _counts_what_stays(evidence: Evidence) -> bool:
    """ "Prune the backups, keeping 5" gives its exception to the tool."""
    draft = evidence.draft
    counts = (slot for slot in draft.entry.slots if slot.param.numeric and slot.key in draft.places)
    return not evidence.unexplained and any("sparing" in slot.roles for slot in counts)


def _is_collective(draft: Draft) -> bool:
    """Whether the sentence speaks of "all", of a room, or of several things."""
    reading = draft.reading
    plural = any(token.things and token.text.endswith("s") for token in reading.tokens)
    return (
        draft.bulk or plural or "#all" in reading.terms or any(t.things & draft.lexicon.rooms for t in reading.tokens)
    )
