"""A second, far cheaper encoder: the sum of learned vectors for a text's words, word pairs and meanings."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from deixis.route.lexicon import Lexicon
from deixis.route.signals import unit

ROWS = 1 << 16


def _row(feature: str) -> int:
    return crc32(feature.encode(errors="replace")) % ROWS


@lru_cache(maxsize=8192)
def _spelling(word: str) -> tuple[int, ...]:
    padded = f"<{word}>"
    return tuple({_row(padded), *(_row(padded[at : at + 4]) for at in range(min(len(padded) - 3, 12)))})


def rows_of(text: str, lexicon: Lexicon) -> list[int]:
    """The rows of the table that a text adds up."""
    tokens = lexicon.analyse(text)
    said = [token.text if token.kind in ("word", "mark") else token.kind for token in tokens]
    rows = [row for word in said for row in _spelling(word)]
    rows += [_row(f"{one} {two}") for one, two in pairwise(["^", *said, "$"])]
    for token in tokens:
        if not token.follows:
            rows += [_row(f"#{thing}") for thing in token.things]
            rows += [_row(f"{'~' if token.past else '!' if token.verb else '?'}{action}") for action in token.actions]
    return rows


class Bag:
    def __init__(self, table: NDArray[np.int8], lexicon: Lexicon, fingerprint: str) -> None:
        self._table, self._lexicon, self.fingerprint = table, lexicon, fingerprint

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row for each text."""
        sums = np.zeros((len(texts), self._table.shape[1]), np.float32)
        for at, text in enumerate(texts):
            sums[at] = self._table[rows_of(text, self._lexicon)].sum(axis=0, dtype=np.float32)
        return unit(sums)
