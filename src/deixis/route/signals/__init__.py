"""Independent opinions on which tool a sentence asks for. None of their features depends on the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from deixis.route.read import Reading

Matrix = NDArray[np.float32]


class Embedder(Protocol):
    fingerprint: str

    def encode(self, texts: Sequence[str]) -> Matrix: ...


@dataclass
class Query:
    """A sentence being ranked. It is encoded at most once by each encoder."""

    reading: Reading
    stand_ins: dict[str, Embedder] = field(default_factory=dict)  # by the fingerprint of the encoder replaced
    _vectors: dict[str, Matrix] = field(default_factory=dict)

    def vector(self, embedder: Embedder) -> Matrix:
        embedder = self.stand_ins.get(embedder.fingerprint, embedder)
        if embedder.fingerprint not in self._vectors:
            self._vectors[embedder.fingerprint] = embedder.encode([self.reading.plain])[0]
        return self._vectors[embedder.fingerprint]


class Signal(Protocol):
    name: str
    costly: bool  # it runs the encoder

    @property
    def features(self) -> tuple[str, ...]: ...

    def score(self, query: Query) -> Matrix:
        """A row for each feature, a column for each entry."""


def softmax(scores: Matrix) -> Matrix:
    shares: Matrix = np.exp(scores - np.maximum.reduce(scores, axis=-1, keepdims=True))  # quicker than `max`
    shares /= np.add.reduce(shares, axis=-1, keepdims=True)
    return shares


def unit(rows: Matrix) -> Matrix:
    scaled: Matrix = rows / (np.sqrt((rows * rows).sum(axis=-1, keepdims=True)) + 1e-6)
    return scaled
