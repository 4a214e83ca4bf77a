"""What the form of a value says of the slot that it is for, as log-odds added to the extractor's."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from deixis.route.entries import Slot
from deixis.route.signals import Matrix

if TYPE_CHECKING:
    from deixis.route.bind.draft import Draft

_FILE = re.compile(r"[^*:=@]*\w\.[A-Za-z][A-Za-z0-9]{1,4}")
_WEIGHT = 3.0


def is_file(value: str) -> bool:
    return value.startswith(("/", "~/", "./")) or bool(_FILE.fullmatch(value))


def shape(value: str) -> str:
    """ "B2:E15" and "A1:C10" have one shape."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", value))


@lru_cache(maxsize=4096)
def _shown(description: str) -> frozenset[str]:
    """The shapes of the examples in a description, plain words and numbers aside."""
    examples = (word.strip("'\"`(),.;:") for word in description[:400].split())
    return frozenset(shape(word) for word in examples if re.search(r"\d", word)) - {"9", "9-9"}


def priors(draft: Draft, slot: Slot) -> Matrix:
    """First token × last token."""
    reading, tokens = draft.reading, draft.reading.tokens
    scores = np.zeros((len(tokens), len(tokens)), np.float32)
    wants_file = any("path" in other.roles and other.param.required for other in draft.open_slots())
    shapes = _shown(slot.param.description)
    for span in reading.spans:
        cell = span.at.start, span.at[-1]
        if "path" in slot.roles:
            scores[cell] += _WEIGHT * is_file(span.value)
        elif is_file(span.value) and (wants_file or slot.words[-1:] == ("id",)):
            scores[cell] -= _WEIGHT
    for place in (
        (*(span.at for span in reading.spans), *(quantity.at for quantity in reading.quantities)) if shapes else ()
    ):
        scores[place.start, place[-1]] += _WEIGHT * (shape(reading.said(place)) in shapes)
    capital = [
        at > 0 and token.kind == "word" and reading.text[token.start : token.end].istitle()
        for at, token in enumerate(tokens)
    ]
    for at in range(1, len(tokens)):
        if capital[at - 1] and capital[at]:  # "Camden Market" is one name
            scores[:, at - 1] -= _WEIGHT / 2
            scores[at, :] -= _WEIGHT / 2
    if "text" in slot.roles and slot.param.required:  # all that follows "saying", or a colon, is likely the message
        small = reading.language.small
        last = max((at for at, token in enumerate(tokens) if token.kind != "mark"), default=0)
        if start := next(
            (at + 1 for at, token in enumerate(tokens[:last]) if token.text in small["dictating"] | {":"}), 0
        ):
            that = reading.word(start - 1) != ":" and reading.word(start) in small["saying"] and start < last
            scores[start + that, last] += _WEIGHT
    return scores
