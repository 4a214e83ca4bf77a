"""Fitting the network that finds string values in a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from deixis.lab.cases import Case
from deixis.lab.judge import agrees
from deixis.route.bind import prefill, steps
from deixis.route.bind.draft import Draft
from deixis.route.bind.extract import allowed, stretch_scores, verbatim
from deixis.route.bind.strings import bind_strings, string_slots
from deixis.route.decision import Context
from deixis.route.entries import Slot
from deixis.route.index import Index
from deixis.route.network import Network
from deixis.route.signals import Matrix, softmax
from deixis.train.networks import fit, padded

LONGEST = 28  # tokens


@dataclass(frozen=True)
class Marked:
    """One slot in one sentence."""

    features: Matrix
    allowed: Matrix
    wanted: np.ndarray  # the right stretches; none when the sentence gives no value


def marked(case: Case, index: Index, thorough: bool) -> Iterator[Marked]:
    """Only a `thorough` set labels optional arguments, and so says when one is absent."""
    reading = index.reader.read(case.text)
    if not case.exact or len(reading.tokens) > LONGEST or case.exact[0].tool not in index.columns:
        return
    call = case.exact[0]
    draft = prefill(index.equip(Draft(index.entry_of(call.tool, call.args), reading, index.reader.lexicon, Context())))
    for step in takewhile(lambda step: step is not bind_strings, steps(draft)):
        step(draft)
    slots = string_slots(draft)
    if not slots or not draft.extractor or call.tool.partition(".")[0] in index.profiles:
        return
    for slot, features in zip(slots, draft.extractor.features(draft, slots, slots), strict=True):
        fine, label = allowed(draft, slot), _label(call.args, slot)
        wanted = np.zeros(fine.shape, bool)
        for first, last in np.argwhere(fine > -100) if label is not None else ():
            wanted[first, last] = _spells(verbatim(reading, range(first, last + 1)), label)
        absent = label is None and (case.incomplete if slot.param.required else thorough)
        if wanted.any() or absent:
            yield Marked(features, fine, wanted)


def _label(args: dict[str, Any], slot: Slot) -> Any:
    holder = args.get(slot.param.parent, {}) if slot.param.parent else args
    holder = holder[0] if isinstance(holder, list) and holder else holder
    return holder.get(slot.param.name) if isinstance(holder, dict) else None


def _spells(words: str, label: Any) -> bool:
    if isinstance(label, list) and label and all(isinstance(part, str) for part in label):
        inner = words.strip("\"'«» ")
        return (
            inner.startswith(label[0])
            and inner.endswith(label[-1])
            and len(inner) <= sum(len(part) + 7 for part in label) - 7
        )
    return label != {"present": True} and agrees(words, label)


def fit_extractor(data: Sequence[Marked], members: int = 3) -> Network:
    rows = padded([one.features for one in data], LONGEST)
    fine, wanted = (
        np.full((len(data), LONGEST, LONGEST), -1e4, np.float32),
        np.zeros((len(data), LONGEST, LONGEST), bool),
    )
    for at, one in enumerate(data):
        size = len(one.allowed)
        fine[at, :size, :size], wanted[at, :size, :size] = one.allowed, one.wanted
    flat = wanted.reshape(len(data), -1)
    right = np.hstack([flat, ~flat.any(axis=1, keepdims=True)])
    inside = np.tri(LONGEST, k=-1, dtype=np.float32)

    def slope(outputs: Matrix, cases: np.ndarray) -> Matrix:
        scores = (stretch_scores(outputs.reshape(len(cases), LONGEST, 3)) + fine[cases]).reshape(len(cases), -1)
        logits = np.hstack([scores, np.zeros((len(cases), 1), np.float32)])
        gaps = (softmax(logits) - softmax(np.where(right[cases], logits, -1e5)))[:, :-1].reshape(-1, LONGEST, LONGEST)
        starts, ends = gaps.sum(axis=2), gaps.sum(axis=1)
        return np.stack([starts, np.cumsum(starts, axis=1) - ends @ inside.T, ends], axis=-1)

    names = [str(number) for number in range(rows.shape[-1])]
    return fit(
        names, rows, slope, np.arange(len(data)), width=64, members=members, epochs=16, decay=1.0, outputs=3, spread=1.0
    )
